"""A growing log, read on from where a plugin left off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dsh_bridge.session._builder import SessionBuilder
from dsh_bridge.session._json import Json
from dsh_bridge.session._model import Session, Step

__all__ = ["LANDMARK_EVENTS", "Bookmark", "Landmark", "LogStretch"]

_COMPACTING = ("compaction/start", "compaction/summary")
LANDMARK_EVENTS = ("user/message", "assistant/message", *_COMPACTING)


class Bookmark(NamedTuple):
    """An event. Its time shows whether `seq` still means it: an upgrade may renumber a log."""

    seq: int
    time: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Landmark:
    """A message, or a compaction's start or summary. A fork and an upgraded log keep its ids."""

    step: Step | None
    message_id: str
    compaction_id: str
    is_compaction: bool
    inherited_from: str  # the session that a fork copied it from


@dataclass(frozen=True, slots=True, kw_only=True)
class LogStretch:
    """The events up to a landmark or the log's end. So a tool's call and result stay together."""

    after: Bookmark | None  # the event before it
    last: Bookmark
    content: Session
    landmark: Landmark | None


def bookmark(event: Json) -> Bookmark:
    return Bookmark(event["seq"], int(event["time"]))


def stretches(
    header: Json, inherited: int, events: Sequence[Json], after: Bookmark | None
) -> Iterator[LogStretch]:
    builder = SessionBuilder(header, 0)
    for event in events:
        builder.add(event)
        if event["type"] in LANDMARK_EVENTS or event is events[-1]:
            content, last = builder.build(), bookmark(event)
            parent = header.get("parentSession", "") if last.seq < inherited else ""
            landmark = _landmark(event, content, parent)
            yield LogStretch(after=after, last=last, content=content, landmark=landmark)
            builder, after = SessionBuilder(header, 0), last


def _landmark(event: Json, content: Session, parent: str) -> Landmark | None:
    if event["type"] not in LANDMARK_EVENTS:
        return None
    data = event["data"]
    return Landmark(
        step=next((step for step in content.steps if step.seq == event["seq"]), None),
        message_id=data.get("message", data).get("id") or "",
        compaction_id=data.get("compactionId") or "",
        is_compaction=event["type"] in _COMPACTING,
        inherited_from=parent,
    )
