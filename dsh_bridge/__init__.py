"""Write dsh plugins in Python."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dsh_bridge._errors import (
        BridgeError,
        CommandError,
        ConnectionLost,
        HostError,
        ModelError,
        ServiceUnavailable,
    )
    from dsh_bridge._invocation import Invocation
    from dsh_bridge._plugin import Plugin
    from dsh_bridge._services.llm import Delta, Model
    from dsh_bridge._services.meter import CompactionPoint, Gauge
    from dsh_bridge._services.questions import Answer
    from dsh_bridge._services.sessions import RequestSize, SessionCache, SessionOutline
    from dsh_bridge._services.web import Page
    from dsh_bridge._widgets import Action, Badge, Chat, ChatList, Tone
    from dsh_bridge.session._chat import ChatState, ChatTurn

__all__ = [
    "Action",
    "Answer",
    "Badge",
    "BridgeError",
    "Chat",
    "ChatList",
    "ChatState",
    "ChatTurn",
    "CommandError",
    "CompactionPoint",
    "ConnectionLost",
    "Delta",
    "Gauge",
    "HostError",
    "Invocation",
    "Model",
    "ModelError",
    "Page",
    "Plugin",
    "RequestSize",
    "ServiceUnavailable",
    "SessionCache",
    "SessionOutline",
    "Tone",
]

_SERVICES = ("web", "questions", "meter", "llm", "chats", "sessions")
# The quickest to import first.
_HOMES = ("_errors", "_widgets", *(f"_services.{name}" for name in _SERVICES), "_plugin")


def __getattr__(name: str) -> object:
    # Imported on first use: a program that only reads logs should not wait for the RPC libraries.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))
