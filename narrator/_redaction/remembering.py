"""Remembering: values that were found once, and the search for them in every spelling."""

import base64
import string
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote

from ahocorasick_rs import BytesAhoCorasick, Implementation

from narrator._errors import SessionError
from narrator._redaction import shapes
from narrator._redaction.kinds import Kind, Known, Occurrence
from narrator._redaction.names import mentions_secret
from narrator._redaction.rules.homes import is_ordinary_word, is_used_as_name
from narrator._redaction.rules.phrases import common_words
from narrator._redaction.scan import compiled, listed, low_bytes, run_start
from narrator._redaction.view import NESTED_QUOTES
from narrator._redaction.word_passwords import (
    could_be_a_name,
    is_used_as_password,
    names_a_thing,
    stands_alone,
)

MOST_VALUES = 1_000_000
_PIECE = 12  # a long random value is looked for in pieces, and so is found where it was cut
_NAMES = (Kind.USER, Kind.PERSON, Kind.HOST, Kind.ADDRESS)
_LONGEST = 2048  # characters of one value that are indexed
_BASE64 = string.ascii_letters + string.digits + "+/"
_COMMON_PASSWORDS = listed("""
    123456 1234567 12345678 123456789 1234567890 654321 111111 000000 123123 abc123 development
    production administrator admin root password postgres changeme secret
""")


_Span = tuple[int, int]


class _Fit(Enum):
    ANYWHERE = auto()
    WORD = auto()  # not as part of a longer word or number
    NAME = auto()  # a user name that is also an ordinary word: only where it is used as a name
    PASSWORD = auto()  # the same for a password
    PART = auto()  # of a person's name: as a word, with its capital
    PIECE = auto()  # as far as the text agrees with the whole spelling
    BASE64 = auto()  # with the rest of the encoded run


class _Needle(NamedTuple):
    known: Known
    fit: _Fit
    spelling: str = ""
    offset: int = 0


