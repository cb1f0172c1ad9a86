"""What each of Codex's records adds to a session.

There are two streams: what the model saw and said, and the events shown to the person. Only the
second tells a person's words from injected ones.
"""

import re
from collections.abc import Callable
from operator import ge, sub

from dsh_bridge.session import (
    Compaction,
    Ending,
    Json,
    Message,
    Reply,
    Session,
    Speaker,
    Usage,
    count,
    plain,
)
from narrator._sources.codex.tools import CodexTools
from narrator._sources.records import attachments_of, mapping, text_of, texts_of
from narrator._sources.transcript import Transcript

_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|Warning: apply_patch was requested"
    r"|<(\w+[_ ]\w[\w ]*|skill|INSTRUCTIONS)[ >])"
)
_REQUEST = "## My request for Codex:\n"  # an editor puts what it has open before this
_SPAWNED = "You are the newly spawned agent."
# These repeat another record, or hold nothing that was said or done.
_ROUTINE = frozenset(
    {"agent_reasoning", "agent_reasoning_raw_content", "context_compacted", "web_search_end"}
    | {"mcp_tool_call_end", "dynamic_tool_call_request", "dynamic_tool_call_response"}
    | {"collab_waiting_end", "collab_close_end", "collab_resume_end", "view_image_tool_call"}
    | {"collab_agent_interaction_end", "thread_settings_applied", "image_generation_end"}
    | {"ghost_snapshot", "compaction", "context_compaction", "world_state", "state"}
    | {"Reasoning", "WebSearch", "ImageView", "McpToolCall", "DynamicToolCall", "Plan"}
    | {"ContextCompaction", "Extension", "HookPrompt", "inter_agent_communication_metadata"}
)


def speaker_of(text: str) -> Speaker:
    """Of text in the user's role, where no event says."""
    if text.lstrip().startswith("<subagent_notification>"):
        return Speaker.NOTICE
    return Speaker.CONTEXT if _INJECTED.match(text) else Speaker.USER


def parent_of(meta: Json) -> str:
    """The session that started this one as a subagent."""
    spawn = mapping(mapping(mapping(meta.get("source")).get("subagent")).get("thread_spawn"))
    return plain(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))


def _tokens(usage: object) -> tuple[int, ...]:
    kinds = ("input", "output", "cached_input", "cache_write_input")
    return tuple(count(mapping(usage).get(f"{kind}_tokens")) for kind in kinds)


