"""The settings, whose defaults and ranges all come from `settings.json`, and the phrases."""

from companions._companion import settings_of
from dsh_bridge.kit import Phrasebook

SETTINGS = settings_of("companions.compass")
PHRASES = Phrasebook("narrator.templates", "companions.compass")
