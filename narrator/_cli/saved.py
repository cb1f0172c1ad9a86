"""The one setting that a terminal takes from dsh. Any other would change what scripts get."""

from pathlib import Path

from dsh_bridge.home import UnreadableFile, saved_setting
from narrator._disk import reason_for
from narrator._exits import Exit, Stop


def saved_terms(home: Path) -> list[str]:
    try:
        return saved_setting(home, "trace-narrator", "hideTerms")
    except UnreadableFile as error:
        if error.os_error:
            reason = reason_for(error.os_error)
            raise Stop(Exit.USAGE, "saved.unreadable", path=error.path, reason=reason) from None
        raise Stop(Exit.USAGE, "saved.invalid", path=error.path, line=error.line) from None