class KnownValues:
    def __init__(self) -> None:
        self._known: set[Known] = set()
        self._values: set[str] = set()  # those that the rules found
        self._unindexed: list[tuple[Known, _Fit]] = []
        self._sought = 0
        self._needles: dict[str, _Needle] = {}  # by their text in lower case
        self._automata: list[tuple[list[bytes], BytesAhoCorasick]] = []
        self.minds_escapes = False  # whether `\n` and the like may really start a known word
        self.has_doubts = False  # whether a password has come that the text may use as a name
        self._doubtful: set[str] = set()
        self._names: set[str] = set()
        self._certain: set[str] = set()
        self.is_spared: Callable[[str], bool] = lambda _: False  # see `spare_words`

    def __len__(self) -> int:
        return self._sought

    def learn(self, known: Known, *, is_certain: bool = False) -> None:
        """A value that `is_certain` is looked for even if it could be an ordinary word."""
        if known in self._known and (not is_certain or known.value in self._certain):
            return
        self._known.add(known)
        if known.kind is not Kind.TERM and not is_certain:
            self._values.add(known.value)
        if len(self._values) > MOST_VALUES:  # before any work goes into their spellings
            raise SessionError("session.too-many-values", limit=f"{MOST_VALUES:,}")
        fit = _fit(known)
        if is_certain:
            self._certain.add(known.value)
            fit = fit or (_Fit.PASSWORD if _is_common(known.value) else _Fit.WORD)
        if known.kind in (Kind.PASSWORD, Kind.SECRET):
            if self.is_spared(known.value):
                fit = _Fit.PASSWORD if fit else None
            elif fit and could_be_a_name(known.value):
                self._doubtful.add(known.value)
                self.has_doubts = True
        if fit:
            self._unindexed.append((known, fit))
            self._sought += 1

    def learn_cut_end(self, text: str) -> None:
        """If `text` breaks off in the middle of a known credential, learn that much of it too."""
        for kind, value in list(self._known):
            if kind in (Kind.API_KEY, Kind.PASSWORD, Kind.SECRET):
                starts = (value[:size] for size in range(min(len(value) - 1, 32), 5, -1))
                if start := next(filter(text.endswith, starts), ""):
                    self.learn(Known(kind, start))

    def __iter__(self) -> Iterator[Known]:
        return iter(self._known)

    def of_kinds(self, *kinds: Kind) -> list[str]:
        return [value for kind, value in self._known if kind in kinds]

    def notice_names(self, texts: Iterable[str]) -> None:
        """A password that is also the name of a service or a folder stays where it is that name.

        Hiding it there would spoil the report, and show what the password is.
        """
        self.has_doubts = False
        for text in texts:
            for start, end, known in self.recall(text):
                if known.value in self._doubtful and names_a_thing(text, start, end):
                    self._names.add(known.value)

    def recall(self, text: str) -> list[Occurrence]:
        if self._unindexed:
            self._index()
        found: list[Occurrence] = []
        haystack = low_bytes(text).lower() if self._automata else b""
        for _, automaton in self._automata:
            reach = 0
            for _, start, end in automaton.find_matches_as_indexes(haystack, True):
                if end <= reach and start >= found[-1].start:
                    continue
                needle = self._needles.get(text[start:end].lower())
                if needle and (span := self._fitted(text, start, end, needle, reach)):
                    found.append(Occurrence(*span, needle.known))
                    reach = span[1]
        return found

    def _fitted(self, text: str, start: int, end: int, needle: _Needle, reach: int) -> _Span | None:
        value = needle.known.value
        if needle.fit is _Fit.PASSWORD or (value in self._names and needle.fit is not _Fit.BASE64):
            is_meant = is_used_as_password(text, start, end) or (
                value in self._certain and stands_alone(text, start, end)
            )
            return (start, end) if is_meant and not _is_inside_word(text, start, end) else None
        return _fitted(text, start, end, needle, reach)

    def _fresh_patterns(self) -> Iterator[bytes]:
        unindexed, self._unindexed = self._unindexed, []
        for known, fit in unindexed:
            for text, needle in _needles(known, fit):
                key = text.lower()
                if key not in self._needles:
                    self._needles[key] = needle
                    # The automaton ignores the case of ASCII letters only.
                    cases = (text,) if text.isascii() else (text, key, text.upper(), text.title())
                    yield from {low_bytes(case).lower() for case in cases}
                    if known.kind in (Kind.USER, Kind.TERM) and (text[0] in "nrt" or "\\" in text):
                        self.minds_escapes = True

    def _index(self) -> None:
        if not (patterns := list(self._fresh_patterns())):
            return
        # Automata merge as the digits of a counter carry, so that learning one value after another
        # does not rebuild the whole index each time.
        while self._automata and len(self._automata[-1][0]) <= max(64, 4 * len(patterns)):
            patterns += self._automata.pop()[0]
        # A DFA searches twice as fast, and takes too much memory for very many patterns.
        kind = Implementation.DFA if len(patterns) < 3000 else Implementation.ContiguousNFA
        self._automata.append((patterns, BytesAhoCorasick(patterns, implementation=kind)))


