"""Where a second session stands, from its own events."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_bridge.kit import well_formed
from dsh_bridge.session._fields import block_text
from dsh_bridge.session._json import Json

_PROMPT_CHARS = 20_000
_TURNS = ("turn/start", "turn/end")
_APPROVALS = ("approval/asked", "approval/decided")
CHAT_EVENTS = [*_TURNS, *_APPROVALS, "assistant/message", "agent/inbox/spliced"]


@dataclass(frozen=True)
class ChatTurn:
    """How a turn ended.

    Attributes:
        ending: dsh's word, such as `completed`, `max-tokens`, `aborted` or `error`.
        code: The error's, such as `QUOTA`.
        reply: The model's last words. Only `Chats.ask` gives them.
    """

    number: int
    ending: str
    code: str = ""
    reply: str = ""


@dataclass(frozen=True, kw_only=True)
class ChatState:
    """What a fork took over from its parent does not count here.

    Attributes:
        first_prompt: The first thing that a person typed in it, up to 20,000 characters.
        answered: Whether the model has said anything.
        last_turn: None while it is running, and before its first turn.
    """

    running: bool
    needs_approval: bool
    first_prompt: str
    answered: bool
    last_turn: ChatTurn | None


def first_turn(events: Sequence[Json]) -> ChatTurn:
    """The first that ends among `events`."""
    reply = ""
    for event in events:
        if event["type"] == "assistant/message":
            reply = _said(event)
        elif event["type"] == "turn/end":
            number, reason = event["data"]["turn"], event["data"]["reason"]
            return ChatTurn(number, reason["kind"], reason.get("error", {}).get("code", ""), reply)
    return ChatTurn(0, "aborted")


def state_of(events: Sequence[Json], running: bool) -> ChatState:
    def of(*types: str) -> list[Json]:
        return [event for event in events if event["type"] in types]

    last_turn = None
    # A fork made during a turn begins with that turn's end, which is not a turn of its own.
    if of("turn/start") and not running:
        last = of(*_TURNS)[-1]
        interrupted = ChatTurn(last["data"]["turn"], "interrupted")
        last_turn = first_turn([last]) if last["type"] == "turn/end" else interrupted
    queued = [m for event in of("agent/inbox/spliced") for m in event["data"].get("inserted", ())]
    typed = (block_text(m["content"]) for m in queued if m["source"]["kind"] == "user")
    return ChatState(
        running=running,
        needs_approval=running and any(e["type"] == "approval/asked" for e in of(*_APPROVALS)[-1:]),
        first_prompt=well_formed(next(typed, "")[:_PROMPT_CHARS]),
        answered=any(map(_said, of("assistant/message"))),
        last_turn=last_turn,
    )


def _said(event: Json) -> str:
    return block_text(event["data"]["message"]["content"])
