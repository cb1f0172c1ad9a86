"""Narrowing a session to some of its turns."""

from collections.abc import Sequence
from dataclasses import replace

from dsh_bridge.session import Session, TurnStart


def select_turns(session: Session, ranges: Sequence[tuple[int, int]]) -> Session:
    """The turns in any of the inclusive ranges, each with the subagents that it started.

    Turns, events and subagents keep their numbers, so a citation means the same in every report.
    """
    turns = [step.turn for step in session.steps if isinstance(step, TurnStart)]
    chosen = {turn for turn in turns if any(first <= turn <= last for first, last in ranges)}
    if turns and turns[0] in chosen:
        chosen.add(0)  # what led up to the first turn, such as a /goal command
    return replace(session, steps=tuple(step for step in session.steps if step.turn in chosen))
