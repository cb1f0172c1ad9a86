"""Reading a session and its subagents from a file, a folder or an export."""

import io
import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path

from dsh_bridge.kit import Phrase
from dsh_bridge.session import _limits as limits
from dsh_bridge.session._builder import SessionBuilder
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._fields import is_subagent
from dsh_bridge.session._layout import folder_name, log_in, os_problem, subfolders
from dsh_bridge.session._model import Session
from dsh_bridge.session._rows import Rows
from dsh_bridge.session._subagents import with_relatives

_BUFFER = 2**18


def read_session(path: str | os.PathLike[str]) -> Session:
    """The session in a log file, a session folder or an export ZIP. Raises `LogError`."""
    try:
        log = _log_at(Path(path))
        with open(log, "rb", _BUFFER) as file:  # noqa: PTH123
            assert isinstance(file, io.BufferedReader)
            if file.peek(2).startswith(b"PK"):
                return _read_export(file)
            root = _read_file(file)
    except OSError as error:
        raise os_problem(error) from None
    neighbours = _Neighbours(log.resolve().parent)
    return with_relatives(root, neighbours.read, neighbours.children_of)


def _log_at(path: Path) -> Path:
    if not path.is_dir():
        return path
    if log := log_in(path):
        return log
    logs = [log for folder in subfolders(path) if (log := log_in(folder))]
    own = list(islice(filterfalse(_is_subagent_log, logs), 5))
    if len(own) == 1:
        return own[0]
    if logs:
        names = [log.parent.name for log in own or logs]
        raise LogError(Problem.AMBIGUOUS, Phrase("cause.many-sessions"), names)
    raise LogError(Problem.NOT_FOUND, Phrase("cause.empty-folder"))


def _is_subagent_log(log: Path) -> bool:
    with suppress(LogError), log.open("rb") as file:
        return is_subagent(Rows(file).header)
    return False


def _read_file(file: io.BufferedReader) -> Session:
    if os.fstat(file.fileno()).st_size > limits.MAX_LOG:
        raise limits.log_too_big()
    return _read_log(file)


def _read_log(file: io.BufferedReader) -> Session:
    rows = Rows(file)
    builder = SessionBuilder(rows.header)
    for event in rows:
        builder.add(event)
    return replace(builder.build(), torn=rows.torn)


def _read_export(file: io.BufferedReader) -> Session:
    from dsh_bridge.session._export import Export

    export = Export(file, _read_log)
    return with_relatives(export.root(), export.child, lambda _: export.child_ids)


class _Neighbours:
    """The sessions stored around one: where dsh keeps them, and where an unpacked export does."""

    def __init__(self, folder: Path) -> None:
        self._near = [folder / "subagents", folder.parent]
        self._store = folder.parent.parent

    def read(self, session_id: str) -> Session:
        for place in self._places:
            if log := log_in(place / folder_name(session_id)):
                with log.open("rb") as file:
                    return _read_file(file)
        raise LogError(Problem.NOT_FOUND)

    def children_of(self, parent_id: str) -> list[str]:
        return self._children.get(parent_id, [])

    @cached_property
    def _places(self) -> list[Path]:
        # A child with another working directory is stored under another project.
        return self._near + (subfolders(self._store) if self._store.name == "sessions" else [])

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for log in (log_in(folder) for place in self._near for folder in subfolders(place)):
            if log:
                with suppress(LogError, OSError), log.open("rb") as file:
                    session = SessionBuilder(Rows(file).header).build()
                    children.setdefault(session.parent_id, []).append(session.id)
        return children
