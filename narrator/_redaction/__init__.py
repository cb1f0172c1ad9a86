"""Hide credentials and personal data. docs/redaction.md says what is hidden, and how."""

from narrator._redaction.cutting import common_start, one_line, outside_placeholder, shorten
from narrator._redaction.kinds import PLACEHOLDER, Hidden, Kind, Known, Level
from narrator._redaction.lasting import LastingRedactor
from narrator._redaction.policy import Policy
from narrator._redaction.redacted import Redacted
from narrator._redaction.redactor import (
    Redactor,
    also_keep,
    for_another_document,
    hidden,
    learn,
    protect,
    unmatched,
)

__all__ = [
    "PLACEHOLDER",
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
    "for_another_document",
    "hidden",
    "learn",
    "one_line",
    "outside_placeholder",
    "protect",
    "shorten",
    "unmatched",
]
