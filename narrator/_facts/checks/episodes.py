"""Following each failing check to the run that clears it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from narrator._facts.checks.runs import Run
from narrator._facts.model import Check, Episode, Result
from narrator._refs import Ref

# Only this many open failures are credited with attempts, or the lists would grow quadratically.
_IN_FOCUS = 16
_MAX_MISSES = 256  # likewise, a passing run looks past this many failures that it does not clear


@dataclass(slots=True)
class _Trouble:
    first: Run
    failing: list[Run]  # the last run that covered it and failed, and narrower ones since
    latest: Run  # the last run that covered it
    attempts: list[Ref] = field(default_factory=list)
    fix: Check | None = None

    def tried(self, ref: Ref) -> None:
        if ref != (self.attempts[-1] if self.attempts else self.first.check.ref):
            self.attempts.append(ref)


class Episodes:
    def __init__(self) -> None:
        self._troubles: list[_Trouble] = []
        self._open: dict[int, _Trouble] = {}

    def all(self) -> tuple[Episode, ...]:
        return tuple(Episode(t.first.check, tuple(t.attempts), t.fix) for t in self._troubles)

    def unsettled(self) -> list[Check]:
        """For each failure that stands, the last run that covered it."""
        return [trouble.latest.check for trouble in self._open.values()]

    def faults(self) -> list[Check]:
        """The failures that stand and tell against the work, as one by a sandbox does not."""
        found = []
        for trouble in self._open.values():
            if trouble.latest.check.result is Result.FAILED:
                runs = (trouble.latest, *reversed(trouble.failing))
                found += [run.check for run in runs if not run.blocked][:1]
        return found

    def edited(self, ref: Ref) -> None:
        for trouble in self._in_focus():
            trouble.tried(ref)

    def ran(self, run: Run) -> None:
        if run.check.result is Result.PASSED:
            self._clear(run)
        elif not self._repeats(run) and run.check.result is Result.FAILED:
            self._open[len(self._troubles)] = trouble = _Trouble(run, [run], run)
            self._troubles.append(trouble)

    def would_clear(self, run: Run) -> bool:
        return any(run.covers(trouble.first) for trouble in self._in_focus())

    def _clear(self, run: Run) -> None:
        cleared: list[int] = []
        for compared, (key, trouble) in enumerate(reversed(self._open.items())):
            if compared - len(cleared) > _MAX_MISSES:
                break
            trouble.failing = [failure for failure in trouble.failing if not run.clears(failure)]
            if not trouble.failing or run.covers(trouble.first):
                cleared.append(key)
        for key in cleared:
            self._open.pop(key).fix = run.check

    def _repeats(self, run: Run) -> bool:
        """Adds the run to the failures it touches, and says whether one of them contains it."""
        is_contained, failed = False, run.check.result is Result.FAILED
        for trouble in self._in_focus():
            covers, covered = run.covers(trouble.first), trouble.first.covers(run)
            if covers:
                trouble.latest = run
            if covers or covered:
                trouble.tried(run.check.ref)
            if failed and covered:
                # A run that was blocked does not replace what an earlier one found.
                others = [
                    failure
                    for failure in trouble.failing
                    if not run.covers(failure) or (run.blocked and not failure.blocked)
                ]
                trouble.failing = [*others, run] if len(others) < _IN_FOCUS else [trouble.first]
            is_contained |= covered
        return is_contained

    def _in_focus(self) -> Iterator[_Trouble]:
        return islice(reversed(self._open.values()), _IN_FOCUS)
