"""A plugin's settings, declared as one JSON Schema, and the flags that override them."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any
from unicodedata import normalize

from dsh_bridge.kit._arguments import Flag, nearest
from dsh_bridge.kit._wording import Phrase, Refusal, Translator, language_named

Schema = Mapping[str, Any]

# For each type: its values' classes, and the keywords of its two limits.
_TYPES: dict[str, tuple[tuple[type, ...], str, str]] = {
    "string": ((str,), "minLength", "maxLength"),
    "array": ((list,), "minItems", "maxItems"),
    "integer": ((int,), "minimum", "maximum"),
    "number": ((int, float), "minimum", "maximum"),
    "boolean": ((bool,), "", ""),
    "object": ((), "", ""),
}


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
    """Refuse the first value that does not fit, by its dotted path or its entry in `names`.

    A default always fits.
    """
    if field["type"] == "object" and isinstance(value, Mapping):
        for key, child in field["properties"].items():
            check_settings(child, value.get(key), names, f"{path}.{key}".lstrip("."))
    elif repr(value) != repr(field.get("default", ...)) and (why := _flaw(value, field)):
        raise _refusal(value, field, names.get(path, path), why)


def setting_at(schema: Schema, path: str) -> Schema:
    """The field at a dotted path. Empty if there is none."""
    for name in path.split("."):
        schema = schema.get("properties", {}).get(name, {})
    return schema


def value_at(settings: Mapping[str, Any], path: str) -> Any:
    return reduce(getitem, path.split("."), settings)


def in_language(field: Schema, language: str) -> Schema:
    return {**field, **field.get("x-i18n", {}).get(language, {})}


def _typed(text: str, field: Schema) -> object:
    if field["type"] == "integer" and re.fullmatch(r"\d{1,15}", text):
        return int(text)
    if field.get("format") == "language":
        text = language_named(normalize("NFKC", text)) or text
    choices = field.get("enum", ())
    return next((choice for choice in choices if choice.lower() == text.lower()), text)


def _flaw(value: Any, field: Schema) -> Phrase | None:
    """By the keywords that settings use. jsonschema would add a fifth to every start."""
    if field.get("format") == "language":
        value = language_named(value) or value
    kinds, least, most = _TYPES[field["type"]]
    if type(value) not in kinds or value not in field.get("enum", [value]):
        return Phrase(f"needs.{field['type']}")
    size = len(value) if isinstance(value, str | list) else value
    if least in field and size < field[least]:
        return Phrase(f"needs.{least}", count=field[least])
    if most in field and size > field[most]:
        return Phrase(f"needs.{most}", count=field[most])
    if isinstance(value, str) and not re.search(field.get("pattern", ""), value):
        return _PatternHint(field) if "x-invalid" in field else Phrase("needs.pattern")
    items = value if isinstance(value, list) else ()
    return next(filter(None, (_flaw(item, field["items"]) for item in items)), None)


def _refusal(value: object, field: Schema, name: str, why: Phrase) -> Refusal:
    match field:
        case {"enum": choices}:
            close, listed = nearest(str(value), map(str, choices)), ", ".join(map(str, choices))
            return Refusal("usage.choice", name=name, choices=listed, suggestions=close)
        case {"type": "integer", "minimum": low, "maximum": high}:
            return Refusal("usage.range", name=name, low=low, high=high)
    return Refusal("usage.invalid-because", name=name, why=why)


class _PatternHint(Phrase):
    """A field's own words for a value that does not match its pattern."""

    def __init__(self, field: Schema) -> None:
        self._field = field

    def text(self, t: Translator, redact: Callable[[str], str] = str) -> str:
        return str(in_language(self._field, t.lang)["x-invalid"])
