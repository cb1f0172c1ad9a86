"""The review in dsh: a panel beside the chat, while the question waits.

dsh logs a command's line and reply, and the browser stores a panel's parameters. So a term is
only ever in the page's HTML, and links name it by its position.
"""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import anyio
from markupsafe import Markup, escape

from dsh_bridge import HostError, Invocation
from dsh_bridge.kit import well_formed
from narrator import PHRASES, style_sheet, template_environment
from narrator._app.review import Review

PANEL = "review"

_open: dict[str, Review] = {}
_PLACEHOLDER = r"\[REDACTED:\w+:\d+\]"
# What a browser would drop or obey.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


@contextmanager
def on_show(review: Review) -> Iterator[str]:
    """Gives the key by which the panel finds it."""
    _open[key := secrets.token_hex(16)] = review
    try:
        yield key
    finally:
        del _open[key]


async def page(call: Invocation, parameters: Mapping[str, str]) -> str:
    key = parameters.get("review", "")
    if not (review := _open.get(key)):
        return _render(t=PHRASES(call.language), review=None)
    # Before anything is awaited, so that a Send that follows the click cannot miss it.
    for position in range(len(review.leftovers)):
        if parameters.get("hide") in (str(position), "all"):
            review.ticked.add(position)
        elif parameters.get("show") == str(position):
            review.ticked.discard(position)
    saved, refused = list(call.settings["hideTerms"]), False
    if "save" in parameters:
        try:
            await call.save_setting("hideTerms", terms := [*dict.fromkeys(saved + review.terms)])
            saved = terms
        except HostError:
            refused = True
    left = [each.text for n, each in enumerate(review.leftovers) if n not in review.ticked]
    render = partial(
        _render,
        t=review.t,
        review=review,
        key=key,
        outgoing=await review.outgoing(),
        hidden=await review.hidden(),
        unmatched=await review.unmatched(),
        is_saved=set(review.terms) <= set(saved),
        refused=refused,
        marked=partial(_marked, leftovers=left),
    )
    return await anyio.to_thread.run_sync(render, abandon_on_cancel=True)


def _render(**values: object) -> str:
    template = template_environment(autoescape=True).get_template("review.html.j2")
    return _UNSEEN.sub("\ufffd", well_formed(template.render(style=style_sheet("")[0], **values)))


def _marked(text: str, leftovers: Sequence[str]) -> Markup:
    longest_first = sorted(leftovers, key=len, reverse=True)
    pattern = "|".join([_PLACEHOLDER, *map(re.escape, longest_first)])
    pieces = re.split(f"({pattern})", text, flags=re.IGNORECASE)
    for n in range(1, len(pieces), 2):
        tag = "<b>{}</b>" if pieces[n].startswith("[REDACTED:") else "<mark>{}</mark>"
        pieces[n] = Markup(tag).format(pieces[n])
    return Markup("").join(map(escape, pieces))
