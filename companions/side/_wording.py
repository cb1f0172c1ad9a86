"""How sides are shown, in replies, on cards and in the panel."""

from collections.abc import Sequence

from companions.side._sides import BROUGHT_BACK, LIMIT, OpenSide, SideStatus
from companions.side._store import Side
from dsh_bridge import Action, Chat, ChatList, Tone
from dsh_bridge.kit import Translator
from narrator import Redactor, one_line

_TOPIC_CHARS = 60
_TONES: dict[SideStatus, Tone] = {
    SideStatus.APPROVAL: "warning",
    SideStatus.STOPPED: "warning",
    SideStatus.WAITING: "warning",
    SideStatus.FAILED: "bad",
    SideStatus.DONE: "good",
    SideStatus.BROUGHT: "good",
}
_NOTHING_TO_BRING = (SideStatus.EMPTY, SideStatus.SUMMARISING, *BROUGHT_BACK)


def topic(prompt: str, redactor: Redactor) -> str:
    """Redacted before it is cut, which could leave half a secret."""
    return one_line(redactor.redact(prompt), _TOPIC_CHARS)


def label(entry: OpenSide, redactor: Redactor, t: Translator) -> str:
    return f"#{entry.side.number} {topic(entry.state.first_prompt, redactor) or t('untitled')}"


def state(entry: OpenSide, t: Translator) -> str:
    status = t(f"status.{entry.status}", code=entry.error_code)
    return t("forked-status", status=status) if entry.side.forked else status


def back_action(side: Side, t: Translator) -> Action:
    return Action(t("action.back"), f"/side back {side.number}")


def close_action(side: Side, t: Translator, phrase: str = "action.close") -> Action:
    return Action(t(phrase, number=side.number), f"/side close {side.number}")


def panel(entries: Sequence[OpenSide], redactor: Redactor, t: Translator) -> ChatList:
    chats = [_chat(entry, redactor, t) for entry in entries]
    if len(entries) >= LIMIT:
        return ChatList(chats=chats, note=t("panel.full", limit=LIMIT))
    actions = [Action(t("action.new"), "/side"), Action(t("action.fork"), "/side --fork")]
    return ChatList(chats=chats, actions=actions, note="" if entries else t("panel.empty"))


def _chat(entry: OpenSide, redactor: Redactor, t: Translator) -> Chat:
    bring_back = [] if entry.status in _NOTHING_TO_BRING else [back_action(entry.side, t)]
    return Chat(
        session_id=entry.side.session,
        label=label(entry, redactor, t),
        state=state(entry, t),
        tone=_TONES.get(entry.status, "neutral"),
        busy=entry.status in (SideStatus.RUNNING, SideStatus.SUMMARISING),
        actions=[*bring_back, close_action(entry.side, t)],
    )
