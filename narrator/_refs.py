"""Addresses of steps, in a session and in its subagents, and the `[#12]` marks that cite them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dsh_bridge.session import Session, Step, Subagent, WorkspaceChange

_ADDRESS = r"(?:s\d{1,9}:)?\d{1,12}"
_BETWEEN = r" ?[,，、;\-–] ?| "
# Models also group marks, `[#3, #7]` or `[#3-#7]`, and use full-width brackets in Chinese text.
CITATION = re.compile(rf"[\[【［][#＃]{_ADDRESS}(?:(?:{_BETWEEN})[#＃]?{_ADDRESS}){{0,40}}[\]】］]")


class Ref(NamedTuple):
    """Cited as `[#12]`, or as `[#s2:12]` for event 12 of the second subagent."""

    agent: int
    seq: int

    def __str__(self) -> str:
        return f"s{self.agent}:{self.seq}" if self.agent else str(self.seq)


def walk(session: Session) -> Iterator[tuple[Ref, Step]]:
    """Every step in reading order: a subagent's steps follow the step that started it.

    dsh's notes of changed files are left out: they feed the facts, and are never shown or cited.
    """
    stack = [(session.number, iter(session.steps))]
    while stack:
        number, steps = stack[-1]
        for step in steps:
            if not isinstance(step, WorkspaceChange):
                yield Ref(number, step.seq), step
            if isinstance(step, Subagent) and step.session:
                stack.append((step.session.number, iter(step.session.steps)))
                break
        else:
            stack.pop()


def cited(text: str) -> tuple[Ref, ...]:
    """The events that `text` cites, each once, in order."""
    refs = (
        Ref(int(agent or 0), int(seq))
        for mark in CITATION.findall(text)
        for agent, seq in re.findall(r"(?:s(\d+):)?(\d+)", mark)
    )
    return tuple(dict.fromkeys(refs))
