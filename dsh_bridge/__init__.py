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
    from dsh_bridge._services.chats import ChatState, ChatTurn
    from dsh_bridge._services.llm import Delta, Model
    from dsh_bridge._services.meter import CompactionPoint, Gauge
    from dsh_bridge._services.questions import Answer
    from dsh_bridge._services.sessions import RequestSize, SessionOutline
    from dsh_bridge._services.web import Page
    from dsh_bridge._widgets import Action, Badge, Chat, ChatList, Tone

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
    "SessionOutline",
    "Tone",
]

_HOMES = {
    "Action": "_widgets",
    "Answer": "_services.questions",
    "Badge": "_widgets",
    "Chat": "_widgets",
    "ChatList": "_widgets",
    "CompactionPoint": "_services.meter",
    "ChatState": "_services.chats",
    "ChatTurn": "_services.chats",
    "Delta": "_services.llm",
    "Gauge": "_services.meter",
    "Invocation": "_invocation",
    "Model": "_services.llm",
    "Page": "_services.web",
    "Plugin": "_plugin",
    "RequestSize": "_services.sessions",
    "SessionOutline": "_services.sessions",
    "Tone": "_widgets",
}


def __getattr__(name: str) -> object:
    # Imported on first use: a program that only reads logs should not wait for the RPC libraries.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, '_errors')}"), name)
