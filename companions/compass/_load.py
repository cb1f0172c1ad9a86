"""Measuring a session from dsh's own figures and the end of its log, however long that is."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from companions.compass._model import SessionLoad
from dsh_bridge import CompactionPoint, Gauge, Invocation, RequestSize
from dsh_bridge.session import Usage

_RECENT_TURNS = 5
_MOST_REQUESTS = 300  # bounds what is read when those turns are very long
_CACHE_REQUESTS = 10  # so that one miss, as after a break, does not decide


async def read_load(call: Invocation) -> SessionLoad | None:
    """None before the model's first answer."""
    gauge = await call.meter.read()
    if gauge.context_tokens is None:
        return None
    recent = await call.sessions.request_sizes(_RECENT_TURNS, _MOST_REQUESTS)
    compacted = await call.sessions.compacted_tokens()
    return measure(gauge, await call.meter.compaction_point(), recent, compacted)


def measure(
    gauge: Gauge, point: CompactionPoint | None, recent: Sequence[RequestSize], compacted: list[int]
) -> SessionLoad:
    turns = len({request.turn for request in recent}) or 1
    latest = sum((request.usage for request in recent[-_CACHE_REQUESTS:]), Usage())
    replaced = sum(compacted)
    return SessionLoad(
        tokens=point.tokens if point else gauge.context_tokens or 0,
        window=gauge.context_window,
        compacts_at=point.limit if point else None,
        cache_hit_rate=latest.cache_read / latest.prompt if recent else 0,
        summarised=replaced / (replaced + gauge.message_tokens) if replaced else 0,
        compactions=len(compacted),
        turns=gauge.turns,
        messages=gauge.turns + gauge.requests,
        growth=_growth(recent),
        requests_per_turn=len(recent) / turns or 1,
        output_per_turn=sum(request.usage.output for request in recent) / turns,
    )


def _growth(requests: Sequence[RequestSize]) -> float:
    """The tokens that a turn adds. What a compaction takes away is not set against them."""
    added: Counter[int] = Counter()
    for (_, before, _), (turn, after, is_after_cut) in pairwise(requests):
        if not is_after_cut:
            added[turn] += after.prompt + after.output - before.prompt - before.output
    return added.total() / len(added) if added else 0
