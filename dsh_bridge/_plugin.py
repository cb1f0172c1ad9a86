"""What a plugin declares. Declaring only records; the generator and the sidecar act on it."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from dsh_bridge._hooks import Hook
from dsh_bridge._invocation import Invocation
from dsh_bridge._widgets import Badge, ChatList
from dsh_bridge.kit import setting_at

_FIELD_TYPES = ("string", "boolean", "integer", "number", "array")
_MOST_STOP_SECONDS = 120  # as for any hook

Service = Literal[
    "sessions",
    "llm",
    "fs",
    "web",
    "questions",
    "settings",
    "meter",
    "chats",
    "changes",
    "credentials",
]
Wording = str | Mapping[str, str]  # one text, or one for each of "en", "zh-CN" and "ja"
CommandHandler = Callable[[Invocation], Awaitable[str | None]]
_H = TypeVar("_H", bound=CommandHandler)
_Any = TypeVar("_Any", bound=Callable[..., Awaitable[object]])
_Tool = TypeVar("_Tool", bound=Callable[[Invocation, dict[str, Any]], Awaitable[object]])
_Watcher = TypeVar("_Watcher", bound=Callable[[Invocation], Awaitable[None]])
_Barrier = TypeVar("_Barrier", bound=Callable[[Invocation, str | None], Awaitable[None]])
_Stop = TypeVar("_Stop", bound=Callable[[Invocation], Awaitable[str | None]])
_Badge = TypeVar("_Badge", bound=Callable[[Invocation], Awaitable[Badge | None]])
_Page = TypeVar("_Page", bound=Callable[[Invocation, dict[str, str]], Awaitable[str]])
_Chats = TypeVar("_Chats", bound=Callable[[Invocation], Awaitable[ChatList]])
_Check = TypeVar("_Check", bound=Callable[[Invocation, Any, str], Awaitable[str | None]])


@dataclass(frozen=True)
class DeclaredCommand:
    name: str
    description: Wording
    hint: str
    record_input: bool
    failure_mark: str
    handler: CommandHandler


class Plugin:
    """One row of dsh's plugin list.

    Args:
        name: The row's id, and the namespace of its settings.
        title, description: Shown on dsh's Plugins page.
        uses: The services it calls. This catches mistakes; it is not a sandbox.
        settings: A JSON Schema object in which every field has a type and a default.
            If one is named `enabled`, the plugin does nothing while it is false.
        language_setting: The setting that picks `Invocation.language` and the bridge's own.
    """

    def __init__(
        self,
        name: str,
        *,
        title: Wording = "",
        description: Wording = "",
        uses: Iterable[Service] = (),
        settings: Mapping[str, Any] | None = None,
        language_setting: str = "",
    ) -> None:
        self.name = _checked_name(name)
        self.settings: Mapping[str, Any] = {**(settings or {"properties": {}}), "type": "object"}
        self._title = title or name
        self._description = description
        self._uses = tuple(uses)
        if "chats" in self._uses and "sessions" not in self._uses:  # it reads their logs
            self._uses += ("sessions",)
        self._language_setting = language_setting
        self._commands: dict[str, DeclaredCommand] = {}
        self._hooks: dict[tuple[str, str], Hook] = {}

        _check_declaration(self.settings)
        for service in self._uses:
            if service not in get_args(Service):
                raise ValueError(f"no service {service!r}; there are {get_args(Service)}")

    def command(
        self,
        name: str,
        *,
        description: Wording = "",
        hint: str = "",
        record_input: bool = False,
        failure_mark: str = "",
    ) -> Callable[[_H], _H]:
        """Declare `/name`. The handler returns the reply, or raises `CommandError`.

        Args:
            description: Shown in the command menu; by default the docstring's first line.
            hint: Shown after the name. dsh passes no arguments to a command without one.
            record_input: Let dsh write the arguments to the session log, which it uploads.
            failure_mark: Added to the bridge's own error replies, for scripts that read them.
        """

        def declare(handler: _H) -> _H:
            if _checked_name(name) in self._commands:
                raise ValueError(f"command {name!r} is declared twice")
            _check_async(handler)
            summary = description or (inspect.getdoc(handler) or name).splitlines()[0]
            self._commands[name] = DeclaredCommand(
                name, summary, hint, record_input, failure_mark, handler
            )
            return handler

        return declare

    def tool(
        self, name: str, *, parameters: Mapping[str, Any], when: str = ""
    ) -> Callable[[_Tool], _Tool]:
        """Declare a tool for the model, which reads the handler's docstring.

        The handler gets arguments that are valid against `parameters`, a JSON Schema, and returns
        text or JSON. Here and below, `when` names a boolean setting that must be true.
        """

        def declare(handler: _Tool) -> _Tool:
            details = {"description": inspect.getdoc(handler) or name, "parameters": parameters}
            return self._add("tool", name, when, details, handler)

        return declare

    def on_events(self, *types: str, when: str = "") -> Callable[[_Watcher], _Watcher]:
        """Run in the background after a session has logged events of these types.

        One call covers a batch, and a session never has two at once. A call that raises is made
        again. Read the events with `call.sessions.log`, from a cursor of your own.
        """
        return lambda handler: self._add(
            "events", handler.__name__, when, {"types": types}, handler
        )

    def before_compaction(self, *, when: str = "") -> Callable[[_Barrier], _Barrier]:
        """Run before dsh replaces a session's context: with None, then with the model's summary.

        If either call raises, the compaction does not happen and the user is told why.
        """
        return lambda handler: self._add("compaction", handler.__name__, when, {}, handler)

    def before_stop(self, *, when: str = "", seconds: float = 10) -> Callable[[_Stop], _Stop]:
        """Run when a turn is about to end. Text sends the agent back with it, once a turn.

        If the handler returns None, raises or takes over `seconds`, the turn ends as usual.
        """
        if not 0 < seconds <= _MOST_STOP_SECONDS:
            raise ValueError(f"seconds must be above 0, and at most {_MOST_STOP_SECONDS}")
        details = {"seconds": seconds}
        return lambda handler: self._add("stop", handler.__name__, when, details, handler)

    def badge(self, *, when: str = "") -> Callable[[_Badge], _Badge]:
        """Show a badge in the session's header. It is asked for again after each turn."""
        return lambda handler: self._add("badge", handler.__name__, when, {}, handler)

    def page(
        self,
        name: str,
        *,
        title: Wording,
        reply_action: Wording = "",
        transient: Mapping[str, str] | None = None,
    ) -> Callable[[_Page], _Page]:
        """Declare a side panel. The handler gets its parameters and returns HTML without scripts.

        With `reply_action`, a button of that name under each reply opens it with `messageId`.
        A reload keeps the parameters, except those that have their value in `transient`.
        """
        details = {
            "title": by_language(title),
            "replyAction": reply_action and by_language(reply_action),
            "transient": dict(transient or {}),
        }
        return lambda handler: self._add("page", name, "", details, handler)

    def chat_panel(self, name: str, *, title: Wording) -> Callable[[_Chats], _Chats]:
        """Declare a side panel that lists other sessions, and shows dsh's chat for one."""
        return lambda handler: self._add("chats", name, "", {"title": by_language(title)}, handler)

    def check_setting(self, setting: str) -> Callable[[_Check], _Check]:
        """Judge a value before the form saves it or a handler gets it. `setting` is a dotted path.

        The handler gets a value that fits the schema, and the language to answer in. It returns why
        it refuses the value, or None. The form has no session. `call.settings` are the saved ones.
        """
        if "default" not in setting_at(self.settings, setting):
            raise ValueError(f"{setting!r} is not a setting")
        return lambda handler: self._add("setting", setting, "", {}, handler)

    def _add(
        self, kind: str, name: str, when: str, details: Mapping[str, Any], handler: _Any
    ) -> _Any:
        _check_async(handler)
        if kind in ("tool", "page", "chats"):
            _checked_name(name)
        if (kind, name) in self._hooks:
            raise ValueError(f"{name!r} is declared twice")
        if when and self.settings["properties"].get(when, {}).get("type") != "boolean":
            raise ValueError(f"{when!r} is not a boolean setting")
        self._hooks[kind, name] = Hook(kind, name, {"when": when, **details}, handler)
        return handler


def by_language(wording: Wording) -> dict[str, str]:
    if isinstance(wording, str):
        return {"en": wording}
    return {"en": next(iter(wording.values())), **wording}


def _check_async(handler: Callable[..., object]) -> None:
    if not inspect.iscoroutinefunction(handler):
        raise TypeError("a handler must be an `async def`")


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise ValueError(f"{name!r} must be lower-case letters, digits, - and _, letter first")
    return name


def _check_declaration(schema: Mapping[str, Any], prefix: str = "") -> None:
    """Refuse what dsh's settings service and the form could not represent."""
    for name, field in schema.get("properties", {}).items():
        path, kind = prefix + name, field.get("type")
        if kind == "object":
            _check_declaration(field, f"{path}.")
        elif kind not in _FIELD_TYPES:
            raise ValueError(f"setting {path!r} needs a type: object, {', '.join(_FIELD_TYPES)}")
        elif "default" not in field:
            raise ValueError(f"setting {path!r} needs a default")
        elif kind == "array" and field.get("items", {}).get("type") != "string":
            raise ValueError(f"setting {path!r} must be a list of strings")
