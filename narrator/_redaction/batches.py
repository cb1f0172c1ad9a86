"""Searching many texts in one call. On a short text, the call costs more than the search."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

_BATCH = 200_000  # characters, which fit the processor's cache


def in_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size > _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Joined:
    """Texts of one byte to a character, with a NUL between them, which nothing is sought across."""

    def __init__(self, parts: Sequence[bytes]) -> None:
        self.data = b"\0".join(parts)
        self._starts = list(accumulate((len(part) + 1 for part in parts), initial=0))

    def part_at(self, position: int) -> tuple[int, int, int]:
        """Its index, its start, and the start of the next."""
        index = bisect_right(self._starts, position) - 1
        return index, self._starts[index], self._starts[index + 1]
