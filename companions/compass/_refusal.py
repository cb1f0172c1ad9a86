"""Why the compass gives no answer, or leaves a check out."""

from dataclasses import dataclass


class Refusal(Exception):
    """Bad arguments or settings, as a phrase and its values."""

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values


@dataclass(frozen=True)
class Skipped:
    """A check that was not made. `why` names a phrase."""

    why: str
