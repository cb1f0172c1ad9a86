"""The digest as JSON. `schemas/digest.json` describes it."""

from collections import Counter
from typing import Any

from dsh_bridge.session import Usage
from narrator._digest.model import Digest, DigestSession, Share
from narrator._digest.totals import Subtotal, add_up

Json = dict[str, Any]

_COUNTS = {
    "turns": "turns",
    "humanMessages": "human_messages",
    "modelCalls": "model_calls",
    "toolCalls": "tool_calls",
    "failedToolCalls": "failed_tool_calls",
}


def build_document(digest: Digest) -> Json:
    sessions, totals = digest.sessions, add_up(digest.sessions)
    return {
        "version": 1,
        "meta": {
            "generatedAt": round(digest.generated_at.timestamp() * 1000),
            "since": digest.since and round(digest.since.timestamp() * 1000),
            "until": digest.until and round(digest.until.timestamp() * 1000),
            "project": digest.contents.value.project or None,
            "lang": digest.lang,
            "redactLevel": digest.level,
            "hidden": {item.kind: item.count for item in digest.hidden},
            "errors": digest.narration.value.errors,
        },
        "totals": {
            "sessions": len(sessions),
            "needAttention": len(digest.needing_attention),
            "statuses": Counter(session.status for session in sessions),
            **{k: sum(getattr(s.counts, name) for s in sessions) for k, name in _COUNTS.items()},
            **_share(totals.whole),
            "subagentTokens": _tokens(totals.subagent_tokens),
            "compactionTokens": _tokens(totals.compaction_tokens),
            "filesChanged": totals.file_count,
            **{f"by{by.title()}": [_group(by, g) for g in each] for by, each in totals.by.items()},
            "filesChangedMost": [
                {"path": file.text, "project": file.project, "sessions": file.sessions}
                for file in totals.files
            ],
            "recurringFailures": [
                {"command": failure.text, "times": failure.times, "sessions": failure.sessions}
                for failure in totals.failures
            ],
        },
        "account": _account(digest),
        "sessions": [_session(number, session) for number, session in enumerate(sessions, 1)],
        "unreadable": [{"sessionId": log.id, "cause": log.cause} for log in digest.unreadable],
    }


def _session(number: int, session: DigestSession) -> Json:
    return {
        "number": number,
        "sessionId": session.id,
        "agent": session.agent,
        "title": session.title,
        "project": session.project,
        "closingStatus": session.status,
        "workStatus": session.work_status,
        "running": session.running,
        "proof": session.screen.proof,
        "attention": [
            {"kind": item.kind, "events": [ref._asdict() for ref in item.refs], "text": item.text}
            for item in session.attention
        ],
        "notices": session.screen.notices,
        "startedAt": session.started_at or None,
        "endedAt": session.ended_at or None,
        **{key: getattr(session.counts, name) for key, name in _COUNTS.items()},
        **_share(session.whole),
        "subagentTokens": _tokens(sum((used for _, used in session.subagents), Usage())),
        "compactionTokens": _tokens(session.compaction_tokens),
        "filesChanged": len(session.files),
    }


def _account(digest: Digest) -> Json | None:
    narration = digest.narration.value
    if narration.summary is None:
        return None
    claims = [
        {
            "section": claim.path[0],
            "text": claim.text,
            "cites": [ref.seq for ref in claim.cites if not ref.agent],
            "verdict": claim.verdict,
            "unsupported": claim.unsupported,
        }
        for claim in narration.claims
    ]
    return {
        "model": narration.model,
        "sessionsRead": digest.sessions_read,
        "claims": claims,
        "silentOn": narration.silent_on,
    }


def _group(by: str, group: Subtotal) -> Json:
    """Time and commits are no one model's."""
    work = {"tokens": _tokens(group.share.tokens)} if by == "model" else _share(group.share)
    return {"name": group.name, "sessions": group.sessions, "needAttention": group.attention} | work


def _share(share: Share) -> Json:
    return {"activeMs": share.active_ms, "commits": share.commits, "tokens": _tokens(share.tokens)}


def _tokens(usage: Usage) -> Json:
    return {
        "input": usage.input,
        "output": usage.output,
        "cacheRead": usage.cache_read,
        "cacheWrite": usage.cache_write,
    }
