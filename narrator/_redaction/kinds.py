"""What can be hidden, at which level, and what stands in its place."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    """Each level hides all that the one before it does."""

    OFF = "off"
    MINIMAL = "minimal"
    STANDARD = "standard"
    STRICT = "strict"

    def includes(self, other: "Level") -> bool:
        levels = list(Level)
        return levels.index(self) >= levels.index(other)


class Kind(StrEnum):
    """Where findings overlap, the kind that comes first here names the placeholder."""

    PRIVATE_KEY = "PRIVATE_KEY"
    API_KEY = "API_KEY"  # a key or token in a vendor's known format
    PASSWORD = "PASSWORD"
    SECRET = "SECRET"  # any other key, token, signature or cookie
    EMAIL = "EMAIL"
    IP = "IP"
    NATIONAL_ID = "NATIONAL_ID"
    CARD = "CARD"  # payment cards and bank accounts
    PHONE = "PHONE"
    ADDRESS = "ADDRESS"  # a postal one
    USER = "USER"  # the name in a home path, or of an account
    PERSON = "PERSON"
    HOST = "HOST"  # the machine's name
    TERM = "TERM"  # one of the user's own words


CREDENTIALS = frozenset([Kind.PRIVATE_KEY, Kind.API_KEY, Kind.PASSWORD, Kind.SECRET])


class Known(NamedTuple):
    """A value that is to be hidden. It is not redacted."""

    kind: Kind
    value: str


class Occurrence(NamedTuple):
    start: int
    end: int
    known: Known


@dataclass(frozen=True, slots=True)
class Hidden:
    """How much of one kind was hidden. It has no room for the text itself."""

    kind: Kind
    count: int  # different values, however often each occurs
    seqs: tuple[int, ...]  # the first steps that held one; a subagent counts as its starting step


PLACEHOLDER = re.compile(rf"\[REDACTED:(?P<kind>{'|'.join(Kind)}):(?P<number>[0-9]{{1,9}})\]")
