"""The session turn by turn, shedding what matters least until the file is a sendable size."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from dsh_bridge import session as log
from narrator._redaction.cutting import one_line, shorten
from narrator._refs import Ref
from narrator._render.entries import Entry, describe, gist_of
from narrator._render.index import ReportIndex

# Characters shown of each sort of step, from the most generous level to the least.
# With 0 a step keeps its one line, and with None it is only counted.
_LEVELS = ("whole", "trimmed", "lines", "tallies", "gist", "bare")
_ALLOWANCE: dict[str, tuple[int | None, ...]] = {
    "prompt": (50_000, 20_000, 8_000, 4_000, 1_000, 300),
    "answer": (50_000, 8_000, 4_000, 2_000, 600, 200),  # the last reply of a turn
    "failure": (8_000, 3_000, 1_000, 300, 200, 0),
    "remark": (20_000, 4_000, 1_000, None, None, None),  # any other reply
    "notable": (6_000, 1_000, 0, 0, None, None),  # edits, checks, commits and the like
    "routine": (4_000, 600, 0, None, None, None),
    "aside": (2_000, 300, None, None, None, None),  # reasoning and injected context
    "subagent": (1_000, 0, 0, 0, 0, 0),
}
_BUDGET = 1_500_000
_MARKUP_PER_LINE = 200
_UNFOLDED_FAILURE = 300


@dataclass(slots=True)
class TimelineTurn:
    number: int
    name: str
    details: str  # when it began, how long it took and which tools it used
    entries: list[Entry] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Timeline:
    turns: list[TimelineTurn]
    level: str


_Line = tuple[Ref, str, int]  # a step, its sort and the length of its text


def build_timeline(source: ReportIndex) -> Timeline:
    lines = list(_lines(source))
    level = _richest_level_that_fits(lines)
    turns = _turns(source)
    depths = _depths(source)
    for ref, sort, _ in lines:
        if (limit := _ALLOWANCE[sort][level]) is None:
            continue
        step = source.steps[ref]
        entry = _entry(source, ref, step, sort, limit)
        entry.depth = depths[ref.agent] + (getattr(step, "outer_seq", None) is not None)
        number = source.turn_of(ref)
        if number not in turns:
            turns[number] = TimelineTurn(number, source.turn_name(number), "")
        turns[number].entries.append(entry)
    return Timeline(sorted(turns.values(), key=lambda turn: turn.number), _LEVELS[level])


def _entry(source: ReportIndex, ref: Ref, step: log.Step, sort: str, limit: int) -> Entry:
    if sort == "aside" and isinstance(step, log.Reply):
        body = shorten(step.reasoning, limit)
        return Entry(ref, "reasoning", source.say("step.reasoning"), body=body)
    entry = describe(source, ref, limit)
    if sort == "failure" and len(entry.body) > min(limit // 2, _UNFOLDED_FAILURE):
        entry.gist = gist_of(step.output if isinstance(step, log.ToolCall) else entry.body)
        if limit <= _UNFOLDED_FAILURE:
            entry.body = ""
    return entry


def _lines(source: ReportIndex) -> Iterator[_Line]:
    facts, failures = source.facts, source.failures
    notable = {*source.checks, *(commit.ref for commit in facts.commits)}
    answers = {
        (ref.agent, step.turn): ref
        for ref, step in source.steps.items()
        if isinstance(step, log.Reply) and step.text
    }
    for ref, step in source.steps.items():
        if isinstance(step, log.ToolCall):
            if step.kind is log.ToolKind.TODO and ref not in failures:
                continue  # the list that it wrote is the next step
            sort = "notable" if step.edits or ref in notable else "routine"
            size = len(step.output) + sum(len(edit.old) + len(edit.new) for edit in step.edits)
            yield (ref, "failure" if ref in failures else sort, size + len(step.subject))
        elif isinstance(step, log.Reply):
            if step.reasoning:
                yield (ref, "aside", len(step.reasoning))
            if step.text or step.interrupted:
                is_answer = answers.get((ref.agent, step.turn)) == ref
                yield (ref, "answer" if is_answer else "remark", len(step.text))
        elif line := _other_line(ref, step):
            yield line


def _other_line(ref: Ref, step: log.Step) -> _Line | None:
    match step:
        case log.TurnStart() | log.TurnEnd(ending=log.Ending.COMPLETED):
            return None
        case log.Message():
            sorts = {log.Speaker.CONTEXT: "aside", log.Speaker.NOTICE: "routine"}
            return (ref, sorts.get(step.speaker, "prompt"), len(step.text))
        case log.TurnEnd() | log.FailedRequest():
            return (ref, "failure", len(step.error))
        case log.Subagent():
            return (ref, "subagent", 0)
        case log.TodoList():
            return (ref, "routine", sum(len(todo.text) for todo in step.todos))
        case log.Compaction():
            return (ref, "notable", len(step.summary))
    return (ref, "notable", 0)


def _richest_level_that_fits(lines: list[_Line]) -> int:
    sizes: dict[str, list[int]] = defaultdict(list)
    for _, sort, size in lines:
        sizes[sort].append(size)
    for level in range(len(_LEVELS)):
        total = sum(
            sum([size if size < limit else limit for size in group]) + _MARKUP_PER_LINE * len(group)
            for sort, group in sizes.items()
            if (limit := _ALLOWANCE[sort][level]) is not None
        )
        if total <= _BUDGET:
            break
    return level


def _turns(source: ReportIndex) -> dict[int, TimelineTurn]:
    tools: dict[int, Counter[str]] = defaultdict(Counter)
    for step in source.session.steps:
        if isinstance(step, log.ToolCall):
            tools[step.turn][step.name] += 1
    turns = {}
    day = source.clock(source.facts.started_at)[:10]
    for span in source.facts.turns:
        began = source.clock(span.started_at)
        used = [f"{one_line(name, 40)} ×{n}" for name, n in tools[span.number].most_common(6)]
        details = [
            began.removeprefix(day).strip(),  # the date, only when it changes
            source.t.duration(span.active_ms) if began else "",
            source.say("comma").join(used),
        ]
        name = source.turn_name(span.number)
        turns[span.number] = TimelineTurn(span.number, name, " · ".join(filter(None, details)))
        day = began[:10]
    return turns


def _depths(source: ReportIndex) -> dict[int, int]:
    depths = {source.session.number: 0}
    for ref, step in source.steps.items():
        if isinstance(step, log.Subagent) and step.session:
            depths[step.session.number] = depths[ref.agent] + 1
    return depths
