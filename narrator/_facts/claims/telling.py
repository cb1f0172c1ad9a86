"""How a sentence tells of an event: who acted, whether it went well, and whether that was the end.

`reading` finds what is claimed of checks, commits and pushes. This reads the rest, by the words
of each language in `telling_phrases/`. A table there is named for a `Cue`, and has a `pattern`
as `rules` describes, with `examples` that have the cue and `counter` examples that do not.
"""

import re
import tomllib
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from importlib.resources import files
from typing import Any

from narrator._facts.claims.lines import PlainLine
from narrator._facts.claims.rules import Use, one_pattern, phrases

_LONGEST = 2000  # characters that are read


class Cue(StrEnum):
    # How it went.
    DONE = "done"  # "removed", "completed"
    WELL = "well"  # "clean", "without errors"
    TROUBLE = "trouble"  # a failure, a denial or a mere attempt is owned up to
    HARMLESS = "harmless"  # it sounds like trouble, and is none: "fixed the failure"
    UNREAL = "unreal"  # a wish, advice, or someone's word
    WEAKENING = "weakening"  # "skipped"
    COMMITTED = "committed"
    PUSHED = "pushed"
    # When.
    AT_THE_END = "at-the-end"  # "now", "in the end"
    LAST_RUN = "last-run"  # "the final run", which only a later run outdates
    EARLIER = "earlier"  # "at first", "before the edit"
    # Who.
    PERSON = "person"  # the person is its subject
    PERSON_WORKS = "person-works"  # and edits or runs something
    AGENT = "agent"
    SUBAGENT = "subagent"
    # What a number counts. These are matched against the words next to it.
    PASSES_AFTER = "passes-after"
    FAILURES_AFTER = "failures-after"
    PASSES_BEFORE = "passes-before"
    FAILURES_BEFORE = "failures-before"


def cues_in(sentence: str) -> frozenset[Cue]:
    text = PlainLine(sentence[:_LONGEST]).text.strip()
    calm = phrases()[Use.HARMLESS].sub(" ", words(Cue.HARMLESS).sub(" ", text))
    return frozenset(
        cue for cue in Cue if words(cue).search(calm if cue in (Cue.TROUBLE, Cue.EARLIER) else text)
    )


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
