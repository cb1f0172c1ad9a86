"""What a statement's details are looked up in: the events that it cites, and the facts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from decimal import Decimal
from functools import cached_property

from dsh_bridge.session import (
    Approval,
    Compaction,
    FailedRequest,
    Message,
    Reply,
    SlashCommand,
    Step,
    Subagent,
    TodoList,
    ToolCall,
    TurnEnd,
)
from narrator._facts.claims.telling import counts_passes
from narrator._facts.model import Check, Facts
from narrator._refs import Ref
from narrator._report.labels import started
from narrator._verify.details import Detail, Literal, Number, fold, numbers_in
from narrator._verify.rounding import is_rounded

# A count is a fact only of what it counts: "99 commits" is not borne out by 99 tool calls.
_NOUNS = {
    "turns": r"turns?|rounds?|轮|回合|ターン",
    "messages": r"messages?|prompts?|消息|提示|メッセージ",
    "calls": r"calls?|commands?|requests?|调用|命令|请求|呼び出し|コマンド",
    "files": r"files?|文件|ファイル",
    "lines": r"lines?|insertions?|deletions?|行",
    "commits": r"commits?|提交|コミット",
    "subagents": r"sub-?agents?|子代理|子智能体|サブエージェント",
    "tests": r"tests?|cases?|pass(?:ed|ing)|fail(?:ed|ing|ures?)"
    r"|测试|用例|通过|失败|テスト|成功|失敗",
    "checks": r"checks?|runs?|检查|チェック",
    "todos": r"todos?|待办",
    "time": r"h|hours?|min|minutes?|s|seconds?|小时|分|秒|時間",
    "tokens": r"tokens?|トークン",
}
_NOUN = "|".join(f"(?P<{name}>{words})" for name, words in _NOUNS.items())
_NOUN_AFTER = re.compile(rf"[\s-]*(?:[a-z]+ ){{0,2}}?[^\x00-\x7f]{{0,4}}?(?:{_NOUN})(?![a-z])")
_NOUN_BEFORE = re.compile(rf"(?<![a-z])(?:{_NOUN})[^\x00-\x7f]?[\s:]*(?:\d+\s*(?:-|–|to|and)\s*)?$")
_ORDINAL_TURN = re.compile(r"(?:turns? |ターン ?|第 ?)(?:\d+ ?(?:-|–|to|and|至|到|、|~) ?)?$")


class Evidence:
    """The text of one event, and the checks that it ran."""

    def __init__(self, step: Step, runs: Sequence[Check] = ()) -> None:
        self.step = step
        self._runs = [run for run in runs if run.passed or run.failed]

    def shows(self, detail: Detail) -> bool:
        if isinstance(detail, Literal):
            return detail.is_in(self._folded)
        if not self.counts(detail):
            return detail.value in self._numbers or is_rounded(detail, self._text, self._numbers)
        # A runner's output is full of small numbers, so "8 failed" is held to its own count.
        passes = counts_passes(detail.before, detail.after)
        counts = [(run.passed if passes else run.failed) or 0 for run in self._runs]
        word = "pass" if passes else "fail"
        as_printed = rf"(?i)(?<![\d.]){detail.value} (?:\w+ )?{word}|{word}\w*[ :=]+{detail.value}$"
        return detail.value in (*counts, sum(counts)) or bool(
            re.search(as_printed, self._text, re.M)
        )

    def counts(self, detail: Detail) -> bool:
        """Whether it is a number of passes or failures, and this event has its own."""
        if not self._runs or not isinstance(detail, Number):
            return False
        return counts_passes(detail.before, detail.after) is not None

    @cached_property
    def _text(self) -> str:
        return "\n".join(_texts(self.step))

    @cached_property
    def _folded(self) -> str:
        return fold("\0".join(_texts(self.step)))

    @cached_property
    def _numbers(self) -> set[Decimal]:
        return numbers_in(self._text)


class KnownFacts:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._folded = fold("\0".join(_fact_texts(facts)))
        self._counts = {noun: set(map(Decimal, values)) for noun, values in _counts(facts).items()}
        self._turns = {Decimal(span.number) for span in facts.turns}
        self._unnamed = numbers_in(started(facts))
        self._unnamed |= numbers_in("\n".join(todo.text for todo in facts.todos))
        if facts.cache_hit_rate is not None:
            self._unnamed.add(Decimal(round(facts.cache_hit_rate * 100)))

    def shows(self, detail: Detail, statement: str, cited: Sequence[Ref]) -> bool:
        if isinstance(detail, Literal):
            return detail.is_in(self._folded)
        if _ORDINAL_TURN.search(detail.before.lower()) and detail.value in self._turns:
            return True
        own = {"lines": self._lines(statement, cited), "tests": self._tests(cited)}
        if not (name := noun_of(detail)):
            return detail.value in self._unnamed.union(*own.values())
        return detail.value in (own[name] if name in own else self._counts[name])

    def _lines(self, statement: str, cited: Sequence[Ref]) -> set[Decimal]:
        """The totals, and those of the files that it names or else cites."""
        files = self._facts.files
        meant = [file for file in files if file.path.rpartition("/")[2] in statement]
        meant = meant or [file for file in files if not set(cited).isdisjoint(file.refs)]
        counts = [lines for file in meant or files for lines in (file.added, file.removed)]
        for group in (files, meant):
            counts += sum(file.added for file in group), sum(file.removed for file in group)
        return set(map(Decimal, counts))

    def _tests(self, cited: Sequence[Ref]) -> set[Decimal]:
        """Those of the runs that it cites, or else of the last ones."""
        checks = self._facts.checks
        runs = [check for check in checks if check.ref in cited]
        runs = runs or list({(check.kind, check.runner): check for check in checks}.values())
        counts = [(run.passed or 0, run.failed or 0) for run in runs]
        counts.append((sum(passed for passed, _ in counts), sum(failed for _, failed in counts)))
        return {Decimal(count) for both in counts for count in (*both, sum(both)) if count}

    def changes_of(self, name: Literal) -> list[Ref]:
        """The events that changed the file of this name."""
        end = "/" + fold(name.text).removeprefix("./")
        files = (file for file in self._facts.files if f"/{fold(file.path)}".endswith(end))
        return [ref for file in files for ref in file.refs]

    def commits_named(self, name: Literal) -> list[Ref]:
        commits = (commit for commit in self._facts.commits if len(commit.hash) >= 7)
        return [commit.ref for commit in commits if name.text[:7] == commit.hash[:7]]


def noun_of(number: Number) -> str:
    """What it counts, if that is known."""
    noun = _NOUN_AFTER.match(number.after.lower()) or _NOUN_BEFORE.search(number.before.lower())
    return (noun and noun.lastgroup) or ""


def _texts(step: Step) -> Iterable[str]:
    match step:
        case ToolCall():
            edits = (text for edit in step.edits for text in astuple(edit))
            arguments = re.sub(r"\\[nt]", " ", step.arguments).replace('\\"', '"')
            status = "" if step.exit_code is None else f"exit code {step.exit_code}"
            return (f"{step.name} {step.subject}", arguments, step.output, status, *edits)
        case Message():
            return (step.text, *step.attachments)
        case Reply():
            return (step.text,)
        case TurnEnd() | FailedRequest():
            return (step.error,)
        case TodoList():
            return (todo.text for todo in step.todos)
        case Approval():
            return (step.tool, step.reason)
        case SlashCommand():
            return (step.typed, step.reply)
        case Compaction():
            return (step.summary,)
        case Subagent():
            return (step.label,)
    return ()


def _fact_texts(facts: Facts) -> Iterator[str]:
    yield from (file.path for file in facts.files + facts.files_elsewhere)
    yield from (f"{commit.hash} {commit.subject}" for commit in facts.commits)
    yield from (todo.text for todo in facts.todos)
    yield from {check.runner for check in facts.checks}
    yield from facts.models


def _counts(facts: Facts) -> dict[str, list[int]]:
    counts, files = facts.counts, facts.files
    return {
        "turns": [counts.turns],
        "messages": [counts.human_messages],
        "calls": [
            *(counts.tool_calls, counts.model_calls, counts.nested_tool_calls),
            *(counts.failed_tool_calls, counts.nonzero_exits, len(facts.commands)),
        ],
        "files": [len(files)],
        "commits": [len(facts.commits)],
        "subagents": [len(facts.subagents)],
        "checks": [len(facts.checks)],
        "todos": [len(facts.todos), sum(not todo.done for todo in facts.todos)],
        "time": [*_clock(facts.active_ms), *_clock(facts.active_ms + facts.idle_ms)],
        "tokens": [*astuple(counts.tokens), counts.tokens.prompt],
    }


def _clock(ms: int) -> list[int]:
    """The numbers in which a duration may honestly be told, rounded or not."""
    seconds = max((ms + 500) // 1000, 1)  # "under 1 s"
    minutes = seconds // 60
    told = [seconds, seconds % 60, minutes, minutes % 60, minutes // 60]
    return [n for n in (*told, round(seconds / 60), round(seconds / 3600)) if n]
