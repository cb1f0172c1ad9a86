"""How dsh names the folders and files of its sessions."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from dsh_bridge.session._errors import LogError, Problem

_LOG_NAME = re.compile(r"session(?:\.v(\d{1,9}))?\.jsonl(\.zstd?)?", re.IGNORECASE)
_SEPARATORS = re.compile(r"[/\\:]+")
_UNSAFE = re.compile(r"[^A-Za-z0-9._-]|\A\.\.?\Z")


def newest_generation(names: Iterable[str]) -> str | None:
    """Of a session's files, the one in the highest format. The others are stale."""
    logs = [(int(m[1] or 0), name) for name in names if (m := _LOG_NAME.fullmatch(name))]
    return max(logs)[1] if logs else None


def log_in(folder: Path) -> Path | None:
    try:
        name = newest_generation(entry.name for entry in folder.iterdir())
    except OSError:
        return None
    return folder / name if name else None


def subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(folder / entry.name for entry in entries if entry.is_dir())
    except OSError:
        return []


def folder_name(session_id: str) -> str:
    """Always one harmless path segment, whatever the id holds."""

    def escape(match: re.Match[str]) -> str:
        units = match[0].encode("utf-16-be", "surrogatepass").hex("~", 2)
        return "~" + units.upper()

    return _UNSAFE.sub(escape, session_id)


def project_name(cwd: str) -> str:
    """The folder of the sessions held in `cwd`. Several directories can share one."""
    return f"--{(folder_name(_SEPARATORS.sub('-', cwd)).lstrip('-') or 'root')[:251]}--"


def os_problem(error: OSError) -> LogError:
    missing = isinstance(error, FileNotFoundError | NotADirectoryError)
    problem = Problem.NOT_FOUND if missing else Problem.UNREADABLE
    return LogError(problem, error.strerror or type(error).__name__)
