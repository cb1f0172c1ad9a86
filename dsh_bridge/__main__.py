"""The sidecar process. The shim starts it as `python -m dsh_bridge`."""

import faulthandler

import anyio

from dsh_bridge._runtime.bootstrap import end_process_tree, lead_process_tree
from dsh_bridge._sidecar import Sidecar
from dsh_bridge._stdio import StdioWire

_STALL_SECONDS = 120.0


async def _exit_if_stalled() -> None:
    """A blocked event loop would hang every later command, and could outlive dsh.

    faulthandler's timer fires even while a runaway regular expression holds the interpreter lock.
    """
    while True:
        faulthandler.dump_traceback_later(_STALL_SECONDS, exit=True)
        await anyio.sleep(_STALL_SECONDS / 20)


async def _serve() -> None:
    wire = StdioWire(give_up=end_process_tree)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_exit_if_stalled)
        await Sidecar(wire).serve()
        end_process_tree()  # a cancelled command's worker thread may still be computing


if __name__ == "__main__":
    lead_process_tree()
    anyio.run(_serve)
