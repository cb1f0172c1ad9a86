"""The one setting that a terminal takes from dsh. Any other would change what scripts get."""

from typing import Any

from dsh_bridge.home import dsh_home, saved_setting
from dsh_bridge.kit import with_defaults
from narrator._app.flags import SETTINGS


def stored_settings() -> dict[str, Any]:
    terms = saved_setting(dsh_home(), "trace-narrator", "hideTerms")
    return with_defaults(SETTINGS, {"hideTerms": terms})
