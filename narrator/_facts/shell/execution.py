"""A shell call's programs, with what its exit code and output allow one to conclude of each."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

from dsh_bridge.session import Outcome, Shell, ToolCall
from narrator._facts.paths import resolve
from narrator._facts.seeking import lazy
from narrator._facts.shell import evidence
from narrator._facts.shell.flow import Certainty, Constraints, Fate, solve
from narrator._facts.shell.planner import CommandPlan, plan
from narrator._facts.shell.program import Program

_MAY_MOVE = lazy(r"cd|pushd|ocation")
_OPEN = Fate(Certainty.MAYBE, Certainty.MAYBE)
_NEVER = Fate(Certainty.NO, Certainty.NO)


class Execution:
    """The answers are worked out when the first is asked for, so ask only about what matters."""

    def __init__(
        self,
        plan: CommandPlan,
        output: str,
        exit_code: int | None,
        finished: bool,
        hushed: bool = False,
    ) -> None:
        self._plan = plan
        self._seen: dict[int, bool | None] = {}
        self.programs = plan.programs  # in the order in which they would start
        self.understood = plan.understood  # if not, a program named "?" stands for what was not
        self.output = output
        self.exit_code = exit_code  # None if it was stopped, is still running, or was not logged
        self.finished = finished  # it ran to its end, whether or not its exit code is known
        self.hushed = hushed  # its shell says nothing of a program that does not exist

    def ran(self, program: Program) -> Certainty:
        return self._endings.get(program.index, _OPEN).ran

    def succeeded(self, program: Program) -> Certainty:
        """`NO` also for one that never ran."""
        return self._endings.get(program.index, _OPEN).succeeded

    def is_missing(self, program: Program) -> bool:
        """Whether the shell could not start it: it does not exist, or its output was denied."""
        return program.index in self._signs.missing and program.index not in self._seen

    def may_fail_by_noise(self, program: Program) -> bool:
        """Windows PowerShell fails a call for any line on a redirected stderr, even one cut off.

        It leaves `$LASTEXITCODE` alone, so a failure that is shown there is real.
        """
        if not (program.powershell and program.merges_errors and program.piped):
            return False
        noisy = self.knowing({})
        noisy._signs = self._signs._replace(noisy=self._signs.noisy | {program.index})
        return noisy.succeeded(program) is not Certainty.NO

    def knowing(self, seen: Mapping[Program, bool | None]) -> "Execution":
        """With more evidence: these ran, and succeeded, failed, or (None) ended either way.

        In `a && b`, a word from `b` in the output then shows that `a` succeeded.
        """
        informed = Execution(self._plan, self.output, self.exit_code, self.finished, self.hushed)
        informed._seen = self._seen | {program.index: result for program, result in seen.items()}
        informed._signs = self._signs
        return informed

    def followed_by(self, output: str) -> "Execution":
        """With more of its output, which came later."""
        whole = f"{self.output}\n{output}"
        return Execution(self._plan, whole, self.exit_code, self.finished, self.hushed)

    @cached_property
    def without_echoes(self) -> str:
        """The output, less the lines that the command's own `echo`s printed."""
        return evidence.without_echoes(self.programs, self.output)

    @cached_property
    def _signs(self) -> evidence.Signs:
        return evidence.signs(self.programs, self.output, self.exit_code, self.finished)

    @cached_property
    def _endings(self) -> dict[int, Fate]:
        return _endings(self._plan, self._signs, self.finished, tuple(self._seen.items()))


@lru_cache(maxsize=1024)
def _endings(
    plan: CommandPlan,
    signs: evidence.Signs,
    finished: bool,
    seen: tuple[tuple[int, bool | None], ...],
) -> dict[int, Fate]:
    """By all the evidence, and in case it cannot all be true, by less and less of it."""
    ran = {index: True for index, _ in seen}
    missing = signs.missing - ran.keys()
    firm = dict.fromkeys(missing, False) | {i: result for i, result in seen if result is not None}
    flags = {index: dict(printed) for index, printed in signs.echoes if printed is not None}
    absent = {index: False for index, printed in signs.echoes if printed is None}
    least = Constraints(signs.failed, finished, noisy=signs.noisy)
    most = least._replace(
        ran=ran | dict.fromkeys(flags, True), succeeded=dict(signs.own_word) | firm, flags=flags
    )
    attempts = [
        most._replace(ran={**absent, **most.ran}),
        most,
        most._replace(succeeded=firm),
        least._replace(ran=ran, succeeded=firm),
        least,
        Constraints(),
    ]
    solutions = (solve(plan.steps, attempt) for attempt in attempts)
    endings = next((found for found in solutions if found is not None), {})
    return endings | dict.fromkeys(missing, _NEVER)


class Shells:
    """Reads a session's shell calls in order, each from the directory that its shell was in."""

    def __init__(self, workspace: str) -> None:
        self._workspace = resolve("", workspace)
        self._directories: dict[tuple[int, str, int | None], str] = {}  # by agent, tool, terminal

    def read(self, agent: int, call: ToolCall, later_output: str = "") -> Execution:
        """`later_output` is what other calls fetched of a command that outlived its own."""
        output, shell = _whole_output(call, later_output), (agent, call.name, call.terminal)
        directory = resolve("", call.cwd) if call.cwd else self._workspace
        if call.keeps_directory:
            directory = self._directories.get(shell, directory)
        stuck = evidence.stuck(output) if _MAY_MOVE.search(call.subject) else ""
        is_powershell = call.shell is Shell.POWERSHELL
        planned = plan(call.subject, is_powershell, directory, self._workspace, stuck)
        if call.outcome is Outcome.ERROR:  # refused, or the tool broke
            planned = CommandPlan((), [], directory, understood=True)
        if call.keeps_directory:
            self._directories[shell] = planned.directory
        # Code mode and terminals may keep the output alone. Elsewhere no exit code means no end.
        is_kept = call.outer_seq is not None and call.outcome is Outcome.OK and not call.framed
        is_kept |= call.terminal is not None
        finished = call.exit_code is not None or (is_kept and not call.background)
        # dsh's persistent PowerShell catches that error, and gives the code of the program before.
        hushed = is_powershell and call.keeps_directory and call.terminal is None
        return Execution(planned, output, call.exit_code, finished, hushed)


def _whole_output(call: ToolCall, later: str) -> str:
    if call.terminal is None:
        return call.printed + (later and f"\n{later}")
    # A terminal repeats what was typed, and its scrollback what was already shown.
    own, later = (f"{text}\n".removeprefix(f"{call.subject}\n") for text in (call.printed, later))
    return (later if later.startswith(own.rstrip()) else own + later).rstrip("\n")
