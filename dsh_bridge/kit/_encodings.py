"""Files of JSON lines as users save them: PowerShell 5.1's `>` writes UTF-16."""

import io
import json
from collections.abc import Callable


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """The file is for whoever opened it to close."""


def utf8_readline(file: io.BufferedReader) -> Callable[[int], bytes]:
    """As `file.readline`, but in UTF-8 whichever of JSON's encodings the file has."""
    encoding = json.detect_encoding(file.peek(4)[:4])
    if encoding.startswith("utf-8"):
        return file.readline
    text = _Borrowed(file, encoding, errors="replace", newline="\n")
    return lambda limit: text.readline(limit).encode()
