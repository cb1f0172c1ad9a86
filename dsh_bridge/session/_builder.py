"""A log's header and events, checked and numbered, become a session."""

from collections.abc import Iterable

from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._fields import count, is_subagent, moment
from dsh_bridge.session._history import HANDLERS, History
from dsh_bridge.session._json import Json
from dsh_bridge.session._model import Session, Step
from dsh_bridge.session._text import plain
from dsh_bridge.session._vocabulary import NEWEST_FORMAT, PACKED, ROUTINE

_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)


class SessionBuilder:
    """Takes events one at a time, and keeps only what the session's steps need.

    `inherited` is how many events a fork copied from its parent; left out, the log itself says.
    Every method raises `LogError` on what dsh would not have written.
    """

    def __init__(self, header: Json, inherited: int | None = None) -> None:
        version = header.get("version", NEWEST_FORMAT)
        if not isinstance(version, int) or version < 0:
            raise LogError(Problem.NOT_A_LOG, "the header names no format version")
        if version > NEWEST_FORMAT:
            detail = f"format v{version}; the newest known is v{NEWEST_FORMAT}"
            raise LogError(Problem.TOO_NEW, detail)
        if inherited is None and version < 2:
            inherited = count(header.get("seedLength"))
        self._header = header
        self._is_subagent = is_subagent(header)
        self._marks_inherited = inherited is None
        self._inherited = inherited or 0
        self._history = History(plain(header.get("cwd")), self._is_subagent)
        self._events = 0
        self._unknown = 0
        self._next_seq = 0
        self._may_skip = True

    def add(self, event: Json) -> None:
        try:
            self._add(event)
        except _WRONG_SHAPE:
            # From None, because the cause may quote the event.
            raise LogError(Problem.DAMAGED, f"event {self._events} is malformed") from None
        except RecursionError:
            raise LogError(Problem.TOO_DEEP, f"event {self._events}") from None

    def build(self) -> Session:
        header = self._header
        return Session(
            id=plain(header.get("id")),
            title=self._history.title,
            cwd=plain(header.get("cwd")),
            created_at=moment(header.get("createdAt")),
            steps=self._history.steps(),
            event_count=self._events,
            inherited_events=self._inherited,
            unknown_events=self._unknown,
            parent_id=plain(header.get("parentSession")) if self._is_subagent else "",
        )

    def _add(self, event: Json) -> None:
        kind = event["type"]
        handler = HANDLERS.get(kind)
        if handler is None and kind not in ROUTINE and kind != "session/end-seed":
            self._skip_unknown(event)
            return
        width = len(event["data"][PACKED[kind]]) if kind in PACKED else 1
        seq = self._number(event.get("seq"), width)
        if handler is None:
            if kind == "session/end-seed" and self._marks_inherited:
                self._end_seed(event["data"])
        elif (operation := event.get("surfaceOp", "append")) != "append":
            # Compaction's stand-in for events that are still in the log, and so passed over.
            if not isinstance(operation, dict):
                raise ValueError
        elif self._events >= self._inherited or kind in History.INHERITABLE:
            history = self._history
            history.seq, history.time = seq, moment(event.get("time") or event.get("time0"))
            handler(history, event["data"])
        self._events += width

    def _number(self, seq: object, width: int) -> int:
        """dsh numbers events without gaps, so any other number means lost or repeated lines."""
        expected = self._next_seq
        if seq is not None and seq != expected:
            if not (self._may_skip and count(seq) > expected):
                raise LogError(Problem.DAMAGED, f"event {expected} is missing or out of order")
            expected = count(seq)
        self._next_seq, self._may_skip = expected + width, False
        return expected

    def _skip_unknown(self, event: Json) -> None:
        if event["type"] == "session":
            raise LogError(Problem.DAMAGED, f"a second log starts after event {self._events}")
        self._unknown += 1
        self._events += 1
        self._next_seq += "seq" not in event
        self._may_skip = True  # like a packed row, it may stand for several events

    def _end_seed(self, data: Json) -> None:
        if data.get("inherited"):  # without this, it only marks a resume
            self._inherited = self._events
            self._history = self._history.forked()


def read_steps(header: Json, events: Iterable[Json]) -> tuple[Step, ...]:
    """The steps in any ordered selection of a log's events, a fork's inherited ones included."""
    builder = SessionBuilder(header, inherited=0)
    for event in events:
        builder._may_skip = True
        builder.add(event)
    return builder.build().steps
