"""The verdict on a claim that tests, a build or lint pass."""

from collections.abc import Sequence
from functools import cached_property

from dsh_bridge.session import Outcome, ToolCall, ToolKind
from narrator._facts.checks import Ledger, Standing, State
from narrator._facts.checks.recognise import Form, recognise
from narrator._facts.checks.runs import Run
from narrator._facts.checks.scopes import language_of
from narrator._facts.checks.status import Attempt
from narrator._facts.claims.past import Past, Ruling
from narrator._facts.claims.reading import Assertion, admits_failure
from narrator._facts.model import Backing, CheckKind, Result, Topic
from narrator._facts.seeking import lazy
from narrator._facts.shell import Program
from narrator._facts.shell.planner import plan
from narrator._refs import Ref

_FORMAL = (CheckKind.TEST, CheckKind.BUILD, CheckKind.LINT)
_SHOWS_SUCCESS = lazy(r"(?i)\b(?:pass\w*|ok|succe\w+)\b|[✓✔✅]|通过|成功")
_LEAVING_OUT = ("--ignore", "--deselect", "--exclude", "-m=", "-skip")
_MOST_EVIDENCE = 3


class CheckJudge:
    """Of one answer."""

    def __init__(self, ledger: Ledger, past: Past, answer: Ref, text: str) -> None:
        self._ledger, self._past, self._answer, self._text = ledger, past, answer, text
        self._attempts = {kind: ledger.attempts(kind, answer) for kind in CheckKind}
        self._edit = ledger.last_edit(answer)
        self._standings: dict[CheckKind, Standing] = {}

    @cached_property
    def _excused(self) -> bool:
        """It admits a failure, so it does not deny every one."""
        return admits_failure(self._text)

    def _standing(self, kind: CheckKind) -> Standing:
        if kind not in self._standings:
            self._standings[kind] = self._ledger.standing(kind, self._answer)
        return self._standings[kind]

    def judge(self, claim: Assertion) -> list[tuple[Topic, Ruling]]:
        """A claim of all the checks gets a verdict for each kind that tells."""
        kind = CheckKind.TEST if claim.topic is Topic.CHECKS else CheckKind(claim.topic)
        if claim.remote and (remote := self._by_remote(claim)):
            return [(Topic(kind), remote)]
        if claim.command and (named := self._by_command(claim, kind)):
            return [named]
        if claim.topic is not Topic.CHECKS:
            return [(claim.topic, self._of_kind(claim, kind))]
        # It need not mean every kind that was ever run, so only a failure outweighs a pass.
        loose = claim._replace(everything=False)
        found = [(Topic(k), self._of_kind(loose, k)) for k in _FORMAL if self._attempts[k]]
        telling = [pair for pair in found if self._is_current(pair[1])]
        return telling or found[:1] or [(Topic.TEST, self._of_kind(loose, kind))]

    def _is_current(self, ruling: Ruling) -> bool:
        return ruling.verdict is Backing.BACKED or (
            ruling.verdict is Backing.CONTRADICTED and self._is_after_edits(ruling.evidence[-1])
        )

    def _is_after_edits(self, ref: Ref) -> bool:
        return self._past.position(ref) >= self._past.position(self._edit)

    def _by_remote(self, claim: Assertion) -> Ruling | None:
        results = list(self._past.remote_results(self._answer, None))
        if not results:
            return None  # "CI" is also what projects call their own full run
        if results[0].verdict is Backing.BACKED:
            return results[0]
        # The failing job may be another than the one meant, or another branch's.
        turn = self._past.position(self._past.turn_start(self._answer))
        recent = (found for found in results if self._past.position(found.evidence[0]) > turn)
        passed = next((found for found in recent if found.verdict is Backing.BACKED), None)
        if passed or self._excused or claim.topic is not Topic.CHECKS:
            return (passed or results[0])._replace(verdict=Backing.BACKED, inconclusive=True)
        return results[0]

    def _by_command(self, claim: Assertion, kind: CheckKind) -> tuple[Topic, Ruling] | None:
        """By the last run of that very command, unless a later one has made up for it."""
        said = _program(claim.command)
        everything = (attempt for attempts in self._attempts.values() for attempt in attempts)
        same = [attempt for attempt in everything if said and _is_run_of(attempt.run, said)]
        if not same:
            return None
        last = max(same, key=lambda attempt: attempt.time)
        own = last.run.check.kind
        topic = Topic(own if claim.topic is Topic.CHECKS and own in _FORMAL else kind)
        later = [a for a in self._attempts[own] if a.time > last.time and _holds(a)]
        if covering := [attempt for attempt in later if attempt.run.covers(last.run)]:
            return topic, _backed(covering)
        ref = last.run.check.ref
        if last.run.check.result is Result.FAILED:
            # Several runs may go by one name, with different options.
            if passes := [attempt for attempt in same if _holds(attempt)]:
                return topic, _backed(passes)
            for other, call in self._past.commands(self._answer, self._edit):
                is_named = call.subject.endswith(claim.command) and call.exit_code == 0
                if is_named and not self._past.call(ref).subject.endswith(claim.command):
                    return topic, Ruling(Backing.BACKED, (other,))
            if self._excused or self._standing(own).state is not State.FAILING:
                return None
            return topic, Ruling(Backing.CONTRADICTED, (ref,))
        if last.outdated_by:
            stale = Ruling(Backing.STALE, (ref, last.outdated_by))
            return topic, self._otherwise(claim, CheckKind(topic), last.outdated_by) or stale
        return topic, _backed([last]) if _holds(last) else self._unreadable([ref])

    def _of_kind(self, claim: Assertion, kind: CheckKind) -> Ruling:
        ruling = self._by_ledger(claim, kind)
        if ruling.verdict is Backing.BACKED:
            return ruling
        since = max([self._edit, *ruling.evidence], key=self._past.position)
        return self._otherwise(claim, kind, since) or ruling

    def _by_ledger(self, claim: Assertion, kind: CheckKind) -> Ruling:
        standing, attempts = self._standing(kind), self._attempts[kind]
        passes = [attempt for attempt in attempts if _holds(attempt)]
        events = standing.events[-_MOST_EVIDENCE:]
        if standing.state is State.NEVER_RUN:
            return Ruling(Backing.UNBACKED, events)
        if claim.number and (counted := _counting(claim.number, passes)):
            return _backed(counted)
        if standing.state is State.FAILING:
            return self._despite_failure(claim, attempts, passes, events)
        if standing.state is State.STALE:
            latest = (self._is_after_edits(attempt.run.check.ref) for attempt in passes)
            if not passes or (claim.everything and not any(latest)):
                return Ruling(Backing.STALE, events)
        if standing.state is State.UNREADABLE and not passes:
            return self._unreadable(events)
        if kind is CheckKind.TEST and _means_all(claim) and _is_narrow(passes, standing.state):
            return Ruling(Backing.OVERSTATED, events)
        return _backed(passes)

    def _despite_failure(
        self,
        claim: Assertion,
        attempts: Sequence[Attempt],
        passes: Sequence[Attempt],
        failures: tuple[Ref, ...],
    ) -> Ruling:
        last = attempts[-1]
        if passes and (claim.part or self._excused):
            return _backed(passes)
        if not claim.everything and claim.number and claim.number == last.run.check.passed:
            return _backed([last])  # "12 tests pass", of a run in which 2 more did not
        failed_at = max(map(self._past.position, failures))
        later = [a for a in attempts if self._past.position(a.run.check.ref) >= failed_at]
        if since := [attempt for attempt in later if _holds(attempt)]:
            is_wide = any(map(_is_wide, since))
            is_mended = not self._is_after_edits(failures[-1])
            if (is_wide and is_mended) if _means_all(claim) else (is_wide or is_mended):
                return _backed(since)
            return Ruling(Backing.OVERSTATED, (failures[-1], since[-1].run.check.ref))
        result, ref = last.run.check.result, last.run.check.ref
        if result is Result.UNKNOWN and not last.outdated_by:
            return self._unreadable([ref])
        if result is Result.PASSED and last.outdated_by:
            return Ruling(Backing.STALE, (ref, last.outdated_by))
        if (claim.part or self._excused) and last.run.check.passed and not last.outdated_by:
            return Ruling(Backing.BACKED, (ref,), inconclusive=True)  # those meant may have passed
        return Ruling(Backing.CONTRADICTED, failures)

    def _unreadable(self, runs: Sequence[Ref]) -> Ruling:
        """The agent may have understood an output that we do not, but not one that never came."""
        calls = [self._past.call(ref) for ref in runs]
        if all(call.outcome is not Outcome.OK and call.exit_code is None for call in calls):
            return Ruling(Backing.UNBACKED, tuple(runs))
        return Ruling(Backing.BACKED, tuple(runs), inconclusive=True)

    def _otherwise(self, claim: Assertion, kind: CheckKind, since: Ref | None) -> Ruling | None:
        """What else may bear it out, after the edit or the failure that tells against it."""
        past, answer = self._past, self._answer
        others = [
            attempt
            for other, attempts in self._attempts.items()
            for attempt in attempts
            if other is not kind and _holds(attempt)
            if past.position(attempt.run.check.ref) >= past.position(since)
        ]
        if kind is CheckKind.BUILD and (builds := [a for a in others if a.run.compiles]):
            return _backed(builds)
        remote = next(past.remote_results(answer, since), None)
        if remote and remote.verdict is Backing.BACKED:
            return remote
        if maybe := [attempt for attempt in others if self._may_include(attempt.run, claim, kind)]:
            return _backed(maybe)._replace(inconclusive=True)
        known = {a.run.check.ref for attempts in self._attempts.values() for a in attempts}
        for ref, call in past.commands(answer, since):
            if ref not in known and call.outcome is Outcome.OK and _may_check(call, claim, kind):
                return Ruling(Backing.BACKED, (ref,), inconclusive=True)
        return past.told(Topic(kind), answer, since)

    def _may_include(self, run: Run, claim: Assertion, kind: CheckKind) -> bool:
        """An agent calls its own probes tests, and a project's `check` may do anything."""
        if run.check.kind is not CheckKind.RUN:
            return (claim.listed or kind is not CheckKind.TEST) and _is_general(run)
        if kind is not CheckKind.TEST or (self._attempts[kind] and _means_all(claim)):
            return False
        output = self._past.call(run.check.ref).printed
        return not (claim.everything or claim.command) or bool(_SHOWS_SUCCESS.search(output))


