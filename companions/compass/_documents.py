"""The hand-off documents that were named. No name is guessed, and no content is read."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

_MOST_FILES = 10_000


class State(StrEnum):
    CURRENT = "current"
    STALE = "stale"  # older than the session, so it cannot tell of it
    OVERTAKEN = "overtaken"  # the narrator's, and the agent has worked on since
    EMPTY = "empty"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    OUTSIDE = "outside"  # of the workspace, where the model may not look


@dataclass(frozen=True)
class Document:
    name: str
    state: State


def check_document(name: str, workspace: Path, since: float, *, confined: bool) -> Document:
    """A folder stands for the newest file below it. `since` is the session's start, in seconds."""
    try:
        path = (workspace / Path(name).expanduser()).resolve()
        if confined and not path.is_relative_to(workspace.resolve()):
            return Document(name, State.OUTSIDE)
        inside = filter(Path.is_file, islice(path.rglob("*"), _MOST_FILES))
        files = inside if path.is_dir() else [path]
        written = [stat.st_mtime for stat in map(Path.stat, files) if stat.st_size]
    except (FileNotFoundError, NotADirectoryError):
        return Document(name, State.MISSING)
    except (OSError, ValueError, RuntimeError):  # also a NUL, a loop of links or an unknown ~user
        return Document(name, State.UNREADABLE)
    if not written:
        return Document(name, State.EMPTY)
    return Document(name, State.CURRENT if max(written) >= since else State.STALE)
