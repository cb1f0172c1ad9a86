"""Values that many events share, read from the shapes that each format gives them."""

from typing import Any

from dsh_bridge.session._json import Json
from dsh_bridge.session._model import Usage
from dsh_bridge.session._text import plain

_LAST_MOMENT = 32_503_680_000_000  # the year 3000, past which Windows cannot show a local time
_MAX_COUNT = 10**12
_NUMBER = (int, float)


def is_subagent(header: Json) -> bool:
    return header.get("origin") == "subagent"


def moment(value: object) -> int:
    """Epoch milliseconds, or 0 for anything that is no date."""
    return int(value) if isinstance(value, _NUMBER) and 0 < value < _LAST_MOMENT else 0


def count(value: object) -> int:
    return int(value) if isinstance(value, _NUMBER) and 0 < value < _MAX_COUNT else 0


def usage(record: Json | None) -> Usage:
    record = record or {}
    return Usage(
        count(record.get("inputTokens")),
        count(record.get("outputTokens")),
        count(record.get("cacheReadTokens")),
        count(record.get("cacheWriteTokens")),
    )


def block_text(blocks: Any, kind: str = "text") -> str:
    """The blocks of one kind, joined, with any control characters still in."""
    if isinstance(blocks, str):
        return blocks if kind == "text" else ""
    return "\n".join([block["text"] for block in blocks if block["type"] == kind])


def attachments(blocks: Any) -> tuple[str, ...]:
    if isinstance(blocks, str):
        return ()
    return tuple(
        plain(block.get("attachment", {}).get("name")) or block["type"]
        for block in blocks
        if block["type"] in ("image", "file")
    )


def failure_text(failure: object) -> str:
    """Such as `Insufficient Balance (QUOTA, 402)`."""
    if not isinstance(failure, dict):
        return plain(failure)
    message = plain(failure.get("message"))
    status = count(failure.get("status"))
    codes = ", ".join(filter(None, [plain(failure.get("code")), str(status or "")]))
    return f"{message} ({codes})" if message and codes else message or codes


def last_chunk(data: Json, kind: str) -> Json:
    chunks = (record.get("chunk", {}) for record in reversed(data.get("stream", ())))
    return next((chunk for chunk in chunks if chunk.get("type") == kind), {})


def stream_error(finish: Json) -> str:
    reason = finish.get("reason")
    return failure_text(reason.get("failure")) if isinstance(reason, dict) else ""
