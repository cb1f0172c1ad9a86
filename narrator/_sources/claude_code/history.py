"""What each of Claude Code's records adds to a session."""

from operator import attrgetter

from dsh_bridge.session import Ending, FailedRequest, Json, Reply, Speaker, Usage, count, plain
from narrator._sources.claude_code.prompts import ClaudePrompts
from narrator._sources.claude_code.tools import ClaudeTools
from narrator._sources.records import mapping, text_of
from narrator._sources.transcript import Transcript

# The field that holds each kind of title, the most telling kind first.
TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
BOOKKEEPING = frozenset(
    {"file-history-snapshot", "last-prompt", "pr-link", "permission-mode", "mode", "progress"}
    | {"queue-operation", "agent-name", "bridge-session"}
)
_ROUTINE_SYSTEM = ("away_summary", "bridge_status", "microcompact_boundary", "informational")
_counts = attrgetter("input", "output", "cache_read", "cache_write")
_ENDINGS = {"tool_use": Ending.OTHER, "max_tokens": Ending.MAX_TOKENS}


class ClaudeHistory:
    """One agent's records, in the order of the file: parallel calls fork their tree."""

    def __init__(self) -> None:
        self.log = Transcript("claude-code")
        self.tools = ClaudeTools(self.log)
        self._prompts = ClaudePrompts(self.log, self.tools)
        self._replies: dict[object, Reply] = {}
        self._calls: set[object] = set()
        self._titles: dict[str, object] = {}
        self._seen: set[str] = set()
        self._turn_of: dict[str | None, int] = {}  # by uuid, the turn that a record follows from
        self._follows: dict[int, int] = {}  # the same for each turn
        self._is_copy = False

    def add(self, record: Json) -> None:
        log, uuid = self.log, record.get("uuid")
        if uuid in self._seen:
            return
        if uuid:
            self._seen.add(uuid)
            self._note_fork(record)
        log.move_to(record.get("cwd"))
        before = log.turn
        # A parent that was not read, such as a record of progress, is taken to be of this turn.
        parent = record.get("parentUuid") or record.get("logicalParentUuid")
        follows = self._turn_of.setdefault(parent, before) if "parentUuid" in record else before
        self._handle(record)
        if log.turn != before:
            self._follows[log.turn] = follows
        if uuid:
            is_work = log.turn != before or record["type"] in ("assistant", "progress")
            self._turn_of[uuid] = log.turn if is_work else follows

    def mark_rewinds(self) -> None:
        """The turns that the last one does not follow from were abandoned."""
        self.log.rewound, turn = set(self._follows), self.log.turn
        while turn:
            self.log.rewound.discard(turn)
            turn = self._follows.get(turn, turn - 1)

    def _note_fork(self, record: Json) -> None:
        if "forkedFrom" in record:
            self._is_copy = True
        elif self._is_copy:
            self._is_copy = False
            self.log.inherit()

    def _handle(self, record: Json) -> None:
        log = self.log
        match record["type"]:
            case "assistant":
                self._reply(record)
            case "user":
                self._user(record)
            case "system":
                self._system(record)
            case "attachment" if record["attachment"].get("type") == "queued_command":
                queued = record["attachment"]
                speaker = _speaker(queued)
                if speaker is Speaker.USER and queued.get("commandMode", "prompt") != "prompt":
                    speaker = Speaker.NOTICE
                self._prompts.read(queued["prompt"], speaker, queued=True)
            case "attachment":
                log.pass_over(record["attachment"])
            case "summary" if record.get("leafUuid") not in self._seen:
                log.pass_over(record.get("summary"))  # of another session
            case kind if kind in TITLES:
                self._titles[kind] = record[TITLES[kind]]
                log.name(best_title(self._titles))
            case kind if kind in BOOKKEEPING:
                log.pass_over(record.get("content"))
            case _:
                log.skip_unknown(record)

    def _user(self, record: Json) -> None:
        content = record["message"]["content"]
        blocks = content if isinstance(content, list) else ()
        results = [block for block in blocks if block["type"] == "tool_result"]
        details = mapping(record.get("toolUseResult")) if len(results) == 1 else {}
        for block in results:
            text, is_error = text_of(block.get("content")), block.get("is_error") is True
            self.tools.result(block.get("tool_use_id"), text, is_error, details)
        if record.get("isCompactSummary"):
            self._prompts.summarised(text_of(content))
        else:
            self._prompts.read(content, _speaker(record), queued=bool(results))

    def _reply(self, record: Json) -> None:
        log, message = self.log, record["message"]
        content = message["content"]
        if message.get("model") == "<synthetic>":
            if record.get("isApiErrorMessage"):
                log.working(Ending.ERROR, plain(text_of(content)))
                log.add(FailedRequest, error=log.error)
            return
        log.working()
        key, usage = message.get("id") or object(), _usage(mapping(message.get("usage")))
        if (reply := self._replies.get(key)) is None:
            reply = log.add(Reply, text="", model=plain(message.get("model")), usage=usage)
        elif usage != reply.usage:  # each record of a reply has its usage so far
            largest = map(max, _counts(usage), _counts(reply.usage))
            reply = log.change(reply, usage=Usage(*largest))
        self._replies[key] = reply
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            match block:
                case {"type": "text", "text": str(text)}:
                    log.extend(reply, text)
                    log.working(_ENDINGS.get(message.get("stop_reason"), Ending.COMPLETED))
                case {"type": "thinking", "thinking": str(text)} if text:
                    log.extend(reply, reasoning=text)
                case {"type": "tool_use", "id": call_id} if (key, call_id) not in self._calls:
                    self._calls.add((key, call_id))
                    self.tools.call(call_id, plain(block["name"]), block.get("input", {}))

    def _system(self, record: Json) -> None:
        log = self.log
        match record.get("subtype"):
            case "compact_boundary":
                self._prompts.compacted()
                self._turn_of[record.get("uuid")] = log.turn
            case "local_command":
                self._prompts.local_command(record["content"])
            case "api_error":
                error = mapping(record.get("error"))
                log.add(FailedRequest, error=_error_text(error), retried=True)
            case "turn_duration" | "stop_hook_summary":
                log.active_ms += count(record.get("durationMs"))
                if log.ending is Ending.OTHER:
                    log.ending = Ending.COMPLETED
            case subtype if subtype in _ROUTINE_SYSTEM:
                log.pass_over(record.get("content"))
            case _:
                log.skip_unknown(record)


def best_title(titles: dict[str, object]) -> str:
    return plain(next(filter(None, map(titles.get, TITLES)), ""))


def _speaker(record: Json) -> Speaker:
    origin = mapping(record.get("origin")).get("kind", "human")
    if origin != "human" or record.get("promptSource") == "system":
        return Speaker.NOTICE
    return Speaker.CONTEXT if record.get("isMeta") else Speaker.USER


def _usage(usage: Json) -> Usage:
    return Usage(
        count(usage.get("input_tokens")),
        count(usage.get("output_tokens")),
        count(usage.get("cache_read_input_tokens")),
        count(usage.get("cache_creation_input_tokens")),
    )


def _error_text(error: Json) -> str:
    status = count(error.get("status"))
    while isinstance(inner := error.get("error") or error.get("cause"), dict):
        error = inner
    words = plain(error.get("message") or error.get("code"))
    return f"{words} ({status})".lstrip() if status else words
