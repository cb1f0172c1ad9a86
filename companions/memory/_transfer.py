"""A project's memory as a file of JSON lines: a header, the entries, and a line that ends it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, fields
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from companions.memory._model import Author, Cursor, Forgotten, HandoffPoint, Record, StoredItem
from companions.memory._secrets import ProjectSecrets
from companions.memory._store import MemoryStore, SaveCounts
from dsh_bridge.kit import CannotWrite, Refusal, create_file, reason_for, utf8_readline

VERSION = 1
ID = re.compile(r"[0-9a-f]{16}")

_HEADER = {"type": "trace-memory", "version": VERSION}
_END = {"type": "end"}
_TYPES: dict[str, type[StoredItem]] = {
    "record": Record,
    "handoff": HandoffPoint,
    "cursor": Cursor,
    "forgotten": Forgotten,
}
_MAX_LINE_MIB = 64  # as for an event
_YEAR_3000 = 32_503_680_000_000
_BATCH = 500
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_IS_VALID: dict[str, Callable[[Any], object]] = {
    "id": lambda value: isinstance(value, str) and ID.fullmatch(value),
    "session": lambda value: isinstance(value, str) and value.isprintable() and len(value) < 256,
    "seq": lambda value: type(value) is int and 0 <= value < 2**53,
    "time": lambda value: type(value) is int and 0 <= value < _YEAR_3000,
    "role": lambda value: value in list(Author),
    "text": lambda value: isinstance(value, str) and not _CONTROL.search(value),
    "applied": lambda value: isinstance(value, bool),
}


def export_to(store: MemoryStore, path: Path) -> None:
    try:
        create_file(path, (orjson.dumps(row).decode() + "\n" for row in _rows(store.entries())))
    except FileExistsError:
        raise Refusal("export.exists") from None
    except OSError as error:
        raise CannotWrite(error) from None


def import_from(store: MemoryStore, path: Path, secrets: ProjectSecrets) -> SaveCounts:
    """All of the file or none of it. It may have been edited, so it is redacted again."""
    try:
        if not path.is_file():
            raise Refusal("import.missing")
        with path.open("rb") as file:
            return store.save(_redacted(_entries(file), secrets), borrowed=True)
    except OSError as error:
        raise Refusal("import.failed", reason=reason_for(error)) from error


def _rows(entries: Iterable[StoredItem]) -> Iterator[object]:
    names = {kind: name for name, kind in _TYPES.items()}
    yield _HEADER
    for entry in entries:
        yield {"type": names[type(entry)], **asdict(entry)}
    yield _END


def _redacted(entries: Iterator[StoredItem], secrets: ProjectSecrets) -> Iterator[StoredItem]:
    while batch := list(islice(entries, _BATCH)):
        yield from secrets.hide_in(batch)


def _entries(file: BufferedReader) -> Iterator[StoredItem]:
    rows = _parsed(file)
    _, header = next(rows, (0, {}))
    if header.get("type") != _HEADER["type"] or type(header.get("version")) is not int:
        raise Refusal("import.not-an-export")
    if header["version"] > VERSION:
        raise Refusal("import.newer", found=header["version"], known=VERSION)
    for number, row in rows:
        if row == _END:
            break
        yield _entry(number, row)
    else:
        raise Refusal("import.cut-short")
    for number, _ in rows:
        raise Refusal("import.bad-line", line=number)


def _parsed(file: BufferedReader) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line that is not blank, with its number. One that is no JSON object reads as empty."""
    limit, readline = _MAX_LINE_MIB * 2**20, utf8_readline(file)
    for number, line in enumerate(iter(lambda: readline(limit), b""), 1):
        if len(line) >= limit:
            raise Refusal("import.long-line", line=number, limit=_MAX_LINE_MIB)
        if line := line.removeprefix(b"\xef\xbb\xbf").strip():
            try:
                row = orjson.loads(line)
            except orjson.JSONDecodeError:
                row = {}
            yield number, row if isinstance(row, dict) else {}


def _entry(number: int, row: dict[str, Any]) -> StoredItem:
    kind = _TYPES.get(str(row.get("type")))
    if kind is None:
        raise Refusal("import.bad-line", line=number)
    values: dict[str, Any] = {field.name: row.get(field.name) for field in fields(kind)}
    for name, value in values.items():
        if not _IS_VALID[name](value):
            raise Refusal("import.bad-field", line=number, field=name)
    if kind is Record:
        values["role"] = Author(values["role"])
    return kind(**values)
