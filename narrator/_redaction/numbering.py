"""Numbering and counting: which placeholder stands for each value, and how much was hidden."""

from collections import Counter
from collections.abc import Container, Iterable
from itertools import count, filterfalse

from narrator._redaction.kinds import PLACEHOLDER, Hidden, Kind, Known

_SEQS_LISTED = 20


class Placeholders:
    """One document's. A value keeps the kind and the number that it was first given."""

    def __init__(self) -> None:
        self._given: dict[str, tuple[Kind, int]] = {}  # by value
        self._taken: set[int] = set()
        self._numbers = filterfalse(self._taken.__contains__, count(1))
        self._seqs: dict[Kind, dict[int, None]] = {}

    def reserve_numbers_in(self, text: str) -> None:
        """A text may have been redacted before it came to us."""
        if "[" in text and "[REDACTED:" in text:
            self._taken.update(int(mark["number"]) for mark in PLACEHOLDER.finditer(text))

    def standing_for(self, known: Known) -> str:
        if known.value not in self._given:
            self._given[known.value] = known.kind, next(self._numbers)
        kind, number = self._given[known.value]
        return f"[REDACTED:{kind!s}:{number}]"

    def count_step(self, seq: int, held: Iterable[Known]) -> None:
        for known in held:
            seqs = self._seqs.setdefault(self._given[known.value][0], {})
            if len(seqs) < _SEQS_LISTED:
                seqs[seq] = None

    def values(self, kinds: Container[Kind] = frozenset(Kind)) -> dict[str, Known]:
        """By placeholder."""
        known = (Known(kind, value) for value, (kind, _) in self._given.items() if kind in kinds)
        return {self.standing_for(each): each for each in known}

    def counts(self) -> tuple[Hidden, ...]:
        counts = Counter(kind for kind, _ in self._given.values())
        return tuple(Hidden(k, counts[k], tuple(self._seqs.get(k, ()))) for k in Kind if counts[k])
