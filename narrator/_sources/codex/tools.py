"""What Codex's tools mean by their arguments and results."""

import re
from urllib.parse import unquote

from dsh_bridge.session import (
    Json,
    Outcome,
    RefusedBy,
    Shell,
    Subagent,
    Todo,
    TodoList,
    ToolCall,
    ToolKind,
    on_screen,
    plain,
)
from narrator._sources.codex.code_mode import HEADER, Nested, Script
from narrator._sources.codex.commands import (
    CommandResult,
    command_line,
    dialect_of,
    read_result,
    refusal_in,
)
from narrator._sources.codex.patches import asked_edits, made_edits
from narrator._sources.records import integer
from narrator._sources.transcript import Transcript, outcome_of

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_POLL = "write_stdin"
_KINDS = {
    **dict.fromkeys(_SHELLS, ToolKind.SHELL),
    **dict.fromkeys(["view_image", "read_file", "list_dir", "grep_files"], ToolKind.READ),
    "apply_patch": ToolKind.EDIT,
    "update_plan": ToolKind.TODO,
    "request_user_input": ToolKind.QUESTION,
    "exec": ToolKind.CODE,
}
_WIDER_RIGHTS = ("require_escalated", "with_additional_permissions")
_PATCHED = "Success. Updated the following files"
_SHELL = re.compile(r"<shell>([^<]+)</shell>")
_CHILD = re.compile(r'"agent_id":\s*"([\w-]+)"')


