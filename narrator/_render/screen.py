"""The first screen: how the work stands, what needs attention, and the agent's word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dsh_bridge.kit import Translator
from dsh_bridge.session import Reply, ToolCall
from narrator._facts.model import AgentClaim, Backing, Facts, Status, Topic
from narrator._redaction import one_line, shorten
from narrator._refs import Ref
from narrator._render.effects import effect_entry
from narrator._render.entries import Entry, describe_fact
from narrator._render.index import ReportIndex
from narrator._report import Attention, Concern, status_label

_TONES = {Status.PASSED: "good", Status.FAILED: "bad"}
_TONES |= dict.fromkeys([Status.UNCHECKED, Status.UNCHANGED], "plain")
SERIOUS = (Concern.FAILING, Concern.CLAIM, Concern.WEAKENED)
_LAST_LINES = 4
_MOST_CREDENTIALS = 8
_QUOTE_LIMIT = 120


@dataclass(frozen=True, slots=True)
class Closing:
    label: str
    tone: str
    proof: list[Entry]


class Alert(NamedTuple):
    """One line of what needs attention."""

    text: str
    command: str
    ref: Ref
    section: str  # where it is shown, if its event is nowhere in the file
    tone: str


class JudgedQuote(NamedTuple):
    about: Topic
    quote: str
    verdict: str
    tone: str
    ref: Ref | None  # the event that shows it
    end: int  # where it ends in the answer


@dataclass(frozen=True, slots=True)
class LastAnswer:
    ref: Ref
    text: str  # empty in a brief report
    claims: list[JudgedQuote]


def headline(facts: Facts, t: Translator) -> tuple[str, str]:
    """The status in words, and its tone."""
    label, tone = status_label(facts.work_status, t), _TONES.get(facts.work_status, "warn")
    if facts.status is Status.INTERRUPTED:
        return f"{status_label(facts.status, t)} · {label}", "bad" if tone == "bad" else "warn"
    return label, tone


def closing(source: ReportIndex) -> Closing:
    facts = source.facts
    proof = [describe_fact(source, ref) for ref in facts.work_status_refs[-3:]]
    if facts.work_status is Status.RAN and source.report.full:
        for entry in proof:  # no runner has judged it, so the reader must
            if isinstance(call := source.steps[entry.ref], ToolCall):
                lines = call.printed[-2000:].strip().splitlines()[-_LAST_LINES:]
                entry.gist = shorten("\n".join(lines), 400)
    return Closing(*headline(facts, source.t), proof)


def alerts(source: ReportIndex) -> list[Alert]:
    return [
        Alert(*_worded(source, item), "bad" if item.kind in SERIOUS else "warn")
        for item in source.report.attention
    ]


def _worded(source: ReportIndex, item: Attention) -> tuple[str, str, Ref, str]:
    facts, say, ref = source.facts, source.say, item.refs[-1]
    if item.claim:
        (judged,) = _judged(source, [item.claim])
        return say("attention.claim", quote=judged.quote, verdict=judged.verdict), "", ref, "answer"
    if item.effects:
        entry = effect_entry(source, item.effects[-1])
        label = say("attention.unpushed") if item.kind is Concern.UNPUSHED else entry.label
        times = say("attention.times", count=len(item.effects)) if len(item.effects) > 1 else ""
        result = entry.note if item.kind is not Concern.UNPUSHED and entry.tone else ""
        notes = say("comma").join(filter(None, [times, result]))
        text = source.t("with-detail", text=label, detail=notes) if notes else label
        return text, entry.subject, ref, "effects"
    if item.kind is Concern.EXPOSED:
        exposed = source.report.exposed
        names = [one_line(each.name, 40) for each in exposed[:_MOST_CREDENTIALS]]
        if len(item.refs) > 1:  # one event is the line's own link
            names = [f"{name} #{each.event}" for name, each in zip(names, exposed, strict=False)]
        if more := len(exposed) - len(names):
            names.append(say("more", count=more))
        text = say("attention.exposed", count=len(exposed), names=say("comma").join(names))
        return text, "", item.refs[0], "attention"
    if item.kind is Concern.FAILING:
        return say("attention.failing", count=len(item.refs)), "", ref, "checks"
    if item.kind is Concern.UNTESTED:
        return say(f"attention.untested.{facts.work_status}"), "", ref, "changes"
    if ref == facts.todos_ref:
        return say("todos.open", count=sum(not todo.done for todo in facts.todos)), "", ref, "todos"
    stop = describe_fact(source, ref)
    return say("attention.stopped", turn=stop.label, how=stop.note), "", ref, "mishaps"


def last_answer(source: ReportIndex) -> LastAnswer | None:
    """None if there is nothing of it to show."""
    claims = [claim for claim in source.facts.agent_claims if claim.last]
    replies = (
        ref
        for ref, step in reversed(source.steps.items())
        if not ref.agent and isinstance(step, Reply) and step.text.strip()
    )
    ref = claims[0].ref if claims else next(replies, None)
    if ref is None or not (claims or source.report.full):
        return None
    reply = source.steps[ref]
    text = reply.text if source.report.full and isinstance(reply, Reply) else ""
    # One sentence can claim several things, which mostly have one verdict.
    judged = {(j.end, j.verdict): j for j in _judged(source, claims)}
    return LastAnswer(ref, text, list(judged.values()))


def _judged(source: ReportIndex, claims: Sequence[AgentClaim]) -> list[JudgedQuote]:
    marks = source.marks(claims[0].ref) if claims else ()
    judged = []
    for claim, _, end, quote in (mark for mark in marks if mark.claim in claims):
        tone = {Backing.BACKED: "good", Backing.CONTRADICTED: "bad"}.get(claim.verdict, "warn")
        judged.append(
            JudgedQuote(
                claim.about,
                one_line(quote.replace("`", ""), _QUOTE_LIMIT)
                or source.say(f"topic.{claim.about}"),
                source.verdict_on(claim),
                "plain" if claim.inconclusive else tone,
                claim.evidence[-1] if claim.evidence else None,
                end,
            )
        )
    return judged
