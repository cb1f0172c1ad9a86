"""An edit, line by line."""

from difflib import SequenceMatcher
from enum import StrEnum
from typing import NamedTuple

from dsh_bridge.session import Edit

# Matching takes up to the product of both sides' lengths; past this they count as all different.
_MAX_PAIRS = 4_000_000


class LineKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CONTEXT = "context"


class DiffLine(NamedTuple):
    kind: LineKind
    text: str  # without its newline


def diff_lines(edit: Edit) -> list[DiffLine]:
    old, new = _lines(edit.old), _lines(edit.new)
    lines: list[DiffLine] = []
    old_done = new_done = 0
    for old_start, new_start, size in _unchanged(old, new):
        lines += [DiffLine(LineKind.REMOVED, text) for text in old[old_done:old_start]]
        lines += [DiffLine(LineKind.ADDED, text) for text in new[new_done:new_start]]
        old_done, new_done = old_start + size, new_start + size
        lines += [DiffLine(LineKind.CONTEXT, text) for text in old[old_start:old_done]]
    return lines


def added_and_removed(edit: Edit) -> tuple[int, int]:
    old, new = _lines(edit.old), _lines(edit.new)
    same = sum(size for _, _, size in _unchanged(old, new))
    return len(new) - same, len(old) - same


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _unchanged(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """Runs of equal lines: where each starts on both sides, and its length. The last ends both."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    runs = [(0, 0, head)]
    if len(before) * len(after) <= _MAX_PAIRS and not set(before).isdisjoint(after):
        matches = SequenceMatcher(None, before, after).get_matching_blocks()
        runs += [(head + a, head + b, size) for a, b, size in matches]
    return [*runs, (len(old) - tail, len(new) - tail, tail)]


def _common_start(old: list[str], new: list[str]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))
