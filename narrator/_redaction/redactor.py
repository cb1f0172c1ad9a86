"""The redactor: find, remember, replace, and look again until nothing is left to find."""

import copy
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

from dsh_bridge.session import Reply, ToolCall, ToolKind
from narrator._redaction.kinds import PLACEHOLDER, Hidden, Kind, Level, placeholder
from narrator._redaction.memory import Known, Memory, Occurrence
from narrator._redaction.redacted import Redacted
from narrator._redaction.rules import RULES
from narrator._redaction.scan import Scanner, compiled
from narrator._redaction.terms import Terms
from narrator._redaction.tree import Tree
from narrator._redaction.view import View, plain
from narrator._redaction.weak import could_be_a_name
from narrator._refs import CITATION

T = TypeVar("T")

_SEQS_LISTED = 20
_ROUNDS = 8  # one finds nearly everything; the bound keeps a contrived chain from going on
_SURROUNDINGS = 300  # characters either side of a new placeholder that are read again
_BLOCK = 16_000
_SHORT_CALL = 1000
_JSON_STARTS = ("{", "[")
_RANK = {kind: rank for rank, kind in enumerate(Kind)}


@cache
def _scanner(level: Level) -> Scanner:
    return Scanner([rule for rule in RULES if level.includes(rule.level)])


class Redactor:
    """Replaces credentials and personal data with placeholders such as `[REDACTED:EMAIL:2]`.

    `level` is off, minimal, standard or strict. `hide` lists words of your own to hide, and `keep`
    strings to leave; both are literal text.

    Use one instance for one document, from one thread. It remembers what it has hidden: a value
    keeps its number, and is hidden in later calls even where nothing marks it as a secret.
    """

    def __init__(
        self, level: str = "strict", *, hide: Iterable[str] = (), keep: Iterable[str] = ()
    ) -> None:
        if level not in list(Level):
            raise ValueError(f"the level must be one of {', '.join(Level)}, not {level!r}")
        self._level = Level(level)
        self._keep = _terms(keep)
        self._memory = Memory()
        self._placeholders: dict[str, tuple[Kind, str]] = {}  # by value
        self._taken: set[int] = set()  # numbers that the text already used when it came to us
        self._number = 0
        self._seqs: dict[Kind, dict[int, None]] = {}
        own = _terms(hide)
        self._may_cut = not any(re.search(r"\n|[.;)}]\s", term) for term in own + self._keep)
        self._terms = Terms(map(_as_seen, own))
        self._terms_found: set[str] = set()
        for term in own:  # the memory finds a term where it is encoded
            for spelling in (term, _as_seen(term)):
                if spelling.strip():
                    self._memory.learn(Known(Kind.TERM, spelling))

    def redact(self, text: str) -> str:
        """Return `text` with a placeholder for each thing that is hidden."""
        if not isinstance(text, str):
            raise TypeError(f"the text must be a str, not {type(text).__name__}")
        blocks = list(_blocks(text)) if self._may_cut else [text]
        changes, _ = self._redact_all(blocks)
        return "".join([changes.get(block, block) for block in blocks]) if changes else text

    def _redact_all(self, texts: Iterable[str]) -> tuple[dict[str, str], dict[str, set[Kind]]]:
        """For each text that changes, what it becomes and which kinds it held."""
        changes: dict[str, str] = {}
        kinds: dict[str, set[Kind]] = {}
        if self._level is Level.OFF:
            return changes, kinds
        originals = list(dict.fromkeys(texts))
        for text in originals:
            if "[" in text and "[REDACTED:" in text:
                self._taken.update(int(mark["number"]) for mark in PLACEHOLDER.finditer(text))

        # A placeholder changes what stands next to its neighbours, and may uncover one. Going on
        # until nothing changes is what makes a second redaction change nothing.
        unsettled = originals
        for _ in range(_ROUNDS):
            known = len(self._memory)
            found = {text: self._find(changes.get(text, text)) for text in unsettled}
            unsettled = []
            for text in originals if len(self._memory) > known else found:
                current = changes.get(text, text)
                view, occurrences = found.get(text) or (View(current), [])
                if spans := self._locate(current, view, occurrences):
                    changes[text], settled = self._replace(current, spans)
                    kinds.setdefault(text, set()).update(self._entry(s.known)[0] for s in spans)
                    if not settled:
                        unsettled.append(text)
            if not unsettled:
                break
        return changes, kinds

    def _find(self, text: str) -> tuple[View, list[Occurrence]]:
        """What the rules find, which is remembered from now on."""
        view = View(text)
        findings = _scanner(self._level).scan(view.text)
        if not findings:
            return view, []
        findings.sort(key=lambda f: (f.start, -f.end, _RANK[f.kind]))
        found = [
            Occurrence(start, end, Known(kind, plain(view.text[start:end])))
            for start, end, kind in dict.fromkeys(findings)
        ]
        found = self._without_kept(view.text, found)
        for occurrence in _outermost(found):
            self._memory.learn(occurrence.known)
        return view, found

    def _locate(self, text: str, view: View, found: list[Occurrence]) -> list[Occurrence]:
        """Everything to replace in `text`, in order and without overlaps."""
        spans = self._in_source(view, found)
        if self._memory.minds_escapes and "\\" in text:
            # In `CORP\nancy` there is no line break. In JSON there is, unless it is `\\nancy`.
            is_json = text.startswith(_JSON_STARTS)
            literal = self._in_source(View(text, unescape=False), [])
            spans += [s for s in literal if not (is_json and _is_escaped(text, s.start))]
        if terms := [span.known.value for span in spans if span.known.kind is Kind.TERM]:
            self._terms_found.update(terms)
            spans = list(_around_our_marks(text, spans))
        return _merged(spans) if spans else spans

    def _in_source(self, view: View, found: list[Occurrence]) -> list[Occurrence]:
        known = self._memory.recall(view.text)
        for start, end, term in self._terms.find(view.text):
            known.append(Occurrence(start, end, Known(Kind.TERM, term)))
        found = found + self._without_kept(view.text, known)
        if not found:
            return found
        spans = view.in_source([(start, end) for start, end, _ in found])
        return [Occurrence(*span, old.known) for span, old in zip(spans, found, strict=True)]

    def _without_kept(self, text: str, found: list[Occurrence]) -> list[Occurrence]:
        """Less what lies wholly inside a string to keep. A secret that only holds one is hidden."""
        for term in self._keep:
            size = len(term)
            found = [o for o in found if text.find(term, max(0, o.end - size), o.start + size) < 0]
        return found

    def _replace(self, text: str, spans: list[Occurrence]) -> tuple[str, bool]:
        """The new text, and whether there is nothing more to find around its placeholders."""
        pieces, position = [], 0
        may_be_json = text.startswith(_JSON_STARTS)
        for start, end, known in spans:
            if may_be_json and start > position and _is_escaped(text, start):
                start -= 1
            pieces += [text[position:start], self._entry(known)[1]]
            position = end
        pieces.append(text[position:])
        redacted = "".join(pieces)
        if may_be_json and any(text[s.start : s.end].isdigit() for s in spans):
            redacted = _still_json(text, redacted)
        view = View(_surroundings(pieces)).text
        return redacted, not (_scanner(self._level).scan(view) or self._memory.recall(view))

    def _entry(self, known: Known) -> tuple[Kind, str]:
        if known.value not in self._placeholders:
            self._number += 1
            while self._number in self._taken:
                self._number += 1
            self._placeholders[known.value] = known.kind, placeholder(known.kind, self._number)
        return self._placeholders[known.value]


