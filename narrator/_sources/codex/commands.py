"""A command as Codex's tools take it, and its result as they give it."""

import re
import shlex
from contextlib import suppress
from typing import NamedTuple

from dsh_bridge.session import RefusedBy, Shell, loads
from narrator._sources.records import integer

_HEADER = re.compile(
    r"(?:(?:Chunk ID: |Wall time|Original token count: |Total output lines: ).*\n"
    r"|(?:Process exited with code|Exit code:) (?P<code>-?\d{1,12})\n"
    r"|Process running with session ID (?P<process>\d+)\n){1,8}Output:\n?"
)
_DENIED = re.compile(r"Sandbox\(Denied \{ output: ExecToolCallOutput \{ exit_code: (-?\d{1,12})")
_DENIED_OUTPUT = re.compile(r'aggregated_output: StreamOutput \{ text: \\"(.*)\\", truncated_after')
_REJECTED = re.compile(r"rejected by (?:the )?user|user (?:rejected|denied)", re.IGNORECASE)
_BLOCKED = re.compile(r"Rejected\(|rejected|blocked by |approval policy is ")


class CommandResult(NamedTuple):
    output: str
    exit_code: int | None = None
    process: str = ""  # the id that later polls give, if it is still running
    ran: bool = True
    refusal: RefusedBy | None = None


def read_result(text: str) -> CommandResult:
    """Text with none of the known framings is the tool's own complaint."""
    # In some versions the command, of any length, comes before the header.
    start = text.find("\nChunk ID: ") + 1 if text.startswith("Command: ") else 0
    if header := _HEADER.match(text, start):
        code = int(header["code"]) if header["code"] else None
        return CommandResult(text[header.end() :], code, header["process"] or "")
    if text.startswith("{"):
        with suppress(ValueError):
            if result := result_in(loads(text.encode())):
                return result
    if denied := _DENIED.search(text):
        output = _unquoted(_unquoted(found[1])) if (found := _DENIED_OUTPUT.search(text)) else text
        return CommandResult(output, int(denied[1]), refusal=RefusedBy.SANDBOX)
    return CommandResult(text, ran=False, refusal=refusal_in(text))


def result_in(value: object) -> CommandResult | None:
    match value:
        case {"output": str(output), "metadata": dict(facts)}:
            return CommandResult(output, integer(facts.get("exit_code")))
        case {"output": str(output), "exit_code": int(code)}:
            return CommandResult(output, code)
        case {"output": str(output), "session_id": int(process)}:
            return CommandResult(output, process=str(process))
    return None


def refusal_in(complaint: str) -> RefusedBy | None:
    if complaint.startswith("apply_patch verification failed"):  # it goes on to quote the file
        return None
    if _REJECTED.search(complaint):
        return RefusedBy.PERSON
    return RefusedBy.POLICY if _BLOCKED.search(complaint) else None


def dialect_of(program: str) -> Shell | None:
    name = re.split(r"[/\\]", program)[-1].lower().removesuffix(".exe")
    if name in ("pwsh", "powershell"):
        return Shell.POWERSHELL
    return Shell.BASH if name in ("bash", "zsh", "sh", "dash") else None


def command_line(command: str | list[str]) -> tuple[str, Shell | None]:
    """The line, and its dialect if the command names a shell."""
    if isinstance(command, str):
        return command, None
    if len(command) > 2 and command[-2].lower() in ("-c", "-lc", "-command"):  # noqa: SIM102
        if dialect := dialect_of(command[0]):
            return command[-1], dialect
    return shlex.join(command), Shell.BASH


def _unquoted(text: str) -> str:
    """Undoes Rust's quoting of a string, which would hide a secret's bounds."""
    return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t", "r": "\r"}.get(m[1], m[1]), text)
