"""Hide credentials and personal data. docs/redaction.md says what is hidden, and how."""

from narrator._redaction.cutting import common_start, one_line, outside_placeholder, shorten
from narrator._redaction.exposure import Exposed
from narrator._redaction.kinds import CREDENTIALS, PLACEHOLDER, Hidden, Kind, Known, Level
from narrator._redaction.lasting import LastingRedactor
from narrator._redaction.policy import Policy
from narrator._redaction.redacted import Redacted
from narrator._redaction.redactor import (
    Redactor,
    also_keep,
    exposed,
    for_another_document,
    hidden,
    hold,
    learn,
    learn_from_steps,
    protect,
    spare_name,
    unmatched,
)

__all__ = [
    "CREDENTIALS",
    "PLACEHOLDER",
    "Exposed",
    "Hidden",
    "Kind",
    "Known",
    "LastingRedactor",
    "Level",
    "Policy",
    "Redacted",
    "Redactor",
    "also_keep",
    "common_start",
    "exposed",
    "for_another_document",
    "hidden",
    "hold",
    "learn",
    "learn_from_steps",
    "one_line",
    "outside_placeholder",
    "protect",
    "shorten",
    "spare_name",
    "unmatched",
]
