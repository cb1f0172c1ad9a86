"""From a session as it was read to the redacted trace that everything else works from."""

from collections.abc import Sequence

from dsh_bridge.session import Session, TurnStart
from narrator._exits import Exit, Stop
from narrator._facts import establish_facts
from narrator._redaction import Redacted, Redactor, learn, protect
from narrator._report import Trace
from narrator._turns import select_turns


def redacted_trace(
    session: Session, ranges: Sequence[tuple[int, int]], redactor: Redactor
) -> Redacted[Trace]:
    turns = _turn_numbers(session)
    if not turns:
        raise Stop(Exit.SESSION, "session.no-turns")
    if ranges:
        whole, session = session, select_turns(session, ranges)
        if not _turn_numbers(session):
            raise Stop(Exit.SESSION, "session.no-such-turns", first=turns[0], last=turns[-1])
        # A value may be recognisable only in a turn that is left out, and occur bare in the rest.
        learn(redactor, whole)
    return protect(redactor, Trace(session, establish_facts(session)))


def _turn_numbers(session: Session) -> list[int]:
    return [step.turn for step in session.steps if isinstance(step, TurnStart)]
