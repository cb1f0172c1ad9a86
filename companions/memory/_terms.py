"""Text as search terms. SQLite cannot split Chinese or Japanese, so those go in as pairs."""

import unicodedata
from collections.abc import Iterator

import regex

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]&&[\p{L}\p{N}]]"
_RUN = regex.compile(rf"(?V1)({_UNSPACED}+)")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def indexed(text: str) -> str:
    """What the index gets for a text: its words and pairs in order, then its single characters."""
    parts = _RUN.split(folded(text))
    singles = dict.fromkeys("".join(parts[1::2]))
    parts[1::2] = (" ".join(_pairs(run)) for run in parts[1::2])
    return " ".join([*parts, *singles])


def phrases(query: str) -> list[tuple[str, ...]]:
    """What a query asks for. The terms of a phrase, such as `my-file.py`, must stand together.

    Terms hold only letters, digits and marks, so nothing in a query is syntax.
    """
    return list(dict.fromkeys(filter(None, _phrases(query))))


def loosened(wanted: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The same with each pair on its own, since a run of Chinese may be a whole question."""
    split = ([(term,) for term in p] if _RUN.match(p[0]) else [p] for p in wanted)
    return list(dict.fromkeys(phrase for group in split for phrase in group))


def _phrases(query: str) -> Iterator[tuple[str, ...]]:
    for position, part in enumerate(_RUN.split(folded(query))):
        if position % 2:
            yield _pairs(part)
        else:
            yield from (tuple(_WORD.findall(word)) for word in part.split())


def _pairs(run: str) -> tuple[str, ...]:
    return tuple(run[start : start + 2] for start in range(max(len(run) - 1, 1)))
