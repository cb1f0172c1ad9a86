"""The engine: one pass finds every rule's anchors, and a rule's pattern runs only at its own."""

import re
import string
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from narrator._redaction.batches import Joined
from narrator._redaction.kinds import Kind, Level

_FOLD = bytes.maketrans(
    (string.ascii_uppercase + string.digits).encode(), (string.ascii_lowercase + "0" * 10).encode()
)
_ALNUM = bytes(ord("a") if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
# Most long runs in code are words in camel case, which a random key almost never is.
# The others are the ids of tool calls.
_IDENTIFIER = re.compile(
    rb"(?<=\bcall_)|(?<=\bcall_\d\d_)|(?<=\btoolu_)"
    rb"|(?=(?:[A-Za-z]{0,12}?[a-z]{4}){3})[A-Za-z]{20,80}+(?![A-Za-z0-9])"
)
# Lines of base64, each behind any margin: a picture or an archive, and slow to read line by line.
_BASE64 = rb"[A-Za-z0-9+/]"
_BREAK = rb"\r?\n(?:[\w./-]{1,80}:\d{1,7}:)?[ \d:\t>|?-]{0,16}"
_WRAPPED = re.compile(rb"%b{20,120}+(?:%b%b{40,120}+){3,}" % (_BASE64, _BREAK, _BASE64))
# In UTF-8: ASCII, the bytes that continue a character, and the one that starts U+2000 to U+2FFF.
_NO_LETTER = bytes([*range(0xC0), 0xE2])
_WORTH_A_DFA = 500_000  # characters: it searches twice as fast, but takes 15 ms to build
# In place of a rule's anchors: wherever a run of twenty letters and digits starts.
LONG_RUNS: Collection[str] = ()


class Finding(NamedTuple):
    start: int
    end: int
    kind: Kind


class Hint(Finding):
    """A finding that holds only if the rest of the document bears it out."""


_Matcher = Callable[[str, int], re.Match[str] | None]
Reader = Callable[[re.Match[str]], Iterable[Finding]]


@dataclass(frozen=True, slots=True)
class Rule:
    """Where one of `anchors` starts, `pattern` is tried, and `read` says what its match hides.

    Anchors ignore case, and a 0 in one stands for any digit. A pattern must give up within a
    bounded distance: only a match that yields a finding may be of any length.
    """

    id: str
    anchors: Collection[str]
    pattern: str
    read: Reader
    level: Level = Level.MINIMAL


def hides(kind: Kind, check: Callable[[str], object] = bool) -> Reader:
    """A reader for the last group that matched, or for the whole match if there is none."""

    def read(match: re.Match[str]) -> Iterable[Finding]:
        group = match.lastindex or 0
        return [Finding(*match.span(group), kind)] if check(match[group]) else []

    return read


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, as most are never needed. Chinese next to a word is a boundary."""
    return re.compile(pattern, re.ASCII)


def listed(words: str) -> KeysView[str]:
    """Words written with spaces between them, as a set that keeps their order."""
    return dict.fromkeys(words.split()).keys()


def low_bytes(text: str) -> bytes:
    """One byte for each character, so that offsets agree. Whoever gets a hit must check it."""
    return text.encode() if text.isascii() else text.encode("utf-32-le", "surrogatepass")[::4]


@lru_cache(maxsize=1024)
def folded(text: str) -> bytes:
    """As anchors are compared."""
    return text.encode("ascii", "replace").translate(_FOLD)


def line_before(text: str, position: int, limit: int) -> str:
    return text[max(0, position - limit) : position].rpartition("\n")[2]


def run_start(text: str, position: int, chars: str, limit: int) -> int:
    """Where the run of `chars` that ends at `position` starts."""
    floor = position - limit if position > limit else 0
    return floor + len(text[floor:position].rstrip(chars))


class _Anchors:
    """Finds where they start, in a text of one byte to a character."""

    def __init__(self, rules: Sequence[Rule], *, is_wide: bool) -> None:
        owners: dict[bytes, dict[int, None]] = {}
        for number, rule in enumerate(rules):
            for anchor in rule.anchors:
                if _has_wide_letter(anchor) == is_wide:
                    spelt = low_bytes(anchor) if is_wide else anchor.encode("ascii", "replace")
                    owners.setdefault(spelt.translate(_FOLD), {})[number] = None
        self.owners = list(map(tuple, owners.values()))  # the rules of each anchor
        self._anchors = list(owners)
        self._automaton = BytesAhoCorasick(
            self._anchors, implementation=Implementation.ContiguousNFA
        )
        self._until_dfa = _WORTH_A_DFA

    def hits(self, data: bytes) -> list[tuple[int, int, int]]:
        if 0 <= self._until_dfa < len(data):
            self._automaton = BytesAhoCorasick(self._anchors, implementation=Implementation.DFA)
        self._until_dfa -= len(data)
        return self._automaton.find_matches_as_indexes(data.translate(_FOLD), True)


class Scanner:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._run_rules = [rule for rule in rules if not rule.anchors]
        self._matchers: list[_Matcher | None] = [None] * len(rules)
        # Apart, because the low bytes of a Chinese word can spell what code is full of.
        self._narrow, self._wide = _Anchors(rules, is_wide=False), _Anchors(rules, is_wide=True)

    def scan(self, text: str) -> list[Finding]:
        return self.scan_all([text])[0]

    def scan_all(self, texts: Sequence[str]) -> list[list[Finding]]:
        found: list[list[Finding]] = [[] for _ in texts]
        joined = Joined([text.encode("ascii", "replace") for text in texts])
        self._try(self._narrow, joined, texts, found)
        if not all(map(str.isascii, texts)):
            wide = Joined([low_bytes(text) if _has_wide_letter(text) else b"" for text in texts])
            self._try(self._wide, wide, texts, found)
        for position in _long_runs(joined.data):
            index, offset, _ = joined.part_at(position)
            for rule in self._run_rules:
                if match := compiled(rule.pattern).match(texts[index], position - offset):
                    found[index] += rule.read(match)
        return found

    def _try(
        self, anchors: _Anchors, joined: Joined, texts: Sequence[str], found: list[list[Finding]]
    ) -> None:
        """Try each rule where its anchors are, and add to what was `found` in each text."""
        matchers, owners, limit = self._matchers, anchors.owners, 0
        for anchor, position, _ in anchors.hits(joined.data):
            if position >= limit:
                index, offset, limit = joined.part_at(position)
                text = texts[index]
                # Skipping a rule's last finding keeps the work linear.
                last: dict[int, Finding] = {}
            start = position - offset
            for number in owners[anchor]:
                if number in last and last[number].start <= start < last[number].end:
                    continue
                match_at = matchers[number]
                if match_at is None:
                    match_at = matchers[number] = compiled(self._rules[number].pattern).match
                if match := match_at(text, start):
                    for finding in self._rules[number].read(match):
                        found[index].append(finding)
                        last[number] = finding


def _has_wide_letter(text: str) -> bool:
    """Most texts that are not ASCII owe it to arrows, dashes, ticks and the lines of boxes."""
    return not text.isascii() and bool(text.encode(errors="replace").translate(None, _NO_LETTER))


def _long_runs(data: bytes) -> Iterator[int]:
    shape, run, end = data.translate(_ALNUM), b"a" * 20, 0
    is_identifier = _IDENTIFIER.match
    while end >= 0 and (start := shape.find(run, end)) >= 0:
        end = shape.find(b" ", start)
        if not is_identifier(data, start):
            yield start
            block = _WRAPPED.match(data, start)
            if block and b"+" in block[0] and b"/" in block[0]:
                end = block.end()  # only its first line can have a name
