"""dsh's compressed logs: one zstd frame per write.

zstandard's own stream reader ends silently inside a frame, and a report has to say that it did.
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import zstandard

from dsh_bridge.kit import Phrase
from dsh_bridge.session import _limits as limits
from dsh_bridge.session._errors import LogError, Problem

_SIP = 1024  # zstd expands at most 32,768 times, so this bounds what one step can produce
_PLAUSIBLE_RATIO = 16  # real logs expand 3 to 5 times
_SMALL = 4 * 2**20


class Frames(io.RawIOBase):
    def __init__(self, file: io.BufferedReader) -> None:
        self.torn = False
        self._file = file
        self._pieces = self._decompress()
        self._piece = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._piece:
            self._piece = memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._piece))
        buffer[:size] = self._piece[:size]
        self._piece = self._piece[size:]
        return size

    def _decompress(self) -> Iterator[bytes]:
        context = zstandard.ZstdDecompressor()
        frame = None
        consumed = produced = 0
        unmeasured = self._file.seekable()
        while data := self._file.read(_SIP):
            consumed += len(data)
            while data:
                frame = frame or context.decompressobj()
                try:
                    piece = frame.decompress(data)
                except zstandard.ZstdError:
                    detail = Phrase("cause.compressed", byte=consumed)
                    raise LogError(Problem.DAMAGED, detail) from None
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
                produced += len(piece)
                if unmeasured and produced > _SMALL + _PLAUSIBLE_RATIO * consumed:
                    self._refuse_a_bomb()
                    unmeasured = False
                if piece:
                    yield piece
        self.torn = frame is not None

    def _refuse_a_bomb(self) -> None:
        """Measuring 2 GiB takes a moment, whereas parsing that much would take minutes."""
        position = self._file.tell()
        self._file.seek(0)
        reader = zstandard.ZstdDecompressor().stream_reader(
            self._file, read_across_frames=True, closefd=False
        )
        with reader, suppress(zstandard.ZstdError):  # damage is reported where it is reached
            while reader.read(2**18):
                if reader.tell() > limits.MAX_LOG:
                    raise limits.log_too_big()
        self._file.seek(position)
