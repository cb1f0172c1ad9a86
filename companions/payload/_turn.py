"""One turn out of a session's calls. Each message is looked at once, however often it was sent."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import accumulate, groupby, pairwise
from typing import Any

from companions.payload._compare import compare
from companions.payload._model import (
    InspectedCall,
    InspectedTurn,
    SentMessage,
    TokenSource,
    ToolSet,
)
from dsh_bridge.kit import well_formed
from dsh_bridge.session.requests import Call, CallRecord, ContextEntry, Origin
from narrator import estimate_tokens

_SOURCES = {
    Origin.SYSTEM: TokenSource.SYSTEM,
    Origin.INJECTED: TokenSource.INJECTED,
    Origin.SUMMARY: TokenSource.HISTORY,
}


def inspect_turn(session_id: str, session_calls: Sequence[Call], number: int) -> InspectedTurn:
    """The turn must have at least one call."""
    start, end = _bounds(session_calls, number)
    calls, previous = session_calls[start:end], session_calls[start - 1] if start else None
    messages, tool_sets = _messages(calls, previous), tuple(_tool_sets(calls))
    estimates = _estimates(len(calls), messages, tool_sets)
    totals = _totals(calls, estimates)
    return InspectedTurn(
        session_id=session_id,
        number=number,
        earlier=previous.turn if previous else None,
        later=session_calls[end].turn if end < len(session_calls) else None,
        calls=tuple(map(_inspected, calls, [previous, *calls], estimates, totals)),
        messages=messages,
        tool_sets=tool_sets,
    )


def entries_seen(session_calls: Sequence[Call], number: int) -> list[ContextEntry]:
    """All that a turn can show: its own messages, and those of the call it is compared with."""
    start, end = _bounds(session_calls, number)
    return list(_first_calls(session_calls[max(start - 1, 0) : end]))


def _bounds(session_calls: Sequence[Call], number: int) -> tuple[int, int]:
    indexes = [index for index, call in enumerate(session_calls) if call.turn == number]
    return indexes[0], indexes[-1] + 1


def _first_calls(calls: Sequence[Call]) -> dict[ContextEntry, int]:
    """Each message, with the number of the first of `calls` that sent it."""
    first = dict.fromkeys(calls[0].entries(), calls[0].number)
    for before, call in pairwise(calls):
        for entry in call.entries(call.shared_with(before)):
            first.setdefault(entry, call.number)
    return first


def _messages(calls: Sequence[Call], previous: Call | None) -> tuple[SentMessage, ...]:
    """What is replaced never comes back, so the calls that sent a message are one unbroken run."""
    first = _first_calls(calls)
    last: dict[ContextEntry, int] = {}
    for before, call in pairwise(calls):
        shared = call.shared_with(before)
        old, new = before.entries(shared), call.entries(shared)
        last |= dict.fromkeys(set(old).difference(new), before.number)
    carried = set(previous.entries() if previous else ())
    return tuple(
        SentMessage(
            **_values(replace(entry, unpruned=()), ContextEntry),
            first=first[entry],
            last=last.get(entry, len(calls)),
            carried=entry in carried,
            source=_source(entry, calls[0].turn),
            tokens=sum(_tokens(block.name + block.text) for block in entry.blocks),
        )
        for entry in sorted(first, key=lambda entry: entry.place)
    )


def _source(entry: ContextEntry, turn: int) -> TokenSource:
    by_age = TokenSource.THIS_TURN if entry.turn == turn else TokenSource.HISTORY
    return _SOURCES.get(entry.origin, by_age)


def _tool_sets(calls: Sequence[Call]) -> Iterator[ToolSet]:
    for tools, run in groupby(calls, lambda call: call.tools):
        numbers = [call.number for call in run]
        tokens = sum(_tokens(json.dumps(tool, ensure_ascii=False)) for tool in tools)
        yield ToolSet(numbers[0], numbers[-1], tokens, tools)


def _tokens(text: str) -> int:
    return estimate_tokens(well_formed(text))  # dsh can cut a surrogate pair in two


def _estimates(
    calls: int, messages: Sequence[SentMessage], tool_sets: Sequence[ToolSet]
) -> list[Counter[TokenSource]]:
    """Each call's tokens by source, as a running total of what comes and goes."""
    steps: list[Counter[TokenSource]] = [Counter() for _ in range(calls + 1)]
    parts: list[SentMessage | ToolSet] = [*messages, *tool_sets]
    for part in parts:
        source = part.source if isinstance(part, SentMessage) else TokenSource.TOOLS
        steps[part.first - 1][source] += part.tokens
        steps[part.last][source] -= part.tokens
    return list(accumulate(steps[:calls]))


def _totals(calls: Sequence[Call], estimates: Sequence[Counter[TokenSource]]) -> list[int]:
    """The provider's figure. Without one, the estimate, corrected as the nearest call's was."""
    ratios = {
        call.number: call.usage.prompt / sources.total()
        for call, sources in zip(calls, estimates, strict=True)
        if call.usage and call.usage.prompt and sources.total()
    }

    def total(call: Call, sources: Counter[TokenSource]) -> int:
        if call.usage and call.usage.prompt:
            return call.usage.prompt
        # A retry, which comes later, is the closest likeness of a failed call.
        nearest = min(ratios, key=lambda n: (abs(n - call.number), -n), default=0)
        return round(sources.total() * ratios.get(nearest, 1))

    return list(map(total, calls, estimates))


def _scaled(estimates: Counter[TokenSource], total: int) -> dict[TokenSource, int]:
    """The same shares of `total`. Rounding the running sum makes them add up to it exactly."""
    whole = estimates.total() or 1
    sums = [round(total * part / whole) for part in accumulate(estimates[s] for s in TokenSource)]
    return {s: high - low for s, low, high in zip(TokenSource, [0, *sums], sums, strict=False)}


def _inspected(
    call: Call, before: Call | None, estimates: Counter[TokenSource], total: int
) -> InspectedCall:
    return InspectedCall(
        **_values(call, CallRecord),
        tokens=_scaled(estimates, total),
        comparison=compare(before, call) if before else None,
    )


def _values(item: object, base: type) -> dict[str, Any]:
    return {field.name: getattr(item, field.name) for field in fields(base)}
