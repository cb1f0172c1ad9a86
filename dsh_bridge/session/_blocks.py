"""The content of a message as text, with nothing cleaned or left out."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dsh_bridge.session._json import Json
from dsh_bridge.session._vocabulary import PACKED


@dataclass(frozen=True, slots=True)
class Block:
    """`kind` is dsh's: text, reasoning, tool-call, image and so on.

    A tool call has the tool's `name`, and its arguments as `text`. Any other kind that has no text
    of its own gives its fields as JSON.
    """

    kind: str
    text: str
    name: str = ""


def blocks_of(message: Json) -> tuple[Block, ...]:
    return tuple(_blocks(message["content"]))


def text_of(blocks: Iterable[Block]) -> str:
    return "\n".join(block.text for block in blocks)


def _blocks(content: list[Json]) -> Iterator[Block]:
    for block in content:
        match block:
            case {"type": "text" | "reasoning" as kind, "text": str(text)}:
                yield Block(kind, text)
            case {"type": "tool-call", "name": str(name), "arguments": str(arguments)}:
                yield Block("tool-call", arguments, name)
            case {"type": "tool-result", "content": list(inner)}:  # format v3
                yield from _blocks(inner)
            case _:
                rest = {key: value for key, value in block.items() if key != "type"}
                yield Block(str(block.get("type")), json.dumps(rest, ensure_ascii=False))


def streamed_blocks(stream: Iterable[Json]) -> tuple[Block, ...]:
    """A stream's fragments, joined again: in pieces, no secret could be recognised."""
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    names: dict[int, str] = {}
    for record in stream:
        run = record.get("chunk", record)
        kind = run["type"]
        if kind in PACKED:
            pieces[run["index"], kind.removesuffix("-chunks")] += run[PACKED[kind]]
        elif kind.endswith("-delta"):
            piece = run.get("text") or run.get("argumentsDelta", "")
            pieces[run["index"], kind.removesuffix("-delta")].append(piece)
        if run.get("name"):
            names[run["index"]] = run["name"]
    return tuple(
        Block(kind, "".join(texts), names.get(index, "")) for (index, kind), texts in pieces.items()
    )
