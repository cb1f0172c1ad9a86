"""Text as Markdown that stays text, in CommonMark and on GitHub."""

import re
from collections.abc import Iterable
from itertools import groupby

from narrator._redaction import PLACEHOLDER

# GitHub links these after parsing, so a backslash does not stop it. Only a code span does.
_WOULD_LINK = re.compile(
    rf"{PLACEHOLDER.pattern}"
    r"|(?:https?://|ftp://|www\.|mailto:|xmpp:)[!#-&*-;=?-Z^_a-z~]*(?<![.,;:!?])"
    r"|(?<![\w.+/-])[\w.+/-]*+(?:#\d+|@[\w-]+(?:[./][\w-]+)*)"
    r"|#\d+|@[\w-]+|GH-\d+",
    re.ASCII | re.IGNORECASE,
)
_SPECIAL = re.compile(r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#(?= ?$)|!$")
_BLOCK_START = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[-+#=:]))")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TICKS = re.compile("`+")


def inline(text: str) -> str:
    """One line of text, safe in a paragraph, a heading, a list item or a table cell."""
    return join([("text", text)])


def code(text: str) -> str:
    return join([("code", text)])


def join(pieces: Iterable[tuple[str, str]]) -> str:
    """One line from pieces that are each `text`, `code` or our own `markdown`."""
    line = ""
    after_code = False
    for kind, text in _with_links_as_code(pieces):
        if kind == "code" and text.strip():
            # Touching spans would merge their backticks.
            line += f" {_code_span(text)}" if after_code else _code_span(text)
        elif kind == "text":
            line += _SPECIAL.sub(r"\\\g<0>", text)
        else:
            line += text
        after_code = line.endswith("`") and (kind == "code" or (after_code and not text))
    return _BLOCK_START.sub(r"\g<0>\\", line.strip())


def cell(markdown: str) -> str:
    """A line from `join` for a table, where a bar ends the cell even inside a code span."""
    return re.sub(r"(?<!\\)\|", r"\\|", markdown)


def fence(text: str, language: str = "text") -> str:
    ticks = "`" * max(3, _longest_ticks(text) + 1)
    return f"{ticks}{language}\n{_CONTROLS.sub('', text)}\n{ticks}"


def _with_links_as_code(pieces: Iterable[tuple[str, str]]) -> Iterable[tuple[str, str]]:
    for kind, run in groupby(pieces, key=lambda piece: piece[0]):
        separator = " " if kind == "code" else ""
        text = _BREAKS.sub(" ", separator.join(text for _, text in run))
        done = 0
        for link in _WOULD_LINK.finditer(text) if kind == "text" else ():
            yield from (("text", text[done : link.start()]), ("code", link[0]))
            done = link.end()
        yield kind, text[done:]


def _code_span(text: str) -> str:
    text = text.strip()
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, _TICKS.findall(text)), default=0)
