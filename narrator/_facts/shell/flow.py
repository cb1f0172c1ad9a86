"""The ways through a command line, and what holds on all that agree with the evidence.

A flow is a list of steps that only jumps forward. A state is a set of flags, one for each place
where a shell keeps an exit code, such as `$?` or a variable. A flag is raised if that code is a
failure. So the ways can be followed all at once, in time that grows with the number of steps.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

STATUS = 1  # the flag of `$?`
_MAX_STATES = 64


class Certainty(StrEnum):
    YES = "yes"
    NO = "no"
    MAYBE = "maybe"


class Finish(NamedTuple):
    """Raises these flags or lowers them, as a program ends. Without one, it may do either."""

    program: int | None
    flags: int


class Copy(NamedTuple):
    """Raises the target if any flag of the source is raised, and else lowers it."""

    target: int
    source: int = 0
    inverted: bool = False


@dataclass(slots=True)
class Label:
    position: int = 0


class Jump(NamedTuple):
    """If the flag is as given. With no flag it always jumps, and with `None` it may."""

    label: Label
    flag: int = 0
    raised: bool | None = False


FlowStep = Finish | Copy | Jump


class Constraints(NamedTuple):
    """Programs are given by their index."""

    failed: bool | None = None  # the call as a whole, if that is known
    finished: bool = False  # else it may have stopped anywhere
    ran: Mapping[int, bool] = {}
    succeeded: Mapping[int, bool] = {}  # if it ran
    flags: Mapping[int, Mapping[int, bool]] = {}  # as it printed them
    noisy: frozenset[int] = frozenset()  # they may raise `$?` though they succeed


class Fate(NamedTuple):
    ran: Certainty
    succeeded: Certainty


_Edge = tuple[int, int, bool | None]  # the next position and state, and whether a program succeeded


def solve(steps: list[FlowStep], evidence: Constraints) -> dict[int, Fate] | None:
    """How each program ended, or None if no way agrees with the evidence or there are too many."""
    if not (edges := _forward(steps, evidence)):
        return None
    end = len(steps)
    alive = [set[int]() for _ in steps]
    alive.append({s for s in edges[end] if evidence.failed in (None, bool(s & STATUS))})
    results = [set[bool | None]() for _ in steps]
    furthest = [0] * end
    for position in reversed(range(end)):
        for state, ways in edges[position].items():
            for target, after, succeeded in ways:
                if after in alive[target]:
                    alive[position].add(state)
                    results[position].add(succeeded)
                    furthest[position] = max(furthest[position], target)
    if end and not alive[0]:
        return None

    endings, reach = {}, 0
    for position, step in enumerate(steps):
        if isinstance(step, Finish) and step.program is not None:
            found, skipped = results[position], reach > position
            ran = Certainty.NO if not found else Certainty.MAYBE if skipped else Certainty.YES
            success = Certainty.YES if found == {True} and not skipped else Certainty.MAYBE
            endings[step.program] = Fate(ran, success if found - {False} else Certainty.NO)
        reach = max(reach, furthest[position])
    return endings


def _forward(steps: list[FlowStep], evidence: Constraints) -> list[dict[int, list[_Edge]]]:
    """For each position, the states that reach it and where each can go."""
    end = len(steps)
    next_needed = [end] * (end + 1)  # no way may jump over a program that is known to have run
    for position in reversed(range(end)):
        step = steps[position]
        needed = (
            isinstance(step, Finish) and step.program is not None and evidence.ran.get(step.program)
        )
        next_needed[position] = position if needed else next_needed[position + 1]
    edges: list[dict[int, list[_Edge]]] = [{0: []}, *({} for _ in steps)]
    for position, step in enumerate(steps):
        if len(edges[position]) > _MAX_STATES:
            return []
        for state, ways in edges[position].items():
            for way in _ways(step, position + 1, state, evidence, end):
                if way[0] <= next_needed[position + 1]:
                    ways.append(way)
                    edges[way[0]].setdefault(way[1], [])
    return edges


def _ways(
    step: FlowStep, following: int, state: int, evidence: Constraints, end: int
) -> Iterator[_Edge]:
    if isinstance(step, Finish):
        yield from _endings(step, following, state, evidence, end)
    elif isinstance(step, Copy):
        raised = bool(state & step.source) != step.inverted
        yield following, state | step.target if raised else state & ~step.target, None
    else:
        holds = bool(state & step.flag) == step.raised
        if holds or step.raised is None:
            yield step.label.position, state, None
        if not holds:
            yield following, state, None


def _endings(
    run: Finish, following: int, state: int, evidence: Constraints, end: int
) -> Iterator[_Edge]:
    program = -1 if run.program is None else run.program
    printed = evidence.flags.get(program, {}).items()
    if evidence.ran.get(program) is False or any(bool(state & f) != up for f, up in printed):
        return
    succeeded = evidence.succeeded.get(program)
    if succeeded is not False:
        yield following, state & ~run.flags, True
        if program in evidence.noisy:
            yield following, state & ~run.flags | STATUS, True
    if succeeded is not True:
        yield following, state | run.flags, False
    if not evidence.finished and succeeded is None:
        yield end, state, None
