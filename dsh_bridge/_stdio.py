"""The wire: this process's standard input and output, moved out of everyone else's reach."""

import asyncio
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import anyio
from anyio.abc import ObjectStream

from dsh_bridge._peer import MAX_FRAME_BYTES

_GRACE_SECONDS = 3


class StdioWire(ObjectStream[bytes]):
    """Make it before any plugin is imported: from then on a stray `print` goes to stderr.

    `give_up` is called, from another thread, if the process is still alive a few seconds after
    its input has ended.
    """

    def __init__(self, give_up: Callable[[], object]) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._write(b"\n")  # ends whatever a `sitecustomize` has printed

        # Unbounded, so that the reader sees the end of input even if the event loop is blocked.
        # Little can pile up: all that is large comes a page at a time, when asked for.
        self._arrivals, self._frames = anyio.create_memory_object_stream[bytes](math.inf)
        # A blocked read cannot be cancelled on every system; a daemon thread need not be.
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, args=[loop, give_up], daemon=True).start()

    async def receive(self) -> bytes:
        return await self._frames.receive()

    async def send(self, item: bytes) -> None:
        # It can wait for dsh to read, but then no handler could get anywhere either.
        self._write(item)

    async def send_eof(self) -> None:
        self._output.close()

    async def aclose(self) -> None:
        self._frames.close()

    def _write(self, frame: bytes) -> None:
        self._output.write(frame)
        self._output.flush()

    def _read(self, loop: asyncio.AbstractEventLoop, give_up: Callable[[], object]) -> None:
        with suppress(OSError):
            # A line with no end was cut off or is over the limit. Neither leaves a usable wire.
            while (line := self._input.readline(MAX_FRAME_BYTES)).endswith(b"\n"):
                loop.call_soon_threadsafe(self._arrivals.send_nowait, line)
        loop.call_soon_threadsafe(self._arrivals.close)
        time.sleep(_GRACE_SECONDS)
        give_up()
