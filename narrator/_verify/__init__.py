"""A summary's statements, read once and held against the events."""

from dataclasses import replace

from narrator._report import Narration, Schema, Trace
from narrator._verify.claims import check_claims
from narrator._verify.passages import passages
from narrator._verify.record import Happenings
from narrator._verify.silence import silent_on


def verified(narration: Narration, schema: Schema, trace: Trace) -> Narration:
    if narration.summary is None:
        return narration
    record = Happenings(trace)
    claims = check_claims(narration.summary, schema, record)
    return replace(
        narration,
        claims=claims,
        passages=passages(narration.summary, claims),
        silent_on=silent_on(claims, record),
    )
