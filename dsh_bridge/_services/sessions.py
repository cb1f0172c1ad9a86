"""Reading sessions from inside dsh."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from dsh_bridge._errors import HostError
from dsh_bridge._services.channel import Channel, HostService
from dsh_bridge.session import (
    LogError,
    Problem,
    Session,
    SessionBuilder,
    TodoList,
    ToolCall,
    TurnStart,
    Usage,
    read_steps,
    with_kept_changes,
)
from dsh_bridge.session._fields import count, is_subagent, moment, usage
from dsh_bridge.session._json import Json
from dsh_bridge.session._subagents import Relatives
from dsh_bridge.session.requests import Call, RequestBuilder
from dsh_bridge.session.stretches import LANDMARK_EVENTS, Bookmark, LogStretch, bookmark, stretches

_S = TypeVar("_S", TurnStart, TodoList, ToolCall)

_EVENTS = {TurnStart: "turn/start", TodoList: "todo/write", ToolCall: "tool/call"}
_STARTS_SUBAGENT = ("subagent/catalog", "tool-workflow/agent-start")
_PROBLEMS = {
    "NOT_FOUND": Problem.NOT_FOUND,
    "FRAME_TOO_LARGE": Problem.EVENT_TOO_BIG,
    "TOO_DEEP": Problem.TOO_DEEP,
}


@dataclass(frozen=True)
class RawLog:
    header: dict[str, Any]
    inherited: int | None  # how many events a fork took over from its parent
    pages: AsyncIterator[list[dict[str, Any]]]
    running: bool = False  # the agent is at work in it


class SessionOutline(NamedTuple):
    created_at: int
    preset: str  # the one that was chosen last
    is_subagent: bool
    has_subagents: bool


class RequestSize(NamedTuple):
    turn: int
    usage: Usage
    after_cut: bool  # the context was compacted or pruned since the request before


@dataclass
class _PartlyRead:
    """A log as far as it has been read."""

    builder: SessionBuilder
    events: int = 0
    last: Json | None = None
    revision: str | None = None


class SessionCache:
    """What `Sessions.read` has read of the last `most` sessions and their subagents, in memory."""

    def __init__(self, most: int = 8) -> None:
        self._most = most
        self._trees: dict[str, dict[str, _PartlyRead]] = {}

    def _readings(self, root: str) -> dict[str, _PartlyRead]:
        readings = self._trees[root] = self._trees.pop(root, {})
        if len(self._trees) > self._most:
            del self._trees[next(iter(self._trees))]
        return readings


class Sessions(HostService):
    def __init__(self, channel: Channel, home: Path) -> None:
        super().__init__(channel)
        self._home = home

    async def ids(self, workspace: Path | None = None) -> list[str]:
        """The id of every session, or of those in one directory, newest first."""
        headers = await self._channel.call("sessions/list")
        return [h["id"] for h in headers if workspace in (None, Path(h.get("cwd") or ""))]

    async def revisions(self, workspace: Path, *, with_subagents: bool = False) -> dict[str, str]:
        """For each session in a directory, by id, a token that changes whenever its log does.

        No log is read, so this is the quick way to find what has changed since you last looked.
        `with_subagents` puts theirs first, in whichever directory they work.
        """
        found = await self._channel.call("sessions/revisions")
        own = {s["id"]: s["revision"] for s in found if workspace == Path(s.get("cwd") or "")}
        return _descendants(found, list(own)) | own if with_subagents else own

    async def subagent_revisions(self, session_id: str) -> dict[str, str]:
        """The same for one session's subagents, and theirs."""
        return _descendants(await self._channel.call("sessions/revisions"), [session_id])

    async def read(
        self, session_id: str | None = None, *, cache: SessionCache | None = None
    ) -> Session:
        """A session, by default the current one, with its subagents. Raises `LogError`.

        With a `cache`, dsh is asked only for what was logged since the last reading.
        """
        if cache is None:
            return await self._with_relatives(await self._read_one(session_id), self._read_one)
        session_id = session_id or self._channel.session_id
        readings = cache._readings(session_id)
        root = await self._read_on(session_id, readings)
        # To open a subagent's log that has not changed, dsh might read all of its file.
        revisions = await self.subagent_revisions(session_id) if len(readings) > 1 else {}
        return await self._with_relatives(
            root, lambda child: self._read_on(child, readings, revisions.get(child))
        )

    async def read_with_requests(self) -> tuple[Session, list[Call]]:
        """The current session, and every request that its agent made, from one reading."""
        async with self.log() as log:
            requests = RequestBuilder(log.header)
            session = await _build(log, requests.add)
        return await self._with_relatives(session, self._read_one), requests.calls

    async def outline(self, session_id: str | None = None) -> SessionOutline:
        header, events = await self._select(session_id, "agent-preset/selected", *_STARTS_SUBAGENT)
        choices = [event["data"] for event in events if event["type"] not in _STARTS_SUBAGENT]
        return SessionOutline(
            created_at=moment(header.get("createdAt")),
            preset=[header, *choices][-1].get("agentPreset", ""),
            is_subagent=is_subagent(header),
            has_subagents=len(events) > len(choices),
        )

    async def latest(self, kind: type[_S], most: int) -> list[_S]:
        """The current session's last steps of one kind. A tool's call comes without its result."""
        header, events = await self._select(None, _EVENTS[kind], last=most)
        return [step for step in read_steps(header, events) if isinstance(step, kind)]

    async def request_sizes(self, turns: int, most: int) -> list[RequestSize]:
        """Of the answered requests in the current session's last turns, where usage is reported."""
        start = next((step.seq for step in await self.latest(TurnStart, turns)), 0)
        types = ("assistant/message", "compaction/summary", "compaction/prune")
        sizes, after_cut = [], False
        for event in (await self._select(None, *types, start=start, last=most))[1]:
            if event["type"] != "assistant/message":
                after_cut = True
            elif (used := usage(event["data"].get("usage"))).prompt:
                sizes.append(RequestSize(event["data"]["turn"], used, after_cut))
                after_cut = False
        return sizes

    async def compacted_tokens(self) -> list[int]:
        """For each compaction of the current session, the tokens that its summary replaced."""
        _, events = await self._select(None, "compaction/summary")
        return [count(event["data"].get("shadowedTokenCount")) for event in events]

    async def follow(
        self,
        session_id: str,
        take: Callable[[list[LogStretch]], Awaitable[object]],
        after: Bookmark | None = None,
        until: Bookmark | None = None,
    ) -> None:
        """Hand `take` a session's own log, about a megabyte at a time. It is all on dsh's disk.

        If the log no longer has `after`, it is read from its start; without `until`, to its end.
        """
        async with self.log(session_id, start=after.seq if after else 0, saved=True) as log:
            events: list[Json] = await anext(log.pages, [])
            if after is None or (events and bookmark(events.pop(0)) == after):
                return await _follow(log, events, take, after, until)
        return await self.follow(session_id, take, until=until)

    @asynccontextmanager
    async def log(
        self,
        session_id: str | None = None,
        *,
        start: int = 0,
        types: Sequence[str] | None = None,
        last: int | None = None,
        saved: bool = False,
    ) -> AsyncIterator[RawLog]:
        """One session's events as dsh holds them, for the readers in `dsh_bridge.session`.

        Args:
            start: The first `seq`.
            types: Only events of these types.
            last: Only so many, from the end.
            saved: First have dsh write the events to disk. Before you store a cursor this is a
                must: after a crash, dsh gives an unsaved event's `seq` to another.
        """
        wanted = {
            "sessionId": session_id or self._channel.session_id,
            "start": start,
            "types": types,
        }
        try:
            log = await self._channel.call("sessions/open", **wanted, last=last, saved=saved)
            async with self._channel.pages(log["cursor"]) as pages:
                yield RawLog(log["header"], log.get("inherited"), pages, log.get("running", False))
        except HostError as error:
            raise LogError(_PROBLEMS.get(error.code, Problem.UNREADABLE), error.code) from error

    async def _select(
        self, session_id: str | None, *types: str, start: int = 0, last: int | None = None
    ) -> tuple[Json, list[Json]]:
        async with self.log(session_id, types=types, start=start, last=last) as log:
            return log.header, [event async for page in log.pages for event in page]

    async def _read_one(self, session_id: str | None) -> Session:
        async with self.log(session_id) as log:
            return await _build(log)

    async def _read_on(
        self, session_id: str, readings: dict[str, _PartlyRead], revision: str | None = None
    ) -> Session:
        """What a cancelled call has read is kept, and two calls may read at once."""
        reading = readings.get(session_id)
        if reading and revision and reading.revision == revision:
            return reading.builder.build()
        position, last = (reading.events, reading.last) if reading else (0, None)
        async with self.log(session_id, start=max(position - 1, 0)) as log:
            events: list[Json] | None = await anext(log.pages, [])
            if last is None or (events and events.pop(0) == last):
                reading = reading or _PartlyRead(SessionBuilder(log.header, log.inherited))
                readings[session_id] = reading
                while events is not None:
                    for event in events[reading.events - position :]:
                        reading.builder.add(event)
                        reading.events, reading.last = reading.events + 1, event
                    position += len(events)
                    events = await anext(log.pages, None)
                reading.revision = revision
                return replace(reading.builder.build(), running=log.running)
        readings.pop(session_id, None)  # it is no longer the log that was read
        return await self._read_on(session_id, readings, revision)

    async def _with_relatives(
        self, root: Session, read: Callable[[str], Awaitable[Session]]
    ) -> Session:
        relatives = Relatives(root)
        for wanted in relatives.wanted():
            with suppress(LogError):
                relatives.add(wanted, await read(wanted))
        return with_kept_changes(relatives.tree(), self._home)


