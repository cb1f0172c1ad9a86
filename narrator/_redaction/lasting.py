"""Redaction for text that is kept for years, a message at a time.

Nothing derived from a value is kept with it. So a number could not stand for the same value after
a restart, and these placeholders have none.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from narrator._redaction.finding import Finder
from narrator._redaction.kinds import PLACEHOLDER, Kind, Level
from narrator._redaction.numbering import Placeholders
from narrator._redaction.redactor import Redactor, for_another_document, hold, learn, protect
from narrator._redaction.replacing import replace
from narrator._redaction.tree import Tree
from narrator._redaction.view import View
from narrator._redaction.word_passwords import could_be_a_name, spellings_of

_UNNUMBERED = re.compile(rf"\[REDACTED:({'|'.join(Kind)})\]")


class LastingRedactor:
    """What it takes out is gone for good.

    So a password that is a word, or the project's name, goes only where it is called a password.
    """

    def __init__(self, level: str, project: str = "") -> None:
        self._redactor = Redactor(level)
        self._known = self._redactor._finder.known
        names = spellings_of(project)
        self._known.is_spared = lambda word: could_be_a_name(word) or word.lower() in names

    def learn(self, value: object) -> set[str]:
        """Remember, and return, the values to hide that `value` holds."""
        tree = Tree(value)
        marked = {text: _numbered(text) for text in tree.strings if "[REDACTED:" in text}
        return {known.value for known in learn(self._redactor, tree.replace(marked))}

    def hold(self, credentials: Mapping[str, str]) -> None:
        """Hide these values, given by name, although no text calls them secret."""
        hold(self._redactor, credentials)

    def recognises(self, text: str) -> bool:
        """Whether `text` holds a value that is known already. Far quicker than redacting it."""
        return bool(self._known.recall(View(text).text))

    def redact_all(self, texts: Iterable[str]) -> list[str]:
        redacted = protect(for_another_document(self._redactor), tuple(map(_numbered, texts)))
        return list(map(_unnumbered, redacted.value))


def without_terms(terms: Iterable[str]) -> Callable[[str], str]:
    """A function that hides these terms, and runs no rule."""
    if not (terms := [term for term in terms if term.strip()]):
        return str
    finder = Finder(Level.MINIMAL, terms, [])

    def hide(text: str) -> str:
        numbered = _numbered(text)
        spans = finder.locate(numbered, None)
        return _unnumbered(replace(numbered, spans, Placeholders())[0]) if spans else text

    return hide


def _numbered(text: str) -> str:
    """Without a number, the rules would take a placeholder's kind for a label."""
    return _UNNUMBERED.sub(r"[REDACTED:\1:1]", text)


def _unnumbered(text: str) -> str:
    return PLACEHOLDER.sub(r"[REDACTED:\g<kind>]", text)
