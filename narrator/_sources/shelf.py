"""Finding and listing the sessions of an agent that keeps one file for each."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dsh_bridge.kit import Phrase
from dsh_bridge.session import (
    Json,
    LogError,
    Problem,
    StoredSession,
    is_same_place,
    plain,
    similar_ids,
)
from narrator._sources.records import WRONG_SHAPE, records_in
from narrator._sources.transcript import Transcript


class Log(NamedTuple):
    id: str
    path: Path
    title: str = ""  # if it is kept apart from the log


@dataclass(frozen=True, slots=True)
class Shelf:
    logs: Callable[[Path], Iterator[Log]]  # all under a home
    opening: Callable[[Path], Transcript]  # a log up to its first prompt
    title: Callable[[Path], str]

    def list_sessions(self, home: Path) -> list[StoredSession]:
        """One that has no title goes by its first prompt, and one that cannot be read by its id."""
        found = []
        for log, changed, size in self._newest_first(home):
            opening, title = Transcript(""), log.title
            with suppress(LogError):
                opening = self.opening(log.path)
                title = title or self.title(log.path) or opening.first_prompt
            place = opening.workspace, changed, size, log.path, bool(opening.parent_id)
            found.append(StoredSession(plain(log.id), title, *place))
        return found

    def find_session(self, home: Path, id_or_prefix: str) -> Path:
        logs = {log.id.lower(): log.path for log, *_ in reversed(self._newest_first(home))}
        wanted = id_or_prefix.lower()
        matches = [wanted] if wanted in logs else [id_ for id_ in logs if id_.startswith(wanted)]
        if len(matches) == 1:
            return logs[matches[0]]
        if matches:
            raise LogError(Problem.AMBIGUOUS, Phrase("cause.matches", count=len(matches)), matches)
        similar = similar_ids(wanted, list(logs))
        raise LogError(Problem.NOT_FOUND, Phrase("cause.no-such-id"), similar)

    def latest_session(self, home: Path, cwd: Path) -> Path:
        """Of those in which a person asked for something in `cwd`."""
        for log, *_ in self._newest_first(home):
            with suppress(LogError):
                start = self.opening(log.path)
                if start.turn and not start.parent_id and is_same_place(start.workspace, str(cwd)):
                    return log.path
        raise LogError(Problem.NOT_FOUND, Phrase("cause.none-here"))

    def _newest_first(self, home: Path) -> list[tuple[Log, int, int]]:
        found = []
        with suppress(OSError):
            for log in self.logs(home):
                with suppress(OSError):
                    status = log.path.stat()
                    found.append((log, status.st_mtime_ns // 10**6, status.st_size))
        return sorted(found, key=lambda entry: entry[1], reverse=True)


def read_opening(path: Path, log: Transcript, handle: Callable[[Json], None]) -> Transcript:
    for record in records_in(path):
        with suppress(*WRONG_SHAPE):
            handle(record)
        if log.first_prompt:
            break
    return log
