"""Turn a dsh session into a report that is safe to send and can be checked."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from narrator._redaction import Redactor

__all__ = ["Redactor"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `dsh-narrator --help` does not wait for the rules to load.
    if name == "Redactor":
        from narrator._redaction import Redactor

        return Redactor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
