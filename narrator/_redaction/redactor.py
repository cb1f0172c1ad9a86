"""The redactor: find, remember, replace, and look again until nothing is left to find."""

import copy
import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from dsh_bridge.session import Reply, Session, Step, ToolCall, ToolKind
from narrator._redaction.conversation import secrets_among
from narrator._redaction.cutting import common_start
from narrator._redaction.exposure import Exposed, find_exposed
from narrator._redaction.finding import Finder
from narrator._redaction.kinds import CREDENTIALS, PLACEHOLDER, Hidden, Kind, Known, Level
from narrator._redaction.numbering import Placeholders
from narrator._redaction.redacted import Redacted
from narrator._redaction.replacing import replace
from narrator._redaction.tree import Tree
from narrator._redaction.word_passwords import could_be_a_key, spellings_of

T = TypeVar("T")

_ROUNDS = 8  # one finds nearly everything; the bound keeps a contrived chain from going on
_SHORT_CALL = 1000
_SHORTEST_HALF = 4  # less gives nothing away, and hiding it everywhere would ruin the text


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
        self._finder = Finder(Level(level), _terms(hide), _terms(keep))
        self._placeholders = Placeholders()
        self._held: dict[str, str] = {}  # the names of the host's own credentials, by value

    def redact(self, text: str) -> str:
        """Return `text` with a placeholder for each thing that is hidden."""
        if not isinstance(text, str):
            raise TypeError(f"the text must be a str, not {type(text).__name__}")
        if self._finder.level is Level.OFF:
            return text
        blocks = list(self._finder.blocks(text))
        changes, _ = self._redact_all(blocks)
        return "".join([changes.get(block, block) for block in blocks]) if changes else text

    def protect(self, value: T) -> Redacted[T]:
        """Redact every string in nested tuples, lists, mappings and dataclasses."""
        return protect(self, value)

    def learn(
        self, value: object, *, cut_off: Iterable[str] = (), pruned: Iterable[tuple[str, str]] = ()
    ) -> None:
        """Hide from now on what `value`, such as a session with its subagents, shows to be secret.

        No rule recognises half a key. So name the texts that were `cut_off`, and give each text
        whose middle was `pruned` as it was before and after.
        """
        learn(self, value)
        learn_cut_ends(self, cut_off)
        for whole, cut in pruned:
            _learn_halves(self, whole, cut)

    def hidden(self) -> tuple[Hidden, ...]:
        """What has been hidden so far, by kind."""
        return hidden(self)

    def unmatched(self, terms: Iterable[str]) -> list[int]:
        """The positions, from 1, of those of its `terms` that it has met nowhere."""
        return unmatched(self, terms)

    def _redact_all(self, texts: Iterable[str]) -> tuple[dict[str, str], dict[str, set[Known]]]:
        """For each text that changes, what it becomes and which values it held."""
        finder, originals = self._finder, list(dict.fromkeys(texts))
        changes: dict[str, str] = {}
        held: dict[str, set[Known]] = {}
        for text in originals:
            self._placeholders.reserve_numbers_in(text)

        # A placeholder changes what stands next to its neighbours, and may uncover one. Going on
        # until nothing changes is what makes a second redaction change nothing.
        unsettled = originals
        for _ in range(_ROUNDS):
            known = len(finder.known)
            studied = finder.study(changes.get(text, text) for text in unsettled)
            finder.weigh(originals)
            sources = originals if len(finder.known) > known else unsettled
            near: dict[str, list[str]] = {}  # by what surrounds their new placeholders
            now = [changes.get(text, text) for text in sources]
            for index, spans in finder.locate_all(now, studied):
                text = sources[index]
                changes[text], surroundings = replace(now[index], spans, self._placeholders)
                held.setdefault(text, set()).update(span.known for span in spans)
                near.setdefault(surroundings, []).append(text)
            unsettled = [text for around in finder.not_clean(near) for text in near[around]]
            if not unsettled:
                break
        return changes, held


def protect(redactor: Redactor, value: T) -> Redacted[T]:
    """Redact every string in `value`. What is found in any of them is hidden in all."""
    if redactor._finder.level is Level.OFF:
        return Redacted(value)
    tree = Tree(value)
    learn_from_steps(redactor, tree.steps)
    # The output of `echo $TOKEN` is a secret only because of the command, a separate string.
    redactor._finder.study(dict.fromkeys(_short_commands(tree.steps)))
    changes, held = redactor._redact_all(tree.strings)
    cut_off = (r.text or r.reasoning for r in tree.steps if isinstance(r, Reply) and r.interrupted)
    if learn_cut_ends(redactor, cut_off):
        changes, held = redactor._redact_all(tree.strings)
    for text, seq in zip(tree.strings, tree.seqs, strict=True) if changes else ():
        if seq is not None and text in held:
            redactor._placeholders.count_step(seq, held[text])
    return Redacted(tree.replace(changes))


