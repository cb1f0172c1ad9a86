"""Checking each statement of a digest's account against the sessions that it cites."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from dsh_bridge.session import Reply
from narrator._facts.claims.telling import Cue, clauses, counts_passes
from narrator._refs import CITATION, Ref, cited
from narrator._report import Claim, Narration, Verdict
from narrator._verify.details import Detail, Number, details
from narrator._verify.evidence import Evidence, noun_of
from narrator._verify.passages import passages
from narrator._verify.sentences import Statement, statements
from narrator._verify.silence import TOLD_BY, owns_up
from narrator._verify.standing import EndState, charges, is_guilty, merits
from narrator._verify.told import Utterance

TOTALS = 0  # the number of the entry that is no session's
_CITATIONS = re.compile(rf"(?:{CITATION.pattern}[ ,，、]?)+")
_OF_SESSIONS = re.compile(
    r" ?(?:of (?:the )?[\d,]+ )?(?:[a-z]+ )?sessions?\b| ?个会话| ?件?の?セッション"
)
_SOME = re.compile(
    r"(?i)\b(?:some|most|many|several|few|half|one|two|three|others?)\b|部分|多数|一些|有的|一部|多く|大半"
)
_ALL = re.compile(r"(?i)\b(?:all|both|each|every\w*)\b|都|均|全部|所有|すべて|全て|いずれも|両方")
_HELD_TO_ITS_NOUN = ("files", "commits", "sessions", "passes", "failures", "tests")
_NEED_ATTENTION = re.compile(r"(?:need\w* attention|需要留意|注意が必要(?:です)?)\W*$")


class Citable(NamedTuple):
    """What the model was told of one session, or of the totals."""

    title: str
    text: str
    counts: Mapping[str, Sequence[int]]  # by noun; in the totals also by `Concern` and "attention"


def verified_account(
    narration: Narration,
    schema: Mapping[str, Any],
    entries: Mapping[int, Citable],
    standings: Mapping[int, EndState],
) -> Narration:
    """`standings` are those of all sessions, by number. So is the result's `silent_on`."""
    checker = _AccountChecker(entries, standings)
    claims = tuple(map(checker.check, statements(narration.summary, schema)))
    silent_on = (
        number
        for number, standing in standings.items()
        if (serious := TOLD_BY.keys() & standing.concerns)
        if not any(
            Ref(0, number) in c.cites and owns_up(c, kind) for c in claims for kind in serious
        )
    )
    shown = passages(narration.summary, claims)
    return replace(narration, claims=claims, passages=shown, silent_on=tuple(silent_on))


