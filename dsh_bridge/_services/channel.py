"""Calls into dsh on behalf of one invocation."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import anyio

from dsh_bridge._errors import BridgeError

if TYPE_CHECKING:  # reading a log from disk should not pay for importing jsonrpcserver
    from dsh_bridge._peer import Peer


@dataclass(frozen=True)
class Channel:
    peer: "Peer"
    handle: int
    session_id: str
    command_id: str = ""  # dsh's, if it is a command that runs

    async def call(self, method: str, /, **params: object) -> Any:
        return await self.peer.request(method, handle=self.handle, **params)

    async def notify(self, method: str, /, **params: object) -> None:
        await self.peer.notify(method, handle=self.handle, **params)

    @asynccontextmanager
    async def pages(self, cursor: int) -> AsyncIterator[AsyncIterator[list[Any]]]:
        """Pull a cursor's pages. Leaving early closes it, which stops the work behind it."""
        done = False

        async def pull() -> AsyncGenerator[list[Any]]:
            nonlocal done
            while not done:
                page = await self.call("cursor/next", cursor=cursor)
                done = page["done"]
                yield page["items"]

        try:
            async with aclosing(pull()) as pages:
                yield pages
        finally:
            if not done:
                with anyio.move_on_after(1, shield=True), suppress(BridgeError):
                    await self.call("cursor/close", cursor=cursor)


class HostService:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