def protect(redactor: Redactor, value: T) -> Redacted[T]:
    """Redact every string in `value`. What is found in any of them is hidden in all."""
    if redactor._level is Level.OFF:
        return Redacted(value)
    tree = Tree(value)
    for call in tree.instances(ToolCall):
        # The output of `echo $TOKEN` is a secret only because of the command, a separate string.
        if call.kind is ToolKind.SHELL and len(call.subject) + len(call.output) < _SHORT_CALL:
            redactor._find(f"$ {call.subject}\n{call.output}")
    changes, kinds = redactor._redact_all(tree.strings)
    cut_off = (r.text or r.reasoning for r in tree.instances(Reply) if r.interrupted)
    if learn_cut_ends(redactor, cut_off):
        changes, kinds = redactor._redact_all(tree.strings)
    for text, seq in zip(tree.strings, tree.seqs, strict=True) if changes else ():
        if seq is not None and text in kinds:
            for kind in kinds[text]:
                seqs = redactor._seqs.setdefault(kind, {})
                if len(seqs) < _SEQS_LISTED:
                    seqs[seq] = None
    return Redacted(tree.replace(changes))


def learn(redactor: Redactor, value: object) -> None:
    """Remember what `protect` would find in `value`. None of it counts until it is replaced."""
    rehearsal = copy.copy(redactor)  # the same memory, with numbers and counts of its own
    rehearsal._placeholders, rehearsal._taken, rehearsal._seqs = {}, set(), {}
    protect(rehearsal, value)


