"""Values that one session knows whole, and of which another has hidden only a part.

A password may hold the user's name. Where nothing marks it, `ann-Zq8vTr41` comes back from its
worker as `[REDACTED:USER:1]-Zq8vTr41`, in which no redactor would know it again.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from narrator._redaction.kinds import CREDENTIALS, PLACEHOLDER, Kind
from narrator._redaction.pooling import before_any_start
from narrator._redaction.redactor import Redactor
from narrator._redaction.tree import Tree

T = TypeVar("T")

_KINDS = (*CREDENTIALS, Kind.TERM)  # every session finds the other kinds whole, by their shape


def without_seams(redactor: Redactor, value: T, projects: Iterable[str]) -> T:
    """Hide the rest of each. The placeholders in `value` and `projects` must be `redactor`'s."""
    tree, mender = Tree(value), _Mender(redactor, projects)
    return tree.replace({text: mender.mended(text) for text in dict.fromkeys(tree.strings)})


class _Mender:
    def __init__(self, redactor: Redactor, projects: Iterable[str]) -> None:
        self._known, self._placeholders = redactor._finder.known, redactor._placeholders
        self._behind = {mark: known.value for mark, known in self._placeholders.values().items()}
        folders = set(map(self._restored, projects))
        # A directory that one session took for a password must not cost the others their project.
        spared = {folder[: end + 1] for folder in folders for end in range(len(folder))}
        self._sought = set(self._known.of_kinds(*_KINDS)) - spared
        self._starts = sorted(map(str.lower, self._sought))

    def mended(self, text: str) -> str:
        if (plain := self._restored(text)) == text:
            return text
        # What is shown for each character of `plain`. Cells only ever lose text.
        cells, is_bare = list(plain), [True] * len(plain)
        shift = 0
        for mark in PLACEHOLDER.finditer(text):
            start, size = mark.start() + shift, len(self._behind.get(mark[0], mark[0]))
            cells[start : start + size] = [mark[0], *[""] * (size - 1)]
            is_bare[start : start + size] = [False] * size
            shift += size - len(mark[0])

        def is_seam(start: int, end: int) -> bool:
            return len(set(is_bare[start:end])) == 2

        for start, end, known in self._known.recall(plain):
            # A piece of a long value is recalled too, and may be no more than `/home/ann/`.
            is_whole = end - start >= len(known.value)
            if is_whole and known.value in self._sought and is_seam(start, end):
                whole = self._placeholders.standing_for(known)
                cells[start:end] = [whole, *[""] * (end - start - 1)]
                is_bare[start:end] = [False] * (end - start)
        for start, end in self._cut_starts(plain):
            if is_seam(start, end):
                cells[start:end] = [""] * (end - start)
        return "".join(cells)

    def _restored(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda mark: self._behind.get(mark[0], mark[0]), text)

    def _cut_starts(self, plain: str) -> Iterator[tuple[int, int]]:
        for cut in re.finditer("…", plain):
            yield len(before_any_start(plain[: cut.start()], self._starts)), cut.start()
