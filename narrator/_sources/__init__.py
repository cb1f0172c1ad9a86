"""A file or an id in, a `Session` out, whichever agent wrote it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dsh_bridge.kit import Phrase, nearest
from dsh_bridge.session import LogError, Problem, Session, StoredSession
from narrator._errors import SessionError, UsageError
from narrator._sources.agents import AGENTS, SessionStore, module_of, read

__all__ = ["list_sessions", "load", "session_error", "session_homes"]

_Places = Iterator[tuple[str, SessionStore, Path]]  # each agent, its store and its home


def load(
    source: str | os.PathLike[str] = "", *, agent: str | None = None, home: Path | None = None
) -> Session:
    """The session in a file or a folder, or the one whose id starts with `source`.

    Without a source, the current directory's latest of `agent`, which is dsh unless it is named.
    `home` is dsh's, by default `$DSH_HOME`.
    """
    name, places = os.fspath(source), _places(agent, home)
    try:
        if not name:
            return read(_latest(places))
        is_path = os.path.lexists(name) or re.search(r"[\\/.]", name)
        return read(Path(name) if is_path else _find(places, name))
    except LogError as error:
        raise session_error(error, name) from error


def list_sessions(home: Path | None = None, *, agent: str | None = None) -> list[StoredSession]:
    """Of every agent, or of the one named, newest first. `home` is dsh's."""
    sessions = [
        replace(session, agent=name)
        for name, store, root in _places(agent, home)
        for session in store.list_sessions(root)
    ]
    return sorted(sessions, key=lambda session: session.updated_at, reverse=True)


def session_homes(agent: str | None = None) -> list[Path]:
    """Where each agent, or the one named, keeps its sessions."""
    return [root for *_, root in _places(agent, None)]


def session_error(error: LogError, source: str) -> SessionError:
    """The reader's refusal, for the session that was asked for as `source`."""
    values = error.values | {"name": source or Phrase("session.current")}
    return SessionError(error.key, suggestions=error.suggestions, **values)


def _places(agent: str | None, home: Path | None) -> _Places:
    """dsh's comes first."""
    if agent is not None and agent not in AGENTS:
        close, choices = nearest(agent, AGENTS), ", ".join(AGENTS)
        raise UsageError("usage.choice", name="agent", choices=choices, suggestions=close)
    modules = ((name, module_of(name)) for name in ([agent] if agent else AGENTS))
    return (
        (name, module.STORE, home if home and name == "dsh" else module.home())
        for name, module in modules
    )


def _latest(places: _Places) -> Path:
    """Only ever the first agent's: nobody's log is sent for want of another."""
    _, store, home = next(places)
    try:
        return store.latest_session(home, Path.cwd())
    except LogError:
        flags = []
        for name, store, home in places:
            with suppress(LogError):
                store.latest_session(home, Path.cwd())
                flags.append(f"--agent {name}")
        if flags:
            raise SessionError("session.other-agents", flags=" | ".join(flags)) from None
        raise


def _find(places: _Places, wanted: str) -> Path:
    """An id that is dsh's means dsh's, whatever the other agents have."""
    found: list[Path] = []
    similar: list[str] = []
    for name, store, home in places:
        try:
            found.append(store.find_session(home, wanted))
        except LogError as error:
            if error.problem is not Problem.NOT_FOUND:
                raise
            similar += error.candidates
        if found and name == "dsh":
            break
    if len(found) > 1:
        raise LogError(Problem.AMBIGUOUS, Phrase("cause.several-agents"))
    if not found:
        raise LogError(Problem.NOT_FOUND, Phrase("cause.no-such-id"), similar)
    return found[0]