class CodexTools:
    def __init__(self, log: Transcript) -> None:
        self._shell: Shell | None = None  # the session's, if it has said
        self._log = log
        self._open: dict[object, tuple[ToolCall, Json]] = {}
        self._calls: dict[object, ToolCall] = {}
        self._processes: dict[str, ToolCall] = {}
        self._printed: dict[int, tuple[ToolCall, list[str]]] = {}  # of commands that were polled
        self._recorded: dict[int, tuple[ToolCall, Json]] = {}  # Codex's own word on a call's end
        self._scripts: dict[int, Script] = {}  # those that have not ended, by seq
        self._cells: dict[str, Script] = {}
        self._unrecorded: dict[str, list[ToolCall]] = {}  # nested calls, by `_likeness`
        self._subagents: dict[object, Subagent] = {}

    def note_environment(self, text: str) -> None:
        if "<environment_context>" in text and (shell := _SHELL.search(text)):
            self._shell = dialect_of(shell[1])

    # What the model asked for

    def call(self, call_id: object, name: str, raw: object) -> None:
        call, arguments = self._open[call_id] = self._begin(call_id, name, raw)
        self._calls[call_id] = call
        if call.kind is ToolKind.CODE:
            self._read_script(call, arguments["input"])

    def _begin(self, call_id: object, name: str, raw: object) -> tuple[ToolCall, Json]:
        log = self._log
        call, arguments = log.call(call_id, name, raw, _KINDS.get(name, ToolKind.OTHER))
        if call.kind in (ToolKind.EDIT, ToolKind.CODE):  # these take text rather than JSON
            arguments = {"input": plain(arguments.get("input", raw))}
        if call.kind is ToolKind.SHELL:
            line, dialect = command_line(arguments.get("cmd") or arguments.get("command") or "")
            dialect = dialect or dialect_of(plain(arguments.get("shell"))) or self._shell
            usual = Shell.POWERSHELL if log.cwd[1:2] == ":" else Shell.BASH
            cwd = log.directory(arguments.get("workdir"))
            call = log.change(call, subject=plain(line), shell=dialect or usual, cwd=cwd)
        elif call.kind is ToolKind.EDIT:
            edits = asked_edits(arguments["input"])
            call = log.change(call, subject=edits[0].path if edits else "")
        elif name == "spawn_agent":
            label = plain(arguments.get("task_name") or arguments.get("agent_type"))
            self._subagents[call_id] = log.add(Subagent, session_id="", label=label)
        return call, arguments

    def _read_script(self, outer: ToolCall, source: str) -> None:
        from narrator._sources.codex.scripts import calls_in

        script = self._scripts[outer.seq] = Script(outer, source)
        for name, argument, certain in calls_in(source):
            call, arguments = self._begin(outer.call_id, name, argument or {})
            is_command = name in (*_SHELLS, _POLL)
            if call.kind in (ToolKind.SHELL, ToolKind.EDIT) and not call.subject:
                self._log.drop(call)
                script.nested.append(Nested(None, {}, certain, is_command))
            else:
                self._log.change(call, outer_seq=outer.seq)
                self._unrecorded.setdefault(_likeness(call), []).append(call)
                script.nested.append(Nested(call, arguments, certain, is_command))

    # What it was told

    def result(self, call_id: object, blocks: list[str]) -> None:
        text = "\n".join(blocks)
        if call_id not in self._open:
            self._log.pass_over(text)
            return
        call, arguments = self._open.pop(call_id)
        if (script := self._scripts.get(call.seq)) or (
            call.name == "wait" and (script := self._cells.pop(str(arguments.get("cell_id")), None))
        ):
            self._script_printed(script, call, blocks)
        elif call.kind in (ToolKind.SHELL, ToolKind.EDIT) or call.name == _POLL:
            self._end(call, arguments, read_result(text))
        else:
            self._end(
                call, arguments, CommandResult(text, ran=not text.startswith("aborted by user"))
            )

    def _end(self, call: ToolCall, arguments: Json, result: CommandResult) -> None:
        log, output = self._log, result.output
        if call.kind is ToolKind.EDIT:
            has_applied = output.startswith(_PATCHED) or (result.ran and not result.exit_code)
            if has_applied:
                log.finish(call, output, Outcome.OK, edits=asked_edits(arguments["input"]))
            else:
                log.finish(call, output, Outcome.ERROR, refusal=result.refusal)
        elif not result.ran:
            log.finish(call, output, Outcome.ERROR, refusal=result.refusal)
        elif call.kind is ToolKind.SHELL:
            self._ran(call, arguments, result)
        elif call.name == _POLL and (job := self._processes.get(str(arguments.get("session_id")))):
            self._printed[job.seq][1].append(output)
            log.finish(call, "", Outcome.OK, job_seq=job.seq, subject=job.subject)
            log.exited(job, result.exit_code)
        else:
            log.finish(call, output, Outcome.OK)
            if call.kind is ToolKind.TODO and isinstance(plan := arguments.get("plan"), list):
                todos = (Todo(plain(s.get("step")), s.get("status") == "completed") for s in plan)
                log.add(TodoList, todos=tuple(todos))
            elif call.name == "spawn_agent" and (child := _CHILD.search(output)):
                self.spawned(call.call_id, child[1])
            elif call.name == "spawn_agent" and output[:1] not in ("", "{"):
                log.drop(self._subagents.pop(call.call_id))  # it was turned down

    def _ran(self, call: ToolCall, arguments: Json, result: CommandResult) -> None:
        asked = arguments.get("sandbox_permissions") in _WIDER_RIGHTS
        self._log.finish(
            call,
            result.output,
            outcome_of(result.exit_code),
            exit_code=result.exit_code,
            background=bool(result.process),
            refusal=result.refusal,
            escalated=asked or arguments.get("with_escalated_permissions") is True,
            edits=asked_edits(call.subject) if _PATCHED in result.output else (),
        )
        if result.process:
            self._processes[result.process] = call
            self._printed[call.seq] = call, [result.output]

    def _script_printed(self, script: Script, call: ToolCall, blocks: list[str]) -> None:
        header = HEADER.match(blocks[0]) if blocks else None
        if header:
            blocks = list(filter(None, [blocks[0][header.end() :], *blocks[1:]]))
        script.blocks += blocks
        text = "\n".join(blocks)
        is_well = bool(header and (header["cell"] or header["ending"] == "completed"))
        refusal = None if is_well else refusal_in(text.partition("Script error:")[2])
        self._log.finish(call, text, Outcome.OK if is_well else Outcome.ERROR, refusal=refusal)
        if header and header["cell"]:
            self._cells[header["cell"]] = script
            return
        del self._scripts[script.call.seq]
        if not is_well:
            script.nested = [nested._replace(certain=False) for nested in script.nested]
        results = iter(script.results() or ())
        for nested in script.nested:
            result = next(results, None) if nested.is_command else None
            if nested.call and (result or nested.certain):
                self._end(nested.call, nested.arguments, result or CommandResult(""))

    # What Codex recorded beside that

    def spawned(self, call_id: object, child_id: object) -> None:
        if start := self._subagents.get(call_id):
            self._log.change(start, session_id=plain(child_id))
        else:
            self._subagents[call_id] = self._log.add(Subagent, session_id=plain(child_id), label="")

    def recorded(self, call_id: object, end: Json) -> None:
        """The end of a command or a patch, also of one that a script or nobody asked for."""
        if end.get("source") in ("user_shell", "unified_exec_interaction"):
            self._log.pass_over(end)
            return
        call = self._calls.get(call_id)
        if call is None or call.kind is ToolKind.CODE:
            call = self._unasked(call_id, end)
        kept = {key: end.get(key) for key in ("status", "success", "exit_code")}
        if "changes" in end:
            kept["changes"] = made_edits(end["changes"])
        else:
            kept["output"] = on_screen(end.get("aggregated_output") or "")
        self._recorded[call.seq] = call, kept

    def _unasked(self, call_id: object, end: Json) -> ToolCall:
        is_patch = "changes" in end
        likeness = ToolKind.EDIT if is_patch else plain(command_line(end["command"])[0])
        script = next(reversed(self._scripts.values()), None)
        alike = self._unrecorded.get(likeness, [])
        # A command that outlived its script is recorded when it ends.
        own = [call for call in alike if script and call.seq > script.call.seq]
        if own or (alike and self._log.now(alike[-1]).background):
            return alike.pop(alike.index(own[0]) if own else -1)
        call_id = script.call.call_id if script else call_id
        if is_patch:
            call, _ = self._begin(call_id, "apply_patch", {})
        else:
            workdir = re.sub(r"^file://(?:/(?=\w:))?", "", plain(end.get("cwd")))
            workdir = unquote(workdir) if workdir != end.get("cwd") else workdir
            call, _ = self._begin(call_id, "shell", {"command": end["command"], "workdir": workdir})
        return self._log.change(call, outer_seq=script.call.seq if script else None)

    def settle(self) -> None:
        """Gives each call what was learnt of it after its result."""
        log = self._log
        for call, pieces in self._printed.values():
            log.change(call, output=on_screen("".join(pieces)))
        for call, end in self._recorded.values():
            log.change(call, **_settled(log.now(call), end))


def _likeness(call: ToolCall) -> str:
    """What a record of a nested call is matched to it by."""
    return call.subject if call.kind is ToolKind.SHELL else call.kind


def _settled(call: ToolCall, end: Json) -> Json:
    if end.get("status") == "declined":
        refusal = call.refusal or RefusedBy.PERSON
        return {"outcome": Outcome.ERROR, "refusal": refusal, "edits": (), "escalated": False}
    if "changes" in end:
        if end.get("success") is False or end.get("status") == "failed":
            return {"outcome": Outcome.ERROR, "edits": ()}
        edits = end["changes"]
        subject = call.subject or (edits[0].path if edits else "")
        return {"outcome": Outcome.OK, "edits": edits or call.edits, "subject": subject}
    code = integer(end.get("exit_code"))
    if code is None or call.refusal or (call.exit_code is not None and call.outer_seq is None):
        return {}
    output = end["output"] or call.output
    return {"outcome": outcome_of(code), "exit_code": code, "output": output}
