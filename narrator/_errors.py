"""Everything that the narrator raises, and the phrases in which it is said.

NarratorError       `str(error)` is English, and `error.text(t)` any language
    UsageError      an argument is not one of its choices
    SessionError    the session is missing, damaged, over a limit or has no turns
    SchemaError     a summary's schema cannot be found, read or used
    NetworkError    a server cannot be reached; it quotes no address and no header

A model that fails raises nothing: the report then has its facts, and says what went wrong.
"""

from dsh_bridge.kit import Phrasebook, Refusal

PHRASES = Phrasebook("narrator.templates")


class NarratorError(Refusal):
    """Its values are our own words or the caller's, and never text from a session."""

    def __str__(self) -> str:
        return self.text(PHRASES("en"))


class UsageError(NarratorError, ValueError):
    pass


class SessionError(NarratorError):
    pass


class SchemaError(NarratorError):
    pass


class NetworkError(NarratorError):
    """httpx's own messages can quote a header or an address, so only the kind is kept."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"network.{kind}")
        self.kind = kind
