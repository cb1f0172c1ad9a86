"""Addresses of steps, in a session and in its subagents."""

from collections.abc import Iterator
from typing import NamedTuple

from dsh_bridge.session import Session, Step, Subagent


class Ref(NamedTuple):
    """Cited as `[#12]`, or as `[#s2:12]` for event 12 of the second subagent."""

    agent: int
    seq: int

    def __str__(self) -> str:
        return f"s{self.agent}:{self.seq}" if self.agent else str(self.seq)


def walk(session: Session) -> Iterator[tuple[Ref, Step]]:
    """Every step in reading order: a subagent's steps follow the step that started it."""
    stack = [(session.number, iter(session.steps))]
    while stack:
        number, steps = stack[-1]
        for step in steps:
            yield Ref(number, step.seq), step
            if isinstance(step, Subagent) and step.session:
                stack.append((step.session.number, iter(step.session.steps)))
                break
        else:
            stack.pop()
