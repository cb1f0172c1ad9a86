"""Finding records, and ranking all that match."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from companions.memory._index import SearchIndex
from companions.memory._model import Record
from companions.memory._store import MemoryStore
from companions.memory._terms import Phrase, as_one_phrase, as_typed, folded, loosened, phrases
from dsh_bridge.kit import Refusal
from narrator import one_line, outside_placeholder

MAX_QUERY = 200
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
    with store.index() as index:
        keys = _with_all(index, wanted, literal, limit + 1)
        if partial := not keys:
            wanted = loosened(wanted)
            keys = _with_some(index, wanted, limit + 1)
        records = list(store.by_keys(keys))
    words = [literal, *sorted((w for p in wanted for w in {"".join(p), *p}), key=_longest_first)]
    hits = {record: excerpt(record.text, words) for record in records[:limit]}
    return SearchResult(hits, partial and bool(hits), len(records) > limit)


def excerpt(text: str, words: Iterable[str] = ()) -> str:
    """One line of `text`, around the first of `words` that it holds."""
    text = _spaced(text)
    places = (re.search(re.escape(word), text, re.IGNORECASE) for word in words)
    position = next((place.start() for place in places if place), 0)
    start = outside_placeholder(text, max(0, min(position - _LEAD, len(text) - _EXCERPT)))
    return "…" * (start > 0) + one_line(text[start:], _EXCERPT)


def _with_all(index: SearchIndex, wanted: list[Phrase], literal: str, limit: int) -> list[int]:
    """Those with the query as typed, then with its words in a row, then the rest; newest first."""
    in_a_row = as_one_phrase(literal)
    keys = list(islice(index.newest_passing(in_a_row, as_typed(literal)), limit))
    for looser in ([in_a_row], wanted):
        if len(keys) < limit:
            keys += [key for key in islice(index.newest_with(looser), limit) if key not in keys]
    return keys[:limit]


def _with_some(index: SearchIndex, wanted: list[Phrase], limit: int) -> list[int]:
    """Those with the most and the rarest words first."""
    matches = sorted(filter(None, map(index.matches, wanted)), key=len)
    # Squared, so that a question's many common words do not outweigh its one rare word.
    weights = [math.log(1 + index.size / len(keys)) ** 2 for keys in matches]
    scores: dict[int, float] = defaultdict(float)
    for n, keys in enumerate(matches):
        leaders = heapq.nlargest(limit, scores.values())
        # If so, a record with none of the rarer words cannot catch up.
        is_settled = len(leaders) == limit and leaders[-1] > sum(weights[n:])
        for key in scores.keys() & keys if is_settled else keys:
            scores[key] += weights[n]
    best: list[int] = []
    for score in dict.fromkeys(heapq.nlargest(limit, scores.values())):
        best += islice(index.newest_of(key for key, its in scores.items() if its == score), limit)
    return best[:limit]


def _longest_first(word: str) -> tuple[int, str]:
    return -len(word), word


def _spaced(text: str) -> str:
    return " ".join(text.split())
