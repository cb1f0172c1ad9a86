"""What code established about the session, worded and picked for a reader."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dsh_bridge.session import Todo, ToolCall
from narrator._facts.model import Check, Episode, Result
from narrator._redaction.cutting import one_line
from narrator._refs import Ref
from narrator._render.effects import besides_commits, effect_entry
from narrator._render.entries import Entry, checks_note, describe, describe_fact, gist_of
from narrator._render.index import ReportIndex
from narrator._report.model import prompts

_MOST_ATTEMPTS = 12
_MOST_LINES = 50
_OUTLINE_TURNS = 9


class Figure(NamedTuple):
    label: str
    value: str
    detail: str = ""


class OutlineItem(NamedTuple):
    turn: int
    name: str
    prompt: str
    result: str
    skipped: int  # the turns left out just before this one


@dataclass(frozen=True, slots=True)
class Lines:
    """A headed list that shows its latest entries and counts the rest."""

    heading: str
    entries: list[Entry]
    left_out: int = 0
    verdict: str = ""
    tone: str = ""
    name: str = ""  # of its section, for links


def figures(source: ReportIndex) -> list[Figure]:
    """Outcome first, cost last."""
    facts, counts, say = source.facts, source.facts.counts, source.say

    def some(key: str, count: int) -> str:
        return say(key, count=count) if count else ""

    added = sum(file.added for file in facts.files)
    removed = sum(file.removed for file in facts.files)
    failed_checks = sum(check.result is Result.FAILED for check in facts.checks)
    active = source.t.duration(facts.active_ms) if facts.started_at else ""
    tokens = counts.tokens.prompt + counts.tokens.output
    rate = facts.cache_hit_rate
    shown = [
        Figure(
            say("figure.files"),
            f"{len(facts.files):,}",
            f"+{added:,} −{removed:,}" if any(file.counted for file in facts.files) else "",
        ),
        Figure(
            say("figure.checks"), f"{len(facts.checks):,}", some("figure.failed", failed_checks)
        ),
        Figure(say("commits"), f"{len(facts.commits):,}" if facts.commits else ""),
        Figure(say("figure.active"), active),
        Figure(say("figure.turns"), f"{counts.turns:,}"),
        Figure(
            say("figure.calls"),
            f"{counts.tool_calls:,}",
            some("figure.nested", counts.nested_tool_calls),
        ),
        Figure(say("subagents"), f"{len(facts.subagents):,}" if facts.subagents else ""),
        Figure(
            say("figure.tokens"),
            source.t.rounded(tokens) if tokens else "",
            say("figure.cached", share=f"{int(rate * 100)}%") if rate else "",
        ),
    ]
    return [figure for figure in shown if figure.value]


def outline(source: ReportIndex) -> list[OutlineItem]:
    """Stands in for the summary: how each turn's request began, and what came of it."""
    asked: dict[int, str] = {}
    for prompt in prompts(source.session.steps):
        asked.setdefault(prompt.turn, prompt.text or " ".join(prompt.attachments))
    paths: dict[int, dict[str, None]] = defaultdict(dict)
    for file in source.facts.files:
        for ref in file.refs:
            paths[source.turn_of(ref)][file.path] = None
    last_checks = {source.turn_of(ref): checks for ref, checks in source.checks.items()}

    # The first request, the last, and between them the turns that did the most.
    work = Counter({turn: 2 * len(files) + (turn in last_checks) for turn, files in paths.items()})
    work.update(source.turn_of(effect.ref) for effect in source.facts.effects)
    work.update(turn for turn in last_checks if turn not in paths)
    turns = list(asked)
    between = sorted(turns[1:-1], key=lambda turn: (work[turn], turn), reverse=True)
    kept = {*turns[:1], *between[: _OUTLINE_TURNS - 2], *turns[-1:]}
    items, skipped = [], 0
    for turn in turns:
        if turn in kept:
            result = _turn_result(source, list(paths[turn]), last_checks.get(turn))
            name, start = source.turn_name(turn), one_line(asked[turn], 160)
            items.append(OutlineItem(turn, name, start, result, skipped))
        skipped = 0 if turn in kept else skipped + 1
    return items


