"""One pass over a session's steps, which feeds the checks, the changes and the effects."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dsh_bridge.session import (
    Message,
    Outcome,
    Session,
    Speaker,
    Step,
    Subagent,
    ToolCall,
    ToolKind,
    TurnStart,
)
from narrator._facts.changes import WorkTree
from narrator._facts.changes.calls import as_command
from narrator._facts.checks import Ledger
from narrator._facts.commands import answered_no
from narrator._facts.effects import EffectLog, refused_steps
from narrator._facts.model import CheckKind, Commit, Effect, FileChange, Result
from narrator._facts.paths import resolve
from narrator._facts.shell import Shells
from narrator._refs import Ref


class FollowedWork(NamedTuple):
    """But for the first two, these are the fields of `Facts`."""

    positions: Mapping[Ref, int]  # of each step, in order of time
    ledger: Ledger
    files: tuple[FileChange, ...]
    files_elsewhere: tuple[FileChange, ...]
    files_unlisted: tuple[Ref, ...]
    failures: tuple[Ref, ...]
    commits: tuple[Commit, ...]
    effects: tuple[Effect, ...]
    refusals: tuple[Ref, ...]


def follow_work(session: Session, steps: Sequence[tuple[Ref, Step]]) -> FollowedWork:
    """`steps` are those of every agent, in order of time."""
    order = {ref: position for position, (ref, _) in enumerate(steps)}
    follower = _Follower(session, steps, order)
    for ref, step in steps:
        if isinstance(step, ToolCall):
            follower.take(ref, step)
        elif isinstance(step, TurnStart) and ref.agent == session.number:
            follower.tree.turn_started(ref, step.turn)
        elif isinstance(step, Subagent) and not step.session:
            follower.tree.unread(ref)
        elif isinstance(step, Message) and step.speaker is Speaker.USER:
            follower.record.person_spoke()
    follower.tree.finish(follower.ledger)
    files, elsewhere = follower.tree.changes()
    effects = sorted(follower.record.effects(files), key=lambda effect: order[effect.ref])
    return FollowedWork(
        positions=order,
        ledger=follower.ledger,
        files=files,
        files_elsewhere=elsewhere,
        files_unlisted=tuple(sorted(follower.tree.unlisted(), key=order.__getitem__)),
        failures=tuple(follower.failures),
        commits=follower.record.commits(),
        effects=tuple(effects),
        refusals=tuple(sorted(refused_steps(steps), key=order.__getitem__)),
    )


class _Follower:
    def __init__(
        self, session: Session, steps: Sequence[tuple[Ref, Step]], order: Mapping[Ref, int]
    ) -> None:
        self.ledger = Ledger(session.cwd, order)
        self.tree = WorkTree(session)
        self.record = EffectLog(self.tree)
        self.failures: list[Ref] = []
        self._workspace, self._shells = session.cwd, Shells(session.cwd)
        self._fetched: dict[Ref, list[str]] = {}
        for ref, call in steps:
            if isinstance(call, ToolCall) and call.job_seq is not None:
                pieces = self._fetched.setdefault(Ref(ref.agent, call.job_seq), [])
                if call.terminal is not None and pieces and call.printed.startswith(pieces[-1]):
                    pieces.pop()  # the scrollback, read again
                pieces.append(call.printed)

    def take(self, ref: Ref, call: ToolCall) -> None:
        line, checked = None, False
        if spawned := as_command(call):
            line = self._shells.read(ref.agent, spawned)
            checked = any(c.kind is not CheckKind.RUN for c in self.ledger.ran(ref, call, line))
        if call.outcome is Outcome.ERROR:
            self.failures.append(ref)
        elif call.kind is ToolKind.READ:
            self.ledger.shown([resolve(call.cwd or self._workspace, call.subject)], call.output)
        elif call.kind is ToolKind.SHELL:
            line = self._shells.read(ref.agent, call, "\n".join(self._fetched.get(ref, ())))
            checks = self.ledger.ran(ref, call, line)
            exited_badly = call.outcome is Outcome.NONZERO or bool(call.exit_code)
            check_failed = any(check.result is Result.FAILED for check in checks)
            if check_failed or (exited_badly and not answered_no(call, line)):
                self.failures.append(ref)
            checked = any(check.kind is not CheckKind.RUN for check in checks)
        self.record.took(ref, call, line, self.tree.took(ref, call, line, checked))
