"""Reading sessions from inside dsh."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dsh_bridge._errors import HostError
from dsh_bridge._services.channel import HostService
from dsh_bridge.session import LogError, Problem, Session, SessionBuilder
from dsh_bridge.session._subagents import Relatives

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


class Sessions(HostService):
    async def ids(self, workspace: Path | None = None) -> list[str]:
        """The id of every session, or of those in one directory, newest first."""
        headers = await self._channel.call("sessions/list")
        return [h["id"] for h in headers if workspace in (None, Path(h.get("cwd") or ""))]

    async def revisions(self, workspace: Path) -> dict[str, str]:
        """For each session in a directory, by id, a token that changes whenever its log does.

        No log is read, so this is the quick way to find what has changed since you last looked.
        """
        found = await self._channel.call("sessions/revisions")
        return {s["id"]: s["revision"] for s in found if workspace == Path(s.get("cwd") or "")}

    async def read(self, session_id: str | None = None) -> Session:
        """A session, by default the current one, with its subagents. Raises `LogError`."""
        relatives = Relatives(await self._read_one(session_id or self._channel.session_id))
        for wanted in relatives.wanted():
            with suppress(LogError):
                relatives.add(wanted, await self._read_one(wanted))
        return relatives.tree()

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

    async def _read_one(self, session_id: str) -> Session:
        async with self.log(session_id) as log:
            builder = SessionBuilder(log.header, log.inherited)
            async for events in log.pages:
                for event in events:
                    builder.add(event)
        return replace(builder.build(), running=log.running)
