"""The sessions stored under Claude Code's home."""

import os
from collections.abc import Iterator
from pathlib import Path

from dsh_bridge.kit import with_long_paths
from narrator._sources.claude_code.history import TITLES, best_title
from narrator._sources.claude_code.reader import Agents
from narrator._sources.records import records_in
from narrator._sources.shelf import Log, Shelf, read_opening
from narrator._sources.transcript import Transcript


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR", "").strip() or "~/.claude").expanduser()


def _logs(root: Path) -> Iterator[Log]:
    for project in map(with_long_paths, root.glob("projects/*")):
        # Not the `._` files that macOS adds on a disk of another kind.
        for pattern in ("[!.]*.jsonl", "*/subagents/**/agent-*.jsonl"):
            for path in project.glob(pattern):
                yield Log(path.stem.removeprefix("agent-"), path)


def _opening(path: Path) -> Transcript:
    agents = Agents()
    return read_opening(path, agents.own.log, agents.add)


def _title(path: Path) -> str:
    """A `summary` is left out: it is often another session's, and only a whole reading tells."""
    records = records_in(path, b'-title"')
    return best_title(
        {kind: r.get(TITLES[kind]) for r in records if (kind := str(r.get("type"))) in TITLES}
    )


STORE = Shelf(_logs, _opening, _title)
