"""What the narrator needs of a model, and how much it may ask of one."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from dsh_bridge import Delta

Progress = Callable[[str, int, int], Awaitable[None]]  # a stage in words, steps done, steps in all


@dataclass(frozen=True)
class Prompt:
    """One request. All of its text has been redacted."""

    system: str
    user: str
    max_tokens: int
    schema: Mapping[str, Any] | None = field(default=None, hash=False)  # of a JSON answer


class SummaryModel(Protocol):
    @property
    def name(self) -> str:
        """As the report shows it."""

    def stream(self, prompt: Prompt) -> "AsyncGenerator[str | Delta]":
        """Yield the answer, whole or in pieces. A `ModelError`'s code decides on retries."""


@dataclass(frozen=True)
class Limits:
    token_budget: int = 12_000  # of the session, in one request
    max_tokens: int = 2048  # in one answer
    max_calls: int = 8  # retries aside
    context_window: int | None = None  # the model's, if it is known
