"""Reading a Claude Code session with its subagents, wherever their records are."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from dsh_bridge.session import (
    Ending,
    Json,
    LogError,
    Problem,
    Session,
    Subagent,
    loads,
    plain,
    with_relatives,
)
from narrator._sources.claude_code.history import ClaudeHistory
from narrator._sources.records import WRONG_SHAPE, read_records, records_in, time_of
from narrator._sources.transcript import Transcript

# Both repeat what other records hold, and are most of a log. Since a string's quotes are escaped,
# neither can be found inside one.
_PASSING_PROGRESS = re.compile(
    rb'\{"parentUuid":[^{]*"type":"progress","data":\{"type":"(?:bash|hook|mcp)_progress"'
    rb'|\{"type":"file-history-snapshot",'
)
_REPEATED, _AFTER_REPEATED = b',"normalizedMessages":[', b'],"type":"agent_progress",'


def recognises(record: Json) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return "message" in record and ("sessionId" in record or "uuid" in record)
    return kind in ("summary", "file-history-snapshot") or bool(kind and "sessionId" in record)


def read(path: Path) -> Session:
    logs = _ClaudeLogs(path.absolute())
    return with_relatives(logs.read(path), logs.child)


class _ClaudeLogs:
    """A session's subagents: in files of their own, or else in records among their parent's."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._embedded: dict[str, Session] = {}

    def read(self, path: Path) -> Session:
        file = Agents()
        read_records(path, file.own.log, file.add, _trimmed)
        log = file.own.log
        log.id = log.id or plain(path.stem)
        for call_id, start in file.own.tools.subagents.items():
            embedded = file.children.get(call_id)
            child_id = (
                log.now(start).session_id
                or self._started_by.get(call_id)
                or (embedded.log.id if embedded else "")
            )
            log.change(start, session_id=child_id)
            if embedded:
                if log.now(start).session_id and call_id in file.answered:
                    embedded.log.end_turn(Ending.COMPLETED)  # its last words are not passed on
                self._embedded[child_id] = replace(embedded.log.session(), id=child_id)
        file.own.mark_rewinds()
        return log.session()

    def child(self, child_id: str) -> Session:
        if path := self._files.get(child_id):
            return replace(self.read(path), id=child_id)
        if child_id in self._embedded:
            return self._embedded[child_id]
        for folder in self._log.parents[:4]:  # a subagent read on its own asks for its parent
            if folder.name == child_id:
                return self.read(folder.with_name(f"{child_id}.jsonl"))
        return self._workflow(child_id)

    def _workflow(self, run_id: str) -> Session:
        """A workflow has no log but its agents', so it stands as a session that started them."""
        log = Transcript("claude-code")
        log.id = run_id
        agents = [(_start(p), name) for name, p in self._files.items() if p.parent.name == run_id]
        if not agents:
            raise LogError(Problem.NOT_FOUND)
        for number, (time, name) in enumerate(sorted(agents), 1):
            log.at(number, time)
            log.add(Subagent, session_id=name, label=name)
        return log.session()

    @cached_property
    def _files(self) -> dict[str, Path]:
        beside = self._log.parent.glob("agent-*.jsonl")  # where early versions kept them
        own = (self._log.parent / self._log.stem / "subagents").rglob("agent-*.jsonl")
        return {path.stem.removeprefix("agent-"): path for path in (*beside, *own)}

    @cached_property
    def _started_by(self) -> dict[str, str]:
        """A call that has no result does not name its subagent, whose notes name the call."""
        started = {}
        for child_id, path in self._files.items():
            with suppress(OSError, *WRONG_SHAPE):
                started[loads(path.with_suffix(".meta.json").read_bytes())["toolUseId"]] = child_id
        return started


class Agents:
    """Sorts a file's records between its own agent and the subagents whose records it holds."""

    def __init__(self) -> None:
        self.own = ClaudeHistory()
        self.children: dict[str, ClaudeHistory] = {}  # by the id of the call that started each
        self.answered: set[str] = set()

    def add(self, record: Json) -> None:
        log = self.own.log
        match record:
            case {"type": "progress", "data": {"type": "agent_progress", "message": inner} as data}:
                self._pass_on(record["parentToolUseID"], data.get("agentId"), inner, record)
                return
            case {"isSidechain": True} if log.id and not log.parent_id:
                latest = next(reversed(self.own.tools.subagents), "")
                self._pass_on(latest, record.get("agentId"), record, record)
                return
            case {"isSidechain": True, "sessionId": str(parent)}:
                log.id, log.parent_id = plain(record.get("agentId")), plain(parent)
            case {"uuid": _, "sessionId": str(own)}:
                log.id = plain(own)
        match record:
            case {"toolUseResult": {"status": "completed"}, "message": {"content": [result]}}:
                self.answered.add(result.get("tool_use_id"))
        self.own.add(record)

    def _pass_on(self, call_id: str, child_id: object, inner: Json, outer: Json) -> None:
        if call_id not in self.own.tools.subagents:  # a skill can run as a subagent too
            self.own.tools.subagents[call_id] = self.own.log.add(Subagent, session_id="", label="")
        if (child := self.children.get(call_id)) is None:
            child = self.children[call_id] = ClaudeHistory()
            child.log.id, child.log.parent_id = plain(child_id or call_id), self.own.log.id
        child.log.at(self.own.log.record, self.own.log.time)
        child.log.move_to(outer.get("cwd"))
        child.add(inner)


def _trimmed(line: bytes) -> bytes:
    if _PASSING_PROGRESS.match(line) and line.endswith(b"\n"):
        return b""
    if b'"type":"progress"' in line[:1024]:
        start, end = line.find(_REPEATED), line.rfind(_AFTER_REPEATED)
        if 0 < start < end:
            return line[:start] + line[end + 1 :]
    return line


def _start(path: Path) -> int:
    return time_of(next(records_in(path, b'"timestamp"'), {}).get("timestamp"))
