"""Handlers that dsh calls without a typed command: for a tool, an event or a part of its page."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from types import UnionType
from typing import Any

from dsh_bridge._errors import CommandError
from dsh_bridge._invocation import Invocation
from dsh_bridge._widgets import Badge, ChatList

# What the shim can use.
_RESULTS: dict[str, type | UnionType] = {
    "badge": Badge | None,
    "page": str,
    "chats": ChatList,
    "setting": str | None,
    "stop": str | None,
}


@dataclass(frozen=True)
class Hook:
    kind: str
    name: str
    details: Mapping[str, Any]  # what the shim needs to know of it, such as `when`
    handler: Callable[..., Awaitable[object]]

    async def run(self, call: Invocation, arguments: list[Any]) -> object:
        """The handler's result, as JSON."""
        if self.kind == "tool":
            _check_arguments(arguments[0], self.details["parameters"])
        result = await self.handler(call, *arguments)
        if not isinstance(result, expected := _RESULTS.get(self.kind, object)):
            raise TypeError(f"the handler of a {self.kind} must return {expected}")
        if is_dataclass(result) and not isinstance(result, type):
            result = asdict(result)
        if self.kind == "tool" and not isinstance(result, str):
            return json.dumps(result, ensure_ascii=False)
        return result


def _check_arguments(arguments: object, parameters: Mapping[str, Any]) -> None:
    """dsh hands over whatever the model wrote."""
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(parameters).iter_errors(arguments):
        rule = f"{error.validator} {json.dumps(error.validator_value)}"
        raise CommandError(f"Invalid arguments: {error.json_path} needs {rule}")