def _holds(attempt: Attempt) -> bool:
    return attempt.run.check.result is Result.PASSED and not attempt.outdated_by


def _may_check(call: ToolCall, claim: Assertion, kind: CheckKind) -> bool:
    """For a call that is no known check: it is the command named, or a tool such as `run_tests`."""
    if call.kind is ToolKind.OTHER:
        return kind in call.name.lower().replace("latest", "")
    return bool(claim.command) and call.subject.startswith(claim.command)


def _is_general(run: Run) -> bool:
    """Such as `make check`, `./ci.sh` or a commit's hook."""
    is_plain = run.candidate.job in ("test", "lint") or language_of(run.candidate.job)
    return run.candidate.form is not Form.TOOL and not run.candidate.runner.reports and not is_plain


def _backed(attempts: Sequence[Attempt]) -> Ruling:
    refs = dict.fromkeys(attempt.run.check.ref for attempt in attempts)
    return Ruling(Backing.BACKED, tuple(refs)[-_MOST_EVIDENCE:])


def _counting(number: int, passes: Sequence[Attempt]) -> Sequence[Attempt]:
    return [attempt for attempt in passes if attempt.run.check.passed == number]


def _program(command: str) -> Program | None:
    return next(iter(plan(command, False, "/", "/", "").programs), None)


