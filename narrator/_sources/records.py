"""Logs that hold one JSON record on each line, and the values that they have in common."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dsh_bridge.kit import Phrase
from dsh_bridge.session import Json, LogError, Problem, loads, moment, open_lines
from narrator._sources.transcript import Transcript

WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


def read_records(
    path: Path,
    log: Transcript,
    handle: Callable[[Json], None],
    trim: Callable[[bytes], bytes] = bytes,
) -> None:
    """Hands over each record. `trim` cuts from a line what need not be parsed, or all of it."""
    with open_lines(path) as lines:
        for number, line in lines:
            if not (wanted := trim(line)):
                log.records += 1
                continue
            try:
                record = loads(wanted)
                log.at(number, time_of(record.get("timestamp")))
                handle(record)
            except WRONG_SHAPE as error:
                if "depth limit" in str(error):
                    raise LogError(Problem.TOO_DEEP, Phrase("cause.line", line=number)) from None
                if line.endswith(b"\n"):
                    log.skipped += 1
                else:
                    log.torn = True
                log.pass_over(line.decode(errors="replace"))
        log.torn |= lines.torn


def records_in(path: Path, *marks: bytes) -> Iterator[Json]:
    """The readable records, or only those whose lines hold one of `marks`."""
    with open_lines(path) as lines:
        for _, line in lines:
            if not marks or any(map(line.__contains__, marks)):
                with suppress(ValueError):
                    if isinstance(record := loads(line), dict):
                        yield record


def time_of(text: Any) -> int:
    """Epoch milliseconds of an ISO 8601 time, which is UTC unless it says otherwise; else 0."""
    try:
        time = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        return 0
    return moment(round((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1000))


def texts_of(content: Any) -> list[str]:
    """Content is a string or a list of parts, of which some have text."""
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content or () if isinstance(part.get("text"), str)]


def text_of(content: Any) -> str:
    return "\n".join(texts_of(content))


def attachments_of(content: Any) -> tuple[str, ...]:
    kinds = (part.get("type", "") for part in content) if isinstance(content, list) else ()
    known = ("image", "document", "audio")
    return tuple(name for kind in kinds for name in known if kind.endswith(name))


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def integer(value: object) -> int | None:
    return value if type(value) is int else None
