"""What Claude Code stores in the user's role: a person's words, and much that is not."""

import re
from typing import Any

from dsh_bridge.session import Compaction, Ending, SlashCommand, Speaker, plain
from narrator._sources.claude_code.tools import ClaudeTools, tagged
from narrator._sources.records import attachments_of, texts_of
from narrator._sources.transcript import Transcript

_INJECTED = re.compile(
    r"\s*<(ide_\w+|system-reminder|local-command-caveat|[\w-]+-hook)>.*?(?:</\1>\s*|\Z)", re.DOTALL
)
_OPENING_TAG = re.compile(r"\s*<([\w-]+)[ >]")
_NOTICES = ("task-notification", "bash-notification", "agent-notification", "teammate-message")
_OUTPUTS = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_SUMMARY = "This session is being continued from a previous conversation"


class ClaudePrompts:
    def __init__(self, log: Transcript, tools: ClaudeTools) -> None:
        self._log, self._tools = log, tools
        self._command: SlashCommand | None = None
        self._compaction: Compaction | None = None

    def read(self, content: Any, speaker: Speaker = Speaker.USER, *, queued: bool = False) -> None:
        """`speaker` is whose the record says it is. What is `queued` came during a turn."""
        log = self._log
        text = "\n".join(filter(None, map(self._without_context, texts_of(content))))
        tag = match[1] if (match := _OPENING_TAG.match(text)) else ""
        attachments = attachments_of(content)
        if text.startswith("[Request interrupted by user"):
            log.end_turn(Ending.ABORTED)
        elif text.startswith(_SUMMARY):
            self.summarised(text)
        elif tag in _NOTICES or speaker is Speaker.NOTICE:
            self._tools.notified(text)
            if not queued and (not log.in_turn or log.ending is not Ending.OTHER):
                log.start_turn()
            log.say(Speaker.NOTICE, text)
        elif speaker is Speaker.CONTEXT and text:
            log.say(speaker, text)
        elif tag in ("command-name", "bash-input", *_OUTPUTS):
            self.local_command(text)
        elif speaker is Speaker.USER and (text or attachments):
            if tag == "command-message":  # a command that stands for a prompt leads with this
                text = f"{tagged('command-name', text)} {tagged('command-args', text)}".strip()
            if not (queued and log.in_turn):
                log.start_turn()
            log.say(speaker, text, attachments)

    def local_command(self, text: str) -> None:
        """One that the person ran with no model, or what it printed."""
        log = self._log
        name, line = tagged("command-name", text), tagged("bash-input", text)
        if name or line:
            if log.ending is not Ending.OTHER:
                log.end_turn()
            name, arguments = name.lstrip("/") or "!", line or tagged("command-args", text)
            self._command = log.add(
                SlashCommand, name=plain(name), arguments=plain(arguments), reply=""
            )
        elif self._command:
            printed = filter(None, (tagged(tag, text) for tag in _OUTPUTS))
            log.change(self._command, reply=plain("\n".join(printed)))
            self._command = None
        else:
            log.pass_over(text)

    def compacted(self) -> None:
        self._compaction = self._log.add(Compaction, summary="")

    def summarised(self, text: str) -> None:
        compaction = self._compaction or self._log.add(Compaction, summary="")
        self._log.change(compaction, summary=plain(text))
        self._compaction = None

    def _without_context(self, text: str) -> str:
        start = 0
        while match := _INJECTED.match(text, start):
            start = match.end()
        if start:
            self._log.say(Speaker.CONTEXT, text[:start].strip())
        text = text[start:]
        if text.rstrip().endswith("</system-reminder>") and "<system-reminder>" in text:
            text, tag, rest = text.partition("<system-reminder>")
            self._log.say(Speaker.CONTEXT, tag + rest)
            return text.rstrip()
        return text
