"""The JSON report. schemas/report.json describes it, and every key here is a lasting promise."""

from collections.abc import Iterable, Iterator
from typing import Any

from dsh_bridge import session as log
from narrator._facts.claims import ClaimMark
from narrator._facts.model import Check, Counts, Effect, Facts, FileChange
from narrator._redaction.cutting import shorten
from narrator._refs import Ref
from narrator._render.index import ReportIndex
from narrator._report import Claim, Reading

Json = dict[str, Any]

_WORDS_LIMIT = 20_000
_ROUTINE_LIMIT = 2_000
_QUOTE_LIMIT = 300
_ROUTINE_KINDS = {"tool-call", "tool-result", "context"}


def build_document(source: ReportIndex) -> Json:
    narration = source.narration
    own: list[Json] = []
    delegated: list[Json] = []
    for ref in source.steps if source.report.full else source.cited:
        for step in _steps(source, ref):
            if ref.agent:
                delegated.append({"agent": ref.agent, **step})
            else:
                own.append(step)
    return {
        "version": 1,
        "meta": _meta(source),
        "status": narration.status.value,
        "summary": None if narration.summary is None else dict(narration.summary),
        "rawOutput": narration.raw_output,
        "errors": list(narration.errors),
        "facts": _facts(source, source.facts),
        "claims": [_claim(claim) for claim in narration.claims],
        "steps": own,
        "subagentSteps": delegated,
    }


def _meta(source: ReportIndex) -> Json:
    report, session, narration = source.report, source.session, source.narration
    return {
        "sessionId": session.id,
        "agent": session.agent,
        "title": session.title,
        "startedAt": source.facts.started_at,
        "endedAt": source.facts.ended_at,
        "eventCount": session.event_count,
        "droppedEvents": session.unknown_events,
        "truncated": any(reading is not Reading.FULL for _, reading in narration.reading),
        "schemaName": source.schema.name,
        "lang": report.lang,
        "redactLevel": report.level.value,
        "generatedAt": round(report.generated_at.timestamp() * 1000),
        "detail": "full" if report.full else "brief",
        "selectedTurns": list(report.selected_turns),
        "torn": session.torn,
        **_present(
            running=source.facts.running,
            inheritedTurns=sorted(source.inherited_turns),
            renumbered=any(each.renumbered for each in source.sessions),
            cutShort=any(each.cut_short for each in source.sessions),
            skippedLines=sum(each.skipped_lines for each in source.sessions),
        ),
        "hidden": [{"kind": hidden.kind.value, "count": hidden.count} for hidden in report.hidden],
        "narration": {
            "model": narration.model,
            "requests": narration.requests,
            "cachedParts": narration.cached_parts,
            "tokens": _tokens(narration.usage),
            "turnsRead": {
                kind.value: [turn for turn, reading in narration.reading if reading is kind]
                for kind in Reading
            },
        },
    }


def _present(**values: object) -> Json:
    """Keys for what few sessions have are left out of the others' reports."""
    return {key: value for key, value in values.items() if value}


def _facts(source: ReportIndex, facts: Facts) -> Json:
    return {
        **_counts(facts.counts),
        "closingStatus": facts.status.value,
        "closingEvents": _events(facts.status_refs),
        "workStatus": facts.work_status.value,
        "workEvents": _events(facts.work_status_refs),
        "activeMs": facts.active_ms,
        "idleMs": facts.idle_ms,
        "cacheHitRate": facts.cache_hit_rate,
        "models": list(facts.models),
        "filesChanged": [_file(file) for file in facts.files],
        "filesElsewhere": [_file(file) for file in facts.files_elsewhere],
        "filesIncomplete": [_call(source, ref) for ref in facts.files_unlisted],
        "checks": [_check(source, check) for check in facts.checks],
        "episodes": [
            {
                "failure": _event(episode.failure.ref),
                "attempts": _events(episode.attempts),
                "fix": _event(episode.fix.ref) if episode.fix else None,
            }
            for episode in facts.episodes
        ],
        "commits": [
            {
                "hash": commit.hash,
                "subject": commit.subject,
                "pushed": commit.pushed,
                "event": _event(commit.ref),
            }
            for commit in facts.commits
        ],
        "attention": [
            {"kind": item.kind.value, "events": _events(item.refs)}
            for item in source.report.attention
        ],
        "agentClaims": [_agent_claim(mark) for ref in source.claims for mark in source.marks(ref)],
        "effects": [_effect(source, effect) for effect in facts.effects],
        "exposed": [
            {
                "name": credential.name,
                "kind": credential.kind.value,
                "placeholder": credential.placeholder,
                "event": _event(credential.event),
            }
            for credential in source.report.exposed
        ],
        "failures": _events(facts.failures),
        "refusals": _events(facts.refusals),
        "retries": _events(facts.retries),
        "turnErrors": _events(facts.errors),
        "interruptions": _events(facts.interruptions),
        "compactions": _events(facts.compactions),
        "todos": [{"text": todo.text, "done": todo.done} for todo in facts.todos],
        "subagents": [
            {
                "sessionId": run.session_id,
                "label": run.label,
                "agent": _agent_number(source.steps.get(run.ref)),
                "event": _event(run.ref),
                "counts": _counts(run.counts) if run.counts else None,
            }
            for run in facts.subagents
        ],
    }


