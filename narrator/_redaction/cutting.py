"""Shorten redacted text. A placeholder is kept whole or left out whole."""

import re
from collections.abc import Iterable

from narrator._redaction.kinds import Kind

GAP = "[…]"
_ANY_PLACEHOLDER = re.compile(rf"\[REDACTED:(?:{'|'.join(Kind)})(?::[0-9]{{1,9}})?\]")
_LONGEST_PLACEHOLDER = 40
_AROUND_CLUE = 160
# Whitespace, with the control characters that could break a line.
_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


def in_true_order(text: str, form: str = "⟨U+{:04X}⟩") -> str:
    """Name each bidirectional override, which could make `gpj.exe` read `exe.jpg`."""
    return _REORDERING.sub(lambda control: form.format(ord(control[0])), text)


def one_line(text: str, limit: int = 200) -> str:
    """The start of `text`, on one line."""
    if len(text) <= limit and text.isprintable():
        return text.strip()
    start = text[: outside_placeholder(text, limit * 4)]
    line = in_true_order(_BLANK.sub(" ", start).strip())
    if len(line) <= limit and len(start) == len(text):
        return line
    return line[: outside_placeholder(line, limit)].rstrip() + "…"


def shorten(text: str, limit: int, clues: Iterable[str] = ()) -> str:
    """About `limit` characters from both ends, and besides them the surroundings of each clue."""
    if len(text) <= limit + len(GAP) + 2:
        return text
    kept = [(0, limit // 2), (len(text) - limit // 2, len(text))]
    for clue in clues:
        if (at := text.find(clue)) >= 0:
            kept.append((max(0, at - _AROUND_CLUE), at + len(clue) + _AROUND_CLUE))

    stretches: list[list[int]] = []
    for start, end in sorted(kept):
        if stretches and start <= stretches[-1][1] + len(GAP):
            stretches[-1][1] = max(end, stretches[-1][1])
        else:
            stretches.append([start, end])
    return f"\n{GAP}\n".join(_whole_lines(text, start, end) for start, end in stretches)


def _whole_lines(text: str, start: int, end: int) -> str:
    """Drop a broken line at either end, where that loses little."""
    slack = min(_AROUND_CLUE // 2, (end - start) // 3)
    if start and (newline := text.find("\n", start - 1, start + slack)) >= 0:
        start = newline + 1
    if end < len(text) and (newline := text.rfind("\n", end - slack, end + 1)) >= 0:
        end = newline
    return text[outside_placeholder(text, start) : outside_placeholder(text, end)]


def common_start(one: str, other: str) -> int:
    """How many leading characters the two texts share."""
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def outside_placeholder(text: str, at: int) -> int:
    """`at`, or the start of the placeholder that a cut there would split."""
    start = text.rfind("[", max(0, at - _LONGEST_PLACEHOLDER), at)
    if start >= 0 and (match := _ANY_PLACEHOLDER.match(text, start)) and match.end() > at:
        return start
    return at
