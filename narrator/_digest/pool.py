"""Reading sessions on every core. The workers end with the run, however it ends."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from narrator._digest.worker import SIZE_BYTES, Harvest, Job, framed

_BYTES_A_WORKER = 4_000_000  # fewer are read in the time that one takes to start
# -P: a file in the user's project must not be imported in the place of a library.
_COMMAND = [sys.executable, "-P", "-c", "from narrator._digest.worker import serve; serve()"]


async def read_all(jobs: Sequence[Job], on_done: Callable[[int], Awaitable[None]]) -> list[Harvest]:
    """In the order of `jobs`, whichever is done first."""
    sizes = [_size(job.source) for job in jobs]
    waiting = deque(sorted(range(len(jobs)), key=sizes.__getitem__, reverse=True))
    done: dict[int, Harvest] = {}
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}

    async def feed(worker: Process) -> None:
        assert worker.stdin
        assert worker.stdout
        answers, is_alive = BufferedByteReceiveStream(worker.stdout), True
        while waiting and is_alive:
            index = waiting.popleft()
            try:
                await worker.stdin.send(framed(jobs[index]))
                size = int.from_bytes(await answers.receive_exactly(SIZE_BYTES))
                done[index] = pickle.loads(await answers.receive_exactly(size))
            except (anyio.IncompleteRead, anyio.BrokenResourceError, ConnectionError):
                done[index], is_alive = jobs[index].unreadable("digest.worker-died"), False
            await on_done(len(done))

    async def keep_a_worker() -> None:
        while waiting:
            worker = await anyio.open_process(_COMMAND, stderr=subprocess.DEVNULL, env=environment)
            try:
                await feed(worker)
            finally:
                with suppress(ProcessLookupError):
                    worker.kill()
                with anyio.CancelScope(shield=True):
                    await worker.aclose()

    async with anyio.create_task_group() as tasks:
        for _ in range(min(_cores(), len(jobs), 1 + sum(sizes) // _BYTES_A_WORKER)):
            tasks.start_soon(keep_a_worker)
    return [done[index] for index in range(len(jobs))]


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def _size(source: str) -> int:
    try:
        return os.stat(source).st_size  # noqa: PTH116
    except (OSError, ValueError):  # an id
        return 0
