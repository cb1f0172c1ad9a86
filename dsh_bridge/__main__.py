"""The sidecar process. The shim starts it as `python -m dsh_bridge`."""

import os

import anyio

from dsh_bridge._sidecar import Sidecar
from dsh_bridge._stdio import StdioWire


async def _serve() -> None:
    await Sidecar(StdioWire()).serve()
    os._exit(0)  # a worker thread whose command was cancelled may still be computing


if __name__ == "__main__":
    anyio.run(_serve)
