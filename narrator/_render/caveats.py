"""What a reader must know to judge a report: what is missing from it, and how it was made."""

from itertools import groupby
from typing import NamedTuple

from dsh_bridge.session import ToolCall
from narrator._redaction import Level
from narrator._redaction.cutting import one_line
from narrator._render.index import ReportIndex
from narrator._render.timeline import Timeline
from narrator._report import Reading, SummaryStatus, Verdict
from narrator._report.labels import kind_label

_AGENT_NAMES = {"dsh": "", "claude-code": "Claude Code", "codex": "Codex"}  # dsh goes unsaid


class Notice(NamedTuple):
    tone: str
    text: str
    details: tuple[str, ...] = ()


def notices(source: ReportIndex) -> list[Notice]:
    """What belongs above the summary."""
    report, narration, say = source.report, source.narration, source.say
    found = []
    if report.level is Level.OFF:
        found.append(Notice("bad", say("notice.unredacted")))
    errors = tuple(one_line(error, 600) for error in narration.errors)
    if errors or narration.status is SummaryStatus.VALIDATION_FAILED:
        found.append(Notice("warn", say(f"notice.{narration.status}"), errors))
    if report.selected_turns:
        turns = _ranges(source, report.selected_turns)
        found.append(
            Notice("plain", say("notice.turns", turns=turns, count=len(report.selected_turns)))
        )
    if inherited := tuple(source.inherited_turns):
        text = say("notice.inherited", turns=_ranges(source, inherited), count=len(inherited))
        found.append(Notice("plain", text))
    calls = (step for step in source.session.steps if isinstance(step, ToolCall))
    if rewound := tuple({call.turn for call in calls if call.rewound}):
        text = say("notice.rewound", turns=_ranges(source, rewound), count=len(rewound))
        found.append(Notice("plain", text))
    return [*found, *_about_the_log(source)]


def _about_the_log(source: ReportIndex) -> list[Notice]:
    say, found = source.say, []
    if skipped := sum(session.skipped_lines for session in source.sessions):
        found.append(Notice("plain", say("notice.skipped", count=skipped)))
    if any(session.renumbered for session in source.sessions):
        found.append(Notice("plain", say("notice.renumbered")))
    if source.facts.running:
        found.append(Notice("warn", say("notice.running")))
    if any(session.torn for session in source.sessions):
        found.append(Notice("plain", say("notice.torn")))
    if any(session.cut_short for session in source.sessions):
        found.append(Notice("warn", say("notice.continued")))
    if missing := sum(run.counts is None for run in source.facts.subagents):
        found.append(Notice("plain", say("notice.missing", count=missing)))
    return found


def byline(source: ReportIndex) -> str:
    """Who wrote the summary, and how far it was checked."""
    narration, say = source.narration, source.say
    if narration.summary is None:
        return say("byline.outline")
    flagged = sum(claim.verdict is not Verdict.MATCHED for claim in narration.claims)
    model = one_line(narration.model)
    sentences = [say("byline.model" if model else "byline.some_model", model=model)]
    if narration.claims:
        key = "byline.flagged" if flagged else "byline.clean"
        sentences += [say(key, flagged=flagged, total=len(narration.claims)), say("byline.limit")]
    return say("space").join(sentences)


def colophon(source: ReportIndex, timeline: Timeline | None) -> list[tuple[str, str]]:
    """The footer's labelled lines."""
    say = source.say
    shortened = say(f"shortened.{timeline.level if timeline else 'brief'}")
    generated = source.clock(round(source.report.generated_at.timestamp() * 1000))
    lines = {
        "hidden": _hidden(source),
        "shortened": say("space").join([shortened, say("shortened.mark")]),
        "model": _narrator(source),
        "read": _reading(source),
        "session": _session(source),
        "generated": f"{generated} {source.zone} · dsh-trace-narrator",
    }
    return [(say(f"about.{name}"), text) for name, text in lines.items() if text]


def dateline(source: ReportIndex) -> str:
    began = source.clock(source.facts.started_at)
    agent = source.session.agent
    name = _AGENT_NAMES.get(agent, one_line(agent, 40))
    return " · ".join(filter(None, [name, began and f"{began} {source.zone}"]))


def _hidden(source: ReportIndex) -> str:
    report, say = source.report, source.say
    if report.level is Level.OFF:
        return say("hidden.off")
    kinds = [f"{kind_label(hidden.kind, source.t)} ×{hidden.count}" for hidden in report.hidden]
    key = "hidden.some" if kinds else "hidden.none"
    return say(key, level=report.level, kinds=say("comma").join(kinds))


def _narrator(source: ReportIndex) -> str:
    narration, say = source.narration, source.say
    if not narration.model:
        return say("model.none")
    usage = narration.usage
    parts = [one_line(narration.model), say("model.requests", count=narration.requests)]
    if usage.prompt or usage.output:
        parts.append(say("model.tokens", input=f"{usage.prompt:,}", output=f"{usage.output:,}"))
    if narration.cached_parts:
        parts.append(say("model.cached", count=narration.cached_parts))
    return " · ".join(parts)


def _reading(source: ReportIndex) -> str:
    parts = []
    for kind in Reading:
        if turns := tuple(turn for turn, reading in source.narration.reading if reading is kind):
            parts.append(source.say(f"read.{kind}", turns=_ranges(source, turns), count=len(turns)))
    return " · ".join(parts)


def _session(source: ReportIndex) -> str:
    session, facts, say = source.session, source.facts, source.say
    tokens = facts.counts.tokens
    parts = [
        one_line(session.id),
        say("comma").join(one_line(model) for model in facts.models[:10]),
        say("session.events", count=session.event_count),
    ]
    if unknown := sum(each.unknown_events for each in source.sessions):
        parts.append(say("session.unknown", count=unknown))
    if session.inherited_events:
        key = "session.inherited.left_out" if session.parent_id else "session.inherited"
        parts.append(say(key, count=session.inherited_events))
    if tokens.prompt or tokens.output:
        parts.append(say("model.tokens", input=f"{tokens.prompt:,}", output=f"{tokens.output:,}"))
    if facts.idle_ms >= 60_000:
        parts.append(say("session.idle", time=source.t.duration(facts.idle_ms)))
    return " · ".join(filter(None, parts))


def _ranges(source: ReportIndex, numbers: tuple[int, ...]) -> str:
    """Such as `1–3, 5`."""
    runs = (
        [number for _, number in run]
        for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    )
    return source.say("comma").join(
        f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs
    )
