"""Following each failing check to the run that clears it, and the status that this leaves."""

import posixpath
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from narrator._facts.checks import Role, Run
from narrator._facts.model import Check, CheckKind, Episode, Result, Status
from narrator._facts.paths import is_within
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

    def __init__(self, workspace: str) -> None:
        self._workspace = workspace
        self.checks: list[Check] = []
        self._troubles: list[_Trouble] = []
        self._open: dict[int, _Trouble] = {}
        self._unclear: deque[Run] = deque(maxlen=_IN_FOCUS)  # and not repeated since
        # Runs are held as positions in `checks`, and an edit by how many came before it.
        self._last: dict[CheckKind, int] = {}
        self._last_in: dict[tuple[CheckKind, str], int] = {}  # by directory
        self._edits: dict[str, tuple[int, Ref]] = {}  # each file's last

    def edited(self, ref: Ref, paths: Iterable[str]) -> None:
        for path in paths:
            self._edits.pop(path, None)
            self._edits[path] = len(self.checks), ref
        for trouble in self._in_focus():
            trouble.tried(ref)

    def ran(self, run: Run) -> None:
        check = run.check
        if run.role is Role.REPAIR and not self._mends(run):
            return
        self.checks.append(check)
        if run.role is Role.ASIDE or self._is_scratch(run):
            return
        self._last[check.kind] = len(self.checks) - 1
        self._last_in[check.kind, run.scope.directory] = len(self.checks) - 1
        if run.role is Role.VERDICT:
            self._follow_doubts(run)
        if check.result is Result.PASSED:
            self._clear(run)
        elif not self._repeats(run) and check.result is Result.FAILED:
            self._open[len(self._troubles)] = trouble = _Trouble(run, check)
            self._troubles.append(trouble)

    def _mends(self, run: Run) -> bool:
        failures = (trouble.first for trouble in self._in_focus())
        return run.check.result is Result.PASSED and any(_covers(run, f) for f in failures)

    def _is_scratch(self, run: Run) -> bool:
        """Such as `pytest /tmp/try.py`: it is no test of the project."""
        homes = (self._workspace, run.scope.directory)
        return not any(
            is_within(path, home) or is_within(home, path)
            for path in run.scope.paths
            for home in homes
        )

    def _follow_doubts(self, run: Run) -> None:
        for unclear in list(self._unclear):
            # What an unreadable script ran is not known, so any runner may be repeating it.
            is_repeated = unclear.is_script and run.scope.covers(unclear.scope)
            if _covers(run, unclear) or (is_repeated and run.check.kind is unclear.check.kind):
                self._unclear.remove(unclear)
        if run.check.result is Result.UNKNOWN:
            self._unclear.append(run)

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
        if not self._last:
            return Status.UNCHECKED, ()
        unsettled = [trouble.latest for trouble in self._open.values()]
        if failing := [check for check in unsettled if check.result is Result.FAILED]:
            return Status.FAILED, _refs(failing)
        # Tests speak for the work where there are any: a clean lint does not make up for them.
        kind = next(kind for kind in CheckKind if kind in self._last)
        last = {k: self.checks[position] for k, position in self._last.items()}
        unsettled += [run.check for run in self._unclear if run.check.kind is kind]
        if unsettled or last[kind].result is not Result.PASSED:
            return Status.UNKNOWN, _refs(unsettled or [last[kind]])
        if run_and_edit := self._edit_unseen_by(kind):
            return Status.EDITED, run_and_edit
        current = [check for k, check in last.items() if not self._edit_unseen_by(k)]
        return Status.PASSED, _refs([c for c in current if c.result is Result.PASSED])

    def _edit_unseen_by(self, kind: CheckKind) -> tuple[Ref, Ref] | None:
        """A run, and a later edit. Tests run in `web` do not see an edit in `api`."""
        for path, (runs_before, edit) in reversed(self._edits.items()):
            above = (self._last_in.get((kind, folder), -1) for folder in _folders(path))
            run = max(above, default=-1)
            if run < 0 and is_within(path, self._workspace):
                run = self._last[kind]
            if 0 <= run < runs_before:
                return self.checks[run].ref, edit
        return None


def _folders(path: str) -> Iterator[str]:
    while (folder := posixpath.dirname(path)) != path:
        yield (path := folder)


def _refs(checks: list[Check]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(check.ref for check in checks))


def _covers(run: Run, other: Run) -> bool:
    """Whether `run` repeats everything that `other` did."""
    if run.is_script and other.is_script and run.scope.directory != other.scope.directory:
        return False  # each package has scripts of its own
    return _same_job(run, other) and (run.scope.covers(other.scope) or _spelled_out(run, other))


def _same_job(run: Run, other: Run) -> bool:
    mine, theirs = run.check, other.check
    if mine.kind is theirs.kind and (run.tool == other.tool or mine.runner == theirs.runner):
        return True
    if (run.tool, other.tool) == ("pytest", "unittest"):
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
        and run.scope._replace(paths=frozenset(p for p, _ in folders)).covers(other.scope)
        and _total(run.check) >= _total(other.check) > 0
    )


def _total(check: Check) -> int:
    return (check.passed or 0) + (check.failed or 0)
