"""How each check in a command line ended, from its summary and from the line's exit code."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from narrator._facts import summaries
from narrator._facts.lines import CommandLine, echoed_exit, under_stash
from narrator._facts.model import Check, Result
from narrator._facts.runners import BEHIND_SCRIPTS, Runner
from narrator._facts.scopes import Scope
from narrator._facts.summaries import Summary
from narrator._refs import Ref

_SETUP = frozenset({"", "cd", "pushd", "source", ".", "export", "set", "unset", "echo", "mkdir"})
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


def runs_of(ref: Ref, line: CommandLine, output: str, exit_code: int | None) -> Iterator[Run]:
    if exit_code == 0:
        line, exit_code = echoed_exit(line, output) or (line, 0)
    said = dict(_summaries(line, output, line.decisive if exit_code == 0 else range(0)))
    results = {
        index: Result.UNKNOWN if _may_hide_failures(line, index, output) else summary.result
        for index, (_, summary) in said.items()
    }
    _infer_from_later_runs(line, results)
    if exit_code == 0:
        results = dict.fromkeys([*line.decisive, *_silent(line, output)], Result.PASSED) | results
    elif exit_code is not None:
        _blame(line, results, output, exit_code)

    stashed = set(under_stash(line))
    for index in _reached(line, results):
        runner, scope = line.checks[index]
        if index in said or not runner.needs_summary:
            tool, summary = said.get(index, (_echoed_tool(runner, output), Summary(Result.UNKNOWN)))
            result = results.get(index, Result.UNKNOWN)
            numbers = summary[1:] if result is summary.result else (None, None)
            check = Check(ref, runner.kind, runner.name, result, *numbers)
            role = Role.ASIDE if index in stashed else _role(runner, check, output, exit_code)
            yield Run(check, tool, scope, role, is_script=runner.read is None)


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


def _may_hide_failures(line: CommandLine, index: int, output: str) -> bool:
    """In `go test | head`, the packages that are shown to pass say nothing of the rest."""
    if line.checks[index][0].name not in _REPORT_BY_PACKAGE or line.commands[index].then != "|":
        return False
    if not line.commands[index + 1 :] or "FAIL" in output or "error" in output:
        return False
    after = line.commands[index + 1]
    options = " ".join(after.arguments)
    if after.program == "head":
        limit = re.search(r"\d{1,9}", options)
        return len(output.splitlines()) >= (int(limit[0]) if limit else 10)
    return "grep" in after.program and not re.search(r"(?i)fail|result|(?:^| )-\w*v", options)


def _reached(line: CommandLine, results: dict[int, Result]) -> Iterator[int]:
    """The checks, less those after a failure in an && chain and those that || made needless."""
    stopped = False
    for index, command in enumerate(line.commands):
        if index in line.checks and not stopped:
            yield index
        result = results.get(index)
        if command.then == "||":
            stopped = result is Result.PASSED and index + 1 not in results
        else:
            stopped = command.then == "&&" and (stopped or result is Result.FAILED)


def _silent(line: CommandLine, output: str) -> list[int]:
    """In `tsc | head`, no output at all is the tool's way to pass."""
    index = len(line.commands) - 2
    if index not in line.checks or line.commands[index].then != "|":
        return []
    is_shown = line.commands[-1].program in _FILTERS
    return (
        [index]
        if line.checks[index][0].is_silent and is_shown and output.strip() in _NO_OUTPUT
        else []
    )


def _summaries(
    line: CommandLine, output: str, succeeded: range
) -> Iterator[tuple[int, tuple[str, Summary]]]:
    """Which check each summary belongs to, and the tool that printed it."""
    by_runner: dict[Runner, list[int]] = {}
    for index, (runner, _) in line.checks.items():
        by_runner.setdefault(runner, []).append(index)
    for runner, indices in by_runner.items():
        tool, found = _read(runner, output, alone=len(by_runner) == 1)
        if runner.read and indices[-1] in succeeded:
            found = found[-len(indices) :]  # any before were printed by a test, or by `cat`
        chained = all(c.then == "&&" for c in line.commands[indices[0] : indices[-1]])
        stopped_early = chained and found and found[-1].result is Result.FAILED
        if len(found) == len(indices) or (len(found) < len(indices) and stopped_early):
            yield from ((i, (tool, summary)) for i, summary in zip(indices, found, strict=False))
        elif whole := summaries.combined(found):
            yield indices[-1], (tool, whole)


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


def _infer_from_later_runs(line: CommandLine, results: dict[int, Result]) -> None:
    """In `a && b`, any word from b shows that a succeeded."""
    for index in reversed(range(1, len(line.commands))):
        ran = index in results and index - 1 not in results
        if ran and line.commands[index - 1].then == "&&":
            results[index - 1] = Result.PASSED


def _blame(line: CommandLine, results: dict[int, Result], output: str, exit_code: int) -> None:
    """A non-zero exit counts against a check only if nothing else can have caused it."""
    suspects = [i for i in line.decisive if line.commands[i].program not in _SETUP | _FILTERS]
    if any(results.get(index) is Result.FAILED for index in suspects):
        return
    # With none left, the last failed after its summary, say on a coverage threshold.
    suspects = [i for i in suspects if results.get(i) is not Result.PASSED] or suspects[-1:]
    if len(suspects) != 1 or (index := suspects[0]) not in line.checks:
        return
    if exit_code in _CUT_SHORT:
        results[index] = Result.UNKNOWN  # a runner that is stopped still sums up what it got to
    elif results.get(index) is Result.PASSED or not _never_started(
        line.checks[index][0], output, exit_code
    ):
        results[index] = Result.FAILED
