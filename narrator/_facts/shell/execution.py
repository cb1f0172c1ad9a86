"""A shell call's programs, with what its exit code and output allow one to conclude of each."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from dsh_bridge.session import Outcome, Shell, ToolCall
from narrator._facts.paths import resolve
from narrator._facts.shell import evidence
from narrator._facts.shell.flow import Answer, Ending, Evidence, solve
from narrator._facts.shell.planner import Plan, plan
from narrator._facts.shell.program import Program

_OPEN = Ending(Answer.MAYBE, Answer.MAYBE)
_NEVER = Ending(Answer.NO, Answer.NO)


class Execution:
    """The answers are worked out when the first is asked for, so ask only about what matters."""

    def __init__(
        self, plan: Plan, output: str, exit_code: int | None, seen: Mapping[int, bool | None]
    ) -> None:
        self._plan, self._seen = plan, seen
        self.programs = plan.programs  # in the order in which they would start
        self.understood = plan.understood  # if not, a program named "?" stands for what was not
        self.output = output
        self.exit_code = exit_code  # None if it was stopped, is still running, or was not logged

    def ran(self, program: Program) -> Answer:
        return self._endings.get(program.index, _OPEN).ran

    def succeeded(self, program: Program) -> Answer:
        """`NO` also for one that never ran."""
        return self._endings.get(program.index, _OPEN).succeeded

    def is_missing(self, program: Program) -> bool:
        """Whether the shell could not start it: it does not exist, or its output was denied."""
        return program.index in self._missing

    def knowing(self, seen: Mapping[Program, bool | None]) -> "Execution":
        """With more evidence: these ran, and succeeded, failed, or (None) ended either way.

        In `a && b`, a word from `b` in the output then shows that `a` succeeded.
        """
        by_index = {program.index: succeeded for program, succeeded in seen.items()}
        return Execution(self._plan, self.output, self.exit_code, {**self._seen, **by_index})

    def followed_by(self, output: str) -> "Execution":
        """With more of its output, which came later."""
        return Execution(self._plan, f"{self.output}\n{output}", self.exit_code, self._seen)

    @cached_property
    def without_echoes(self) -> str:
        """The output, less the lines that the command's own `echo`s printed."""
        return evidence.without_echoes(self.programs, self.output)

    @cached_property
    def _missing(self) -> set[int]:
        if self.exit_code == 0 and len(self.programs) == 1:
            return set()
        return evidence.never_started(self.programs, self.output) - self._seen.keys()

    @cached_property
    def _endings(self) -> dict[int, Ending]:
        if self.exit_code and "ParserError" in self.output[:1000]:
            return {program.index: _NEVER for program in self.programs}
        solutions = (solve(self._plan.steps, attempt) for attempt in self._attempts())
        endings = next((found for found in solutions if found is not None), {})
        return endings | dict.fromkeys(self._missing, _NEVER)

    def _attempts(self) -> list[Evidence]:
        """All the evidence, and in case it cannot all be true, less and less of it."""
        failed = None if self.exit_code is None else self.exit_code != 0
        # Windows PowerShell takes anything on a redirected stderr for an error.
        is_noisy = "NativeCommandError" in self.output or "RemoteException" in self.output
        noisy = frozenset(p.index for p in self.programs if p.merges_errors and is_noisy)
        firm = dict.fromkeys(self._missing, False)
        firm |= {index: result for index, result in self._seen.items() if result is not None}
        ran = dict.fromkeys(self._seen, True)
        echoes = dict(evidence.echoes(self.programs, self.output))
        flags = {index: printed for index, printed in echoes.items() if printed is not None}
        absent = dict.fromkeys(echoes.keys() - flags.keys() if failed is not None else (), False)
        usual = evidence.own_word(self.programs, self.output) | firm
        most = Evidence(failed, ran | dict.fromkeys(flags, True), usual, flags, noisy)
        return [
            replace(most, ran=absent | most.ran),
            most,
            replace(most, succeeded=firm),
            Evidence(failed, ran, firm, noisy=noisy),
            Evidence(failed, noisy=noisy),
            Evidence(),
        ]


class Shells:
    """Reads a session's shell calls in order, each from the directory that its shell was in."""

    def __init__(self, workspace: str) -> None:
        self._workspace = resolve("", workspace)
        self._directories: dict[tuple[int, str], str] = {}  # by agent and tool

    def read(self, agent: int, call: ToolCall, later_output: str = "") -> Execution:
        """`later_output` is what other calls fetched of a command that outlived its own."""
        output = f"{call.printed}\n{later_output}" if later_output else call.printed
        directory = resolve("", call.cwd) if call.cwd else self._workspace
        if call.keeps_directory:
            directory = self._directories.get((agent, call.name), directory)
        is_powershell = call.shell is Shell.POWERSHELL
        planned = plan(
            call.subject, is_powershell, directory, self._workspace, evidence.stuck(output)
        )
        if call.outcome is Outcome.ERROR:  # refused, or the tool broke
            planned = Plan((), [], directory, understood=True)
        if call.keeps_directory:
            self._directories[agent, call.name] = planned.directory
        return Execution(planned, output, call.exit_code, {})
