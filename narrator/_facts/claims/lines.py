"""Markdown as the lines in which its writer speaks, each with what introduces it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from narrator._facts.seeking import lazy
from narrator._refs import CITATION

CODE = "§"  # stands for a stretch of code, a file's name or a hash

_LONGEST_LEAD = 160  # its end is what introduces
_LINE = lazy(r"[^\r\n]+")
_FENCE = lazy(r"\s*+(`{3,}+(?!.*`)|~{3,}+)")
_ALL_FENCED = lazy(r"\s*+(`{3,}+)(?:markdown|md)\r?\n((?:(?!\1).)*+)\1\s*+", re.DOTALL)
_ITEM = lazy(r"\s*+(?:(?:[-*+•]|\d{1,3}[.)])\s++(?:\[[xX]\] )?|\d{1,3}、|(?=[|✅✓✔]))")
_HEADING = lazy(r"#{1,6} |\*\*[^*]{1,60}\*\*\s*+\Z")
_NOT_SAID = lazy(r"\s*+(?:>|//|[-*+] \[ \])")  # quoted, a comment, or still to do
_TALLY = lazy(r"`(\d[\d/]{0,12} (?:tests? )?pass[^`]{0,60})`")  # code only for its looks
_MARKUP = lazy(
    r"(?P<code>``[^`].{0,2000}?``|`[^`]{1,2000}+`|§"
    r"|(?<![\w./\\-])(?:[\w./\\-]{1,200}\.[a-z]{1,4}(?<!e\.g)(?<!i\.e)|(?=[a-f]{0,39}\d)[0-9a-f]{7,40})\b)"
    r'|(?P<quotation>"[^"]{1,400}+"|“[^“”]{1,400}+”|「[^「」]{1,400}+」|『[^『』]{1,400}+』'
    r"|(?<!\w)['‘]\w[^'‘’]{1,200}+['’](?!\w)|~~[^~]{1,400}+~~)"
    r"|(?P<link>https?://[!-(*-~]++)"
    r"|(?P<space>[\s*]{2,}+|[^\S ])"
    rf"|{CITATION.pattern}|\]\([^()\s]{{1,400}}+\)|[*\[\]\ufe0f]",
    re.ASCII,
)
_STAND_INS = {"code": CODE, "quotation": "…", "link": "…", "space": " "}


class MarkdownLine(NamedTuple):
    start: int
    text: str
    lead: str  # the heading, or the line ending in a colon, over the list or block that it is in
    fenced: bool


class PlainLine:
    """A line in lower case, without markup and quotations, with `CODE` for each stretch of code."""

    def __init__(self, line: str) -> None:
        line = _TALLY.sub(r"*\1*", line) if "pass" in line else line
        pieces, at = [], 0
        self.offsets: list[int] = []  # of each character in the line, and of its end
        self.code: dict[int, str] = {}
        for found in _MARKUP.finditer(line):
            pieces.append(line[at : found.start()])
            self.offsets += range(at, found.start())
            if found.lastgroup == "code":
                self.code[len(self.offsets)] = found[0].strip("` ")
            if found.lastgroup and found[0].strip("*"):
                pieces.append(_STAND_INS[found.lastgroup])
                self.offsets.append(found.start())
            at = found.end()
        self.offsets += range(at, len(line) + 1)
        text = "".join(pieces) + line[at:]
        # Only ASCII's letters, as bytes have it: lowering others may change the length.
        self.text = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def lines(text: str) -> Iterator[MarkdownLine]:
    fence = lead = ""
    whole = _ALL_FENCED.fullmatch(text)  # as when the answer was asked for as Markdown
    for found in _LINE.finditer(text, *(whole.span(2) if whole else ())):
        line, edge = found[0], _FENCE.match(found[0])
        if edge and edge[1].startswith(fence):
            fence = "" if fence else edge[1]
        elif fence:
            yield MarkdownLine(found.start(), line, lead, True)
        elif line.isspace() or _NOT_SAID.match(line):
            continue
        elif item := _ITEM.match(line):
            yield MarkdownLine(found.start() + item.end(), line[item.end() :], lead, False)
        else:
            heading = _HEADING.match(line)
            skipped = heading.end() if heading and line[0] == "#" else 0
            is_under_lead = line[0] in " `" and not heading
            yield MarkdownLine(found.start() + skipped, line[skipped:], lead * is_under_lead, False)
            if heading or line.rstrip("* ").endswith((":", "：")):
                lead = line[skipped:][-_LONGEST_LEAD:]
            elif not is_under_lead:
                lead = ""
