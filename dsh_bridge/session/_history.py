"""What each kind of event adds to a session's steps."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypedDict

from dsh_bridge.session import _fields as fields
from dsh_bridge.session._calls import CallKey, Calls
from dsh_bridge.session._json import Json
from dsh_bridge.session._model import (
    Approval,
    Compaction,
    Ending,
    FailedRequest,
    Message,
    Reply,
    SlashCommand,
    Speaker,
    Step,
    Subagent,
    Todo,
    TodoList,
    TurnEnd,
    TurnStart,
    WorkspaceChange,
)
from dsh_bridge.session._subagents import with_unlisted_subagents
from dsh_bridge.session._text import plain
from dsh_bridge.session._tools import OpenCall, ToolResult, job_exit_code, read_result
from dsh_bridge.session._vocabulary import NOTICES, PACKED

_ENDINGS = {ending.value: ending for ending in Ending}
_JOB_NOTICE = re.compile(r"background job (\S+)")
_JOB_DETAIL = re.compile(r"exit code: (-?\d{1,12})")


class _Place(TypedDict):
    seq: int
    time: int
    turn: int


class History:
    """The steps so far. `seq` and `time` are those of the event being handled."""

    def __init__(self, cwd: str, is_subagent: bool) -> None:
        self.seq = self.time = 0
        self.title, self.titled_in = "", 0
        self.unshown: dict[str, None] = {}
        self._cwd, self._sandbox = cwd, ""
        self._turn_end: int | None = None  # the seq of the last turn's end, once it has one
        self._obstacle: str | None = None  # what blocked the goal during this turn
        self._is_subagent = is_subagent
        self._turn = self._round = 0
        self._steps: dict[int, Any] = {}  # by seq, since later events complete earlier steps
        self._awaited: dict[tuple[str, object], int] = {}  # those steps' seqs, by dsh's ids
        self._calls = Calls()
        self._children: set[str] = set()
        self._lists_children = False
        self._last_failure: int | None = None
        # Formats v0 and v1 log a reply chunk by chunk. If no message follows, the request failed.
        self._stream: FailedRequest | None = None
        self._stream_finished = False

    def steps(self) -> tuple[Step, ...]:
        steps = self._steps | {call.seq: call for call in self._calls.all()}
        if self._stream:
            steps[self._stream.seq] = self._stream
        ordered = [steps[seq] for seq in sorted(steps)]
        return tuple(ordered if self._lists_children else with_unlisted_subagents(ordered))

    def _here(self) -> _Place:
        return {"seq": self.seq, "time": self.time, "turn": self._turn}

    def _keep(self, step: Step) -> None:
        self._steps[step.seq] = step

    def passed_over(self, data: object) -> None:
        """What makes no step can still name a secret that the steps hold bare."""
        self.unshown[plain(json.dumps(data, ensure_ascii=False))] = None

    # Turns and messages

    def turn_started(self, data: Json) -> None:
        self._turn = max(fields.count(data.get("turn")), self._turn + 1)
        self._round += 1
        self._turn_end = self._obstacle = None
        self._keep(TurnStart(**self._here()))

    def turn_ended(self, data: Json) -> None:
        reason = data["reason"]
        ending = _ENDINGS.get(reason["kind"], Ending.OTHER)
        error = fields.failure_text(reason.get("error") or reason.get("failure"))
        self._keep(TurnEnd(**self._here(), ending=ending, error=error))
        self._turn_end = self.seq
        self._end_as_blocked()

    def goal_changed(self, data: Json) -> None:
        self.passed_over(data)
        match data.get("goal"):
            case {"phase": "blocked", "blockedReason": {"message": reason}}:
                self._obstacle = plain(reason)
                self._end_as_blocked()
            case _:
                self._obstacle = None

    def _end_as_blocked(self) -> None:
        """dsh calls a turn completed though the agent gave its goal up, or ran out of rounds."""
        if self._obstacle is not None and self._turn_end is not None:
            end = self._steps[self._turn_end]
            if end.ending is Ending.COMPLETED:
                self._keep(replace(end, ending=Ending.BLOCKED, error=self._obstacle))

    def message(self, data: Json) -> None:
        message = data.get("message", data)
        source, content = message["source"], message["content"]
        kind = source["kind"]
        origin = source.get("plugin") if kind == "plugin" else kind
        text = plain(fields.block_text(content))
        is_answer = kind == "user-question-reply"
        if kind == "user" or is_answer:
            speaker = Speaker.PARENT if self._is_subagent and not is_answer else Speaker.USER
        else:
            speaker = Speaker.NOTICE if origin in NOTICES else Speaker.CONTEXT
        if origin == "tool-jobs" and (job := _JOB_NOTICE.match(text)):
            self._calls.job_ended(job[1], job_exit_code(text), text)
        names = fields.attachments(content)
        self._keep(
            Message(
                **self._here(), speaker=speaker, text=text, attachments=names, is_answer=is_answer
            )
        )

    # Requests to the model

    def reply(self, data: Json) -> None:
        message = data.get("message", data)
        content = message["content"]
        source = message.get("source") or message.get("provenance") or {}
        record = data.get("usage") or fields.last_chunk(data, "usage").get("usage")
        self._keep(
            Reply(
                **self._here(),
                text=plain(fields.block_text(content)),
                reasoning=plain(fields.block_text(content, "reasoning")),
                model=plain(source.get("model")),
                usage=self._stream.usage if self._stream and not record else fields.usage(record),
                interrupted=data.get("interrupted") is True,
            )
        )
        self._stream = None
        self._retried()

    def attempt(self, data: Json) -> None:
        record = data.get("usage") or fields.last_chunk(data, "usage").get("usage")
        error = fields.stream_error(fields.last_chunk(data, "finish"))
        self._failed(FailedRequest(**self._here(), error=error, usage=fields.usage(record)))

    def chunk(self, data: Json) -> None:
        if self._stream and self._stream_finished:
            self._failed(self._stream)
        chunk = data.get("chunk", {})
        kind = chunk.get("type")
        stream = self._stream or FailedRequest(**self._here(), error="")
        if kind == "usage":
            stream = replace(stream, usage=fields.usage(chunk["usage"]))
        elif kind == "finish":
            stream = replace(stream, seq=self.seq, time=self.time, error=fields.stream_error(chunk))
        self._stream, self._stream_finished = stream, kind == "finish"

    def retry(self, data: Json) -> None:
        if self._stream:
            self._failed(self._stream)
        self._retried(fields.failure_text(data.get("failure")))

    def step_ended(self, data: Json) -> None:
        if self._stream:
            self._failed(self._stream)
        self._last_failure = None
        self._round += 1

    def _failed(self, request: FailedRequest) -> None:
        self._retried()
        self._keep(request)
        self._last_failure, self._stream = request.seq, None

    def _retried(self, error: str = "") -> None:
        """Any further request in a step is a retry, though an overflow's is not logged as one."""
        if self._last_failure is not None:
            request = self._steps[self._last_failure]
            self._keep(replace(request, retried=True, error=request.error or error))
            self._last_failure = None

    # Tools

    def call(self, data: Json) -> None:
        self._open((False, data.get("callId") or ""), data, None)

    def result(self, data: Json) -> None:
        result = read_result(data)
        self._close((False, result.call_id), result)

    def nested_call(self, data: Json) -> None:
        outer = self._calls.waiting((False, data.get("rootCallId") or data.get("parentCallId", "")))
        self._open((True, data.get("subCallId")), data, self.seq if outer is None else outer)

    def nested_result(self, data: Json) -> None:
        key = (True, data.get("subCallId"))
        if self._calls.waiting(key) is None:
            self.nested_call(data)
        self._close(key, read_result(data))

    def _open(self, key: CallKey, data: Json, outer_seq: int | None) -> None:
        name, arguments = plain(data["name"]), data.get("arguments", "")
        place = self.seq, self.time, self._turn, self._round, self._cwd
        call = OpenCall(*place, name, arguments, outer_seq, plain(key[1]), self._sandbox)
        self._calls.open(key, call)

    def _close(self, key: CallKey, result: ToolResult) -> None:
        if not self._calls.close(key, result, self.seq, self.time):
            self.passed_over(result.text)

    def job_settled(self, data: Json) -> None:
        if match := _JOB_DETAIL.match(detail := plain(data.get("detail"))):
            self._calls.job_ended(data.get("jobId", ""), int(match[1]), detail)

    def todos(self, data: Json) -> None:
        items = [Todo(plain(t["content"]), t.get("status") == "completed") for t in data["todos"]]
        self._keep(TodoList(**self._here(), todos=tuple(items)))

    def approval_asked(self, data: Json) -> None:
        tool, reason = plain(data.get("toolName")), plain(data.get("reason"))
        self._keep(Approval(**self._here(), tool=tool, reason=reason, refused=False))
        self._awaited["approval", data.get("id")] = self.seq

    def approval_decided(self, data: Json) -> None:
        if (seq := self._awaited.pop(("approval", data.get("id")), None)) is not None:
            refused = data.get("outcome") in ("rejected", "unavailable")
            self._keep(replace(self._steps[seq], refused=refused, decided_at=self.time))

    # The session itself

    def command_run(self, data: Json) -> None:
        name, arguments = plain(data.get("name")), plain(data.get("args"))
        self._keep(SlashCommand(**self._here(), name=name, arguments=arguments, reply=""))
        self._awaited["command", data.get("commandId")] = self.seq

    def command_done(self, data: Json) -> None:
        if (seq := self._awaited.pop(("command", data.get("commandId")), None)) is not None:
            self._keep(replace(self._steps[seq], reply=plain(data.get("text"))))

    def compacted(self, data: Json) -> None:
        summary = plain(fields.block_text(data.get("summary") or ""))
        usage = fields.usage(data.get("usage"))
        self._keep(Compaction(**self._here(), summary=summary, usage=usage))

    def child_listed(self, data: Json) -> None:
        self._lists_children = True
        self.child_started(data)

    def child_started(self, data: Json) -> None:
        child = plain(data.get("childId"))
        if child not in self._children:
            self._children.add(child)
            self._keep(Subagent(**self._here(), session_id=child, label=plain(data.get("label"))))

    def titled(self, data: Json) -> None:
        if title := plain(data.get("title") or data.get("label")):
            self.passed_over(self.title)
            self.title, self.titled_in = title, self._turn

    def workspace_changed(self, data: Json) -> None:
        self._keep(WorkspaceChange(**self._here()))

    def confined(self, data: Json) -> None:
        self._sandbox = plain(data.get("mode"))

    def moved(self, data: Json) -> None:
        self._cwd = plain(data.get("cwd")) or self._cwd


