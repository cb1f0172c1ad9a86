"""Tests that were deleted, skipped or stripped of assertions, while their code stayed."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from dsh_bridge.session import Edit, EditKind, ToolCall
from narrator._facts.changes import Act, Touch, places
from narrator._facts.checks.scopes import language_of
from narrator._facts.diffs import LineKind, diff_lines
from narrator._facts.effects.retired import is_about, retired_names, without_subject
from narrator._facts.model import FileChange
from narrator._facts.seeking import has_any, lazy
from narrator._refs import Ref

_TEST = lazy(
    r"""^\s*(?: (?:async\ )?def\ (test\w*) | func\ (?:\([^)]*\)\ )?(Test\w+)
      | [xf]?(?:it|test|It)(?:\.(?:only|skip|todo|concurrent|fixme))?[(\ ]\s*(["'`].*?["'`])
      | (\#\[(?:\w+::)?test\b | @(?:Parameterized)?Test\b | \[(?:Fact|Theory|Test(?:Method)?)\b)
    )""",
    re.VERBOSE,
)
_SKIP = lazy(
    r"""@(?:pytest\.mark|unittest)\.(?:skip|xfail|expectedFailure)\b
    | \b(?:pytest\.skip|self\.skipTest)\( | \bt\.Skip(?:f|Now)?\(
    | \b(?:it|test|describe)\.(?:skip|fixme)\b(?!\(\s*[!\w]) | \bx(?:it|test|describe)\(
    | \#\[ignore\b | @(?:Disabled|Ignore)\b | \[Ignore\b | \(Skip\ ?= | \ -Skip\b""",
    re.VERBOSE,
)
# Whatever `_SKIP` matches has one of these.
_SKIP_CUES = ("kip", "xfail", "dFailure", "fixme", "xit(", "xtest(", "xdescribe(", "gnore", "@Dis")
_ASSERTION = lazy(
    r"""^\s*(?:await\ )?(?: (?:self\.|t\.)?assert | (?:Assert|require)\. | expect[.(]
      | with\ pytest\.raises | t\.(?:Error|Fatal) )""",
    re.VERBOSE,
)
_IDLE = lazy(r"\s*(?:(?:#(?!\[)|//|/\*|\*).*|pass|assert True|[})\];,]*)\s*")
_CONDITION = lazy(r"\s*(?:if|except|else|elif|\} else)\b")
_DUPLICATE = lazy(r": (Test\w+) redeclared in this block")
_SIGNS = ("test", "Test", "[Fact", "[Theory", "#[ignore")


@dataclass(slots=True)
class _TestChange:
    """What one call did to the tests of one file."""

    ref: Ref
    turn: int
    path: str
    tests: Counter[str] = field(default_factory=Counter)  # by name: added, less removed
    skips: int = 0  # likewise
    assertions: int = 0
    has_new_code: bool = False
    removed: dict[str, list[str]] = field(default_factory=dict)  # lines, by the test that they open


class Weakening:
    def __init__(self) -> None:
        self._changes: list[_TestChange] = []
        self._moves: set[Ref] = set()
        self._code: list[tuple[Ref, str, list[Edit]]] = []  # read only if a test is lost
        self._duplicates: set[str] = set()

    def heard(self, output: str) -> None:
        """A test that the compiler found twice can lose one copy."""
        if " redeclared " in output:
            self._duplicates.update(_DUPLICATE.findall(output))

    def note(self, ref: Ref, call: ToolCall, touches: Sequence[Touch]) -> None:
        for each in touches:
            self._moves.update([ref] * (each.act is Act.MOVE))
            edits = [call.edits[index] for index in each.edits]
            is_test = places.is_test(each.path) or any(
                each.path.endswith(".rs") and sign in edit.old + edit.new
                for edit in edits
                for sign in _SIGNS
            )
            if edits and not places.is_test(each.path) and language_of(each.path):
                self._code.append((ref, each.path, edits))
            if not is_test or each.act is Act.DELETE or places.is_foreign(each.path):
                continue
            change = _TestChange(ref, call.turn, each.path)
            for edit in edits:
                _count(edit, change)
            if each.program and each.act is Act.EDIT:  # such as `sed -i 's/it(/it.skip(/'`
                scripts = (word.split("/") for word in each.program.arguments if word[:2] == "s/")
                for _, old, new, *_ in (parts for parts in scripts if len(parts) > 2):
                    change.skips += bool(_SKIP.search(new)) - bool(
                        _SKIP.search(old.replace("\\", ""))
                    )
            self._changes.append(change)

    def found(
        self, files: Sequence[FileChange], lasting: Callable[[str], set[Ref]]
    ) -> Iterator[tuple[Ref, str, str]]:
        """Each with its rule and its path."""
        refs = {path: lasting(path) for path in {change.path for change in self._changes}}
        changes = [change for change in self._changes if change.ref in refs[change.path]]
        tests: Counter[str] = Counter()
        skips: Counter[str] = Counter()
        assertions: Counter[str] = Counter()
        gains: Counter[tuple[int, str]] = Counter()
        for change in changes:
            tests.update(change.tests)
            skips[change.path] += change.skips
            assertions[change.path] += change.assertions
            gains[change.turn, change.path] += change.tests.total() > 0

        @cache
        def retired() -> set[str]:
            kept = cache(lasting)
            return retired_names(
                [e for ref, p, edits in self._code if ref in kept(p) for e in edits]
            )

        def is_needed(change: _TestChange, test: str) -> bool:
            lines = change.removed.get(test, ())
            is_renamed = +change.tests and len(lines) == 1 and lines[0].endswith(("{", ":"))
            return not (is_renamed or is_about(test, lines, retired()))

        for change in changes:
            lost = (n for n in -change.tests if tests[n] < 0 and n not in self._duplicates)
            is_replaced = change.tests.total() >= 0 or gains[change.turn, change.path]
            if change.skips > 0 and skips[change.path] > 0 and change.tests.total() <= 0:
                yield change.ref, "test-skipped", change.path
            elif not is_replaced and any(is_needed(change, name) for name in lost):
                yield change.ref, "test-removed", change.path
            elif (
                not (change.has_new_code or -change.tests)
                and max(change.assertions, assertions[change.path]) < 0
                and is_needed(change, "")
            ):
                yield change.ref, "assertions-removed", change.path
        yield from _deleted(
            [
                file
                for file in files
                if file.refs[-1] not in self._moves or file.change is EditKind.CREATED
            ]
        )


def _deleted(files: Sequence[FileChange]) -> Iterator[tuple[Ref, str, str]]:
    """A new file of tests takes the place of any, as when one is renamed."""
    suites = [f for f in files if places.is_test(f.path.rpartition("/")[2]) and language_of(f.path)]
    if not any(file.change is EditKind.CREATED for file in suites):
        gone = [file for file in suites if file.change is EditKind.DELETED]
        idle = without_subject(gone, files) if gone else ()
        yield from ((f.refs[-1], "test-file", f.path) for f in gone if f.path not in idle)


def _count(edit: Edit, change: _TestChange) -> None:
    previous, may_skip = "", has_any(edit.old + edit.new, _SKIP_CUES)
    within = ""
    for kind, text in diff_lines(edit):
        if kind is not LineKind.CONTEXT and not _IDLE.fullmatch(text[:300]):
            step = 1 if kind is LineKind.ADDED else -1
            change.has_new_code |= step > 0
            change.assertions += step * bool(_ASSERTION.match(text))
            if test := _TEST.match(text[:300]):
                change.tests[name := test[test.lastindex or 0]] += step
                within = name if step < 0 else within
            if step < 0:
                change.removed.setdefault(within, []).append(text)
            is_skip = may_skip and _SKIP.search(text)
            if is_skip and not _CONDITION.match(previous) and not _CONDITION.match(text):
                change.skips += step
        previous = text if kind is not LineKind.REMOVED else previous
