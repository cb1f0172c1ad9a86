"""The agents whose logs can be read. A new one is a module and a row here."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Protocol, cast

from dsh_bridge.session import Json, LogError, Session, StoredSession, loads, open_lines
from narrator._sources import dsh

AGENTS = {"dsh": "dsh", "claude-code": "claude_code", "codex": "codex"}  # and their modules

_FIRST_LINES = 100  # a log may open with kinds of record that are newer than this reader


class SessionStore(Protocol):
    def list_sessions(self, home: Path) -> list[StoredSession]: ...
    def find_session(self, home: Path, id_or_prefix: str) -> Path: ...
    def latest_session(self, home: Path, cwd: Path) -> Path: ...


class AgentModule(Protocol):
    STORE: SessionStore

    def home(self) -> Path: ...
    def read(self, path: Path) -> Session: ...
    def recognises(self, record: Json) -> bool:
        """Whether the record can only be from this agent's logs."""


def module_of(agent: str) -> AgentModule:
    """Imported when it is first needed, so that a report waits for no other agent's reader."""
    return cast(AgentModule, import_module(f"{__package__}.{AGENTS[agent]}"))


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
                        return dsh.read
                    if writer := _writer_of(line):
                        return writer.read
            from narrator._sources import atif

            if atif.is_trajectory(path):
                return atif.read
    return dsh.read


def _writer_of(line: bytes) -> AgentModule | None:
    with suppress(ValueError):
        if line.startswith(b"{") and isinstance(record := loads(line), dict):
            return next((each for each in map(module_of, AGENTS) if each.recognises(record)), None)
    return None
