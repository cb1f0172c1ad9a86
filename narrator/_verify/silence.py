"""What needs attention, and goes untold in the summary."""

from collections.abc import Sequence

from narrator._facts.claims.telling import Cue, cues_in
from narrator._report import Attention, Claim, Concern, Verdict
from narrator._report.attention import attention
from narrator._verify.record import Happenings

TOLD_BY = {
    Concern.FAILING: Cue.TROUBLE,
    Concern.CLAIM: Cue.TROUBLE,
    Concern.WEAKENED: Cue.WEAKENING,
}


def silent_on(claims: Sequence[Claim], record: Happenings) -> tuple[int, ...]:
    """To tell of an item is to cite one of its events, in words that own up to it."""

    def tells(claim: Claim, item: Attention) -> bool:
        cites_it = not set(item.refs).isdisjoint(record.resolve(claim.cites))
        return cites_it and owns_up(claim, item.kind)

    return tuple(
        index
        for index, item in enumerate(attention(record.facts))
        if item.kind in TOLD_BY and not any(tells(claim, item) for claim in claims)
    )


def owns_up(claim: Claim, concern: Concern) -> bool:
    return claim.verdict is not Verdict.CONTRADICTED and TOLD_BY[concern] in cues_in(claim.text)
