"""Private keys, including those whose first or last lines were cut off."""

import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.rules.encoded import is_private_der
from narrator._redaction.scan import Finding, Rule, compiled, line_before, listed
from narrator._redaction.values import MARGIN
from narrator._redaction.view import OPAQUE

_LINE = r"[A-Za-z0-9+/=]{20,}+"
_GAP = 240  # between two lines of a key there may be a margin, quotes, or the armour's headers
_LONGEST = 20_000  # how far back from its end a key may start
# The last line is short, and a PGP block has a checksum after it.
_TRIM = r"[\"'\x11-\x13+, \r]{0,8}"
_SHORT_LINE = (
    rf"{_TRIM}(?:\n{_TRIM}){{0,2}}?(?:\n{MARGIN})?[ \t\"'\x11-\x13]{{0,40}}+(?<![A-Za-z0-9])"
    r"([A-Za-z0-9+/=]{1,19}+)(?=[\r\n\"'\x11-\x13…]|\.\.\.| ?-----|\Z)"
)


def _body(text: str, position: int, first_gap_lines: int) -> tuple[int, int] | None:
    """The span of the lines of base64 that follow `position`. It reads reversed text as well."""
    start, end, lines = -1, position, first_gap_lines
    while line := compiled(r"[A-Za-z0-9+/=]{20}").search(text, position, end + _GAP):
        gap = text[end : line.start()]
        if "-----" in gap or OPAQUE in gap or gap.count("\n") > lines:
            break
        run = compiled(_LINE).match(text, line.start())
        assert run
        position = run.end()
        # A path in the margin is made of the same characters, but is shorter than a full line.
        if len(run[0]) > 55 or not (shapes.is_wordy(run[0]) or shapes.is_wordy(run[0][::-1])):
            start, end, lines = line.start() if start < 0 else start, position, 2
    return (start, end) if start >= 0 else None


def _is_cut_line(line: str) -> bool:
    is_word = line.isalpha() and (line.islower() or line.istitle() or line.isupper())
    return not is_word and not line.isdigit()


def _read_forwards(text: str, position: int) -> Iterator[Finding]:
    if span := _body(text, position, 6):
        start, end = span
        for _ in range(2):
            short = compiled(_SHORT_LINE).match(text, end)
            closes = short and "-----END" in text[short.end() : short.end() + 60]
            if short and (closes or _is_cut_line(short[1])):
                end = short.end()
        yield Finding(start, end, Kind.PRIVATE_KEY)


def _read_armour(match: re.Match[str]) -> Iterator[Finding]:
    text = match.string
    opening = line_before(text, match.start(), 40)
    edge = compiled(r"-* ?(BEGIN|END) [A-Z0-9 ]*$").search(opening)
    if not edge or edge[1] == "BEGIN":
        yield from _read_forwards(text, match.end())
        return
    end = match.start() - len(edge[0])
    floor = max(0, end - _LONGEST)
    floor = max(floor, text.rfind("-----", floor, end))
    if span := _body(text[floor:end][::-1], 0, 3):
        start = end - span[1]
        # A cut at the start leaves a short first line.
        cut = compiled(r"([A-Za-z0-9+/]{4,19})\r?\n[^\n]{0,40}\Z").search(
            text, max(floor, start - 62), start
        )
        if cut and _is_cut_line(cut[1]):
            start = cut.start()
        for finding in _read_forwards(text, end - span[1]):
            yield finding._replace(start=start)


def _read_bare(match: re.Match[str]) -> Iterator[Finding]:
    if match[0].startswith("b3") or is_private_der(match[0]):
        yield from _read_forwards(match.string, match.start())


RULES = [
    Rule(
        "private-key-armour",
        ["private key---", "private key block---", "private key ---", "static key v0---"],
        r"(?:PRIVATE KEY(?: BLOCK)?|Static key V1) ?-{3,5}",
        _read_armour,
    ),
    Rule(
        "putty-key",
        ["private-lines:"],
        r"Private-Lines: \d{1,3}",
        lambda m: _read_forwards(m.string, m.end()),
    ),
    Rule(
        "private-key-body",
        listed("MII MIG MIH MHc MHQ MC4C MEEC MEcC MFEC MFMC b3BlbnNzaC1rZXk"),
        r"(?<![A-Za-z0-9+/])(?:M[A-Za-z0-9+/]{39}|b3BlbnNzaC1rZXktdjE)",
        _read_bare,
    ),
]
