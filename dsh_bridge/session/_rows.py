"""A log's bytes, plain or compressed, as one JSON object after another."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from dsh_bridge.kit import Phrase
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._json import Json, loads
from dsh_bridge.session._lines import LogLines

_TYPE_SEARCH = 64  # dsh writes an event's type first
_REPLY_ENDS = (b']},"surfaceOp":"append"}\n', b']},"surfaceOp":"append"}\r\n')


class Rows:
    """The header, and by iteration the events. `torn` is known at the end."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._cut_line = False
        self._file = LogLines(file)
        self._lines = iter(self._file)
        self.header = self._read_header()

    @property
    def torn(self) -> bool:
        return self._cut_line or self._file.torn

    def __iter__(self) -> Iterator[Json]:
        for number, line in self._lines:
            try:
                yield _reply_without_stream(line) or loads(line)
            except orjson.JSONDecodeError as error:
                problem = _problem(line, error)
                if line.endswith(b"\n") or problem is Problem.TOO_DEEP:
                    raise LogError(problem, Phrase("cause.line", line=number)) from None
                self._cut_line = True

    def of_type(self, kind: str) -> Iterator[Json]:
        """Such events, found without parsing the rest."""
        quoted = f'"{kind}"'.encode()
        for _, line in self._lines:
            if quoted in line[:_TYPE_SEARCH]:
                with suppress(orjson.JSONDecodeError):
                    yield loads(line)

    def _read_header(self) -> Json:
        number, line = next(self._lines, (0, b""))
        if not line:
            if self.torn:
                raise LogError(Problem.DAMAGED, Phrase("cause.cut-header"))
            raise LogError(Problem.NOT_A_LOG, Phrase("cause.empty-file"))
        header: Any = None
        try:
            header = loads(line)
        except orjson.JSONDecodeError as error:
            if line.startswith(b"{") and (problem := _problem(line, error)) != Problem.DAMAGED:
                raise LogError(problem, Phrase("cause.line", line=number)) from None
        if isinstance(header, dict) and header.get("type") == "session" and "version" in header:
            return header
        if line.strip() == b"{" or line.startswith(b"["):
            raise LogError(Problem.NOT_A_LOG, Phrase("cause.not-lines"))
        raise LogError(Problem.NOT_A_LOG, Phrase("cause.no-header"))


def _reply_without_stream(line: bytes) -> Json | None:
    """A reply's `stream` repeats it token by token, and is half the work of parsing a log.

    Only dsh's own layout is taken this way, and only with `usage`, which is else in the stream.
    """
    if not (line.startswith(b'{"type":"assistant/message",') and line.endswith(_REPLY_ENDS)):
        return None
    start = line.find(b'},"stream":[')  # a string cannot hold this: its quotes would be escaped
    try:
        event: Json = orjson.loads(line[: start + 1] + b"}}")
        return event if event["data"]["usage"] else None
    except (orjson.JSONDecodeError, LookupError, TypeError):
        return None


def _problem(line: bytes, error: orjson.JSONDecodeError) -> Problem:
    if "depth" in error.msg or "recursion" in error.msg:
        return Problem.TOO_DEEP
    try:
        line.decode()
    except UnicodeDecodeError:
        return Problem.NOT_UTF8
    return Problem.DAMAGED
