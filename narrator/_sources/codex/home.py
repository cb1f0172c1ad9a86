"""The sessions stored under Codex's home."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dsh_bridge.session import LogError, plain
from narrator._sources.records import records_in

_FOLDERS = ("sessions", "archived_sessions")
_LOG_NAME = re.compile(r"(?:rollout-(?:[\d-]{10}T[\d-]{8}-)?)?(.+)\.jsonl(?:\.zst)?")


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def home_of(log: Path) -> Path | None:
    return next((p.parent for p in log.absolute().parents[:4] if p.name in _FOLDERS), None)


def logs_under(root: Path) -> dict[str, Path]:
    return by_id(path for folder in _FOLDERS for path in (root / folder).rglob("rollout-*"))


def by_id(paths: Iterable[Path]) -> dict[str, Path]:
    """While a log is being compressed both files exist, and the plain one is whole."""
    named = ((_LOG_NAME.fullmatch(path.name), path) for path in sorted(paths, reverse=True))
    return {name[1]: path for name, path in named if name}


def names_in(root: Path) -> dict[str, str]:
    """The titles that Codex keeps apart from the logs. The last for an id holds."""
    with suppress(LogError):
        records = records_in(root / "session_index.jsonl")
        return {plain(r.get("id")): name for r in records if (name := plain(r.get("thread_name")))}
    return {}
