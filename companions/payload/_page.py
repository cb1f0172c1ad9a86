"""The page: one file with no script, which holds each message once.

Radio buttons choose a call, and style rules hide whatever that call did not send.
"""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from companions.payload import _wording as wording
from companions.payload._inspection import Inspection
from companions.payload._model import Difference, InspectedCall, SentMessage, TokenSource
from dsh_bridge.kit import Translator
from dsh_bridge.session.requests import Block, Origin
from narrator import (
    Level,
    common_start,
    one_line,
    outside_placeholder,
    style_sheet,
    template_environment,
    what_was_hidden,
)

_SHORTEST_FOLD = 6
_BEFORE_DIFFERENCE, _AFTER_DIFFERENCE = 40, 160  # characters
_NOTABLE_IDLE_MS = 5 * 60_000  # the shortest life of a cache at the common providers
# What a browser would drop or obey. It is shown as a symbol, since the model did get it.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render_page(inspection: Inspection, t: Translator, *, panel_level: Level | None = None) -> str:
    """With `panel_level`, the level in the settings, it has the links that only a panel follows."""
    turn = inspection.turn.value
    digits = len(turn.calls).bit_length()
    own = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    style, style_hash = style_sheet(own + _choosing_rules(len(turn.calls), digits))
    template = _environment().get_template("page.html.j2")
    page = template.render(
        t=t,
        turn=turn,
        chosen=inspection.chosen,
        level=inspection.level,
        panel_level=panel_level,
        hid_any=bool(inspection.hidden),
        hidden=what_was_hidden(inspection.level, inspection.hidden, t),
        style=style,
        style_hash=style_hash,
        groups=_groups(turn.messages, turn.number),
        notable_idle_ms=_NOTABLE_IDLE_MS,
        during=partial(_during, digits=digits),
        verdict=partial(wording.verdict, t=t),
        label=partial(wording.difference_label, t=t),
        rounded=t.rounded,
        duration=partial(_duration, t=t),
    )
    return _UNSEEN.sub(_symbol, page)


def _during(first: int, last: int, digits: int) -> Markup:
    """The attributes of an element that belongs to these calls only."""
    return Markup(f'data-a="{first:0{digits}b}" data-z="{last:0{digits}b}"')


def _choosing_rules(calls: int, digits: int) -> str:
    """CSS cannot compare numbers, but it can match the start of one that is written in binary.

    A number is above another if, after the same leading digits, it has a 1 for the other's 0.
    So one selector for each digit finds all that begins after a call or ends before it.
    """
    rules = []
    for number in range(1, calls + 1):
        bits, chosen = f"{number:0{digits}b}", f"main:has(#c{number}:checked)"
        absent = ",".join(
            f'[data-a^="{bits[:n]}1"]' if bit == "0" else f'[data-z^="{bits[:n]}0"]'
            for n, bit in enumerate(bits)
        )
        rules.append(f"{chosen} :is({absent}){{display:none}}")
        rules.append(f'{chosen} [data-a="{bits}"] .new{{display:inline}}')
    return "\n".join(rules)


def _groups(messages: Sequence[SentMessage], turn: int) -> Iterator[tuple[bool, list[SentMessage]]]:
    """Runs of messages, and whether to fold each: earlier turns would bury this one."""

    def key(message: SentMessage) -> tuple[int, int] | None:
        is_old = message.carried and message.turn < turn
        stands_out = message.origin in (Origin.SYSTEM, Origin.SUMMARY)
        return (message.first, message.last) if is_old and not stands_out else None

    for calls, group in groupby(messages, key):
        run = list(group)
        yield calls is not None and len(run) >= _SHORTEST_FOLD, run


def _excerpt(difference: Difference) -> list[str]:
    """Around the place where the two texts part: what they share, and how each goes on."""
    before, after = difference.before, difference.after
    split = common_start(before, after)
    split -= len(re.split(r"[^A-Za-z0-9]", before[max(split - 20, 0) : split])[-1])  # whole words
    split = min(outside_placeholder(text, split) for text in (before, after))
    start = outside_placeholder(before, max(split - _BEFORE_DIFFERENCE, 0))

    def rest(text: str) -> str:
        end = outside_placeholder(text, split + _AFTER_DIFFERENCE)
        return text[split:end] + "…" * (end < len(text))

    parts = ("…" * (start > 0) + before[start:split], rest(before), rest(after))
    return [part.replace("\n", "↵") for part in parts]


def _shares(call: InspectedCall) -> Iterator[tuple[TokenSource, int, float, float]]:
    """Each source and its tokens, with its start and width on the bar, in percent."""
    total, start = sum(call.tokens.values()) or 1, 0
    for source, tokens in call.tokens.items():
        yield source, tokens, round(100 * start / total, 2), round(100 * tokens / total, 2)
        start += tokens


def _preview(blocks: Sequence[Block]) -> str:
    """What was said or done, in preference to what was thought."""
    shown = [block for block in blocks if block.kind != "reasoning"] or blocks
    return one_line(" ".join(f"{b.name} {one_line(b.text, 120)}" for b in shown[:3]), 120)


def _duration(ms: int, t: Translator) -> str:
    if ms < 10_000:
        return t("time.seconds", count=f"{max(ms, 0) / 1000:.1f}")
    return t.duration(ms)


def _symbol(character: re.Match[str]) -> str:
    code = ord(character[0])
    return chr(0x2400 + code) if code < 0x20 else f"\\u{code:04x}"


@cache
def _environment() -> Environment:
    environment = template_environment(autoescape=True)
    environment.loader = PackageLoader("companions.payload", ".")
    environment.filters |= {
        "cached": wording.cached_percent,
        "characters": lambda messages: sum(len(b.text) for m in messages for b in m.blocks),
        "clock": lambda ms: f"{datetime.fromtimestamp(ms / 1000):%Y-%m-%d %H:%M:%S}",
        "excerpt": _excerpt,
        "json": partial(json.dumps, ensure_ascii=False),
        "number": "{:,}".format,
        "one_line": one_line,
        "preview": _preview,
        "shares": _shares,
    }
    return environment
