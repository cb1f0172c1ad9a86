"""Which report in a shell call's output is whose."""

import re
from typing import NamedTuple

from narrator._facts.checks import pipes
from narrator._facts.checks.recognise import Candidate, Form
from narrator._facts.checks.reports import (
    ReportFormat,
    Summary,
    combined,
    cued_in,
    prepared,
    reports,
)
from narrator._facts.checks.runs import Role
from narrator._facts.model import CheckKind, Result
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution, Program

_APART = ("task", "script")
_ONLY_BY_NAME = ("gofmt", "syntax", "powershell parser")  # what they look for is in any output
_ABSENT = lazy(
    r"python[\d.]*(?:\.exe)?: No module named |: command not found|: not found\n|Failed to spawn: "
    r"|is not recognized as|不是内部或外部命令|could not determine executable|Command \S+ not found"
    r"|error: no such command|No version is set for|npm (?:error|ERR!) (?:code E[A-Z4]|network)"
    r"|running scripts is disabled|禁止运行脚本|Python was not found|not the tsc command"
)
_NOTHING_TO_RUN = lazy(
    r"(?i:Missing script:|Script not found)|Could not read package\.json|no test specified"
    r"|No rule to make target|no makefile found|could not find `Cargo\.toml`|there is no POM"
    r"|does not contain main module|go\.mod file not found|no task \S+ found|not contain recipe"
    r"|can't open file|unrecognized arguments|(?i:unknown (?:option|flag))|unexpected argument"
    r"|flag provided but not defined|bad option: |ERR_PNPM_NO_|Could not find '|No projects matched"
    r"|did not match any (?:test files|packages)|couldn't find an? (?:eslint\.)?config|MSB1003"
)
_CROSSED = lazy(r"\n *[✗✘❌×].*")
_TICKED = lazy(r"\n *[✓✔✅√]")
_VERIFIES = lazy(r"(?i)(?:verif|check|valid|assert)[^/]*\Z")


class Said(NamedTuple):
    summary: Summary
    reports: tuple[ReportFormat, ...]


