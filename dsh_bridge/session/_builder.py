"""A log's header and events, checked and numbered, become a session."""

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter

from dsh_bridge.kit import Phrase
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._fields import count, is_subagent, moment
from dsh_bridge.session._history import HANDLERS, History
from dsh_bridge.session._json import Json
from dsh_bridge.session._model import Session, Step
from dsh_bridge.session._text import plain
from dsh_bridge.session._vocabulary import BOOKKEEPING, NEWEST_FORMAT, PACKED, ROUTINE

_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)


class SessionBuilder:
    """Takes events one at a time, and keeps only what the session's steps need.

    `inherited` is how many events a fork copied from its parent; left out, the log itself says.
    Every method raises `LogError` on what dsh would not have written.
    """

    def __init__(self, header: Json, inherited: int | None = None) -> None:
        version = header.get("version", NEWEST_FORMAT)
        if not isinstance(version, int) or version < 0:
            raise LogError(Problem.NOT_A_LOG, Phrase("cause.no-version"))
        if version > NEWEST_FORMAT:
            detail = Phrase("cause.newer-format", found=version, newest=NEWEST_FORMAT)
            raise LogError(Problem.TOO_NEW, detail)
        if inherited is None and version < 2:
            inherited = count(header.get("seedLength"))
        self._header = header
        self._is_subagent = is_subagent(header)
        self._marks = inherited is None  # whether an event marks where a fork's own ones begin
        self._inherited = inherited or 0
        self._own_from = 0
        self._history = History(plain(header.get("cwd")), self._is_subagent)
        self._events = 0
        self._unknown = 0
        self._renumbered = False
        self._previous: Json | None = None
        self._next_seq = 0
        self._may_skip = True

    def add(self, event: Json) -> None:
        try:
            self._add(event)
        except _WRONG_SHAPE:
            # From None, because the cause may quote the event.
            raise LogError(
                Problem.DAMAGED, Phrase("cause.malformed-event", event=self._events)
            ) from None
        except RecursionError:
            raise LogError(Problem.TOO_DEEP, Phrase("cause.event", event=self._events)) from None

    def build(self) -> Session:
        header, history = self._header, self._history
        steps = history.steps()
        own = bisect_left(steps, self._own_from, key=attrgetter("seq"))
        return Session(
            id=plain(header.get("id")),
            title=history.title,
            titled_in=history.titled_in,
            cwd=plain(header.get("cwd")),
            created_at=moment(header.get("createdAt")),
            steps=steps[own:],
            inherited=steps[:own],
            own_from=self._own_from,
            unshown=tuple(history.unshown),
            event_count=self._events,
            inherited_events=self._inherited,
            unknown_events=self._unknown,
            renumbered=self._renumbered,
            parent_id=plain(header.get("parentSession")) if self._is_subagent else "",
        )

    def _add(self, event: Json) -> None:
        kind, history = event["type"], self._history
        handler = HANDLERS.get(kind)
        if handler is None and kind not in ROUTINE:
            self._skip_unknown(event)
            return
        if self._repeats_a_number(event) and event == self._previous:
            return  # a write that was made twice
        width = len(event["data"][PACKED[kind]]) if kind in PACKED else 1
        seq = self._number(event.get("seq"), width)
        if self._events < self._inherited:
            self._own_from = seq + width
        if handler is None:
            if kind not in BOOKKEEPING:
                history.passed_over(event.get("data"))
            # Without `inherited`, this event only marks a resume.
            elif kind == "session/end-seed" and self._marks and event["data"].get("inherited"):
                self._inherited, self._own_from = self._events, seq
        elif (operation := event.get("surfaceOp", "append")) == "append":
            history.seq, history.time = seq, moment(event.get("time") or event.get("time0"))
            handler(history, event["data"])
        elif not isinstance(operation, dict):  # compaction's stand-in for events still in the log
            raise ValueError
        self._events += width
        self._previous = event

    def _repeats_a_number(self, event: Json) -> bool:
        """Two processes that write one log each count for themselves, and a restart counts anew."""
        seq = event.get("seq", event.get("seq0"))
        repeats = seq is not None and seq < self._next_seq
        self._renumbered |= repeats
        return repeats

    def _number(self, seq: object, width: int) -> int:
        """The event's own number if that is still free. dsh leaves no gaps: one is lost lines."""
        number = max(count(seq), self._next_seq)
        if number > self._next_seq and not self._may_skip:
            raise LogError(Problem.DAMAGED, Phrase("cause.gap", event=self._next_seq))
        self._next_seq, self._may_skip = number + width, False
        return number

    def _skip_unknown(self, event: Json) -> None:
        if event["type"] == "session":
            raise LogError(Problem.DAMAGED, Phrase("cause.second-log", event=self._events))
        self._history.passed_over(event.get("data"))
        self._unknown += 1
        self._events += 1
        self._next_seq += "seq" not in event
        self._may_skip = True  # like a packed row, it may stand for several events


def read_steps(header: Json, events: Iterable[Json]) -> tuple[Step, ...]:
    """The steps in any ordered selection of a log's events, a fork's inherited ones included."""
    builder = SessionBuilder(header, inherited=0)
    for event in events:
        builder._may_skip = True
        builder.add(event)
    return builder.build().steps
