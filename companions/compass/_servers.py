"""Dev servers: processes that run in the workspace and listen on a TCP port."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dsh_bridge.session import is_same_place


@dataclass(frozen=True, order=True)
class DevServer:
    """It has no command line, which can hold a secret."""

    ports: tuple[int, ...]
    name: str
    pid: int


def find_servers(workspace: Path) -> tuple[DevServer, ...]:
    """From the system's tables. No port is connected to."""
    import psutil

    dsh = {parent.pid for parent in psutil.Process().parents()}  # often started in the workspace
    servers = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):  # it has ended, or is another user's
            if process.pid not in dsh and _lies_in(process.cwd(), workspace):
                sockets = process.net_connections("tcp")
                if ports := {s.laddr[1] for s in sockets if s.status == "LISTEN" and s.laddr}:
                    servers.append(DevServer(tuple(sorted(ports)), process.name(), process.pid))
    return tuple(sorted(servers))


def _lies_in(directory: str, workspace: Path) -> bool:
    """However each is spelt: Windows keeps the name that a process was given, junction and all."""
    folders = (directory, *Path(directory).parents)
    return any(is_same_place(str(folder), str(workspace)) for folder in folders)
