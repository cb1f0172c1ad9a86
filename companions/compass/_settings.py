"""The settings, whose defaults and ranges all come from `settings.json`."""

import json
from importlib.resources import files
from typing import Any

from narrator._i18n import Translator

_PACKAGE = "companions.compass"

SETTINGS: dict[str, Any] = json.loads((files(_PACKAGE) / "settings.json").read_bytes())
LANGUAGES: list[str] = SETTINGS["properties"]["lang"]["enum"]


def translator(lang: str) -> Translator:
    return Translator(lang, _PACKAGE)