class CodexHistory:
    """`is_replayed` says, of a fork's metadata and a turn's id, whether the turn is a copy.

    Where it cannot tell, the turn counts as the session's own.
    """

    def __init__(self, is_replayed: Callable[[Json, str], bool | None]) -> None:
        self.log = Transcript("codex")
        self.tools = CodexTools(self.log)
        self.meta: Json = {}
        self._is_replayed = is_replayed
        self._replaying = self._has_events = self._marks_turns = False
        self._model = self._turn_id = ""
        self._reply: Reply | None = None  # the one that has no usage yet
        self._answered = False  # a call of that reply has its result, so the next item is another's
        self._spoken = ("", "")  # the stream and the words, until the other stream has had them
        self._total: tuple[int, ...] = ()
        self._said: Message | None = None  # the last in the user's role, if nothing came since
        self._prompted: list[int] = []  # the turns that a rollback counts

    def add(self, record: Json) -> None:
        wrapped = "payload" in record  # in early 2025 an item stood alone
        self._has_events |= wrapped
        payload = record["payload"] if wrapped else record
        kind = record.get("type") or record.get("record_type") or "session_meta"
        if kind in ("event_msg", "response_item"):
            if payload["type"] == "item_completed":
                payload = payload["item"]
            kind = payload["type"]
        if handler := _HANDLERS.get(kind):
            handler(self, payload)
        elif kind not in _ROUTINE:
            self.log.skip_unknown(payload)

    def session(self) -> Session:
        self.tools.settle()
        if self._replaying and self._is_replayed(self.meta, self._turn_id):  # it has no turn yet
            self.log.inherit()
        return self.log.session()

    # The session and its turns

    def _described(self, meta: Json) -> None:
        log = self.log
        if self.meta:  # the parent's, at the head of its replayed history
            if meta.get("id") != self.meta.get("id") and not log.turn:
                self.meta.setdefault("forked_from_id", meta.get("id"))
                self._replaying, log.parent_id = True, ""
            return
        self.meta, log.id = meta, plain(meta.get("id"))
        self._replaying = bool(meta.get("forked_from_id"))
        log.parent_id = "" if self._replaying else parent_of(meta)
        log.move_to(meta.get("cwd"))
        log.pass_over([meta.get("git"), meta.get("instructions")])

    def _turn_started(self, event: Json) -> None:
        log, self._marks_turns, self._turn_id = self.log, True, plain(event.get("turn_id"))
        if self._replaying and self._is_replayed(self.meta, self._turn_id) is False:
            log.inherit()
            self._replaying, log.parent_id = False, parent_of(self.meta)
        elif log.ending is Ending.OTHER and not self._replaying:
            log.ending = Ending.INTERRUPTED
        log.start_turn()
        self._reply, self._said, self._spoken = None, None, ("", "")

    def _turn_context(self, context: Json) -> None:
        self._model = plain(context.get("model")) or self._model
        self.log.move_to(context.get("cwd"))

    def _turn_completed(self, event: Json) -> None:
        log = self.log
        log.error = plain(mapping(event.get("error")).get("message")) or log.error
        log.end_turn(Ending.ERROR if log.error else Ending.COMPLETED)

    def _turn_aborted(self, event: Json) -> None:
        self.log.end_turn(Ending.ABORTED)

    def _failed(self, event: Json) -> None:
        if self.log.in_turn:
            self.log.working(Ending.ERROR, plain(event.get("message")))

    def _rolled_back(self, event: Json) -> None:
        kept = max(len(self._prompted) - count(event["num_turns"]), 0)
        if undone := self._prompted[kept:]:
            del self._prompted[kept:]
            self.log.rewound.update(range(undone[0], self.log.turn + 1))

    def _named(self, event: Json) -> None:
        self.log.name(event.get("thread_name"))

    def _compacted(self, record: Json) -> None:
        self.log.add(Compaction, summary=plain(record.get("message")))

    # Words

    def _message(self, item: Json) -> None:
        log, text = self.log, text_of(item["content"])
        if item["role"] == "assistant":
            self._spoke(text, item)
        elif item["role"] != "user":
            log.pass_over(text)
        elif (speaker := speaker_of(text)) is not Speaker.USER:
            log.say(speaker, text)
            self.tools.note_environment(text)
        elif not self._has_events:
            self._prompt(text, attachments_of(item["content"]))
        elif self._said and self._said.speaker is not Speaker.CONTEXT and self._said.text in text:
            self._said = None
        else:
            self._said = log.say(Speaker.CONTEXT, text)  # until an event says that it is a prompt

    def _user_message(self, event: Json) -> None:
        images = [*(event.get("images") or ()), *(event.get("local_images") or ())]
        content = event.get("content") or event.get("message")
        self._prompt(text_of(content), attachments_of(content) + ("image",) * len(images))

    def _prompt(self, text: str, attachments: tuple[str, ...]) -> None:
        log, echo = self.log, self._said
        if echo and echo.speaker is Speaker.CONTEXT:
            log.drop(echo)
        if not (self._marks_turns and log.in_turn):
            log.start_turn()
        if text.startswith("# ") and _REQUEST in text:
            context, _, text = text.partition(_REQUEST)
            log.say(Speaker.CONTEXT, context)
        prompt = log.say(Speaker.USER, text, attachments)
        self._said = None if echo else prompt
        self._prompted.append(log.turn)

    def _agent_message(self, event: Json) -> None:
        if "author" in event:  # from another agent
            self.log.say(Speaker.NOTICE, text_of(event["content"]))
        else:
            self._spoke(text_of(event.get("content") or event.get("message")), event)

    def _spoke(self, text: str, item: Json) -> None:
        """Whichever stream has it first gives the words, and the other's copy is passed over."""
        stream = "model" if "role" in item else "events"
        first, words = self._spoken
        if first != stream and words and (words in text or text in words):
            self._spoken = ("", "")
            self.log.pass_over(text if text != words else "")
            return
        self._spoken = (stream, text)
        self.log.extend(self._answering(), text)
        self.log.working(Ending.OTHER if item.get("phase") == "commentary" else Ending.COMPLETED)

    def _reasoned(self, item: Json) -> None:
        reasoning = text_of(item.get("content") or item.get("summary"))
        self.log.extend(self._answering(), reasoning=reasoning)

    def _answering(self) -> Reply:
        self.log.working()
        if self._reply is None or self._answered:
            self._reply = self.log.add(Reply, text="", model=self._model)
        self._answered, self._said = False, None
        return self._reply

    def _counted(self, event: Json) -> None:
        """By what the total gained: events repeat it, and a request can lack one of its own."""
        info = mapping(event.get("info"))
        total, previous = _tokens(info.get("total_token_usage")), self._total
        if not any(total) or total == previous:
            return
        self._total = total
        if previous and all(map(ge, total, previous)):
            gained = tuple(map(sub, total, previous))
        elif self._reply is None and self.meta.get("forked_from_id"):
            return  # a fork's total starts at its parent's
        else:
            gained = _tokens(info.get("last_token_usage") or info["total_token_usage"])
        prompt, output, read, written = gained
        reply = self._reply or self.log.add(Reply, text="", model=self._model)
        self.log.change(reply, usage=Usage(max(prompt - read - written, 0), output, read, written))
        self._reply = None

    # Tools

    def _called(self, item: Json) -> None:
        self._answering()
        name = plain(item.get("name")) or item["type"].removesuffix("_call")
        raw: object = next(
            (item[key] for key in ("arguments", "input", "action") if key in item), {}
        )
        call_id = item.get("call_id") or item.get("id")
        self.tools.call(call_id, name, raw)
        if item["type"] in ("web_search_call", "image_generation_call"):  # the provider runs these
            self.tools.result(call_id, [])

    def _returned(self, item: Json) -> None:
        self._answered = True
        output = item.get("output")
        blocks = texts_of(output.get("content") if isinstance(output, dict) else output)
        self.tools.result(item.get("call_id"), blocks)
        if self._replaying and blocks and blocks[0].startswith(_SPAWNED):
            self._is_replayed = lambda *_: False

    def _recorded(self, event: Json) -> None:
        self.tools.recorded(event.get("call_id") or event.get("id"), event)

    def _spawned(self, event: Json) -> None:
        match event:
            case (
                {"new_thread_id": str(child)}
                | {"tool": "spawn_agent", "receiver_thread_ids": [child]}
                | {"kind": "started", "agent_thread_id": child}
            ):
                self.tools.spawned(
                    event.get("call_id") or event.get("event_id") or event["id"], child
                )

    def _noted(self, event: Json) -> None:
        self.log.pass_over(event)


