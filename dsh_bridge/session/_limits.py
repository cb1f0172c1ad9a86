"""How much the reader takes."""

from dsh_bridge.session._errors import LogError, Problem

MAX_LOG = 2 * 2**30  # decompressed
MAX_EVENT = 64 * 2**20


def log_too_big() -> LogError:
    return LogError(Problem.LOG_TOO_BIG, "over 2 GiB when decompressed")


def event_too_big(line: int) -> LogError:
    return LogError(Problem.EVENT_TOO_BIG, f"line {line} is over 64 MiB")
