"""Joining a session and its subagents' sessions into one tree."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from dsh_bridge.session._errors import LogError
from dsh_bridge.session._model import Outcome, Session, Step, Subagent, ToolCall

_STARTED = re.compile(r"started subagent (\S+)\s*\Z")
_DELEGATING_TOOLS = ("subagent", "subagent_fork")


class Relatives:
    """Gathers the logs around a session: its subagents', and those of the agents that started it.

    Read each id in `wanted`, and `add` those that can be read. Any other stays marked as missing.
    `candidates` gives the ids that may be a session's children, for logs that name none.
    """

    def __init__(
        self, root: Session, candidates: Callable[[str], Iterable[str]] = lambda _: ()
    ) -> None:
        self._root, self._candidates = root, candidates
        self._descendants: dict[str, Session] = {}
        self._ancestors: list[Session] = []
        self._queue = [root.parent_id, *self._child_ids(root)]

    def wanted(self) -> Iterator[str]:
        tried = {self._root.id, ""}
        while self._queue:
            if (session_id := self._queue.pop()) not in tried:
                tried.add(session_id)
                yield session_id

    def add(self, session_id: str, session: Session) -> None:
        if session_id == [self._root, *self._ancestors][-1].parent_id:
            self._ancestors.append(session)
            self._queue.append(session.parent_id)
        else:  # a forked subagent starts with a copy of its parent, which the tree has already
            self._descendants[session_id] = replace(session, inherited=())
            self._queue += self._child_ids(session)

    def tree(self) -> Session:
        tree = link_subagents(self._root, self._descendants)
        return replace(tree, ancestors=tuple(self._ancestors))

    def _child_ids(self, session: Session) -> list[str]:
        ids = [step.session_id for step in _conversation(session) if isinstance(step, Subagent)]
        return [*ids, *self._candidates(session.id)] if "" in ids else ids


def with_relatives(
    root: Session,
    read: Callable[[str], Session],
    candidates: Callable[[str], Iterable[str]] = lambda _: (),
) -> Session:
    """The whole tree, from logs that `read` gives by their ids."""
    relatives = Relatives(root, candidates)
    for session_id in relatives.wanted():
        with suppress(LogError, OSError):
            relatives.add(session_id, read(session_id))
    return relatives.tree()


def _conversation(session: Session) -> tuple[Step, ...]:
    """A person's fork has the subagents that it inherited. A forked subagent has only its own."""
    return session.steps if session.parent_id else session.inherited + session.steps


def link_subagents(root: Session, sessions: Mapping[str, Session]) -> Session:
    """`root` with its descendants filled in from `sessions`, and numbered depth first.

    A child that `sessions` lacks stays None. One that is already in the tree is left out.
    """
    offspring: dict[str, list[Session]] = {}
    for session in sorted(sessions.values(), key=lambda session: session.created_at):
        offspring.setdefault(session.parent_id, []).append(session)

    def enter(session: Session, number: int) -> tuple[Session, int, Iterator[Step], list[Step]]:
        return session, number, _name_children(session, offspring.get(session.id, [])), []

    seen, linked, unshown = {root.id}, 0, dict.fromkeys(root.unshown)
    stack = [enter(root, 0)]  # not recursion, so that depth has no limit
    while True:
        session, number, pending, done = stack[-1]
        for step in pending:
            if not isinstance(step, Subagent) or not step.session_id:
                done.append(step)
            elif step.session_id not in seen:
                seen.add(step.session_id)
                done.append(step)
                if child := sessions.get(step.session_id):
                    linked += 1
                    unshown |= dict.fromkeys(child.unshown)
                    stack.append(enter(replace(child, inherited=(), unshown=()), linked))
                    break
        else:
            stack.pop()
            own = tuple(step for step in done if step.seq >= session.own_from)
            inherited = tuple(done[: len(done) - len(own)]) or session.inherited
            session = replace(session, number=number, steps=own, inherited=inherited)
            if not stack:
                return replace(session, unshown=tuple(unshown))
            *_, siblings = stack[-1]
            start = siblings[-1]
            assert isinstance(start, Subagent)
            siblings[-1] = replace(start, session=session)


def with_unlisted_subagents(steps: list[Step]) -> list[Step]:
    """Before v3 only the tool call shows a subagent. Give each a step, at the next free seq."""
    calls = [step for step in steps if isinstance(step, ToolCall)]
    starts = [c for c in calls if c.name in _DELEGATING_TOOLS and c.outcome is not Outcome.ERROR]
    if not starts:
        return steps
    taken = {step.seq for step in steps} | {call.result_seq for call in calls}
    added, seq = [], 0
    for call in starts:
        seq = max(seq, call.seq) + 1
        while seq in taken:
            seq += 1
        named = _STARTED.match(call.output)
        child = named[1] if named else ""
        added.append(
            Subagent(seq=seq, time=call.time, turn=call.turn, session_id=child, label=call.subject)
        )
    return sorted(steps + added, key=lambda step: step.seq)


def _name_children(parent: Session, children: list[Session]) -> Iterator[Step]:
    """Match the subagents that a log leaves unnamed to the sessions that call it their parent."""
    starts = [step for step in _conversation(parent) if isinstance(step, Subagent)]
    named = {start.session_id for start in starts}
    unclaimed = [child for child in children if child.id not in named]
    labels = {start.label for start in starts}
    for step in _conversation(parent):
        if isinstance(step, Subagent) and not step.session_id:
            alike = [child for child in unclaimed if child.title == step.label]
            others = [child for child in unclaimed if child.title not in labels]
            for child in (alike or others)[:1]:
                unclaimed.remove(child)
                step = replace(step, session_id=child.id)
        yield step
