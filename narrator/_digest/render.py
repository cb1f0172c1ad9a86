"""Writing a digest as HTML, Markdown or JSON."""

import json

from dsh_bridge.kit import well_formed
from narrator._api import _one_of
from narrator._digest.document import build_document
from narrator._digest.model import Digest
from narrator._digest.wording import EVENT, Wording
from narrator._redaction.cutting import in_true_order
from narrator._render import escaping
from narrator._render.templates import read_template, style_sheet, template_environment
from narrator._report import Stretch


def render_digest(digest: Digest, format: str = "html") -> str:  # noqa: A002 (the setting's name)
    """The digest as `html`, `md` or `json`."""
    if _one_of(("html", "md", "json"), format, "format") == "json":
        text = json.dumps(build_document(digest), ensure_ascii=False, indent=2)
        return well_formed(in_true_order(text, "\\u{:04x}")) + "\n"
    words = Wording(digest)
    style, style_hash = style_sheet(read_template("digest.css"))
    environment = template_environment(autoescape=format == "html", keep_trailing_newline=True)
    environment.filters |= {
        "text": escaping.inline,
        "code": escaping.code,
        "cell": escaping.cell,
        "unnumbered": lambda line: EVENT.sub("", line),
        "passage": lambda stretches: _passage(stretches, words),
    }
    text = environment.get_template(f"digest.{format}.j2").render(
        digest=digest, words=words, say=words.say, t=words.t, style=style, style_hash=style_hash
    )
    return well_formed(in_true_order(text))


def _passage(stretches: tuple[Stretch, ...], words: Wording) -> str:
    pieces = []
    for stretch in stretches:
        for kind, text, _ in stretch.spans:
            pieces.append(("text", f" [{text}]") if kind == "citation" else (kind, text))
        if flag := words.flag(stretch):
            pieces.append(("text", f" (⚠ {flag})"))
    return escaping.join(pieces)
