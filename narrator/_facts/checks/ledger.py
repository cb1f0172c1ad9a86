"""A session's edits and checks, and what they come to at any moment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from dsh_bridge.session import RefusedBy, ToolCall
from narrator._facts.checks import pipes
from narrator._facts.checks.recognise import Form
from narrator._facts.checks.results import runs_of
from narrator._facts.checks.runs import Role, Run
from narrator._facts.checks.scopes import Scope, is_prose, is_temporary, worktree_of
from narrator._facts.checks.status import Attempt, Progress, Standing
from narrator._facts.model import Check, CheckKind, Episode, Result, Status
from narrator._facts.paths import is_within, resolve
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution, Program, is_known
from narrator._refs import Ref

_LAST = 1 << 30  # after every program of a call
_SETTINGS = lazy(r"/(?:\.\w[^/]*|AppData)(?:/|\Z)")
_FAILED_ASSERTION = lazy(r"Assertion|\bFAIL")
_TASK_BANNER = lazy(r"(?m)^\[([\w:.-]+)\] \$ (.*)")
_STASH_VERBS = {"": True, "push": True, "save": True}
_STASH_VERBS |= dict.fromkeys(["pop", "apply", "branch", "drop", "clear"], False)
_MAX_REREADS = 8


class _Edited(NamedTuple):
    ref: Ref
    paths: tuple[str, ...]
    cosmetic: bool


class _Stash(NamedTuple):
    holds_work: bool


_Entry = Run | _Edited | _Stash


class _Awaited(NamedTuple):
    """A call whose checks wrote to a file, which a later call may show."""

    ref: Ref
    execution: Execution
    rereads: int = 0


class Ledger:
    """Tell it of every command in order, and of the edits in any order. Then ask."""

    def __init__(self, workspace: str, order: Mapping[Ref, int]) -> None:
        """`order` numbers every step of the session and its subagents, as they happened."""
        self._workspace = resolve("", workspace)
        self._order = order
        self._runs: dict[Ref, list[Run]] = {}
        self._others: list[tuple[tuple[int, int], _Entry]] = []
        self._scratch: set[str] = set()
        self._test_scripts: set[tuple[str, Scope]] = set()
        self._asserting: set[str] = set()  # scripts that were seen to fail an assertion
        self._task_homes: dict[tuple[str, str], str] = {}  # by a task's name and its command
        self._made_folders: set[str] = set()  # temporary ones, which began empty
        self._awaited: dict[str, _Awaited] = {}
        self._replayed, self._progress = 0, Progress()

    def ran(self, ref: Ref, call: ToolCall, execution: Execution) -> Sequence[Check]:
        """Takes a shell call, and gives the checks in it."""
        if runs := runs_of(ref, execution, denied=call.refusal is RefusedBy.SANDBOX):
            runs = [self._at_home(run, execution) for run in runs]
            self._runs[ref] = runs = [self._as_before(run, execution) for run in runs]
        elif self._awaited:
            self.shown(pipes.files_shown(execution), execution.output)
        for run in runs:
            for path in pipes.files_written(execution, run.program):
                self._awaited.pop(path, None)
                if run.check.result is Result.UNKNOWN:
                    self._awaited[path] = _Awaited(ref, execution)
        for program in execution.programs:
            if program.name == "git" and (stash := _stash(program, execution)):
                self._others.append(((self._order[ref], program.index), stash))
            elif program.name == "git" and "clone" in program.arguments:
                self._made_folders -= {program.directory, *map(program.path, program.arguments)}
            elif program.name == "mkdir":
                self._made_folders.update(
                    filter(is_temporary, map(program.path, program.arguments))
                )
        return [run.check for run in runs]

    def _at_home(self, run: Run, execution: Execution) -> Run:
        """mise runs a task where it is defined, from whichever folder below it is asked."""
        if run.program.name != "mise":
            return run
        banners = _TASK_BANNER.findall(execution.output)
        task = next((banner for banner in banners if banner[0] in run.program.arguments), None)
        if not task:
            return run
        scope = run.scope
        home = self._task_homes.setdefault(task, scope.directory)
        if scope.paths != {scope.directory} or not is_within(scope.directory, home):
            return run
        if worktree_of(scope.directory) != worktree_of(home):
            return run
        scope = scope._replace(directory=home, paths=frozenset([home]))
        return replace(run, candidate=run.candidate._replace(scope=scope))

    def _as_before(self, run: Run, execution: Execution) -> Run:
        """A script that has shown itself to be a test is still one when it has less to say."""
        key = run.candidate.job, run.scope
        if run.role is Role.SILENT and run.candidate.job in self._asserting:
            return replace(run, check=replace(run.check, result=Result.PASSED), role=Role.VERDICT)
        if run.candidate.form is Form.SCRIPT and run.check.kind is CheckKind.TEST:
            self._test_scripts.add(key)
            if run.check.result is Result.FAILED and _FAILED_ASSERTION.search(execution.output):
                self._asserting.add(run.candidate.job)
        elif run.check.kind is CheckKind.RUN and key in self._test_scripts:
            return replace(run, check=replace(run.check, kind=CheckKind.TEST))
        return run

    def shown(self, paths: Iterable[str], text: str) -> None:
        """Takes what a call showed of these files, which may be the output of an earlier check."""
        for path in self._awaited.keys() & paths:
            ref, execution, rereads = self._awaited.pop(path)
            self._runs[ref] = runs = runs_of(ref, execution.followed_by(text))
            if rereads < _MAX_REREADS and any(r.check.result is Result.UNKNOWN for r in runs):
                self._awaited[path] = _Awaited(ref, execution, rereads + 1)

    def edited(
        self,
        ref: Ref,
        paths: Iterable[str],
        by: Program | None = None,
        *,
        cosmetic: bool = False,
        after: bool = False,
    ) -> None:
        """Paths are resolved. A folder, such as the workspace, stands for unknown files in it.

        Without the program that made it, an edit comes after the checks of its call. A cosmetic
        one, such as a formatter's, outdates nothing. If the program is itself a check or a run,
        the edit comes before it, unless `after`.
        """
        place = self._order[ref], by.index + after if by else _LAST
        self._others.append((place, _Edited(ref, tuple(paths), cosmetic)))

    def forget(self, paths: Iterable[str]) -> None:
        """These files left no lasting change, so neither their edits nor runs of them count."""
        self._scratch.update(paths)

    def checks(self) -> tuple[Check, ...]:
        fixes = {episode.fix for episode in self.episodes()}
        runs = (run for runs in self._runs.values() for run in runs)
        return tuple(r.check for r in runs if r.role is not Role.REPAIR or r.check in fixes)

    def episodes(self) -> tuple[Episode, ...]:
        return self._at(None).episodes.all()

    def status(self) -> tuple[Status, tuple[Ref, ...]]:
        return self._at(None).status()

    def standing(self, kind: CheckKind, before: Ref | None = None) -> Standing:
        """As it was just before that step, or at the end. Asking in order of time is quickest."""
        return self._at(before).standing(kind)

    def attempts(self, kind: CheckKind, before: Ref) -> list[Attempt]:
        """The last run of each command of that kind, oldest first."""
        return self._at(before).attempts(kind)

    def last_edit(self, before: Ref) -> Ref | None:
        """Of those that can outdate a check."""
        return self._at(before).last_edit()

    def _at(self, before: Ref | None) -> Progress:
        limit, entries = self._order[before] if before else len(self._order), self._entries
        if self._replayed and entries[self._replayed - 1][0] >= limit:
            self._replayed, self._progress = 0, Progress()
        while self._replayed < len(entries) and entries[self._replayed][0] < limit:
            entry = entries[self._replayed][1]
            if isinstance(entry, _Edited):
                outdating = (path for path in entry.paths if not (entry.cosmetic or is_prose(path)))
                self._progress.edited(entry.ref, outdating)
            elif entry.role is not Role.REPAIR or (
                entry.check.result is Result.PASSED and self._progress.episodes.would_clear(entry)
            ):
                self._progress.ran(entry)
            self._replayed += 1
        return self._progress

    @cached_property
    def _entries(self) -> list[tuple[int, Run | _Edited]]:
        """In order, without what is not about the work."""
        runs = [run for runs in self._runs.values() for run in runs]
        placed = self._others + [((self._order[r.check.ref], r.program.index), r) for r in runs]
        checked = {run.home for run in runs if run.check.kind is not CheckKind.RUN}
        edits = {path for _, e in self._others if isinstance(e, _Edited) for path in e.paths}
        # Beside work in the workspace, a temporary folder of the session's making is an experiment.
        own = {path for path in checked | edits if is_within(path, self._workspace)}
        checked -= self._made_folders - own if own else set()
        work = {path for path in edits - self._scratch if self._is_work(path, checked)}
        homes = {home for home in checked if self._holds_work(home, work)}
        entries: list[tuple[int, Run | _Edited]] = []
        has_edits, stashed_at = False, None
        last_pop = max((at for (at, _), e in self._others if e == _Stash(False)), default=-1)
        for (position, _), entry in sorted(placed, key=lambda pair: pair[0]):
            if isinstance(entry, _Stash):
                is_stashed = entry.holds_work and (has_edits or position <= last_pop)
                stashed_at = position if is_stashed else None
            elif isinstance(entry, _Edited):
                if paths := tuple(path for path in entry.paths if path in work):
                    # A later call's edit is new work. The stash's own is only its taking away.
                    has_edits, stashed_at = True, position if position == stashed_at else None
                    entries.append((position, entry._replace(paths=paths)))
            elif stashed_at is None and self._is_about_the_work(entry, homes):
                entries.append((position, entry))
        return entries

    def _is_work(self, path: str, checked: set[str]) -> bool:
        """Outside the workspace, that is what lies in another project."""
        if is_within(path, self._workspace) or worktree_of(path):
            return "/.git/" not in path
        if is_temporary(path):  # such as a clone
            return any(
                is_within(path, home) and is_temporary(home[:-1]) and home.count("/") > 1
                for home in checked
            )
        return not (is_prose(path) or _SETTINGS.search(path))

    def _holds_work(self, home: str, work: set[str]) -> bool:
        """Not so a second checkout that the session only compared with."""
        is_own = is_within(home, self._workspace) or is_within(self._workspace, home)
        if is_own and worktree_of(home) == worktree_of(self._workspace):
            return True
        root = worktree_of(home) or home
        return not work or any(is_within(path, root) for path in work)

    def _is_about_the_work(self, run: Run, homes: set[str]) -> bool:
        program = run.program
        if run.check.kind is CheckKind.RUN or program.remote:
            return True
        if run.home not in homes and (is_known(program.directory) or "mktemp" in program.directory):
            return False
        # Such as `pytest /tmp/try.py`, or a file that was then removed: it may pass or fail freely.
        is_script = run.candidate.job in self._scratch
        return run.check.result is Result.PASSED or not all(
            is_script
            or path in self._scratch
            or (is_temporary(path) and not is_within(path, run.home))
            for path in run.scope.paths
        )


def _stash(program: Program, execution: Execution) -> _Stash | None:
    if "stash" not in program.arguments[:3] or execution.ran(program) is Certainty.NO:
        return None
    verb = "".join(program.arguments[program.arguments.index("stash") + 1 :][:1])
    puts_away = _STASH_VERBS.get("" if verb.startswith("-") else verb)
    if puts_away is None or (puts_away and "No local changes to save" in execution.output):
        return None
    return _Stash(puts_away)