def _turn_result(source: ReportIndex, paths: list[str], checks: list[Check] | None) -> str:
    parts = []
    if len(paths) > 2:
        parts.append(source.say("outline.edited_many", count=len(paths)))
    elif paths:
        names = source.say("comma").join(one_line(path, 80) for path in paths)
        parts.append(source.say("outline.edited", files=names))
    if checks:
        parts.append(checks_note(source, checks, named=True))
    return " · ".join(parts)


def last_runs(source: ReportIndex) -> Lines:
    """Each check command once, with the result that it last gave, unless another cleared that."""
    latest: dict[str, Ref] = {}
    cleared = {
        ref
        for episode in source.facts.episodes
        if episode.fix
        for ref in (episode.failure.ref, *episode.attempts)
    }
    cleared -= {episode.failure.ref for episode in source.facts.episodes if not episode.fix}
    cleared -= {check.ref for check in source.facts.checks if check.result is Result.PASSED}
    for check in source.facts.checks:
        call = source.steps[check.ref]
        command = call.subject if isinstance(call, ToolCall) else ""
        latest.pop(command, None)
        latest[command] = check.ref
    return _latest(source, "checks.last", [ref for ref in latest.values() if ref not in cleared])


def episodes(source: ReportIndex, most: int) -> tuple[list[Lines], int]:
    """Those still failing and then the fixed, latest first; and how many more there are."""
    latest_first = source.facts.episodes[::-1]
    ranked = sorted(latest_first, key=lambda episode: episode.fix is not None)
    return [_episode(source, episode) for episode in ranked[:most]], len(ranked[most:])


def _episode(source: ReportIndex, episode: Episode) -> Lines:
    first = describe(source, episode.failure.ref)
    call = source.steps[first.ref]
    if source.report.full and isinstance(call, ToolCall):  # output is part of the transcript
        first.gist = gist_of(call.output)
    attempts = episode.attempts[-_MOST_ATTEMPTS:]
    later = [*attempts, episode.fix.ref] if episode.fix else attempts
    return Lines(
        source.say(f"episode.{episode.failure.kind}", turn=source.turn_of(first.ref)),
        [first, *(describe(source, ref) for ref in later)],
        len(episode.attempts) - len(attempts),
        source.say("episode.fixed" if episode.fix else "episode.open"),
        "good" if episode.fix else "bad",
    )


def record(source: ReportIndex) -> list[Lines]:
    """Commits, refusals, subagents and mishaps, where there were any."""
    facts = source.facts
    pushed = {True: source.say("commit.pushed"), False: source.say("commit.unpushed"), None: ""}
    commits = [
        Entry(
            commit.ref,
            "event",
            commit.hash[:12] or "–",
            one_line(commit.subject),
            pushed[commit.pushed],
        )
        for commit in facts.commits[-_MOST_LINES:]
    ]
    mishaps = {*facts.errors, *facts.interruptions, *facts.retries}
    groups = [
        Lines(source.say("commits"), commits, len(facts.commits) - len(commits), name="commits"),
        _latest(source, "refusals", facts.refusals),
        _latest(source, "subagents", [run.ref for run in facts.subagents]),
        _latest(source, "mishaps", [ref for ref in source.steps if ref in mishaps]),
    ]
    return [group for group in groups if group.entries]


def effects(source: ReportIndex) -> Lines:
    """The latest, and any before them that need attention."""
    every = besides_commits(source)
    wanted = {*every[-_MOST_LINES:], *(e for i in source.report.attention for e in i.effects[-10:])}
    entries = [effect_entry(source, effect) for effect in every if effect in wanted]
    return Lines(source.say("effects"), entries, len(every) - len(entries), name="effects")


def _latest(source: ReportIndex, heading: str, refs: Sequence[Ref]) -> Lines:
    entries = [describe_fact(source, ref) for ref in refs[-_MOST_LINES:]]
    return Lines(source.say(heading), entries, len(refs) - len(entries), name=heading)


def evidence(source: ReportIndex, limit: int) -> list[Entry]:
    """An excerpt of each cited step. These are never shed, however long the session."""
    excerpts = [describe(source, ref, limit, clues) for ref, clues in source.cited.items()]
    for entry in excerpts:
        if entry.kind == "reply" and not entry.body:
            entry.subject = source.say("step.no_text")
    return excerpts


def todos(source: ReportIndex) -> list[Todo]:
    """The last list, with what is still open first."""
    listed = sorted(source.facts.todos, key=lambda todo: todo.done)
    return [Todo(one_line(todo.text, 400), todo.done) for todo in listed]
