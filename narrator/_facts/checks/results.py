"""How each check in a shell call ended, from the reports in its output and from its exit code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from narrator._facts.checks import pipes
from narrator._facts.checks.recognise import Candidate, Form, recognise
from narrator._facts.checks.reports import (
    Culprits,
    ReportFormat,
    Summary,
    combined,
    cued_in,
    prepared,
    reports,
)
from narrator._facts.checks.runners import by_first_word
from narrator._facts.checks.runs import Role, Run
from narrator._facts.model import Check, CheckKind, Result
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution, Program, is_known
from narrator._refs import Ref

_CUT_SHORT = (124, 130, 137, 143)  # timed out, or killed
_APART = ("task", "script")
_ONLY_BY_NAME = ("gofmt", "syntax", "powershell parser")  # what they look for is in any output
_ABSENT = lazy(
    r"python[\d.]*(?:\.exe)?: No module named |: command not found|: not found\n|Failed to spawn: "
    r"|is not recognized as|不是内部或外部命令|could not determine executable|Command \S+ not found"
    r"|error: no such command|No version is set for|npm (?:error|ERR!) (?:code E[A-Z4]|network)"
    r"|running scripts is disabled|禁止运行脚本|Python was not found|not the tsc command"
)
_NO_MODULE = lazy(r"No module named|Cannot find (?:module|package)|cannot load such file")
_NOTHING_TO_RUN = lazy(
    r"(?i:Missing script:|Script not found)|Could not read package\.json|no test specified"
    r"|No rule to make target|no makefile found|could not find `Cargo\.toml`|there is no POM"
    r"|does not contain main module|go\.mod file not found|no task \S+ found|not contain recipe"
    r"|can't open file|unrecognized arguments|(?i:unknown (?:option|flag))|unexpected argument"
    r"|flag provided but not defined|bad option: |ERR_PNPM_NO_|Could not find '|No projects matched"
    r"|did not match any (?:test files|packages)|couldn't find an? (?:eslint\.)?config|MSB1003"
)
_SKIPPED = lazy(
    r"make: (?:Nothing to be done|\S+ is up to date)|No projects matched"
    r"|\n> echo [^&;|\n]*\n(?![\s\S]*\n> )|\A\W*(?:SKIP|跳过).*\s*\Z"
)
_CRASH = lazy(r"\nTraceback \(most recent|\nNode\.js v\d")
_CAUGHT = lazy(r"\n\w*Error\b.*\n +at |FullyQualifiedErrorId : (?!Native)|: ObjectNotFound")
_ENDS_BADLY = lazy(r"\n\w*[Ee]rror\b.*\s*\Z|\nNode\.js v\d.*\s*\Z")
_CHEER = lazy(
    r"(?i)(?<!not )\b(?:ok|pass(?:ed)?|success(?:ful(?:ly)?)?|built|wrote)\b"
    r"|(?<![未不])(?:通过|成功)|[✓✔✅]"
)
_CROSSED = lazy(r"\n *[✗✘❌×].*")
_TICKED = lazy(r"\n *[✓✔✅√]")
_VERIFIES = lazy(r"(?i)(?:verif|check|valid|assert)[^/]*\Z")
_REJECTED = lazy(r"\n ?! \[(?:remote )?rejected\]|\nfatal: ")
_OWN_PROGRAM = lazy(r"\A(?:node|bun|tsx) (?:\S*/)?(?:src|dist|bin)/")
_OFFLINE = lazy(r"no such host|ENOTFOUND|EAI_AGAIN|(?i:could not resolve host|dns error)")
_NO_RIGHTS = (
    *(" EPERM", "peration not permitted", "ead-only file system"),
    *("WinError 5]", "Access is denied", "拒绝访问"),
)
_ECHOED = lazy(r"\n(?:\[[\w:.-]+\] )?[>$] (.*)")
_ALARM = lazy(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:\w*errors?|fail\w*|fatal|panic)\b"
    r"|: note: |\.py:\d+:\d+:? |Node\.js v|错误|失败|[✖✗❌]"
)


class _Said(NamedTuple):
    summary: Summary
    reports: tuple[ReportFormat, ...]


def runs_of(ref: Ref, execution: Execution, *, denied: bool = False) -> list[Run]:
    """`denied`: a sandbox kept the call from something."""
    candidates = {p: found for p in execution.programs if (found := recognise(p))}
    return list(_Hearing(ref, execution, candidates, denied).runs()) if candidates else []


class _Hearing:
    def __init__(
        self, ref: Ref, execution: Execution, candidates: dict[Program, Candidate], denied: bool
    ) -> None:
        self._ref, self._execution, self._candidates = ref, execution, candidates
        self._text, self._denied = prepared(execution.output), denied
        self._said: dict[Program, _Said] = {}
        self._claimed = {*_APART}  # the ids of reports

    def runs(self) -> Iterator[Run]:
        self._hear_banners()
        self._hear_tools()
        self._hear_the_rest()
        self._learn()
        for program, candidate in self._candidates.items():
            is_named = candidate.form is not Form.OTHER or self._starts_own_program(program)
            if program in self._said or (is_named and self._tried(program)):
                yield self._run(program, candidate)

    def _starts_own_program(self, program: Program) -> bool:
        """A package's task of any name, by the command that it shows."""
        is_task = program.name in ("npm", "pnpm", "yarn", "bun") and len(self._candidates) == 1
        return is_task and any(map(_OWN_PROGRAM.match, _ECHOED.findall(self._text, 0, 500)))

    def _hear_banners(self) -> None:
        """Each task shows its name as it starts: `> shop@1.0.0 test`, or `[test] $ …`."""
        execution = self._execution
        tasks = [p for p, c in self._candidates.items() if c.form is Form.TASK]
        shown = [p for p in tasks if pipes.shows_its_task(p, execution.output)]
        if len(tasks) < 2 or not shown:
            return
        self._execution = execution = execution.knowing(dict.fromkeys(shown))
        last = shown[-1]
        following = next((p for p in tasks if p.index > last.index), None)
        if not (execution.exit_code and following and pipes.would_show_its_task(following, last)):
            return
        stopped = execution.knowing({last: False})
        if stopped.ran(following) is Certainty.NO and following.index == last.index + 1:
            self._execution = stopped

    def _learn(self) -> None:
        """Each report shows that its program ran, and so may show how those before it ended."""
        if not self._said or len(self._execution.programs) == 1:
            return
        execution, results = self._execution, {p: s.summary.result for p, s in self._said.items()}
        seen: dict[Program, bool | None] = dict.fromkeys(results)
        for program, result in results.items():  # some exit with 0 whatever they found
            if result is Result.FAILED and execution.succeeded(program) is not Certainty.YES:
                seen[program] = False
        self._execution = execution = execution.knowing(seen)
        if not execution.exit_code:
            return
        # Something failed, and it was not one that says that it passed, unless nothing else can be.
        passed = [p for p, result in results.items() if result is Result.PASSED and not p.piped]
        if unsure := [p for p in passed if execution.succeeded(p) is Certainty.MAYBE]:
            self._execution = execution.knowing(dict.fromkeys(unsure, True))

    def _tried(self, program: Program) -> bool:
        return self._execution.ran(program) is not Certainty.NO or self._execution.is_missing(
            program
        )

    # Which report in the output is whose

    def _hear_tools(self) -> None:
        groups: dict[tuple[str, ...], list[Program]] = {}
        for program, candidate in self._candidates.items():
            if candidate.runner.reports and candidate.form is not Form.FORMATTER:
                groups.setdefault(tuple(candidate.runner.reports), []).append(program)
        for keys, programs in groups.items():
            main = reports()[keys[0]]
            others = [reports()[key] for key in keys[1:] if all(key != k[0] for k in groups)]
            found = main.read(self._text)
            besides = [summary for other in others for summary in other.read(self._text)]
            is_direct = self._candidates[programs[0]].form is Form.TOOL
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
            for program, candidate in self._candidates.items()
            if not candidate.runner.reports and candidate.form is not Form.FORMATTER
        }
        if len(rest) > 1:
            rest = {p: c for p, c in rest.items() if self._execution.ran(p) is not Certainty.NO}
        if not rest:
            return
        heard: dict[tuple[Program, ...], dict[ReportFormat, list[Summary]]] = {}
        is_named = any(candidate.kind is not CheckKind.RUN for candidate in rest.values())
        for report in cued_in(self._text):
            is_telling = not report.vague or (is_named and report.id not in _ONLY_BY_NAME)
            if is_telling and report.id not in self._claimed and (found := report.read(self._text)):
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
        if pipes.shows_other_files(self._execution, speaker):
            return (speaker,) if failed and self._execution.exit_code else ()
        return (speaker,)

    def _share_several(
        self, programs: list[Program], heard: dict[ReportFormat, list[Summary]]
    ) -> None:
        found = [summary for summaries in heard.values() for summary in summaries]
        if len(programs) > 1:
            self._share(found, programs, tuple(heard))
            return
        earlier = self._said.get(programs[0])
        failing = [r for r, said in heard.items() if any(s.result is Result.FAILED for s in said)]
        kind = self._candidates[programs[0]].kind
        # That it built does not show that its tests passed.
        telling = failing or [r for r in heard if kind is not CheckKind.TEST or r.kind is kind]
        if telling and not (earlier and earlier.summary.result is Result.FAILED):
            summary = combined(summary for report in telling for summary in heard[report])
            self._said[programs[0]] = _Said(summary, tuple(failing or heard))

    def _hear_scripts(self, rest: dict[Program, Candidate]) -> None:
        """What a test of the project's own making prints."""
        silent = {p: c for p, c in rest.items() if p not in self._said and c.form is not Form.OTHER}
        tests = [p for p, c in silent.items() if c.kind is CheckKind.TEST]
        scripts = [
            p for p, c in silent.items() if c.form is Form.SCRIPT and c.kind is CheckKind.RUN
        ]
        is_taken = any(r.kind is CheckKind.TEST for s in self._said.values() for r in s.reports)
        if (tests or scripts) and (found := (report := reports()["script"]).read(self._text)):
            if is_taken:
                found = [
                    s for s in found if s.result is Result.FAILED and self._execution.exit_code
                ]
            tests = tests or [p for p in scripts if _VERIFIES.search(silent[p].job)]
            if not tests:  # it takes a count to make a test of a script with any other name
                found = [summary for summary in found if summary.passed is not None]
            elif found and all(self._execution.succeeded(p) is Certainty.YES for p in tests):
                # A passing test may make the program print a cross. Among ticks, it is a verdict.
                in_words = report.read(_CROSSED.sub("", self._text))
                if found[-1].passed is None and (in_words or not _TICKED.search(self._text)):
                    found = in_words
            self._share(found, tests or scripts[-len(found) :], (report,))

    def _hear_task_runner(self, tasks: list[Program]) -> None:
        if not tasks:
            return
        shown = [p for p in tasks if pipes.shows_its_task(p, self._execution.output)]
        found = reports()["task"].read(self._text)
        results = {p: self._said[p].summary.result for p in tasks if p in self._said}
        if not found or Result.FAILED in results.values() or self._complaint():
            return
        if found[0].result is Result.PASSED:
            self._said.setdefault(tasks[-1], _Said(found[0], ()))
            return
        suspects = [p for p in shown or tasks if self._execution.succeeded(p) is not Certainty.YES]
        if suspects := [p for p in suspects if p not in results] or suspects:
            known = self._execution.knowing(dict.fromkeys(results))
            suspects = [p for p in suspects if known.succeeded(p) is not Certainty.YES] or suspects
            self._said[suspects[-1] if shown else suspects[0]] = _Said(found[0], ())

    def _share(
        self, found: list[Summary], programs: list[Program], by: tuple[ReportFormat, ...]
    ) -> None:
        if not found:
            return
        execution = self._execution
        if len(programs) > 1:
            programs = [p for p in programs if execution.ran(p) is not Certainty.NO] or programs
        is_tool = self._candidates[programs[-1]].form is Form.TOOL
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
        self._said |= {p: _Said(s, by) for p, s in zip(programs, found, strict=True)}

    def _names_file_of(self, program: Program) -> bool:
        """As a compiler's error does, with the number of a line."""
        names = (path.rpartition("/")[2] for path in self._candidates[program].scope.paths)
        places = (rf'(?<![\w.-]){re.escape(name)}(?::|", line )\d' for name in names)
        is_build = self._candidates[program].kind is CheckKind.BUILD
        return is_build and any(re.search(place, self._text[:4000]) for place in places)

    def _spread(
        self, found: list[Summary], programs: list[Program], by: ReportFormat
    ) -> tuple[list[Program], list[Summary]]:
        """Where the reports do not pair up with the programs, the last one gets their sum."""
        whole = combined(found)
        if whole.result is Result.FAILED:  # which of them failed is not known
            others = [p for p in programs[:-1] if self._execution.ran(p) is Certainty.YES]
            return [*others, programs[-1]], [*(Summary(Result.UNKNOWN) for _ in others), whole]
        if len(found) < len(programs):
            if by.kind is CheckKind.TEST and not by.in_parts:
                return [], []
            programs = [p for p in programs if self._execution.ran(p) is Certainty.YES] or programs[
                :1
            ]
        return programs, [*(Summary(whole.result) for _ in programs[1:]), whole]

    # What that makes of each

    def _run(self, program: Program, candidate: Candidate) -> Run:
        summary, by = self._said.get(program, (None, ()))
        kind = candidate.kind
        if by and candidate.form is not Form.TOOL and not candidate.runner.reports:
            is_open = kind is CheckKind.RUN or candidate.job in ("check", "validate", "precommit")
            kinds = [report.kind for report in by]
            if is_open or CheckKind.TEST in kinds:
                kind = min(kinds, key=list(CheckKind).index)
        result, role = self._result(program, candidate, kind, summary, by)
        numbers = summary[1:] if summary and summary.result is result else (None, None)
        name = by[0].id if by and candidate.form is Form.OTHER else candidate.name
        if candidate.form is Form.FORMATTER:
            role = Role.REPAIR
        elif result is Result.FAILED and (self._denied or any(s in self._text for s in _NO_RIGHTS)):
            role = Role.VERDICT if summary and summary.passed else Role.HINDERED
        tools = {report.id for report in by} - {"script"} | {*candidate.runner.reports[:1]}
        if candidate.form is Form.TASK and not (tools and result is Result.FAILED):
            is_alone = sum(c.form is Form.TASK for c in self._candidates.values()) == 1
            tools |= {t for t in self._echoed_tools() if is_alone or reports()[t].kind is kind}
        is_named = result is Result.FAILED and len(by) == 1
        culprits = by[0].culprits(self._text) if is_named else Culprits()
        check = Check(self._ref, kind, name, result, *numbers)
        return Run(check, program, candidate, role, frozenset(tools), culprits)

    def _result(
        self,
        program: Program,
        candidate: Candidate,
        kind: CheckKind,
        summary: Summary | None,
        by: tuple[ReportFormat, ...],
    ) -> tuple[Result, Role]:
        execution = self._execution
        ran, succeeded = execution.ran(program), execution.succeeded(program)
        if summary and summary.result is Result.FAILED:
            is_aside = kind is CheckKind.LINT and candidate.form is Form.OTHER
            is_advice = is_aside and succeeded is Certainty.YES
            return (Result.PASSED, Role.ADVICE) if is_advice else (Result.FAILED, Role.VERDICT)
        is_absent = execution.exit_code in (126, 127) and succeeded is Certainty.NO
        has_no_parser = candidate.job == "syntax check" and _NO_MODULE.search(self._text)
        if ran is Certainty.NO or is_absent or has_no_parser:
            return Result.UNKNOWN, Role.NOT_STARTED
        is_skipped = kind is CheckKind.TEST and not summary and _SKIPPED.search(self._text, 0, 1000)
        has_no_task = "--if-present" in program.arguments and not self._text.strip()
        if is_skipped or has_no_task or (summary and summary.is_empty):
            return Result.UNKNOWN, Role.NOTHING_TO_RUN
        if not summary and succeeded is not Certainty.YES and (role := self._complaint()):
            return Result.UNKNOWN, role
        if (
            not summary
            and kind is not CheckKind.TEST
            and ran is Certainty.YES
            and succeeded is Certainty.NO
            and _OFFLINE.search(self._text)
        ):
            return Result.UNKNOWN, Role.NOT_STARTED
        if execution.exit_code in _CUT_SHORT and succeeded is not Certainty.YES:
            return Result.UNKNOWN, Role.VERDICT  # one that is stopped still sums up what it got to
        if ran is Certainty.YES and succeeded is Certainty.NO:
            if summary and summary.result is Result.PASSED and self._failed_otherwise(program):
                return Result.PASSED, Role.VERDICT
            return Result.FAILED, Role.VERDICT
        if result := self._shown(program, candidate, kind, summary, by):
            return result, Role.VERDICT
        return Result.UNKNOWN, Role.SUSPECT if self._is_suspect(program) else Role.VERDICT

    def _failed_otherwise(self, program: Program) -> bool:
        """As a push does that is turned down after its hook has passed."""
        if program.name == "git":
            return bool(_REJECTED.search(self._text))
        return self._execution.may_fail_by_noise(program)

    def _shown(
        self,
        program: Program,
        candidate: Candidate,
        kind: CheckKind,
        summary: Summary | None,
        by: tuple[ReportFormat, ...],
    ) -> Result | None:
        """For a program that is not known to have failed."""
        execution = self._execution
        if not summary and self._has_no_code_to_go_by(program, candidate, kind):
            return None
        if execution.succeeded(program) is Certainty.YES:
            return Result.PASSED
        if summary:
            in_parts = any(report.in_parts for report in by)
            goes_on = _ENDS_BADLY.search(self._text[-600:]) and not pipes.others_print(
                execution, program
            )
            if (in_parts and not execution.finished) or (goes_on and candidate.form is Form.TASK):
                return None
            may_hide = in_parts or candidate.form is Form.TASK
            is_whole = not may_hide or pipes.shows_failures(execution, program)
            return summary.result if is_whole else None
        is_alone = kind is CheckKind.RUN or len(self._candidates) == 1
        if is_alone and execution.ran(program) is Certainty.YES and _CRASH.search(self._text):
            return Result.FAILED
        return Result.PASSED if self._passed_quietly(program, candidate, kind) else None

    def _has_no_code_to_go_by(
        self, program: Program, candidate: Candidate, kind: CheckKind
    ) -> bool:
        """A cmdlet succeeds whatever it finds, and a script may catch an error and exit with 0."""
        if kind is CheckKind.RUN:
            return False
        text = self._text.strip()
        if program.parameters or program.name[:1] == "[":
            return bool(text)
        has_erred = _CRASH.search(self._text) or _CAUGHT.search(self._text)
        is_own = candidate.form is Form.SCRIPT and len(self._candidates) == 1
        is_own &= self._execution.succeeded(program) is Certainty.YES
        return bool(is_own and has_erred and not _CHEER.search(text.rpartition("\n")[2]))

    def _complaint(self) -> Role | None:
        """Why no check started, if the output opens by saying so."""
        if _NOTHING_TO_RUN.search(self._text, 0, 1000):
            return Role.NOTHING_TO_RUN
        return Role.NOT_STARTED if _ABSENT.search(self._text, 0, 1000) else None

    def _passed_quietly(self, program: Program, candidate: Candidate, kind: CheckKind) -> bool:
        """Its exit code is lost, but a failure would have shown, and none does."""
        execution, runner = self._execution, candidate.runner
        if not self._would_show_failure(program, at_once=runner.silent):
            return False
        text = pipes.unexplained(execution).strip()
        is_heard_apart = runner.silent and runner.reports and self._said
        if _ALARM.search(text) and not is_heard_apart:
            return False
        *_, before, last = "", *text.split("\n")
        # The end of a list of tests says nothing of those that were cut off.
        is_listed = program.piped and kind is CheckKind.TEST and before[:2] == last[:2]
        if len(self._candidates) == 1 and _CHEER.search(last) and not is_listed:
            return True
        if execution.exit_code is None or (not text and "timeout" in program.wrappers):
            # It may not have got to say anything.
            return False
        is_quiet = runner.silent or pipes.leaves_out_lines(execution, program)
        if not text:
            return is_quiet or kind is not CheckKind.TEST
        is_shared = is_quiet and runner.reports and pipes.others_print(execution, program)
        return bool(is_shared or runner.announces or kind is CheckKind.RUN)

    def _would_show_failure(self, program: Program, *, at_once: bool) -> bool:
        execution = self._execution
        if not execution.finished or program.background or program.diverts_errors:
            return False
        if execution.exit_code and not self._said and not program.piped:
            return False  # something failed, and nothing says what
        is_for_each = execution.exit_code == 0 and not all(map(is_known, program.arguments))
        has_run = is_for_each or execution.ran(program) is Certainty.YES
        return has_run and pipes.shows_failures(execution, program, at_once=at_once)

    def _is_suspect(self, program: Program) -> bool:
        """Whether it may be why the call failed, or has printed something alarming."""
        if any(said.summary.result is Result.FAILED for said in self._said.values()):
            return False
        return bool(self._execution.exit_code or _ALARM.search(pipes.unexplained(self._execution)))

    def _echoed_tools(self) -> set[str]:
        """A package manager shows the script that it runs, which names tools that say nothing."""
        lines = _ECHOED.findall(self._text, 0, 2000)
        commands = (command.split() for line in lines for command in re.split("&&|;", line))
        return {
            runner.reports[0]
            for words in commands
            for rest, runner in by_first_word().get("".join(words[:1]), ())
            if runner.reports and words[1 : len(rest) + 1] == rest
            if not runner.needs or {*runner.needs.split()} & {*words}
        }
