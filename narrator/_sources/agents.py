"""The agents whose logs can be read. A new one is a module and a row here."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dsh_bridge.session import Json, LogError, Session, loads, open_lines, read_session
from narrator._sources import atif, claude_code, codex

_FIRST_LINES = 100  # a log may open with kinds of record that are newer than this reader


class Agent(NamedTuple):
    recognises: Callable[[Json], bool]  # whether a record can only be from its logs
    read: Callable[[Path], Session]


AGENTS = {
    "dsh": Agent(lambda record: record.get("type") == "session", read_session),
    "claude-code": Agent(claude_code.recognises, claude_code.read),
    "codex": Agent(codex.recognises, codex.read),
}


def read(path: Path) -> Session:
    """The session in a file, which is known by its content. Raises `LogError`."""
    return _reader_of(path)(path)


def _reader_of(path: Path) -> Callable[[Path], Session]:
    """dsh's takes the rest: folders, ZIPs and pipes, and it says why a file is no log."""
    with suppress(LogError, OSError):
        if path.is_file():
            with open_lines(path) as lines:
                for _, line in islice(lines, _FIRST_LINES):
                    if line.startswith(b"PK"):
                        return read_session
                    if agent := _writer_of(line):
                        return agent.read
            if atif.is_trajectory(path):
                return atif.read
    return read_session


def _writer_of(line: bytes) -> Agent | None:
    with suppress(ValueError):
        if line.startswith(b"{") and isinstance(record := loads(line), dict):
            return next((agent for agent in AGENTS.values() if agent.recognises(record)), None)
    return None
