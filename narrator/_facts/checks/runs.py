"""One run of a check, what it speaks for, and which other runs it repeats."""

import posixpath
from dataclasses import dataclass, replace
from enum import Enum, auto

from narrator._facts.checks.recognise import Candidate, Form
from narrator._facts.checks.reports import Culprits, reports
from narrator._facts.checks.scopes import (
    TEST_FOLDERS,
    Scope,
    is_source,
    language_of,
    picked_names,
    worktree_of,
)
from narrator._facts.model import Check, CheckKind
from narrator._facts.paths import is_within
from narrator._facts.shell import Program, is_known

_OUTER_FOLDERS = (*TEST_FOLDERS, "build", "scripts", "tools")  # a run there is about the one above


class Role(Enum):
    """What a run has to say about the work."""

    VERDICT = auto()
    SUSPECT = auto()  # its result cannot be read, and there are signs of a failure
    SILENT = auto()  # a script of tests ended well without a word, so it may have run none
    HINDERED = auto()  # it failed for lack of rights, so another way to the same end will do
    NOT_STARTED = auto()  # the tool is missing
    NOTHING_TO_RUN = auto()  # no such task, option or test
    ADVICE = auto()  # it finds fault, but exits with 0 or goes by rules that are not the project's
    REPAIR = auto()  # that a failure is mended, and no more


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    check: Check
    program: Program
    candidate: Candidate
    role: Role
    tools: frozenset[str]  # the ids of the reports of what it ran; if it failed, of what failed
    culprits: Culprits
    blocked: bool = False  # it was hindered, and shows no fault of the work besides

    @property
    def scope(self) -> Scope:
        return self.candidate.scope

    @property
    def home(self) -> str:
        """The directory whose files it is about."""
        directory = self.scope.directory
        is_outer = directory.rpartition("/")[2] in _OUTER_FOLDERS
        return posixpath.dirname(directory) if is_outer else directory

    @property
    def languages(self) -> set[str]:
        """Empty if it may take in any. A task can run more than shows, so only tools tell."""
        runner = self.candidate.runner
        is_general = self.candidate.form is Form.TASK and self.check.kind is CheckKind.BUILD
        return set() if is_general else {runner.language} - {""}

    @property
    def compiles(self) -> bool:
        return bool(self.candidate.runner.compiles or self.tools & {"go test", "cargo test"})

    def only(self, path: str) -> "Run":
        scope = self.scope._replace(paths=frozenset([path]))
        return replace(self, candidate=self.candidate._replace(scope=scope))

    def speaks_for(self, path: str) -> bool:
        """Whether a fault in this file could make it fail. Tests in `web` do not see `api`."""
        if self.scope.contains(path) and path in self.scope.paths:
            return True
        is_placed = is_known(self.program.directory) and not self.program.remote
        if is_placed and not is_within(self.home, path):  # which is a folder, if so
            named = self.scope.contains(path) and not self.scope.is_whole
            if not named and (
                not is_within(path, self.home) or worktree_of(path) != worktree_of(self.home)
            ):
                return False
        if (language := language_of(path)) and self.languages - {language}:
            return False
        is_per_file = self.check.kind is not CheckKind.TEST and all(
            map(is_source, self.scope.paths)
        )
        return not is_per_file or self.scope.contains(path)

    def passes_over(self, path: str) -> bool:
        """Whether it was given Go's packages, and not the one that holds this file."""
        is_by_package = self.candidate.runner.words == "packages" and language_of(path) == "go"
        return is_by_package and not self.scope.contains(f"{posixpath.dirname(path)}/*")

    def covers(self, other: "Run") -> bool:
        """Whether it repeats everything that the other did."""
        if not self._does_the_job_of(other):
            return False
        mine, theirs = self.scope, other.scope
        if mine.covers(theirs):
            return True
        # `pytest tests/` repeats a bare `pytest`, provided that it ran at least as many tests.
        widened = mine._replace(paths=frozenset([mine.directory]))
        return mine.is_whole and widened.covers(theirs) and _total(self) >= _total(other) > 0

    def clears(self, failure: "Run") -> bool:
        """Whether, having passed, it shows that what failed does so no more."""
        if self.covers(failure):
            return True
        if failure.role is Role.HINDERED:
            return self.check.kind is failure.check.kind
        return self._does_the_job_of(failure) and self._repeats_culprits(failure)

    def _repeats_culprits(self, failure: "Run") -> bool:
        """Whether it took in each file and test that the failure names, if that names them all."""
        files, tests = failure.culprits
        mine, theirs = self.scope, failure.scope
        if len(tests or files) < (failure.check.failed or 1) or not mine.has_extras_of(theirs):
            return False
        picks = [picked_names(option) for option in mine.filters - theirs.filters]
        if all("::" in path for path in mine.paths):
            picks.append([path.rpartition("::")[2] for path in mine.paths])
        if not all(tests and all(any(p in t for p in pick) for t in tests) for pick in picks):
            return False
        if all(map(mine.contains, theirs.paths)):
            return True
        # A runner names a file from its own directory, and Go a package from its module.
        ends = (
            p.removesuffix("/*").partition("::")[0].removeprefix(theirs.directory)
            for p in mine.paths
        )
        folders = [f"{end}/" for end in ends if end]
        return bool(files) and all(any(f in f"/{file}/" for f in folders) for file in files)

    def _does_the_job_of(self, other: "Run") -> bool:
        mine, theirs = self.candidate, other.candidate
        kind, other_kind = self.check.kind, other.check.kind
        if Form.TASK is mine.form is theirs.form and mine.scope.directory != theirs.scope.directory:
            # Each package has tasks of its own, unless their runner looks for them further up.
            return "-r" in mine.scope.extras or (
                mine.runner.id == "just" and mine.job == theirs.job
            )
        if mine.job == theirs.job:
            return kind is other_kind or kind is CheckKind.TEST or not mine.runner.reports
        if self._builds(other) or self._runs_the_tools_of(other):
            return True
        if kind is not other_kind or (self.languages and other.languages - self.languages):
            return False
        if theirs.form is Form.SCRIPT:  # a file of tests, which the suite takes in
            return theirs.job in theirs.scope.paths and mine.form is not Form.SCRIPT
        if mine.form is Form.FORMATTER:
            return not self.tools and bool(other.tools & {"formatter", "gofmt"})
        # The project's task for this kind of check, where nothing shows that it runs other tools.
        return mine.form in (Form.TASK, Form.SCRIPT) and not self.tools and theirs.form is Form.TOOL

    def _runs_the_tools_of(self, other: "Run") -> bool:
        tools = self.tools | {"unittest"} if "pytest" in self.tools else self.tools
        if not other.tools or not other.tools <= tools:
            return False
        if other.candidate.form is not Form.TOOL or not self.candidate.runner.reports:
            return True
        # Several tools print the same report, as `cargo build` and `cargo clippy` do.
        is_same = self.candidate.runner is other.candidate.runner
        return is_same or self.check.kind is other.check.kind is CheckKind.TEST

    def _builds(self, other: "Run") -> bool:
        """Whether it compiles what the other only compiled."""
        if other.check.kind is not CheckKind.BUILD and other.tools != {"go"}:
            return False
        if other.tools == {"syntax"}:
            is_alike = self.languages == other.languages or self.candidate.form is Form.TASK
            return (
                is_alike
                and self.languages <= other.languages
                and self.check.kind is not CheckKind.LINT
            )
        mine = self.languages or {reports()[tool].language for tool in self.tools}
        return bool(self.compiles and mine & other.languages)


def _total(run: Run) -> int:
    return (run.check.passed or 0) + (run.check.failed or 0)
