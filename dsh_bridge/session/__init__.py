"""Reading dsh's session logs, formats v0 to v4, into one typed model."""

from dsh_bridge.session._builder import SessionBuilder, read_steps
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._home import StoredSession, find_session, latest_session, list_sessions
from dsh_bridge.session._model import (
    Approval,
    Compaction,
    Edit,
    Ending,
    FailedRequest,
    Message,
    Outcome,
    Reply,
    Session,
    SlashCommand,
    Speaker,
    Step,
    Subagent,
    Todo,
    TodoList,
    ToolCall,
    ToolKind,
    TurnEnd,
    TurnStart,
    Usage,
)
from dsh_bridge.session._reader import read_session
from dsh_bridge.session._subagents import link_subagents

__all__ = [
    "Approval",
    "Compaction",
    "Edit",
    "Ending",
    "FailedRequest",
    "LogError",
    "Message",
    "Outcome",
    "Problem",
    "Reply",
    "Session",
    "SessionBuilder",
    "SlashCommand",
    "Speaker",
    "Step",
    "StoredSession",
    "Subagent",
    "Todo",
    "TodoList",
    "ToolCall",
    "ToolKind",
    "TurnEnd",
    "TurnStart",
    "Usage",
    "find_session",
    "latest_session",
    "link_subagents",
    "list_sessions",
    "read_session",
    "read_steps",
]
