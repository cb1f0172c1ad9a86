"""What a report is made of: the input of every renderer."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from dsh_bridge.session import Session, Usage
from narrator._facts.model import Facts
from narrator._redaction import Hidden, Level, Redacted
from narrator._refs import Ref


@dataclass(frozen=True, slots=True)
class Trace:
    session: Session
    facts: Facts


@dataclass(frozen=True, slots=True)
class Schema:
    """The shape that a summary was asked for."""

    name: str
    document: Mapping[str, Any]
    built_in: bool


class SummaryStatus(StrEnum):
    OK = "ok"
    NO_LLM = "no-llm"  # not asked for, or the model could not be reached
    VALIDATION_FAILED = "validation-failed"


class Verdict(StrEnum):
    MATCHED = "matched"  # its details are in the cited events, which does not prove it true
    UNCITED = "uncited"
    BAD_CITATION = "bad-citation"
    MISMATCH = "mismatch"
    CONTRADICTED = "contradicted"


@dataclass(frozen=True, slots=True)
class Claim:
    """One sentence or list item of the summary."""

    path: tuple[str | int, ...]  # where its string is in the summary
    start: int
    text: str  # the string's characters from `start` on, citations included
    cites: tuple[Ref, ...]
    verdict: Verdict
    unsupported: tuple[str, ...] = ()  # the details, or citations, that were not found
    against: tuple[Ref, ...] = ()  # the events that contradict it


class Reading(StrEnum):
    """How much of a turn the model was given."""

    FULL = "full"
    BRIEF = "brief"
    NONE = "none"


@dataclass(frozen=True, slots=True, kw_only=True)
class Narration:
    """The model's part of a report."""

    status: SummaryStatus
    summary: Mapping[str, Any] | None = None  # None unless the status is OK
    claims: tuple[Claim, ...] = ()
    raw_output: str = ""  # the last answer, if none was valid
    errors: tuple[str, ...] = ()  # in the report's language; failed parts are among them
    model: str = ""  # empty if no model was asked
    reading: tuple[tuple[int, Reading], ...] = ()  # by turn number
    requests: int = 0  # really made, retries included
    cached_parts: int = 0
    usage: Usage = Usage()


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    trace: Redacted[Trace]
    narration: Redacted[Narration]
    schema: Redacted[Schema]
    hidden: tuple[Hidden, ...]
    level: Level
    lang: str
    full: bool  # with the timeline, or brief
    selected_turns: tuple[int, ...]  # empty unless the user narrowed the report
    generated_at: datetime  # in the user's time zone
