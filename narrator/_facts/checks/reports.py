"""Reading what test runners, compilers and linters say of their run, by `reports.toml`."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

from narrator._facts.model import CheckKind, Result
from narrator._facts.seeking import Words, has_any, lazy

_WORDS = lazy(r"\b(\d{1,9}) ([a-z]+)")
# What a task runner puts before each line: `[test] `, `web:test: `, `packages/a test: `.
_PREFIX = lazy(
    r"\n(?:\[[a-z][\w:.-]*\] |[@\w/.-]++[: ](?:test|build|lint|typecheck|check)[\w:-]*: "
    r"|[\w-]++(?<=[\w-]-\d) +\| )"
)
_LONGEST_LINE = 500


class Summary(NamedTuple):
    result: Result
    passed: int | None = None
    failed: int | None = None

    @property
    def is_empty(self) -> bool:
        return self.result is Result.UNKNOWN and self.passed == 0


class Culprits(NamedTuple):
    files: frozenset[str] = frozenset()
    tests: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class ReportFormat:
    """The fields are described at the top of `reports.toml`."""

    id: str
    kind: CheckKind
    cues: Sequence[str]
    examples: Sequence[Sequence[str]]
    language: str = ""
    tally: str = ""
    failed: str = ""
    passed: str = ""
    empty: str = ""
    last_part: str = ""
    broken: str = ""
    stopped: str = ""
    misused: str = ""
    one_passed: str = ""
    one_failed: str = ""
    failed_file: str = ""
    failed_test: str = ""
    in_parts: bool = False
    vague: bool = False

    def read(self, text: str) -> list[Summary]:
        """One for each run that the text reports. It must have been `prepared`."""
        if not has_any(text, self.cues):
            return []
        found = [self._tallied(line) for line in _lines(self.tally, text)]
        if self.in_parts and found:
            is_last = len(_lines(self.last_part, text)) == len(found)
            found = [
                Summary(Result.PASSED) if is_last and combined(found).is_empty else combined(found)
            ]
        if _has(self.broken, text):
            if all(summary.result is not Result.FAILED for summary in found):
                found[-1:] = [self._breakage(text)]
        elif not found:
            if _has(self.failed, text):
                found = [Summary(Result.FAILED)]
            elif _has(self.passed, text):
                found = [self._counted(Result.PASSED, text)]
            elif _has(self.empty, text):
                found = [Summary(Result.UNKNOWN, 0, 0)]
        if _has(self.stopped, text):
            return [s if s.result is Result.FAILED else Summary(Result.UNKNOWN) for s in found]
        return found

    def culprits(self, text: str) -> Culprits:
        paths = frozenset(line[1].replace("\\", "/") for line in _lines(self.failed_file, text))
        return Culprits(paths, tuple(line[1] or "" for line in _lines(self.failed_test, text)))

    def failures(self, text: str) -> list[list[str]]:
        """The line that names each failing test, with the next if that goes on about it."""
        starts = [line.start() for line in _lines(self.failed_test, text)]
        spans = pairwise([*starts, len(text)])
        return [text[start + 1 : end].split("\n", 2)[:2] for start, end in spans]

    def _breakage(self, text: str) -> Summary:
        if _has(self.misused, text):
            rest = _compiled(self.misused).sub("", text)
            if not (_has(self.failed_file, rest) or _has(self.one_failed, rest)):
                return Summary(Result.UNKNOWN, 0, 0)
        return self._counted(Result.FAILED, text)

    def _tallied(self, line: re.Match[str]) -> Summary:
        groups = {name.rstrip("_"): text for name, text in line.groupdict().items() if text}
        counts = {name: int(text[:9]) for name, text in groups.items() if text.isdecimal()}
        counts |= {word: int(number) for number, word in _WORDS.findall(groups.get("words", ""))}
        failed = sum(counts.get(name, 0) for name in ("failed", "error", "errors"))
        if self.kind is not CheckKind.TEST:
            return Summary(Result.FAILED, None, failed) if failed else Summary(Result.PASSED)
        rest = max(counts.get("total", 0) - counts.get("skipped", 0) - failed, 0)
        passed = counts.get("passed", 0 if "words" in groups else rest)
        if "words" not in groups:  # as in "9/10 passed"
            failed += max(rest - passed, 0)
        if "broken" in groups and not failed:
            return Summary(Result.FAILED)  # "0 failed" would mislead
        result = Result.FAILED if failed else Result.PASSED if passed else Result.UNKNOWN
        return Summary(result, passed, failed)

    def _counted(self, result: Result, text: str) -> Summary:
        passed, failed = len(_lines(self.one_passed, text)), len(_lines(self.one_failed, text))
        if result is Result.PASSED:
            return Summary(result, passed, 0) if passed else Summary(result)
        return Summary(result, passed or None, failed or None)


def table(name: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads((files(__package__) / name).read_text(encoding="utf-8"))


@cache
def reports() -> dict[str, ReportFormat]:
    rows = table("reports.toml").items()
    return {key: ReportFormat(key, **{**row, "kind": CheckKind(row["kind"])}) for key, row in rows}


def cued_in(text: str) -> list[ReportFormat]:
    """The formats of which the text may hold a report."""
    found = _cues().found_in(text) | {""}
    return [report for report in reports().values() if not found.isdisjoint(report.cues)]


@cache
def _cues() -> Words:
    return Words(cue for report in reports().values() for cue in report.cues)


def prepared(output: str) -> str:
    """With a newline before each line, which is far quicker to seek than `^`."""
    if max(map(len, lines := output.split("\n"))) > _LONGEST_LINE:
        output = "\n".join(line[:_LONGEST_LINE] for line in lines)
    return _PREFIX.sub("\n", f"\n{output}\n")


def combined(summaries: Iterable[Summary]) -> Summary:
    """One run's parts, such as a workspace's packages, as a whole."""
    results, passes, failures = zip(*summaries, strict=True)
    result = next(r for r in (Result.FAILED, Result.PASSED, Result.UNKNOWN) if r in results)
    passed, failed = ([n for n in numbers if n is not None] for numbers in (passes, failures))
    if result is Result.FAILED and not sum(failed):
        return Summary(result)
    return Summary(result, sum(passed) if passed else None, sum(failed) if failed else None)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    flags = re.match(r"(?:\(\?[xi]+\))?", pattern)
    assert flags
    return re.compile(f"{flags[0]}\\n(?:{pattern[flags.end() :]})", re.MULTILINE)


def _lines(pattern: str, text: str) -> list[re.Match[str]]:
    return list(_compiled(pattern).finditer(text)) if pattern else []


def _has(pattern: str, text: str) -> bool:
    return bool(pattern and _compiled(pattern).search(text))
