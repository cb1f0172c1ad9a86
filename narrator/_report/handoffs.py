"""Each session's latest hand-off, noted in dsh's home so that the compass can count it."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class NotedHandoff(NamedTuple):
    path: str  # from the workspace
    as_of: float  # when the session was read for it, in seconds


def note_handoff(home: Path, session_id: str, path: str, as_of: float) -> None:
    note = _note(home, session_id)
    with suppress(OSError):  # the hand-off itself has been written
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.write_text(json.dumps({"path": path, "as_of": as_of}), encoding="ascii")


def latest_handoff(home: Path, session_id: str) -> NotedHandoff | None:
    try:
        noted = json.loads(_note(home, session_id).read_bytes())
        return NotedHandoff(str(noted["path"]), float(noted["as_of"]))
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _note(home: Path, session_id: str) -> Path:
    name = hashlib.sha256(session_id.encode()).hexdigest()[:32]
    return home / "trace-narrator" / "handoffs" / f"{name}.json"
