"""What dsh's own tools mean by their arguments and results."""

import json
import re
from dataclasses import dataclass
from typing import Any

from dsh_bridge.session._fields import block_text
from dsh_bridge.session._framing import without_envelope
from dsh_bridge.session._json import Json, loads
from dsh_bridge.session._model import Edit, EditKind, Outcome, RefusedBy, Shell, ToolCall, ToolKind
from dsh_bridge.session._text import on_screen, plain

_SHELLS = {"bash": Shell.BASH, "pwsh": Shell.POWERSHELL}
_TERMINAL = "terminal_send"  # it types into a shell that stays open, and gives no exit code
_KINDS = {
    **dict.fromkeys([*_SHELLS, _TERMINAL], ToolKind.SHELL),
    **dict.fromkeys(["edit", "write", "str_replace_editor", "apply_patch"], ToolKind.EDIT),
    **dict.fromkeys(["read", "read_image", "grep", "glob"], ToolKind.READ),
    **dict.fromkeys(["ask_user_question", "exit_plan_mode"], ToolKind.QUESTION),
    "todo_write": ToolKind.TODO,
    "run_code": ToolKind.CODE,
}
_SUBJECTS = ("command", "file_path", "pattern", "path", "url", "query", "description", "name")

_TAIL = 4096  # dsh's closing lines are never longer
_EXIT = re.compile(
    r"\n\[(?:(?:exit code:|Command finished with exit code|shell exited: code) (-?\d{1,12})"
    r"|(?:shell )?killed by signal: \w+)\]"
    r"(?:\s*\(Omitted [^\n]*\)|\nThe persistent [^\n]*)?\s*\Z"
)
_PERSISTENT_SHELL = "[Command finished with exit code"  # only that shell ends its output so
_CUT_SHORT = re.compile(r"\n\[(?:timed out after \d+ms\]|stopped: |shell exited\])")
_MOVED_TO_JOB = re.compile(r"\n\[still running after \d+ms; moved to background job (\S+)\]\n")
_STARTED_JOB = re.compile(r"started background job (\S+)\s*\Z")
_JOB_EXIT = re.compile(r"\[status: \w+, exit code: (-?\d{1,12})[^\]\n]*\]")
_DENIED = re.compile(r"^(?:Error: )?\[sandbox: file access denied ", re.MULTILINE)
_CONFINING = ("read-only", "workspace-write")
# dsh marks no denial in a call that exits with 0, nor in a shell that stays open.
_UNMARKED = re.compile(r"^[\w./-]+: (?:.*: )?Read-only file system(?: : '.*')?\r?$", re.MULTILINE)
_JOB_DENIED = re.compile(r"exit code: -?\d+; \[sandbox: file access denied ")
_REJECTED = re.compile(r"(?:Error: )?the user rejected ")
_BLOCKED = re.compile(r"(?:Error: )?(?:blocked by PreToolUse hook|.* requires approval\b)")


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: object
    text: str
    is_error: bool
    meta: Json


def read_result(data: Json) -> ToolResult:
    """From any of the layouts: flat (early v0, code mode), wrapped (to v3) or v4."""
    body = data.get("message", data)
    content = body.get("content") or []
    if content and isinstance(content, list) and content[0]["type"] == "tool-result":
        body = content[0]
        content = body.get("content") or []
    meta = data.get("meta")
    return ToolResult(
        body.get("toolCallId") or body.get("callId") or "",
        block_text(content),
        body.get("isError") is True,
        meta if isinstance(meta, dict) else {},
    )


@dataclass(slots=True)
class OpenCall:
    """A call whose result has not been read yet."""

    seq: int
    time: int
    turn: int
    round: int  # calls of one round are made together, and all end before the next
    cwd: str
    name: str
    raw_arguments: Any  # JSON text as the model wrote it; an object in code mode
    outer_seq: int | None
    call_id: str
    sandbox: str = ""  # the session's mode, if the log has said

    def finish(
        self, result: ToolResult | None, seq: int | None, time: int, jobs: dict[str, int]
    ) -> ToolCall:
        """`jobs` has the seq of each background job's command, and gains this one's."""
        text, arguments = read_arguments(self.raw_arguments)
        kind = _KINDS.get(self.name, ToolKind.OTHER)
        subject = next(filter(None, map(arguments.get, _SUBJECTS)), "")
        if self.name == "str_replace_editor":
            subject = arguments.get("path")
            kind = ToolKind.READ if arguments.get("command") == "view" else kind
        shell, is_typed = _SHELLS.get(self.name), self.name == _TERMINAL
        if is_typed:
            subject = arguments.get("text")
            shell = Shell.POWERSHELL if self.cwd[1:2] == ":" else Shell.BASH

        outcome, exit_code, job = Outcome.OK, None, None
        edits: tuple[Edit, ...] = ()
        if result is None:
            outcome = Outcome.UNFINISHED
        elif result.is_error:
            outcome = Outcome.ERROR
        elif kind is ToolKind.SHELL:
            outcome, exit_code, job = _shell_ending(result.text)
        elif kind is not ToolKind.READ and (edits := _edits(self.name, arguments, result)):
            kind, subject = ToolKind.EDIT, subject or edits[0].path
        if job:
            jobs[job] = self.seq
        output = on_screen(result.text) if result else ""
        if self.name == "read":
            output = without_envelope(output, (f"{subject}", f"{self.cwd}/{subject}"))
        has_run = outcome in (Outcome.OK, Outcome.NONZERO)
        # dsh lets a call ask for the rights that it has already, and then asks nobody.
        is_wider = plain(arguments.get("sandbox_permissions")) not in ("", self.sandbox)
        is_confined = self.sandbox in _CONFINING and not is_wider

        return ToolCall(
            seq=self.seq,
            time=self.time,
            turn=self.turn,
            name=self.name,
            kind=kind,
            subject=plain(subject),
            arguments=text,
            output=output,
            outcome=outcome,
            exit_code=None if is_typed else exit_code,
            result_seq=seq,
            ended_at=time,
            edits=edits,
            outer_seq=self.outer_seq,
            cwd=directory_of(self.cwd, arguments.get("workdir")),
            keeps_directory=is_typed or _is_persistent(self.name, arguments, result),
            background=job is not None,
            job_seq=jobs.get(plain(arguments.get("job_id"))) if self.name == "job_output" else None,
            call_id=self.call_id,
            shell=shell,
            refusal=_refusal(result, kind, is_confined) if result else None,
            escalated=has_run and is_wider,
            framed=kind is ToolKind.SHELL or self.name == "job_output",
        )


