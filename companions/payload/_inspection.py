"""From a session in dsh to the redacted turn that was asked for."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import anyio

from companions.payload._model import Turn
from companions.payload._severed import severed_secrets
from companions.payload._turn import entries_seen, inspect_turn
from dsh_bridge import Invocation
from dsh_bridge.kit import Refusal
from dsh_bridge.session import Session, SessionBuilder
from dsh_bridge.session.requests import Call, CallResult, RequestBuilder
from narrator import (
    Hidden,
    Level,
    Redacted,
    Redactor,
    SessionError,
    hidden,
    learn,
    learn_cut_ends,
    protect,
)


@dataclass(frozen=True)
class Target:
    """What is left out means the latest."""

    turn: int | None = None
    call: int | None = None
    reply_id: str = ""

    @classmethod
    def parse(cls, text: str) -> "Target":
        if not text:
            return cls()
        typed = re.fullmatch(r"(\d{1,9})(?:[.。](\d{1,9}))?", unicodedata.normalize("NFKC", text))
        if not typed:
            raise Refusal("payload.usage.target")
        return cls(int(typed[1]), int(typed[2]) if typed[2] else None)


@dataclass(frozen=True, kw_only=True)
class Inspection:
    turn: Redacted[Turn]
    chosen: int  # the number of the call to show first
    level: Level
    hidden: tuple[Hidden, ...]


async def inspect(
    invocation: Invocation, target: Target, settings: Mapping[str, Any]
) -> Inspection:
    session, calls = await _read(invocation)
    chosen = _choose(calls, target)
    return await anyio.to_thread.run_sync(
        redacted_turn, session, calls, chosen, settings, abandon_on_cancel=True
    )


def redacted_turn(
    session: Session, calls: Sequence[Call], chosen: Call, settings: Mapping[str, Any]
) -> Inspection:
    level = Level(settings["redact"])
    hide, keep = settings["hideTerms"], settings["keepTerms"]
    halves = severed_secrets(
        entries_seen(calls, chosen.turn), Redactor(level, hide=hide, keep=keep)
    )
    redactor = Redactor(level, hide=[*hide, *halves], keep=keep)
    # A summary may repeat, bare, a value that only the messages it replaced mark as a secret.
    learn(redactor, session)
    unfinished = (c.output for c in calls if c.output and c.result is not CallResult.ANSWERED)
    learn_cut_ends(redactor, (blocks[-1].text for blocks in unfinished))
    turn = protect(redactor, inspect_turn(session.id, calls, chosen.turn))
    return Inspection(turn=turn, chosen=chosen.number, level=level, hidden=hidden(redactor))


async def _read(invocation: Invocation) -> tuple[Session, list[Call]]:
    async with invocation.sessions.log() as log:
        # A fork's requests hold what it inherited, so nothing is left out as its parent's.
        session, requests = SessionBuilder(log.header, 0), RequestBuilder(log.header)
        async for events in log.pages:
            for event in events:
                session.add(event)
                requests.add(event)
    return session.build(), requests.calls


def _choose(calls: Sequence[Call], target: Target) -> Call:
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
