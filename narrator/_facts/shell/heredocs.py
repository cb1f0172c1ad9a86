"""Taking heredocs out of bash before it is parsed.

The grammar fails on what may follow one on its line, misses variables in it, and is slow on a
long one. So `<<END` becomes `<____`, the text becomes blank, and nothing else moves.
"""

import re
import textwrap

from narrator._facts.seeking import lazy
from narrator._facts.shell.syntax import Computed, Variable, Word

_START = re.compile(rb"""(?<!<)<<(-?)[ \t]*(['"\\]?)([A-Za-z_][\w.-]*)['"]?""")
_SPECIAL = lazy(r"\\\n|\\([$`\\])|\$\{(\w+)\}|\$(\w+|\?)|(\$[({]|`)")
_MAX_UNENDED = 16  # each costs a search of all that follows


def take_out(source: bytes) -> tuple[bytes, dict[int, Word]]:
    """The masked source, and each heredoc's text by the position of its `<`."""
    if b"<<" not in source:
        return source, {}
    masked, texts = bytearray(source), {}
    position = body = unended = 0
    while unended < _MAX_UNENDED and (start := _START.search(masked, position)):
        position = start.end()
        line = source.rfind(b"\n", 0, position) + 1
        first = max(body, source.find(b"\n", position) + 1)  # after any other of the same line
        indent = rb"\t*" if start[1] else b""
        last = re.compile(rb"(?m)^%b%b(?=\)|$)" % (indent, re.escape(start[3])))
        is_comment = source[line : line + 80].lstrip().startswith(b"#")
        if first < position or is_comment or not (end := last.search(source, first)):
            unended += 1
            continue
        text = source[first : end.start()].decode(errors="replace")
        text = textwrap.dedent(text) if indent else text
        texts[start.start()] = (text,) if start[2] else _expanded(text)
        masked[start.start() + 1 : position] = b"_" * (len(start[0]) - 1)
        masked[first : end.end()] = b" " * (end.end() - first)
        body = end.end() + 1
    return re.sub(rb"(?<!<)<<(?!<)", b"<_", masked), texts  # those that never end, too


def _expanded(text: str) -> Word:
    parts: list[str | Variable | Computed] = []
    position = 0
    for found in _SPECIAL.finditer(text):
        parts.append(text[position : found.start()])
        if name := found[2] or found[3]:
            parts.append(Variable(name, found[0]))
        else:
            parts.append(Computed(found[4]) if found[4] else found[1] or "")
        position = found.end()
    return (*parts, text[position:])
