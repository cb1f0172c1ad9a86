"""The hand-off documents that were named. No name is guessed, and no content is read."""

from enum import StrEnum
from itertools import islice
from pathlib import Path

_MOST_FILES = 10_000


class DocumentState(StrEnum):
    CURRENT = "current"
    STALE = "stale"  # older than the session, so it cannot tell of it
    OVERTAKEN = "overtaken"  # the narrator's, and the agent has worked on since
    EMPTY = "empty"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    OUTSIDE = "outside"  # of the workspace, where the model may not look


UNSEEN = (DocumentState.UNREADABLE, DocumentState.OUTSIDE)


def document_state(name: str, workspace: Path, since: float, confined: bool) -> DocumentState:
    """A folder stands for the newest file below it. `since` is the session's start, in seconds."""
    try:
        path = workspace / Path(name).expanduser()
        # Merely resolving `\\host\share` would have Windows sign in to that host.
        if confined and path.drive.lower() != workspace.drive.lower():
            return DocumentState.OUTSIDE
        path = path.resolve()
        if confined and not path.is_relative_to(workspace.resolve()):
            return DocumentState.OUTSIDE
        inside = filter(Path.is_file, islice(path.rglob("*"), _MOST_FILES))
        files = inside if path.is_dir() else [path]
        written = [stat.st_mtime for stat in map(Path.stat, files) if stat.st_size]
    except (FileNotFoundError, NotADirectoryError):
        return DocumentState.MISSING
    except (OSError, ValueError, RuntimeError):  # also a NUL, a loop of links or an unknown ~user
        return DocumentState.UNREADABLE
    if not written:
        return DocumentState.EMPTY
    return DocumentState.CURRENT if max(written) >= since else DocumentState.STALE
