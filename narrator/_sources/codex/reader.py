"""Reading a Codex session with its subagents, each of which has a file of its own."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from dsh_bridge.session import Json, LogError, Problem, Session, with_relatives
from narrator._sources.codex.history import CodexHistory
from narrator._sources.codex.home import by_id, home_of, logs_under, names_in
from narrator._sources.records import mapping, read_records, records_in

_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")  # a UUIDv7 starts with when it was made


def recognises(record: Json) -> bool:
    if record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context"):
        return "payload" in record
    return "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()


def read(path: Path) -> Session:
    logs = _CodexLogs(path)
    root = logs.read(path)
    if (home := home_of(path)) and (name := names_in(home).get(root.id, root.title)) != root.title:
        last_turn = max((step.turn for step in root.steps), default=0)
        root = replace(root, title=name, titled_in=last_turn, unshown=(*root.unshown, root.title))
    if root.inherited:
        # Read by itself, a forked subagent is a branch: its answers rest on what it took over.
        root = replace(root, parent_id="")
    return with_relatives(root, logs.child)


class _CodexLogs:
    def __init__(self, log: Path) -> None:
        self._log = log
        self._turns: dict[str, set[object]] = {}

    def read(self, path: Path) -> Session:
        history = CodexHistory(self._is_replayed)
        read_records(path, history.log, history.add)
        return history.session()

    def child(self, child_id: str) -> Session:
        if child_id not in self._logs:
            raise LogError(Problem.NOT_FOUND)
        return self.read(self._logs[child_id])

    def _is_replayed(self, meta: Json, turn_id: str) -> bool | None:
        """Records' times cannot tell, since a replay may be stamped anew. Turns keep their ids."""
        forked, started = _TIMED_ID.match(str(meta.get("id"))), _TIMED_ID.match(turn_id)
        if forked and started:
            return started[0] < forked[0]
        parent = str(meta["forked_from_id"])
        if parent not in self._turns and parent in self._logs:
            records = records_in(self._logs[parent], b'"turn_id"')
            self._turns[parent] = {mapping(r.get("payload")).get("turn_id") for r in records}
        return turn_id in self._turns[parent] if parent in self._turns else None

    @cached_property
    def _logs(self) -> dict[str, Path]:
        home = home_of(self._log)
        return logs_under(home) if home else by_id(self._log.parent.glob("*.jsonl*"))