def _short_commands(steps: Iterable[Step]) -> Iterator[str]:
    for call in (step for step in steps if isinstance(step, ToolCall)):
        if call.kind is ToolKind.SHELL and len(call.subject) + len(call.output) < _SHORT_CALL:
            yield f"$ {call.subject}\n{call.output}"


def learn_from_steps(redactor: Redactor, steps: Iterable[Step]) -> None:
    """Remember what only their order or their files mark as a secret."""
    for known in secrets_among(steps) if redactor._finder.level is not Level.OFF else ():
        redactor._finder.known.learn(known, is_certain=True)


def for_another_document(redactor: Redactor) -> Redactor:
    """One that shares all that either of them learns, with numbers and counts of its own."""
    other = copy.copy(redactor)
    other._placeholders = Placeholders()
    return other


def learn(redactor: Redactor, value: object) -> list[Known]:
    """Remember, and return, what `protect` would hide. None of it counts until it is replaced."""
    rehearsal = for_another_document(redactor)
    protect(rehearsal, value)
    return list(rehearsal._placeholders.values().values())


def hold(redactor: Redactor, credentials: Mapping[str, str]) -> None:
    """Hide these values, given by name, whatever they look like and wherever they stand."""
    for name, value in credentials.items():
        if could_be_a_key(value := value.strip()):
            redactor._held.setdefault(value, name)
            redactor._finder.known.learn(Known(Kind.API_KEY, value), is_certain=True)


def exposed(redactor: Redactor, session: Session) -> tuple[Exposed, ...]:
    """The credentials that a model saw in `session`, which `protect` has returned."""
    if redactor._finder.level is Level.OFF:
        stand_in = Redactor(Level.MINIMAL, keep=redactor._finder.keep)
        hold(stand_in, {name: value for value, name in redactor._held.items()})
        found = exposed(stand_in, protect(stand_in, session).value)
        return tuple(dataclasses.replace(each, placeholder="") for each in found)
    named = find_exposed(session, redactor._placeholders.values(CREDENTIALS), redactor._held)
    return protect(redactor, tuple(named)).value  # a vendor's name may be a term to hide


def also_keep(redactor: Redactor, terms: Iterable[str]) -> None:
    """Add to its `keep`, as a person may who has looked through what `learn` returned."""
    redactor._finder.keep += _terms(terms)


def learn_cut_ends(redactor: Redactor, texts: Iterable[str]) -> bool:
    """Whether any of these texts, which broke off, ends in the start of a known credential."""
    known = redactor._finder.known
    before = len(known)
    for text in texts:
        known.learn_cut_end(text)
    return len(known) > before


def spare_name(redactor: Redactor, project: str) -> None:
    """Hide a password that is the project's name only where it is called a password."""
    names = spellings_of(project)
    redactor._finder.known.is_spared = lambda word: word.lower() in names


def _learn_halves(redactor: Redactor, whole: str, cut: str) -> None:
    trial = for_another_document(redactor)
    showable = trial.redact(whole)
    head = cut[: common_start(whole, cut)]
    tail = cut[len(cut) - common_start(whole[::-1], cut[::-1]) :]
    for word in (re.split(r"\s", head)[-1], re.split(r"\s", tail)[0]):
        for piece in PLACEHOLDER.sub(" ", trial.redact(word)).split():
            if len(piece) >= _SHORTEST_HALF and piece not in showable:
                redactor._finder.known.learn(Known(Kind.TERM, piece))


def unmatched(redactor: Redactor, terms: Iterable[str]) -> list[int]:
    """The positions, from 1, of those of the redactor's `terms` that it has met nowhere."""
    if redactor._finder.level is Level.OFF:
        return []
    return [n for n, term in enumerate(terms, 1) if not redactor._finder.has_met(term)]


def hidden(redactor: Redactor) -> tuple[Hidden, ...]:
    """What has been hidden so far, by kind."""
    return redactor._placeholders.counts()


def _terms(terms: Iterable[str]) -> list[str]:
    # A lone string is one term, not a list of letters.
    return [term for term in ([terms] if isinstance(terms, str) else terms) if term.strip()]
