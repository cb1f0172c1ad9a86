"""Following each failing check to the run that clears it, and the status that this leaves."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from narrator._facts.checks import Run
from narrator._facts.model import Check, CheckKind, Episode, Result, Status
from narrator._facts.runners import Scope
from narrator._refs import Ref

# Only this many open failures are credited with attempts, or the lists would grow quadratically.
_IN_FOCUS = 16
_MAX_MISSES = 256  # likewise, a passing run looks past this many failures that it does not clear


@dataclass(slots=True)
class _Trouble:
    first: Run
    latest: Check  # the last run that covered it
    attempts: list[Ref] = field(default_factory=list)
    fix: Check | None = None

    def tried(self, ref: Ref) -> None:
        if ref != (self.attempts[-1] if self.attempts else self.first.check.ref):
            self.attempts.append(ref)


class Ledger:
    """Takes a session's edits and checks in the order they happened."""

    def __init__(self) -> None:
        self.checks: list[Check] = []
        self._troubles: list[_Trouble] = []
        self._open: dict[int, _Trouble] = {}
        self._last: dict[CheckKind, Check] = {}
        self._edited_since: dict[CheckKind, Ref] = {}

    def edited(self, ref: Ref) -> None:
        self._edited_since = dict.fromkeys(self._last, ref)
        for trouble in self._in_focus():
            trouble.tried(ref)

    def ran(self, run: Run) -> None:
        check = run.check
        self.checks.append(check)
        self._last[check.kind] = check
        self._edited_since.pop(check.kind, None)
        if check.result is Result.PASSED:
            self._clear(run)
        elif not self._repeats(run) and check.result is Result.FAILED:
            self._open[len(self._troubles)] = trouble = _Trouble(run, check)
            self._troubles.append(trouble)

    def _clear(self, run: Run) -> None:
        cleared: list[int] = []
        for compared, (key, trouble) in enumerate(reversed(self._open.items())):
            if compared - len(cleared) > _MAX_MISSES:
                break
            if _covers(run, trouble.first):
                cleared.append(key)
        for key in cleared:
            self._open.pop(key).fix = run.check

    def _repeats(self, run: Run) -> bool:
        """Adds the run to the failures it touches, and says whether one of them contains it."""
        is_contained = False
        for trouble in self._in_focus():
            covers, covered = _covers(run, trouble.first), _covers(trouble.first, run)
            if covers:
                trouble.latest = run.check
            if covers or covered:
                trouble.tried(run.check.ref)
            is_contained |= covered
        return is_contained

    def _in_focus(self) -> Iterator[_Trouble]:
        return islice(reversed(self._open.values()), _IN_FOCUS)

    def episodes(self) -> tuple[Episode, ...]:
        return tuple(Episode(t.first.check, tuple(t.attempts), t.fix) for t in self._troubles)

    def status(self) -> tuple[Status, tuple[Ref, ...]]:
        if not self.checks:
            return Status.UNCHECKED, ()
        unsettled = [trouble.latest for trouble in self._open.values()]
        if failing := [check for check in unsettled if check.result is Result.FAILED]:
            return Status.FAILED, _refs(failing)
        # Tests speak for the work where there are any: a clean lint does not make up for them.
        kind = next(kind for kind in CheckKind if kind in self._last)
        last = self._last[kind]
        if unsettled or last.result is not Result.PASSED:
            return Status.UNKNOWN, _refs(unsettled or [last])
        if kind in self._edited_since:
            return Status.EDITED, (last.ref, self._edited_since[kind])
        current = [check for k, check in self._last.items() if k not in self._edited_since]
        return Status.PASSED, _refs([c for c in current if c.result is Result.PASSED])


def _refs(checks: list[Check]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(check.ref for check in checks))


def _covers(run: Run, other: Run) -> bool:
    """Whether `run` repeats everything that `other` did."""
    return _same_job(run, other) and (run.scope.covers(other.scope) or _spelled_out(run, other))


def _same_job(run: Run, other: Run) -> bool:
    mine, theirs = run.check, other.check
    if mine.kind is theirs.kind and (run.tool == other.tool or mine.runner == theirs.runner):
        return True
    # These compile whatever they test or build.
    toolchain = mine.runner.split()[0]
    return (
        theirs.kind is CheckKind.BUILD
        and mine.kind is not CheckKind.LINT
        and toolchain in ("cargo", "go", "maven", "gradle")
        and toolchain == theirs.runner.split()[0]
    )


def _spelled_out(run: Run, other: Run) -> bool:
    """`pytest tests/` repeats a bare `pytest`, provided that it ran at least as many tests."""
    folders = [posixpath.split(path) for path in run.scope.paths]
    return (
        all(name in ("test", "tests", "__tests__") for _, name in folders)
        and Scope(frozenset(p for p, _ in folders), run.scope.filters).covers(other.scope)
        and _total(run.check) >= _total(other.check) > 0
    )


def _total(check: Check) -> int:
    return (check.passed or 0) + (check.failed or 0)
