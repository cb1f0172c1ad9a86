"""Remembering: values that were found once, and the search for them in every spelling."""

import binascii
import string
from collections.abc import Callable, Collection, Iterator, Sequence

from narrator._errors import SessionError
from narrator._redaction.batches import Joined
from narrator._redaction.index import StringIndex
from narrator._redaction.kinds import Kind, Known, Occurrence
from narrator._redaction.needles import (
    PIECE_SIZE,
    Fit,
    Needle,
    base64_needles,
    fit_of,
    is_common,
    is_sought_in_base64,
    needles_for,
)
from narrator._redaction.rules.homes import is_used_as_name
from narrator._redaction.scan import compiled, low_bytes, run_start
from narrator._redaction.word_passwords import (
    could_be_a_name,
    is_used_as_password,
    names_a_thing,
    stands_alone,
)

MOST_VALUES = 1_000_000
# Base64 has three spellings of each value. With so many at once, decoding the text costs less.
_MOST_ENCODED = 20_000
_BASE64 = string.ascii_letters + string.digits + "+/"
_TO_BASE64 = bytes(
    ord(char if char in _BASE64 else {"-": "+", "_": "/"}.get(char, "A"))
    for char in map(chr, range(256))
)

_Span = tuple[int, int]


class KnownValues:
    def __init__(self) -> None:
        self._known: set[Known] = set()
        self._values: set[str] = set()  # those that the rules found
        self._unindexed: list[tuple[Known, Fit]] = []
        self._sought = 0
        self._needles: dict[str, Needle] = {}  # by their text in lower case
        self._index = StringIndex()
        self._decodes = False  # whether some value has no needles for base64
        self.minds_escapes = False  # whether `\n` and the like may really start a known word
        self.has_doubts = False  # whether a password has come that the text may use as a name
        self._doubtful: set[str] = set()
        self._names: set[str] = set()
        self._certain: set[str] = set()
        self.is_spared: Callable[[str], bool] = lambda _: False  # see `spare_name`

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
        fit = fit_of(known)
        if is_certain:
            self._certain.add(known.value)
            fit = fit or (Fit.PASSWORD if is_common(known.value) else Fit.WORD)
        if known.kind in (Kind.PASSWORD, Kind.SECRET):
            if self.is_spared(known.value):
                fit = Fit.PASSWORD if fit else None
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

    def notice_names(self, texts: Sequence[str]) -> None:
        """A password that is also the name of a service or a folder stays where it is that name.

        Hiding it there would spoil the report, and show what the password is.
        """
        for text in map(texts.__getitem__, self.may_hold(texts)):
            for start, end, known in self.recall(text):
                if known.value in self._doubtful and names_a_thing(text, start, end):
                    self._names.add(known.value)

    def may_hold(self, texts: Sequence[str]) -> Collection[int]:
        """The indexes of those in which `recall` could find anything."""
        self._index.add(self._fresh_strings())
        if not self._index:
            return ()
        if self._decodes or len(texts) == 1:
            return range(len(texts))
        joined = Joined(list(map(low_bytes, texts)))
        return {joined.part_at(at)[0] for at, _ in self._index.candidates(joined.data.lower())}

    def recall(self, text: str) -> list[Occurrence]:
        self._index.add(self._fresh_strings())
        found: list[Occurrence] = []
        last = 0, 0
        for start, end in self._index.candidates(low_bytes(text).lower()) if self._index else ():
            if last[0] <= start and end <= last[1]:
                continue
            if needle := self._needles.get(text[start:end].lower()):
                floor = min(last[1], start) if last[0] <= start else 0
                if span := self._fitted(text, start, end, needle, floor):
                    found.append(Occurrence(*span, needle.known))
                    last = span
        if self._decodes:
            found += self._in_decoded(text)
        return found

    def _in_decoded(self, text: str) -> Iterator[Occurrence]:
        """Read the whole text as base64, from each of the four places where a group can start."""
        encoded = text.encode("ascii", "replace").translate(_TO_BASE64) + b"A" * 8
        size = (len(text) + 3) // 4 * 4
        for shift in range(4):
            decoded = binascii.a2b_base64(encoded[shift : shift + size]).lower()
            for start, end in self._index.candidates(decoded):
                needle = self._needles.get(decoded[start:end].decode("latin-1"))
                if needle and is_sought_in_base64(needle.known, needle.fit):
                    first, last = shift + start * 4 // 3, min(shift + end * 4 // 3, len(text))
                    yield Occurrence(*_base64_run(text, first, last), needle.known)

    def _fitted(self, text: str, start: int, end: int, needle: Needle, floor: int) -> _Span | None:
        value = needle.known.value
        if needle.fit is Fit.PASSWORD or (value in self._names and needle.fit is not Fit.BASE64):
            is_meant = is_used_as_password(text, start, end) or (
                value in self._certain and stands_alone(text, start, end)
            )
            return (start, end) if is_meant and not _is_inside_word(text, start, end) else None
        return _fitted(text, start, end, needle, floor)

    def _fresh_strings(self) -> Iterator[bytes]:
        unindexed, self._unindexed = self._unindexed, []
        for known, fit in unindexed:
            needles = list(needles_for(known, fit))
            if is_sought_in_base64(known, fit):
                if len(unindexed) > _MOST_ENCODED and known.value.isascii():
                    self._decodes = True
                else:
                    needles += base64_needles(known)
            for text, needle in needles:
                key = text.lower()
                if key not in self._needles:
                    self._needles[key] = needle
                    # The automaton ignores the case of ASCII letters only.
                    cases = (text,) if text.isascii() else (text, key, text.upper(), text.title())
                    yield from (low_bytes(case).lower() for case in cases)
                    if known.kind in (Kind.USER, Kind.TERM) and (text[0] in "nrt" or "\\" in text):
                        self.minds_escapes = True


def _fitted(text: str, start: int, end: int, needle: Needle, floor: int) -> _Span | None:
    if needle.fit is Fit.PIECE:
        return _agreement(text, start, needle, floor)
    if needle.fit is Fit.BASE64:
        return _base64_run(text, start, end) if text.startswith(needle.spelling, start) else None
    if needle.fit is not Fit.ANYWHERE and _is_inside_word(text, start, end):
        return None
    if needle.fit is Fit.NAME and not is_used_as_name(text, start, end):
        return None
    if needle.fit is Fit.PART and not text.startswith(needle.spelling, start):
        return None
    return start, end


def _base64_run(text: str, start: int, end: int) -> _Span:
    rest = compiled(r"[\w+/-]*={0,2}").match(text, end)
    return run_start(text, start, _BASE64, 256), rest.end() if rest else end


def _is_inside_word(text: str, start: int, end: int) -> bool:
    joint = compiled(r"(?<=[A-Za-z0-9])(?<!%[0-9A-F]{2})[A-Za-z0-9]")
    return bool(joint.match(text, start) or joint.match(text, end))


def _agreement(text: str, start: int, needle: Needle, floor: int) -> tuple[int, int]:
    spelling, origin = needle.spelling, start - needle.offset
    if origin >= 0 and text.startswith(spelling, origin):
        return origin, origin + len(spelling)
    end, limit = start + PIECE_SIZE, min(len(text), origin + len(spelling))
    while start > max(floor, origin) and text[start - 1] == spelling[start - 1 - origin]:
        start -= 1
    while end < limit and text[end] == spelling[end - origin]:
        end += 1
    return start, end
