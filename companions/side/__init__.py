"""Side chats: `/side` opens a parallel session, and brings its conclusions back."""

from companions.side._store import side_sessions

__all__ = ["side_sessions"]
