"""A session's facts, gathered from its steps and from those of its subagents."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar, cast

from dsh_bridge.session import (
    Approval,
    Compaction,
    Ending,
    FailedRequest,
    Message,
    Outcome,
    Reply,
    Session,
    Speaker,
    Step,
    Subagent,
    TodoList,
    ToolCall,
    ToolKind,
    TurnEnd,
    TurnStart,
    Usage,
)
from narrator._facts.checks import runs_of
from narrator._facts.commands import answered_no, commits_of, starts_by_amending
from narrator._facts.episodes import Ledger
from narrator._facts.files import changed_files
from narrator._facts.lines import CommandLine, read_line
from narrator._facts.model import Commit, Counts, Facts, Result, Status, SubagentRun
from narrator._facts.paths import resolve
from narrator._facts.timing import in_order_of_time, measure
from narrator._refs import Ref

_S = TypeVar("_S", bound=Step)

_STOPPED = (Ending.ABORTED, Ending.INTERRUPTED, Ending.MAX_TOKENS)


def establish_facts(session: Session) -> Facts:
    """Call this before redaction, which may change a command or a path beyond recognition."""
    by_type: dict[type[Step], list[tuple[Ref, Step]]] = {}
    for entry in in_order_of_time(session):
        by_type.setdefault(type(entry[1]), []).append(entry)

    def every(kind: type[_S]) -> list[tuple[Ref, _S]]:
        return cast("list[tuple[Ref, _S]]", by_type.get(kind, []))

    calls = every(ToolCall)
    ledger, failures, commits = _follow_work(calls, session.cwd)
    edges = (step for step in reversed(session.steps) if isinstance(step, TurnStart | TurnEnd))
    running = session.running and isinstance(next(edges, None), TurnStart)
    unfinished = None if running else _unfinished_turn(session)
    status, status_refs = (Status.INTERRUPTED, (unfinished,)) if unfinished else ledger.status()
    stops = [ref for ref, end in every(TurnEnd) if end.ending in _STOPPED]
    errors = [ref for ref, end in every(TurnEnd) if end.ending is Ending.ERROR]
    if unfinished and unfinished not in stops + errors:
        stops.append(unfinished)
    own_todos = [(ref, todos) for ref, todos in every(TodoList) if ref.agent == session.number]
    counts, timing = _count(session), measure(session)
    tokens = counts.tokens
    return Facts(
        status=status,
        status_refs=status_refs,
        running=running,
        counts=counts,
        cache_hit_rate=tokens.cache_read / tokens.prompt if tokens.prompt else None,
        models=tuple(dict.fromkeys(reply.model for _, reply in every(Reply) if reply.model)),
        started_at=timing.started_at,
        ended_at=timing.ended_at,
        active_ms=timing.active_ms,
        idle_ms=timing.idle_ms,
        turns=timing.turns,
        files=changed_files(calls, session.cwd),
        commands=tuple(ref for ref, call in calls if call.kind is ToolKind.SHELL),
        failures=tuple(failures),
        checks=tuple(ledger.checks),
        episodes=ledger.episodes(),
        commits=tuple(commits),
        refusals=tuple(ref for ref, approval in every(Approval) if approval.refused),
        retries=tuple(ref for ref, request in every(FailedRequest) if request.retried),
        errors=tuple(errors),
        interruptions=tuple(stops),
        compactions=tuple(ref for ref, _ in every(Compaction)),
        todos=own_todos[-1][1].todos if own_todos else (),
        todos_ref=own_todos[-1][0] if own_todos else None,
        subagents=tuple(
            SubagentRun(ref, s.session_id, s.label, _count(s.session) if s.session else None)
            for ref, s in every(Subagent)
        ),
    )


class _Shells:
    """Reads each command line from the directory that its agent's shell was in."""

    def __init__(self) -> None:
        self._parse = lru_cache(maxsize=256)(read_line)  # agents repeat the same few commands
        self._directories: dict[int, str] = {}

    def read(self, agent: int, call: ToolCall) -> CommandLine:
        if not call.keeps_directory:
            return self._parse(call.subject, call.cwd)
        line = self._parse(call.subject, self._directories.get(agent, call.cwd))
        if ": cd: " not in call.output:
            self._directories[agent] = line.directory
        return line


def _follow_work(
    calls: Sequence[tuple[Ref, ToolCall]], workspace: str
) -> tuple[Ledger, list[Ref], list[Commit]]:
    """The edits and checks, the calls that went wrong, and the commits."""
    ledger, failures = Ledger(resolve("", workspace)), []
    commits: list[Commit] = []
    shells = _Shells()
    fetched: dict[Ref, list[str]] = {}
    for ref, call in calls:
        if call.job_seq is not None:
            fetched.setdefault(Ref(ref.agent, call.job_seq), []).append(call.output)

    for ref, call in calls:
        if call.outcome is Outcome.ERROR:
            failures.append(ref)
        elif call.kind is ToolKind.SHELL and call.outcome is not Outcome.UNFINISHED:
            line = shells.read(ref.agent, call)
            output = "\n".join([call.output, *fetched.get(ref, ())])
            runs = list(runs_of(ref, line, output, call.exit_code)) if line.checks else []
            for run in runs:
                ledger.ran(run)
            exited_badly = call.outcome is Outcome.NONZERO or bool(call.exit_code)
            check_failed = any(run.check.result is Result.FAILED for run in runs)
            if check_failed or (exited_badly and not answered_no(call, line)):
                failures.append(ref)
            made = commits_of(ref, call, line)
            if made and commits and starts_by_amending(line):
                commits.pop()
            commits += made
        if call.edits:  # a command's come after its checks, since the log does not give the order
            ledger.edited(ref, (resolve(call.cwd or workspace, edit.path) for edit in call.edits))
    return ledger, failures, commits


def _unfinished_turn(session: Session) -> Ref | None:
    """Where the last turn stopped short, or where it started if it has no end."""
    for step in reversed(session.steps):
        if isinstance(step, TurnEnd) and step.ending not in (*_STOPPED, Ending.ERROR):
            return None
        if isinstance(step, TurnEnd | TurnStart):
            return Ref(session.number, step.seq)
    return None


def _count(session: Session) -> Counts:
    steps = [step for step in session.steps if step.seq >= session.own_from]
    usages = [step.usage for step in steps if isinstance(step, (Reply, FailedRequest))]
    calls = [step for step in steps if isinstance(step, ToolCall)]
    direct = [call.outcome for call in calls if call.outer_seq is None]
    nested = [call.outcome for call in calls if call.outer_seq is not None]
    return Counts(
        turns=sum(isinstance(step, TurnStart) for step in steps),
        human_messages=sum(
            step.speaker in (Speaker.USER, Speaker.PARENT) and not step.is_answer
            for step in steps
            if isinstance(step, Message)
        ),
        model_calls=len(usages),
        tool_calls=len(direct),
        failed_tool_calls=direct.count(Outcome.ERROR),
        nonzero_exits=direct.count(Outcome.NONZERO),
        nested_tool_calls=len(nested) - nested.count(Outcome.UNFINISHED),
        tokens=Usage(
            sum(usage.input for usage in usages),
            sum(usage.output for usage in usages),
            sum(usage.cache_read for usage in usages),
            sum(usage.cache_write for usage in usages),
        ),
    )
