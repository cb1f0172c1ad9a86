"""The wire: this process's standard input and output, moved out of everyone else's reach."""

import os
import sys
import threading
import time
from contextlib import suppress

import anyio
from anyio.abc import ObjectStream

from dsh_bridge._peer import MAX_FRAME_BYTES

_GRACE_SECONDS = 3


class StdioWire(ObjectStream[bytes]):
    """Make it before any plugin is imported: from then on a stray `print` goes to stderr."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

        self._arrivals, self._frames = anyio.create_memory_object_stream[bytes](4)
        self._one_writer = anyio.CapacityLimiter(1)
        # A blocked read cannot be cancelled on every system; a daemon thread need not be.
        token = anyio.lowlevel.current_token()
        threading.Thread(target=self._read, args=[token], daemon=True).start()

    async def receive(self) -> bytes:
        return await self._frames.receive()

    async def send(self, item: bytes) -> None:
        await anyio.to_thread.run_sync(self._write, item, limiter=self._one_writer)

    async def send_eof(self) -> None:
        self._output.close()

    async def aclose(self) -> None:
        self._frames.close()

    def _write(self, frame: bytes) -> None:
        self._output.write(frame)
        self._output.flush()

    def _read(self, token: anyio.lowlevel.EventLoopToken) -> None:
        with suppress(OSError, anyio.BrokenResourceError, anyio.RunFinishedError):
            # A line with no end was cut off or is over the limit. Neither leaves a usable wire.
            while (line := self._input.readline(MAX_FRAME_BYTES)).endswith(b"\n"):
                anyio.from_thread.run(self._arrivals.send, line, token=token)
        threading.Thread(target=_exit_after_grace, daemon=True).start()
        with suppress(anyio.RunFinishedError):
            anyio.from_thread.run_sync(self._arrivals.close, token=token)


def _exit_after_grace() -> None:
    """A plugin that blocks the event loop must not keep this process alive after dsh."""
    time.sleep(_GRACE_SECONDS)
    os._exit(1)
