"""What memory keeps."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from dsh_bridge.session.stretches import Bookmark


def make_id(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:16]


class Author(StrEnum):
    USER = "user"  # a person
    ASSISTANT = "assistant"
    SUMMARY = "summary"  # written by the model for a compaction; nobody said it


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    session: str
    seq: int  # its event in that session's log
    time: int  # epoch milliseconds
    role: Author
    text: str  # redacted


@dataclass(frozen=True, slots=True)
class HandoffPoint:
    """Where a session stood when a compaction began. Its summary is the record of the same id."""

    id: str
    session: str
    seq: int
    time: int
    applied: bool = False  # dsh went on to replace the context with that summary


@dataclass(frozen=True, slots=True)
class Cursor:
    """The last event of a session that is stored."""

    session: str
    seq: int
    time: int


class Sighting(NamedTuple):
    """The part of a log that first showed some value to be a secret."""

    session: str
    after: Bookmark | None
    last: Bookmark


@dataclass(frozen=True, slots=True)
class Forgotten:
    id: str


StoredItem = Record | HandoffPoint | Cursor | Forgotten
