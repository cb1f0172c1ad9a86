"""A session as typed steps, the same for every log format.

Every plain `str` here is text from the log and may hold a secret. What code branches on is an
enum or a number, so that it means the same after the text has been redacted.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from dsh_bridge.session._framing import unframed


class Speaker(StrEnum):
    """Who wrote a message that is stored under the user's role."""

    USER = "user"  # a person
    PARENT = "parent"  # the agent that started this subagent
    NOTICE = "notice"  # a background job or a subagent has finished
    CONTEXT = "context"  # injected by the host or a plugin


class Ending(StrEnum):
    COMPLETED = "completed"
    MAX_TOKENS = "max-tokens"
    ERROR = "error"
    ABORTED = "aborted"  # stopped on purpose
    INTERRUPTED = "interrupted"  # the process died
    BLOCKED = "blocked"  # a hook refused its next step
    OTHER = "other"


class ToolKind(StrEnum):
    SHELL = "shell"
    EDIT = "edit"
    READ = "read"  # reads and searches
    TODO = "todo"
    QUESTION = "question"  # it waits for a person
    CODE = "code"  # code mode's outer call
    OTHER = "other"


class Outcome(StrEnum):
    OK = "ok"
    ERROR = "error"  # the tool itself failed or was refused
    NONZERO = "nonzero"  # a command ran, and exited non-zero or was killed
    UNFINISHED = "unfinished"  # the log holds no result


class Shell(StrEnum):
    BASH = "bash"  # and its kin: sh, zsh
    POWERSHELL = "powershell"


class RefusedBy(StrEnum):
    PERSON = "person"  # it never ran
    POLICY = "policy"  # a rule or a hook said no, and it never ran
    SANDBOX = "sandbox"  # it was denied access; a command may have run up to there


class EditKind(StrEnum):
    CREATED = "created"
    MODIFIED = "modified"  # also where the log does not say whether the file was there before
    DELETED = "deleted"
    MOVED = "moved"


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens of one request. `input` leaves out what was read from or written to the cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )


@dataclass(frozen=True, slots=True)
class Edit:
    """One replaced stretch of a file, with any context lines on both sides."""

    path: str
    old: str
    new: str
    change: EditKind = EditKind.MODIFIED
    moved_from: str = ""


@dataclass(frozen=True, slots=True)
class ChangedPath:
    path: str  # from the workspace
    added: int
    removed: int
    edits: tuple[Edit, ...] = ()  # only from a dsh that has not restarted since


@dataclass(frozen=True, slots=True)
class Todo:
    text: str
    done: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    seq: int  # the event's position in its own log
    time: int  # epoch milliseconds; 0 if the log has no times
    turn: int  # between turns, the one that ended last; 0 before the first
    rewound: bool = False  # the person went back to before it; what it did still happened


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnStart(Step):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnEnd(Step):
    ending: Ending
    error: str = ""
    active_ms: int = 0  # by the host's own clock, which stops while it waits for a person


@dataclass(frozen=True, slots=True, kw_only=True)
class Message(Step):
    speaker: Speaker
    text: str
    attachments: tuple[str, ...] = ()  # file names
    is_answer: bool = False  # a person's late answer to the agent's question, rather than a prompt


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(Step):
    """One answered model request. `text` is empty when it only called tools."""

    text: str
    reasoning: str = ""
    model: str = ""
    usage: Usage = Usage()
    interrupted: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedRequest(Step):
    error: str
    usage: Usage = Usage()
    retried: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCall(Step):
    """A call together with its result.

    All that a command printed is its own `printed`, then that of each call whose `job_seq` names
    it. Where a log lets the pieces be joined, the command has them all and those calls have none.
    """

    name: str
    kind: ToolKind
    subject: str  # the command, path or pattern, whole; empty if the tool has no such argument
    arguments: str  # JSON text
    output: str  # as a terminal would show it
    outcome: Outcome
    exit_code: int | None = None  # None if it was killed, is still running, or the log has none
    result_seq: int | None = None
    ended_at: int = 0
    edits: tuple[Edit, ...] = ()  # those that were made; a command has any that its host saw
    outer_seq: int | None = None  # the code-mode call that this one is nested in
    cwd: str = ""  # what relative paths start from
    keeps_directory: bool = False  # its shell stays open, so a `cd` holds for later calls
    background: bool = False  # it outlived its call, so `exit_code` tells more than `outcome`
    job_seq: int | None = None  # the background command whose output this call fetched
    terminal: int | None = None  # the call that opened the terminal which it types in or reads
    call_id: str = ""  # the log's own; for a nested call that has none, the outer call's
    shell: Shell | None = None  # the dialect of a command
    refusal: RefusedBy | None = None
    escalated: bool = False  # it asked for wider rights, and got them
    framed: bool = False  # `output` has lines of the host's, such as the exit code

    @property
    def printed(self) -> str:
        """The output alone, without what the host wrote around it."""
        return unframed(self.output) if self.framed else self.output


@dataclass(frozen=True, slots=True, kw_only=True)
class TodoList(Step):
    todos: tuple[Todo, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Approval(Step):
    tool: str
    reason: str
    refused: bool
    decided_at: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class SlashCommand(Step):
    name: str  # `!` for a shell command that the person ran
    arguments: str
    reply: str

    @property
    def typed(self) -> str:
        return f"{'' if self.name == '!' else '/'}{self.name} {self.arguments.strip()}"

    @property
    def goal(self) -> str:
        """The objective that a `/goal` sets or edits, which is a request though no message."""
        words = self.arguments.split(maxsplit=1) if self.name == "goal" else []
        verb = "".join(words[:1]).lower()
        if not words or verb == "edit":
            return "".join(words[1:]).strip()
        return (
            "" if verb in ("clear", "pause", "resume") and not words[1:] else self.arguments.strip()
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Compaction(Step):
    summary: str
    usage: Usage = Usage()  # of the request that wrote it, where the log says


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkspaceChange(Step):
    """dsh saw this turn change files. A later one of the same turn replaces it, and may mean none.

    The log does not say which files, so `files` is empty unless the list was kept.
    """

    files: tuple[ChangedPath, ...] = ()
    unlisted: int = 0  # files beyond the most that dsh lists


@dataclass(frozen=True, slots=True, kw_only=True)
class Subagent(Step):
    """The start of a child session. `session` is None if its log could not be read."""

    session_id: str  # empty if an old log does not name the child
    label: str
    session: Session | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    """A session's steps in order, with no copies. What a fork took over is kept apart."""

    id: str
    title: str
    cwd: str
    created_at: int
    steps: tuple[Step, ...]
    agent: str = "dsh"  # the program that held it
    inherited: tuple[Step, ...] = ()  # from the session that this one was forked from
    own_from: int = 0  # every step with a lower `seq` is inherited
    unshown: tuple[str, ...] = ()  # text that no step holds, its subagents' too, as JSON
    ancestors: tuple[Session, ...] = ()  # of a subagent that is read on its own, nearest first
    titled_in: int = 0  # the turn in which it got its title
    number: int = 0  # 0 for the session asked for; its descendants count from 1, depth first
    event_count: int = 0
    inherited_events: int = 0
    unknown_events: int = 0
    skipped_lines: int = 0  # lines that could not be read, in a format that goes on after them
    renumbered: bool = False  # the log repeats event numbers, so from there on `seq` is ours
    torn: bool = False  # the log ends in the middle of a write
    running: bool = False  # dsh said that its agent is at work, which a file cannot tell
    cut_short: bool = False  # it goes on in a file that could not be read
    parent_id: str = ""  # the session that started this one as a subagent
