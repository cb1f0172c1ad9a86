"""What the two readers need of tree-sitter."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node


@cache
def _language(grammar: str) -> Language:
    from tree_sitter import Language

    return Language(import_module(grammar).language())


class Reader:
    """Text comes from the source, so the parser may be given a copy with its pitfalls masked."""

    def __init__(self, source: bytes) -> None:
        self.source = source

    def parse(self, grammar: str, masked: bytes) -> Node:
        from tree_sitter import Parser

        return Parser(_language(grammar)).parse(masked).root_node

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")


def outermost(node: Node, types: frozenset[str]) -> Iterator[Node]:
    """The descendants of these types that are inside no other such, in order."""
    stack = node.named_children[::-1]
    while stack:
        if (child := stack.pop()).type in types:
            yield child
        else:
            stack += child.named_children[::-1]
