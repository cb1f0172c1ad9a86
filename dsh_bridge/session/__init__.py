"""Reading dsh's session logs, formats v0 to v4, into one typed model.

The plumbing that a reader of another agent's logs needs is public too.
"""

from dsh_bridge.session._builder import SessionBuilder, read_steps
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._fields import count, moment
from dsh_bridge.session._home import (
    StoredSession,
    find_session,
    is_same_place,
    latest_session,
    list_sessions,
    similar_ids,
)
from dsh_bridge.session._json import Json, loads, without_lone_surrogates
from dsh_bridge.session._lines import LogLines, open_lines
from dsh_bridge.session._model import (
    Approval,
    Compaction,
    Edit,
    EditKind,
    Ending,
    FailedRequest,
    Message,
    Outcome,
    RefusedBy,
    Reply,
    Session,
    Shell,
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
from dsh_bridge.session._subagents import link_subagents, with_relatives
from dsh_bridge.session._text import on_screen, plain
from dsh_bridge.session._tools import read_arguments

__all__ = [
    "Approval",
    "Compaction",
    "Edit",
    "EditKind",
    "Ending",
    "FailedRequest",
    "Json",
    "LogError",
    "LogLines",
    "Message",
    "Outcome",
    "Problem",
    "RefusedBy",
    "Reply",
    "Session",
    "SessionBuilder",
    "Shell",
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
    "count",
    "find_session",
    "is_same_place",
    "latest_session",
    "link_subagents",
    "list_sessions",
    "loads",
    "moment",
    "on_screen",
    "open_lines",
    "plain",
    "read_arguments",
    "read_session",
    "read_steps",
    "similar_ids",
    "with_relatives",
    "without_lone_surrogates",
]
