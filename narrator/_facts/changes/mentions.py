"""Where a file's name first came up, which tells whether it was there before the session."""

from collections import deque
from enum import Enum, auto

from dsh_bridge.session import EditKind, ToolCall, ToolKind
from narrator._facts.checks.recognise import recognise
from narrator._facts.seeking import has_any
from narrator._facts.shell import Execution

_REMEMBERED = 400  # texts, each cut to
_LENGTH = 8000
_READERS = frozenset(
    {"cat", "head", "tail", "nl", "sed", "awk", "jq", "grep", "rg", "wc", "get-content"}
    | {"select-string", "[io.file]::readalltext", "[io.file]::readalllines"}
)
_ABSENT = ("No such file", "does not exist", "找不到", "没有那个")


class Mention(Enum):
    NONE = auto()
    FOUND = auto()  # it was read, or a listing showed it
    OWN = auto()  # code names it, or a run's output did, so a run may have made it


class Mentions:
    def __init__(self) -> None:
        self._texts: deque[tuple[str, Mention]] = deque(maxlen=_REMEMBERED)

    def before(self, call: ToolCall, line: Execution | None) -> None:
        """Takes the files that a call reads, which it may then write."""
        if call.kind is ToolKind.READ:
            self._add(call.subject, Mention.FOUND)
        elif line and not _misses_a_file(line):
            words: list[str] = []
            for program in line.programs:
                if program.name in _READERS:
                    words += program.arguments
                if program.redirects or (program.name not in _READERS and program.stdin):
                    break  # what is read from here on may have been written by this call
            self._add("\n".join(words), Mention.FOUND)

    def after(self, call: ToolCall, line: Execution | None) -> None:
        if call.kind is ToolKind.EDIT:
            self._add(
                "".join(e.new for e in call.edits if e.change is EditKind.CREATED), Mention.OWN
            )
        elif line and any(program.stdin or recognise(program) for program in line.programs):
            self._add(f"{call.subject}\n{line.output[:_LENGTH]}", Mention.OWN)
        elif call.refusal:
            return  # the complaint names a file that could not be made
        elif call.kind is ToolKind.READ or (line and not _misses_a_file(line)):
            self._add(call.output, Mention.FOUND)

    def first(self, name: str) -> Mention:
        spellings = {name, name.replace("/", "\\")}
        for text, mention in self._texts:
            for spelling in spellings:
                if spelling in text and (end := _end_of(spelling, text)) is not None:
                    # A listing has it at the end of a line or a column. Else it is in some code.
                    return mention if end in ("", "\n", "\r", ":", "/", "\t", " ") else Mention.OWN
        return Mention.NONE

    def _add(self, text: str, mention: Mention) -> None:
        if text:
            self._texts.append((text[:_LENGTH], mention))


def _misses_a_file(line: Execution) -> bool:
    return has_any(line.output[:_LENGTH], _ABSENT)


def _end_of(name: str, text: str) -> str | None:
    """What follows the name where it first stands whole."""
    start = text.find(name)
    while start >= 0:
        before, after = text[start - 1 : start], text[start + len(name) : start + len(name) + 1]
        if not any(edge.isalnum() or edge in ("_", "-", ".") for edge in (before, after)):
            return after
        start = text.find(name, start + 1)
    return None
