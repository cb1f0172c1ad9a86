"""Notes on parts that a model has read before, so that nobody pays for them twice."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dsh_bridge.kit import create_file
from narrator._redaction import PLACEHOLDER, Redacted
from narrator._summary.model import Prompt

_MAX_BYTES = 4 * 2**20
_VERSION = 2  # notes without one may be on a request that the server had cut


@dataclass(frozen=True)
class NoteCache:
    """A cache that cannot be read or written is an empty one."""

    folder: Path
    model: str
    max_bytes: int = _MAX_BYTES

    def get(self, request: Prompt) -> str | None:
        path = self._path(request)
        try:
            note = path.read_text(encoding="utf-8")
            os.utime(path)
        except (OSError, UnicodeError):
            return None
        return note or None

    def put(self, request: Prompt, note: Redacted[str]) -> None:
        # A number that is in the request stands for the same place in it next time, since the
        # request is the key. Any other number could by then belong to a different value.
        def portable(placeholder: re.Match[str]) -> str:
            return placeholder[0] if placeholder[0] in request.user else "[REDACTED]"

        with suppress(OSError):
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            create_file(self._path(request), PLACEHOLDER.sub(portable, note.value))
            self._drop_oldest()

    def _path(self, request: Prompt) -> Path:
        key = json.dumps([_VERSION, self.model, request.system, request.user])
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.txt"

    def _drop_oldest(self) -> None:
        notes = [(path.stat(), path) for path in self.folder.glob("*.txt")]
        room = self.max_bytes
        for stat, path in sorted(notes, key=lambda note: -note[0].st_mtime_ns):
            room -= stat.st_size
            if room < 0:
                path.unlink(missing_ok=True)
