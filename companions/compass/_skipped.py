"""Why the compass leaves a check out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Skipped:
    """A check that was not made. `why` names a phrase."""

    why: str
