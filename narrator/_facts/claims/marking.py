"""Where the claims stand in an answer that has since been redacted."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from narrator._facts.claims.reading import Assertion, read_claims
from narrator._facts.model import AgentClaim, Topic


class ClaimMark(NamedTuple):
    """A claim and its stretch of the answer, which is empty if redaction took its words."""

    claim: AgentClaim
    start: int
    end: int
    quote: str  # that stretch, without the marks of emphasis


def mark_claims(answer: str, claims: Iterable[AgentClaim]) -> list[ClaimMark]:
    """For the claims of this one answer, in their order. Stretches may overlap.

    Only the text given is quoted, so a quote is as safe as that is.
    """
    found: dict[Topic, list[Assertion]] = defaultdict(list)
    for assertion in read_claims(answer):
        found[assertion.topic].append(assertion)
    marks = []
    for claim in claims:
        topic, ordinal, total = claim.place
        start, end = found[topic][ordinal][:2] if len(found[topic]) == total else (0, 0)
        marks.append(ClaimMark(claim, start, end, answer[start:end].replace("**", "")))
    return marks
