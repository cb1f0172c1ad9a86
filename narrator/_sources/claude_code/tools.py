"""What Claude Code's tools mean by their arguments and results."""

import re
from typing import NamedTuple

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
from narrator._sources.claude_code.edits import shell_edits, tool_edits
from narrator._sources.records import integer, mapping
from narrator._sources.transcript import Transcript

_SHELLS = {"Bash": Shell.BASH, "PowerShell": Shell.POWERSHELL}
_KINDS = {
    **dict.fromkeys(_SHELLS, ToolKind.SHELL),
    **dict.fromkeys(["Edit", "MultiEdit", "Write", "NotebookEdit"], ToolKind.EDIT),
    **dict.fromkeys(["Read", "Grep", "Glob", "LS", "LSP", "NotebookRead"], ToolKind.READ),
    **dict.fromkeys(["AskUserQuestion", "ExitPlanMode"], ToolKind.QUESTION),
    **dict.fromkeys(["TodoWrite", "TaskCreate", "TaskUpdate"], ToolKind.TODO),
}
_DELEGATING = ("Task", "Agent", "Workflow")
_POLLING = ("TaskOutput", "BashOutput")

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,12})\n?")
_JOB = re.compile(r"Command [^\n]{0,200}?background[^\n]{0,40}? ID: ([\w-]+)")
_JOB_FILE = re.compile(r"tasks[/\\]+([\w-]+)\.output")
_JOB_EXIT = re.compile(r"exit code (-?\d{1,12})\)?\.?\s*\Z")
_NO_OUTPUT = re.compile(r"\(\w+ completed with no output\)")
_REFUSALS = {
    RefusedBy.PERSON: re.compile(r"The user doesn't want to |User rejected "),
    RefusedBy.POLICY: re.compile(
        r"Permission (?:to use|for this) |Claude requested permissions? |Blocked: "
        r"|PreToolUse:|Hook PreToolUse|[^\n]{0,100}(?:blocked by hook|requires? approval)"
    ),
}


class ToolAnswer(NamedTuple):
    text: str
    is_error: bool | None  # None where a conversion has not kept it
    details: Json


