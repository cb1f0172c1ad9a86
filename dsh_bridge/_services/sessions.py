"""Reading sessions from inside dsh."""

from contextlib import suppress

from dsh_bridge._errors import HostError
from dsh_bridge._services.channel import Channel
from dsh_bridge.session import (
    LogError,
    Problem,
    Session,
    SessionBuilder,
    Subagent,
    link_subagents,
)

_PROBLEMS = {
    "NOT_FOUND": Problem.NOT_FOUND,
    "FRAME_TOO_LARGE": Problem.EVENT_TOO_BIG,
    "TOO_DEEP": Problem.TOO_DEEP,
}


class Sessions:
    def __init__(self, channel: Channel, current: str) -> None:
        self._channel = channel
        self._current = current

    async def ids(self) -> list[str]:
        """Every session's id, newest first."""
        return [header["id"] for header in await self._channel.call("sessions/list")]

    async def read(self, session_id: str | None = None) -> Session:
        """A session, by default the current one, with its subagents. Raises `LogError`."""
        root = await self._read_one(session_id or self._current)
        found: dict[str, Session] = {}
        tried, wanted = {root.id}, _children(root)
        while wanted:
            child_id = wanted.pop()
            if child_id not in tried:
                tried.add(child_id)
                with suppress(LogError):  # it stays in the tree, marked as missing
                    found[child_id] = await self._read_one(child_id)
                    wanted += _children(found[child_id])
        return link_subagents(root, found)

    async def _read_one(self, session_id: str) -> Session:
        try:
            log = await self._channel.call("sessions/open", sessionId=session_id)
            async with self._channel.pages(log["cursor"]) as pages:
                builder = SessionBuilder(log["header"], log["inherited"])
                async for events in pages:
                    for event in events:
                        builder.add(event)
        except HostError as error:
            raise LogError(_PROBLEMS.get(error.code, Problem.UNREADABLE), error.code) from error
        return builder.build()


def _children(session: Session) -> list[str]:
    ids = (step.session_id for step in session.steps if isinstance(step, Subagent))
    return list(filter(None, ids))  # an old log does not name its children
