"""Geometry for the picture of a session. Every x is a percentage of its active time."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, count
from typing import NamedTuple

from dsh_bridge.session import Reply, SlashCommand, WorkspaceChange
from narrator._facts.model import Result
from narrator._refs import Ref
from narrator._render.entries import describe
from narrator._render.index import ReportIndex

_COLUMNS = 60  # marks that fall into one column are drawn as one
_MOST_BANDS = 20
_CONTEXT_COLUMNS = 300


class Mark(NamedTuple):
    x: float
    ref: Ref
    title: str


class Lane(NamedTuple):
    name: str
    label: str
    marks: list[Mark]


class Band(NamedTuple):
    """A turn, or several short ones."""

    x: float
    width: float
    turn: int
    title: str
    labelled: bool


@dataclass(frozen=True, slots=True)
class Chart:
    bands: list[Band]
    lanes: list[Lane]
    context: str  # an SVG path in a box of 100 by 100; empty if no tokens were counted
    peak: str
    ticks: list[str]  # the axis at its start, middle and end


def draw_chart(source: ReportIndex) -> Chart | None:
    facts = source.facts
    if not facts.turns:
        return None
    axis = _Axis(source)
    events = {
        "edit": {ref for file in facts.files for ref in file.refs},
        "bad": {*facts.failures, *facts.errors},
        "good": {check.ref for check in facts.checks if check.result is Result.PASSED},
        "subagent": {run.ref for run in facts.subagents},
        "compaction": set(facts.compactions),
    }
    lanes = [
        Lane(name, source.say(f"chart.{name}"), _marks(source, axis, refs))
        for name, refs in events.items()
        if refs
    ]
    sizes = [
        (axis.place(step.turn, step.time if axis.is_timed else step.seq), step.usage.prompt)
        for step in source.session.steps
        if isinstance(step, Reply) and step.usage.prompt
    ]
    if not lanes and len(sizes) < 2:
        return None
    peak = max((size for _, size in sizes), default=0)
    ticks = [axis.active_ms // 2, axis.active_ms] if axis.is_timed else []
    return Chart(
        _bands(source, axis),
        lanes,
        _steps_path(sizes, peak) if sizes else "",
        source.say("chart.peak", tokens=source.t.rounded(peak)),
        ["0", *(source.t.duration(ms) for ms in ticks)] if ticks else [],
    )


class _Axis:
    """Turns laid end to end. A log with no usable times gives each turn the same width."""

    def __init__(self, source: ReportIndex) -> None:
        self._source = source
        turns = source.facts.turns
        self.active_ms = sum(turn.active_ms for turn in turns)  # inherited ones too
        self.is_timed = self.active_ms >= 2000
        lengths = [turn.active_ms if self.is_timed else 1 for turn in turns]
        total = sum(lengths) or 1
        self.edges = [100 * edge / total for edge in accumulate(lengths, initial=0)]
        self._numbers = [turn.number for turn in turns]
        self._extents: dict[int, tuple[int, int]] = {}
        for step in source.session.steps:
            if not isinstance(step, SlashCommand | WorkspaceChange):  # may come after the turn
                now = step.time if self.is_timed else step.seq
                self._extents[step.turn] = (self._extents.get(step.turn, (now,))[0], now)

    def at(self, ref: Ref) -> float:
        source = self._source
        origin = source.origin(ref)
        return self.place(origin.turn, source.steps[ref].time if self.is_timed else origin.seq)

    def place(self, turn: int, now: int) -> float:
        index = (bisect_right(self._numbers, turn) or 1) - 1
        first, last = self._extents[turn]
        start, end = self.edges[index], self.edges[index + 1]
        if first < now < last:
            return start + (end - start) * (now - first) / (last - first)
        return start if now <= first else end


def _marks(source: ReportIndex, axis: _Axis, refs: Iterable[Ref]) -> list[Mark]:
    columns: dict[int, list[tuple[float, Ref]]] = {}
    for x, ref in sorted((axis.at(ref), ref) for ref in refs):
        columns.setdefault(round(x * _COLUMNS / 100), []).append((x, ref))
    marks = []
    for group in columns.values():
        x, ref = group[len(group) // 2]
        entry = describe(source, ref)
        more = source.say("more", count=len(group) - 1) if len(group) > 1 else ""
        turn = source.turn_name(source.turn_of(ref))
        # A brief report does not list failed calls, so their commands stay out of it.
        what = [entry.label, entry.subject, entry.note] if source.report.full else []
        marks.append(Mark(round(x, 2), ref, " · ".join(filter(None, [turn, *what, more]))))
    return marks


def _bands(source: ReportIndex, axis: _Axis) -> list[Band]:
    turns = source.facts.turns
    round_sizes = (digit * 10**power for power in count() for digit in (1, 2, 5))
    size = next(size for size in round_sizes if size * _MOST_BANDS >= len(turns))
    bands = []
    labelled_at = -100.0
    for start in range(0, len(turns), size):
        group = turns[start : start + size]
        x, end = axis.edges[start], axis.edges[start + len(group)]
        first, last = group[0].number, group[-1].number
        title = source.say("turn", turn=first if first == last else f"{first}–{last}")
        room = 5 + 3 * len(str(first))  # the label's share of the width on a phone
        labelled = x - labelled_at >= room and x <= 102 - room
        labelled_at = x if labelled else labelled_at
        bands.append(Band(round(x, 2), round(end - x, 2), first, title, labelled))
    return bands


def _steps_path(sizes: list[tuple[float, int]], peak: int) -> str:
    highest: dict[int, int] = {}
    for x, size in sizes:
        column = round(x * _CONTEXT_COLUMNS / 100)
        highest[column] = max(size, highest.get(column, 0))
    points = [
        (100 * column / _CONTEXT_COLUMNS, 100 - 100 * size / peak)
        for column, size in sorted(highest.items())
    ]
    steps = "".join(f"H{x:.1f}V{y:.0f}" for x, y in points[1:])
    return f"M0 {points[0][1]:.0f}{steps}H100"
