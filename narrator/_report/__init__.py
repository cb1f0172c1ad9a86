"""What a report is made of, and which part of a session it tells."""

from narrator._facts.model import Facts, Status
from narrator._report.attention import Attention, Concern
from narrator._report.handoffs import latest_handoff, note_handoff
from narrator._report.labels import status_label, what_was_hidden
from narrator._report.model import (
    Basis,
    Claim,
    Narration,
    Place,
    Reading,
    Report,
    Schema,
    Span,
    Stretch,
    SummaryStatus,
    Trace,
    Verdict,
)

__all__ = [
    "Attention",
    "Basis",
    "Claim",
    "Concern",
    "Facts",
    "Narration",
    "Place",
    "Reading",
    "Report",
    "Schema",
    "Span",
    "Status",
    "Stretch",
    "SummaryStatus",
    "Trace",
    "Verdict",
    "latest_handoff",
    "note_handoff",
    "status_label",
    "what_was_hidden",
]
