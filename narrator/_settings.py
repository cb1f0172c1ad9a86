"""The settings, whose defaults and ranges all come from `schemas/settings.json`."""

import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from narrator._exits import Exit, Stop, nearest
from narrator._flags import REPORT_FLAGS, Flag

SETTINGS: dict[str, Any] = json.loads((files("narrator.schemas") / "settings.json").read_bytes())


def overridden(
    settings: Mapping[str, Any],
    schema: Mapping[str, Any],
    given: Mapping[str, Any],
    flags: Sequence[Flag],
) -> dict[str, Any]:
    """`settings`, overridden by the `flags` that were `given` and checked against `schema`."""
    merged, origins = dict(settings), {}
    for flag in flags:
        if flag.setting and flag.name in given:
            merged[flag.setting] = _typed(given[flag.name], schema["properties"][flag.setting])
            origins[flag.setting] = flag.name
    _check(merged, schema, "", origins)
    return merged


def with_flags(settings: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The narrator's own settings, overridden by `flags` and checked."""
    merged = overridden(settings, SETTINGS, flags, REPORT_FLAGS)
    # Terms add up: a word that the settings hide is not shown because a flag names another.
    merged["hideTerms"] = [*merged["hideTerms"], *flags.get("--hide", ())]
    merged["keepTerms"] = [*merged["keepTerms"], *flags.get("--keep", ())]
    return merged


def _typed(text: str, field: Mapping[str, Any]) -> object:
    if field["type"] == "integer" and re.fullmatch(r"\d{1,15}", text):
        return int(text)
    return next(
        (choice for choice in field.get("enum", ()) if choice.lower() == text.lower()), text
    )


def _check(value: Any, field: Mapping[str, Any], path: str, origins: Mapping[str, str]) -> None:
    if field["type"] == "object" and isinstance(value, Mapping):
        for key, child in field["properties"].items():
            _check(value.get(key), child, f"{path}.{key}".lstrip("."), origins)
    elif not fits(value, field):
        raise _refusal(value, field, origins.get(path, path))


def fits(value: Any, field: Mapping[str, Any]) -> bool:
    """The few keywords that the settings use. jsonschema would add a fifth to every start."""
    match field["type"]:
        case "string" if isinstance(value, str):
            allowed = value in field.get("enum", [value]) and len(value) >= field.get(
                "minLength", 0
            )
            return allowed and re.search(field.get("pattern", ""), value) is not None
        case "integer" if type(value) is int:
            return bool(field["minimum"] <= value <= field.get("maximum", value))
        case "array" if isinstance(value, list):
            return all(fits(item, field["items"]) for item in value)
    return field["type"] == "boolean" and isinstance(value, bool)


def _refusal(value: object, field: Mapping[str, Any], name: str) -> Stop:
    match field:
        case {"enum": choices}:
            close, listed = nearest(str(value), choices), ", ".join(choices)
            return Stop(Exit.USAGE, "usage.choice", name=name, choices=listed, suggestions=close)
        case {"minimum": low, "maximum": high}:
            return Stop(Exit.USAGE, "usage.range", name=name, low=low, high=high)
    key = "usage.endpoint" if name == "upload.endpoint" else "usage.invalid"
    return Stop(Exit.USAGE, key, name=name)