_HANDLERS: dict[str, Callable[[CodexHistory, Json], None]] = {
    kind: handler
    for handler, kinds in {
        CodexHistory._described: "session_meta",
        CodexHistory._turn_started: "task_started turn_started",
        CodexHistory._turn_context: "turn_context",
        CodexHistory._turn_completed: "task_complete turn_complete",
        CodexHistory._turn_aborted: "turn_aborted",
        CodexHistory._failed: "error",
        CodexHistory._rolled_back: "thread_rolled_back",
        CodexHistory._named: "thread_name_updated",
        CodexHistory._compacted: "compacted",
        CodexHistory._message: "message",
        CodexHistory._user_message: "user_message UserMessage",
        CodexHistory._agent_message: "agent_message AgentMessage",
        CodexHistory._reasoned: "reasoning",
        CodexHistory._counted: "token_count",
        CodexHistory._called: "function_call custom_tool_call local_shell_call tool_search_call"
        " web_search_call image_generation_call",
        CodexHistory._returned: "function_call_output custom_tool_call_output tool_search_output",
        CodexHistory._recorded: "exec_command_end patch_apply_end CommandExecution FileChange",
        CodexHistory._spawned: "collab_agent_spawn_end sub_agent_activity CollabAgentToolCall"
        " SubAgentActivity",
        CodexHistory._noted: "thread_goal_updated entered_review_mode exited_review_mode"
        " EnteredReviewMode ExitedReviewMode inter_agent_communication",
    }.items()
    for kind in kinds.split()
}
