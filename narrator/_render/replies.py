"""The assistant's Markdown as HTML, with no raw HTML, no images and only web and mail links."""

import re
from functools import cache
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_MAY_BE_MARKDOWN = re.compile(
    r"[`*\[<|\\~&]|(?<!\w)_|^[ \t]*(?:[-+#>=]|\d+[.)])|^ {4}", re.MULTILINE
)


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
