"""How sides are shown, in replies, on cards and in the panel."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from companions.side._sides import LIMIT, Entry, Status
from companions.side._store import Side
from dsh_bridge import Action, Chat, ChatList
from dsh_bridge.kit import Translator
from narrator import Redactor

_TOPIC_CHARS = 60
_TONES: dict[Status, Literal["good", "bad", "warning"]] = {
    Status.APPROVAL: "warning",
    Status.STOPPED: "warning",
    Status.WAITING: "warning",
    Status.FAILED: "bad",
    Status.DONE: "good",
    Status.BROUGHT: "good",
}
_NOTHING_TO_BRING = (Status.EMPTY, Status.SUMMARISING, Status.WAITING, Status.BROUGHT)


@lru_cache(maxsize=4 * LIMIT)
def topic(prompt: str) -> str:
    """dsh logs and uploads replies. Redacted before it is cut, which could leave half a secret."""
    return shortened(" ".join(Redactor().redact(prompt).split()), _TOPIC_CHARS)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def label(entry: Entry, t: Translator) -> str:
    return f"#{entry.side.number} {topic(entry.state.first_prompt) or t('untitled')}"


def state(entry: Entry, t: Translator) -> str:
    status = t(f"status.{entry.status}", code=entry.error_code)
    return t("forked-status", status=status) if entry.side.forked else status


def back_action(side: Side, t: Translator) -> Action:
    return Action(t("action.back"), f"/side back {side.number}")


def close_action(side: Side, t: Translator, phrase: str = "action.close") -> Action:
    return Action(t(phrase, number=side.number), f"/side close {side.number}")


def panel(entries: Sequence[Entry], t: Translator) -> ChatList:
    chats = [_chat(entry, t) for entry in entries]
    if len(entries) >= LIMIT:
        return ChatList(chats=chats, note=t("panel.full", limit=LIMIT))
    actions = [Action(t("action.new"), "/side"), Action(t("action.fork"), "/side --fork")]
    return ChatList(chats=chats, actions=actions, note="" if entries else t("panel.empty"))


def _chat(entry: Entry, t: Translator) -> Chat:
    bring_back = [] if entry.status in _NOTHING_TO_BRING else [back_action(entry.side, t)]
    return Chat(
        session_id=entry.side.session,
        label=label(entry, t),
        state=state(entry, t),
        tone=_TONES.get(entry.status, "neutral"),
        busy=entry.status in (Status.RUNNING, Status.SUMMARISING),
        actions=[*bring_back, close_action(entry.side, t)],
    )
