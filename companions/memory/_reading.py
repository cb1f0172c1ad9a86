"""What the commands and the tools both ask of memory."""

import math
import re
from collections.abc import Set
from dataclasses import dataclass

import anyio

from companions.memory._capture import Progress, sweep
from companions.memory._model import HandoffPoint, Record
from companions.memory._project import ProjectMemory
from companions.memory._store import MemoryStore
from companions.memory._transfer import ID
from dsh_bridge import Invocation
from dsh_bridge.kit import Refusal
from narrator import outside_placeholder

_PATIENCE_SECONDS = 20
_PAGE = 8000
_RECENT = 6


@dataclass(frozen=True)
class RecordPage:
    record: Record
    text: str
    number: int
    count: int


@dataclass(frozen=True)
class Resumption:
    handoff: HandoffPoint | None
    summary: RecordPage | None
    request: Record | None  # the last thing that a person said before the hand-off
    recent: list[Record]


async def catch_up(
    call: Invocation, project: ProjectMemory, progress: Progress | None = None
) -> Refusal | None:
    """Bring memory up to date, or say why it is not. What it holds can be read either way."""
    with anyio.move_on_after(_PATIENCE_SECONDS):
        try:
            await sweep(call, project, progress)
        except Refusal as refusal:
            return refusal
        return None
    return Refusal("catching-up")


def parse_id(typed: str) -> str:
    """As it was copied, with any brackets or quotes around it."""
    if match := re.fullmatch(rf"\W*({ID.pattern})\W*", typed.lower()):
        return match[1]
    raise Refusal("id.malformed")


def read(store: MemoryStore, typed_id: str, page: int) -> RecordPage:
    record_id = parse_id(typed_id)
    if record := store.record(record_id):
        return page_of(record, page)
    raise Refusal("id.forgotten" if store.is_forgotten(record_id) else "id.unknown", id=record_id)


def page_of(record: Record, number: int = 1) -> RecordPage:
    count = max(1, math.ceil(len(record.text) / _PAGE))
    if not 1 <= number <= count:
        raise Refusal("read.no-such-page", count=count)
    start, end = (outside_placeholder(record.text, n * _PAGE) for n in (number - 1, number))
    return RecordPage(record, record.text[start:end], number, count)


def resume(store: MemoryStore, session: str, sides: Set[str] = frozenset()) -> Resumption:
    """Where work stood: in this session if it has been compacted, else in the one before it.

    A side chat is a detour, and counts only for whoever asks in it.
    """
    handoff = store.best_handoff(session, besides=sides - {session})
    summary = store.record(handoff.id) if handoff else None
    is_own = handoff is not None and handoff.session == session
    source = session if is_own else store.latest_session(besides=sides | {session}) or session
    return Resumption(
        handoff,
        page_of(summary) if summary else None,
        store.request_before(handoff) if handoff else None,
        store.latest_messages(source, _RECENT),
    )
