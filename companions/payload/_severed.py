"""What is left of a secret that dsh cut in two when it pruned a tool's result.

No rule recognises half a key. The result as it was before the cut tells which halves there are.
"""

import re
from collections.abc import Iterable, Iterator

from companions.payload._compare import common_start
from dsh_bridge.session.requests import ContextEntry, text_of
from narrator import PLACEHOLDER, Redactor

_SHORTEST = 4  # less gives nothing away, and hiding it everywhere would ruin the text


def severed_secrets(entries: Iterable[ContextEntry], redactor: Redactor) -> Iterator[str]:
    """`redactor` is used up for trials: its counts and numbers mean nothing afterwards."""
    for entry in entries:
        if not entry.unpruned:
            continue
        whole, cut = text_of(entry.unpruned), text_of(entry.blocks)
        head, tail = common_start(whole, cut), len(cut) - common_start(whole[::-1], cut[::-1])
        showable = redactor.redact(whole)
        for word in (_first_word(cut[:head][::-1])[::-1], _first_word(cut[tail:])):
            for piece in PLACEHOLDER.sub(" ", redactor.redact(word)).split():
                if len(piece) >= _SHORTEST and piece not in showable:
                    yield piece


def _first_word(text: str) -> str:
    return re.split(r"\s", text, maxsplit=1)[0]
