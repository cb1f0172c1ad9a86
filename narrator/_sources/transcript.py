"""The steps of a session as they are gathered, whichever agent's log they come from."""

import json
import re
from dataclasses import replace
from typing import Any, TypeVar

from dsh_bridge.session import (
    Approval,
    Ending,
    Json,
    Message,
    Outcome,
    RefusedBy,
    Reply,
    Session,
    Shell,
    Speaker,
    Step,
    ToolCall,
    ToolKind,
    TurnEnd,
    TurnStart,
    on_screen,
    plain,
    read_arguments,
)

_S = TypeVar("_S", bound=Step)

_PER_RECORD = 10  # a record can make several steps: those of line 12 are 120, 121 and so on
_SUBJECTS = ("command", "file_path", "pattern", "path", "url", "query", "description", "name")
# No reply, edit or command is given so long: it waited for a permission, or the machine slept.
_LONGEST_SILENCE_MS = 3_600_000
_ABSOLUTE = re.compile(r"[/\\]|\w:")


class Transcript:
    """A step's `seq` depends on nothing after it, so it stays the same as the log grows."""

    def __init__(self, agent: str) -> None:
        self.id = self.title = self.parent_id = self.first_prompt = ""
        self.workspace = self.cwd = ""
        self.record = self.time = self.turn = self.titled_in = 0
        self.in_turn = False
        self.ending = Ending.OTHER  # how the turn will have ended if nothing more comes
        self.error, self.active_ms = "", 0
        self.rewound: set[int] = set()  # turns
        self.records = self.unknown = self.skipped = 0
        self.torn = False
        self._agent = agent
        self._steps: dict[int, Any] = {}
        self._unshown: dict[str, None] = {}
        self._seq = self._created_at = self._active_at = 0
        self._own_from = self._inherited = 0
        self._turn_began = self._silent_ms = 0

    def at(self, record: int, time: int) -> None:
        """Moves on to a record, by its number in the log."""
        self.record, self.time = record, time or self.time
        self._created_at = self._created_at or time
        self.records += 1

    def move_to(self, cwd: object) -> None:
        self.cwd = plain(cwd) or self.cwd
        self.workspace = self.workspace or self.cwd

    def directory(self, workdir: object) -> str:
        path = plain(workdir)
        if not path or not self.cwd or _ABSOLUTE.match(path):
            return path or self.cwd
        return f"{self.cwd}/{path}"

    def name(self, title: object) -> None:
        if (text := plain(title)) and text != self.title:
            self.pass_over(self.title)
            self.title, self.titled_in = text, self.turn

    def pass_over(self, data: object) -> None:
        """What makes no step can still name a secret that the steps hold bare."""
        if data:
            text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            self._unshown[plain(text)] = None

    def skip_unknown(self, data: object) -> None:
        self.unknown += 1
        self.pass_over(data)

    def inherit(self) -> None:
        """All before this record is a copy of the session that this one was forked from."""
        self.end_turn()
        self._own_from, self._inherited = self._seq + 1, self.records - 1

    # Steps

    def add(self, kind: type[_S], /, **fields: Any) -> _S:
        step = kind(seq=self._next(), turn=self.turn, **{"time": self.time, **fields})
        self._steps[step.seq] = step
        return step

    def now(self, step: _S) -> _S:
        """The step with what later records have added."""
        current: _S = self._steps[step.seq]
        return current

    def change(self, step: _S, **fields: Any) -> _S:
        changed = self._steps[step.seq] = replace(self.now(step), **fields)
        return changed

    def drop(self, step: Step) -> None:
        self._steps.pop(step.seq, None)

    def _next(self) -> int:
        self._seq = max(self._seq + 1, self.record * _PER_RECORD)
        return self._seq

    # Turns

    def start_turn(self) -> None:
        self.end_turn()
        self.turn += 1
        self.in_turn, self.ending, self.error = True, Ending.OTHER, ""
        self.active_ms = self._silent_ms = 0
        self._active_at = self._turn_began = self.add(TurnStart).time

    def end_turn(self, ending: Ending | None = None) -> None:
        """Without `ending` the log does not mark the end, which is then the last thing done."""
        if self.in_turn:
            self.in_turn = False
            self._seq = self._next() if ending else self._seq + 1
            if ending:
                self._note_activity()
            awake = self._silent_ms and max(self._active_at - self._turn_began - self._silent_ms, 1)
            self._steps[self._seq] = TurnEnd(
                seq=self._seq,
                time=self._active_at,
                turn=self.turn,
                ending=ending or self.ending,
                error=self.error,
                active_ms=min(filter(None, (self.active_ms, awake)), default=0),
            )

    def working(self, ending: Ending = Ending.OTHER, error: str = "") -> None:
        """The agent is at work, with or without a prompt."""
        if not self.in_turn:
            self.start_turn()
        self.ending, self.error = ending, error
        self._note_activity()

    def _note_activity(self, *, may_take_long: bool = False) -> None:
        silence = self.time - self._active_at
        if silence > _LONGEST_SILENCE_MS and self._active_at and not may_take_long:
            self._silent_ms += silence
        self._active_at = self.time

    def say(self, speaker: Speaker, text: str, attachments: tuple[str, ...] = ()) -> Message:
        if speaker is Speaker.USER:
            self.first_prompt = self.first_prompt or plain(text)
            speaker = Speaker.PARENT if self.parent_id else speaker
        return self.add(Message, speaker=speaker, text=plain(text), attachments=attachments)

    def extend(self, reply: Reply, text: str = "", reasoning: str = "") -> None:
        reply = self.now(reply)
        self.change(
            reply,
            text="\n".join(filter(None, [reply.text, plain(text)])),
            reasoning="\n".join(filter(None, [reply.reasoning, plain(reasoning)])),
        )

    # Calls

    def call(
        self, call_id: object, name: str, raw: object, kind: ToolKind, shell: Shell | None = None
    ) -> tuple[ToolCall, Json]:
        """A call that has no result yet, and its arguments."""
        self.working()
        text, arguments = read_arguments(raw)
        call = self.add(
            ToolCall,
            call_id=plain(call_id),
            name=name,
            kind=kind,
            subject=plain(next(filter(None, map(arguments.get, _SUBJECTS)), "")),
            arguments=text,
            output="",
            outcome=Outcome.UNFINISHED,
            cwd=self.cwd,
            shell=shell,
        )
        return call, arguments

    def finish(self, call: ToolCall, output: str, outcome: Outcome, **fields: Any) -> ToolCall:
        self._note_activity(may_take_long=call.kind is ToolKind.OTHER)  # such as a subagent
        fields |= {"result_seq": self._next(), "ended_at": self.time}
        call = self.change(call, output=on_screen(output), outcome=outcome, **fields)
        if call.refusal is RefusedBy.PERSON:
            asked = {"time": call.time, "decided_at": self.time}
            self.add(Approval, tool=call.name, reason=call.subject, refused=True, **asked)
        return call

    def exited(self, command: ToolCall, code: int | None) -> None:
        """A command that outlived its call has ended."""
        if code is not None:
            ended_at = self.time if command.turn == self.turn else self.now(command).ended_at
            self.change(command, outcome=outcome_of(code), exit_code=code, ended_at=ended_at)

    def session(self) -> Session:
        if self.ending is not Ending.OTHER:
            self.end_turn()
        steps = [
            replace(step, rewound=True) if step.turn in self.rewound else step
            for step in self._steps.values()
        ]
        return Session(
            agent=self._agent,
            id=self.id,
            title=self.title,
            titled_in=self.titled_in,
            cwd=self.workspace,
            created_at=self._created_at,
            steps=tuple(step for step in steps if step.seq >= self._own_from),
            inherited=tuple(step for step in steps if step.seq < self._own_from),
            own_from=self._own_from,
            unshown=tuple(self._unshown),
            event_count=self.records,
            inherited_events=self._inherited,
            unknown_events=self.unknown,
            skipped_lines=self.skipped,
            torn=self.torn,
            parent_id=self.parent_id,
        )


def outcome_of(exit_code: int | None) -> Outcome:
    return Outcome.NONZERO if exit_code else Outcome.OK
