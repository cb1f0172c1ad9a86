"""The user's own terms, found however a text wraps, emphasises or encodes their characters."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

_APOSTROPHES, _HYPHENS = "'’‘ʼ′`", "-‐‒–—−"
_ALIKE = {char: f"[{group}]" for group in (_APOSTROPHES, _HYPHENS) for char in group}
_UNSEEN = r"*`~\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_FILLER = re.compile(f"[{_UNSEEN}]")
_MARKUP = rf"(?:[{_UNSEEN}_]|</?[a-z]{{1,8}}>){{0,6}}"
# A wrapped line starts again behind a line number, and a quote, diff or comment mark.
_BREAK = r"[^\S\n]{0,80}\n\s{0,80}(?:\d{1,7}[:\t→|])?[\s>+#/*-]{0,80}"
_BETWEEN_WORDS = rf"{_MARKUP}(?:{_BREAK}|(?:\s|&nbsp;){{1,80}}){_MARKUP}"
_BETWEEN_LETTERS = f"[{_UNSEEN}]{{0,6}}"
# Chinese and Japanese wrap anywhere, and people differ on the space beside a Latin word.
_BESIDE_WIDE = f"(?:{_BETWEEN_WORDS}|{_BETWEEN_LETTERS})"


class TermMatch(NamedTuple):
    start: int
    end: int
    term: str


class Terms:
    def __init__(self, terms: Iterable[str]) -> None:
        self._terms = [
            (term, _clue(words), re.compile(_pattern(words)))
            for term in dict.fromkeys(terms)
            if (words := _folded(term).split())
        ]

    def find(self, text: str) -> Iterator[TermMatch]:
        if not self._terms:
            return
        folded = _folded(text)
        letters = _FILLER.sub("", folded)
        edges: list[int] = []
        for term, clue, pattern in self._terms:
            for match in pattern.finditer(folded) if clue in letters else ():
                start, end = match.span()
                if not text.isascii():  # one character can fold to several
                    edges = edges or list(accumulate(map(_folded_length, text), initial=0))
                    start, end = bisect_right(edges, start) - 1, bisect_left(edges, end)
                yield TermMatch(*_with_its_emphasis(text, start, end), term)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold()


@lru_cache(maxsize=8192)
def _folded_length(char: str) -> int:
    return len(_folded(char))


def _is_wide(char: str) -> bool:
    return unicodedata.east_asian_width(char) == "W"


def _clue(words: list[str]) -> str:
    """Letters that every match has in a row. Looking for them is far quicker than the pattern."""
    runs = re.findall(r"[a-z0-9]+|[^\Wʼ_]", " ".join(words))
    return max(runs, key=len, default="")


def _pattern(words: list[str]) -> str:
    pieces, last = [], ""
    for word in words:
        for position, char in enumerate(word):
            if last and (_is_wide(last) or _is_wide(char)):
                pieces.append(_BESIDE_WIDE)
            elif last:
                pieces.append(_BETWEEN_LETTERS if position else _BETWEEN_WORDS)
            pieces.append(_ALIKE.get(char) or re.escape(char))
            last = char
    return "".join(pieces)


def _with_its_emphasis(text: str, start: int, end: int) -> tuple[int, int]:
    """In `**Globex** Corp` the closing stars go with the term, and so must the opening ones."""
    inside = text[start:end]
    for mark in ("**", "__", "~~", "*", "_", "`"):
        if inside.count(mark) % 2:
            start -= len(mark) * text.endswith(mark, 0, start)
            end += len(mark) * text.startswith(mark, end)
    return start, end
