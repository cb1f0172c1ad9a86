"""The settings, whose defaults and ranges all come from `settings.json`."""

import json
from importlib.resources import files
from typing import Any

from narrator._i18n import Translator

PACKAGE = "companions.compass"

SETTINGS: dict[str, Any] = json.loads((files(PACKAGE) / "settings.json").read_bytes())


def translator(lang: str) -> Translator:
    return Translator(lang, PACKAGE)
