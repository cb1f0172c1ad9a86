"""One turn's calls, in the shape that is redacted as a whole and then written out."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from dsh_bridge.session.requests import CallRecord, ContextEntry

Json = dict[str, Any]


class TokenSource(StrEnum):
    """Where a request's tokens came from."""

    SYSTEM = "system"
    TOOLS = "tools"
    HISTORY = "history"
    INJECTED = "injected"
    THIS_TURN = "thisTurn"


class ChangeKind(StrEnum):
    MODEL = "model"
    SYSTEM = "system"
    TOOLS = "tools"
    COMPACTED = "compacted"
    PRUNED = "pruned"
    OFFLOADED = "offloaded"
    REPLACED = "replaced"
    REMOVED = "removed"
    PARAMETERS = "parameters"


@dataclass(frozen=True, slots=True, kw_only=True)
class SentMessage(ContextEntry):
    """Every call from `first` to `last` sent it, and no other call of the turn did."""

    first: int
    last: int
    carried: bool  # the last call of the turn before sent it too
    source: TokenSource
    tokens: int


@dataclass(frozen=True, slots=True)
class ToolSet:
    """What the calls from `first` to `last` offered."""

    first: int
    last: int
    tokens: int
    tools: list[Json]


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference:
    """`before` and `after` are whole texts, since only redacted text may be cut."""

    change: ChangeKind
    before: str = ""
    after: str = ""
    position: int | None = None  # among the request's messages, from 1
    seq: int | None = None  # of the message that took its place
    added: tuple[str, ...] = ()  # names of tools
    removed: tuple[str, ...] = ()
    altered: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """A call against the one before. Without `differences`, that one's request begins this one."""

    turn: int
    number: int
    idle_ms: int
    kept: int  # leading messages that are the same
    differences: tuple[Difference, ...]  # the earliest in the request comes first
    updates_system: bool  # by a later message, which leaves the start as it was


@dataclass(frozen=True, slots=True, kw_only=True)
class InspectedCall(CallRecord):
    """The turn holds its messages and tools."""

    tokens: dict[TokenSource, int]  # estimates, scaled to the provider's total where there is one
    comparison: Comparison | None  # None for a session's first call


@dataclass(frozen=True, slots=True, kw_only=True)
class InspectedTurn:
    session_id: str
    number: int
    earlier: int | None  # the nearest turns that have calls
    later: int | None
    calls: tuple[InspectedCall, ...]
    messages: tuple[SentMessage, ...]  # each once, in the order of every request that holds them
    tool_sets: tuple[ToolSet, ...]

    def messages_of(self, call: int) -> list[SentMessage]:
        return [message for message in self.messages if message.first <= call <= message.last]

    def tools_of(self, call: int) -> list[Json]:
        return next(each.tools for each in self.tool_sets if each.first <= call <= each.last)
