"""Which part of a script's output belongs to which of the commands that it ran."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_bridge.session import Json, ToolCall, loads
from narrator._sources.codex.commands import CommandResult, read_result, result_in

HEADER = re.compile(
    r"Script (?:(?P<ending>completed|failed|terminated)|running with cell ID (?P<cell>\S+))\n"
    r"(?:Wall time.*\n)?(?:Output:\n?)?"
)
_STATED_EXIT = re.compile(r"^\W{0,4}exit(?:[ _]?code)?\W{1,3}?(-?\d{1,3})\W{0,4}$", re.I | re.M)


class Nested(NamedTuple):
    call: ToolCall | None  # None if it is computed, so that only its place is known
    arguments: Json
    certain: bool
    is_command: bool  # it starts one or polls one


@dataclass(slots=True)
class Script:
    call: ToolCall
    source: str
    nested: list[Nested] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)  # one for each time it printed

    def results(self) -> list[CommandResult] | None:
        """One for each command, if the output leaves no doubt about which is whose."""
        commands = [nested for nested in self.nested if nested.is_command]
        whole = [result for block in self.blocks for result in _results_in(block)]
        if len(whole) == len(commands):
            return whole
        if whole or not all(nested.certain for nested in commands):
            return None
        if len(commands) == 1:
            return [self._bare("\n".join(block for block in self.blocks if block != "{}"))]
        return list(map(self._bare, self.blocks)) if len(self.blocks) == len(commands) else None

    def _bare(self, output: str) -> CommandResult:
        """The script printed the output alone, or with the exit code in words of its own."""
        stated = _STATED_EXIT.findall(output) if ".exit_code" in self.source else []
        return CommandResult(output, int(stated[0]) if len(stated) == 1 else None)


def _results_in(block: str) -> Iterator[CommandResult]:
    if (result := read_result(block)).ran:
        yield result
        return
    for text in (block, *block.split("\n")):
        if text.startswith(("{", "[")):
            with suppress(ValueError):
                yield from _results_within(loads(text.encode()))
                if text is block:
                    return


def _results_within(value: object) -> Iterator[CommandResult]:
    if result := result_in(value):
        yield result
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _results_within(part)
