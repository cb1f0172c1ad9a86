"""Reading a trajectory with its continuations and subagents."""

from dataclasses import replace
from pathlib import Path

from dsh_bridge.session import Json, LogError, Problem, Session, plain, with_relatives
from narrator._sources.atif.document import read_document
from narrator._sources.atif.history import AtifHistory
from narrator._sources.records import mapping


def read(path: Path) -> Session:
    logs = _Trajectories(path.resolve())
    root = logs.read(read_document(path), path.resolve(), "")
    return with_relatives(replace(root, id=root.id or plain(path.stem)), logs.child)


class _Trajectories:
    """A reference can be any path or URL, and is followed only inside the first file's folder."""

    def __init__(self, path: Path) -> None:
        self._folder = path.parent
        self._read = {path}
        self._embedded: dict[str, tuple[Json, Path]] = {}
        self._children: dict[str, tuple[Json, Path, str]] = {}  # reference, file and parent

    def read(self, trajectory: Json, path: Path, parent_id: str) -> Session:
        own_id = plain(trajectory.get("session_id")) or "atif"

        def child_id(reference: Json) -> str:
            # A session id can be the whole run's, so it comes last.
            keys = map(reference.get, ("trajectory_id", "trajectory_path", "session_id"))
            key = plain(next(filter(None, keys), ""))
            self._children.setdefault(key, (reference, path, own_id))
            return key

        history = AtifHistory(trajectory, parent_id, child_id)
        while True:
            embedded = trajectory.get("subagent_trajectories")
            for child in map(mapping, embedded if isinstance(embedded, list) else ()):
                self._embedded[plain(child.get("trajectory_id"))] = child, path
            history.read(trajectory)
            if not (following := trajectory.get("continued_trajectory_ref")):
                return history.session(is_whole=True)
            try:
                trajectory, path = self._follow(following, path)
            except LogError:
                return history.session(is_whole=False)

    def child(self, key: str) -> Session:
        if key not in self._children:
            raise LogError(Problem.NOT_FOUND)
        reference, origin, parent_id = self._children[key]
        found = self._embedded.get(key) or self._follow(reference.get("trajectory_path"), origin)
        return replace(self.read(*found, parent_id), id=key)

    def _follow(self, reference: object, origin: Path) -> tuple[Json, Path]:
        try:
            named = origin.parent / plain(reference)
            # Checked before it is resolved too: merely looking at a network path contacts its host.
            path = named.resolve() if named.is_relative_to(self._folder) else None
            if (
                path
                and path.is_relative_to(self._folder)
                and path not in self._read
                and path.is_file()
            ):
                self._read.add(path)
                return read_document(path), path
        except (OSError, RuntimeError, ValueError):
            pass
        raise LogError(Problem.NOT_FOUND)
