"""What a plugin can show in dsh's page. All text in these is shown as plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "warning", "neutral"]


@dataclass(frozen=True)
class Action:
    """A button that runs `command`, such as `/side back 2`, as if the user had typed it."""

    label: str
    command: str


@dataclass(frozen=True, kw_only=True)
class Badge:
    """`detail` is shown on hover, and a click runs `command`."""

    text: str
    tone: Tone = "neutral"
    detail: str = ""
    command: str = ""


@dataclass(frozen=True, kw_only=True)
class Chat:
    """Another session, whose own chat is shown when it is chosen. `busy` draws a spinner."""

    session_id: str
    label: str
    state: str = ""
    tone: Tone = "neutral"
    busy: bool = False
    actions: Sequence[Action] = ()


@dataclass(frozen=True, kw_only=True)
class ChatList:
    """`note` stands above the list, or in its place while there is no chat."""

    chats: Sequence[Chat]
    actions: Sequence[Action] = ()
    note: str = ""
