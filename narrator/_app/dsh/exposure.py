"""Whether a session has seen a credential, without redacting all of it after each turn."""

from collections.abc import Callable
from dataclasses import replace

from dsh_bridge.session import Session, Step, Subagent, TurnStart
from narrator import Report


class ExposureWatch:
    """One session's. It keeps none of its text."""

    def __init__(self) -> None:
        self._found = False
        self._clear_until: TurnStart | None = None

    def has_seen_one(self, session: Session, prepare: Callable[[Session], Report]) -> bool:
        if self._found:
            return True
        # New turns can only raise a suspicion: an earlier one may show that the value is made up.
        since = self._clear_until
        if since is None or since not in session.steps or prepare(_from(since, session)).exposed:
            self._found = bool(prepare(session).exposed)
        starts = (step for step in reversed(session.steps) if isinstance(step, TurnStart))
        self._clear_until = next(starts, None)
        return self._found


def _from(start: TurnStart, session: Session) -> Session:
    """That turn, whose answer may have asked for a password, and all that was done since."""
    steps = (s for s in session.steps if s.seq >= start.seq or _worked_since(start.time, s))
    return replace(session, steps=tuple(steps), inherited=(), unshown=(), ancestors=())


def _worked_since(time: int, step: Step) -> bool:
    """A subagent may outlast the turn that started it."""
    own = step.session.steps if isinstance(step, Subagent) and step.session else ()
    return any(each.time >= time or _worked_since(time, each) for each in own)
