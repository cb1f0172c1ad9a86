"""A plugin's settings, declared as one JSON Schema."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

_FIELD_TYPES = ("string", "boolean", "integer", "number", "array")


def with_defaults(schema: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`values`, with every field that is missing or null at its default."""
    filled = dict(values)
    for name, field in schema.get("properties", {}).items():
        value = values.get(name)
        if field["type"] == "object" and isinstance(value, Mapping | None):
            filled[name] = with_defaults(field, value or {})
        elif value is None:
            filled[name] = deepcopy(field["default"])
    return filled


def setting_at(schema: Mapping[str, Any], path: str) -> Mapping[str, Any]:
    """The field at a dotted path. Empty if there is none."""
    for name in path.split("."):
        schema = schema.get("properties", {}).get(name, {})
    return schema


def check_declaration(schema: Mapping[str, Any], prefix: str = "") -> None:
    """Refuse what dsh's settings service and the form could not represent."""
    for name, field in schema.get("properties", {}).items():
        path, kind = prefix + name, field.get("type")
        if kind == "object":
            check_declaration(field, f"{path}.")
        elif kind not in _FIELD_TYPES:
            raise ValueError(f"setting {path!r} needs a type: object, {', '.join(_FIELD_TYPES)}")
        elif "default" not in field:
            raise ValueError(f"setting {path!r} needs a default")
        elif kind == "array" and field.get("items", {}).get("type") != "string":
            raise ValueError(f"setting {path!r} must be a list of strings")
