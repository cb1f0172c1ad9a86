"""From dsh's logs into the store.

Nothing is ever handed to us. Each capture reads the log from the stored cursor, so it makes no
difference whether it is the first try, a retry, or the first after a crash.
"""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import partial

import anyio

from companions.memory._model import Author, Cursor, HandoffPoint, Record, StoredItem, make_id
from companions.memory._project import ProjectMemory
from companions.memory._store import MemoryStore
from dsh_bridge import Invocation, SessionOutline
from dsh_bridge.kit import Refusal
from dsh_bridge.session import Compaction, LogError, Message, Reply, Speaker
from dsh_bridge.session.stretches import Bookmark, Landmark, LogStretch

Progress = Callable[[int, int], Awaitable[None]]


async def capture(call: Invocation, project: ProjectMemory, session: str) -> bool:
    """Store what is new in a session. False if it is one that memory leaves alone."""
    try:
        if not _is_chosen(call, outline := await call.sessions.outline(session)):
            return False
        async with knowing_secrets(call, project):
            if outline.has_subagents:  # a reply may repeat what only one of them saw named
                await _visit(call, project, await call.sessions.subagent_revisions(session))
            await _read_on(call, project, session, is_chosen=True)
    except LogError as error:
        raise Refusal("log.unreadable", code=error.problem.name) from None
    return True


async def sweep(call: Invocation, project: ProjectMemory, progress: Progress | None = None) -> None:
    """Read each session of the project that has changed, whether or not anyone has it open."""
    async with knowing_secrets(call, project):
        revisions = await call.sessions.revisions(call.workspace, with_subagents=True)
        await _visit(call, project, revisions, progress)
    project.swept = True


async def save_summary(call: Invocation, project: ProjectMemory, summary: str) -> None:
    """Store a summary that dsh has yet to accept, under the id that its event will have."""
    session, now = call.session_id, time.time_ns() // 10**6

    def save(store: MemoryStore) -> None:
        point = store.latest_handoff(session)
        if point is None or point.applied:  # a compactor that logs no start
            seq = cursor.seq + 1 if (cursor := store.cursor(session)) else 0
            point = HandoffPoint(make_id(session, seq), session, seq, now)
        record = Record(point.id, session, point.seq, now, Author.SUMMARY, summary)
        store.save(project.secrets.hide_in([point, record]))

    async with project.capturing:
        await project.use(save)


@asynccontextmanager
async def knowing_secrets(call: Invocation, project: ProjectMemory) -> AsyncIterator[None]:
    """Learn again what an earlier process knew. Afterwards take new secrets out of the records."""
    secrets = project.secrets
    relearn = partial(project.use, secrets.relearn)
    try:
        async with project.capturing:
            await project.use(secrets.learn_saved_keys, call.home)
            for seen in await project.use(secrets.to_relearn):
                try:
                    await call.sessions.follow(seen.session, relearn, seen.after, seen.last)
                    secrets.sightings.add(seen)
                except LogError:  # it has been deleted, and another log may name the same values
                    await project.use(MemoryStore.study_again, seen.session)
                    project.swept = False
        yield
    finally:
        if secrets.has_news:
            with anyio.CancelScope(shield=True):
                await project.use(secrets.scrub)


async def _visit(
    call: Invocation,
    project: ProjectMemory,
    revisions: Mapping[str, str],
    progress: Progress | None = None,
) -> None:
    presets = sorted(call.settings["presets"])  # another choice is a reason to look again
    seen = await project.use(MemoryStore.visited) | project.unreadable
    current = {session: f"{revision} {presets}" for session, revision in revisions.items()}
    changed = [session for session in current if seen.get(session) != current[session]]
    for done, session in enumerate(changed):
        if progress and len(changed) > 1:
            await progress(done, len(changed))
        try:
            is_chosen = _is_chosen(call, await call.sessions.outline(session))
            await _read_on(call, project, session, is_chosen)
        except LogError:  # one bad log must not keep the others out
            project.unreadable[session] = current[session]
        else:
            project.unreadable.pop(session, None)
            await project.use(MemoryStore.mark_visited, session, current[session])


def _is_chosen(call: Invocation, outline: SessionOutline) -> bool:
    """In a subagent's session no person speaks, and nobody is shown the replies."""
    presets = [name.strip() for name in call.settings["presets"] if name.strip()]
    return not outline.is_subagent and (not presets or outline.preset in presets)


async def _read_on(call: Invocation, project: ProjectMemory, session: str, is_chosen: bool) -> None:
    """Any session is studied for its secrets. Only a chosen one is stored."""

    def start(store: MemoryStore) -> Bookmark | None:
        studied, stored = store.studied(session), store.cursor(session)
        if is_chosen and studied:
            return min(studied, Bookmark(stored.seq, stored.time)) if stored else None
        return studied

    def take(store: MemoryStore, stretches: list[LogStretch]) -> None:
        project.secrets.study(store, session, stretches)
        landmarks = {each.last: each.landmark for each in stretches if each.landmark}
        if landmarks and is_chosen:
            copies: list[StoredItem] = []  # a fork's past has the same ids, and is its parent's
            own: list[StoredItem] = [Cursor(session, *max(landmarks))]
            for at, mark in landmarks.items():
                items = _items(mark.inherited_from or session, at, mark)
                (copies if mark.inherited_from else own).extend(items)
            store.save(project.secrets.hide_in(copies), borrowed=True)
            store.save(project.secrets.hide_in(own))
        if landmarks:
            store.mark_studied(session, max(landmarks))

    async with project.capturing:
        await call.sessions.follow(session, partial(project.use, take), await project.use(start))


def _items(session: str, at: Bookmark, mark: Landmark) -> Iterator[StoredItem]:
    """Not yet redacted. The id comes from dsh's own, so nothing is stored twice."""
    message = mark.message_id or f"{session} {at.seq}"
    id_ = make_id(mark.compaction_id) if mark.compaction_id else make_id(message, at.time)
    if mark.is_compaction:
        yield HandoffPoint(id_, session, *at, applied=isinstance(mark.step, Compaction))
    match mark.step:
        case Message(speaker=Speaker.USER, text=text) if text.strip():
            yield Record(id_, session, *at, Author.USER, text)
        case Reply(text=text) if text.strip():
            yield Record(id_, session, *at, Author.ASSISTANT, text)
        case Compaction(summary=text) if text.strip():
            yield Record(id_, session, *at, Author.SUMMARY, text)
