"""Getting one answer out of a model that may be slow, busy, broken or long-winded."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import anyio

from dsh_bridge import ModelError
from dsh_bridge.session import Usage
from narrator._ports import Model, Request
from narrator._redaction import Redacted
from narrator._summary.answer import without_thinking
from narrator._summary.briefing import LEAST_BUDGET

_MAX_ANSWER_BYTES = 2**20
_MAX_RETRIES = 2  # for each of: a passing fault, an overflow, and reasoning that ate the limit
_PASSING = {"RATE_LIMIT", "SERVER", "STREAM_CLOSED", "TRANSPORT", "TIMEOUT", "STALLED"}
_HOPELESS = {"AUTH", "QUOTA", "NO_ADAPTER", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL"}
_MOST_TOKENS = 32_768


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    silence: float = 120  # a local model can take this long to read a request
    answer: float = 600
    first_backoff: float = 1
    longest_wait: float = 30  # a provider that asks for more is given up on


@dataclass(frozen=True)
class Answer:
    text: str  # not yet redacted
    truncated: bool
    budget: int  # of the request that was answered


class Caller:
    """Makes a report's requests, and keeps count of them."""

    def __init__(self, model: Model, patience: Patience) -> None:
        self.requests = 0
        self.usage = Usage()
        self.hopeless: ModelError | None = None  # once set, no more requests are made
        self._model = model
        self._patience = patience

    async def ask(self, request_within: Callable[[int], Redacted[Request]], budget: int) -> Answer:
        """Raises `ModelError` once retrying is of no use."""
        waits = overflows = widenings = 0
        while not self.hopeless:
            request = _widened(request_within(budget), widenings)
            try:
                text, truncated = await self._once(request)
            except ModelError as error:
                overflowed = error.code == "CONTEXT_WINDOW_EXCEEDED"
                if error.code in _HOPELESS:
                    self.hopeless = error
                elif overflowed and overflows < _MAX_RETRIES:
                    overflows, budget = overflows + 1, max(budget // 2, LEAST_BUDGET)
                elif error.code == "REASONING_ONLY" and widenings < _MAX_RETRIES:
                    widenings += 1
                else:
                    await self._wait_or_give_up(error, waits)
                    waits += 1
            else:
                return Answer(text, truncated, budget)
        raise self.hopeless

    async def _wait_or_give_up(self, error: ModelError, waits: int) -> None:
        seconds = max(error.retry_after or 0, self._patience.first_backoff * 2**waits)
        if error.code not in _PASSING or waits == _MAX_RETRIES:
            raise error
        if seconds > self._patience.longest_wait:
            raise error
        await anyio.sleep(seconds)

    async def _once(self, request: Redacted[Request]) -> tuple[str, bool]:
        self.requests += 1
        try:
            with anyio.fail_after(self._patience.answer):
                return await self._collect(request)
        except TimeoutError:
            raise ModelError("ENDLESS") from None
        except ModelError as error:
            if error.code == "EMPTY_RESPONSE":  # as dsh reports it; the caller treats it as invalid
                return "", False
            raise

    async def _collect(self, request: Redacted[Request]) -> tuple[str, bool]:
        pieces, size, reasoned, truncated = [], 0, False, False
        with anyio.move_on_after(self._patience.silence) as silence:
            async with self._model.stream(request) as deltas:
                async for delta in deltas:
                    silence.deadline = anyio.current_time() + self._patience.silence
                    size += len((delta.text + delta.reasoning).encode(errors="replace"))
                    if size > _MAX_ANSWER_BYTES:
                        raise ModelError("ANSWER_TOO_BIG")
                    pieces.append(delta.text)
                    reasoned |= bool(delta.reasoning)
                    truncated |= delta.truncated
                    self.usage += delta.usage or Usage()
        if silence.cancelled_caught:
            raise ModelError("STALLED")
        # The halves of a surrogate pair can arrive in different deltas.
        whole = "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = without_thinking(whole)
        if truncated and (reasoned or text != whole or not text.strip()):
            raise ModelError("REASONING_ONLY")
        return text, truncated


def _widened(request: Redacted[Request], times: int) -> Redacted[Request]:
    """More room, for a model whose reasoning cannot be turned off."""
    tokens = min(request.value.max_tokens * 4**times, _MOST_TOKENS)
    return request.derive(lambda narrow: replace(narrow, max_tokens=tokens))