def _agent_number(step: log.Step | None) -> int | None:
    return step.session.number if isinstance(step, log.Subagent) and step.session else None


def _counts(counts: Counts) -> Json:
    return {
        "turns": counts.turns,
        "humanMessages": counts.human_messages,
        "modelCalls": counts.model_calls,
        "toolCalls": counts.tool_calls,
        "failedToolCalls": counts.failed_tool_calls,
        "nonzeroExits": counts.nonzero_exits,
        "nestedToolCalls": counts.nested_tool_calls,
        "tokens": _tokens(counts.tokens),
    }


def _tokens(usage: log.Usage) -> Json:
    return {
        "input": usage.input,
        "output": usage.output,
        "cacheRead": usage.cache_read,
        "cacheWrite": usage.cache_write,
    }


def _check(source: ReportIndex, check: Check) -> Json:
    return {
        "kind": check.kind.value,
        "runner": check.runner,
        "result": check.result.value,
        "passed": check.passed,
        "failed": check.failed,
        **_call(source, check.ref),
    }


def _agent_claim(mark: ClaimMark) -> Json:
    return {
        "quote": shorten(mark.quote, _QUOTE_LIMIT),
        "about": mark.claim.about.value,
        "verdict": mark.claim.verdict.value,
        "inconclusive": mark.claim.inconclusive,
        "last": mark.claim.last,
        "event": _event(mark.claim.ref),
        "evidence": _events(mark.claim.evidence),
    }


def _file(file: FileChange) -> Json:
    return {
        "path": file.path,
        "change": file.change.value,
        "by": file.by.value,
        "added": file.added,
        "removed": file.removed,
        "counted": file.counted,
        "events": _events(file.refs),
    }


def _effect(source: ReportIndex, effect: Effect) -> Json:
    return {
        "kind": effect.kind.value,
        "result": effect.result.value,
        "rule": effect.rule,
        "paths": list(effect.paths),
        "ownWork": effect.own_work,
        "refusal": _event(effect.refusal) if effect.refusal else None,
        **_call(source, effect.ref),
    }


def _call(source: ReportIndex, ref: Ref) -> Json:
    """A tool that takes no command or path is given by its name."""
    call = source.steps.get(ref)
    if not isinstance(call, log.ToolCall):
        return {"command": "", "callId": "", "event": _event(ref)}
    command = shorten(call.subject or call.name, _ROUTINE_LIMIT)
    return {"command": command, "callId": call.call_id, "event": _event(ref)}


def _claim(claim: Claim) -> Json:
    return {
        "text": claim.text,
        "cites": [ref.seq for ref in claim.cites if not ref.agent],
        "subagentCites": _events(ref for ref in claim.cites if ref.agent),
        "check": claim.verdict.value,
        "basis": claim.basis.value,
        "path": list(claim.path),
        "unsupported": list(claim.unsupported),
        "against": _events(claim.against),
    }


def _event(ref: Ref) -> Json:
    return {"agent": ref.agent, "seq": ref.seq}


def _events(refs: Iterable[Ref]) -> list[Json]:
    return [_event(ref) for ref in refs]


def _steps(source: ReportIndex, ref: Ref) -> Iterator[Json]:
    step = source.steps[ref]
    marks = _present(
        inherited=source.origin(ref).seq < source.session.own_from, rewound=step.rewound
    )
    for entry in _entries(step):
        whole = entry["text"]
        routine = entry["kind"] in _ROUTINE_KINDS and ref not in source.cited
        limit = _ROUTINE_LIMIT if routine else _WORDS_LIMIT
        text = shorten(whole, limit, source.cited.get(ref, ()))
        cut = {} if text == whole else {"text": text, "truncated": True}
        yield {"seq": step.seq, "turn": step.turn, **entry, **cut, **marks}


def _entries(step: log.Step) -> Iterator[Json]:
    if not isinstance(step, log.ToolCall):
        kind, text = _kind_and_text(step)
        yield {"kind": kind, "text": text}
        return
    yield {"kind": "tool-call", "text": f"{step.name}: {step.subject or step.arguments}"}
    if step.result_seq is not None:
        yield {
            "seq": step.result_seq,
            "kind": "tool-result",
            "text": step.output,
            "call": step.seq,
            "outcome": step.outcome.value,
            "exitCode": step.exit_code,
        }


def _kind_and_text(step: log.Step) -> tuple[str, str]:  # noqa: C901 (one case a kind of step)
    match step:
        case log.Message():
            return step.speaker.value, step.text
        case log.Reply():
            return "assistant", step.text
        case log.TurnStart():
            return "boundary", f"turn {step.turn} started"
        case log.TurnEnd():
            return "boundary", f"turn {step.turn} ended: {step.ending} {step.error}".rstrip()
        case log.FailedRequest():
            return "failed-request", step.error
        case log.TodoList():
            return "note", "\n".join(f"[{'x' if t.done else ' '}] {t.text}" for t in step.todos)
        case log.Approval():
            answer = "refused" if step.refused else "asked"
            return "approval", f"{answer}: {step.tool} {step.reason}".rstrip()
        case log.SlashCommand():
            return "command", f"{step.typed}\n{step.reply}".rstrip()
        case log.Compaction():
            return "compaction", step.summary
        case log.Subagent():
            return "subagent", step.label
    raise TypeError(type(step).__name__)
