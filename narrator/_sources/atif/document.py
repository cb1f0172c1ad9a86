"""A trajectory's file: one JSON document, read a step at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dsh_bridge.kit import Phrase
from dsh_bridge.session import Json, LogError, Problem, open_lines, without_lone_surrogates

_VERSION = re.compile(rb'"schema_version"\s*:\s*"ATIF-v')
_NEWEST_MAJOR = 1  # minor versions only add fields
_MAX_DEPTH = 1024


def is_trajectory(path: Path) -> bool:
    with open_lines(path) as lines:
        for position, (_, line) in enumerate(lines):
            if not position and not line.lstrip().startswith(b"{"):
                break
            if _VERSION.search(line):
                return True
    return False


def read_document(path: Path) -> Json:
    """Its `steps` are read as they are asked for. The other fields may stand after them."""
    import ijson

    builder, depth = ijson.ObjectBuilder(), 0
    with _opened(path) as file:
        in_steps = False
        for event, value in ijson.basic_parse(file, use_float=True):
            depth += event.startswith("start_") - event.startswith("end_")
            if depth > _MAX_DEPTH:
                raise LogError(Problem.TOO_DEEP)
            if depth == 1 and event == "map_key":
                in_steps = value == "steps"
            if not in_steps:
                builder.event(event, value)
    root = builder.value
    version = (
        re.match(r"ATIF-v(\d{1,9})", str(root.get("schema_version")))
        if isinstance(root, dict)
        else None
    )
    if not version:
        raise LogError(Problem.NOT_A_LOG)
    if int(version[1]) > _NEWEST_MAJOR:
        raise LogError(
            Problem.TOO_NEW, Phrase("cause.newer-format", found=version[1], newest=_NEWEST_MAJOR)
        )
    return {**root, "steps": _steps(path)}


def _steps(path: Path) -> Iterator[Any]:
    import ijson

    with _opened(path) as file:
        yield from ijson.items(file, "steps.item", use_float=True)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import ijson

    with open_lines(path) as lines:
        try:
            yield ijson.from_iter(without_lone_surrogates(line) for _, line in lines)
        except (ijson.JSONError, UnicodeDecodeError):
            # From None, because the cause quotes the file.
            raise LogError(Problem.DAMAGED, Phrase("cause.json", byte=lines.size)) from None
