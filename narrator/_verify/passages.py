"""The summary's strings, taken apart into text, code and citations for every format to show."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from narrator._refs import CITATION, cited
from narrator._report import Basis, Claim, Place, Span, Stretch, Verdict

_MARK = re.compile(rf"(?P<ticks>`{{1,3}})(?P<code>[^`]++)(?P=ticks)|{CITATION.pattern}")


def passages(summary: object, claims: Sequence[Claim]) -> dict[Place, tuple[Stretch, ...]]:
    flagged: dict[Place, list[Claim]] = defaultdict(list)
    for claim in claims:
        if claim.verdict is not Verdict.MATCHED or claim.basis is Basis.AGENT:
            flagged[claim.path].append(claim)
    return {path: _stretches(text, flagged[path]) for path, text in _strings(summary, ())}


def _strings(value: object, path: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _strings(item, (*path, key))
    elif isinstance(value, str) and value:
        yield path, value


def _stretches(text: str, flagged: Sequence[Claim]) -> tuple[Stretch, ...]:
    stretches, done = [], 0
    for claim in flagged:
        end = claim.start + len(claim.text.rstrip())
        stretches.append(Stretch(tuple(_spans(text[done : claim.start]))))
        stretches.append(Stretch(tuple(_spans(text[claim.start : end])), claim))
        done = end
    stretches.append(Stretch(tuple(_spans(text[done:]))))
    return tuple(stretch for stretch in stretches if stretch.spans)


def _spans(text: str) -> Iterator[Span]:
    done = 0
    for mark in _MARK.finditer(text):
        before, code = text[done : mark.start()], mark["code"]
        is_code = code and not CITATION.fullmatch(code)
        if before := before if is_code else before.rstrip(" "):
            yield Span("text", before)
        if is_code:
            yield Span("code", code.strip("\n"))
        else:
            yield from (Span("citation", str(ref), ref) for ref in cited(mark[0]))
        done = mark.end()
    if text[done:]:
        yield Span("text", text[done:])