def _descendants(headers: list[Json], parents: list[str]) -> dict[str, str]:
    children: dict[object, dict[str, str]] = defaultdict(dict)
    for header in filter(is_subagent, headers):
        children[header.get("parentSession")][header["id"]] = header["revision"]
    found: dict[str, str] = {}
    while parents:
        found |= (more := children.pop(parents.pop(), {}))
        parents += more
    return found


async def _build(log: RawLog, *observers: Callable[[Json], None]) -> Session:
    builder = SessionBuilder(log.header, log.inherited)
    async for events in log.pages:
        for event in events:
            for add in (builder.add, *observers):
                add(event)
    return replace(builder.build(), running=log.running)


async def _follow(
    log: RawLog,
    events: list[Json],
    take: Callable[[list[LogStretch]], Awaitable[object]],
    after: Bookmark | None,
    until: Bookmark | None,
) -> None:
    """`events` and the pages after them, cut again at landmarks."""
    while True:
        end = next((n for n, event in enumerate(events, 1) if bookmark(event) == until), 0)
        if (page := None if end else await anext(log.pages, None)) is None:
            end = end or len(events)
        else:
            ends = (n for n, event in enumerate(events, 1) if event["type"] in LANDMARK_EVENTS)
            end = max(ends, default=0)
        if end:
            await take(list(stretches(log.header, log.inherited or 0, events[:end], after)))
            after = bookmark(events[end - 1])
        if page is None:
            return
        events = events[end:] + page
