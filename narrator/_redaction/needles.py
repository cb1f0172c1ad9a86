"""What to search for to find a known value again: its spellings, its parts and its pieces."""

import base64
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import quote, unquote

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind, Known
from narrator._redaction.names import mentions_secret
from narrator._redaction.rules.homes import is_ordinary_word
from narrator._redaction.rules.phrases import common_words
from narrator._redaction.scan import compiled, listed
from narrator._redaction.view import NESTED_QUOTES

PIECE_SIZE = 12  # a long random value is looked for in pieces, and so is found where it was cut
_NAMES = (Kind.USER, Kind.PERSON, Kind.HOST, Kind.ADDRESS)
_LONGEST = 2048  # characters of one value that are indexed
_COMMON_PASSWORDS = listed("""
    123456 1234567 12345678 123456789 1234567890 654321 111111 000000 123123 abc123 development
    production administrator admin root password postgres changeme secret
""")


class Fit(Enum):
    ANYWHERE = auto()
    WORD = auto()  # not as part of a longer word or number
    NAME = auto()  # a user name that is also an ordinary word: only where it is used as a name
    PASSWORD = auto()  # the same for a password
    PART = auto()  # of a person's name: as a word, with its capital
    PIECE = auto()  # as far as the text agrees with the whole spelling
    BASE64 = auto()  # with the rest of the encoded run


class Needle(NamedTuple):
    known: Known
    fit: Fit
    spelling: str = ""
    offset: int = 0


def needles_for(known: Known, fit: Fit) -> Iterator[tuple[str, Needle]]:
    if known.kind is Kind.PRIVATE_KEY:
        for line in compiled(r"[A-Za-z0-9+/]{40,}").findall(known.value):
            yield from _pieces(known, line[:_LONGEST])
        return
    yield from _parts(known)
    whole = Needle(known, Fit.ANYWHERE if fit is Fit.PIECE else fit)
    for spelling in dict.fromkeys(_spellings(known)):
        if fit is Fit.PIECE:
            yield from _pieces(known, spelling)
        if len(spelling) <= 64 or fit is not Fit.PIECE:
            yield spelling, whole


def _spellings(known: Known) -> Iterator[str]:
    value = known.value[:_LONGEST]
    yield known.value if known.kind is Kind.TERM else value
    yield (quoted := quote(value, safe="", errors="replace"))
    if quoted != value:
        yield from (quoted.replace("%2F", "/"), quoted.replace("%20", "+"), unquote(value))
    if '"' in value:
        yield from (value.replace('"', nested) for nested in NESTED_QUOTES)
    if known.kind is Kind.USER:  # as in a folder that is named after a path
        yield compiled(r"[ ._]").sub("-", value)


def is_sought_in_base64(known: Known, fit: Fit) -> bool:
    is_telling = known.kind not in (*_NAMES, Kind.PRIVATE_KEY) and fit is not Fit.PASSWORD
    return is_telling and len(known.value.encode(errors="replace")) >= 6


def base64_needles(known: Known) -> Iterator[tuple[str, Needle]]:
    data = known.value.encode(errors="replace")[:24]
    # Encoded after other bytes, a value starts at any of three places in a group.
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + data).decode()
        core = encoded[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3]
        for alphabet in (core, core.replace("+", "-").replace("/", "_")):
            yield alphabet, Needle(known, Fit.BASE64, alphabet)


def _parts(known: Known) -> Iterator[tuple[str, Needle]]:
    value = known.value
    if known.kind is Kind.PERSON and " " in value:  # a surname alone names them too
        for part in value.split():
            is_plain = is_common(part) or part.lower() in shapes.SENTENCE_WORDS
            if len(part) > 2 and part[0].isupper() and not is_plain:
                yield part, Needle(known, Fit.PART, part)
    if known.kind is Kind.HOST and "." in value and not is_common(own := value.split(".")[0]):
        yield own, Needle(known, Fit.WORD)


def _pieces(known: Known, spelling: str) -> Iterator[tuple[str, Needle]]:
    last = len(spelling) - PIECE_SIZE
    for offset in (*range(0, last, PIECE_SIZE), last) if last >= 0 else ():
        piece = spelling[offset : offset + PIECE_SIZE]
        # A vendor's prefix, a word or padding says nothing about this one value.
        is_prefix = offset == 0 and compiled(r"[a-z]+[-_][a-z]+\d*[-_]").match(piece)
        is_word = compiled("[a-z]{5}").search(piece) and shapes.is_wordy(piece)
        if len(set(piece)) > 5 and not is_prefix and not (is_word and offset < last):
            yield piece, Needle(known, Fit.PIECE, spelling, offset)


def fit_of(known: Known) -> Fit | None:
    """How freely the value may be replaced elsewhere. None if it could be an ordinary word."""
    kind, value = known
    if kind in (Kind.TERM, Kind.PRIVATE_KEY, Kind.ADDRESS):
        return Fit.ANYWHERE
    if kind is Kind.USER:
        if len(value) == 1 and value.isascii():
            return None  # it names nobody, and would be a hit in every other word
        return Fit.NAME if is_ordinary_word(value) else Fit.WORD
    if kind in (Kind.PERSON, Kind.HOST):
        return Fit.NAME if is_common(value) else Fit.WORD
    if kind is Kind.IP or len(value) < 6 or value.lower() in _COMMON_PASSWORDS:
        return None
    if kind in (Kind.EMAIL, Kind.PHONE, Kind.CARD, Kind.NATIONAL_ID) or value.isdigit():
        return Fit.WORD
    if not shapes.is_wordy(value):
        if len(value) >= 20:
            return Fit.PIECE
        return Fit.ANYWHERE if len(value) >= 8 else Fit.WORD
    if compiled(r"[\d!@#$%^&*]").search(value):
        return Fit.ANYWHERE if len(value) >= 10 else Fit.WORD
    is_phrase = len(shapes.words(value)) > 2 or not mentions_secret(value)
    return Fit.WORD if len(value) >= 12 and is_phrase else None


def is_common(word: str) -> bool:
    lower = word.lower()
    return is_ordinary_word(word) or lower in _COMMON_PASSWORDS or lower in common_words()
