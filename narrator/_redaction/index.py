"""A growing set of strings, and the search for all of them at once."""

from collections.abc import Iterable, Iterator

from ahocorasick_rs import BytesAhoCorasick, Implementation

_HEAD = 14  # bytes of a string that the automata hold: their memory is some 50 times that
_MOST_FOR_DFA = 3000  # it searches twice as fast, and takes too much memory for very many


class StringIndex:
    def __init__(self) -> None:
        self._sizes: dict[bytes, tuple[int, ...]] = {}  # of the strings that start so
        self._automata: list[tuple[list[bytes], BytesAhoCorasick]] = []

    def __bool__(self) -> bool:
        return bool(self._automata)

    def add(self, strings: Iterable[bytes]) -> None:
        heads = []
        for string in strings:
            sizes = self._sizes.get(head := string[:_HEAD], ())
            if not sizes:
                heads.append(head)
            if len(string) not in sizes:
                self._sizes[head] = (*sizes, len(string))
        if not heads:
            return
        # Automata merge as the digits of a counter carry, so that learning one value after another
        # does not rebuild the whole index each time.
        while self._automata and len(self._automata[-1][0]) <= max(64, 4 * len(heads)):
            heads += self._automata.pop()[0]
        kind = Implementation.DFA if len(heads) < _MOST_FOR_DFA else Implementation.ContiguousNFA
        self._automata.append((heads, BytesAhoCorasick(heads, implementation=kind)))

    def candidates(self, haystack: bytes) -> Iterator[tuple[int, int]]:
        """Each span that starts like one of the strings and is as long. They come in no order."""
        for heads, automaton in self._automata:
            for number, start, _ in automaton.find_matches_as_indexes(haystack, True):
                for size in self._sizes[heads[number]]:
                    if start + size <= len(haystack):
                        yield start, start + size
