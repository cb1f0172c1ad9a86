"""The little that a digest keeps of one session's report."""

import re
from collections import Counter, defaultdict
from datetime import date

from dsh_bridge.session import (
    Compaction,
    FailedRequest,
    Reply,
    ToolCall,
    ToolKind,
    TurnStart,
    Usage,
)
from narrator._digest.model import DigestSession, Item, Share
from narrator._facts.model import Commit, Status
from narrator._redaction import one_line, outside_placeholder
from narrator._refs import Ref
from narrator._render.index import ReportIndex
from narrator._render.overview import overview
from narrator._report import Report
from narrator._verify.standing import standing_of

# How much of its output was wanted does not make it another command.
_TRIMMING = re.compile(r"(?: 2>&1| ?\| ?(?:head|tail)(?: -n)?(?: -?\d+)?){1,4}$")


def outline(report: Report) -> DigestSession:
    source, facts, session = ReportIndex(report), report.facts, report.session
    screen = overview(report)

    def is_own(ref: Ref) -> bool:
        return source.origin(ref).seq >= session.own_from

    own = {ref: step for ref, step in source.steps.items() if is_own(ref)}
    commits = [commit for commit in facts.commits if commit.ref in own]
    days: dict[date | None, Share] = defaultdict(Share)
    models: dict[str, Usage] = defaultdict(Usage)
    model = next(iter(facts.models), "")
    for ref, step in own.items():
        if not ref.agent and isinstance(step, Reply | FailedRequest):
            # A request that failed names no model.
            model = (isinstance(step, Reply) and step.model) or model
            models[one_line(model, 80)] += step.usage
            days[day_of(step.time)] += Share(tokens=step.usage)
    for turn in facts.turns:
        if not turn.inherited:
            days[day_of(turn.started_at)] += Share(active_ms=turn.active_ms)
    for commit in commits:
        days[day_of(own[commit.ref].time)] += Share(commits=1)
    failed = Counter(
        _TRIMMING.sub("", one_line(call.subject, 160))
        for call in map(own.get, facts.failures)
        if isinstance(call, ToolCall) and call.kind is ToolKind.SHELL and not call.refusal
    )
    changed = ((file.path, sum(map(is_own, file.refs))) for file in facts.files)
    return DigestSession(
        id=one_line(session.id),
        agent=one_line(session.agent, 40),
        title=one_line(report.title, 120),
        project=one_line(session.cwd, 1000),
        status=facts.status,
        standing=standing_of(report),
        running=facts.running,
        open_ended=facts.status is Status.INTERRUPTED
        and isinstance(source.steps.get(facts.status_refs[0]), TurnStart),
        screen=screen,
        attention=tuple(
            Item(item.kind, item.refs, line)
            for item, line in zip(report.attention, screen.attention, strict=True)
        ),
        started_at=facts.started_at,
        ended_at=facts.ended_at,
        counts=facts.counts,
        days=tuple(days.items()),
        models=tuple(models.items()),
        subagents=tuple(
            (run.session_id, run.counts.tokens)
            for run in facts.subagents
            if run.counts and run.ref in own
        ),
        compaction_tokens=sum(
            (step.usage for step in own.values() if isinstance(step, Compaction)), Usage()
        ),
        files=tuple((one_line(path, 1000), times) for path, times in changed if times),
        commits=tuple(map(_line, commits)),
        failures=tuple(failed.items()),
    )


def _line(commit: Commit) -> str:
    short_hash = commit.hash[: outside_placeholder(commit.hash, 7)]
    return f"{short_hash} {one_line(commit.subject, 100)}".strip()


def day_of(ms: int) -> date | None:
    """In the user's zone. None for a log without times."""
    try:
        return date.fromtimestamp(ms / 1000) if ms > 0 else None
    except (OverflowError, OSError, ValueError):
        return None
