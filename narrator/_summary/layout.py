"""Fitting entries into requests: shrink by priority, never by position, and mark every gap."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from narrator._summary.entries import Caps, ModelEntry, Priority
from narrator._summary.tokens import estimate

_ALL = 10**6
# fmt: off
_LADDER: tuple[Caps, ...] = (
    # PROMPT ANSWER FAILURE CHANGE ERROR DIFF  ASIDE ROUTINE OUTPUT
    (_ALL,   _ALL,  _ALL,   _ALL,  _ALL, _ALL, _ALL, _ALL,   _ALL),
    (_ALL,   _ALL,  _ALL,   _ALL,  3000, 2000, 1000, 300,    800),
    (_ALL,   _ALL,  600,    600,   1500, 1000, 600,  200,    300),
    (_ALL,   _ALL,  400,    400,   800,  600,  400,  120,    80),
    (_ALL,   3000,  300,    300,   600,  400,  250,  80,     0),
    (_ALL,   2000,  200,    200,   400,  200,  100,  40,     0),
    (_ALL,   1500,  150,    150,   300,  120,  60,   0,      0),
    (_ALL,   1000,  120,    120,   250,  80,   0,    0,      0),
    (_ALL,   600,   100,    100,   150,  40,   0,    0,      0),
    (3000,   300,   80,     80,    100,  0,    0,    0,      0),
    (1500,   150,   50,     50,    60,   0,    0,    0,      0),
    (800,    80,    40,     40,    30,   0,    0,    0,      0),
    (500,    40,    30,     30,    0,    0,    0,    0,      0),
    (400,    25,    20,     0,     0,    0,    0,    0,      0),
    (300,    0,     0,      0,     0,    0,    0,    0,      0),
    *((prompt, 0, 0, 0, 0, 0, 0, 0, 0) for prompt in (220, 160, 120, 90, 65, 45, 30, 20)),
)
# fmt: on
_VALUABLE = 7  # the rung that holds the valuable part and no more; shrinking past it costs a call
_HEADING_TOKENS = 60  # for a part's opening line, and for a heading kept with its first entry
_OMITTED = {
    Priority.PROMPT: "user messages",
    Priority.FAILURE: "failures",
    Priority.CHANGE: "changes",
}


@dataclass(frozen=True)
class Part:
    """The stretch of a session that one request holds."""

    entries: Sequence[ModelEntry]  # those left out included
    text: str
    whole_turns: frozenset[int]
    shown_turns: frozenset[int]


class _Line(NamedTuple):
    position: int  # of its entry, or of the first entry under it
    tokens: int
    heading: str = ""


@dataclass(frozen=True)
class _Selection:
    entries: Sequence[ModelEntry]
    room: int
    caps: Caps
    stride: int = 1  # above 1, only every so-many-th entry that the caps allow is shown

    def at(self, caps: Caps) -> "_Selection":
        """An entry must fit in one request, so its two pieces share that room."""
        usable = self.room - 3 * _HEADING_TOKENS
        alone = (Priority.PROMPT, Priority.ANSWER)
        limits = (usable if priority in alone else usable // 2 for priority in Priority)
        return replace(self, caps=tuple(map(min, caps, limits)))

    def pack(self, most: int) -> list[list[_Line]] | None:
        """The lines of each request, or None if that takes more than `most` requests."""
        parts: list[list[_Line]] = [[]]
        left = room = self.room - _HEADING_TOKENS
        for line in self._lines():
            if line.tokens > left:
                if len(parts) == most:
                    return None
                moved = [parts[-1].pop()] if parts[-1][-1].heading else []
                parts.append(moved)
                left = room - sum(heading.tokens for heading in moved)
            parts[-1].append(line)
            left -= line.tokens
        return parts

    def _lines(self) -> Iterator[_Line]:
        shown = [n for n, entry in enumerate(self.entries) if entry.is_shown(self.caps)]
        kept = {*shown[:: self.stride], *shown[-1:]}
        gap: list[int] = []
        for turn, group in groupby(range(len(self.entries)), lambda n: self.entries[n].turn):
            positions = list(group)
            if kept.isdisjoint(positions):
                gap += positions
                continue
            if gap:
                yield self._gap(gap)
                gap = []
            omitted = Counter(self.entries[n].lead.priority for n in positions if n not in kept)
            yield _heading(positions[0], f"Turn {turn}{_tally(omitted)}")
            yield from (_Line(n, self.entries[n].tokens(self.caps)) for n in positions if n in kept)
        if gap:
            yield self._gap(gap)

    def _gap(self, positions: Sequence[int]) -> _Line:
        first, last = self.entries[positions[0]].turn, self.entries[positions[-1]].turn
        turns = f"Turn {first}" if first == last else f"Turns {first}-{last}"
        return _heading(positions[0], f"{turns} omitted")


def lay_out(entries: Sequence[ModelEntry], room: int, most: int = 1) -> list[Part]:
    """At most `most` parts of at most `room` tokens each, and no more than the material needs."""
    everything = _Selection(entries, room, _LADDER[0])
    for caps in _LADDER[: _VALUABLE + 1]:
        if lines := (selection := everything.at(caps)).pack(1):
            return _parts(selection, lines)
    # Parts stay at one rung while it fits, so that a session that grows keeps its cached notes.
    selection = _shrunk(everything, most)
    return _parts(selection, selection.pack(most) or [])


def _shrunk(everything: _Selection, most: int) -> _Selection:
    for rung in range(_VALUABLE, len(_LADDER)):
        if everything.at(_LADDER[rung]).pack(most):
            return _topped_up(everything, rung, most)
    selection = everything.at(_LADDER[-1])
    while not selection.pack(most):
        selection = replace(selection, stride=selection.stride + 1 + selection.stride // 4)
    return selection


def _topped_up(everything: _Selection, rung: int, most: int) -> _Selection:
    """One step down the ladder can free much more than was needed. Spend it, best first."""
    caps = _LADDER[rung]
    for priority in Priority:
        richer = {above[priority] for above in _LADDER[_VALUABLE:rung]}
        for cap in sorted(cap for cap in richer if cap > caps[priority]):
            raised = (*caps[:priority], cap, *caps[priority + 1 :])
            if not everything.at(raised).pack(most):
                break
            caps = raised
    return everything.at(caps)


def _parts(selection: _Selection, packed: Sequence[Sequence[_Line]]) -> list[Part]:
    entries, caps = selection.entries, selection.caps
    ends = [*(lines[0].position for lines in packed[1:]), len(entries)]
    parts = []
    for start, end, lines in zip([0, *ends], ends, packed, strict=False):
        kept = {line.position for line in lines if not line.heading}
        shown = frozenset(entries[n].turn for n in kept)
        cut = {entries[n].turn for n in range(start, end) if n not in kept}
        cut |= {entries[n].turn for n in kept if not entries[n].is_whole(caps)}
        text = "".join(line.heading or entries[line.position].line(caps) for line in lines)
        if lines and not lines[0].heading:
            text = f"## Turn {entries[start].turn}, continued\n{text}"
        parts.append(Part(entries[start:end], text, shown - cut, shown))
    return parts


def _heading(position: int, text: str) -> _Line:
    heading = f"## {text}\n"
    return _Line(position, estimate(heading), heading)


def _tally(omitted: Counter[Priority]) -> str:
    counts = [f"{omitted.pop(w)} {noun}" for w, noun in _OMITTED.items() if w in omitted]
    if omitted:
        counts.append(f"{omitted.total()} {'other ' if counts else ''}steps")
    return f" (omitted: {', '.join(counts)})" if counts else ""
