"""Estimating tokens without a tokenizer, and cutting text to a number of them."""

import re
import string
from bisect import bisect_right
from itertools import accumulate

CUT = " […] "


def _tenths(byte: int) -> int:
    """Tenths of a token for the character that starts with this UTF-8 byte.

    DeepSeek publishes 0.3 for an English character and 0.6 for a Chinese one. Digits,
    punctuation, kana and emoji take more, and a bound has to err high.
    """
    if byte < 0x80:
        return 3 if chr(byte) in f"{string.ascii_letters} " else 6
    if byte < 0xC0:
        return 0
    return 6 if byte < 0xE0 else 7 if byte < 0xF0 else 20


_TENTHS = bytes(map(_tenths, range(256)))
_HALF_PLACEHOLDER_AT_END = re.compile(r"\[R[A-Z_:0-9]{0,30}$")
_HALF_PLACEHOLDER_AT_START = re.compile(r"^[A-Z_:]{0,22}\d{0,9}\]")
# A token rarely spans two words, numbers or lines. Where spaces are few, the largest vocabularies
# still average under three characters a token, or under six for kana and the scripts of South Asia.
_DENSE, _SYLLABIC = r"\u3400-\ud7ff", r"\u0900-\u17ff\u3040-\u30ff"
_PIECE = (  # slow to compile, and a report without a model never needs it
    rf"[{_DENSE}]{{1,3}}|[{_SYLLABIC}]{{1,6}}|\d{{1,3}}|[^\W\d_{_DENSE}{_SYLLABIC}]+|\n\s*"
)


def estimate(text: str) -> int:
    """Rounded up, so the estimates of pieces never add up to less than that of the whole."""
    return -(-sum(text.encode().translate(_TENTHS)) // 10)


def fewest(text: str) -> int:
    """A bound that errs low, even for padding, rules and Cyrillic, whose tokens are long."""
    return min(len(re.findall(_PIECE, text)), estimate(text) * 6 // 10)


def longest_text(tokens: int) -> int:
    """No text with more characters than this fits in `tokens`."""
    return tokens * 10 // 3


def clip(text: str, tokens: int, *, tail_share: float = 0.3) -> str:
    """`text` within `tokens`. If it is longer, its start and its end, with the gap marked."""
    if len(text) <= longest_text(tokens) and estimate(text) <= tokens:
        return text
    room = tokens - estimate(CUT)
    if room <= 0:
        return ""
    tail_room = int(room * tail_share) if room > 40 else 0  # a few last words say nothing
    head = _HALF_PLACEHOLDER_AT_END.sub("", _start(text, room - tail_room))
    tail = _start(text[: -longest_text(tail_room) - 1 : -1], tail_room)[::-1]
    return f"{head}{CUT}{_HALF_PLACEHOLDER_AT_START.sub('', tail)}".rstrip()


def _start(text: str, tokens: int) -> str:
    data = text[: longest_text(tokens)].encode()
    return data[: bisect_right(list(accumulate(data.translate(_TENTHS))), tokens * 10)].decode()