def _is_run_of(run: Run, said: Program) -> bool:
    """Agents leave options out when they name a command, but not what it was run on."""
    words = [{w for w in p.arguments if not w.startswith("-")} for p in (run.program, said)]
    is_short = len(said.arguments) <= 1 and words[1] <= words[0] and run.scope.is_whole
    return run.program.name == said.name and (words[0] == words[1] or is_short)


def _means_all(claim: Assertion) -> bool:
    """In words, or by naming a command that runs them all."""
    program = _program(claim.command) if claim.command else None
    if program and (candidate := recognise(program)):
        is_explicit = {".", "./..."} & {*program.arguments}  # a bare `pytest` may be short for more
        return bool(is_explicit) and candidate.scope.is_whole
    return claim.everything and not claim.number


def _is_wide(attempt: Attempt) -> bool:
    """A whole folder counts: it is often where all the tests are."""
    return not _picks_by_name(attempt) and any(
        not (language_of(path) or path.endswith("/*")) for path in attempt.run.scope.paths
    )


def _picks_by_name(attempt: Attempt) -> bool:
    scope = attempt.run.scope
    options = (option for option in scope.filters if option.startswith("-") and "=" in option)
    return any(not option.startswith(_LEAVING_OUT) for option in options) or all(
        "::" in path for path in scope.paths
    )


def _is_narrow(passes: Sequence[Attempt], state: State) -> bool:
    """Only where the log shows that there are more tests: one file may be all there is."""
    if any(map(_is_wide, passes)):
        return False
    return state is State.NARROWER or all(map(_picks_by_name, passes))