def directory_of(cwd: str, given: object) -> str:
    if not (path := plain(given)):
        return cwd
    is_absolute = path.startswith(("/", "\\")) or path[1:2] == ":"
    return path if is_absolute or not cwd else f"{cwd}/{path}"


def _is_persistent(tool: str, arguments: Json, result: ToolResult | None) -> bool:
    if tool == "pwsh":  # the other PowerShell tool requires a description
        return "description" not in arguments
    return result is not None and _PERSISTENT_SHELL in result.text[-100:]


def job_exit_code(text: str) -> int | None:
    """From a job's notice or fetched output, both of which close with its status."""
    codes = _JOB_EXIT.findall(text[-_TAIL:])
    return int(codes[-1]) if codes else None


def job_was_denied(text: str) -> bool:
    return bool(_JOB_DENIED.search(text[-_TAIL:]))


def read_arguments(raw: Any) -> tuple[str, Json]:
    """As text and as values. A model can write arguments that are no JSON at all."""
    text = plain(raw if isinstance(raw, str) else json.dumps(raw, ensure_ascii=False))
    try:
        values = loads(text.encode())
        if "\\u" in text:  # spelled out, a secret or a name would not be recognised
            text = json.dumps(_plain_values(values), ensure_ascii=False)
    except (ValueError, RecursionError):
        return text, {}
    return text, values if isinstance(values, dict) else {}


def _plain_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {plain(key): _plain_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain_values, value))
    return plain(value) if isinstance(value, str) else value


def _shell_ending(output: str) -> tuple[Outcome, int | None, str | None]:
    """The outcome, the exit code, and the job that the command went on as."""
    tail = output[-_TAIL:] if len(output) > _TAIL else "\n" + output
    if match := _EXIT.search(tail):
        code = int(match[1]) if match[1] else None
        return Outcome.OK if code == 0 else Outcome.NONZERO, code, None
    if match := _STARTED_JOB.match(output) or _MOVED_TO_JOB.search(tail):
        return Outcome.OK, None, match[1]
    if _CUT_SHORT.search(tail) or output.startswith("Your command timed out after"):
        return Outcome.OK, None, None
    return Outcome.OK, 0, None


def _refusal(result: ToolResult, kind: ToolKind, is_confined: bool) -> RefusedBy | None:
    if result.is_error and _REJECTED.match(result.text):
        return RefusedBy.PERSON
    if result.is_error and _BLOCKED.match(result.text):
        return RefusedBy.POLICY
    if is_confined and kind is ToolKind.SHELL and _UNMARKED.search(result.text[-_TAIL:]):
        return RefusedBy.SANDBOX
    may_be_denied = (result.is_error or kind is ToolKind.SHELL) and "[sandbox: " in result.text
    return RefusedBy.SANDBOX if may_be_denied and _DENIED.search(result.text[-_TAIL:]) else None


def _edits(tool: str, arguments: Json, result: ToolResult) -> tuple[Edit, ...]:
    diffs = result.meta.get("diffs")
    if isinstance(diffs, list) and diffs and all(map(_is_hunk, diffs)):
        return tuple(
            Edit(plain(hunk["path"]), _hunk_side(hunk.get("oldText")), _hunk_side(hunk["newText"]))
            for hunk in diffs
        )
    old, new = _replacement(tool, arguments)
    path = plain(result.meta.get("path") or arguments.get("file_path") or arguments.get("path"))
    if new is None or not path:
        return ()
    if tool == "write" and diffs == [] and "\nUpdated file\n" in result.text:
        new = ""  # dsh found nothing to compare, so how much changed is unknown
    is_new = "\nCreated file\n" in result.text or arguments.get("command") == "create"
    return (Edit(path, plain(old), plain(new), EditKind.CREATED if is_new else EditKind.MODIFIED),)


def _replacement(tool: str, arguments: Json) -> tuple[object, object]:
    match tool, arguments.get("command"):
        case "edit", _:
            return arguments.get("old_string"), arguments.get("new_string")
        case "write", _:
            return "", arguments.get("content")
        case "str_replace_editor", "create":
            return "", arguments.get("file_text") or ""
        case "str_replace_editor", "str_replace" | "insert":
            return arguments.get("old_str"), arguments.get("new_str") or ""
    return None, None


def _is_hunk(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("path"), str) and "newText" in value


def _hunk_side(value: object) -> str:
    # dsh puts newlines between a hunk's lines, so one at the end means a blank last line.
    text = plain(value)
    return text + "\n" if text.endswith("\n") else text
