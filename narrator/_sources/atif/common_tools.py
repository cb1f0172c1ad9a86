"""The tools of other agents, by the names that OpenHands, Terminus and their like give them."""

import re
from contextlib import suppress
from typing import Any

from dsh_bridge.session import (
    Edit,
    EditKind,
    Json,
    Outcome,
    Shell,
    Speaker,
    ToolCall,
    ToolKind,
    loads,
    plain,
)
from narrator._sources.records import WRONG_SHAPE, attachments_of, integer, mapping, text_of
from narrator._sources.transcript import Transcript, outcome_of

_KINDS = {
    name: kind
    for kind, names in {
        ToolKind.SHELL: "bash bash_command execute_bash terminal shell run_shell_command"
        " execute_command run_command powershell pwsh",
        ToolKind.EDIT: "str_replace_editor str_replace_based_edit_tool file_editor edit edit_file"
        " replace write write_file",
        ToolKind.READ: "read read_file grep glob list_directory search_file_content",
    }.items()
    for name in names.split()
}
_EXIT = re.compile(
    r"\n?\[The command completed with exit code (-?\d{1,12})\.\](?:\n\[.*\])*\s*\Z"
    r"|\n?\[Command finished with exit code (-?\d{1,12})\]\s*\Z"
    r"|\A<returncode>(-?\d{1,12})</returncode>\n?"
)
_SCREEN = re.compile(r"\A(?:New Terminal Output|Current Terminal Screen):\n+")
_FAILED = re.compile(r"\W{0,3}(?:error|failed|no replacement was performed)\b", re.IGNORECASE)
_FUNCTION = re.compile(r"<function=([\w.-]+)>")
_PARAMETER = re.compile(r"<parameter=(\w+)>")


class CommonTools:
    def __init__(self, log: Transcript) -> None:
        self._log = log
        self._open: dict[object, tuple[ToolCall, Json]] = {}

    def user(self, content: Any) -> None:
        self._log.start_turn()
        text = text_of(content)
        # Terminus puts its instructions before the task, and the screen after it.
        instructions, _, rest = text.partition("\nTask Description:\n")
        task, heading, screen = rest.rpartition("\nCurrent terminal state:")
        if heading:
            self._log.say(Speaker.CONTEXT, instructions + heading + screen)
            text = task.strip()
        self._log.say(Speaker.USER, text, attachments_of(content))

    def call(self, call_id: object, name: str, arguments: object) -> None:
        log = self._log
        call, values = log.call(call_id, name, arguments, _KINDS.get(name.lower(), ToolKind.OTHER))
        if call.kind is ToolKind.SHELL:
            call = log.change(
                call,
                subject=_first(values, "command", "cmd", "keystrokes").removesuffix("\n"),
                shell=Shell.POWERSHELL if name.lower() in ("powershell", "pwsh") else Shell.BASH,
                keeps_directory=name in ("bash_command", "execute_bash", "terminal"),
            )
        elif call.kind is ToolKind.EDIT:
            kind = ToolKind.READ if values.get("command") == "view" else call.kind
            subject = _first(values, "path", "file_path", "filePath")
            call = log.change(call, kind=kind, subject=subject)
        self._open[call_id] = call, values

    def result(self, call_id: object, result: Json) -> None:
        log, text = self._log, text_of(result.get("content"))
        if call_id not in self._open:
            log.pass_over(text)
            return
        call, arguments = self._open.pop(call_id)
        extra = mapping(result.get("extra"))
        if call.kind is ToolKind.SHELL:
            code = integer(extra.get("exit_code"))
            if stated := _EXIT.search(text):
                code = int(stated[stated.lastindex or 0])
                text = text[: stated.start()] + text[stated.end() :]
            code = None if code == -1 else code  # OpenHands' word for still running
            log.finish(call, _SCREEN.sub("", text), outcome_of(code), exit_code=code)
        elif extra.get("is_error") is True or (call.kind is ToolKind.EDIT and _FAILED.match(text)):
            log.finish(call, text, Outcome.ERROR)
        else:
            log.finish(call, text, Outcome.OK, edits=_edits(call, arguments))

    def settle(self) -> None:
        pass


def calls_written_in(message: str) -> list[Json]:
    """Without function calling, an agent writes its actions into its reply."""
    calls = []
    _, *parts = _FUNCTION.split(message)
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        _, *fields = _PARAMETER.split(body)
        values = (value.partition("</parameter>")[0] for value in fields[1::2])
        calls.append((name, dict(zip(fields[::2], values, strict=True))))
    if not calls and '"keystrokes"' in message:
        with suppress(*WRONG_SHAPE):
            plan = loads(message[message.find("{") : message.rfind("}") + 1].encode())
            calls = [("bash_command", command) for command in plan["commands"]]
    return [{"function_name": name, "arguments": arguments} for name, arguments in calls]


def _edits(call: ToolCall, arguments: Json) -> tuple[Edit, ...]:
    if call.kind is not ToolKind.EDIT or not call.subject:
        return ()
    old = _first(arguments, "old_str", "old_string", "oldString")
    new = _first(arguments, "new_str", "new_string", "newString", "file_text", "content")
    is_new = arguments.get("command") == "create"
    return (Edit(call.subject, old, new, EditKind.CREATED if is_new else EditKind.MODIFIED),)


def _first(arguments: Json, *names: str) -> str:
    return plain(next(filter(None, map(arguments.get, names)), ""))
