"""A summary's statements, read once and held against the events."""

from dataclasses import replace

from narrator._report import Narration, Schema, Trace
from narrator._verify.claims import check_claims
from narrator._verify.passages import passages


def verified(narration: Narration, schema: Schema, trace: Trace) -> Narration:
    if narration.summary is None:
        return narration
    claims = check_claims(narration.summary, schema, trace)
    return replace(narration, claims=claims, passages=passages(narration.summary, claims))
