"""A trajectory keeps its agent's own tool names and texts, so each agent is read in its own way."""

from typing import Any, Protocol

from dsh_bridge.session import Json, Speaker
from narrator._sources import claude_code, codex
from narrator._sources.atif.common_tools import CommonTools
from narrator._sources.records import attachments_of, mapping, text_of, texts_of
from narrator._sources.transcript import Transcript

_CLAUDE_ERROR = "[error] tool reported failure"


class Dialect(Protocol):
    def user(self, content: Any) -> None: ...
    def call(self, call_id: object, name: str, arguments: object) -> None: ...
    def result(self, call_id: object, result: Json) -> None: ...
    def settle(self) -> None: ...


class _ClaudeCode:
    def __init__(self, log: Transcript) -> None:
        self._tools = claude_code.ClaudeTools(log)
        self._prompts = claude_code.ClaudePrompts(log, self._tools)
        self._log = log
        self._expands = False

    def user(self, content: Any) -> None:
        # The conversion drops the mark from what a command or a skill expands to.
        text = text_of(content)
        is_injected = self._expands or text.startswith("Base directory for this skill:")
        self._prompts.read(content, Speaker.CONTEXT if is_injected else Speaker.USER)
        self._expands = text.startswith("<command-message>")

    def call(self, call_id: object, name: str, arguments: object) -> None:
        self._expands = False
        self._tools.call(call_id, name, arguments)

    def result(self, call_id: object, result: Json) -> None:
        extra = mapping(result.get("extra"))
        kept = mapping(extra.get("tool_result_metadata") or extra.get("metadata"))
        if raw := mapping(kept.get("raw_tool_result")):
            text, is_error = text_of(raw.get("content")), raw.get("is_error") is True
            self._tools.result(call_id, text, is_error, mapping(kept.get("tool_use_result")))
            return
        text = text_of(result.get("content"))
        flag = True if _CLAUDE_ERROR in text else extra.get("tool_result_is_error")
        self._tools.result(call_id, text.replace(_CLAUDE_ERROR, "").rstrip(), flag, {})

    def settle(self) -> None:
        pass


class _Codex:
    def __init__(self, log: Transcript) -> None:
        self._log, self._tools = log, codex.CodexTools(log)
        self.call, self.settle = self._tools.call, self._tools.settle

    def user(self, content: Any) -> None:
        text = text_of(content)
        if (speaker := codex.speaker_of(text)) is Speaker.USER:
            self._log.start_turn()
        self._log.say(speaker, text, attachments_of(content))
        self._tools.note_environment(text)

    def result(self, call_id: object, result: Json) -> None:
        self._tools.result(call_id, texts_of(result.get("content")))


def dialect_for(agent: str, log: Transcript) -> Dialect:
    name = agent.lower().replace("_", "-").replace(" ", "-")
    if name.startswith("claude-code"):
        return _ClaudeCode(log)
    return _Codex(log) if name.startswith("codex") else CommonTools(log)