def _needles(known: Known, fit: _Fit) -> Iterator[tuple[str, _Needle]]:
    value = known.value[:_LONGEST]
    if known.kind is Kind.PRIVATE_KEY:
        for line in compiled(r"[A-Za-z0-9+/]{40,}").findall(known.value):
            yield from _pieces(known, line[:_LONGEST])
        return
    yield from _parts(known)
    data = value.encode(errors="replace")
    spellings = [known.value if known.kind is Kind.TERM else value]
    spellings += [quote(data, safe=""), quote(data), quote_plus(data), unquote(value)]
    spellings += [value.replace('"', nested) for nested in NESTED_QUOTES]
    # As in a folder that is named after a path.
    spellings.append(
        compiled(r"[ ._]").sub("-", value) if known.kind is Kind.USER else spellings[0]
    )
    for spelling in dict.fromkeys(spellings):
        if fit is _Fit.PIECE:
            yield from _pieces(known, spelling)
        if len(spelling) <= 64 or fit is not _Fit.PIECE:
            yield spelling, _Needle(known, _Fit.ANYWHERE if fit is _Fit.PIECE else fit)
    if len(data) >= 6 and known.kind not in _NAMES and fit is not _Fit.PASSWORD:
        # Encoded after other bytes, a value starts at any of three places in a group.
        for shift in range(3):
            encoded = base64.b64encode(bytes(shift) + data[:24]).decode()
            core = encoded[(shift * 4 + 2) // 3 : (shift + len(data[:24])) * 4 // 3]
            for alphabet in (core, core.replace("+", "-").replace("/", "_")):
                yield alphabet, _Needle(known, _Fit.BASE64, alphabet)


def _parts(known: Known) -> Iterator[tuple[str, _Needle]]:
    value = known.value
    if known.kind is Kind.PERSON and " " in value:  # a surname alone names them too
        for part in value.split():
            if len(part) > 2 and part[0].isupper() and not _is_common(part):
                yield part, _Needle(known, _Fit.PART, part)
    if known.kind is Kind.HOST and "." in value and not _is_common(own := value.split(".")[0]):
        yield own, _Needle(known, _Fit.WORD)


def _pieces(known: Known, spelling: str) -> Iterator[tuple[str, _Needle]]:
    last = len(spelling) - _PIECE
    for offset in (*range(0, last, _PIECE), last) if last >= 0 else ():
        piece = spelling[offset : offset + _PIECE]
        # A vendor's prefix, a word or padding says nothing about this one value.
        is_prefix = offset == 0 and compiled(r"[a-z]+[-_][a-z]+\d*[-_]").match(piece)
        is_word = compiled("[a-z]{5}").search(piece) and shapes.is_wordy(piece)
        if len(set(piece)) > 5 and not is_prefix and not (is_word and offset < last):
            yield piece, _Needle(known, _Fit.PIECE, spelling, offset)


def _fit(known: Known) -> _Fit | None:
    """How freely the value may be replaced elsewhere. None if it could be an ordinary word."""
    kind, value = known
    if kind in (Kind.TERM, Kind.PRIVATE_KEY, Kind.ADDRESS):
        return _Fit.ANYWHERE
    if kind is Kind.USER:
        if len(value) == 1 and value.isascii():
            return None  # it names nobody, and would be a hit in every other word
        return _Fit.NAME if is_ordinary_word(value) else _Fit.WORD
    if kind in (Kind.PERSON, Kind.HOST):
        return _Fit.NAME if _is_common(value) else _Fit.WORD
    if kind is Kind.IP or len(value) < 6 or value.lower() in _COMMON_PASSWORDS:
        return None
    if kind in (Kind.EMAIL, Kind.PHONE, Kind.CARD, Kind.NATIONAL_ID) or value.isdigit():
        return _Fit.WORD
    if not shapes.is_wordy(value):
        if len(value) >= 20:
            return _Fit.PIECE
        return _Fit.ANYWHERE if len(value) >= 8 else _Fit.WORD
    if compiled(r"[\d!@#$%^&*]").search(value):
        return _Fit.ANYWHERE if len(value) >= 10 else _Fit.WORD
    is_phrase = len(shapes.words(value)) > 2 or not mentions_secret(value)
    return _Fit.WORD if len(value) >= 12 and is_phrase else None


def _is_common(word: str) -> bool:
    lower = word.lower()
    return is_ordinary_word(word) or lower in _COMMON_PASSWORDS or lower in common_words()


def _fitted(text: str, start: int, end: int, needle: _Needle, reach: int) -> _Span | None:
    if needle.fit is _Fit.PIECE:
        return _agreement(text, start, needle, min(reach, start))
    if needle.fit is _Fit.BASE64:
        run = compiled(r"[\w+/-]*={0,2}").match(text, end)
        if not run or not text.startswith(needle.spelling, start):
            return None
        return run_start(text, start, _BASE64, 256), run.end()
    if needle.fit is not _Fit.ANYWHERE and _is_inside_word(text, start, end):
        return None
    if needle.fit is _Fit.NAME and not is_used_as_name(text, start, end):
        return None
    if needle.fit is _Fit.PART and not text.startswith(needle.spelling, start):
        return None
    return start, end


def _is_inside_word(text: str, start: int, end: int) -> bool:
    joint = compiled(r"(?<=[A-Za-z0-9])(?<!%[0-9A-F]{2})[A-Za-z0-9]")
    return bool(joint.match(text, start) or joint.match(text, end))


def _agreement(text: str, start: int, needle: _Needle, floor: int) -> tuple[int, int]:
    spelling, origin = needle.spelling, start - needle.offset
    if origin >= 0 and text.startswith(spelling, origin):
        return origin, origin + len(spelling)
    end, limit = start + _PIECE, min(len(text), origin + len(spelling))
    while start > max(floor, origin) and text[start - 1] == spelling[start - 1 - origin]:
        start -= 1
    while end < limit and text[end] == spelling[end - origin]:
        end += 1
    return start, end
