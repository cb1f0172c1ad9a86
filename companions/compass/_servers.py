"""Dev servers: processes that run in the workspace and listen on a TCP port."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class DevServer:
    """It has no command line, which can hold a secret."""

    ports: tuple[int, ...]
    name: str
    pid: int


def find_servers(workspace: Path) -> tuple[DevServer, ...]:
    """From the system's tables. No port is connected to."""
    import psutil

    workspace = workspace.resolve()
    dsh = {parent.pid for parent in psutil.Process().parents()}  # often started in the workspace
    servers = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):  # it has ended, or is another user's
            if process.pid not in dsh and Path(process.cwd()).is_relative_to(workspace):
                sockets = process.net_connections("tcp")
                if ports := {s.laddr[1] for s in sockets if s.status == "LISTEN" and s.laddr}:
                    servers.append(DevServer(tuple(sorted(ports)), process.name(), process.pid))
    return tuple(sorted(servers))
