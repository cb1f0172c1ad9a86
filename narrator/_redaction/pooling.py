"""Making one redactor of several, each of which has redacted a document of its own."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from narrator._redaction.cutting import outside_placeholder
from narrator._redaction.kinds import PLACEHOLDER, Known
from narrator._redaction.redactor import Redactor
from narrator._redaction.tree import Tree

T = TypeVar("T")

_SHORTEST_START = 4  # less gives nothing away
_LONGEST_START = 250  # no line that is cut is longer


class Lessons(NamedTuple):
    """What one redactor has learnt. It is not redacted, and must never be stored."""

    known: tuple[Known, ...] = ()
    placeholders: tuple[tuple[str, Known], ...] = ()


def lessons_of(redactor: Redactor) -> Lessons:
    given = redactor._placeholders.values()
    return Lessons(tuple(sorted(redactor._finder.known)), tuple(given.items()))


def pooled(redactor: Redactor, parts: Sequence[tuple[T, Lessons]]) -> list[T]:
    """Teach `redactor` every lesson, and give each part its numbers. `protect` does the rest.

    A part's lines may have been cut, in the middle of a value that only another part knew.
    """
    values = dict.fromkeys(known for _, lessons in parts for known in lessons.known)
    # As in a title, which is on one line and has lost its marks of code and emphasis.
    values |= {Known(k, " ".join(re.sub(r"`|\*\*", "", v).split()) or v): None for k, v in values}
    for known in values:
        redactor._finder.known.learn(known)
    starts = sorted(known.value.lower() for known in values)
    for part, lessons in parts:  # those that stood in the log itself keep their numbers
        own = dict(lessons.placeholders)
        for mark in PLACEHOLDER.finditer("\n".join(Tree(part).strings)):
            if mark[0] not in own:
                redactor._placeholders.reserve_numbers_in(mark[0])
    return [_adopted(redactor, part, dict(lessons.placeholders), starts) for part, lessons in parts]


def _adopted(redactor: Redactor, part: T, own: dict[str, Known], values: list[str]) -> T:
    def renumbered(mark: re.Match[str]) -> str:
        return redactor._placeholders.standing_for(own[mark[0]]) if mark[0] in own else mark[0]

    def adopted(text: str) -> str:
        *cut, rest = text.split("…")
        whole = "…".join([*(before_any_start(piece, values) for piece in cut), rest])
        return PLACEHOLDER.sub(renumbered, whole)

    tree = Tree(part)
    return tree.replace({text: adopted(text) for text in tree.strings})


def before_any_start(text: str, values: list[str]) -> str:
    """Less the start of one of the sorted `values`, if it ends in one."""
    for at in range(max(len(text) - _LONGEST_START, 0), len(text) - _SHORTEST_START + 1):
        end = text[at:].lower()
        position = bisect_left(values, end)
        if position < len(values) and values[position].startswith(end):
            return text[: outside_placeholder(text, at)]
    return text
