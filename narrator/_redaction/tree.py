"""Read and replace every string in nested data, without recursion: subagents nest deeply."""

import dataclasses
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from enum import Enum
from functools import cache
from itertools import chain, compress
from operator import attrgetter
from typing import Any, Generic, TypeVar, cast

from dsh_bridge.session import Step

T = TypeVar("T")
_Parts = Callable[[Any], Sequence[Any]]
_TEXTLESS = frozenset([int, bool, type(None)])  # most of a step's fields


class Tree(Generic[T]):
    """A value taken apart."""

    def __init__(self, root: T) -> None:
        self.strings: list[str] = []  # in reading order
        self.steps: list[Step] = []  # in reading order
        self.seqs: list[int | None] = []  # for each string, the outermost step that holds it
        self._branches: list[Any] = [[root]]  # each before its descendants
        # By its position there, the branch that holds each branch, and each string.
        self._parents, self._holders = array("i", [0]), array("i")

        stack: list[tuple[Iterator[Any], int, int | None]] = [(iter([root]), 0, None)]
        while stack:
            nodes, branch, seq = stack[-1]
            for node in nodes:
                cls: type = type(node)
                if cls is str:
                    if node:
                        self.strings.append(node)
                        self.seqs.append(seq)
                        self._holders.append(branch)
                elif cls not in _TEXTLESS and (parts := _reader(cls)(node)):
                    if isinstance(node, Step):
                        self.steps.append(node)
                        seq = node.seq if seq is None else seq
                    stack.append((iter(parts), len(self._branches), seq))
                    self._branches.append(node)
                    self._parents.append(branch)
                    break
            else:
                stack.pop()

    def replace(self, changes: Mapping[str, str]) -> T:
        """The value with its strings changed. What holds no changed string is not copied."""
        changed = {0}
        for branch in compress(self._holders, map(changes.__contains__, self.strings)):
            while branch not in changed:
                changed.add(branch)
                branch = self._parents[branch]
        copies: dict[int, Any] = {}
        for node in map(self._branches.__getitem__, sorted(changed, reverse=True)):
            cls: type = type(node)
            parts = _reader(cls)(node)
            new = [changes.get(p, p) if type(p) is str else copies.get(id(p), p) for p in parts]
            copies[id(node)] = _rebuilt(node, new)
        return cast(T, copies[id(self._branches[0])][0])


@cache
def _reader(cls: type) -> _Parts:
    """How to get the parts of a `cls`."""
    if issubclass(cls, Enum | int | float | date | None):
        return lambda _: ()
    if issubclass(cls, tuple | list):
        return lambda node: node
    if issubclass(cls, Mapping):
        return lambda node: list(chain.from_iterable(node.items()))
    if dataclasses.is_dataclass(cls):
        names = _field_names(cls)
        if len(names) > 1:
            return attrgetter(*names)
        return lambda node: [getattr(node, name) for name in names]
    # Passing it through would let its text out unseen.
    raise TypeError(f"cannot redact a {cls.__qualname__}")


@cache
def _field_names(cls: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(cls))


def _rebuilt(node: Any, parts: list[Any]) -> Any:
    cls: Any = type(node)
    if isinstance(node, Mapping):
        mapping: dict[Any, Any] = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            while key in mapping:  # two spellings of one secret have the same placeholder
                key += "'"
            mapping[key] = value
        return mapping
    if isinstance(node, tuple | list):
        return getattr(cls, "_make", cls)(parts)
    return cls(**dict(zip(_field_names(cls), parts, strict=True)))
