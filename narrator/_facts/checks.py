"""How each check in a command line ended, from its summary and from the line's exit code."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from narrator._facts import summaries
from narrator._facts.model import Check, Result
from narrator._facts.runners import BEHIND_SCRIPTS, Runner, recognise
from narrator._facts.scopes import Scope
from narrator._facts.shell import Answer, Execution, Program
from narrator._facts.summaries import Summary
from narrator._refs import Ref

_FILTERS = frozenset({"tail", "head", "tee", "cat"})
_CUT_SHORT = (124, 130, 137, 143)  # timed out, or killed
_NOT_FOUND = (126, 127)
_NO_OUTPUT = ("", "(no output)", "[Command finished with exit code 0]")
_PYTEST_NOT_STARTED = (4, 5)  # wrong usage, and no tests found
_NOT_STARTED = re.compile(
    r"python[\d.]*(?:\.exe)?: No module named |: command not found|: cd: |Failed to spawn: "
    r"|Missing script:|Could not read package\.json|no test specified|No test(?:s| files) found"
    r"|No rule to make target|no makefile found|could not find `Cargo\.toml`|there is no POM"
    r"|does not contain main module|go\.mod file not found"
)
_REPORT_BY_PACKAGE = ("go test", "cargo test")


class Role(Enum):
    """What a run has to say about the work."""

    VERDICT = auto()
    NOT_STARTED = auto()  # nothing, so it leaves no doubt behind either
    ASIDE = auto()  # nothing: it ran on other code
    REPAIR = auto()  # that a failure is mended, and no more


class Run(NamedTuple):
    check: Check
    tool: str  # the runner behind a script, where its output shows which
    scope: Scope
    role: Role
    is_script: bool


def runs_of(ref: Ref, line: Execution) -> Iterator[Run]:
    checks = {program: found for program in line.programs if (found := recognise(program))}
    if not checks:
        return
    output, exit_code = line.output, line.exit_code
    said = dict(_summaries(line, checks))
    failing = {p: False for p, (_, summary) in said.items() if summary.result is Result.FAILED}
    line = line.knowing(dict.fromkeys(said) | failing)
    line = line.knowing({p: True for p in said if line.succeeded(p) is Answer.MAYBE})
    stashed = False
    for program in line.programs:
        if program.name == "git" and program.arguments[:1] == ("stash",):
            stashed = not {"pop", "apply", "list", "show", "drop"} & {*program.arguments}
        if program not in checks:
            continue
        runner, scope = checks[program]
        skipped = line.ran(program) is Answer.NO and not line.is_missing(program)
        if program in said or not (runner.needs_summary or skipped):
            tool, summary = said.get(program, (_echoed_tool(runner, output), None))
            result = _result(line, program, runner, summary)
            numbers = summary[1:] if summary and result is summary.result else (None, None)
            check = Check(ref, runner.kind, runner.name, result, *numbers)
            role = Role.ASIDE if stashed else _role(runner, check, output, exit_code)
            yield Run(check, tool, scope, role, is_script=runner.read is None)


def _result(line: Execution, program: Program, runner: Runner, summary: Summary | None) -> Result:
    after = next((p for p in line.programs if p.piped_from is program), None)
    if summary and summary.result is Result.FAILED:
        return Result.FAILED
    if line.exit_code in _CUT_SHORT or line.ran(program) is Answer.NO:
        return Result.UNKNOWN
    if line.succeeded(program) is Answer.NO and line.ran(program) is Answer.YES:
        idle = _never_started(runner, line.output, line.exit_code)
        return Result.UNKNOWN if idle and not (summary and summary.passed) else Result.FAILED
    if summary:
        hidden = after and _may_hide_failures(runner, after, line.output)
        return Result.UNKNOWN if hidden else summary.result
    is_shown = after and after.name in _FILTERS and line.exit_code == 0
    is_silent = runner.is_silent and is_shown and line.output.strip() in _NO_OUTPUT
    return Result.PASSED if is_silent or line.succeeded(program) is Answer.YES else Result.UNKNOWN


def _role(runner: Runner, check: Check, output: str, exit_code: int | None) -> Role:
    if runner.only_repairs:
        return Role.REPAIR
    is_idle = check.result is Result.UNKNOWN and (
        check.passed == 0 or _never_started(runner, output, exit_code)
    )
    return Role.NOT_STARTED if is_idle else Role.VERDICT


def _never_started(runner: Runner, output: str, exit_code: int | None) -> bool:
    if runner.name == "pytest" and exit_code in _PYTEST_NOT_STARTED:
        return "ImportError" not in output
    return exit_code in _NOT_FOUND or bool(_NOT_STARTED.search(output[:2000]))


def _echoed_tool(runner: Runner, output: str) -> str:
    """A package manager shows the script that it runs, which names a tool that says nothing."""
    shown = output[:2000] if runner.read is None else ""
    names = (tool.name for tool in BEHIND_SCRIPTS[runner.kind])
    return next((n for n in names if re.search(rf"^[>$] {n}\b", shown, re.M)), runner.name)


def _may_hide_failures(runner: Runner, after: Program, output: str) -> bool:
    """In `go test | head`, the packages that are shown to pass say nothing of the rest."""
    if runner.name not in _REPORT_BY_PACKAGE or "FAIL" in output or "error" in output:
        return False
    options = " ".join(after.arguments)
    if after.name == "head":
        limit = re.search(r"\d{1,9}", options)
        return len(output.splitlines()) >= (int(limit[0]) if limit else 10)
    return "grep" in after.name and not re.search(r"(?i)fail|result|(?:^| )-\w*v", options)


def _summaries(
    line: Execution, checks: dict[Program, tuple[Runner, Scope]]
) -> Iterator[tuple[Program, tuple[str, Summary]]]:
    """Which check each summary belongs to, and the tool that printed it."""
    by_runner: dict[Runner, list[Program]] = {}
    for program, (runner, _) in checks.items():
        by_runner.setdefault(runner, []).append(program)
    for runner, programs in by_runner.items():
        tool, found = _read(runner, line.output, alone=len(by_runner) == 1)
        if runner.read and line.succeeded(programs[-1]) is Answer.YES:
            found = found[-len(programs) :]  # any before were printed by a test, or by `cat`
        stopped_early = (
            0 < len(found) < len(programs)
            and found[-1].result is Result.FAILED
            and line.knowing({programs[len(found) - 1]: False}).ran(programs[-1]) is Answer.NO
        )
        if len(found) == len(programs) or stopped_early:
            yield from ((p, (tool, summary)) for p, summary in zip(programs, found, strict=False))
        elif whole := summaries.combined(found):
            yield programs[-1], (tool, whole)


def _read(runner: Runner, output: str, *, alone: bool) -> tuple[str, list[Summary]]:
    if runner.read:
        return runner.name, runner.read(output)
    tool = runner.name
    found: list[Summary] = []
    for candidate in BEHIND_SCRIPTS[runner.kind]:
        if candidate.read and (theirs := candidate.read(output)):
            tool, found = candidate.name, found + theirs
    if alone and all(summary.result is not Result.FAILED for summary in found):
        found = summaries.script(output) or found
    return tool, found
