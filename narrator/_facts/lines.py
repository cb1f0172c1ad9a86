"""The checks in a command line, and which of its commands an exit code speaks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from narrator._facts.paths import resolve
from narrator._facts.runners import Runner, recognise
from narrator._facts.scopes import Scope
from narrator._facts.shell import Command, split_commands

_EXIT_VARIABLE = re.compile(r"\$\?|\$\{(?P<piped>PIPESTATUS\[0\])\}|\$LASTEXITCODE")


@dataclass(frozen=True, slots=True)
class CommandLine:
    commands: list[Command]
    checks: dict[int, tuple[Runner, Scope]]  # by position in `commands`
    decisive: range  # the commands that have all succeeded if the line exits with 0
    directory: str  # where it leaves the shell


def read_line(line: str, directory: str) -> CommandLine:
    commands = split_commands(line)
    checks, directories, before = {}, {0: directory}, directory
    for index, command in enumerate(commands):
        here = directories.setdefault(command.subshell, directories[0])
        target = command.arguments[-1] if command.arguments else ""
        if command.program == "popd" or (command.program, target) == ("cd", "-"):
            directories[command.subshell], before = before, here
        elif command.program in ("cd", "pushd", "set-location") and target:
            directories[command.subshell], before = _moved(here, target, directory), here
        elif found := recognise(command, resolve(here, command.directory or ".")):
            checks[index] = found
    return CommandLine(commands, checks, _decisive(commands), directories[0])


def _moved(here: str, target: str, start: str) -> str:
    """A place that only the shell could work out is nearly always the workspace."""
    if target.startswith("$(") or target in ("$PWD", "$OLDPWD"):
        return resolve(start, target.partition(")/")[2] or ".")
    home, _, rest = target.partition("/")
    if home in ("~", "$HOME") and (top := f"/{rest.partition('/')[0]}/") in f"{start}/":
        return resolve(f"{start}/".partition(top)[0] or "/", rest)
    return resolve(here, target)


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


def echoed_exit(line: CommandLine, output: str) -> tuple[CommandLine, int] | None:
    """The exit code that a closing `echo` shows, with the line as that code speaks for it.

    This reads `; echo "exit=$?"`, `; echo ${PIPESTATUS[0]}` and `&& echo yes || echo no`.
    """
    *before, last = line.commands
    if last.program != "echo" or not before or not (text := " ".join(last.arguments)):
        return None
    if before[-1].then == "||":
        if before[-1].program == "echo" and before[1:] and before[-2].then == "&&":
            before.pop()
        code = int(text in output.splitlines())
    elif before[-1].then == ";" and (variable := _EXIT_VARIABLE.search(text)):
        lead, trail = text[: variable.start()], text[variable.end() :]
        shown = re.findall(rf"^{re.escape(lead)}(\d{{1,3}}){re.escape(trail)}$", output, re.M)
        if not shown:
            return None
        code = int(shown[-1])
        while variable["piped"] and before[1:] and before[-2].then == "|":
            before.pop()
    else:
        return None
    return replace(line, decisive=_decisive(before)), code


def under_stash(line: CommandLine) -> Iterator[int]:
    """The checks that ran while `git stash` had put the work away."""
    stashed = False
    for index, command in enumerate(line.commands):
        if command.program == "git" and command.arguments[:1] == ("stash",):
            stashed = not {"pop", "apply", "list", "show", "drop"} & {*command.arguments}
        elif stashed and index in line.checks:
            yield index
