"""Secrets whose name is a column's heading, or the kind of the document that holds them."""

import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Promise, promise_of
from narrator._redaction.scan import Finding, Rule, compiled, line_before
from narrator._redaction.values import MARGIN, QUOTES, is_secret

_PADDING = f" \r{QUOTES}"
_HEADINGS = ("password", "passwd", "secret", "token", "key", "key id", "密码", "密钥", "パスワード")
# A margin, or the JSON around a table, is not part of its first and last cells.
_LEAD_IN = r"^.*[:\t]"
_LEAD_OUT = r"[\"\x11-\x13][}\]].*"
_WIDEST = 400


def _promise(heading: str) -> Promise:
    heading = heading.strip(_PADDING)
    if len(heading) > 32 or compiled(r"[\d!@#$%^&*]").search(heading):
        return Promise.NONE
    if not heading.isascii():
        return Promise.PASSWORD if heading.endswith(_HEADINGS) else Promise.NONE
    promise = promise_of(heading)
    return promise if promise > Promise.FAINT else Promise.NONE


def _cell(start: int, cell: str, promise: Promise) -> Iterator[Finding]:
    value = cell.strip(_PADDING)
    if "'" not in value and is_secret(value, promise, literal=False):
        start += len(cell) - len(cell.lstrip(_PADDING))
        yield Finding(start, start + len(value), promise.kind)


def _read_column(match: re.Match[str]) -> Iterator[Finding]:
    text = match.string
    left = line_before(text, match.start(), _WIDEST)
    header = left + match[0]
    delimiter = next((d for d in "│|,\t" if d in header), None)
    if not delimiter or len(left) == _WIDEST:
        return
    column = left.count(delimiter)
    promise = _promise(compiled(_LEAD_IN).sub("", header.split(delimiter)[column]))
    position = match.end()
    while promise and (row := compiled(rf"\n{MARGIN}([^\n]{{1,2000}}+)").match(text, position)):
        position = row.end()
        cells = row[0].split(delimiter)
        if len(cells) > header.count(delimiter):
            start = row.start() + sum(map(len, cells[:column])) + column
            cell = cells[column]
            if start < row.start(1):
                start, cell = row.start(1), cell[row.start(1) - start :]
            if _promise(cell):
                return  # another heading, which is read in its own turn
            yield from _cell(start, compiled(_LEAD_OUT).sub("", cell), promise)
        elif not compiled(r"[-─=]{3}").search(row[0]):
            return


def _read_insert(match: re.Match[str]) -> Iterator[Finding]:
    promises = [_promise(name) if name.isascii() else Promise.NONE for name in match[1].split(",")]
    text, position = match.string, match.end()
    item = compiled(r"\s{0,40}('[^'\n]{0,512}'|[^,()'\n]{0,80}(?:\([^()\n]{0,200}\))?)\s{0,40}[,)]")
    while any(promises) and (row := compiled(r"[\s,]{0,40}\(").match(text, position)):
        position = row.end()
        for promise in promises:
            if not (cell := item.match(text, position)):
                return
            position = cell.end()
            if promise:
                yield from _cell(cell.start(1), cell[1], promise)


def _read_kubernetes_secret(match: re.Match[str]) -> Iterator[Finding]:
    """Every value under `data`, which kubectl prints before `kind` and people write after it."""
    text = match.string
    start = max(0, match.start() - 4000)
    start = max(
        start,
        text.rfind("apiVersion", start, match.start()),
        text.rfind("kind:", start, match.start()),
    )
    following = compiled(r"kind:|---").search(text, match.end(), match.end() + 4000)
    end = following.start() if following else match.end() + 4000
    block = compiled(r"(?:\bdata|stringData):\r?(?=\n)").search(text, start, end)
    position = block.end() if block else len(text)
    entry = compiled(rf"\n{MARGIN} ? {{2,12}}[\w.-]{{1,120}}: [{QUOTES}]?([^\s{QUOTES}]+)[^\n]*")
    while line := entry.match(text, position):
        position = line.end()
        if len(line[1]) > 3 and not shapes.is_stand_in(line[1]):
            yield Finding(*line.span(1), Kind.SECRET)


RULES = [
    Rule(
        [
            f"{heading}{after}"
            for heading in _HEADINGS
            for after in (",", "\t", "|", " |", " │", "  ", "\n", "\r", '",')
        ],
        # Unlike a line of code, a header has no brackets and does not end in a comma.
        rf"(?i:{'|'.join(_HEADINGS)})[^\n(){{}}=;]{{0,{_WIDEST}}}+(?<!,)"
        r"(?=\n[^\n,|\t│]{0,200}+[,|\t│]|\n[^\n]{0,40}---)",
        _read_column,
    ),
    Rule(
        ["insert into "],
        r"(?i:insert into) [^\s(]{1,80} ?\(([^()]{1,1000}+)\)\s{0,40}(?i:values)",
        _read_insert,
    ),
    Rule(["kind: secret"], r"kind: Secret\b", _read_kubernetes_secret),
]
