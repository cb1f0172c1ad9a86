"""A log's bytes, plain or compressed, as one JSON object after another."""

import codecs
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import orjson

from dsh_bridge.kit import Phrase
from dsh_bridge.session import _limits as limits
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._json import Json, loads

_ZSTD_MAGIC = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # a frame, or pzstd's skippable one
_TYPE_SEARCH = 64  # dsh writes an event's type first
_REPLY_ENDS = (b']},"surfaceOp":"append"}\n', b']},"surfaceOp":"append"}\r\n')
_WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\x00", b"\x00{")


class Rows:
    """The header, and by iteration the events. `torn` and `size` are known at the end."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.size = 0
        self._cut_line = False
        self._frames = None
        self._file: IO[bytes] = file
        if file.peek(4).startswith(_ZSTD_MAGIC):
            from dsh_bridge.session._zstd import Frames

            self._frames = Frames(file)
            self._file = io.BufferedReader(self._frames, 2**16)
        self._lines = self._read_lines()
        self.header = self._read_header()

    @property
    def torn(self) -> bool:
        return self._cut_line or bool(self._frames and self._frames.torn)

    def __iter__(self) -> Iterator[Json]:
        for number, line in self._lines:
            try:
                yield _reply_without_stream(line) or loads(line)
            except orjson.JSONDecodeError as error:
                problem = _problem(line, error)
                if line.endswith(b"\n") or problem is Problem.TOO_DEEP:
                    raise LogError(problem, Phrase("cause.line", line=number)) from None
                self._cut_line = True

    def of_type(self, kind: str, within: int) -> Iterator[Json]:
        """Such events in the log's first `within` bytes, found without parsing the rest."""
        quoted = f'"{kind}"'.encode()
        for _, line in self._lines:
            if self.size > within:
                return
            if quoted in line[:_TYPE_SEARCH]:
                with suppress(orjson.JSONDecodeError):
                    yield loads(line)

    def _read_lines(self) -> Iterator[tuple[int, bytes]]:
        number = 0
        while line := self._file.readline(limits.MAX_EVENT + len(b"\r\n")):
            number += 1
            self.size += len(line)
            if len(line) > limits.MAX_EVENT and len(line.rstrip(b"\r\n")) > limits.MAX_EVENT:
                raise limits.event_too_big(number)
            if self.size > limits.MAX_LOG:
                raise limits.log_too_big()
            if number == 1:
                line = line.removeprefix(codecs.BOM_UTF8)
            if line and not line.isspace():
                yield number, line
            if not line.endswith(b"\n"):
                return  # if the file has grown since, what follows is only the rest of this line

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
            if line.startswith(_WIDE_TEXT):
                raise LogError(Problem.NOT_UTF8, Phrase("cause.utf-16")) from None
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
