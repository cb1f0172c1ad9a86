"""dsh's own figures for a session's tokens."""

from dataclasses import dataclass

from dsh_bridge._services.channel import HostService
from dsh_bridge.session import Usage


@dataclass(frozen=True, kw_only=True)
class Gauge:
    """The first two are None before the session's first request."""

    context_tokens: int | None  # what the next request would hold
    context_window: int | None
    system_tokens: int  # these three are dsh's estimates
    tool_tokens: int
    message_tokens: int
    usage: Usage  # of all requests so far
    turns: int
    requests: int


@dataclass(frozen=True, kw_only=True)
class CompactionPoint:
    """Before a request, dsh compacts the context if `tokens` has reached `limit`."""

    tokens: int  # by the compactor's own count, which can differ a little from the gauge's
    limit: int


class Meter(HostService):
    async def read(self) -> Gauge:
        """Of the current session. It does not read the log, so it is quick for any."""
        figures = await self._channel.call("meter/read")
        names = ("contextPressure", "contextBreakdown", "tokenUsage", "sessionStats")
        pressure, parts, used, stats = (figures.get(name) or {} for name in names)
        buckets = ("uncachedInputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
        return Gauge(
            context_tokens=pressure.get("projectedTokens", pressure.get("pressureTokens")),
            context_window=pressure.get("contextWindow"),
            system_tokens=parts.get("systemTokens", 0),
            tool_tokens=parts.get("toolsTokens", 0),
            message_tokens=parts.get("messageTokens", 0),
            usage=Usage(*(used.get(bucket, 0) for bucket in buckets)),
            turns=stats.get("turns", 0),
            requests=stats.get("steps", 0),
        )

    async def compaction_point(self) -> CompactionPoint | None:
        """From the session's own compactor, so a changed policy counts.

        None before the first request, and if dsh will not compact by itself or does so by rules
        that the bridge does not know. A session that is not open gives the code `NOT_OPEN`.
        """
        match await self._channel.call("meter/compactor"):
            case {
                "policy": {"auto": True, "thresholdRatio": _} as policy,
                "model": {"context": {"contextWindow": window}} as model,
                "request": request,
                "tokens": tokens,
            }:
                for own in reversed(policy.get("modelPolicies", ())):
                    if (own["provider"], own["model"]) == (request["provider"], request["model"]):
                        policy |= own
                limit = int(window * policy["thresholdRatio"])
                if "headroomTokens" in policy:  # dsh 0.1 keeps no room for the answer or summary
                    answer = request.get("maxTokens", model.get("defaultMaxTokens", 0))
                    limit = min(limit, window - answer - policy["headroomTokens"])
                return CompactionPoint(tokens=tokens, limit=limit) if limit > 0 else None
        return None
