"""The sessions stored under a dsh home."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dsh_bridge.kit import Phrase, with_long_paths
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._fields import count, is_subagent
from dsh_bridge.session._layout import folder_name, log_in, project_name, subfolders
from dsh_bridge.session._rows import Rows
from dsh_bridge.session._text import plain
from dsh_bridge.session._vocabulary import NEWEST_FORMAT


@dataclass(frozen=True, slots=True)
class StoredSession:
    id: str
    title: str
    cwd: str
    updated_at: int  # epoch milliseconds
    size: int  # bytes on disk
    path: Path
    is_subagent: bool
    agent: str = "dsh"


def list_sessions(home: Path) -> list[StoredSession]:
    """Newest first. A log that cannot be read is listed under its folder's name."""
    return [_describe(log, status) for log, status in _newest_first(home)]


def latest_session(home: Path, cwd: str | os.PathLike[str]) -> Path:
    """The log of the newest session that a person had in `cwd`. Blank ones are passed over.

    One that cannot be read is not: reading it then says why, where an older one would mislead.
    """
    here = os.path.abspath(cwd)  # noqa: PTH100
    unreadable: dict[str, Path] = {}  # each project's newest, since only its folder says whose
    for log, _ in _newest_first(home):
        project = log.parent.parent.name
        try:
            if _is_held_in(here, log):
                return unreadable.get(project, log)
        except (LogError, OSError):
            if os.path.normcase(project) == os.path.normcase(project_name(here)):
                return log
            unreadable.setdefault(project, log)
    raise LogError(Problem.NOT_FOUND, Phrase("cause.none-here"))


def _is_held_in(here: str, log: Path) -> bool:
    with log.open("rb") as file:
        rows = Rows(file)
        if is_subagent(rows.header) or not is_same_place(plain(rows.header.get("cwd")), here):
            return False
        return count(rows.header.get("version")) > NEWEST_FORMAT or _has_turns(rows)


def is_same_place(workspace: str, here: str) -> bool:
    """By the disk's own word, which covers links, letter case and macOS' decomposed names."""
    if os.path.normcase(workspace) == os.path.normcase(here):
        return True
    if not workspace:
        return False
    try:
        theirs, ours = Path(workspace).stat(), Path(here).stat()
        if not ours.st_ino:  # some of Windows' cloud and network drives number every folder 0
            return Path(workspace).resolve() == Path(here).resolve()
    except (OSError, ValueError):  # it is gone, or this system's encoding cannot name it
        return False
    return os.path.samestat(theirs, ours)


def _has_turns(rows: Rows) -> bool:
    try:
        return any(isinstance(row, dict) and row.get("type") == "turn/start" for row in rows)
    except LogError:
        return True


def find_session(home: Path, id_or_prefix: str) -> Path:
    """The log of the one session whose id is or starts with this; `session-` may be left off."""
    logs = {log.parent.name: log for log, _ in reversed(_newest_first(home))}
    wanted = folder_name(id_or_prefix)
    if wanted in logs:
        return logs[wanted]
    prefixes = (wanted.lower(), f"session-{wanted.lower()}")
    matches = [name for name in reversed(logs) if wanted and name.lower().startswith(prefixes)]
    if len(matches) == 1:
        return logs[matches[0]]
    if matches:
        raise LogError(Problem.AMBIGUOUS, Phrase("cause.matches", count=len(matches)), matches)
    raise LogError(Problem.NOT_FOUND, Phrase("cause.no-such-id"), similar_ids(wanted, list(logs)))


def similar_ids(wanted: str, names: list[str]) -> list[str]:
    from difflib import get_close_matches

    wanted = wanted.removeprefix("session-")
    starts = {name.removeprefix("session-")[: len(wanted)]: name for name in names}
    return [starts[start] for start in get_close_matches(wanted, starts, cutoff=0.7) if start]


def _newest_first(home: Path) -> list[tuple[Path, os.stat_result]]:
    return sorted(_logs(home), key=lambda found: found[1].st_mtime_ns, reverse=True)


def _logs(home: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for project in subfolders(Path(home) / "sessions"):
        for folder in subfolders(with_long_paths(project)):
            if log := log_in(folder):
                with suppress(OSError):
                    yield log, log.stat()


def _describe(log: Path, status: os.stat_result) -> StoredSession:
    header, title = {}, ""
    with suppress(LogError, OSError), log.open("rb") as file:
        rows = Rows(file)
        header = rows.header
        for event in rows.of_type("session/title"):
            match event:
                case {"data": {"title": str(latest)}}:
                    title = latest
    return StoredSession(
        id=plain(header.get("id")) or plain(log.parent.name),
        title=plain(title),
        cwd=plain(header.get("cwd")),
        updated_at=status.st_mtime_ns // 10**6,
        size=status.st_size,
        path=log,
        is_subagent=is_subagent(header),
    )
