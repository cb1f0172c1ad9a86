"""How each check in a shell call ended, from the reports in its output and from its exit code."""

import re
from collections.abc import Iterator

from narrator._facts.checks import pipes
from narrator._facts.checks.hearing import Hearing, complaint
from narrator._facts.checks.recognise import Candidate, Form, recognise
from narrator._facts.checks.reports import (
    Culprits,
    ReportFormat,
    Summary,
    reports,
)
from narrator._facts.checks.runners import by_first_word
from narrator._facts.checks.runs import Role, Run
from narrator._facts.checks.scopes import language_of
from narrator._facts.model import Check, CheckKind, Result
from narrator._facts.seeking import has_any, lazy
from narrator._facts.shell import Certainty, Execution, Program, is_known
from narrator._refs import Ref

_CUT_SHORT = (124, 130, 137, 143)  # timed out, or killed
_NO_MODULE = lazy(r"No module named|Cannot find (?:module|package)|cannot load such file")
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
_REJECTED = lazy(r"\n ?! \[(?:remote )?rejected\]|\nfatal: ")
_OWN_PROGRAM = lazy(r"\A(?:node|bun|tsx) (?:\S*/)?(?:src|dist|bin)/")
_OFFLINE = lazy(r"no such host|ENOTFOUND|EAI_AGAIN|(?i:could not resolve host|dns error)")
_NO_RIGHTS = (
    *(" EPERM", "peration not permitted", "ead-only file system"),
    *("WinError 5]", "Access is denied", "拒绝访问"),
    "No usable temporary directory",  # Python's, where nothing may be written
    ": exec format error",  # built for another system
)
_NOISE = lazy(r"(?i)warn|/bin/ps: ")  # what a sandbox makes tools say while they carry on
_FINDING = lazy(r"\S+:\d+:\d+: |.*\bAssertion")
_ECHOED = lazy(r"\n(?:\[[\w:.-]+\] )?[>$] (.*)")
_ALARM = lazy(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:\w*errors?|fail\w*|fatal|panic)\b"
    r"|: note: |\.py:\d+:\d+:? |Node\.js v|错误|失败|[✖✗❌]"
)


def runs_of(ref: Ref, execution: Execution, *, denied: bool = False) -> list[Run]:
    """`denied`: a sandbox kept the call from something."""
    candidates = {p: found for p in execution.programs if (found := recognise(p))}
    return list(_Judge(ref, Hearing(execution, candidates), denied).runs()) if candidates else []


