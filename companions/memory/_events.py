"""Which of a log's events are remembered, and under which id."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from companions.memory._model import Handoff, Record, Role
from dsh_bridge.session import Compaction, Message, Reply, Speaker, Step

Event = dict[str, Any]

REMEMBERED = ("user/message", "assistant/message", "compaction/start", "compaction/summary")
STUDIED = ("tool/call", "tool/result", "tool/ptc-dispatch")  # for their secrets, and never stored


def make_id(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:16]


def entries_in(
    session: str, events: Sequence[Event], steps: Sequence[Step]
) -> Iterator[Record | Handoff]:
    """What `events` add to memory, not yet redacted. `steps` is how the bridge reads them."""
    step_at = {step.seq: step for step in steps}
    for event in events:
        seq, time = event["seq"], int(event["time"])
        if event["type"] in ("compaction/start", "compaction/summary"):
            applied = event["type"] == "compaction/summary"
            yield Handoff(_event_id(session, event), session, seq, time, applied)
        if (said := _said(step_at.get(seq))) and said[1].strip():
            yield Record(_event_id(session, event), session, seq, time, *said)


def _said(step: Step | None) -> tuple[Role, str] | None:
    match step:
        case Message(speaker=Speaker.USER):
            return Role.USER, step.text
        case Reply():
            return Role.ASSISTANT, step.text
        case Compaction():
            return Role.SUMMARY, step.summary
    return None


def _event_id(session: str, event: Event) -> str:
    """From dsh's own ids, which a fork shares with its parent and an upgraded log keeps."""
    data = event["data"]
    if compaction := data.get("compactionId"):
        return make_id(compaction)
    message = data.get("message", data).get("id") or f"{session} {event['seq']}"
    return make_id(message, event["time"])
