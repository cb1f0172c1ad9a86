"""What the pipeline needs of the world. The dsh plugin and the terminal each provide it."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol

from dsh_bridge.session import Session
from narrator._redaction import Redacted

if TYPE_CHECKING:
    from dsh_bridge import Delta


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str
    max_tokens: int


class Model(Protocol):
    @property
    def name(self) -> str:
        """As the question and the report show it."""

    @property
    def context_window(self) -> int | None: ...

    def stream(
        self, request: Redacted[Request]
    ) -> AbstractAsyncContextManager[AsyncIterator["Delta"]]:
        """One request, without retries. It fails with a `ModelError` in dsh's codes."""


@dataclass(frozen=True)
class Question:
    """Plain text. `text` may hold the session's redacted title, and the rest nothing of it."""

    text: str
    details: tuple[str, ...]
    send: str
    cancel: str


class Consent(Enum):
    GIVEN = auto()
    REFUSED = auto()
    NOBODY_ANSWERED = auto()


class Host(Protocol):
    """Paths are as the user gave them, and file operations raise `OSError`."""

    @property
    def current_session(self) -> str:
        """The id of the session that the user is looking at, if any."""

    async def read_session(self, source: str) -> Session:
        """Raises `LogError`."""

    async def read_file(self, path: str, limit: int) -> bytes | None:
        """None if it is larger than `limit`."""

    async def fetch(self, url: str, limit: int) -> tuple[int, bytes]:
        """The status and the body. Raises `NetworkError`."""

    async def check_writable(self, folder: str) -> None: ...

    async def create_file(self, folder: str, name: str, text: str) -> str:
        """Return the path to show. Raises `FileExistsError` rather than overwrite."""

    async def model(self, name: str, last_used: str) -> Model:
        """The named model, or the session's own. Raises `ModelError`."""

    async def ask(self, question: Question) -> Consent: ...

    async def upload_token(self) -> str | None: ...

    async def progress(self, stage: str, done: int = 0, total: int = 0) -> None: ...
