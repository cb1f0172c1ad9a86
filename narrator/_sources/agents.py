"""The agents whose logs can be read. A new one is a module and a row here."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

from dsh_bridge import session as dsh
from dsh_bridge.home import dsh_home
from dsh_bridge.session import Json, LogError, Session, StoredSession, loads, open_lines
from narrator._sources import atif, claude_code, codex

_FIRST_LINES = 100  # a log may open with kinds of record that are newer than this reader


class Store(Protocol):
    """Where an agent keeps its sessions. A module can be one."""

    def list_sessions(self, home: Path) -> list[StoredSession]: ...
    def find_session(self, home: Path, id_or_prefix: str) -> Path: ...
    def latest_session(self, home: Path, cwd: Path) -> Path: ...


class Agent(NamedTuple):
    recognises: Callable[[Json], bool]  # whether a record can only be from its logs
    read: Callable[[Path], Session]
    home: Callable[[], Path]
    store: Store


AGENTS = {
    "dsh": Agent(lambda record: record.get("type") == "session", dsh.read_session, dsh_home, dsh),
    "claude-code": Agent(
        claude_code.recognises, claude_code.read, claude_code.home, claude_code.SHELF
    ),
    "codex": Agent(codex.recognises, codex.read, codex.home, codex.SHELF),
}


def read(path: Path) -> Session:
    """The session in a file, which is known by its content. Raises `LogError`."""
    return _reader_of(path)(path)


def _reader_of(path: Path) -> Callable[[Path], Session]:
    """dsh's takes the rest: folders, ZIPs and pipes, and it says why a file is no log."""
    with suppress(LogError, OSError):
        if path.is_file():
            with open_lines(path) as lines:
                for number, line in islice(lines, _FIRST_LINES):
                    if number == 1 and line.startswith(b"PK"):
                        return dsh.read_session
                    if agent := _writer_of(line):
                        return agent.read
            if atif.is_trajectory(path):
                return atif.read
    return dsh.read_session


def _writer_of(line: bytes) -> Agent | None:
    with suppress(ValueError):
        if line.startswith(b"{") and isinstance(record := loads(line), dict):
            return next((agent for agent in AGENTS.values() if agent.recognises(record)), None)
    return None
