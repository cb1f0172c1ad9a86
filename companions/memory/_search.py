"""Finding records.

The index is in order of time, so asking it for the newest matches ends early however common the
words are. Scoring every match, as bm25 does, would not.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from companions.memory._model import Record
from companions.memory._store import MemoryStore
from companions.memory._terms import folded, loosened, phrases
from dsh_bridge.kit import Refusal
from narrator import one_line, outside_placeholder

MAX_QUERY = 200
_CANDIDATES = 100
_CANDIDATES_FOR_SYMBOLS = 2000
_COMMON = 500  # a word in this many records says little about any of them
_EXCERPT = 240
_LEAD = 60


class SearchResult(NamedTuple):
    excerpts: dict[Record, str]
    partial: bool  # no record has every word, and these have some
    more: bool


def search(store: MemoryStore, query: str, limit: int) -> SearchResult:
    if len(query) > MAX_QUERY:
        raise Refusal("recall.too-long", limit=MAX_QUERY)
    wanted = phrases(query)
    if not wanted:
        raise Refusal("recall.no-words")
    literal = _spaced(folded(query)).strip("\"'“”「」")
    records = _with_all(store, wanted, literal)
    if partial := not records:
        wanted = loosened(wanted)
        records = _with_some(store, wanted, limit + 1)
    words = [literal, *sorted((term for p in wanted for term in p), key=len, reverse=True)]
    hits = {record: excerpt(record.text, words) for record in records[:limit]}
    return SearchResult(hits, partial and bool(hits), len(records) > limit)


def excerpt(text: str, words: Iterable[str] = ()) -> str:
    """One line of `text`, around the first of `words` that it holds."""
    text = _spaced(text)
    places = (re.search(re.escape(word), text, re.IGNORECASE) for word in words)
    position = next((place.start() for place in places if place), 0)
    start = outside_placeholder(text, max(0, min(position - _LEAD, len(text) - _EXCERPT)))
    return "…" * (start > 0) + one_line(text[start:], _EXCERPT)


def _with_all(store: MemoryStore, wanted: list[tuple[str, ...]], literal: str) -> list[Record]:
    """Newest first, but those that hold the query as it was typed come before the others."""
    keys = store.matches(wanted, _CANDIDATES)
    if len(keys) == _CANDIDATES and len(wanted) > 1:  # the very sentence may be further back
        keys += store.matches([tuple(term for p in wanted for term in p)], _CANDIDATES)
    if len(keys) == _CANDIDATES and wanted != [(literal,)] and sum(map(len, wanted)) == 1:
        # The index knows `C++` only as `c`.
        keys += store.holding(literal, store.matches(wanted, _CANDIDATES_FOR_SYMBOLS))[:_CANDIDATES]
    records = store.by_keys(sorted(set(keys), reverse=True))
    return sorted(records, key=lambda record: literal not in _spaced(folded(record.text)))


def _with_some(store: MemoryStore, wanted: list[tuple[str, ...]], limit: int) -> list[Record]:
    """Those with the most and the rarest words first."""
    scores: dict[int, float] = defaultdict(float)
    for phrase in wanted:
        keys = store.matches([phrase], _COMMON)
        for key in keys:
            scores[key] += math.log(1.1 * _COMMON / len(keys))
    return store.by_keys(sorted(scores, key=lambda key: (-scores[key], -key))[:limit])


def _spaced(text: str) -> str:
    return " ".join(text.split())
