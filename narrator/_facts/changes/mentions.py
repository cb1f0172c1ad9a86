"""Where a file's name first came up, which tells whether it was there before the session."""

import re
from collections import deque
from collections.abc import Sequence
from enum import Enum, auto

from dsh_bridge.session import Change, ToolCall, ToolKind
from narrator._facts.checks.recognise import recognise
from narrator._facts.shell import Program

_REMEMBERED = 300  # texts, each cut to
_LENGTH = 8000


class Mention(Enum):
    NONE = auto()
    FOUND = auto()  # it was read, or a listing showed it
    OWN = auto()  # the session's code named it, or a run's output did, so a run may have made it


class Mentions:
    def __init__(self) -> None:
        self._texts: deque[tuple[str, Mention]] = deque(maxlen=_REMEMBERED)

    def add(self, call: ToolCall, programs: Sequence[Program]) -> None:
        if call.kind is ToolKind.READ:
            text, mention = call.output, Mention.FOUND
        elif call.kind is ToolKind.EDIT:
            text = "".join(edit.new for edit in call.edits if edit.change is Change.CREATED)
            mention = Mention.OWN
        else:
            is_look = call.exit_code == 0 and not any(p.stdin or recognise(p) for p in programs)
            text, mention = call.output, Mention.FOUND if is_look and programs else Mention.OWN
        self._texts.append((f"{call.subject[:_LENGTH]}\n{text[:_LENGTH]}", mention))

    def first(self, name: str) -> Mention:
        spellings = {name, name.replace("/", "\\")}
        for text, mention in self._texts:
            for spelling in spellings:
                if spelling in text and re.search(
                    rf"(?<![\w.-]){re.escape(spelling)}(?![\w-])", text
                ):
                    return mention
        return Mention.NONE
