"""Text as search terms. SQLite cannot split Chinese or Japanese, so each character is one."""

import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise

import regex

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]&&[\p{L}\p{N}]]"
_RUN = regex.compile(rf"(?V1)({_UNSPACED}+)")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
# SQLite would take an emoji that is newer than its tables for part of the word beside it.
_SYMBOLS = regex.compile(r"[^\x00-\x7f\p{L}\p{N}\p{M}]+")
_GAP = "\ue000"  # a term that keeps `上海，现在` from holding `海现`

Phrase = tuple[str, ...]


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def indexed(text: str) -> str:
    """What the index gets for a text. SQLite splits that at spaces and punctuation."""
    if text.isascii():
        return text
    parts = _RUN.split(folded(text))
    parts[1::2] = map(" ".join, parts[1::2])
    for n in range(0, len(parts), 2):
        if not _WORD.search(parts[n]):
            parts[n] = _GAP if 0 < n < len(parts) - 1 else ""
        elif not parts[n].isascii():
            parts[n] = _SYMBOLS.sub(" ", parts[n])
    return " ".join(parts)


def as_one_phrase(query: str) -> Phrase:
    return tuple(regex.findall(f"{_WORD.pattern}|{_GAP}", indexed(query)))


def as_typed(literal: str) -> Callable[[str], bool]:
    """Whether a text holds this folded one, and not as part of a longer word."""
    letter = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
    before = f"(?<!{letter})" if regex.match(f"(?V1){letter}", literal[0]) else ""
    after = f"(?!{letter})" if regex.match(f"(?V1){letter}", literal[-1]) else ""
    words = literal.split()
    pattern = regex.compile("(?V1)" + before + r"\s+".join(map(regex.escape, words)) + after)
    clue = max(words, key=len)  # far quicker to look for
    return lambda text: clue in (plain := folded(text)) and bool(pattern.search(plain))


def phrases(query: str) -> list[Phrase]:
    """What a query asks for. The terms of a phrase, such as `my-file.py`, must stand together.

    Terms hold only letters, digits and marks, so nothing in a query is syntax.
    """
    return list(dict.fromkeys(filter(None, _phrases(query))))


def loosened(wanted: list[Phrase]) -> list[Phrase]:
    """The same with a run of Chinese in pairs, since it may be a whole question."""
    split = (pairwise(p) if len(p) > 1 and _RUN.match(p[0]) else [p] for p in wanted)
    return list(dict.fromkeys(phrase for group in split for phrase in group))


def _phrases(query: str) -> Iterator[Phrase]:
    for position, part in enumerate(_RUN.split(folded(query))):
        if position % 2:
            yield tuple(part)
        else:
            yield from (tuple(_WORD.findall(word)) for word in part.split())
