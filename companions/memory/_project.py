"""One project's memory at work: its file, and what this process knows beside it."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import anyio

from companions.memory._database import database_of
from companions.memory._secrets import ProjectSecrets
from companions.memory._store import MemoryStore
from dsh_bridge import Invocation
from dsh_bridge.kit import Database
from narrator import Policy

T = TypeVar("T")


class ProjectMemory:
    def __init__(self, database: Database, level: str, name: str = "") -> None:
        self.database = database
        self.capturing = anyio.Lock()
        self.secrets = ProjectSecrets(level, name)  # only for work that is given to `use`
        self.swept = False  # every session has been looked at since this process began
        self.unreadable: dict[str, str] = {}  # the revision of each log that dsh would not give
        self._one_at_a_time = anyio.CapacityLimiter(1)

    async def use(self, work: Callable[..., T], *given: object, policy: Policy = Policy()) -> T:
        """`work(store, *given)`, off the event loop. What it reads has `policy`'s terms hidden."""

        def run() -> T:
            with self.database.connect() as db:
                return work(MemoryStore(db, policy), *given)

        return await anyio.to_thread.run_sync(run, limiter=self._one_at_a_time)


_projects: dict[Path, ProjectMemory] = {}


def project_of(call: Invocation) -> ProjectMemory:
    database, level = database_of(call.home, call.workspace), call.settings["redact"]
    if database.path not in _projects or _projects[database.path].secrets.level != level:
        _projects[database.path] = ProjectMemory(database, level, call.workspace.name)
    return _projects[database.path]
