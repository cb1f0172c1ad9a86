"""The sessions stored under Codex's home."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dsh_bridge.session import LogError, plain
from narrator._sources.codex.history import CodexHistory
from narrator._sources.records import mapping, records_in
from narrator._sources.shelf import Log, Shelf, read_opening
from narrator._sources.transcript import Transcript

_FOLDERS = ("sessions", "archived_sessions")
_LOG_NAME = re.compile(r"(?:rollout-(?:[\d-]{10}T[\d-]{8}-)?)?(.+)\.jsonl(?:\.zst)?")


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME", "").strip() or "~/.codex").expanduser()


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


def _logs(root: Path) -> Iterator[Log]:
    names = names_in(root)
    return (Log(id_, path, names.get(id_, "")) for id_, path in logs_under(root).items())


def _opening(path: Path) -> Transcript:
    history = CodexHistory(lambda *_: False)
    return read_opening(path, history.log, history.add)


def _title(path: Path) -> str:
    events = (mapping(r.get("payload")) for r in records_in(path, b'"thread_name_updated"'))
    names = [plain(event.get("thread_name")) for event in events]
    return next(filter(None, reversed(names)), "")


STORE = Shelf(_logs, _opening, _title)
