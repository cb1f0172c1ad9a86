"""The settings, whose defaults and ranges all come from `schemas/settings.json`."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from narrator._exits import Exit, Stop, nearest
from narrator._flags import REPORT_FLAGS

SETTINGS: dict[str, Any] = json.loads((files("narrator.schemas") / "settings.json").read_bytes())


def with_flags(settings: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """`settings`, overridden by `flags` and checked."""
    merged, origins = dict(settings), {}
    for flag in REPORT_FLAGS:
        if flag.setting and flag.name in flags:
            merged[flag.setting] = _typed(flags[flag.name], SETTINGS["properties"][flag.setting])
            origins[flag.setting] = flag.name
    _check(merged, origins)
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


def _check(settings: Mapping[str, Any], origins: Mapping[str, str]) -> None:
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(SETTINGS).iter_errors(settings):
        path = ".".join(map(str, error.absolute_path))
        name = origins.get(path, path)
        match error.schema:
            case {"enum": choices}:
                close = nearest(str(error.instance), choices)
                listed = ", ".join(choices)
                raise Stop(Exit.USAGE, "usage.choice", name=name, choices=listed, suggestions=close)
            case {"minimum": low, "maximum": high}:
                raise Stop(Exit.USAGE, "usage.range", name=name, low=low, high=high)
        if path == "upload.endpoint":
            raise Stop(Exit.USAGE, "usage.endpoint")
        raise Stop(Exit.USAGE, "usage.invalid", name=name)
