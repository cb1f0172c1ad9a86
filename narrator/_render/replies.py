"""The assistant's Markdown as HTML, with no raw HTML, no images and only web and mail links."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

from markupsafe import Markup, escape

from narrator._redaction import outside_placeholder, shorten

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

_FIRST_SCREEN, _FIRST_LINES, _REST_LIMIT = 600, 10, 20_000
_MOST_SLOTS = 256
_SLOT = re.compile("[\ue000-\ue0ff]")  # private characters, which keep a badge's place
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_MAY_BE_MARKDOWN = re.compile(
    r"[`*\[<|\\~&]|(?<!\w)_|^[ \t]*(?:[-+#>=]|\d+[.)])|^ {4}", re.MULTILINE
)


def shown_of(text: str) -> int:
    """How much of an answer the first screen has room for: whole paragraphs, or else lines."""
    if len(text) <= _FIRST_SCREEN * 1.5 and text.count("\n") <= _FIRST_LINES * 1.5:
        return len(text)
    room = len("\n".join(text[:_FIRST_SCREEN].split("\n")[:_FIRST_LINES]))
    breaks = [m.start() for m in re.finditer("\n", text[: room + 1])]
    outside_fences = [at for at in breaks if text.count("```", 0, at) % 2 == 0]
    paragraphs = [at for at in outside_fences if text.startswith("\n\n", at) and at > room // 3]
    return (paragraphs or outside_fences or [outside_placeholder(text, room)])[-1]


def marked_reply(text: str, badges: Sequence[tuple[int, Markup]]) -> tuple[Markup, Markup]:
    """An answer's start, with each badge at its place in the text, and the rest of it."""
    shown = shown_of(text)
    start = _SLOT.sub("\ufffd", text[:shown])
    placed = sorted((badge for badge in badges if badge[0] <= shown), key=lambda badge: badge[0])
    for number, (end, _) in reversed(list(enumerate(placed[:_MOST_SLOTS]))):
        end += len(start[end:]) - len(start[end:].lstrip("*_`"))  # after any closing marks
        start = f"{start[:end]} {chr(0xE000 + number)}{start[end:]}"

    def badge(slot: re.Match[str]) -> str:  # an entity in the text can also spell one
        return "".join(badge for _, badge in placed[ord(slot[0]) - 0xE000 :][:1])

    # Between tags only: a link's title is text too, but can hold no markup.
    pieces = re.split("(<[^>]*>)", reply_html(start))
    pieces[::2] = (_SLOT.sub(badge, p) for p in pieces[::2])
    rest = shorten(text[shown:].strip("\n"), _REST_LIMIT)
    return Markup("".join(pieces)), reply_html(rest) if rest else Markup()


def reply_html(text: str) -> Markup:
    if not _MAY_BE_MARKDOWN.search(text):  # the parser is slow to load and to run
        return Markup(f'<p class="typed">{escape(text)}</p>')
    parser = _parser()
    tokens = parser.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # the page's policy allows no style attributes
        if token.type in ("heading_open", "heading_close"):  # keep the page's own outline intact
            token.tag = "p"
            token.attrs = {"class": "heading"} if token.nesting > 0 else {}
        elif token.type == "table_open":
            token.attrs["tabindex"] = 0  # a wide one scrolls
    return Markup(parser.renderer.render(tokens, parser.options, {}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:  # noqa: N802 (the library's name)
            return bool(_SAFE_LINK.match(url))

    # Without `reference`, a line such as `[1]: see below` stays in the text.
    parser = Parser("js-default", {"html": False, "breaks": True}).disable(["image", "reference"])
    parser.inline.ruler.at("emphasis", _emphasis)
    return parser


def _emphasis(state: "StateInline", silent: bool) -> bool:
    """CommonMark ends `**原因：**` only before a space, which Chinese and Japanese do not write."""
    from markdown_it.rules_inline import emphasis

    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if state.src[start] == "*" and {*map(east_asian_width, before + after)} & {"W", "F"}:
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True
