"""A session's facts, gathered from its steps and from those of its subagents."""

from collections import defaultdict
from typing import TypeVar, cast

from dsh_bridge.session import (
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
from narrator._facts.claims import judge_claims
from narrator._facts.model import Counts, Facts, Status, SubagentRun
from narrator._facts.timing import in_order_of_time, measure
from narrator._facts.work import follow_work
from narrator._refs import Ref

_S = TypeVar("_S", bound=Step)

_STOPPED = (Ending.ABORTED, Ending.INTERRUPTED, Ending.BLOCKED, Ending.MAX_TOKENS)


def establish_facts(session: Session, *, only_last_answer: bool = False) -> Facts:
    """Call this before redaction, which may change a command or a path beyond recognition.

    To judge the claims of every answer is about a fifth of the work.
    """
    by_type: dict[type[Step], list[tuple[Ref, Step]]] = defaultdict(list)
    steps = list(in_order_of_time(session))
    for entry in steps:
        by_type[type(entry[1])].append(entry)

    def every(kind: type[_S]) -> list[tuple[Ref, _S]]:
        return cast("list[tuple[Ref, _S]]", by_type[kind])

    calls = every(ToolCall)
    done = follow_work(session, steps)
    # The ledger is quickest when it is asked in order of time, so the claims come first.
    claims = tuple(judge_claims(session, steps, done, only_last_answer))
    work = done.ledger.status()
    edges = (step for step in reversed(session.steps) if isinstance(step, TurnStart | TurnEnd))
    running = session.running and isinstance(next(edges, None), TurnStart)
    unfinished = None if running else _unfinished_turn(session)
    status, status_refs = (Status.INTERRUPTED, (unfinished,)) if unfinished else work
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
        work_status=work[0],
        work_status_refs=work[1],
        counts=counts,
        cache_hit_rate=tokens.cache_read / tokens.prompt if tokens.prompt else None,
        models=tuple(dict.fromkeys(reply.model for _, reply in every(Reply) if reply.model)),
        started_at=timing.started_at,
        ended_at=timing.ended_at,
        active_ms=timing.active_ms,
        idle_ms=timing.idle_ms,
        turns=timing.turns,
        files=done.files,
        files_elsewhere=done.files_elsewhere,
        files_unlisted=done.files_unlisted,
        commands=tuple(ref for ref, call in calls if call.kind is ToolKind.SHELL),
        failures=done.failures,
        checks=done.ledger.checks(),
        episodes=done.ledger.episodes(),
        commits=done.commits,
        effects=done.effects,
        agent_claims=claims,
        refusals=done.refusals,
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
