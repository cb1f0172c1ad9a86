"""From dsh's logs into the store.

Nothing is ever handed to us. Each capture reads the log from the stored cursor, so it makes no
difference whether it is the first try, a retry, or the first after a crash.
"""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial

import anyio

from companions.memory._events import REMEMBERED, STUDIED, Event, entries_in, make_id
from companions.memory._model import Cursor, Handoff, Record, Role
from companions.memory._project import Project
from companions.memory._store import Store
from dsh_bridge import Invocation
from dsh_bridge.session import LogError, read_steps
from dsh_bridge.session._fields import is_subagent

Progress = Callable[[int, int], Awaitable[None]]

_SESSIONS_TO_PRIME = 10


async def capture(call: Invocation, project: Project, session: str) -> bool:
    """Store what is new in a session. False if it is one that memory leaves alone."""
    async with _scrubbing(project):
        return await _capture(call, project, session)


@asynccontextmanager
async def _scrubbing(project: Project) -> AsyncIterator[None]:
    """Afterwards, even if cancelled, take newly learnt secrets out of every session's records."""

    def scrub(store: Store) -> None:
        store.rewrite(project.secrets.are_in, project.secrets.hide)
        project.secrets.has_news = False

    try:
        yield
    finally:
        if project.secrets.has_news:
            with anyio.CancelScope(shield=True):
                await project.use(scrub)


async def _capture(call: Invocation, project: Project, session: str) -> bool:
    if not await _is_chosen(call, session):
        return False
    async with project.capturing:
        cursor = await project.use(lambda store: store.cursor(session))
        if (start := await _first_new_seq(call, session, cursor)) is not None:
            await _prime(call, project, session)
            is_studied = start > 0 and project.studied.get(session) == cursor
            await _copy(call, project, session, start, study_from=start if is_studied else 0)
    return True


async def sweep(call: Invocation, project: Project, progress: Progress | None = None) -> None:
    """Capture each session of the project that has changed, whether or not anyone has it open."""
    presets = sorted(call.settings["presets"])  # another choice is a reason to look again
    found = await call.sessions.revisions(call.workspace)
    revisions = {session: f"{revision} {presets}" for session, revision in found.items()}
    seen = await project.use(Store.visited) | project.unreadable
    changed = [session for session in revisions if seen.get(session) != revisions[session]]
    async with _scrubbing(project):
        for done, session in enumerate(changed):
            if progress and len(changed) > 1:
                await progress(done, len(changed))
            await _visit(call, project, session, revisions[session])
    project.swept = True


async def _visit(call: Invocation, project: Project, session: str, revision: str) -> None:
    try:
        await _capture(call, project, session)
    except LogError:  # one bad log must not keep the others out
        project.unreadable[session] = revision
    else:
        project.unreadable.pop(session, None)
        await project.use(partial(Store.mark_visited, session=session, revision=revision))


async def save_summary(call: Invocation, project: Project, summary: str) -> None:
    """Store a summary that dsh has yet to accept, under the id that its event will have."""
    session, now = call.session_id, time.time_ns() // 10**6

    def save(store: Store) -> None:
        handoff = store.latest_handoff(session)
        if handoff is None or handoff.applied:  # a compactor that logs no start
            cursor = store.cursor(session)
            seq = cursor.seq + 1 if cursor else 0
            handoff = Handoff(make_id(session, seq), session, seq, now)
        (text,) = project.secrets.hide([summary])
        store.save([handoff, Record(handoff.id, session, handoff.seq, now, Role.SUMMARY, text)])

    async with project.capturing:
        if session not in project.studied:  # this process began while the model was writing
            await _prime(call, project, session)
            await _study(call, project, session)
        await project.use(save)


async def _is_chosen(call: Invocation, session: str) -> bool:
    async with call.sessions.log(session, types=["agent-preset/selected"]) as log:
        choices = [event["data"] async for page in log.pages for event in page]
    # In a subagent's session no person speaks, and nobody is shown the replies.
    if is_subagent(log.header):
        return False
    presets = [name.strip() for name in call.settings["presets"] if name.strip()]
    return not presets or [log.header, *choices][-1].get("agentPreset") in presets


async def _first_new_seq(call: Invocation, session: str, cursor: Cursor | None) -> int | None:
    events: list[Event] = []
    start = cursor.seq if cursor else 0
    async with call.sessions.log(session, start=start, types=REMEMBERED) as log:
        async for page in log.pages:
            events += page
            if len(events) > 1:
                break
    if cursor is None:
        return 0 if events else None
    if not events or _cursor_at(session, events[0]) != cursor:
        return 0  # the log was renumbered by an upgrade, or restored from a backup
    return cursor.seq + 1 if len(events) > 1 else None


async def _copy(
    call: Invocation, project: Project, session: str, start: int, study_from: int
) -> None:
    reading = call.sessions.log(session, start=study_from, types=REMEMBERED + STUDIED, saved=True)
    async with reading as log, aclosing(_batches(log.pages)) as batches:
        async for events in batches:
            save = partial(_save, project, log.header, log.inherited or 0, events, start)
            await project.use(save)


def _save(
    project: Project, header: Event, inherited: int, events: list[Event], start: int, store: Store
) -> None:
    session, secrets = header["id"], project.secrets
    steps = read_steps(header, events)
    if secrets.study(steps):
        store.mark_secrets(session)

    new = [event for event in events if event["seq"] >= start and event["type"] in REMEMBERED]
    if not new:
        return
    # A fork begins with its parent's events. They have the same ids, and are the parent's.
    parent = header.get("parentSession") or session
    if copies := [event for event in new if event["seq"] < inherited]:
        store.save(secrets.hide_in(entries_in(parent, copies, steps)), borrowed=True)
    own = secrets.hide_in(entries_in(session, new[len(copies) :], steps))
    cursor = _cursor_at(session, new[-1])
    store.save([*own, cursor])
    project.studied[session] = cursor


async def _prime(call: Invocation, project: Project, besides: str) -> None:
    """Learn again, from dsh's logs, the secrets that an earlier process knew."""
    if project.primed:
        return
    for session in await project.use(lambda s: s.sessions_with_secrets(_SESSIONS_TO_PRIME)):
        if session != besides:
            with suppress(LogError):
                await _study(call, project, session)
    project.primed = True


async def _study(call: Invocation, project: Project, session: str) -> None:
    def study(header: Event, events: list[Event], _: Store) -> None:
        project.secrets.study(read_steps(header, events))

    reading = call.sessions.log(session, types=REMEMBERED + STUDIED)
    async with reading as log, aclosing(_batches(log.pages)) as batches:
        async for events in batches:
            await project.use(partial(study, log.header, events))


async def _batches(pages: AsyncIterator[Sequence[Event]]) -> AsyncGenerator[list[Event]]:
    """Pages, cut again at messages so that a tool's call and its result stay together."""
    rest: list[Event] = []
    async for page in pages:
        rest += page
        cut = max((n + 1 for n, event in enumerate(rest) if event["type"] in REMEMBERED), default=0)
        if cut:
            yield rest[:cut]
            del rest[:cut]
    if rest:
        yield rest


def _cursor_at(session: str, event: Event) -> Cursor:
    return Cursor(session, event["seq"], int(event["time"]))
