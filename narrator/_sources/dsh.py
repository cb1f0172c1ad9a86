"""dsh's logs, which the bridge reads."""

from dsh_bridge import session as STORE  # noqa: N812
from dsh_bridge.home import dsh_home as home
from dsh_bridge.session import Json
from dsh_bridge.session import read_session as read

__all__ = ["STORE", "home", "read", "recognises"]


def recognises(record: Json) -> bool:
    return record.get("type") == "session"
