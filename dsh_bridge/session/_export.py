"""The web UI's export: a ZIP, read in place."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dsh_bridge.kit import Phrase
from dsh_bridge.session import _limits as limits
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._layout import folder_name, newest_generation
from dsh_bridge.session._model import Session

# zipfile inflates the other methods without any bound.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 0x1


class Export:
    def __init__(
        self, file: io.BufferedReader, read_log: Callable[[io.BufferedReader], Session]
    ) -> None:
        self._read_log = read_log
        with _as_damage():
            self._archive = zipfile.ZipFile(file)
        logs = _logs_by_folder(self._archive.infolist())
        if sum(member.file_size for member in logs.values()) > limits.MAX_LOG:
            raise limits.log_too_big()
        # Someone who unpacks an export and packs it again puts a folder around it.
        roots = [folder for folder in logs if folder[-2:-1] != ("subagents",)]
        if not roots:
            raise LogError(Problem.NOT_A_LOG, Phrase("cause.empty-zip"))
        if len(roots) > 1:
            names = [folder[-1] for folder in roots if folder]
            raise LogError(Problem.AMBIGUOUS, Phrase("cause.zip-of-many"), names)
        self._root = logs.pop(roots[0])
        self._children = {folder[-1]: member for folder, member in logs.items()}
        self.child_ids = list(self._children)

    def root(self) -> Session:
        return self._read(self._root)

    def child(self, session_id: str) -> Session:
        member = self._children.get(session_id) or self._children.get(folder_name(session_id))
        if member is None:
            raise LogError(Problem.NOT_FOUND)
        return self._read(member)

    def _read(self, member: zipfile.ZipInfo) -> Session:
        if member.flag_bits & _ENCRYPTED:
            raise LogError(Problem.UNREADABLE, Phrase("cause.zip-encrypted"))
        if member.compress_type not in _METHODS:
            raise LogError(Problem.UNREADABLE, Phrase("cause.zip-method"))
        with _as_damage():
            stream: Any = self._archive.open(member)
            with io.BufferedReader(stream, 2**18) as file:
                return self._read_log(file)


def _logs_by_folder(members: list[zipfile.ZipInfo]) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    folders: dict[tuple[str, ...], dict[str, zipfile.ZipInfo]] = {}
    for member in members:
        *folder, name = member.filename.replace("\\", "/").split("/")
        if folder[-3:-2] != ["files"]:  # an attachment may have any name
            folders.setdefault(tuple(folder), {})[name] = member
    return {
        folder: files[log] for folder, files in folders.items() if (log := newest_generation(files))
    }


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise LogError(Problem.DAMAGED, Phrase("cause.zip-corrupt")) from None
