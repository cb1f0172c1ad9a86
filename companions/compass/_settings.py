"""The settings, whose defaults and ranges all come from `settings.json`."""

import json
from importlib.resources import files
from typing import Any

from dsh_bridge.kit import Phrasebook

_PACKAGE = "companions.compass"

SETTINGS: dict[str, Any] = json.loads((files(_PACKAGE) / "settings.json").read_bytes())
PHRASES = Phrasebook("narrator.templates", _PACKAGE)