class _Judge:
    def __init__(self, ref: Ref, heard: Hearing, denied: bool) -> None:
        self._ref, self._denied = ref, denied
        self._execution, self._candidates = heard.execution, heard.candidates
        self._text, self._said = heard.text, heard.said

    def runs(self) -> Iterator[Run]:
        for program, candidate in self._candidates.items():
            is_named = candidate.form is not Form.OTHER or self._starts_own_program(program)
            if program in self._said or (is_named and self._tried(program)):
                yield self._run(program, candidate)

    def _starts_own_program(self, program: Program) -> bool:
        """A package's task of any name, by the command that it shows."""
        is_task = program.name in ("npm", "pnpm", "yarn", "bun") and len(self._candidates) == 1
        return is_task and any(map(_OWN_PROGRAM.match, _ECHOED.findall(self._text, 0, 500)))

    def _tried(self, program: Program) -> bool:
        execution = self._execution
        return execution.ran(program) is not Certainty.NO or execution.is_missing(program)

    def _run(self, program: Program, candidate: Candidate) -> Run:
        summary, by = self._said.get(program, (None, ()))
        kind = candidate.kind
        if summary and not by and summary.result is Result.FAILED and self._is_offline(kind):
            summary = None  # only the task runner's word, of a tool that could not fetch its needs
        if by and candidate.form is not Form.TOOL and not candidate.runner.reports:
            is_open = kind is CheckKind.RUN or candidate.job in ("check", "validate", "precommit")
            kinds = [report.kind for report in by]
            if is_open or CheckKind.TEST in kinds:
                kind = min(kinds, key=list(CheckKind).index)
        result, role = self._result(program, candidate, kind, summary, by)
        if not summary and role is Role.VERDICT and self._may_not_exist(program, kind):
            result, role = Result.UNKNOWN, Role.SUSPECT if self._execution.exit_code else role
        if result is Result.PASSED and not summary and self._is_mute(program, candidate, kind):
            result, role = Result.UNKNOWN, Role.SILENT
        numbers = summary[1:] if summary and summary.result is result else (None, None)
        name = by[0].id if by and candidate.form is Form.OTHER else candidate.name
        if candidate.form is Form.FORMATTER:
            role = Role.REPAIR
        elif result is Result.FAILED and {*candidate.runner.probing.split()} & {*program.arguments}:
            role = Role.ADVICE
        elif result is Result.FAILED and (self._denied or has_any(self._text, _NO_RIGHTS)):
            role = Role.VERDICT if summary and summary.passed else Role.HINDERED
        tools = {report.id for report in by} - {"script"} | {*candidate.runner.reports[:1]}
        if candidate.form is Form.TASK and not (tools and result is Result.FAILED):
            is_alone = sum(c.form is Form.TASK for c in self._candidates.values()) == 1
            tools |= {t for t in self._echoed_tools() if is_alone or reports()[t].kind is kind}
        is_named = result is Result.FAILED and len(by) == 1
        culprits = by[0].culprits(self._text) if is_named else Culprits()
        check = Check(self._ref, kind, name, result, *numbers)
        blocked = role is Role.HINDERED and self._is_only_hindered(summary, by)
        return Run(check, program, candidate, role, frozenset(tools), culprits, blocked)

    def _is_only_hindered(self, summary: Summary | None, by: tuple[ReportFormat, ...]) -> bool:
        """Whether the lack of rights accounts for every failure that shows."""
        lines = self._text.split("\n")
        denials = {line for line in lines if has_any(line, _NO_RIGHTS) and not _NOISE.search(line)}
        if not denials or any(_FINDING.match(line) for line in lines if line not in denials):
            return False
        accounts = [account for report in by for account in report.failures(self._text)]
        is_all_named = len(accounts) >= ((summary and summary.failed) or 0)
        return is_all_named and not any(map(denials.isdisjoint, accounts))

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
        if not summary and succeeded is not Certainty.YES and (role := complaint(self._text)):
            return Result.UNKNOWN, role
        has_failed = ran is Certainty.YES and succeeded is Certainty.NO
        if not summary and has_failed and self._is_offline(kind):
            return Result.UNKNOWN, Role.NOT_STARTED
        if execution.exit_code in _CUT_SHORT and succeeded is not Certainty.YES:
            return Result.UNKNOWN, Role.VERDICT  # one that is stopped still sums up what it got to
        if has_failed:
            if summary and summary.result is Result.PASSED and self._failed_otherwise(program):
                return Result.PASSED, Role.VERDICT
            return Result.FAILED, Role.VERDICT
        if result := self._shown(program, candidate, kind, summary, by):
            return result, Role.VERDICT
        return Result.UNKNOWN, Role.SUSPECT if self._is_suspect(program) else Role.VERDICT

    def _may_not_exist(self, program: Program, kind: CheckKind) -> bool:
        """Where the shell would not say so, and nothing that shows need be this program's."""
        execution = self._execution
        if not execution.hushed or kind is CheckKind.RUN:
            return False
        if execution.exit_code == 1 and not self._text.strip():
            return True
        return any(other.index < program.index for other in self._candidates)

    def _is_offline(self, kind: CheckKind) -> bool:
        """A test may look a host up on purpose."""
        return kind is not CheckKind.TEST and bool(_OFFLINE.search(self._text))

    def _is_mute(self, program: Program, candidate: Candidate, kind: CheckKind) -> bool:
        """A file that only defines its tests, for a runner to find, also exits with 0."""
        if kind is not CheckKind.TEST or candidate.form is not Form.SCRIPT:
            return False
        if program.diverted and not language_of(candidate.job):
            return False  # a shell script starts a runner, whose report went elsewhere
        text = pipes.unexplained(self._execution).strip()
        is_shared = pipes.others_print(self._execution, program)
        return not text or (is_shared and not _CHEER.search(text))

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
