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
    from dsh_bridge._services.questions import Answer
    from dsh_bridge._services.web import Page

__all__ = [
    "Answer",
    "BridgeError",
    "CommandError",
    "ConnectionLost",
    "Delta",
    "HostError",
    "Invocation",
    "Model",
    "ModelError",
    "Page",
    "Plugin",
    "ServiceUnavailable",
]

_HOMES = {
    "Answer": "_services.questions",
    "Delta": "_services.llm",
    "Invocation": "_invocation",
    "Model": "_services.llm",
    "Page": "_services.web",
    "Plugin": "_plugin",
}


def __getattr__(name: str) -> object:
    # Imported on first use: a program that only reads logs should not wait for the RPC libraries.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, '_errors')}"), name)