class Hearing:
    """`said` has each program's report, and `execution` knows what they show."""

    def __init__(self, execution: Execution, candidates: dict[Program, Candidate]) -> None:
        self.execution, self.candidates = execution, candidates
        self.text = prepared(execution.output)
        self.said: dict[Program, Said] = {}
        self._claimed = {*_APART}  # the ids of reports
        self._hear_banners()
        self._hear_tools()
        self._hear_the_rest()
        self._learn()

    def _hear_banners(self) -> None:
        """Each task shows its name as it starts: `> shop@1.0.0 test`, or `[test] $ …`."""
        execution = self.execution
        tasks = [p for p, c in self.candidates.items() if c.form is Form.TASK]
        shown = [p for p in tasks if pipes.shows_its_task(p, execution.output)]
        if len(tasks) < 2 or not shown:
            return
        self.execution = execution = execution.knowing(dict.fromkeys(shown))
        last = shown[-1]
        following = next((p for p in tasks if p.index > last.index), None)
        if not (execution.exit_code and following and pipes.would_show_its_task(following, last)):
            return
        stopped = execution.knowing({last: False})
        if stopped.ran(following) is Certainty.NO and following.index == last.index + 1:
            self.execution = stopped

    def _learn(self) -> None:
        """Each report shows that its program ran, and so may show how those before it ended."""
        if not self.said or len(self.execution.programs) == 1:
            return
        execution, results = self.execution, {p: s.summary.result for p, s in self.said.items()}
        seen: dict[Program, bool | None] = dict.fromkeys(results)
        for program, result in results.items():  # some exit with 0 whatever they found
            if result is Result.FAILED and execution.succeeded(program) is not Certainty.YES:
                seen[program] = False
        self.execution = execution = execution.knowing(seen)
        if not execution.exit_code:
            return
        # Something failed, and it was not one that says that it passed, unless nothing else can be.
        passed = [p for p, result in results.items() if result is Result.PASSED and not p.piped]
        if unsure := [p for p in passed if execution.succeeded(p) is Certainty.MAYBE]:
            self.execution = execution.knowing(dict.fromkeys(unsure, True))

    def _hear_tools(self) -> None:
        groups: dict[tuple[str, ...], list[Program]] = {}
        for program, candidate in self.candidates.items():
            if candidate.runner.reports and candidate.form is not Form.FORMATTER:
                groups.setdefault(tuple(candidate.runner.reports), []).append(program)
        for keys, programs in groups.items():
            main = reports()[keys[0]]
            others = [reports()[key] for key in keys[1:] if all(key != k[0] for k in groups)]
            found = main.read(self.text)
            besides = [summary for other in others for summary in other.read(self.text)]
            is_direct = self.candidates[programs[0]].form is Form.TOOL
            if is_direct and not found:  # that it built is not enough
                besides = [s for s in besides if s.passed or s.result is Result.FAILED]
            if besides:
                found = [combined(found + besides)]
            self._share(found, programs, (main,))
            self._claimed.update(keys)

    def _hear_the_rest(self) -> None:
        """Tasks, scripts and unknown programs, any of which may have started any runner."""
        rest = {
            program: candidate
            for program, candidate in self.candidates.items()
            if not candidate.runner.reports and candidate.form is not Form.FORMATTER
        }
        if len(rest) > 1:
            rest = {p: c for p, c in rest.items() if self.execution.ran(p) is not Certainty.NO}
        if not rest:
            return
        heard: dict[tuple[Program, ...], dict[ReportFormat, list[Summary]]] = {}
        is_named = any(candidate.kind is not CheckKind.RUN for candidate in rest.values())
        for report in cued_in(self.text):
            is_telling = not report.vague or (is_named and report.id not in _ONLY_BY_NAME)
            if is_telling and report.id not in self._claimed and (found := report.read(self.text)):
                heard.setdefault(self._speakers(report, found, rest), {})[report] = found
        heard.pop((), None)
        for programs, by_report in heard.items():
            self._share_several(list(programs), by_report)
        self._hear_scripts(rest)
        self._hear_task_runner([p for p, c in rest.items() if c.form is Form.TASK])

    def _speakers(
        self, report: ReportFormat, found: list[Summary], rest: dict[Program, Candidate]
    ) -> tuple[Program, ...]:
        named = [p for p, c in rest.items() if c.kind is not CheckKind.RUN]
        if alike := [p for p in named if rest[p].kind is report.kind]:
            return tuple(alike)
        if named:
            return (named[-1],)
        if report.kind is CheckKind.BUILD:  # `cargo run` builds first, and is still a run
            rest = {p: c for p, c in rest.items() if c.form is Form.OTHER}
        failed = any(summary.result is Result.FAILED for summary in found)
        if not rest or any(summary.is_empty for summary in found):
            return ()
        speaker = max(rest, key=lambda p: (rest[p].form is Form.SCRIPT, p.index))
        if pipes.shows_other_files(self.execution, speaker):
            return (speaker,) if failed and self.execution.exit_code else ()
        return (speaker,)

    def _share_several(
        self, programs: list[Program], heard: dict[ReportFormat, list[Summary]]
    ) -> None:
        found = [summary for summaries in heard.values() for summary in summaries]
        if len(programs) > 1:
            self._share(found, programs, tuple(heard))
            return
        earlier = self.said.get(programs[0])
        failing = [r for r, said in heard.items() if any(s.result is Result.FAILED for s in said)]
        kind = self.candidates[programs[0]].kind
        # That it built does not show that its tests passed.
        telling = failing or [r for r in heard if kind is not CheckKind.TEST or r.kind is kind]
        if telling and not (earlier and earlier.summary.result is Result.FAILED):
            summary = combined(summary for report in telling for summary in heard[report])
            self.said[programs[0]] = Said(summary, tuple(failing or heard))

    def _hear_scripts(self, rest: dict[Program, Candidate]) -> None:
        """What a test of the project's own making prints."""
        silent = {p: c for p, c in rest.items() if p not in self.said and c.form is not Form.OTHER}
        tests = [p for p, c in silent.items() if c.kind is CheckKind.TEST]
        scripts = [
            p for p, c in silent.items() if c.form is Form.SCRIPT and c.kind is CheckKind.RUN
        ]
        is_taken = any(r.kind is CheckKind.TEST for s in self.said.values() for r in s.reports)
        if (tests or scripts) and (found := (report := reports()["script"]).read(self.text)):
            if is_taken:
                found = [s for s in found if s.result is Result.FAILED and self.execution.exit_code]
            tests = tests or [p for p in scripts if _VERIFIES.search(silent[p].job)]
            if not tests:  # it takes a count to make a test of a script with any other name
                found = [summary for summary in found if summary.passed is not None]
            elif found and all(self.execution.succeeded(p) is Certainty.YES for p in tests):
                # A passing test may make the program print a cross. Among ticks, it is a verdict.
                in_words = report.read(_CROSSED.sub("", self.text))
                if found[-1].passed is None and (in_words or not _TICKED.search(self.text)):
                    found = in_words
            self._share(found, tests or scripts[-len(found) :], (report,))

    def _hear_task_runner(self, tasks: list[Program]) -> None:
        if not tasks:
            return
        shown = [p for p in tasks if pipes.shows_its_task(p, self.execution.output)]
        found = reports()["task"].read(self.text)
        results = {p: self.said[p].summary.result for p in tasks if p in self.said}
        if not found or Result.FAILED in results.values() or complaint(self.text):
            return
        if found[0].result is Result.PASSED:
            self.said.setdefault(tasks[-1], Said(found[0], ()))
            return
        suspects = [p for p in shown or tasks if self.execution.succeeded(p) is not Certainty.YES]
        if suspects := [p for p in suspects if p not in results] or suspects:
            known = self.execution.knowing(dict.fromkeys(results))
            suspects = [p for p in suspects if known.succeeded(p) is not Certainty.YES] or suspects
            self.said[suspects[-1] if shown else suspects[0]] = Said(found[0], ())

    def _share(
        self, found: list[Summary], programs: list[Program], by: tuple[ReportFormat, ...]
    ) -> None:
        if not found:
            return
        execution = self.execution
        if len(programs) > 1:
            programs = [p for p in programs if execution.ran(p) is not Certainty.NO] or programs
        is_tool = self.candidates[programs[-1]].form is Form.TOOL
        if (
            is_tool
            and len(found) > len(programs)
            and execution.succeeded(programs[-1]) is Certainty.YES
        ):
            found = found[-len(programs) :]  # any before were printed by a test, or by `cat`
        if len(found) < len(programs) and found[-1].result is Result.FAILED:
            programs = [
                p for p in programs if execution.succeeded(p) is not Certainty.YES
            ] or programs
            named = [p for p in programs if is_tool and self._names_file_of(p)]
            programs = named if len(named) == len(found) else programs
            last = programs[min(len(found), len(programs)) - 1]
            stops = execution.knowing({last: False}).ran(programs[-1]) is Certainty.NO
            if stops and not by[0].in_parts:
                programs = programs[: len(found)]
        if len(found) != len(programs):
            programs, found = self._spread(found, programs, by[0])
        self.said |= {p: Said(s, by) for p, s in zip(programs, found, strict=True)}

    def _names_file_of(self, program: Program) -> bool:
        """As a compiler's error does, with the number of a line."""
        names = (path.rpartition("/")[2] for path in self.candidates[program].scope.paths)
        places = (rf'(?<![\w.-]){re.escape(name)}(?::|", line )\d' for name in names)
        is_build = self.candidates[program].kind is CheckKind.BUILD
        return is_build and any(re.search(place, self.text[:4000]) for place in places)

    def _spread(
        self, found: list[Summary], programs: list[Program], by: ReportFormat
    ) -> tuple[list[Program], list[Summary]]:
        """Where the reports do not pair up with the programs, the last one gets their sum."""
        whole = combined(found)
        if whole.result is Result.FAILED:  # which of them failed is not known
            others = [p for p in programs[:-1] if self.execution.ran(p) is Certainty.YES]
            return [*others, programs[-1]], [*(Summary(Result.UNKNOWN) for _ in others), whole]
        if len(found) < len(programs):
            if by.kind is CheckKind.TEST and not by.in_parts:
                return [], []
            programs = [p for p in programs if self.execution.ran(p) is Certainty.YES] or programs[
                :1
            ]
        return programs, [*(Summary(whole.result) for _ in programs[1:]), whole]


def complaint(text: str) -> Role | None:
    """Why no check started, if the output opens by saying so."""
    if _NOTHING_TO_RUN.search(text, 0, 1000):
        return Role.NOTHING_TO_RUN
    return Role.NOT_STARTED if _ABSENT.search(text, 0, 1000) else None
