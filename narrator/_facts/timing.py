"""When things happened, and how long the agent was at work."""

from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from dsh_bridge.session import (
    Approval,
    Message,
    Session,
    SlashCommand,
    Speaker,
    Step,
    Subagent,
    ToolCall,
    ToolKind,
    TurnEnd,
    TurnStart,
    WorkspaceChange,
)
from narrator._facts.model import TurnSpan
from narrator._refs import Ref, walk


class Timing(NamedTuple):
    started_at: int
    ended_at: int
    active_ms: int
    idle_ms: int
    turns: tuple[TurnSpan, ...]


def measure(session: Session) -> Timing:
    """Active is the time inside turns, less what they spent waiting for a person.

    A branch's inherited turns have their spans, and add nothing to its times.
    """
    spans, ends = [], []
    for _, group in groupby(session.steps, key=lambda step: step.turn):
        steps = _until_turn_end(group)
        if steps and isinstance(first := steps[0], TurnStart):
            times = [time for step in steps for time in _times(step) if time]
            start, end = (times[0], max(times)) if times else (0, 0)
            active = end - start - _waited(steps, start, end)
            if isinstance(last := steps[-1], TurnEnd) and last.active_ms:
                active = min(active, last.active_ms)
            ref, inherited = Ref(session.number, first.seq), first.seq < session.own_from
            spans.append(TurnSpan(first.turn, ref, start, active, inherited))
            ends.append(end)

    timed = [
        (span, end) for span, end in zip(spans, ends, strict=True) if end and not span.inherited
    ]
    within = sum(end - span.started_at - span.active_ms for span, end in timed)
    between = sum(
        max(later.started_at - end, 0)
        for (span, end), (later, _) in pairwise(timed)
        if later.number == span.number + 1  # turns that were left out are not idle time
    )
    return Timing(
        started_at=min((span.started_at for span, _ in timed), default=session.created_at),
        ended_at=max((end for _, end in timed), default=session.created_at),
        active_ms=sum(span.active_ms for span, _ in timed),
        idle_ms=within + between,
        turns=tuple(spans),
    )


def in_order_of_time(session: Session) -> Iterable[tuple[Ref, Step]]:
    """Every agent's steps, interleaved: a subagent may work on while its parent does."""
    if not any(isinstance(step, Subagent) for step in session.steps):
        return walk(session)
    clocks = {session.number: 0}  # a log's times can be missing or run backwards; these cannot
    timed = []
    for ref, step in walk(session):
        now = clocks[ref.agent] = max(clocks[ref.agent], step.time)
        if isinstance(step, Subagent) and step.session:
            clocks[step.session.number] = now
        timed.append((now, ref, step))
    timed.sort(key=lambda entry: entry[0])
    return ((ref, step) for _, ref, step in timed)


def _until_turn_end(turn: Iterable[Step]) -> list[Step]:
    # A command may be typed long after a crash. With two writers a turn can end twice.
    steps = [step for step in turn if not isinstance(step, (SlashCommand, WorkspaceChange))]
    ends = [position for position, step in enumerate(steps, 1) if isinstance(step, TurnEnd)]
    return steps[: ends[-1]] if ends else steps


def _times(step: Step) -> tuple[int, ...]:
    if isinstance(step, ToolCall):
        return step.time, step.ended_at
    # Context may be logged long after the work, ahead of the next prompt.
    return () if isinstance(step, Message) and step.speaker is Speaker.CONTEXT else (step.time,)


def _waited(steps: list[Step], start: int, end: int) -> int:
    total, counted_until = 0, start
    for step in steps:
        if isinstance(step, Approval):
            until = min(step.decided_at, end)
        elif isinstance(step, ToolCall) and step.kind is ToolKind.QUESTION:
            until = step.ended_at
        else:
            continue
        if until > (since := max(step.time, counted_until)):
            total, counted_until = total + until - since, until
    return total
