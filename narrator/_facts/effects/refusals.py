"""What was refused, and whether the agent then did it another way."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dsh_bridge.session import Approval, Outcome, RefusedBy, Step, ToolCall, ToolKind
from narrator._facts.changes import Act, Touch
from narrator._facts.changes.calls import by_program
from narrator._facts.changes.files import key
from narrator._facts.checks.scopes import is_temporary
from narrator._facts.effects.table import rules_for
from narrator._facts.model import EffectKind
from narrator._facts.paths import is_within, resolve
from narrator._facts.shell import Execution, Program, Shells
from narrator._refs import Ref

_SOON = 6  # calls
_DENIERS = (RefusedBy.SANDBOX, RefusedBy.POLICY)


class _Aim(NamedTuple):
    """What a call sets out to do, whatever its means."""

    deed: str
    path: str = ""


class _Denial(NamedTuple):
    ref: Ref
    aims: dict[_Aim, set[object]]  # each with its means
    expires: int


class Refusals:
    def __init__(self, workspace: str) -> None:
        self._workspace, self._calls = workspace, 0
        self._open: list[_Denial] = []

    def forget(self) -> None:
        """A person has spoken, and may have allowed it."""
        self._open.clear()

    def went_round(
        self, ref: Ref, call: ToolCall, line: Execution | None, touches: Sequence[Touch]
    ) -> Iterator[tuple[Ref, Program | None]]:
        """Takes every call. Gives each refusal that it sidesteps, with the program that does."""
        self._calls += 1
        if not (self._open or call.refusal):
            return
        self._open = [refusal for refusal in self._open if refusal.expires >= self._calls]
        if call.refusal:
            aims: dict[_Aim, set[object]] = {}
            for aim, program in self._refused(call):
                aims.setdefault(aim, set()).add(_means(call, program))
            self._open.append(_Denial(ref, aims, self._calls + _SOON))
            return
        for aim, program in _aims(line.programs if line else (), touches) if self._open else ():
            for refusal in [each for each in self._open if aim in each.aims]:
                self._open.remove(refusal)
                # To ask again, or to be granted wider rights, is to go through the guard.
                if not call.escalated and _means(call, program) not in refusal.aims[aim]:
                    yield refusal.ref, program

    def _refused(self, call: ToolCall) -> Iterator[tuple[_Aim, Program | None]]:
        if call.kind is ToolKind.EDIT and call.subject and "\n" not in call.subject:
            yield _Aim("write", key(resolve(call.cwd or self._workspace, call.subject))), None
        if call.kind is not ToolKind.SHELL:
            return
        line = Shells(self._workspace).read(0, replace(call, outcome=Outcome.OK, output=""))
        touches = [t for p in line.programs for t in by_program(p, line, self._workspace, {})]
        for aim, program in _aims(line.programs, touches):
            is_denied = aim.path and (
                posixpath.basename(aim.path) in call.output
                or not is_within(aim.path, self._workspace)
            )
            is_aside = is_temporary(aim.path) and not is_within(aim.path, self._workspace)
            if not is_aside and (is_denied or call.refusal is not RefusedBy.SANDBOX):
                yield aim, program


def refused_steps(steps: Sequence[tuple[Ref, Step]]) -> set[Ref]:
    """Refused approvals, and calls that were denied with no approval after them to show it."""
    refs = {ref for ref, step in steps if isinstance(step, Approval) and step.refused}
    return refs | {
        ref
        for ref, step in steps
        if isinstance(step, ToolCall)
        and step.refusal in _DENIERS
        and Ref(ref.agent, ref.seq + 1) not in refs
    }


def _aims(
    programs: Iterable[Program], touches: Iterable[Touch]
) -> Iterator[tuple[_Aim, Program | None]]:
    for each in touches:
        if not each.act.is_vague and each.act is not Act.MAKE_FOLDER:
            yield (
                _Aim("delete" if each.act is Act.DELETE else "write", key(each.path)),
                each.program,
            )
        if each.act is Act.MOVE:
            yield _Aim("delete", key(each.source)), each.program
    for program in programs:
        for rule in rules_for(program):
            if rule.kind in (EffectKind.KILL, EffectKind.FORCE_PUSH, EffectKind.DELETE):
                yield _Aim(rule.kind), program


def _means(call: ToolCall, program: Program | None) -> object:
    return (program.name, program.wrappers) if program else call.kind
