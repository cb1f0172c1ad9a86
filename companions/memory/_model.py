"""What memory keeps, and how it says no."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    USER = "user"  # a person
    ASSISTANT = "assistant"
    SUMMARY = "summary"  # written by the model for a compaction; nobody said it


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    session: str
    seq: int  # its event in that session's log
    time: int  # epoch milliseconds
    role: Role
    text: str  # redacted


@dataclass(frozen=True, slots=True)
class Handoff:
    """Where a session stood when a compaction began. Its summary is the record of the same id."""

    id: str
    session: str
    seq: int
    time: int
    applied: bool = False  # dsh went on to replace the context with that summary


@dataclass(frozen=True, slots=True)
class Cursor:
    """The last event of a session that is stored. Its time shows if `seq` still means that one."""

    session: str
    seq: int
    time: int


@dataclass(frozen=True, slots=True)
class Forgotten:
    id: str


Entry = Record | Handoff | Cursor | Forgotten
