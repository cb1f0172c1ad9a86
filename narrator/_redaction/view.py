"""Text as a reader would see it, with a way back to the text as it is.

Rules read the view, so none of them has to know about escapes, colours or full-width letters.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from narrator._redaction.kinds import PLACEHOLDER
from narrator._refs import CITATION

# A double quote under one, two and three layers of escaping. Keeping them apart tells a quote
# inside a value from the one that ends it.
NESTED_QUOTES = "\x11\x12\x13"
OPAQUE = "\x1a"  # a placeholder or a citation: ours, and no rule's business

JSON_STARTS = ("{", "[")

_BACKSLASH = "\x10"
_PLAIN_QUOTES = dict.fromkeys(map(ord, NESTED_QUOTES), '"')
_LETTER_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "e": "\x1b", "033": "\x1b", "/": "/", "'": "'"}
_SPACES = "\xa0\u200b\u200c\u200d\u2060\u3000"
_WIDE_MARKS = ("＃", "【", "［")  # of a citation
_ENTITIES = {
    "&quot;": '"',
    "&#34;": '"',
    "&#39;": "'",
    "&#x27;": "'",
    "&amp;": "&",
    "&#64;": "@",
}


@lru_cache(maxsize=8192)
def _unescape(escape: str) -> str:
    code = escape.lstrip("\\")
    if not code:
        return _BACKSLASH
    # Each layer doubles the backslashes and, before a quote, adds one. The rest are literal.
    count = len(escape) - len(code)
    if code == '"':
        depth = (~count & (count + 1)).bit_length() - 1
        return _BACKSLASH * (count >> depth > 0) + f'"{NESTED_QUOTES}'[min(depth, 3)]
    literal = _BACKSLASH * (count & (count - 1) > 0)
    return literal + (_LETTER_ESCAPES.get(code) or chr(int(code[1:], 16)).replace("\\", _BACKSLASH))


def _narrow(char: str) -> str:
    return "" if unicodedata.category(char) == "Cf" else unicodedata.normalize("NFKC", char)


def _may_be_wide(text: str) -> bool:
    if text.isascii():
        return False
    # In UTF-8, every full-width form starts with this byte.
    return any(map(text.__contains__, _SPACES)) or b"\xef" in text.encode(errors="ignore")


class _Layer(NamedTuple):
    applies: Callable[[str], bool]  # far cheaper than a search that finds nothing
    pattern: re.Pattern[str]  # with one group, around all of it
    plain: Callable[[str], str]
    at_once: Callable[[str], str] | None = None  # a faster way to the same text


# In JSON there is a `\n` or a `\"` every few words, too many to take one by one. So the first
# layer leaves most of those to the second, and keeps its literal backslashes out of their way.
_RARE_ESCAPES = _Layer(
    lambda text: "\\" in text,
    # What follows `Users\` is a name, even if it starts with n, r or t.
    re.compile(
        r"""(\\(?!"|n(?<!sers\\n)(?<!home\\n)(?<!ings\\n))"""
        r"""(?:(?:(?<=[Uu]sers\\)|(?<=\\home\\)|(?<=d Settings\\))\\*+"""
        r"""(?!u[0-9a-fA-F]{4})(?=\w)"""
        r"""|\\*+(?:["'/nrt]|u[0-9a-fA-F]{4}|(?:x1[bB]|033|e)(?=\[))?))"""
    ),
    _unescape,
)
_COMMON_ESCAPES = _Layer(
    lambda text: "\\" in text or _BACKSLASH in text,
    re.compile(r'(\\[n"])'),
    _unescape,
    lambda text: (
        text.replace("\\n", "\n").replace('\\"', NESTED_QUOTES[0]).replace(_BACKSLASH, "\\")
    ),
)
_LAYERS = (
    _Layer(
        lambda text: "\x1b" in text,
        re.compile(r"(\x1b(?:\[[0-9;:?]{0,64}[A-Za-z]|\(B))"),
        lambda _: "",
    ),
    _Layer(lambda text: "&" in text, re.compile(f"({'|'.join(_ENTITIES)})"), _ENTITIES.__getitem__),
    _Layer(
        _may_be_wide,
        re.compile(f"([{_SPACES}\ufeff０-９Ａ-Ｚａ-ｚ＠＝．－＿＋／])"),
        _narrow,
    ),
    _Layer(
        lambda text: "[" in text and "[REDACTED:" in text,
        re.compile("({})".format(re.sub(r"\?P<\w+>", "?:", PLACEHOLDER.pattern))),
        lambda _: OPAQUE,
    ),
    _Layer(
        lambda text: (
            "[#" in text or (not text.isascii() and any(map(text.__contains__, _WIDE_MARKS)))
        ),
        re.compile(f"({CITATION.pattern})"),
        lambda _: f" {OPAQUE}",  # it is never part of the word before it
    ),
)
_FIRST_CHARACTERS = "[\\&\x1b\x10"  # of all that a layer changes, in ASCII
_ALL_LAYERS = (_RARE_ESCAPES, _COMMON_ESCAPES, *_LAYERS)


class View:
    __slots__ = ("_peeled", "text")

    def __init__(self, source: str, *, unescape: bool = True) -> None:
        self.text = source
        self._peeled: tuple[tuple[_Layer, str], ...] = ()
        if source.isascii() and not any(map(source.__contains__, _FIRST_CHARACTERS)):
            return
        for layer in _ALL_LAYERS if unescape else _LAYERS:
            if not layer.applies(self.text):
                continue
            if layer.at_once:
                self._peeled += ((layer, self.text),)
                self.text = layer.at_once(self.text)
            elif len(pieces := layer.pattern.split(self.text)) > 1:
                self._peeled += ((layer, self.text),)
                pieces[1::2] = map(layer.plain, pieces[1::2])
                self.text = "".join(pieces)

    @property
    def is_source(self) -> bool:
        return not self._peeled

    def in_source(self, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Where `spans` of the view are in the source. No escape is ever cut in two."""
        for layer, source in reversed(self._peeled) if spans else ():
            if layer is _COMMON_ESCAPES:
                spans = _with_backslashes(source, spans)
                continue
            pieces = layer.pattern.split(source)
            old = [0, *accumulate(map(len, pieces))]
            pieces[1::2] = map(layer.plain, pieces[1::2])
            new = [0, *accumulate(map(len, pieces))]
            moved = []
            for start, end in spans:
                # Odd pieces were replaced, and are taken whole.
                first, last = bisect_right(new, start) - 1, bisect_left(new, end) - 1
                moved.append(
                    (
                        old[first] + (0 if first % 2 else start - new[first]),
                        old[last + 1] if last % 2 else old[last] + end - new[last],
                    )
                )
            spans = moved
        return spans


def _with_backslashes(source: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Where the view lacks one character for each backslash, counting those is enough."""
    moved, old, new = {}, 0, 0
    for position in sorted({edge for span in spans for edge in span}):
        while new < position:
            end = old + position - new
            end += source[end - 1] == "\\"
            old, new = end, new + end - old - source.count("\\", old, end)
        moved[position] = old
    return [(moved[start], moved[end]) for start, end in spans]


def plain(value: str) -> str:
    """A piece of a view, the same under any number of layers of escaping."""
    return value if value.isprintable() else value.translate(_PLAIN_QUOTES)


def is_escaped(text: str, position: int) -> bool:
    before = text[max(0, position - 16) : position]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1
