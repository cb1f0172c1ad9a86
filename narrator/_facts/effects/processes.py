"""Whether a process that is ended was the session's own."""

import re
from collections import deque

from dsh_bridge.session import ToolCall
from narrator._facts.checks.recognise import recognise
from narrator._facts.seeking import has_any, lazy
from narrator._facts.shell import Execution, Program, is_known

_REMEMBERED = 32  # calls of each sort, each cut to
_LENGTH = 20_000
_LOOKUPS = frozenset(
    {"ps", "pgrep", "lsof", "ss", "netstat", "fuser", "pidof", "tasklist", "wmic", "grep", "rg"}
    | {"get-process", "get-nettcpconnection", "get-ciminstance", "where-object", "findstr"}
)
_LISTERS = _LOOKUPS - {"grep", "rg"}
_DETACHING = frozenset({"nohup", "setsid", "start-process", "start-job", "start", "tmux", "screen"})
_WORD = lazy(r"[A-Za-z][\w-]{2,}|\d{2,7}")
_NO_NAMES = frozenset(
    {"exe", "tcp", "stcp", "listen", "aux", "ano", "grep", "commandline", "like", "match", "name"}
    | {"true", "false", "null", "silentlycontinue", "usr", "bin", "home", "users", "dev", "run"}
)
_RUNTIMES = dict.fromkeys(["npm", "pnpm", "yarn", "npx", "vite", "next", "tsx"], "node")
_RUNTIMES |= dict.fromkeys(["uvicorn", "flask", "pytest", "streamlit", "python"], "python python3")
_RUNTIMES |= dict.fromkeys(["mvn", "mvnw", "gradle", "gradlew"], "java")


class Processes:
    def __init__(self) -> None:
        self._started: deque[str] = deque(maxlen=_REMEMBERED)  # the text of each such call
        self._lists: deque[str] = deque(maxlen=_REMEMBERED)  # of processes or ports

    def note(self, call: ToolCall, line: Execution) -> None:
        """Takes every command. One that was left running may be ended later."""
        if any(program.name in _LISTERS for program in line.programs):
            self._lists.append(line.output[:_LENGTH])
        is_left = call.background or call.exit_code is None
        programs = [
            program
            for program in line.programs
            if program.background
            or not _DETACHING.isdisjoint((program.name, *program.wrappers))
            or (is_left and recognise(program))
        ]
        if programs:
            texts = [line.output[:_LENGTH]]
            for program in programs:
                names = (program.name, *program.wrappers)
                texts += *names, *(_RUNTIMES.get(name, "") for name in names), *program.arguments
                texts += program.environment.values()
            self._started.append(" ".join(texts))

    def is_own(self, killer: Program, line: Execution) -> bool:
        """Ask before `note`, or after it if the same call started something first."""
        given = [word for word in killer.arguments if not re.match(r"-|//?[A-Za-z]{1,3}\Z", word)]
        if any(word.startswith(("%", "$!")) or "$(jobs" in word for word in given):
            return True
        if not self._started:
            return False
        words = _words(" ".join(filter(is_known, given)))
        if not words:  # it is told by a lookup earlier in the line, or else by a saved id
            lookups = (p for p in line.programs[: killer.index] if p.name in _LOOKUPS)
            words = _words(
                " ".join(w for p in lookups for w in p.arguments if w[:1] != "-" or ":" in w)
            )
        for number in [word for word in words if word.isdigit()][:8]:
            rows = (row for text in self._lists if number in text for row in text.split("\n"))
            words |= _words(" ".join(row for row in rows if number in _WORD.findall(row)), least=4)
        return not words or any(_has_word(text, words) for text in self._started)


def _has_word(text: str, words: set[str]) -> bool:
    return has_any(text.lower(), words) and not words.isdisjoint(_words(text))


def _words(text: str, least: int = 2) -> set[str]:
    found = {word.lower() for word in _WORD.findall(text)} - _NO_NAMES
    return {word for word in found if not word.isdigit() or len(word) >= least}
