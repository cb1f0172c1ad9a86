"""What test runners, compilers and linters say about their own run."""

import re
from collections.abc import Callable
from typing import NamedTuple

from narrator._facts.model import Result


class Summary(NamedTuple):
    result: Result
    passed: int | None = None
    failed: int | None = None


Reader = Callable[[str], list[Summary]]

_FAILED = Summary(Result.FAILED)
_PASSED = Summary(Result.PASSED)
_TALLY = re.compile(r"\b(\d{1,9}) ([a-z]+)")


def _lines(pattern: str) -> Callable[[str], list[re.Match[str]]]:
    """Finds the lines that start this way. A literal newline is far quicker to seek than `^`."""

    def find(output: str) -> list[re.Match[str]]:
        return list(re.finditer(f"\n(?:{pattern})", f"\n{output}\n"))

    return find


def _tests(passed: int, failed: int) -> Summary:
    """A run of no tests shows nothing."""
    result = Result.FAILED if failed else Result.PASSED if passed else Result.UNKNOWN
    return Summary(result, passed, failed)


def _tallied(text: str) -> Summary:
    numbers = {word: int(number) for number, word in _TALLY.findall(text)}
    failed = sum(numbers.get(word, 0) for word in ("failed", "error", "errors"))
    return _tests(numbers.get("passed", 0), failed)


def combined(summaries: list[Summary]) -> Summary | None:
    """One run's parts, such as a workspace's packages, as a whole."""
    if not summaries:
        return None
    results = {summary.result for summary in summaries}
    result = next(r for r in (Result.FAILED, Result.PASSED, Result.UNKNOWN) if r in results)
    passed = [s.passed for s in summaries if s.passed is not None]
    failed = [s.failed for s in summaries if s.failed is not None]
    if result is Result.FAILED and not sum(failed):
        return _FAILED  # it broke outside the tests, and "0 failed" would mislead
    return Summary(result, sum(passed) if passed else None, sum(failed) if failed else None)


def _verdicts(*, failed: str, passed: str = "(?!)") -> Reader:
    failures, successes = _lines(failed), _lines(passed)
    return lambda output: [_FAILED] if failures(output) else [_PASSED] if successes(output) else []


_PYTEST = _lines(r"(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+?|no tests ran) in [\d.]+ ?s")
_PYTEST_CUT = _verdicts(failed=r"(?:FAILED|ERROR) \S+\.py\b|\S+\.py::\S+ FAILED|=+ FAILURES =")


def pytest(output: str) -> list[Summary]:
    summaries = [_tallied(line[1]) for line in _PYTEST(output)] or _PYTEST_CUT(output)
    if "!! KeyboardInterrupt !!" in output:
        return [s if s.result is Result.FAILED else Summary(Result.UNKNOWN) for s in summaries]
    return summaries


_UNITTEST = _lines(
    r"(?:Ran (\d{1,9}) tests? in [\d.]+s\n\n)?(OK|FAILED|NO TESTS RAN)(?: \(([a-z =\d,]+)\))?(?=\n)"
)


def unittest(output: str) -> list[Summary]:
    summaries = []
    for line in _UNITTEST(output):
        counts = {k: int(n) for k, n in re.findall(r"([a-z][a-z ]{0,30})=(\d{1,9})", line[3] or "")}
        failed = sum(counts.get(k, 0) for k in ("failures", "errors", "unexpected successes"))
        if line[1]:
            summaries.append(_tests(max(int(line[1]) - sum(counts.values()), 0), failed))
        elif failed:
            summaries.append(Summary(Result.FAILED, None, failed))
    return summaries


def _suites_and_tests(pattern: str) -> Reader:
    """A file that does not load fails the run, though none of its tests did."""
    find = _lines(pattern)

    def read(output: str) -> list[Summary]:
        summaries = []
        for line in find(output):
            tests = _tallied(line["tests"])
            broken = "failed" in (line["files"] or "") or line["errors"]
            summaries.append(_FAILED if broken and not tests.failed else tests)
        return summaries

    return read


jest = _suites_and_tests(
    r"(?:Test Suites: (?P<files>.*)\n)?Tests: +(?P<tests>.*\d total)(?P<errors>)"
)
vitest = _suites_and_tests(
    r"(?: +Test Files  (?P<files>.*)\n)? +Tests  (?P<tests>\d.*|no tests)(?P<errors>\n +Errors  )?"
)

_MOCHA = _lines(r"  (\d{1,9}) passing \(.*\n(?:  \d+ pending\n)?(?:  (\d{1,9}) failing)?")
_NODE = _lines(r"[#ℹ] pass (\d{1,9})\n[#ℹ] fail (\d{1,9})")


def mocha(output: str) -> list[Summary]:
    return [_tests(int(line[1]), int(line[2] or 0)) for line in _MOCHA(output)]


def node(output: str) -> list[Summary]:
    return [_tests(int(line[1]), int(line[2])) for line in _NODE(output)]


