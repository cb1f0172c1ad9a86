"""Read and replace every string in nested data, without recursion: subagents nest deeply."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from enum import Enum
from functools import cache
from itertools import chain
from operator import attrgetter, is_
from typing import Any, Generic, TypeVar, cast

from dsh_bridge.session import Step

T = TypeVar("T")
_Parts = Callable[[Any], Sequence[Any]]
_TEXTLESS = frozenset([int, bool, type(None)])  # most of a step's fields


class Tree(Generic[T]):
    """A value taken apart."""

    def __init__(self, root: T) -> None:
        self._top = [root]
        self._branches: list[tuple[Any, Sequence[Any]]] = []  # each before its descendants
        self.strings: list[str] = []  # in reading order
        self.steps: list[Step] = []  # in reading order
        self.seqs: list[int | None] = []  # for each string, the outermost step that holds it

        stack: list[tuple[Iterator[Any], int | None]] = [(iter(self._top), None)]
        while stack:
            nodes, seq = stack[-1]
            for node in nodes:
                cls: type = type(node)
                if cls is str:
                    if node:
                        self.strings.append(node)
                        self.seqs.append(seq)
                elif cls not in _TEXTLESS and (parts := _reader(cls)(node)):
                    self._branches.append((node, parts))
                    if isinstance(node, Step):
                        self.steps.append(node)
                        seq = node.seq if seq is None else seq
                    stack.append((iter(parts), seq))
                    break
            else:
                stack.pop()

    def replace(self, changes: Mapping[str, str]) -> T:
        """The value with its strings changed. What holds no changed string is not copied."""
        if not changes:
            return self._top[0]
        copies: dict[int, Any] = {}

        def updated(parts: Sequence[Any]) -> list[Any]:
            return [changes.get(p, p) if type(p) is str else copies.get(id(p), p) for p in parts]

        for node, parts in reversed(self._branches):
            new = updated(parts)
            if not all(map(is_, new, parts)):
                copies[id(node)] = _rebuilt(node, new)
        return cast(T, updated(self._top)[0])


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
