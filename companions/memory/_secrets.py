"""Redaction for text that is kept for years, a message at a time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from companions.memory._model import Entry, Record
from dsh_bridge.session import Step
from narrator import (
    PLACEHOLDER,
    Kind,
    Redactor,
    hidden,
    protect,
    recognises,
    spare_words,
)

_UNNUMBERED = re.compile(rf"\[REDACTED:({'|'.join(Kind)})\]")


class Secrets:
    """Knows the values that it has met, in this process only: nothing derived from one is stored.

    So a number could not stand for the same value after a restart, and placeholders have none.
    """

    def __init__(self, level: str, project: str = "") -> None:
        self.level = level
        self.has_news = False  # a value has been learnt that stored records may still hold
        self._redactor = Redactor(level)
        spare_words(self._redactor, project)  # what is taken out of a record is gone for good

    def study(self, steps: Sequence[Step]) -> bool:
        """Learn from all that a log shows, and say whether any value was new.

        A reply may repeat, with nothing to mark it, a password that only a tool has shown.
        """
        before = hidden(self._redactor)
        protect(self._redactor, tuple(steps))
        learnt = sum(k.count for k in hidden(self._redactor)) > sum(k.count for k in before)
        self.has_news |= learnt
        return learnt

    def are_in(self, text: str) -> bool:
        return recognises(self._redactor, text)

    def hide(self, texts: list[str]) -> list[str]:
        # Without a number, the redactor would take a placeholder's kind for a label.
        numbered = tuple(_UNNUMBERED.sub(r"[REDACTED:\1:1]", text) for text in texts)
        redacted = protect(self._redactor, numbered).value
        return [PLACEHOLDER.sub(r"[REDACTED:\g<kind>]", text) for text in redacted]

    def hide_in(self, entries: Iterable[Entry]) -> list[Entry]:
        entries = list(entries)
        texts = iter(self.hide([entry.text for entry in entries if isinstance(entry, Record)]))
        return [replace(e, text=next(texts)) if isinstance(e, Record) else e for e in entries]
