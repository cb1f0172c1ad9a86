"""Holding each statement of the account against the sessions that it cites."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dsh_bridge.session import Reply
from narrator._digest.model import Digest, DigestSession
from narrator._facts.claims import read_claims
from narrator._facts.model import Status, Topic
from narrator._refs import Ref, cited
from narrator._report import Claim, Narration, Verdict
from narrator._verify.details import details
from narrator._verify.evidence import Evidence
from narrator._verify.passages import passages
from narrator._verify.sentences import Statement, statements


def checked(
    narration: Narration, schema: Mapping[str, Any], entries: Mapping[int, str], digest: Digest
) -> Narration:
    """`entries` are what the model was told: of the totals under 0, and of each session."""
    evidence = {
        Ref(0, number): Evidence(Reply(seq=number, time=0, turn=0, text=text))
        for number, text in entries.items()
    }
    claims = tuple(_check(each, evidence, digest) for each in statements(narration.summary, schema))
    return replace(narration, claims=claims, passages=passages(narration.summary, claims))


def _check(statement: Statement, evidence: Mapping[Ref, Evidence], digest: Digest) -> Claim:
    refs = cited(statement.text)
    if not refs:
        return Claim(*statement, refs, Verdict.UNCITED)
    if missing := tuple(f"#{ref}" for ref in refs if ref not in evidence):
        return Claim(*statement, refs, Verdict.BAD_CITATION, missing)
    # What is said on the strength of the totals alone is said of every session.
    numbers = [ref.seq for ref in refs if ref.seq] or range(1, len(digest.sessions) + 1)
    topics = [claim.topic for claim in read_claims(statement.text)]
    if not any(ref.seq for ref in refs):
        topics = [topic for topic in topics if topic.is_check]
    if against := tuple(
        Ref(0, n) for n in numbers if not all(_shows(digest.sessions[n - 1], t) for t in topics)
    ):
        return Claim(*statement, refs, Verdict.CONTRADICTED, against=against)
    unsupported = dict.fromkeys(
        detail.text
        for detail in details(statement.text)
        if not any(evidence[ref].shows(detail) for ref in refs)
    )
    verdict = Verdict.MISMATCH if unsupported else Verdict.MATCHED
    return Claim(*statement, refs, verdict, tuple(unsupported))


def _shows(session: DigestSession, success: Topic) -> bool:
    if success.is_check:
        return session.work_status is Status.PASSED
    return session.pushed if success is Topic.PUSH else bool(session.commits)
