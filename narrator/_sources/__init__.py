"""A file or an id in, a `Session` out."""

import os
import re
from pathlib import Path

from dsh_bridge.home import dsh_home
from dsh_bridge.kit import Phrase
from dsh_bridge.session import (
    LogError,
    Session,
    find_session,
    latest_session,
    list_sessions,
)
from narrator._errors import SessionError
from narrator._sources.agents import read

__all__ = ["list_sessions", "load", "session_error"]


def load(source: str | os.PathLike[str] = "", *, home: Path | None = None) -> Session:
    """The session in a log, a folder or an export, or the one whose id starts with `source`.

    Without a source, the current directory's latest. `home` is dsh's, by default `$DSH_HOME`.
    """
    name, home = os.fspath(source), home or dsh_home()
    try:
        if not name:
            return read(latest_session(home, Path.cwd()))
        is_path = os.path.lexists(name) or re.search(r"[\\/.]", name)
        return read(Path(name) if is_path else find_session(home, name))
    except LogError as error:
        raise session_error(error, name) from error


def session_error(error: LogError, source: str) -> SessionError:
    """The reader's refusal, for the session that was asked for as `source`."""
    values = error.values | {"name": source or Phrase("session.current")}
    return SessionError(error.key, suggestions=error.suggestions, **values)