_GO_PACKAGES = _lines(r"(ok  |FAIL|\?   )(?=[\t\n])")
_GO_TESTS = _lines(r"--- (PASS|FAIL): ")


def go_test(output: str) -> list[Summary]:
    packages, tests = _GO_PACKAGES(output), [line[1] for line in _GO_TESTS(output)]
    passed, failed = tests.count("PASS") or None, tests.count("FAIL") or None  # passes need -v
    if failed or any(line[1] == "FAIL" for line in packages):
        return [Summary(Result.FAILED, passed, failed)]
    # Go says so once for each package in which no test was selected, in one way or in both.
    empty = max(output.count("[no tests to run]"), output.count("warning: no tests to run"))
    if sum(line[1] == "ok  " for line in packages) > empty:
        return [Summary(Result.PASSED, passed, passed and 0)]
    return [Summary(Result.UNKNOWN)] if packages else []


_CARGO_TESTS = _lines(r"test result: \w+\. (.*)| +Summary \[.*\] \d+ tests? run: (.*)")
_CARGO_ERROR = r"error(?:\[E\d+\]|: could not compile)"
_CARGO_BROKEN = _verdicts(failed=_CARGO_ERROR + r"|error: (?:doc)?test failed")
cargo = _verdicts(failed=_CARGO_ERROR, passed=r" +Finished ")


def cargo_test(output: str) -> list[Summary]:
    parts = [_tallied(line[1] or line[2] or "") for line in _CARGO_TESTS(output)]
    return _as_one(parts + _CARGO_BROKEN(output))


# The total of a module; the line for each test class goes on with the time it took.
_SUREFIRE = _lines(
    r"(?:\[\w+\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), "
    r"Skipped: (\d{1,9})(?:, Flakes: \d+)?(?=\n)"
)
_MAVEN = _verdicts(
    failed=r"\[INFO\] BUILD FAILURE|\[ERROR\] (?:Failed to execute goal|.*\[Help 1\])",
    passed=r"\[INFO\] BUILD SUCCESS",
)


def maven(output: str) -> list[Summary]:
    totals = [map(int, line.groups()) for line in _SUREFIRE(output)]
    parts = [_tests(max(run - a - b - skipped, 0), a + b) for run, a, b, skipped in totals]
    return _as_one(parts + _MAVEN(output))


_GRADLE_TESTS = _lines(r"(\d{1,9}) tests? completed, (\d{1,9}) failed(?:, (\d{1,9}) skipped)?")
_GRADLE = _verdicts(failed=r"BUILD FAILED|FAILURE: Build ", passed=r"BUILD SUCCESSFUL")


def gradle(output: str) -> list[Summary]:
    totals = [map(int, line.groups("0")) for line in _GRADLE_TESTS(output)]
    parts = [_tests(max(run - failed - skipped, 0), failed) for run, failed, skipped in totals]
    return _as_one(parts + _GRADLE(output))


_TSC = _lines(r"(?:.{1,400}?(?:\): |\d - ))?error TS\d+: ")


def tsc(output: str) -> list[Summary]:
    errors = len(_TSC(output)) if "error TS" in output else 0
    return [Summary(Result.FAILED, None, errors)] if errors else []


_RUFF = _lines(r"Found (\d{1,9}) errors?(?: \(\d+ fixed, (\d{1,9}) remaining\))?\.(?=\n)")
_RUFF_CLEAN = _verdicts(failed=r"ruff failed", passed=r"All checks passed!")
ruff_format = _verdicts(
    failed=r"\d+ files? would be reformatted|Would reformat: ",
    passed=r"\d+ files? already formatted",
)


def ruff(output: str) -> list[Summary]:
    return [_problems(line[2] or line[1]) for line in _RUFF(output)] + _RUFF_CLEAN(output)


_MYPY = _lines(r"Found (\d{1,9}) errors? in \d+ files? \(|Success: no issues found")
_ESLINT = _lines(r"✖ \d+ problems? \((\d{1,9}) error")


def mypy(output: str) -> list[Summary]:
    return [_problems(line[1] or "0") for line in _MYPY(output)]


def eslint(output: str) -> list[Summary]:
    return [_problems(line[1]) for line in _ESLINT(output)]


go_build = _verdicts(failed=r"(?:vet: )?\S+\.go:\d+:\d+: ")

# How a package manager or make reports that the script it ran has failed.
script = _verdicts(
    failed=r"npm (?:ERR!|error) (?:Lifecycle script|Test failed|code ELIFECYCLE)"
    r"|\W?ELIFECYCLE\b|error Command failed with exit code"
    r"|make(?:\[\d+\])?: \*\*\* \[.*\] Error \d"
)


def _problems(count: str) -> Summary:
    return Summary(Result.FAILED, None, int(count)) if int(count) else _PASSED


def _as_one(parts: list[Summary]) -> list[Summary]:
    whole = combined(parts)
    return [whole] if whole else []
