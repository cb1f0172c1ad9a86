"""Replacing: a placeholder in the place of each thing that was found, with JSON left valid."""

import json
import re

from narrator._redaction.kinds import Occurrence
from narrator._redaction.numbering import Placeholders
from narrator._redaction.scan import compiled
from narrator._redaction.view import JSON_STARTS, is_escaped

_SURROUNDINGS = 300  # characters either side of a placeholder


def replace(text: str, spans: list[Occurrence], placeholders: Placeholders) -> tuple[str, str]:
    """The new text, and the part of it that is near a new placeholder."""
    pieces, position = [], 0
    may_be_json = text.startswith(JSON_STARTS)
    for start, end, known in spans:
        if may_be_json and start > position and is_escaped(text, start):
            start -= 1
        pieces += [text[position:start], placeholders.standing_for(known)]
        position = end
    pieces.append(text[position:])
    redacted = "".join(pieces)
    if may_be_json and any(text[s.start : s.end].isdigit() for s in spans):
        redacted = _still_json(text, redacted)
    return redacted, _surroundings(pieces)


def _surroundings(pieces: list[str]) -> str:
    """Text and placeholders in turn, less the lines that are far from any placeholder."""
    near = []
    for piece in pieces:
        head = piece.find("\n", _SURROUNDINGS)
        tail = piece.rfind("\n", 0, -_SURROUNDINGS)
        near.append(piece[:head] + piece[tail:] if 0 <= head < tail else piece)
    return "".join(near)


def _still_json(text: str, redacted: str) -> str:
    """If `text` was JSON, quote each placeholder that took the place of a number."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return redacted

    def quoted(token: re.Match[str]) -> str:
        return f'"{token[0]}"' if token[0][0] != '"' and "[" in token[0] else token[0]

    number = r"(?:[-+.\deE]|\[REDACTED:[A-Z_]+:\d+\])+"
    return compiled(rf'"[^"\\]*(?:\\.[^"\\]*)*"|{number}').sub(quoted, redacted)
