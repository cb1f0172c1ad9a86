"""Why a session could not be read."""

from collections.abc import Iterable
from enum import StrEnum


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


class LogError(Exception):
    """`detail` never quotes the log. `candidates` are the session ids that may have been meant."""

    def __init__(self, problem: Problem, detail: str = "", candidates: Iterable[str] = ()) -> None:
        super().__init__(problem, detail)
        self.problem = problem
        self.detail = detail
        self.candidates = tuple(candidates)

    def __str__(self) -> str:
        return f"{self.problem}: {self.detail}" if self.detail else str(self.problem)
