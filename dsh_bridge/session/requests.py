"""Every request that dsh's agent made, rebuilt from the events of a log in format v3 or v4.

A request is what dsh handed its model service. The provider's adapter reshapes it afterwards.
Text is exactly as it was logged: it may hold secrets and control characters.
"""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import count

from dsh_bridge.kit import Phrase
from dsh_bridge.session import _fields as fields
from dsh_bridge.session._blocks import Block, blocks_of, streamed_blocks, text_of
from dsh_bridge.session._errors import LogError, Problem
from dsh_bridge.session._json import Json
from dsh_bridge.session._model import Usage
from dsh_bridge.session._vocabulary import NEWEST_FORMAT

__all__ = [
    "Block",
    "Call",
    "CallRecord",
    "CallResult",
    "ContextEntry",
    "Origin",
    "RequestBuilder",
    "Rewrite",
    "text_of",
]

_OLDEST_FORMAT = 3  # before it, the system prompt was not a message


class Origin(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    INJECTED = "injected"  # by dsh or a plugin
    SUMMARY = "summary"  # stands for what was compacted


class Rewrite(StrEnum):
    """How a message came to stand in the place of others."""

    COMPACTED = "compacted"
    PRUNED = "pruned"
    OFFLOADED = "offloaded"  # it lost images
    REPLACED = "replaced"


class CallResult(StrEnum):
    ANSWERED = "answered"
    TRUNCATED = "truncated"  # at the limit on output tokens
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ContextEntry:
    """One message of a request. All the calls that sent it share one instance."""

    seq: int
    place: int  # sorts it among the messages of any request: a replacement inherits it
    turn: int  # in which it was first written
    origin: Origin
    name: str  # of the tool that answered, or of what injected it
    message: Json
    blocks: tuple[Block, ...]
    rewrite: Rewrite | None
    unpruned: tuple[Block, ...]  # what a pruned result was cut from


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class CallRecord:
    """One request's own part, and what came of it."""

    turn: int
    number: int  # within the turn, from 1, failed attempts included
    step: int
    seq: int
    started: int  # epoch milliseconds
    ended: int
    parameters: Json  # provider, model, limits and sampling
    length: int  # how many messages it sent
    result: CallResult
    error: str
    reply: Json | None
    reply_id: str
    output: tuple[Block, ...]  # the reply's, or what had arrived when the call failed
    usage: Usage | None


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Call(CallRecord):
    """With the tools and messages, which it shares with other calls."""

    tools: list[Json]
    # Calls share one growing list until a message is replaced, and each sent a prefix of it.
    _context: list[ContextEntry] = field(repr=False)

    def entries(self, start: int = 0) -> list[ContextEntry]:
        """The messages that were sent, from position `start` on."""
        return self._context[start : self.length]

    def shared_with(self, other: "Call") -> int:
        """How many leading entries the two calls have in common."""
        shorter = min(self.length, other.length)
        if self._context is other._context:
            return shorter
        return next(
            (n for n in range(shorter) if self._context[n] is not other._context[n]), shorter
        )


_ORIGINS = {
    "system/message": Origin.SYSTEM,
    "developer/message": Origin.INJECTED,
    "user/message": Origin.INJECTED,
    "assistant/message": Origin.ASSISTANT,
    "tool/result": Origin.TOOL,
}
_SENDERS = {
    "user": Origin.USER,
    "user-question-reply": Origin.USER,
    "compact-checkpoint": Origin.SUMMARY,
    "compact": Origin.SUMMARY,
}
_REWRITES = {Origin.SUMMARY: Rewrite.COMPACTED, Origin.TOOL: Rewrite.PRUNED}
_SENT_EVEN_IF_EMPTY = ("user/message", "tool/result")
_BEFORE_A_CALL = frozenset({"step/start", "llm/retry-started", "request/header", *_ORIGINS})


class RequestBuilder:
    """Takes all of a log's events in order, a fork's inherited ones included, and fills `calls`.

    Every method raises `LogError` on what dsh would not have written.
    """

    def __init__(self, header: Json) -> None:
        version = header.get("version", NEWEST_FORMAT)
        if version not in range(_OLDEST_FORMAT, NEWEST_FORMAT + 1):
            is_newer = isinstance(version, int) and version > NEWEST_FORMAT
            detail = Phrase("cause.request-formats", oldest=_OLDEST_FORMAT, newest=NEWEST_FORMAT)
            raise LogError(Problem.TOO_NEW if is_newer else Problem.UNREADABLE, detail)
        self.calls: list[Call] = []
        self._seqs: list[int] = []  # of the context, where a message that is not sent has a place
        self._places: dict[int, int] = {}  # of replacements, by seq
        self._entries: dict[int, ContextEntry] = {}  # those that are sent
        self._context: list[ContextEntry] | None = []  # None from a replacement until the next call
        self._header: Json = {}
        self._tool_names: dict[str, str] = {}
        self._events = self._turn = self._ready_at = 0

    def add(self, event: Json) -> None:
        try:
            self._add(event)
        except (AttributeError, LookupError, TypeError, ValueError):
            # From None, because the cause may quote the event.
            raise LogError(
                Problem.DAMAGED, Phrase("cause.malformed-event", event=self._events)
            ) from None
        self._events += 1

    def _add(self, event: Json) -> None:
        kind = event["type"]
        if kind in _ORIGINS:
            self._message(event)
        elif kind == "assistant/attempt":
            self._call(event, None)
        elif kind == "request/header":
            self._header = event["data"]["header"]
        elif kind == "turn/start":
            self._turn = fields.count(event["data"]["turn"])
        elif kind == "turn/end":
            self._turn_ended(event["data"])
        elif kind == "tool/call":
            self._tool_names[event["data"]["callId"]] = event["data"]["name"]
        elif kind == "image/offload":
            self._offload(event["data"]["targets"])
        if kind in _BEFORE_A_CALL:
            self._ready_at = fields.moment(event.get("time"))

    def _message(self, event: Json) -> None:
        entry = self._entry(event)
        if entry.origin is Origin.ASSISTANT and not entry.rewrite:
            self._call(event, entry)
        self._place(entry, event)

    def _entry(self, event: Json) -> ContextEntry:
        kind, data, seq = event["type"], event["data"], int(event["seq"])
        message = data if kind == "user/message" else data["message"]
        source = message.get("source", {})
        origin, name = _ORIGINS[kind], ""
        if origin is Origin.TOOL:
            name = self._tool_names.get(source.get("callId"), "")
        elif origin is Origin.INJECTED:
            sender = source.get("plugin") or source.get("kind", "")
            origin = _SENDERS.get(sender, origin)
            name = sender if origin is Origin.INJECTED else ""
        rewrite, former = None, None
        if (operation := event["surfaceOp"]) != "append":
            rewrite = _REWRITES.get(origin, Rewrite.REPLACED)
            self._places[seq] = self._places.get(operation["startSeq"], operation["startSeq"])
            former = self._entries.get(operation["startSeq"])
        return ContextEntry(
            seq=seq,
            place=self._places.get(seq, seq),
            turn=fields.count(data.get("turn")) or self._turn,  # a pruned result keeps its own
            origin=origin,
            name=name,
            message=message,
            blocks=blocks_of(message),
            rewrite=rewrite,
            unpruned=former.blocks if former and rewrite is Rewrite.PRUNED else (),
        )

    def _place(self, entry: ContextEntry, event: Json) -> None:
        is_sent = entry.message["content"] or event["type"] in _SENT_EVEN_IF_EMPTY
        if is_sent:
            self._entries[entry.seq] = entry
        if (operation := event["surfaceOp"]) == "append":
            self._seqs.append(entry.seq)
            if is_sent and self._context is not None:
                self._context.append(entry)
            return
        # The span is one of positions: after earlier replacements its seqs are in no order.
        start = self._seqs.index(operation["startSeq"])
        end = self._seqs.index(operation["endSeq"], start) + 1
        for seq in self._seqs[start:end]:
            self._entries.pop(seq, None)
        self._seqs[start:end] = [entry.seq]
        self._context = None

    def _offload(self, targets: list[Json]) -> None:
        for target in targets:
            entry, images = self._entries[target["seq"]], count()
            content = [
                {**block, "offloaded": True}
                if block["type"] == "image" and next(images) in target["imageIndexes"]
                else block
                for block in entry.message["content"]
            ]
            message = {**entry.message, "content": content}
            self._entries[entry.seq] = replace(
                entry, message=message, blocks=blocks_of(message), rewrite=Rewrite.OFFLOADED
            )
        self._context = None

    def _call(self, event: Json, reply: ContextEntry | None) -> None:
        if self._context is None:
            self._context = [self._entries[seq] for seq in self._seqs if seq in self._entries]
        data = event["data"]
        usage = data.get("usage") or fields.last_chunk(data, "usage").get("usage")
        finish = fields.last_chunk(data, "finish")
        last = self.calls[-1] if self.calls else None
        self.calls.append(
            Call(
                turn=self._turn,
                number=last.number + 1 if last and last.turn == self._turn else 1,
                step=fields.count(data.get("step")),
                seq=event["seq"],
                started=self._ready_at,
                ended=fields.moment(event.get("time")),
                parameters=self._header.get("config", {}),
                tools=self._header.get("tools", []),
                result=_result(data, finish),
                error=fields.stream_error(finish),
                reply=reply.message if reply else None,
                reply_id=reply.message.get("id", "") if reply else "",
                output=reply.blocks if reply else streamed_blocks(data.get("stream", ())),
                usage=fields.usage(usage) if usage else None,
                _context=self._context,
                length=len(self._context),
            )
        )

    def _turn_ended(self, data: Json) -> None:
        """A call that was stopped before any output looks like a failure until its turn ends."""
        if self.calls and data["reason"]["kind"] == "aborted":
            last = self.calls[-1]
            if last.turn == self._turn and last.result is CallResult.FAILED and not last.error:
                self.calls[-1] = replace(last, result=CallResult.STOPPED)


def _result(data: Json, finish: Json) -> CallResult:
    reason = finish.get("reason", {}).get("kind")
    if data.get("interrupted") or reason == "aborted":
        return CallResult.STOPPED
    if "message" not in data:
        return CallResult.FAILED
    return CallResult.TRUNCATED if reason == "max-tokens" else CallResult.ANSWERED
