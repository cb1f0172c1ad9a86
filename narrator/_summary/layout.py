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
    # PROMPT DECISIVE PROOF CLOSING FAILURE CHANGE RESULT ANSWER DIFF ROUTINE OUTPUT ASIDE
    (_ALL,   _ALL,    _ALL, _ALL,   _ALL,   _ALL,  _ALL,  _ALL,  _ALL, _ALL,  _ALL,  _ALL),
    (_ALL,   _ALL,    _ALL, 1500,   _ALL,   _ALL,  _ALL,  500,   _ALL, _ALL,  _ALL,  150),
    (_ALL,   _ALL,    3000, 1000,   _ALL,   _ALL,  3000,  300,   2000, 300,   800,   100),
    (_ALL,   600,     1500, 800,    600,    600,   1000,  250,   1000, 200,   300,   60),
    (_ALL,   400,     1000, 800,    400,    400,   600,   200,   600,  120,   80,    40),
    (_ALL,   300,     800,  700,    300,    300,   400,   200,   300,  80,    40,    0),
    (_ALL,   300,     600,  600,    200,    200,   300,   200,   150,  40,    0,     0),
    (_ALL,   200,     500,  600,    120,    120,   200,   200,   80,   0,     0,     0),
    (_ALL,   200,     400,  400,    100,    100,   150,   100,   40,   0,     0,     0),
    (3000,   150,     300,  300,    80,     80,    100,   60,    0,    0,     0,     0),
    (1500,   120,     250,  200,    50,     50,    60,    40,    0,    0,     0,     0),
    (800,    100,     200,  150,    40,     40,    30,    25,    0,    0,     0,     0),
    (500,    80,      150,  120,    30,     30,    0,     0,     0,    0,     0,     0),
    (400,    60,      120,  100,    20,     0,     0,     0,     0,    0,     0,     0),
    *(
        (most, min(most, 50), min(most, 100), min(most, 80), 0, 0, 0, 0, 0, 0, 0, 0)
        for most in (300, 220, 160, 120, 90, 65, 45, 30, 20)
    ),
)
# fmt: on
_VALUABLE = 7  # the rung that holds the valuable part and no more; shrinking past it costs a call
_HEADING_TOKENS = 60  # for a part's opening line, and for a heading kept with its first entry
_PINNED_TOKENS = 250  # of a request's room, for each decisive event that outlasts whole turns
_TALK = (Priority.CLOSING, Priority.ANSWER, Priority.ASIDE)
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
    stride: int = 1  # above 1, only every so-many-th of a person's messages is shown

    def at(self, caps: Caps) -> "_Selection":
        """An entry must fit in one request, so its two pieces share that room."""
        usable = self.room - 3 * _HEADING_TOKENS
        alone = (Priority.PROMPT, Priority.CLOSING, Priority.ANSWER)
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

    def _kept(self) -> set[int]:
        shown = [n for n, entry in enumerate(self.entries) if entry.is_shown(self.caps)]
        if self.stride == 1:
            return set(shown)
        prompts = [n for n in shown if self.entries[n].lead.priority is Priority.PROMPT]
        decisive = [n for n in shown if self.entries[n].lead.priority is not Priority.PROMPT]
        # The latest, so that no failure outlasts the run that cleared it.
        pinned = self.room // _PINNED_TOKENS if self.stride <= len(self.entries) else 0
        return {*prompts[:: self.stride], *prompts[-1:], *decisive[::-1][:pinned]}

    def _lines(self) -> Iterator[_Line]:
        kept = self._kept()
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
    for rung in range(_VALUABLE + 1):
        if everything.at(_LADDER[rung]).pack(1):
            selection = _topped_up(everything, rung, 1, best=0)
            return _parts(selection, selection.pack(1) or [])
    # Parts stay at one rung while it fits, so that a session that grows keeps its cached notes.
    selection = _shrunk(everything, most)
    return _parts(selection, selection.pack(most) or [])


def _shrunk(everything: _Selection, most: int) -> _Selection:
    for rung in range(_VALUABLE, len(_LADDER)):
        if everything.at(_LADDER[rung]).pack(most):
            return _topped_up(everything, rung, most, best=_VALUABLE)
    selection = everything.at(_LADDER[-1])
    while not selection.pack(most):
        selection = replace(selection, stride=selection.stride + 1 + selection.stride // 4)
    return selection


def _topped_up(everything: _Selection, rung: int, most: int, *, best: int) -> _Selection:
    """One step down the ladder can free much more than was needed. Spend it, up to rung `best`."""
    caps = _LADDER[rung]
    # The agent's talk gets only what the tools' results leave over.
    for priority in sorted(Priority, key=lambda priority: priority in _TALK):
        richer = {above[priority] for above in _LADDER[best:rung]}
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
