"""How much the reader takes."""

from dsh_bridge.kit import Phrase
from dsh_bridge.session._errors import LogError, Problem

MAX_LOG = 2 * 2**30  # decompressed
MAX_EVENT = 64 * 2**20


def log_too_big() -> LogError:
    return LogError(Problem.LOG_TOO_BIG, Phrase("cause.log-too-big"))


def event_too_big(line: int) -> LogError:
    return LogError(Problem.EVENT_TOO_BIG, Phrase("cause.long-line", line=line))