HANDLERS: dict[str, Callable[[History, Json], None]] = {
    "turn/start": History.turn_started,
    "turn/end": History.turn_ended,
    "step/end": History.step_ended,
    "user/message": History.message,
    "steering/message": History.message,
    "assistant/message": History.reply,
    "assistant/attempt": History.attempt,
    "assistant/chunk": History.chunk,
    **dict.fromkeys(PACKED, History.chunk),
    "llm/retry": History.retry,
    "tool/call": History.call,
    "tool/result": History.result,
    "tool/ptc-dispatch-start": History.nested_call,
    "tool/code-dispatch-start": History.nested_call,
    "tool/ptc-dispatch": History.nested_result,
    "tool/code-dispatch": History.nested_result,
    "job/settled": History.job_settled,
    "todo/write": History.todos,
    "approval/asked": History.approval_asked,
    "approval/decided": History.approval_decided,
    "command/run": History.command_run,
    "command/done": History.command_done,
    "compaction/summary": History.compacted,
    "subagent/catalog": History.child_listed,
    "tool-workflow/agent-start": History.child_started,
    "subagent/descriptor": History.titled,
    "session/title": History.titled,
    "working-directory/change": History.moved,
    "sandbox/mode": History.confined,
    "goal/change": History.goal_changed,
    "workspace/changes": History.workspace_changed,
}