class ClaudeTools:
    def __init__(self, log: Transcript) -> None:
        self.subagents: dict[str, Subagent] = {}  # by the id of the call that started each
        self._log = log
        self._open: dict[object, tuple[ToolCall, Json]] = {}
        self._early: dict[object, ToolAnswer] = {}
        self._jobs: dict[str, ToolCall] = {}
        self._tasks: dict[str, Todo] = {}

    def call(self, call_id: object, name: str, raw: object) -> None:
        log = self._log
        kind = _KINDS.get(name, ToolKind.OTHER)
        call, arguments = log.call(call_id, name, raw, kind, _SHELLS.get(name))
        if name in _DELEGATING:
            label = call.subject or name
            self.subagents[call.call_id] = log.add(Subagent, session_id="", label=label)
        elif subject := plain(arguments.get("skill") or arguments.get("notebook_path")):
            call = log.change(call, subject=subject)
        self._open[call_id] = call, arguments
        if early := self._early.pop(call_id, None):
            self.result(call_id, *early)

    def result(self, call_id: object, text: str, is_error: bool | None, details: Json) -> None:
        log, result = self._log, ToolAnswer(text, is_error, details)
        if call_id not in self._open:
            self._early[call_id] = result
            log.pass_over(text)
            return
        call, arguments = self._open.pop(call_id)
        if call.shell and (not is_error or _EXIT.match(text)) and not _is_failure(result):
            self._ran(call, arguments, result)
        elif is_error or _is_failure(result):
            self._failed(call, text)
        elif call.name in _POLLING:
            self._polled(call, arguments, result)
        elif job := self._job_read_by(call):
            content = mapping(details.get("file")).get("content")
            log.finish(call, plain(content) or text, Outcome.OK, job_seq=job)
        else:
            edits = tool_edits(arguments, text, details) if call.kind is ToolKind.EDIT else ()
            log.finish(call, text, Outcome.OK, edits=tuple(edits))
            if call.kind is ToolKind.TODO:
                self._planned(call, arguments, result)
            elif call.name in _DELEGATING:
                self._delegated(call, result)

    def notified(self, text: str) -> None:
        """Of the end of background commands, among other things."""
        for notice in text.split("</task-notification>"):
            job = self._jobs.get(tagged("task-id", notice) or tagged("shell-id", notice))
            if job and (code := _JOB_EXIT.search(tagged("summary", notice))):
                self._log.exited(job, int(code[1]))

    def _failed(self, call: ToolCall, text: str) -> None:
        text = tagged("tool_use_error", text) or text
        refusal = next((who for who, words in _REFUSALS.items() if words.match(text)), None)
        self._log.finish(call, text, Outcome.ERROR, refusal=refusal)
        start = self.subagents.get(call.call_id)
        # One that was interrupted has worked, and may have a log.
        if start and not refusal and not text.startswith("[Request interrupted"):
            self._log.drop(self.subagents.pop(call.call_id))

    def _ran(self, call: ToolCall, arguments: Json, result: ToolAnswer) -> None:
        text, is_error, details = result
        outcome, code = Outcome.OK, None if is_error is None else 0
        started = _JOB.match(text)
        job = plain(details.get("backgroundTaskId")) or (started[1] if started else "")
        if is_error is not False and (failed := _EXIT.match(text)):
            outcome, code, text = Outcome.NONZERO, int(failed[1]), text[failed.end() :]
        elif job or arguments.get("run_in_background") is True:
            code, text = None, details.get("stdout") or ""
            self._jobs[job] = call
        elif details.get("interrupted"):
            outcome, code = Outcome.NONZERO, None
        elif details.get("returnCodeInterpretation"):
            code = 1  # such as grep's, which Claude Code takes for a success
        if text.startswith("<persisted-output>"):
            text = details.get("stdout") or text
        is_denied = outcome is Outcome.NONZERO and "<sandbox_violations>" in text
        self._log.finish(
            call,
            _unframed(text),
            outcome,
            exit_code=code,
            edits=tuple(shell_edits(details)),
            background=self._jobs.get(job) is call,
            job_seq=self._job_read_by(call),
            refusal=RefusedBy.SANDBOX if is_denied else None,
            escalated=arguments.get("dangerouslyDisableSandbox") is True,
        )

    def _job_read_by(self, call: ToolCall) -> int | None:
        """A background command writes to a file, which the agent may read like any other."""
        named = _JOB_FILE.search(call.subject)
        return self._jobs[named[1]].seq if named and named[1] in self._jobs else None

    def _polled(self, call: ToolCall, arguments: Json, result: ToolAnswer) -> None:
        log, text = self._log, result.text
        job = self._jobs.get(plain(arguments.get("task_id") or arguments.get("bash_id")))
        if not job:
            log.finish(call, text, Outcome.OK)
            return
        task = mapping(result.details.get("task")) or result.details
        if call.name == "TaskOutput":  # which gives all so far, and `BashOutput` what is new
            pieces = [task.get("output") or tagged("output", text)]
        else:
            pieces = [log.now(job).output, tagged("stdout", text), tagged("stderr", text)]
        log.finish(call, "", Outcome.OK, job_seq=job.seq, subject=job.subject)
        log.change(job, output=on_screen("\n".join(filter(None, pieces))))
        stated = tagged("exit_code", text.partition("<output>")[0].partition("<stdout>")[0])
        log.exited(job, int(stated) if stated.isdecimal() else integer(task.get("exitCode")))

    def _delegated(self, call: ToolCall, result: ToolAnswer) -> None:
        named = re.search(r"^agentId: (\w+)", result.text, re.MULTILINE)
        child = result.details.get("agentId") or result.details.get("runId") or (named and named[1])
        if child:
            self._log.change(self.subagents[call.call_id], session_id=plain(child))

    def _planned(self, call: ToolCall, arguments: Json, result: ToolAnswer) -> None:
        done = arguments.get("status") == "completed"
        subject = plain(arguments.get("subject"))
        if call.name == "TodoWrite":
            self._tasks = {
                f"todo {number}": Todo(
                    plain(todo.get("content")), todo.get("status") == "completed"
                )
                for number, todo in enumerate(arguments["todos"])
            }
        elif call.name == "TaskCreate":
            number = re.search(r"#(\w+)", result.text)
            self._tasks[number[1] if number else call.call_id] = Todo(subject, done)
        elif (key := str(arguments.get("taskId"))) in self._tasks:
            old = self._tasks[key]
            self._tasks[key] = Todo(
                subject or old.text, done if "status" in arguments else old.done
            )
            if arguments.get("status") == "deleted":
                del self._tasks[key]
        self._log.add(TodoList, todos=tuple(self._tasks.values()))


def tagged(tag: str, text: str) -> str:
    """What stands between `<tag>` and `</tag>`."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip("\n")


def _unframed(output: str) -> str:
    printed, _, last_line = output.rpartition("\n")
    if last_line.startswith("Shell cwd was reset to "):
        return printed
    return "" if _NO_OUTPUT.fullmatch(output) else output


def _is_failure(result: ToolAnswer) -> bool:
    """Where the flag is lost, the words still say that the call was not carried out."""
    return result.is_error is None and (
        result.text.startswith("<tool_use_error>")
        or any(words.match(result.text) for words in _REFUSALS.values())
    )
