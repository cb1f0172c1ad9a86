"""Getting one answer out of a model that may be slow, busy, broken or long-winded."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

import anyio

from dsh_bridge import Delta, ModelError
from dsh_bridge.kit import well_formed
from dsh_bridge.session import Usage
from narrator._redaction import Redacted
from narrator._summary.answer import without_thinking
from narrator._summary.briefing import LEAST_BUDGET
from narrator._summary.model import Prompt, SummaryModel
from narrator._summary.tokens import estimate, fewest

_MAX_ANSWER_BYTES = 2**20
_MAX_RETRIES = 2  # for each of: a passing fault, an overflow, and reasoning that ate the limit
_PASSING = {"RATE_LIMIT", "SERVER", "STREAM_CLOSED", "TRANSPORT", "TIMEOUT", "network.connect"}
_HOPELESS = {"AUTH", "QUOTA", "NO_ADAPTER", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL", "REDIRECT"}
_OVERFLOWS = {"CONTEXT_WINDOW_EXCEEDED", "REQUEST_CUT"}
_LEAST_REAL_COUNT = 1000  # scripted servers make up smaller ones
_USUAL_CONTEXTS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}
_MOST_TOKENS = 32_768


@dataclass(frozen=True)
class TimeLimits:
    """In seconds."""

    answer: float = 600  # silence is for the client to judge: only it sees keep-alive comments
    first_backoff: float = 1
    longest_wait: float = 30  # a provider that asks for more is given up on


@dataclass(frozen=True)
class Completion:
    text: str  # not yet redacted
    truncated: bool
    budget: int  # of the request that was answered


class Caller:
    """Makes a report's requests, and keeps count of them."""

    def __init__(self, model: SummaryModel, time_limits: TimeLimits) -> None:
        self.requests = 0
        self.usage = Usage()
        self.hopeless: ModelError | None = None  # once set, no more requests are made
        self.context: int | None = None  # the tokens that the server was seen to cut a request to
        self._model = model
        self._time_limits = time_limits

    async def ask(
        self, request_within: Callable[[int], Redacted[Prompt]], budget: int
    ) -> Completion:
        """Raises `ModelError` once retrying is of no use."""
        waits = overflows = widenings = 0
        while not self.hopeless:
            if self.context:
                budget = min(budget, _room_in(self.context, request_within(budget).value))
            request = _widened(request_within(budget), widenings)
            try:
                text, truncated = await self._once(request)
            except ModelError as error:
                if error.code in _OVERFLOWS and overflows < _MAX_RETRIES and budget > LEAST_BUDGET:
                    sent = min(budget, estimate(request.value.user))
                    overflows, budget = overflows + 1, max(sent // 2, LEAST_BUDGET)
                elif error.code == "REASONING_ONLY" and widenings < _MAX_RETRIES:
                    widenings += 1
                else:
                    await self._wait_or_give_up(error, waits)
                    waits += 1
            else:
                return Completion(text, truncated, budget)
        raise self.hopeless

    async def _wait_or_give_up(self, error: ModelError, waits: int) -> None:
        seconds = max(error.retry_after or 0, self._time_limits.first_backoff * 2**waits)
        may_pass = error.code in _PASSING and waits < _MAX_RETRIES
        if may_pass and seconds <= self._time_limits.longest_wait:
            return await anyio.sleep(seconds)
        if error.code in _HOPELESS or error.code.startswith("network."):
            self.hopeless = error
        raise error

    async def _once(self, request: Redacted[Prompt]) -> tuple[str, bool]:
        self.requests += 1
        try:
            with anyio.fail_after(self._time_limits.answer):
                return await self._collect(request)
        except TimeoutError:
            raise ModelError("ENDLESS") from None
        except ModelError as error:
            if error.code == "EMPTY_RESPONSE":  # as dsh reports it; the caller treats it as invalid
                return "", False
            raise

    async def _collect(self, request: Redacted[Prompt]) -> tuple[str, bool]:
        pieces, size, reasoned, truncated, read = [], 0, False, False, 0
        async with aclosing(self._model.stream(request.value)) as answer:
            async for piece in answer:
                delta = Delta(piece) if isinstance(piece, str) else piece
                size += len((delta.text + delta.reasoning).encode(errors="replace"))
                if size > _MAX_ANSWER_BYTES:
                    raise ModelError("ANSWER_TOO_BIG")
                pieces.append(delta.text)
                reasoned |= bool(delta.reasoning)
                truncated |= delta.truncated
                if delta.usage:
                    self.usage, read = self.usage + delta.usage, delta.usage.prompt
        if read == self.context or _was_cut(request.value, read):
            self.context = read
            raise ModelError("REQUEST_CUT")
        whole = well_formed("".join(pieces))  # the halves of a pair can arrive in different deltas
        text = without_thinking(whole)
        if truncated and (reasoned or text != whole or not text.strip()):
            raise ModelError("REASONING_ONLY")
        return text, truncated


def _was_cut(request: Prompt, read: int) -> bool:
    """Ollama cuts a request to its context and answers all the same. Only its count tells.

    A slight cut is within the estimate's error, and shows as a count that just fills a context.
    """
    text = request.system + request.user
    return _LEAST_REAL_COUNT <= read < (estimate if read in _USUAL_CONTEXTS else fewest)(text)


def _room_in(context: int, request: Prompt) -> int:
    """The budget that leaves room for the instructions and an answer."""
    answer = min(request.max_tokens, context // 4)
    return max(context - answer - estimate(request.system), LEAST_BUDGET)


def _widened(request: Redacted[Prompt], times: int) -> Redacted[Prompt]:
    """More room, for a model whose reasoning cannot be turned off."""
    tokens = min(request.value.max_tokens * 4**times, _MOST_TOKENS)
    return request.derive(lambda narrow: replace(narrow, max_tokens=tokens))
