"""dsh's terminals, where what is typed may be a command, a piece of one, or a program's input."""

import re
from dataclasses import dataclass, replace

from dsh_bridge.session._model import Outcome, ToolCall, ToolKind
from dsh_bridge.session._text import plain
from dsh_bridge.session._tools import directory_of, read_arguments

_OPENED = re.compile(r"started terminal session (\S+)")
_CLOSES = r" ?\n\[(?:wait: |lines: |status: )[^\n]*\](?:\n\[session: running\])?\Z"
_AT_PROMPT = re.compile(f"dsh>{_CLOSES}")  # dsh sets this prompt anew after every command
# The prompt of a REPL or a question. After a nested shell's `$` or `#`, commands follow.
_ASKS = re.compile(rf"(?:[>:?)]|^\.\.\.|=#|[Nn]\]) (?<!dsh> ){_CLOSES}", re.MULTILINE)
_NEWEST_PAGE = "\n[lines: 0-"
_TAIL = 200


@dataclass(slots=True)
class _Terminal:
    seq: int
    cwd: str
    unsent: str = ""  # typed without Enter
    running: int | None = None  # the command that has not been seen to end
    asks: bool = False  # that command waits for input


class Terminals:
    def __init__(self) -> None:
        self._open: dict[str, _Terminal] = {}

    def took(self, call: ToolCall) -> ToolCall:
        """Takes each call as it ends, and gives it back with its place in a terminal."""
        if call.outcome is Outcome.ERROR:
            return call
        if call.job_seq is not None:
            for terminal in self._open.values():
                if terminal.running == call.job_seq:
                    _watch(terminal, call)
        if not call.name.startswith("terminal_"):
            return call
        arguments = read_arguments(call.arguments)[1]
        if call.name == "terminal_open" and (opened := _OPENED.match(call.output)):
            cwd = directory_of(call.cwd, arguments.get("cwd"))
            self._open[opened[1]] = _Terminal(call.seq, cwd)
            return call
        name = plain(arguments.get("sessionId"))
        terminal = self._open.setdefault(name, _Terminal(call.seq, call.cwd))
        # A runner that is interrupted still sums up the tests that it got to, which is no verdict.
        if call.name == "terminal_signal" or "^C" in call.output:
            terminal.running, terminal.asks, terminal.unsent = None, False, ""
        if call.name == "terminal_send":
            call = _sent(terminal, call, submits=arguments.get("submit") is not False)
        elif call.name == "terminal_read" and _NEWEST_PAGE in call.output[-_TAIL:]:
            call = replace(call, job_seq=terminal.running, framed=True)
        else:
            return call
        _watch(terminal, call)
        return replace(call, terminal=terminal.seq, cwd=terminal.cwd)


def _sent(terminal: _Terminal, call: ToolCall, *, submits: bool) -> ToolCall:
    line = "" if terminal.asks else terminal.unsent + call.subject
    is_entered = submits or line.endswith("\n")
    terminal.unsent = "" if is_entered else line
    if not (is_entered and line.strip()):
        return replace(call, kind=ToolKind.OTHER, shell=None, job_seq=terminal.running)
    # If it was typed ahead, the prompt may be that of the command before it.
    has_ended = terminal.running is None and _AT_PROMPT.search(call.output[-_TAIL:])
    terminal.running = call.seq
    return replace(call, subject=line, background=not has_ended)


def _watch(terminal: _Terminal, call: ToolCall) -> None:
    tail = call.output[-_TAIL:]
    if _AT_PROMPT.search(tail):
        terminal.running = None
    terminal.asks = terminal.running is not None and bool(_ASKS.search(tail))
