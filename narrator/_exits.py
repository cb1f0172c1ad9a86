"""How a run ends."""

import re
from collections.abc import Callable, Iterable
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


class Cause(str):
    """A `LogError`'s detail, as a value inside a phrase.

    The bridge words it in English. That, with N for each number, is the key of its translation.
    """

    def worded(self, t: Translator) -> str:
        key = "cause." + re.sub(r"\d+", "N", self)
        numbers = {f"n{place}": n for place, n in enumerate(re.findall(r"\d+", self))}
        return f" ({t(key, **numbers) if key in t else self})" if self else ""


class Stop(Exception):
    """Ends the run with the phrase `key`.

    `values` hold our own words or what the user typed, and never text from a session.
    """

    def __init__(
        self, code: Exit, key: str, /, *, suggestions: Iterable[str] = (), **values: object
    ) -> None:
        super().__init__(key)
        self.code = code
        self.key = key
        self._values = values
        self._suggestions = list(suggestions)

    def text(self, t: Translator, redact: Callable[[str], str] = str) -> str:
        """Values are redacted one by one: after our own words, any id would pass for a secret."""
        values = {name: _worded(value, t, redact) for name, value in self._values.items()}
        lines = [t(self.key, **values)]
        if self._suggestions:
            lines.append(t("suggestion", names=", ".join(map(redact, self._suggestions))))
        return "\n".join(lines)


def _worded(value: object, t: Translator, redact: Callable[[str], str]) -> object:
    if isinstance(value, Reason):
        return t(value)
    if isinstance(value, Cause):
        return value.worded(t)
    return value if isinstance(value, int | float) else redact(str(value))


def nearest(typed: str, known: Iterable[str]) -> list[str]:
    return get_close_matches(typed[:100].lower(), list(known), n=1)
