"""The lists of changed files that the shim copied from a running dsh, in `dsh-bridge/changes`."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from dsh_bridge.session._fields import count
from dsh_bridge.session._json import loads
from dsh_bridge.session._model import ChangedPath, Session, Step, WorkspaceChange
from dsh_bridge.session._text import plain

_Lists = dict[tuple[int, int], tuple[tuple[ChangedPath, ...], int]]


def with_kept_changes(session: Session, home: Path) -> Session:
    """An event is known by its time and number, which a branch shares with its parent."""

    @cache
    def of_day(day: str) -> _Lists:
        return _read(home / "dsh-bridge" / "changes" / f"{day}.jsonl")

    def filled(step: Step) -> Step:
        if not isinstance(step, WorkspaceChange):
            return step
        lists = of_day(time.strftime("%Y-%m-%d", time.gmtime(step.time // 1000)))
        files, total = lists.get((step.time, step.seq), ((), 0))
        return replace(step, files=files, unlisted=max(total - len(files), 0))

    steps, inherited = (tuple(map(filled, part)) for part in (session.steps, session.inherited))
    return replace(session, steps=steps, inherited=inherited)


def _read(path: Path) -> _Lists:
    """What cannot be read was not kept, and the report then goes by the log alone."""
    lists: _Lists = {}
    with suppress(OSError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):
                kept = loads(line)
                files = (ChangedPath(plain(p), count(a), count(d)) for p, a, d in kept["files"])
                lists[kept["time"], kept["seq"]] = tuple(files), count(kept["total"])
    return lists
