"""Which credentials a session saw, and so sent to its model's provider."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from dsh_bridge.session import Compaction, Message, Reply, Session, Speaker, Step, ToolCall
from narrator._redaction import shapes
from narrator._redaction.kinds import PLACEHOLDER, Kind, Known
from narrator._redaction.names import TRANSLATED, TRANSLATIONS, Secrecy, mentions_secret, secrecy_of
from narrator._redaction.scan import compiled, line_before, listed
from narrator._redaction.view import OPAQUE, View
from narrator._refs import Ref, walk

_TEST_FILE = r"""(?x)
    (?<![A-Za-z0-9]) (?i:tests?|specs?|fixtures?|testdata|mocks?|e2e|examples?|samples?) [/\\]
  | (?<![A-Za-z0-9]) (?:test_\w+|conftest) \.[a-z] | (?:[._](?:test|spec)|Tests?) \.[a-z]
  | \.(?:example|sample|template)\b
"""
# In a search's or a diff's output, which is of many files.
_TEST_CODE = rf"{_TEST_FILE}| func[ ]Test | def[ ]test_ | \bassert | \bexpect\( | \bwant[A-Z]?\w*:"
_TEST_WORDS = listed("test testing example sample dummy fake mock demo foo bar invalid wrong my")
# Counting, the alphabet, and the examples in the manuals of AWS, Azurite and JWT.
_DOCUMENTED = (
    r"EXAMPLE|(?i:abcdefg|(?:abc|xyz)123.{0,3}(?:def|xyz|456)|1234567890|0123456789|deadbeef)"
    r"|^Eby8vdM02xNOcqF|\.eyJzdWIiOiIxMjM0NTY3ODkw|(.{1,4})\1{5}"
)
_NAME = rf"{TRANSLATED}|(?<!\w)[A-Za-z_][\w.-]{{1,63}}(?: (?i:key|token)\b)?"
_ASSIGNED = rf"(?<![\w.-])([A-Za-z_][\w.-]{{1,63}})\W? ?[=:] ?\W?\w+://[^\s{OPAQUE}]*$"
_MENTIONS_TO_READ = 20  # of one value, in search of its name


@dataclass(frozen=True, slots=True)
class Exposed:
    """A credential to rotate. It has no room for the value."""

    name: str  # the label beside it, or else its vendor, or else its kind in lower case
    kind: Kind
    placeholder: str  # empty where nothing is redacted
    event: Ref  # the first step that held it


def find_exposed(
    redacted: Session, wanted: Mapping[str, Known], held: Mapping[str, str]
) -> list[Exposed]:
    """Those `wanted` are by placeholder, and `held` has the names of the host's own, by value."""
    found: dict[str, Exposed] = {}
    made_up: set[str] = set()
    labels: dict[str, list[str]] = {}
    for ref, step in walk(redacted) if wanted else ():
        is_typed = isinstance(step, Message) and step.speaker is Speaker.USER
        for mark, by_agent in _marks(step):
            if not (known := wanted.get(mark[0])) or (mark[0] in made_up and not is_typed):
                continue
            if mark[0] not in found:
                if known.value not in held and _is_test_value(known.value, mark, step, by_agent):
                    made_up.add(mark[0])
                    continue
                made_up.discard(mark[0])
                found[mark[0]] = Exposed("", known.kind, mark[0], ref)
            if len(labels.setdefault(mark[0], [])) < _MENTIONS_TO_READ:
                labels[mark[0]].append(_label(mark))
    return [replace(e, name=_name(wanted[p], labels[p], held)) for p, e in found.items()]


def _marks(step: Step) -> Iterator[tuple[re.Match[str], bool]]:
    """The placeholders in what a model read or wrote, and whether it wrote them."""
    written = read = ""
    match step:
        case Message():
            read = step.text
        case Reply():
            written = f"{step.text}\n{step.reasoning}"
        case Compaction():
            written = step.summary
        case ToolCall() if step.outer_seq is None:  # of a nested call, it sees what the outer says
            written, read = step.arguments, step.output
    for text, by_agent in ((written, True), (read, False)):
        if "[REDACTED:" in text:
            yield from ((mark, by_agent) for mark in PLACEHOLDER.finditer(text))


def _is_test_value(value: str, mark: re.Match[str], step: Step, by_agent: bool) -> bool:
    if isinstance(step, Message) and step.speaker is Speaker.USER and len(value) < 16:
        return False  # however poor, it is the one that a person gave
    is_words = shapes.is_wordy(value) or value.isdigit()
    says_so = not _TEST_WORDS.isdisjoint(shapes.words(value)) or (
        mentions_secret(value) and not compiled(r"\d\d|[!@#$%]").search(value)
    )
    if compiled(_DOCUMENTED).search(value[:200]) or (is_words and says_so):
        return True
    is_plain = is_words and not compiled(r"\d").search(value)
    if is_plain and compiled(r"(?i:api.?key)$").search(_label(mark)):
        return True  # no vendor issues words: it is what a local server is given, such as `ollama`
    if not isinstance(step, ToolCall):
        return False
    places = [step.subject.partition("\n")[0][:400], *(edit.path for edit in step.edits)]
    in_tests = any(map(compiled(_TEST_FILE).search, places))
    # Not every command that names a test file made the value up: one may run it with a real key.
    if in_tests and by_agent and (step.edits or "<<" in places[0]):
        return True
    above = mark.string[max(0, mark.start() - 1000) : mark.start()]
    in_tests = in_tests or bool(compiled(_TEST_CODE).search(above))
    return in_tests and (is_words or len(value) < 12)


def _label(mark: re.Match[str]) -> str:
    """It is read from redacted text, so it cannot be a value."""
    seen = View(line_before(mark.string, mark.start(), 120)).text
    before = seen.rpartition("\n")[2].rpartition(OPAQUE)[2]
    if assigned := compiled(_ASSIGNED).search(before):
        return assigned[1]
    for name in reversed(compiled(_NAME).findall(before)[-4:]):
        is_telling = name in TRANSLATIONS or secrecy_of(name) > Secrecy.NONE
        is_assigned = compiled(rf"{re.escape(name)}\W? ?[=:] ?\W?$").search(before)
        if (is_telling or (is_assigned and name.isupper())) and not shapes.is_random(name):
            return str(name).rstrip(".-")
    return ""


def _name(known: Known, labels: list[str], held: Mapping[str, str]) -> str:
    from narrator._redaction.rules.vendors import vendor_of  # rules are loaded on first use

    # `STRIPE_KEY` says which one to rotate better than the vendor does, and `token` worse.
    labels = list(filter(None, labels))
    specific = [name for name in labels if compiled(r"[_.]|[a-z][A-Z]").search(name)]
    name = held.get(known.value) or next(iter(specific), "") or vendor_of(known.value)
    return name or next(iter(labels), known.kind.lower().replace("_", " "))
