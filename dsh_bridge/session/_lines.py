"""A log's bytes, plain or compressed, line by line and within the limits."""

import codecs
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dsh_bridge.kit import utf8_readline
from dsh_bridge.session import _limits as limits
from dsh_bridge.session._layout import os_problem

_ZSTD_MAGIC = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # a frame, or pzstd's skippable one
_BUFFER = 2**18


class LogLines:
    """By iteration, each line that is not blank, with its number. `size` is what has been read."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.size = 0
        self._frames = None
        if file.peek(4).startswith(_ZSTD_MAGIC):
            from dsh_bridge.session._zstd import Frames

            self._frames = Frames(file)
            self._readline: Callable[[int], bytes] = io.BufferedReader(self._frames, 2**16).readline
        else:
            self._readline = utf8_readline(file)

    @property
    def torn(self) -> bool:
        """Whether compressed data ended in the middle of a frame."""
        return bool(self._frames and self._frames.torn)

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        number = 0
        while line := self._readline(limits.MAX_EVENT + len(b"\r\n")):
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


@contextmanager
def open_lines(path: Path) -> Iterator[LogLines]:
    """Raises `LogError`, also for what the system refuses while the lines are read."""
    try:
        with path.open("rb", _BUFFER) as file:
            assert isinstance(file, io.BufferedReader)
            if os.fstat(file.fileno()).st_size > limits.MAX_LOG:
                raise limits.log_too_big()
            yield LogLines(file)
    except OSError as error:
        raise os_problem(error) from None
