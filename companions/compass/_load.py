"""Measuring a session from dsh's own figures and the end of its log, however long that is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from companions.compass._model import Load
from dsh_bridge import CompactionPoint, Gauge, Invocation

Event = dict[str, Any]

_RECENT_TURNS = 5
_MOST_REQUESTS = 300  # bounds what is read when those turns are very long
_CACHE_REQUESTS = 10  # so that one miss, as after a break, does not decide
_REPLY, _SUMMARY, _PRUNE = "assistant/message", "compaction/summary", "compaction/prune"


async def read_load(call: Invocation) -> Load | None:
    """None before the model's first answer."""
    gauge = await call.meter.read()
    if gauge.context_tokens is None:
        return None
    turns = await _events(call, ["turn/start"], last=_RECENT_TURNS)
    start = turns[0]["seq"] if turns else 0
    recent = await _events(call, [_REPLY, _SUMMARY, _PRUNE], start=start, last=_MOST_REQUESTS)
    summaries = await _events(call, [_SUMMARY])
    return measure(gauge, await call.meter.compaction_point(), recent, summaries)


async def read_open_todos(call: Invocation) -> tuple[str, ...]:
    todos = [
        todo
        for event in await _events(call, ["todo/write"], last=1)
        for todo in event["data"]["todos"]
    ]
    return tuple(todo["content"] for todo in todos if todo.get("status") != "completed")


async def has_worked_since(call: Invocation, seconds: float) -> bool:
    """Whether the agent has used a tool since then, other than to ask the compass."""
    calls = await _events(call, ["tool/call"], last=_MOST_REQUESTS)
    return any(e["time"] > seconds * 1000 and e["data"]["name"] != "context_compass" for e in calls)


def measure(
    gauge: Gauge, point: CompactionPoint | None, recent: Sequence[Event], summaries: Sequence[Event]
) -> Load:
    replies = [event["data"] for event in recent if _prompt(event)]
    turns = len({reply["turn"] for reply in replies}) or 1
    latest = [event for event in recent if _prompt(event)][-_CACHE_REQUESTS:]
    cached = sum(event["data"]["usage"].get("cacheReadTokens", 0) for event in latest)
    replaced = sum(event["data"].get("shadowedTokenCount", 0) for event in summaries)
    return Load(
        tokens=point.tokens if point else gauge.context_tokens or 0,
        window=gauge.context_window,
        compacts_at=point.limit if point else None,
        cache_hit_rate=cached / sum(map(_prompt, latest)) if cached else 0,
        summarised=replaced / (replaced + gauge.message_tokens) if replaced else 0,
        compactions=len(summaries),
        turns=gauge.turns,
        messages=gauge.turns + gauge.requests,
        growth=_growth(recent),
        requests_per_turn=len(replies) / turns or 1,
        output_per_turn=sum(reply["usage"].get("outputTokens", 0) for reply in replies) / turns,
    )


def _growth(events: Iterable[Event]) -> float:
    """The tokens that a turn adds. What a compaction takes away is not set against them."""
    added: Counter[int] = Counter()
    size = None
    for event in events:
        if event["type"] != _REPLY:
            size = None
        elif prompt := _prompt(event):
            after = prompt + event["data"]["usage"].get("outputTokens", 0)
            if size is not None:
                added[event["data"]["turn"]] += after - size
            size = after
    return added.total() / len(added) if added else 0


def _prompt(event: Event) -> int:
    """The size of the request that this event answers, or 0."""
    usage = (event["type"] == _REPLY and event["data"].get("usage")) or {}
    return sum(usage.get(key, 0) for key in ("inputTokens", "cacheReadTokens", "cacheWriteTokens"))


async def _events(
    call: Invocation, types: list[str], *, start: int = 0, last: int | None = None
) -> list[Event]:
    async with call.sessions.log(types=types, start=start, last=last) as log:
        return [event async for page in log.pages for event in page]
