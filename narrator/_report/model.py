"""What a report is made of: the input of every renderer."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from dsh_bridge.session import Message, Session, SlashCommand, Speaker, Step, TurnStart, Usage
from narrator._errors import PHRASES
from narrator._facts.model import Facts
from narrator._redaction import Exposed, Hidden, Level, Redacted, Redactor, one_line
from narrator._refs import Ref
from narrator._report.attention import Attention, attention

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value in a summary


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


class Basis(StrEnum):
    """What a statement rests on. Of several, the first here is given."""

    TOOL = "tool"  # a call's result, or something else that the host recorded
    PERSON = "person"
    AGENT = "agent"  # nothing but its own word
    FACTS = "facts"  # it cites no event


@dataclass(frozen=True, slots=True)
class Claim:
    """One sentence or list item of the summary."""

    path: Place  # of its string
    start: int
    text: str  # the string's characters from `start` on, citations included
    cites: tuple[Ref, ...]
    verdict: Verdict
    unsupported: tuple[str, ...] = ()  # the details, or citations, that were not found
    against: tuple[Ref, ...] = ()  # the events that show otherwise
    clues: tuple[str, ...] = ()  # what a reader will look for in those that it cites
    basis: Basis = Basis.FACTS


class Span(NamedTuple):
    kind: str  # text, code or citation
    text: str
    ref: Ref | None = None


class Stretch(NamedTuple):
    """Part of one of the summary's strings: a claim that gets a mark, or what lies between two."""

    spans: tuple[Span, ...]
    flagged: Claim | None = None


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
    passages: Mapping[Place, tuple[Stretch, ...]] = field(default_factory=dict)
    silent_on: tuple[
        int, ...
    ] = ()  # serious items that it does not tell, as indexes in `attention`
    raw_output: str = ""  # the last answer, if none was valid
    errors: tuple[str, ...] = ()  # in the report's language; failed parts are among them
    model: str = ""  # empty if no model was asked
    reading: tuple[tuple[int, Reading], ...] = ()  # by turn number
    requests: int = 0  # really made, retries included
    cached_parts: int = 0
    usage: Usage = Usage()


@dataclass(frozen=True, kw_only=True)
class Report:
    """Every text in it is redacted. Only `redactor`, which a summary needs, knows what was."""

    trace: Redacted[Trace]
    narration: Redacted[Narration]
    schema: Redacted[Schema]
    hidden: tuple[Hidden, ...]
    exposed: tuple[Exposed, ...] = ()  # credentials that went to the session's model, in order
    unmatched: tuple[int, ...] = ()  # the positions, from 1, of terms to hide that occur nowhere
    level: Level
    lang: str
    detail: str  # `brief` has no timeline; `auto` is brief in Markdown, and else `full`
    selected_turns: tuple[int, ...]  # empty unless the user narrowed the report
    generated_at: datetime  # in the user's time zone
    redactor: Redactor = field(repr=False, compare=False)

    @property
    def session(self) -> Session:
        return self.trace.value.session

    @property
    def facts(self) -> Facts:
        return self.trace.value.facts

    @property
    def summary(self) -> Mapping[str, Any] | None:
        return self.narration.value.summary

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.narration.value.claims

    @property
    def errors(self) -> tuple[str, ...]:
        """What went wrong with the model."""
        return self.narration.value.errors

    @property
    def full(self) -> bool:
        return self.detail != "brief"

    @cached_property
    def attention(self) -> tuple[Attention, ...]:
        """The most serious first."""
        return attention(self.facts, self.exposed)

    @cached_property
    def title(self) -> str:
        """As one plain line."""
        written = self.narration.value.passages.get(("title",), ())
        words = (span.text for part in written for span in part.spans if span.kind != "citation")
        titles = ["".join(words), self.session.title]
        if self.full or self.summary is None:
            titles.append(next((prompt.text for prompt in prompts(self.session.steps)), ""))
        lines = (" ".join(one_line(title).replace("`", "").split()) for title in titles)
        return next(filter(None, lines), PHRASES(self.lang)("report.name"))


def prompts(steps: Iterable[Step]) -> Iterator[Message]:
    """What a person, or a subagent's parent, asked for. A `/goal` goes with the turn it starts."""
    goal: SlashCommand | None = None
    for step in steps:
        if isinstance(step, Message) and step.speaker in (Speaker.USER, Speaker.PARENT):
            yield step
        elif isinstance(step, SlashCommand) and step.goal:
            goal = step
        elif isinstance(step, TurnStart) and goal:
            yield Message(
                seq=goal.seq, time=goal.time, turn=step.turn, speaker=Speaker.USER, text=goal.goal
            )
            goal = None
