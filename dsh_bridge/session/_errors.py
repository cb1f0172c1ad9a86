"""Why a session could not be read."""

from collections.abc import Iterable
from enum import StrEnum

from dsh_bridge.kit import Phrase, Phrasebook, Refusal


class Problem(StrEnum):
    NOT_FOUND = "not-found"
    AMBIGUOUS = "ambiguous"
    UNREADABLE = "unreadable"
    NOT_A_LOG = "not-a-log"
    DAMAGED = "damaged"
    TOO_NEW = "too-new"
    LOG_TOO_BIG = "log-too-big"
    EVENT_TOO_BIG = "event-too-big"
    TOO_DEEP = "too-deep"
    NOT_UTF8 = "not-utf8"


class LogError(Refusal):
    """`detail` never quotes the log. `candidates` are the session ids that may have been meant."""

    def __init__(
        self, problem: Problem, cause: Phrase | str = "", candidates: Iterable[str] = ()
    ) -> None:
        """A `cause` that is no phrase is the system's own word, such as an error's code."""
        self.problem, self.candidates, self._cause = problem, tuple(candidates), cause
        super().__init__(
            f"session.{problem}",
            suggestions=self.candidates[:5],
            name=Phrase("session.this"),
            detail=cause and Phrase("session.cause", detail=cause),
        )

    @property
    def detail(self) -> str:
        return self._cause if isinstance(self._cause, str) else self._cause.text(Phrasebook()("en"))

    def __str__(self) -> str:
        return f"{self.problem}: {self.detail}" if self.detail else str(self.problem)
