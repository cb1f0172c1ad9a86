"""How each check in a command line ended, from its summary and from the line's exit code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from narrator._facts import summaries
from narrator._facts.model import Check, Result
from narrator._facts.paths import resolve
from narrator._facts.runners import BEHIND_SCRIPTS, Runner, Scope, recognise
from narrator._facts.shell import Command, split_commands
from narrator._facts.summaries import Summary
from narrator._refs import Ref

_SETUP = frozenset({"", "cd", "pushd", "source", ".", "export", "set", "unset", "echo", "mkdir"})
_FILTERS = frozenset({"tail", "head", "tee", "cat"})
_NO_VERDICT = (124, 126, 127, 130, 137, 143)  # timed out, not found, or killed
_NO_OUTPUT = ("", "(no output)", "[Command finished with exit code 0]")
_PYTEST_NOT_STARTED = (4, 5)  # wrong usage, and no tests found
_NO_SUCH_CHECK = ("No module named pytest\n", "Missing script:", "No rule to make target")


class Run(NamedTuple):
    check: Check
    tool: str  # the runner behind a script, where its output shows which
    scope: Scope


@dataclass(frozen=True, slots=True)
class CommandLine:
    """What can be known of a line before looking at its result."""

    commands: list[Command]
    checks: dict[int, tuple[Runner, Scope]]  # by position in `commands`
    decisive: range  # the commands that have all succeeded if the line exits with 0
    directory: str  # where it leaves the shell


def read_line(line: str, directory: str) -> CommandLine:
    commands = split_commands(line)
    checks, directories = {}, {0: directory}
    for index, command in enumerate(commands):
        here = directories.setdefault(command.subshell, directories[0])
        if command.program in ("cd", "pushd", "set-location") and command.arguments:
            directories[command.subshell] = resolve(here, command.arguments[-1])
        elif found := recognise(command, here):
            checks[index] = found
    return CommandLine(commands, checks, _decisive(commands), directories[0])


def _decisive(commands: list[Command]) -> range:
    end = len(commands)
    if not commands or commands[-1].then == "&":
        return range(0)
    options = {word for c in commands if c.program == "set" for word in c.arguments}
    joins = {"&&"}
    if "pipefail" in options:
        joins.add("|")
    start = end - 1
    while start and commands[start - 1].then in joins:
        start -= 1
    if any(word.startswith("-") and "e" in word for word in options):
        while start and commands[start - 1].then in joins | {";"}:
            start -= 1
    if start and commands[start - 1].then == "||":
        start += 1  # it may never have run
    return range(start, end)


def runs_of(ref: Ref, line: CommandLine, output: str, exit_code: int | None) -> Iterator[Run]:
    said = dict(_summaries(line, output, line.decisive if exit_code == 0 else range(0)))
    results = {index: summary.result for index, (_, summary) in said.items()}
    _infer_from_later_runs(line, results)
    if exit_code == 0:
        results = dict.fromkeys([*line.decisive, *_silent(line, output)], Result.PASSED) | results
    elif exit_code is not None:
        _blame(line, results, output, exit_code)

    for index in _reached(line, results):
        runner, scope = line.checks[index]
        if index in said or not runner.needs_summary:
            tool, summary = said.get(index, (runner.name, Summary(Result.UNKNOWN)))
            result = results.get(index, Result.UNKNOWN)
            numbers = summary[1:] if result is summary.result else (None, None)
            yield Run(Check(ref, runner.kind, runner.name, result, *numbers), tool, scope)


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
    is_pytest = line.checks[index][0].name == "pytest"
    no_verdict = (
        exit_code in _NO_VERDICT
        or (is_pytest and exit_code in _PYTEST_NOT_STARTED and "ImportError" not in output)
        or any(sign in output for sign in _NO_SUCH_CHECK)
        or (index not in results and ": cd: " in output)
    )
    if not no_verdict:
        results[index] = Result.FAILED
