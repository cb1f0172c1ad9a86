"""Secrets whose name is a column's heading, or the kind of the document that holds them."""

import re
from collections.abc import Callable, Iterator, Sequence

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind, Level
from narrator._redaction.names import Secrecy, secrecy_of
from narrator._redaction.rules.numbers import LABELS
from narrator._redaction.scan import Finding, Reader, Rule, compiled, line_before
from narrator._redaction.values import MARGIN, QUOTES, is_secret

_PADDING = f" \r{QUOTES}"
_HEADINGS = ("password", "passwd", "secret", "token", "key", "key id", "密码", "密钥", "パスワード")
# A margin, or the JSON around a table, is not part of its first and last cells.
_LEAD_IN = r"^.*[:\t]"
_LEAD_OUT = r"[\"\x11-\x13][}\]].*"
_STATEMENT = r"\b(?:return|yield|import) \w+, "
_WIDEST = 400


def _secrecy(heading: str) -> Secrecy:
    heading = heading.strip(_PADDING)
    if len(heading) > 32 or compiled(r"[\d!@#$%^&*]").search(heading):
        return Secrecy.NONE
    if not heading.isascii():
        return Secrecy.PASSWORD if heading.endswith(_HEADINGS) else Secrecy.NONE
    secrecy = secrecy_of(heading)
    return secrecy if secrecy > Secrecy.FAINT else Secrecy.NONE


def _personal_kind(heading: str) -> Kind | None:
    for kind, labels in LABELS.items():
        if compiled(rf"(?i:(?:{labels})(?:[ _-]?(?:number|no)|号码?|番号)?)$").search(heading):
            return kind
    return None


def _personal_cell(start: int, cell: str, heading: str) -> Iterator[Finding]:
    number = compiled(r"[A-Z]{0,2}[+(]?\d[\d ().-]{5,22}[\dXx]").search(cell)
    if number and number[0] == cell.strip(_PADDING) and (kind := _personal_kind(heading)):
        yield Finding(start + number.start(), start + number.end(), kind)


def _secret_cell(start: int, cell: str, heading: str) -> Iterator[Finding]:
    return _cell(start, cell, _secrecy(heading))


def _cell(start: int, cell: str, secrecy: Secrecy) -> Iterator[Finding]:
    value = cell.strip(_PADDING)
    if "'" not in value and is_secret(value, secrecy, literal=False):
        start += len(cell) - len(cell.lstrip(_PADDING))
        yield Finding(start, start + len(value), secrecy.kind)


def _read_column(
    match: re.Match[str],
    is_heading: Callable[[str], object],
    read_cell: Callable[[int, str, str], Iterator[Finding]],
) -> Iterator[Finding]:
    text = match.string
    left = line_before(text, match.start(), _WIDEST)
    if len(left) == _WIDEST:
        return
    left = compiled(f"^{MARGIN}").sub("", left)
    header = left + match[0]
    delimiter = next((d for d in "│|,\t" if d in header), None)
    if not delimiter or compiled(_STATEMENT).search(header):
        return
    column = left.count(delimiter)
    heading = compiled(_LEAD_IN).sub("", header.split(delimiter)[column]).strip(_PADDING)
    if not is_heading(heading):
        return
    position = match.end()
    while row := compiled(rf"\n{MARGIN}([^\n]{{1,2000}}+)").match(text, position):
        position = row.end()
        # A first cell such as `1 |` looks like a line number.
        part = 1 if row[1].count(delimiter) >= header.count(delimiter) else 0
        cells = row[part].split(delimiter)
        if len(cells) > header.count(delimiter):
            start = row.start(part) + sum(map(len, cells[:column])) + column
            cell = cells[column]
            if is_heading(cell.strip(_PADDING)):
                return  # another heading, which is read in its own turn
            yield from read_cell(start, compiled(_LEAD_OUT).sub("", cell), heading)
        elif not compiled(r"[-─=]{3}").search(row[0]):
            return


def _read_aligned(match: re.Match[str]) -> Iterator[Finding]:
    """A column that only spaces set apart, as command-line tools print it."""
    text, secrecy = match.string, _secrecy(match[1]) or Secrecy.LIKELY
    left = compiled(f"^{MARGIN}").sub("", line_before(text, match.start(), _WIDEST))
    left = compiled(r"^.*[\"\x11-\x13']").sub("", left)
    column = len(compiled(r"\S  ").findall(left))
    position = match.end()
    while column and (row := compiled(rf"\n{MARGIN}([^\n]{{1,2000}}+)").match(text, position)):
        position = row.end()
        cells = list(compiled(r"\S+(?: \S+)*").finditer(text, *row.span(1)))
        if len(cells) <= column or match.re.search(text, *row.span(1)):
            return
        cell = cells[column]
        yield from _cell(cell.start(), compiled(_LEAD_OUT).sub("", cell[0]), secrecy)


def _read_insert(match: re.Match[str]) -> Iterator[Finding]:
    columns = [_secrecy(name) if name.isascii() else Secrecy.NONE for name in match[1].split(",")]
    text, position = match.string, match.end()
    item = compiled(r"\s{0,40}('[^'\n]{0,512}'|[^,()'\n]{0,80}(?:\([^()\n]{0,200}\))?)\s{0,40}[,)]")
    while any(columns) and (row := compiled(r"[\s,]{0,40}\(").match(text, position)):
        position = row.end()
        for secrecy in columns:
            if not (cell := item.match(text, position)):
                return
            position = cell.end()
            if secrecy:
                yield from _cell(cell.start(1), cell[1], secrecy)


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


def _columns(id_: str, headings: Sequence[str], read: Reader, level: Level) -> Rule:
    ends = (",", "\t", "|", " |", " │", "  ", "\n", "\r", '",', "_n", "号", "番")
    return Rule(
        id_,
        [f"{heading}{end}" for heading in headings for end in ends],
        # Unlike a line of code, a header has no brackets and does not end in a comma.
        rf"(?i:{'|'.join(headings)})[^\n(){{}}=;]{{0,{_WIDEST}}}+(?<!,)"
        r"(?=\n[^\n,|\t│]{0,200}+[,|\t│]|\n[^\n]{0,40}---)",
        read,
        level,
    )


RULES = [
    _columns(
        "secret-column",
        _HEADINGS,
        lambda match: _read_column(match, _secrecy, _secret_cell),
        Level.MINIMAL,
    ),
    _columns(
        "personal-column",
        "|".join(LABELS.values()).split("|"),
        lambda match: _read_column(match, _personal_kind, _personal_cell),
        Level.STANDARD,
    ),
    Rule(
        "aligned-column",
        [
            f"{start}{end}"
            for start in ("password", "secret", "token", "key")
            for end in ("  ", "\n", "\r")
        ],
        r"(?<=[ _])((?:PASSWORD|Password|SECRET|Secret|TOKEN|Token)(?=  |\r?\n)|(?<=API[ _])KEY)"
        r"(?:  [A-Za-z _-]{0,200}+)?\r?(?=\n)",
        _read_aligned,
    ),
    Rule(
        "sql-insert",
        ["insert into "],
        r"(?i:insert into) [^\s(]{1,80} ?\(([^()]{1,1000}+)\)\s{0,40}(?i:values)",
        _read_insert,
    ),
    Rule("kubernetes-secret", ["kind: secret"], r"kind: Secret\b", _read_kubernetes_secret),
]
