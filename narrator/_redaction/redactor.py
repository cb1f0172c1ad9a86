"""The redactor."""

import re
from collections.abc import Iterable
from typing import TypeVar

from narrator._redaction.kinds import Hidden, Kind, Level, placeholder
from narrator._redaction.redacted import Redacted
from narrator._redaction.tree import Tree

T = TypeVar("T")
_TOKEN = re.compile(r"(?:sk-|ghp_|AKIA)[A-Za-z0-9_-]{16,}")


class Redactor:
    """Replaces secrets with numbered placeholders. So far it knows three token formats."""

    def __init__(
        self, level: str = "strict", *, hide: Iterable[str] = (), keep: Iterable[str] = ()
    ) -> None:
        self._level = Level(level)
        self._numbers: dict[str, int] = {}

    def redact(self, text: str) -> str:
        return text if self._level is Level.OFF else _TOKEN.sub(self._placeholder, text)

    def _placeholder(self, match: re.Match[str]) -> str:
        return placeholder(Kind.API_KEY, self._numbers.setdefault(match[0], len(self._numbers) + 1))


def protect(redactor: Redactor, value: T) -> Redacted[T]:
    tree = Tree(value)
    changes = {old: new for old in tree.strings if (new := redactor.redact(old)) != old}
    return Redacted(tree.replace(changes))


def hidden(redactor: Redactor) -> tuple[Hidden, ...]:
    return (Hidden(Kind.API_KEY, len(redactor._numbers), ()),) if redactor._numbers else ()
