"""The models that dsh is set up for."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from dsh_bridge._errors import ModelError
from dsh_bridge._services.channel import HostService
from dsh_bridge.session import Usage

# Most of dsh's adapters have no code for these, and tell them only in a message.
_DECLINED = {
    "CONTENT_FILTER": r"(?:reason|stopped with):? (?:content_filter|sensitive)$",
    "REFUSAL": r"reason:? refusal$|^The model refused",
}


@dataclass(frozen=True)
class Model:
    provider: str
    name: str
    context_window: int | None = None
    reasoning_efforts: tuple[str, ...] = ()  # such as "off" and "high"
    max_tokens: int | None = None  # for an answer, unless a request says otherwise


@dataclass(frozen=True)
class Delta:
    """What has arrived since the last one. The last carries `usage` and `truncated`."""

    text: str = ""
    reasoning: str = ""
    usage: Usage | None = None
    truncated: bool = False  # it stopped at the token limit


class Llm(HostService):
    """No request names a session: dsh would attach that session's raw log to it."""

    async def model(self, name: str = "") -> Model:
        """The session's own model, or the one named as `MODEL` or `PROVIDER/MODEL`."""
        choice = await self._channel.call("llm/selection")
        provider, model = choice["provider"], name or choice["model"]
        # A model's own name can hold a slash, so only a known provider is split off.
        prefix, _, rest = name.partition("/")
        if rest and prefix in choice["providers"]:
            provider, model = prefix, rest
        info = await self._channel.call("llm/describe", provider=provider, model=model)
        efforts = tuple(effort["id"] for effort in info.get("reasoning", {}).get("efforts", ()))
        window = info.get("context", {}).get("contextWindow")
        return Model(provider, model, window, efforts, info.get("defaultMaxTokens"))

    @asynccontextmanager
    async def stream(
        self,
        prompt: str,
        *,
        model: Model | None = None,
        system: str = "",
        max_tokens: int | None = None,
        reasoning_effort: str | None = None,
    ) -> AsyncIterator[AsyncIterator[Delta]]:
        """Make one request, without retries. Leaving the block early aborts it.

        Iterating raises `ModelError` if the request fails.
        """
        model = model or await self.model()
        cursor = await self._channel.call(
            "llm/open",
            provider=model.provider,
            model=model.name,
            system=system,
            prompt=prompt,
            maxTokens=max_tokens,
            reasoningEffort=reasoning_effort,
        )
        async with self._channel.pages(cursor) as pages, aclosing(_deltas(pages)) as deltas:
            yield deltas

    async def complete(self, prompt: str, *, system: str = "") -> str:
        """The whole answer of the session's own model."""
        async with self.stream(prompt, system=system) as deltas:
            return "".join([delta.text async for delta in deltas])


async def _deltas(pages: AsyncIterator[list[Any]]) -> AsyncGenerator[Delta]:
    usage = None
    async for chunks in pages:
        for chunk in chunks:
            match chunk:
                case {"type": "text-delta", "text": text}:
                    yield Delta(text=text)
                case {"type": "reasoning-delta", "text": text}:
                    yield Delta(reasoning=text)
                case {"type": "usage", "usage": counts}:
                    usage = _usage(counts)
                case {"type": "finish", "reason": {"failure": failure}}:
                    raise _model_error(failure)
                case {"type": "finish", "reason": {"kind": kind}}:
                    yield Delta(usage=usage, truncated=kind == "max-tokens")
                    return
    raise ModelError("STREAM_CLOSED")


def _usage(counts: Mapping[str, int]) -> Usage:
    buckets = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return Usage(*(counts.get(bucket, 0) for bucket in buckets))


def _model_error(failure: Mapping[str, Any]) -> ModelError:
    wait_ms = failure.get("providerRetryAfterMs")
    message = failure.get("message", "")
    declined = (code for code, pattern in _DECLINED.items() if re.search(pattern, message))
    return ModelError(
        next(declined, failure.get("code", "UNKNOWN")),
        message,
        status=failure.get("status"),
        retry_after=None if wait_ms is None else wait_ms / 1000,
    )
