"""What the edits and checks so far leave of each kind of check, and of the work as a whole."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from narrator._facts.checks.episodes import Episodes
from narrator._facts.checks.runs import Role, Run
from narrator._facts.checks.scopes import language_of
from narrator._facts.model import Check, CheckKind, Result, Status
from narrator._refs import Ref

_FORMAL = (CheckKind.TEST, CheckKind.BUILD, CheckKind.LINT)  # the most telling first
_REMEMBERED = 128  # different commands of each kind


class State(StrEnum):
    PASSED = "passed"  # after the last edit that it could see
    STALE = "stale"  # an edit came after
    NARROWER = "narrower"  # it passes, but earlier runs took in more
    FAILING = "failing"
    UNREADABLE = "unreadable"
    NEVER_RUN = "never-run"


class Standing(NamedTuple):
    """How one kind of check stands at one moment."""

    state: State
    events: tuple[Ref, ...] = ()  # for `STALE`, the run and then the edit
    whole: bool = False  # a run that counts had no filter, and named no file


class Attempt(NamedTuple):
    """The last run of one command."""

    run: Run
    time: int
    outdated_by: Ref | None  # the last edit since, of a file that it speaks for


class _Timed(NamedTuple):
    run: Run
    first: int  # when the same command was first run
    time: int


class _LastEdit(NamedTuple):
    time: int
    ref: Ref


class Progress:
    """Takes edits and runs in the order in which they happened."""

    def __init__(self) -> None:
        self.episodes = Episodes()
        self._time = 0
        self._runs: dict[CheckKind, dict[object, _Timed]] = {kind: {} for kind in CheckKind}
        self._idle: dict[CheckKind, _Timed] = {}  # the last that never started
        self._first_edit: int | None = None
        self._edits: dict[str, _LastEdit] = {}  # each file's last, oldest first
        self._since: dict[int, tuple[int, dict[str, _LastEdit]]] = {}  # by the time of a run

    def edited(self, ref: Ref, outdating: Iterable[str]) -> None:
        self._time += 1
        self._first_edit = self._first_edit or self._time
        for path in outdating:
            self._edits.pop(path, None)
            self._edits[path] = _LastEdit(self._time, ref)
        self.episodes.edited(ref)

    def ran(self, run: Run) -> None:
        self._time += 1
        kind = run.check.kind
        if run.role in (Role.NOT_STARTED, Role.NOTHING_TO_RUN, Role.ADVICE):
            self._idle[kind] = _Timed(run, self._time, self._time)
            return
        if kind is not CheckKind.RUN:
            self.episodes.ran(run)
        # An unreadable run is kept beside the last that could be read.
        runs, key = self._runs[kind], (run.candidate.job, run.scope)
        unreadable = runs.pop((key, True), None)
        is_unreadable = run.check.result is Result.UNKNOWN
        earlier = runs.pop((key, is_unreadable), None) or unreadable
        self._since.pop(earlier.time if earlier else 0, None)
        runs[key, is_unreadable] = _Timed(run, earlier.first if earlier else self._time, self._time)
        if len(runs) > _REMEMBERED:  # the widest are the ones to remember
            del runs[
                next((k for k, t in runs.items() if not t.run.scope.is_whole), next(iter(runs)))
            ]

    def standing(self, kind: CheckKind) -> Standing:
        unsettled = [check for check in self.episodes.unsettled() if check.kind is kind]
        if failing := [check for check in unsettled if check.result is Result.FAILED]:
            return Standing(State.FAILING, _refs(failing))
        runs = list(self._runs[kind].values())
        if not runs:
            idle = self._idle.get(kind)
            return Standing(State.NEVER_RUN, (idle.run.check.ref,) if idle else ())
        if stale := self._outdated(runs):
            return Standing(State.STALE, stale)
        fresh = [timed for timed in runs if not self._edit_after(timed)]
        passes = [timed for timed in fresh if timed.run.check.result is Result.PASSED]
        doubts = [t.run.check for t in fresh if _leaves_doubt(t, passes)]
        if unsettled or doubts or not passes:
            return Standing(State.UNREADABLE, _refs(unsettled + doubts or [runs[-1].run.check]))
        whole = any(timed.run.scope.is_whole for timed in passes)
        proof = _refs([timed.run.check for timed in passes])
        if wider := self._wider(runs, passes):
            return Standing(State.NARROWER, (wider.check.ref, *proof[-2:]), whole)
        return Standing(State.PASSED, proof, whole)

    def attempts(self, kind: CheckKind) -> list[Attempt]:
        return [Attempt(t.run, t.time, self._edit_after(t)) for t in self._runs[kind].values()]

    def last_edit(self) -> Ref | None:
        return next((edit.ref for edit in reversed(self._edits.values())), None)

    def status(self) -> tuple[Status, tuple[Ref, ...]]:
        """The first row of the table in docs/facts.md that applies, and the events that show it."""
        if failing := self.episodes.faults():
            return Status.FAILED, _refs(failing)
        formal = sorted((t for kind in _FORMAL for t in self._runs[kind].values()), key=_time)
        if not formal or formal[-1].time < (self._first_edit or 0):
            return self._without_checks(formal)
        unseen = [path for path in self._edits if not any(t.run.speaks_for(path) for t in formal)]
        stale = self._outdated(formal)
        if late := [path for path in unseen if self._edits[path].time > formal[-1].time]:
            stale = stale or (formal[-1].run.check.ref, self._edits[late[-1]].ref)
        if stale:
            return self._after_late_edit(stale)
        status, proof = self._by_kind()
        if status is Status.PASSED and (code := [path for path in unseen if language_of(path)]):
            is_all = len(unseen) == len(self._edits)
            status = Status.UNCHECKED if is_all else Status.PARTIAL
            proof = (*proof[-2:], self._edits[code[-1]].ref)
        elif status is Status.PASSED and (left_out := self._left_out()):
            status, proof = Status.PARTIAL, (*proof[-2:], left_out)
        return status, proof

    def _left_out(self) -> Ref | None:
        """The last edit of a file that all the tests since have passed over."""
        tests = self._runs[CheckKind.TEST].values()
        passes = [t for t in reversed(tests) if t.run.check.result is Result.PASSED]
        for path, edit in reversed(self._edits.items()):
            since = (t.run for t in passes if t.time > edit.time and t.run.speaks_for(path))
            first = next(since, None)
            if first and first.passes_over(path) and all(run.passes_over(path) for run in since):
                return edit.ref
        return None

    def _without_checks(self, before: list[_Timed]) -> tuple[Status, tuple[Ref, ...]]:
        """With no test, build or lint since the first edit."""
        tried = self._last_try()
        shown = (tried.run.check.ref,) if tried else ()
        if self._first_edit is None:
            return Status.UNCHANGED, shown
        last = next(reversed(self._edits.values()), None)
        since = last.time if last else self._first_edit
        if tried and last and tried.time > since:
            return Status.RAN, shown
        if idle := self._idle_since(since):
            return Status.UNKNOWN, idle
        passed = [t for t in before if t.run.check.result is Result.PASSED]
        passed += [tried] if tried and tried.time > self._first_edit else []
        if passed and last:
            return Status.EDITED, (passed[-1].run.check.ref, last.ref)
        return Status.UNCHECKED, ()

    def _after_late_edit(self, stale: tuple[Ref, ...]) -> tuple[Status, tuple[Ref, ...]]:
        since, tried = next(reversed(self._edits.values())).time, self._last_try()
        if tried and tried.time > since and tried.run.check.result is Result.PASSED:
            return Status.PARTIAL, (*stale, tried.run.check.ref)
        if idle := self._idle_since(since):
            return Status.UNKNOWN, (stale[-1], *idle)
        return Status.EDITED, stale

    def _by_kind(self) -> tuple[Status, tuple[Ref, ...]]:
        """Tests speak for the work where there are any: a clean lint does not make up for them."""
        standings = {kind: self.standing(kind) for kind in _FORMAL if self._runs[kind]}
        current = [s for s in standings.values() if s.state is not State.STALE]
        doubts = [check.ref for check in self.episodes.unsettled()] + [
            timed.run.check.ref
            for kind, standing in standings.items()
            for timed in self._runs[kind].values()
            if standing.state is State.UNREADABLE and timed.run.role is Role.SUSPECT
            if timed.run.check.ref in standing.events
        ]
        if current and current[0].state is State.UNREADABLE:
            doubts += current[0].events
        if doubts:
            return Status.UNKNOWN, tuple(dict.fromkeys(doubts))
        top = next(iter(standings.values()))
        passes = [ref for s in current if s.state is State.PASSED for ref in s.events[-3:]]
        if top.state is not State.PASSED:
            return Status.PARTIAL, tuple(dict.fromkeys((*top.events, *passes[-1:])))
        wanted = self._idle.get(CheckKind.TEST)
        if wanted and wanted.run.role is Role.NOT_STARTED and CheckKind.TEST not in standings:
            return Status.PARTIAL, (wanted.run.check.ref, *passes[-2:])
        return Status.PASSED, tuple(dict.fromkeys(passes))

    def _last_try(self) -> _Timed | None:
        return next(reversed(self._runs[CheckKind.RUN].values()), None)

    def _idle_since(self, time: int) -> tuple[Ref, ...]:
        idle = (self._idle[kind] for kind in _FORMAL if kind in self._idle)
        return _refs(
            [t.run.check for t in idle if t.time > time and t.run.role is Role.NOT_STARTED]
        )

    def _outdated(self, runs: list[_Timed]) -> tuple[Ref, ...]:
        """An edit that came after the last of these runs that speaks for it, behind that run."""
        since = [self._edits_since(timed) for timed in runs]
        paths = set().union(*since)
        for path, edit in reversed(self._edits.items()):
            if path in paths:
                last = next(t for t in reversed(runs) if t.run.speaks_for(path))
                if last.time < edit.time:
                    return last.run.check.ref, edit.ref
        return ()

    def _edit_after(self, timed: _Timed) -> Ref | None:
        return next((edit.ref for edit in reversed(self._edits_since(timed).values())), None)

    def _edits_since(self, timed: _Timed) -> dict[str, _LastEdit]:
        """Of the files that it speaks for. It is asked at every answer, so it keeps its place."""
        seen, edits = self._since.get(timed.time, (timed.time, {}))
        unseen = takewhile(lambda entry: entry[1].time > seen, reversed(self._edits.items()))
        for path, edit in reversed(list(unseen)):
            if timed.run.speaks_for(path):
                edits.pop(path, None)
                edits[path] = edit
        self._since[timed.time] = self._time, edits
        return edits

    def _wider(self, runs: list[_Timed], passes: list[_Timed]) -> Run | None:
        """An earlier run that took in more than those that still hold."""
        last_edit = next(reversed(self._edits.values()), None)
        only_repeats = last_edit and all(
            timed.first < last_edit.time and not timed.run.scope.is_whole for timed in passes
        )
        for timed in reversed(runs):
            earlier = timed.run
            # A suite that was not allowed to start is often run file by file instead.
            is_replaced = earlier.role is Role.HINDERED and len(passes) > 1
            if timed in passes or is_replaced or _is_repeated(earlier, passes):
                continue
            if only_repeats or any(earlier.covers(later.run) for later in passes):
                return earlier
        return None


def _is_repeated(run: Run, passes: list[_Timed]) -> bool:
    """By one of them, or path by path."""
    if any(timed.run.covers(run) for timed in passes):
        return True
    parts = (run.only(path) for path in run.scope.paths) if len(run.scope.paths) > 1 else [run]
    return all(any(timed.run.covers(part) for timed in passes) for part in parts)


def _leaves_doubt(timed: _Timed, passes: list[_Timed]) -> bool:
    if timed.run.check.result is not Result.UNKNOWN:
        return False
    later = [other for other in passes if other.time > timed.time]
    if _is_repeated(timed.run, later if timed.run.role is Role.SUSPECT else passes):
        return False
    # What an unreadable task ran is not known, so any runner may be repeating it.
    return bool(timed.run.tools) or not any(t.run.scope.covers(timed.run.scope) for t in later)


def _time(timed: _Timed) -> int:
    return timed.time


def _refs(checks: list[Check]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(check.ref for check in checks))
