"""A plugin's settings, declared as one JSON Schema, and the flags that override them."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any
from unicodedata import normalize

from dsh_bridge.kit._arguments import Flag, nearest
from dsh_bridge.kit._wording import Phrase, Refusal, Translator, language_named

Schema = Mapping[str, Any]


def with_defaults(schema: Schema, values: Mapping[str, Any]) -> dict[str, Any]:
    """`values`, with every field that is missing or null at its default."""
    filled = dict(values)
    for name, field in schema.get("properties", {}).items():
        value = values.get(name)
        if field["type"] == "object" and isinstance(value, Mapping | None):
            filled[name] = with_defaults(field, value or {})
        elif value is None:
            filled[name] = deepcopy(field["default"])
        elif field.get("format") == "language":
            filled[name] = language_named(value) or value
    return filled


def with_flags(
    schema: Schema, settings: Mapping[str, Any], flags: Sequence[Flag], given: Mapping[str, Any]
) -> dict[str, Any]:
    """`settings`, overridden by those of `flags` that were `given`, and checked.

    A repeatable flag adds to its list: a word that the settings hide is not shown because a flag
    names another.
    """
    merged, origins = dict(settings), {}
    for flag in flags:
        if flag.setting and flag.name in given:
            field, value = schema["properties"][flag.setting], given[flag.name]
            if field["type"] != "array":
                merged[flag.setting], origins[flag.setting] = _typed(value, field), flag.name
            elif isinstance(merged[flag.setting], list):
                merged[flag.setting] = [*merged[flag.setting], *value]
    check_settings(schema, merged, origins)
    return merged


def check_settings(
    field: Schema, value: Any, names: Mapping[str, str] = {}, path: str = ""
) -> None:
    """Refuse the first value that does not fit, by its dotted path or its entry in `names`."""
    if field["type"] == "object" and isinstance(value, Mapping):
        for key, child in field["properties"].items():
            check_settings(child, value.get(key), names, f"{path}.{key}".lstrip("."))
    elif not _fits(value, field):
        raise _refusal(value, field, names.get(path, path))


def setting_at(schema: Schema, path: str) -> Schema:
    """The field at a dotted path. Empty if there is none."""
    for name in path.split("."):
        schema = schema.get("properties", {}).get(name, {})
    return schema


def _typed(text: str, field: Schema) -> object:
    if field["type"] == "integer" and re.fullmatch(r"\d{1,15}", text):
        return int(text)
    if field.get("format") == "language":
        text = language_named(normalize("NFKC", text)) or text
    choices = field.get("enum", ())
    return next((choice for choice in choices if choice.lower() == text.lower()), text)


def _fits(value: Any, field: Schema) -> bool:
    """The keywords that settings use. jsonschema would add a fifth to every start."""
    if value not in field.get("enum", [value]):
        return False
    match field["type"], value:
        case "string", str():
            is_within = (
                field.get("minLength", 0) <= len(value) <= field.get("maxLength", len(value))
            )
            return is_within and re.search(field.get("pattern", ""), value) is not None
        case kind, bool():
            return bool(kind == "boolean")
        case ("integer", int()) | ("number", int() | float()):
            return bool(field.get("minimum", value) <= value <= field.get("maximum", value))
        case "array", list():
            return all(_fits(item, field["items"]) for item in value)
    return False


def _refusal(value: object, field: Schema, name: str) -> Refusal:
    match field:
        case {"enum": choices}:
            close, listed = nearest(str(value), map(str, choices)), ", ".join(map(str, choices))
            return Refusal("usage.choice", name=name, choices=listed, suggestions=close)
        case {"type": "integer", "minimum": low, "maximum": high}:
            return Refusal("usage.range", name=name, low=low, high=high)
        case {"x-invalid": _}:
            return Refusal("usage.invalid-because", name=name, why=_PatternHint(field))
    return Refusal("usage.invalid", name=name)


class _PatternHint(Phrase):
    """A field's own words for a value that does not match its pattern."""

    def __init__(self, field: Schema) -> None:
        self._field = field

    def text(self, t: Translator, redact: Callable[[str], str] = str) -> str:
        wording = {**self._field, **self._field.get("x-i18n", {}).get(t.lang, {})}
        return str(wording["x-invalid"])
