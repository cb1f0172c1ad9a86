"""How a run ends."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum

from narrator._i18n import Translator


class Exit(IntEnum):
    OK = 0
    BUG = 1
    USAGE = 2
    SESSION = 3
    DECLINED = 4
    MODEL = 5
    SCHEMA = 6
    WRITE = 7
    UPLOAD = 8


class Reason(str):
    """The key of a phrase, as a value inside another phrase."""


class Stop(Exception):
    """Ends the run with the phrase `key`.

    `values` hold our own words or what the user typed, and never text from a session.
    """

    def __init__(
        self, code: Exit, key: str, /, *, suggestions: Iterable[str] = (), **values: object
    ) -> None:
        super().__init__(key)
        self.code = code
        self._key = key
        self._values = values
        self._suggestions = list(suggestions)

    def text(self, t: Translator) -> str:
        values = {k: t(v) if isinstance(v, Reason) else v for k, v in self._values.items()}
        lines = [t(self._key, **values)]
        if self._suggestions:
            lines.append(t("suggestion", names=", ".join(self._suggestions)))
        return "\n".join(lines)


def nearest(typed: str, known: Iterable[str]) -> list[str]:
    return get_close_matches(typed[:100].lower(), list(known), n=1)
