"""What a plugin declares. Declaring only records; the generator and the sidecar act on it."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from dsh_bridge._invocation import Invocation
from dsh_bridge._settings import check_declaration

Service = Literal["sessions", "llm", "fs", "web", "questions"]
Wording = str | Mapping[str, str]  # one text, or one for each of "en", "zh-CN" and "ja"
CommandHandler = Callable[[Invocation], Awaitable[str | None]]
_H = TypeVar("_H", bound=CommandHandler)


@dataclass(frozen=True)
class Command:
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
        language_setting: The setting that picks the language of the bridge's own messages.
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
        self._language_setting = language_setting
        self._commands: dict[str, Command] = {}

        check_declaration(self.settings)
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
            is_async = inspect.iscoroutinefunction(handler)
            if not is_async:
                raise TypeError(f"the handler of {name!r} must be an `async def`")
            summary = description or (inspect.getdoc(handler) or name).splitlines()[0]
            self._commands[name] = Command(name, summary, hint, record_input, failure_mark, handler)
            return handler

        return declare


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise ValueError(f"{name!r} must be lower-case letters, digits, - and _, letter first")
    return name
