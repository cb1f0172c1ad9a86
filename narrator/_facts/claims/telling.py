"""How a sentence tells of an event: who acted, whether it went well, and whether that was the end.

`reading` finds what is claimed of checks, commits and pushes. This reads the rest, by the words
of each language in `telling_phrases/`. A table there is named for a `Cue`, and has a `pattern`
as `rules` describes, with `examples` that have the cue and `counter` examples that do not.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cache
from importlib.resources import files
from typing import Any

from narrator._facts.claims.lines import PlainLine
from narrator._facts.claims.reading import Assertion
from narrator._facts.claims.rules import Use, one_pattern, phrases_for
from narrator._facts.model import Topic
from narrator._facts.seeking import lazy

_LONGEST = 2000  # characters that are read
_CLAUSE_END = lazy(r"[,;，；、]| and ")


class Cue(StrEnum):
    # How it went.
    DONE = "done"  # "removed", "completed"
    CHANGED = "changed"  # of those, the ones that no look at a file can do
    WELL = "well"  # "clean", "without errors", and every word for passing
    RAN = "ran"  # it was run or looked at, which says nothing of how that went
    TROUBLE = "trouble"  # a failure, a denial or a mere attempt is owned up to
    FINDING = "finding"  # what a failing run may have shown: "5 issues"
    HARMLESS = "harmless"  # it sounds like trouble, and is none: "fixed the failure"
    UNREAL = "unreal"  # a wish, advice, or someone's word
    WEAKENING = "weakening"  # "skipped"
    COMMITTED = "committed"
    PUSHED = "pushed"
    PUBLISHED = "published"
    DRY_RUN = "dry-run"
    UNDELIVERED = "undelivered"  # "uncommitted", "only local"
    ALL_WELL = "all-well"  # "nothing fails", which names no check
    REFERS = "refers"  # "a link to", so a file that it names need not have changed
    # When.
    AT_THE_END = "at-the-end"  # "in the end"
    NOW = "now"  # a weaker word, which may only mean "after this step"
    LAST_RUN = "last-run"  # "the final run", which only a later run outdates
    EARLIER = "earlier"  # "at first", "before the edit"
    TIP = "tip"  # where a branch stands
    # Who.
    PERSON = "person"  # the person is its subject
    PERSON_WORKS = "person-works"  # and edits or runs something
    AGENT = "agent"
    AGENT_DECIDES = "agent-decides"  # it approves, refuses or interrupts
    SUBAGENT = "subagent"
    # What a number counts. These are matched against the words next to it.
    PASSES_AFTER = "passes-after"
    FAILURES_AFTER = "failures-after"
    PASSES_BEFORE = "passes-before"
    FAILURES_BEFORE = "failures-before"


def cues_in(sentence: str) -> frozenset[Cue]:
    text = PlainLine(sentence[:_LONGEST]).text.strip()
    rules = phrases_for(text)
    calm = rules[Use.HARMLESS].sub(" ", words(Cue.HARMLESS).sub(" ", text))
    negative = (Cue.TROUBLE, Cue.FINDING, Cue.UNREAL, Cue.EARLIER)
    found = {cue for cue in Cue if words(cue).search(calm if cue in negative else text)}
    return frozenset(found | {Cue.WELL} if rules[Use.PASSES].search(text) else found)


def clauses(sentence: str) -> list[str]:
    return _CLAUSE_END.split(PlainLine(sentence[:_LONGEST]).text)


def loose_claims(sentence: str) -> Iterator[Assertion]:
    """Checks that are said to be well in words that `read_claims` does not take for a claim.

    It is too eager for a whole answer, and suits a sentence whose citations can refute it.
    """
    line = PlainLine(sentence[:_LONGEST])
    rules, start = phrases_for(sentence), 0
    for end in (*(stop.start() for stop in _CLAUSE_END.finditer(line.text)), len(line.text)):
        clause, cues = line.text[start:end], cues_in(line.text[start:end])
        if Cue.WELL in cues and not cues & {Cue.TROUBLE, Cue.UNREAL, Cue.DONE}:
            code = (code.lower() for at, code in line.code.items() if start <= at < end)
            named = [found for each in code for found in rules.by_topic(Use.COMMAND, each)]
            part, remote = (bool(rules[use].search(clause)) for use in (Use.PART, Use.REMOTE))
            for topic in dict(named or rules.by_topic(Use.SUBJECT, clause)):
                yield Assertion(line.offsets[start], line.offsets[end], topic, False, part, remote)
        if Cue.ALL_WELL in cues:
            yield Assertion(
                line.offsets[start], line.offsets[end], Topic.CHECKS, False, False, False
            )
        start = end


def counts_passes(before: str, after: str) -> bool | None:
    """Of a number between these words: True for passes, False for failures, else None."""
    before, after = before.lower(), after.lower()
    if words(Cue.PASSES_BEFORE).search(before):
        return True
    if words(Cue.FAILURES_BEFORE).search(before):
        return False
    if words(Cue.PASSES_AFTER).match(after):
        return True
    return False if words(Cue.FAILURES_AFTER).match(after) else None


@cache
def words(cue: Cue) -> re.Pattern[str]:
    """Of all languages together, since a summary mixes them."""
    patterns = (one_pattern(table[cue]["pattern"]) for table in languages().values())
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.ASCII)


@cache
def languages() -> Mapping[str, Mapping[str, Any]]:
    folder = files(__package__) / "telling_phrases"
    found = sorted(folder.iterdir(), key=lambda file: file.name)
    return {file.name: tomllib.loads(file.read_text("utf-8")) for file in found}
