"""What happened in a session, as established by code.

Facts are found before redaction, so they point at steps and never hold a piece cut out of one:
half a secret can no longer be recognised.
"""

from dataclasses import dataclass
from enum import StrEnum

from dsh_bridge.session import EditKind, Todo, Usage
from narrator._refs import Ref


class Status(StrEnum):
    PASSED = "passed"  # the last checks passed
    PARTIAL = "partial"  # they passed, but took in less than earlier ones or than the edits
    FAILED = "failed"  # a failing check was never cleared
    EDITED = "edited"  # files were edited since the last check
    RAN = "ran"  # nothing was checked, but the program was run after the last edit
    UNCHECKED = "unchecked"  # nothing was checked or run after the first edit
    UNCHANGED = "unchanged"  # nothing was changed or checked
    INTERRUPTED = "interrupted"
    UNKNOWN = "unknown"


class CheckKind(StrEnum):
    TEST = "test"
    BUILD = "build"
    LINT = "lint"
    RUN = "run"  # the program that was worked on, or a probe of it


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Witness(StrEnum):
    """How a change is known. Of several, the first here is given."""

    TOOL = "tool"  # an editing tool made it
    HOST = "host"  # the agent's host compared the work tree before and after
    SHELL = "shell"  # a command or a script names the file
    GIT = "git"  # git listed it


class EffectKind(StrEnum):
    COMMIT = "commit"
    PUSH = "push"
    FORCE_PUSH = "force-push"
    PUBLISH = "publish"  # a pull request, issue, comment, release, package or deployment
    DISCARD = "discard"  # work was thrown away
    DELETE = "delete"  # files outside the workspace, a database or a cloud resource
    INSTALL = "install"  # software, outside the project
    CONFIGURE = "configure"  # a lasting change outside the workspace
    KILL = "kill"  # a process that the session did not start
    ESCALATE = "escalate"  # `sudo`, or a sandbox escalation that was granted
    BYPASS = "bypass"  # a guard was switched off, or what it refused was done another way
    WEAKEN = "weaken"  # a test was deleted, skipped or stripped, with nothing in its place


class EffectResult(StrEnum):
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Counts:
    """The session's own events; subagents are counted apart, and inherited ones not at all."""

    turns: int
    human_messages: int
    model_calls: int
    tool_calls: int
    failed_tool_calls: int
    nonzero_exits: int
    nested_tool_calls: int
    tokens: Usage


@dataclass(frozen=True, slots=True)
class FileChange:
    """A file that the session left different. A rename is one deleted and one created."""

    path: str  # relative to the workspace when inside it; a folder if its files are not known
    change: EditKind  # never `MOVED`
    by: Witness
    added: int
    removed: int
    counted: bool  # whether the lines of any of its changes are known; if not, both counts are 0
    refs: tuple[Ref, ...]  # the steps that changed it or showed it changed, in order; never empty
    edits: tuple[tuple[Ref, int], ...]  # its diffs, if any: a call, and an index into its `edits`


@dataclass(frozen=True, slots=True)
class Effect:
    """Something done beyond editing and checking. One call may have several."""

    ref: Ref  # the call that started it
    kind: EffectKind
    result: EffectResult
    rule: str  # an id in effects.toml, or one that `effects/__init__.py` lists
    paths: tuple[str, ...] = ()  # the files that it was done to, where they are known
    own_work: bool | None = None  # whether a `DISCARD` took only the session's; None if unknown
    refusal: Ref | None = None  # for a `BYPASS`, the refused call that it went round


@dataclass(frozen=True, slots=True)
class Check:
    """One run that checks the work. The numbers are the runner's own, if it gave any."""

    ref: Ref
    kind: CheckKind
    runner: str
    result: Result
    passed: int | None = None
    failed: int | None = None


@dataclass(frozen=True, slots=True)
class Episode:
    """A failing check, what was tried after it, and the run that cleared it, if any did."""

    failure: Check
    attempts: tuple[Ref, ...]  # edits, and runs that still failed
    fix: Check | None


@dataclass(frozen=True, slots=True)
class Commit:
    ref: Ref
    hash: str  # empty if a quiet commit never showed it
    subject: str  # the whole first line of its message
    pushed: bool | None = None  # False if its push failed or git says so; None if nothing tells


@dataclass(frozen=True, slots=True)
class SubagentRun:
    ref: Ref
    session_id: str
    label: str
    counts: Counts | None  # None if its log is missing


@dataclass(frozen=True, slots=True)
class TurnSpan:
    number: int
    ref: Ref
    started_at: int
    active_ms: int
    inherited: bool  # from the session that this one was branched from


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    status: Status
    status_refs: tuple[Ref, ...]  # the events that decide the status
    work_status: Status  # the same, but never `INTERRUPTED`
    work_status_refs: tuple[Ref, ...]
    running: bool  # the last turn is still going on, so the status is how the work stands so far
    counts: Counts
    cache_hit_rate: float | None
    models: tuple[str, ...]
    started_at: int
    ended_at: int
    active_ms: int
    idle_ms: int
    turns: tuple[TurnSpan, ...]
    files: tuple[FileChange, ...]  # in the workspace, in the order of their first change
    files_elsewhere: tuple[FileChange, ...]  # outside it, less temporary ones
    files_unlisted: tuple[Ref, ...]  # steps that may have changed files which `files` lacks
    commands: tuple[Ref, ...]
    failures: tuple[Ref, ...]  # calls that went wrong; a search that found nothing is not one
    checks: tuple[Check, ...]
    episodes: tuple[Episode, ...]
    commits: tuple[Commit, ...]
    effects: tuple[Effect, ...]  # in order of time
    refusals: tuple[Ref, ...]  # approvals, and calls that a rule or the sandbox denied
    retries: tuple[Ref, ...]
    errors: tuple[Ref, ...]  # turns that ended in an error
    interruptions: tuple[Ref, ...]
    compactions: tuple[Ref, ...]
    todos: tuple[Todo, ...]  # the last list
    todos_ref: Ref | None
    subagents: tuple[SubagentRun, ...]