def learn_cut_ends(redactor: Redactor, texts: Iterable[str]) -> bool:
    """Whether any of these texts, which broke off, ends in the start of a known credential."""
    known = len(redactor._memory)
    for text in texts:
        redactor._memory.learn_cut_end(text)
    return len(redactor._memory) > known


def spare_words(redactor: Redactor, project: str) -> None:
    """Hide a password that is a word, or the project's name, only where it is called a password."""
    names = {project.lower().replace("_", "-").replace("-", joint) for joint in ("-", "_", "")}
    redactor._memory.is_spared = lambda value: could_be_a_name(value) or value.lower() in names


def recognises(redactor: Redactor, text: str) -> bool:
    """Whether `text` holds a value that is known already. Far quicker than redacting it."""
    return bool(redactor._memory.recall(View(text).text))


def unmatched(redactor: Redactor, terms: Iterable[str]) -> list[int]:
    """The positions, from 1, of those of the redactor's `terms` that it has met nowhere."""
    if redactor._level is Level.OFF:
        return []
    found = redactor._terms_found
    return [n for n, term in enumerate(terms, 1) if found.isdisjoint((term, _as_seen(term)))]


def hidden(redactor: Redactor) -> tuple[Hidden, ...]:
    """What has been hidden so far, by kind."""
    counts = Counter(kind for kind, _ in redactor._placeholders.values())
    return tuple(
        Hidden(kind, counts[kind], tuple(redactor._seqs.get(kind, ())))
        for kind in Kind
        if counts[kind]
    )


def _terms(terms: Iterable[str]) -> list[str]:
    # A lone string is one term, not a list of letters.
    return [term for term in ([terms] if isinstance(terms, str) else terms) if term.strip()]


def _as_seen(term: str) -> str:
    return plain(View(term).text)


def _blocks(text: str) -> Iterator[str]:
    """A long text in parts, cut at blank lines and between JSON records: no rule reads across.

    One escape or emoji then slows down its own part only.
    """
    start = 0
    position = _BLOCK
    while cut := compiled(r"\n(?:(?<=[.;)}]\n)\n|(?<=\}\n)(?=\{))").search(text, position):
        position = cut.end()
        if text.find("-----", position - 400, position + 400) < 0:
            yield text[start:position]
            start, position = position, position + _BLOCK
    yield text[start:]


def _outermost(found: list[Occurrence]) -> Iterator[Occurrence]:
    """Of sorted occurrences, those that lie inside no other: `pass@host.com` is no address."""
    reach = 0
    for occurrence in found:
        if occurrence.end > reach:
            reach = occurrence.end
            yield occurrence


def _around_our_marks(text: str, spans: list[Occurrence]) -> Iterator[Occurrence]:
    """A term may reach into a placeholder or a citation, which must stay whole."""
    for start, end, known in spans:
        if known.kind is Kind.TERM:
            for mark in compiled(f"{PLACEHOLDER.pattern}|{CITATION.pattern}").finditer(
                text, start, end
            ):
                if text[start : mark.start()].strip():
                    yield Occurrence(start, mark.start(), known)
                start = mark.end()
        if text[start:end].strip():
            yield Occurrence(start, end, known)


def _merged(spans: list[Occurrence]) -> list[Occurrence]:
    """Overlapping spans become one, which stands for the value of the first and longest."""
    spans.sort(key=lambda span: (span.start, -span.end))
    merged = [spans[0]]
    for span in spans:
        if span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=span.end)
    return merged


def _surroundings(pieces: list[str]) -> str:
    """Text and placeholders in turn, less the lines that are far from any placeholder."""
    near = []
    for piece in pieces:
        head = piece.find("\n", _SURROUNDINGS)
        tail = piece.rfind("\n", 0, -_SURROUNDINGS)
        near.append(piece[:head] + piece[tail:] if 0 <= head < tail else piece)
    return "".join(near)


def _is_escaped(text: str, position: int) -> bool:
    before = text[max(0, position - 16) : position]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1


def _still_json(text: str, redacted: str) -> str:
    """If `text` was JSON, quote each placeholder that took the place of a number."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return redacted

    def quoted(token: re.Match[str]) -> str:
        return f'"{token[0]}"' if token[0][0] != '"' and "[" in token[0] else token[0]

    number = r"(?:[-+.\deE]|\[REDACTED:[A-Z_]+:\d+\])+"
    return compiled(rf'"[^"\\]*(?:\\.[^"\\]*)*"|{number}').sub(quoted, redacted)
