"""How a run ends. Which refusal gives which exit code is known only here."""

from enum import IntEnum

from dsh_bridge.kit import CannotWrite, Refusal
from narrator import SchemaError, SessionError


class Exit(IntEnum):
    OK = 0
    BUG = 1
    USAGE = 2
    SESSION = 3
    DECLINED = 4
    MODEL = 5
    SCHEMA = 6
    WRITE = 7
    UPLOAD = 8
    ATTENTION = 9


class Declined(Refusal):
    """Nobody agreed to send."""


class CannotRender(Refusal):
    pass


class UploadFailed(Refusal):
    pass


_CODES: dict[type[Refusal], Exit] = {
    SessionError: Exit.SESSION,
    Declined: Exit.DECLINED,
    SchemaError: Exit.SCHEMA,
    CannotRender: Exit.WRITE,
    CannotWrite: Exit.WRITE,
    UploadFailed: Exit.UPLOAD,
}


def exit_code(refusal: Refusal) -> Exit:
    return _CODES.get(type(refusal), Exit.USAGE)
