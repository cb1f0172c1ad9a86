"""What the pipeline needs of the world. The dsh plugin and the terminal each provide it."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from dsh_bridge.session import Session
from narrator import SchemaFiles, SummaryModel
from narrator._app.review import Review


@dataclass(frozen=True)
class Question:
    """Plain text. `text` may hold the session's redacted title, and the rest nothing of it."""

    text: str
    details: tuple[str, ...]
    send: str
    cancel: str
    review: str = ""  # the label of a third option, if there is to be one


class Consent(Enum):
    GIVEN = auto()
    REFUSED = auto()
    NOBODY_ANSWERED = auto()
    REVIEW = auto()  # only for a question that offers it


class Host(SchemaFiles, Protocol):
    """Paths are as the user gave them, and file operations raise `OSError`."""

    @property
    def home(self) -> Path:
        """dsh's."""

    @property
    def current_session(self) -> str:
        """The id of the session that the user is looking at, if any."""

    @property
    def has_reader(self) -> bool:
        """Whether anyone is told of a run that went well. A script gets only the path."""

    async def read_session(self, source: str) -> Session:
        """Raises `SessionError`."""

    async def credentials(self) -> dict[str, str]:
        """Those that the host has from its environment, by name."""

    async def check_writable(self, folder: str) -> None: ...

    async def create_file(self, path: str, text: str) -> str:
        """Return the path to show. Raises `FileExistsError` rather than overwrite."""

    async def model(self, name: str, last_used: str, agent: str) -> tuple[SummaryModel, int | None]:
        """The named model, or the session's own, with its context window. Raises `ModelError`."""

    async def ask(self, question: Question) -> Consent: ...

    async def review(self, review: Review, question: Question) -> Consent:
        """Let the user tick terms until they answer `question`."""

    async def upload_token(self) -> str | None: ...

    async def progress(self, stage: str, done: int = 0, total: int = 0) -> None: ...
