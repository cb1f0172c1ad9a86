"""A file or an id in, a `Session` out, whichever agent wrote it."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dsh_bridge.kit import Phrase, nearest
from dsh_bridge.session import LogError, Problem, Session, StoredSession
from narrator._errors import SessionError, UsageError
from narrator._sources.agents import AGENTS, Agent, read

__all__ = ["list_sessions", "load", "session_error", "session_homes"]


def load(
    source: str | os.PathLike[str] = "", *, agent: str | None = None, home: Path | None = None
) -> Session:
    """The session in a file or a folder, or the one whose id starts with `source`.

    Without a source, the current directory's latest of `agent`, which is dsh unless it is named.
    `home` is dsh's, by default `$DSH_HOME`.
    """
    name, homes = os.fspath(source), session_homes(agent, home)
    try:
        if not name:
            return read(_latest(homes))
        is_path = os.path.lexists(name) or re.search(r"[\\/.]", name)
        return read(Path(name) if is_path else _find(homes, name))
    except LogError as error:
        raise session_error(error, name) from error


def list_sessions(home: Path | None = None, *, agent: str | None = None) -> list[StoredSession]:
    """Of every agent, or of the one named, newest first. `home` is dsh's."""
    sessions = [
        replace(session, agent=name)
        for name, root in session_homes(agent, home).items()
        for session in AGENTS[name].store.list_sessions(root)
    ]
    return sorted(sessions, key=lambda session: session.updated_at, reverse=True)


def session_homes(agent: str | None = None, home: Path | None = None) -> dict[str, Path]:
    """Where each agent, or the one named, keeps its sessions. dsh comes first."""
    if agent is not None and agent not in AGENTS:
        close, choices = nearest(agent, AGENTS), ", ".join(AGENTS)
        raise UsageError("usage.choice", name="agent", choices=choices, suggestions=close)
    names = [agent] if agent else AGENTS
    return {name: home if home and name == "dsh" else AGENTS[name].home() for name in names}


def session_error(error: LogError, source: str) -> SessionError:
    """The reader's refusal, for the session that was asked for as `source`."""
    values = error.values | {"name": source or Phrase("session.current")}
    return SessionError(error.key, suggestions=error.suggestions, **values)


def _latest(homes: dict[str, Path]) -> Path:
    """Only ever the first agent's: nobody's log is sent for want of another."""
    first, *others = homes
    try:
        return AGENTS[first].store.latest_session(homes[first], Path.cwd())
    except LogError:
        if having := [name for name in others if _has_one_here(AGENTS[name], homes[name])]:
            flags = " | ".join(f"--agent {name}" for name in having)
            raise SessionError("session.other-agents", flags=flags) from None
        raise


def _has_one_here(agent: Agent, home: Path) -> bool:
    with suppress(LogError):
        return bool(agent.store.latest_session(home, Path.cwd()))
    return False


def _find(homes: dict[str, Path], wanted: str) -> Path:
    """An id that is dsh's means dsh's, whatever the other agents have."""
    found: list[Path] = []
    similar: list[str] = []
    for name, home in homes.items():
        try:
            found.append(AGENTS[name].store.find_session(home, wanted))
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
