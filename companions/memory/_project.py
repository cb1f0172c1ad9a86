"""One project's memory at work: its file, and what this process knows beside it."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import anyio

from companions.memory._database import database_path
from companions.memory._model import Cursor
from companions.memory._secrets import Secrets
from companions.memory._store import Store, open_store
from dsh_bridge import Invocation

T = TypeVar("T")


class Project:
    def __init__(self, path: Path, level: str, name: str = "") -> None:
        self.path = path
        self.capturing = anyio.Lock()
        self.secrets = Secrets(level, name)  # only for work that is given to `use`
        self.primed = False  # `secrets` has studied the project's recent sessions
        self.studied: dict[str, Cursor] = {}  # how far it knows each session
        self.swept = False  # every session has been looked at since this process began
        self.unreadable: dict[str, str] = {}  # the revision of each log that dsh would not give
        self._one_at_a_time = anyio.CapacityLimiter(1)

    async def use(self, work: Callable[[Store], T]) -> T:
        """Do some work on the file, off the event loop."""

        def run() -> T:
            with open_store(self.path) as store:
                return work(store)

        return await anyio.to_thread.run_sync(run, limiter=self._one_at_a_time)


_projects: dict[Path, Project] = {}


def project_of(call: Invocation) -> Project:
    path, level = database_path(call.home, call.workspace), call.settings["redact"]
    if path not in _projects or _projects[path].secrets.level != level:
        _projects[path] = Project(path, level, call.workspace.name)
    return _projects[path]
