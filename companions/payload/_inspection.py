"""From a session in dsh to the redacted turn that was asked for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import anyio

from companions.payload._model import InspectedTurn
from companions.payload._turn import entries_seen, inspect_turn
from dsh_bridge import Invocation
from dsh_bridge.kit import Refusal
from dsh_bridge.session import Session
from dsh_bridge.session.requests import Call, CallResult, text_of
from narrator import Hidden, Level, Policy, Redacted, SessionError


@dataclass(frozen=True)
class CallAddress:
    """What is left out means the latest."""

    turn: int | None = None
    call: int | None = None
    reply_id: str = ""

    @classmethod
    def parse(cls, text: str) -> "CallAddress":
        if not text:
            return cls()
        typed = re.fullmatch(r"(\d{1,9})(?:[.。](\d{1,9}))?", unicodedata.normalize("NFKC", text))
        if not typed:
            raise Refusal("payload.usage.target")
        return cls(int(typed[1]), int(typed[2]) if typed[2] else None)


@dataclass(frozen=True, kw_only=True)
class Inspection:
    turn: Redacted[InspectedTurn]
    chosen: int  # the number of the call to show first
    level: Level
    hidden: tuple[Hidden, ...]


async def inspect(invocation: Invocation, target: CallAddress, level: str) -> Inspection:
    session, calls = await invocation.sessions.read_with_requests()
    given = session, calls, _choose(calls, target), Policy.of(invocation), Level(level)
    return await anyio.to_thread.run_sync(redacted_turn, *given, abandon_on_cancel=True)


def redacted_turn(
    session: Session, calls: Sequence[Call], chosen: Call, policy: Policy, level: Level
) -> Inspection:
    redactor, seen = policy.redactor(level), entries_seen(calls, chosen.turn)
    # A request may repeat, bare, a value that only a subagent or a compacted message marks.
    redactor.learn(
        session,
        cut_off=(c.output[-1].text for c in calls if c.output and c.result != CallResult.ANSWERED),
        pruned=((text_of(e.unpruned), text_of(e.blocks)) for e in seen if e.unpruned),
    )
    turn = redactor.protect(inspect_turn(session.id, calls, chosen.turn))
    return Inspection(turn=turn, chosen=chosen.number, level=level, hidden=redactor.hidden())


def _choose(calls: Sequence[Call], target: CallAddress) -> Call:
    if not calls:
        raise SessionError("payload.no-calls")
    if target.reply_id:
        for call in calls:
            if call.reply_id == target.reply_id:
                return call
        raise SessionError("payload.no-such-reply")
    number = calls[-1].turn if target.turn is None else target.turn
    own = [call for call in calls if call.turn == number]
    if not own:
        raise SessionError("payload.no-such-turn", turn=number, last=calls[-1].turn)
    if target.call is None:
        return own[-1]
    if not 1 <= target.call <= len(own):
        raise SessionError("payload.no-such-call", turn=number, count=len(own))
    return own[target.call - 1]