class _AccountChecker:
    def __init__(self, entries: Mapping[int, Citable], standings: Mapping[int, EndState]) -> None:
        self._entries, self._standings = entries, standings
        self._evidence = {
            number: Evidence(Reply(seq=number, time=0, turn=0, text=entry.text))
            for number, entry in entries.items()
        }

    def check(self, statement: Statement) -> Claim:
        refs = cited(statement.text)
        if not refs:
            return Claim(*statement, refs, Verdict.UNCITED)
        if missing := tuple(f"#{r}" for r in refs if r.agent or r.seq not in self._entries):
            return Claim(*statement, refs, Verdict.BAD_CITATION, missing)
        # In a summary "the task" is a wish. Here it is a session.
        texts = _parts(re.sub(r"\btask(?= (?:was|is) [a-z]+ed\b)", "work", statement.text))
        parts = [Utterance(statement._replace(text=text)) for text in texts]
        if against := next(filter(None, map(self._against, parts)), None):
            return Claim(*statement, refs, Verdict.CONTRADICTED, against=against)
        found = ((said, detail) for said in parts for detail in details(said.text))
        numbers = [ref.seq for ref in refs]
        unsupported = dict.fromkeys(
            d.text for said, d in found if not self._shown(d, said, numbers)
        )
        verdict = Verdict.MISMATCH if unsupported else Verdict.MATCHED
        return Claim(*statement, refs, verdict, tuple(unsupported))

    def _against(self, said: Utterance) -> tuple[Ref, ...]:
        """The sessions that show otherwise. What cites the totals alone is said of them all."""
        own = [ref.seq for ref in cited(said.text) if ref.seq != TOTALS]
        numbers = own or list(self._standings)
        standings = [self._standings[number] for number in numbers]
        refs = tuple(Ref(0, number) for number in numbers)
        if Cue.PERSON_WORKS in said.cues and not said.cues & {Cue.AGENT, Cue.UNREAL}:
            return refs  # an entry has the agent's work alone
        is_of_each = _is_of_each(said, names_them=bool(own))
        for holds in merits(said, standings):
            if not (all(holds) if is_of_each else any(holds)):
                return tuple(ref for ref, held in zip(refs, holds, strict=True) if not held)
        # It may only repeat what was asked for: "work on the failing tests".
        titles = Statement(("title",), 0, "; ".join(self._entries[n].title for n in own))
        for charge in charges(said) - (
            set() if said.field == "open" else charges(Utterance(titles))
        ):
            if not any(is_guilty(said, charge, each) for each in standings):
                return refs
        return ()

    def _shown(self, detail: Detail, said: Utterance, numbers: Sequence[int]) -> bool:
        """A count is held to what it counts, since a date alone has three small numbers."""
        if not isinstance(detail, Number) or (noun := _noun(detail)) not in _HELD_TO_ITS_NOUN:
            return any(self._evidence[number].shows(detail) for number in numbers)
        own = [ref.seq for ref in cited(said.text)]
        entries = [self._entries[number] for number in own]
        if noun == "sessions":
            if detail.value and detail.value in {
                Decimal(len(set(e) - {TOTALS})) for e in (own, numbers)
            }:
                return True
            if TOTALS in own and (kinds := _counted_concerns(detail, said)):
                return any(detail.value in self._entries[TOTALS].counts[kind] for kind in kinds)
        counts = [count for entry in entries for count in entry.counts.get(noun, ())]
        lines = (line for entry in entries for line in entry.text.splitlines())
        written = (d for line in lines for d in details(line) if isinstance(d, Number))
        nouns = ("tests", "passes", "failures") if noun == "tests" else (noun,)
        is_written = any(d.value == detail.value and _noun(d) in nouns for d in written)
        return is_written or detail.value in (*counts, sum(counts))


def _parts(text: str) -> Iterator[str]:
    """Each with the citations that follow it, unless they stand before what they show."""
    ends = [marks.end() for marks in _CITATIONS.finditer(text)]
    ends = [] if re.search(r"\w", text[ends[-1] :]) else ends[:-1]
    return (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))


def _is_of_each(said: Utterance, *, names_them: bool) -> bool:
    """A list of things, or a mixed result, may be shared out among the sessions."""
    text = CITATION.sub("", said.text)
    if not said.is_plain or _SOME.search(text):
        return False
    if not names_them:
        return not re.search(r"\d", text) and bool(_ALL.search(text) or Cue.WELL in said.cues)
    return bool(_ALL.search(text)) or not re.search(r"[,;，；、]", text)


def _noun(number: Number) -> str:
    if _OF_SESSIONS.match(number.after.lower()):
        return "sessions"
    if (passes := counts_passes(number.before, number.after)) is not None:
        return "passes" if passes else "failures"
    return noun_of(number)


def _counted_concerns(number: Number, said: Utterance) -> set[str]:
    """Those in its own clause. The 9 in "2 of 9 sessions" counts none."""
    if re.search(r"\bof (?:the )?$", number.before) or re.search(r"^\D{0,8}中", number.after):
        return set()
    own = [clause for clause in clauses(said.text) if number.text in clause]
    if len(own) != 1:
        return set()
    kinds: set[str] = {*charges(Utterance(Statement((said.field,), 0, own[0])))}
    return kinds or ({"attention"} if _NEED_ATTENTION.search(own[0]) else set())
