"""Which commands are checks, and how each ended. The outputs are shortened from real runs."""

# ruff: noqa: E501  (one run a line)
import pytest

from narrator._facts import establish_facts
from testbed.logs import Log

PASSING, FAILING = "3 passed in 0.07s\n", "1 failed, 2 passed in 0.08s\n"


def checks(command, output="", exit_code=0):
    log = Log()
    log.prompt("Check")
    log.shell(command, output, exit_code)
    return establish_facts(log.session()).checks


def results(*run):
    return " ".join(check.result for check in checks(*run))


SUMMARIES = [
    ("pytest", "===== 2 failed, 1 passed, 1 warning in 65.07s (0:01:05) =====", "failed", 1, 2),
    ("pytest -q", "1 passed, 1 skipped, 2 xfailed in 0.01s", "passed", 1, 0),
    ("pytest -q", "!!! Interrupted: 1 error during collection !!!\n1 error in 0.1s", "failed", 0, 1),
    ("pytest -qq", "FAILED test_bad.py::T::test_b - AssertionError: 1 != 2", "failed", None, None),
    ("pytest -k zzz", "===== 5 deselected in 0.02s =====", "unknown", 0, 0),
    ("python -m unittest", "Ran 2 tests in 0.000s\n\nOK (skipped=1)", "passed", 1, 0),
    ("python -m unittest", "Ran 3 tests in 0.1s\n\nFAILED (failures=1, errors=1)", "failed", 1, 2),
    ("python -m unittest", "Ran 0 tests in 0.000s\n\nOK", "unknown", 0, 0),
    ("python tests/test_a.py", "Ran 1 test in 0.000s\n\nOK", "passed", 1, 0),
    ("jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 passed, 2 total", "failed", 1, 1),
    ("jest", "Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 passed, 1 total", "failed", None, None),
    ("vitest run", " Test Files  1 passed (1)\n      Tests  1 passed | 1 skipped (2)", "passed", 1, 0),
    ("vitest", " Test Files  1 failed | 1 passed (2)\n      Tests  1 passed (1)", "failed", None, None),
    ("npm test", "Tests:       1 skipped, 4 passed, 5 total", "passed", 4, 0),
    ("pnpm test", "[ELIFECYCLE] Test failed. See above for more details.", "failed", None, None),
    ("mocha", "  1 passing (3ms)\n  1 failing", "failed", 1, 1),
    ("node --test", "# tests 2\n# suites 0\n# pass 1\n# fail 1", "failed", 1, 1),
    ("go test ./...", "ok  \tg/a\t0.002s\n?   \tg/b\t[no test files]", "passed", None, None),
    ("go test -v", "--- PASS: TestA (0.00s)\n--- FAIL: TestB (0.00s)\nFAIL\tg\t0.002s", "failed", 1, 1),
    ("go test ./...", "FAIL\tg [build failed]\nFAIL", "failed", None, None),
    ("go test -run Z", "testing: warning: no tests to run\nPASS\nok  \tg\t0.002s", "unknown", None, None),
    ("go build ./...", "# g\n./a.go:2:9: undefined: y", "failed", None, None),
    ("cargo test", "test result: ok. 2 passed; 0 failed;\ntest result: ok. 0 passed; 0 failed;", "passed", 2, 0),
    ("cargo test", "test result: FAILED. 1 passed; 1 failed;\nerror: test failed, to rerun", "failed", 1, 1),
    ("cargo test", "error[E0425]: cannot find value `y` in this scope", "failed", None, None),
    ("cargo build", "    Finished `dev` profile [unoptimized] target(s) in 0.1s", "passed", None, None),
    (
        "mvn test",
        "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.03 s\n"
        "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE",
        *("failed", 1, 1),
    ),
    ("./mvnw verify", "Tests run: 3, Failures: 0, Errors: 0, Skipped: 1\n[INFO] BUILD SUCCESS", "passed", 2, 0),
    ("./gradlew test", "2 tests completed, 1 failed\n\nBUILD FAILED in 9s", "failed", 1, 1),
    ("gradle build", "BUILD SUCCESSFUL in 7s", "passed", None, None),
    ("tsc --noEmit", "a.ts(1,5): error TS2322: Type 'string' is not", "failed", None, 1),
    ("tsc --pretty", "a.ts:1:5 - error TS2322: Type 'string' is not", "failed", None, 1),
    ("tsc --noEmit", "(no output)", "passed", None, None),
    ("ruff check .", "Found 2 errors.\n[*] 1 fixable with the `--fix` option.", "failed", None, 2),
    ("ruff check --fix", "Found 2 errors (2 fixed, 0 remaining).", "passed", None, None),
    ("ruff format --check", "2 files would be reformatted, 1 file already formatted", "failed", None, None),
    ("mypy .", "Found 1 error in 1 file (checked 3 source files)", "failed", None, 1),
    ("eslint .", "✖ 2 problems (0 errors, 2 warnings)", "passed", None, None),
    ("make test", FAILING, "failed", 2, 1),
]  # fmt: skip


@pytest.mark.parametrize(("command", "output", "result", "passed", "failed"), SUMMARIES)
def test_a_runners_summary_decides_when_a_pipe_hides_the_exit_code(
    command, output, result, passed, failed
):
    [check] = checks(f"{command} 2>&1 | tail -20", output)
    assert (check.result, check.passed, check.failed) == (result, passed, failed)


@pytest.mark.parametrize(
    ("command", "runner", "kind"),
    [
        ("cd api && CI=1 timeout -k 5 60 uv run --with x python3.12 -m pytest", "pytest", "test"),
        ('"C:\\Program Files\\Python\\python.exe" -m pytest', "pytest", "test"),
        (".\\.venv\\Scripts\\pytest.exe -q", "pytest", "test"),
        ("bash -lc 'source .venv/bin/activate; pytest'", "pytest", "test"),
        ("cat > t.py <<'EOF'\nit's\nEOF\n# now run\npytest \\\n -q > out.txt\n", "pytest", "test"),
        ("npx -y vitest@3 run", "vitest", "test"),
        ("pnpm --filter web run test:unit", "pnpm test", "test"),
        ("yarn tsc -b", "tsc", "build"),
        ("npm run typecheck", "npm run typecheck", "build"),
        ("npm run lint -- --fix", "npm run lint", "lint"),
        ("cargo +nightly clippy -- -D warnings", "cargo clippy", "lint"),
        ("cargo test --no-run", "cargo build", "build"),
        ("mvn -q clean package -DskipTests", "maven", "build"),
        ("./gradlew :app:testDebugUnitTest", "gradle", "test"),
        ("./gradlew build -x test", "gradle", "build"),
        ("make -j 4", "make", "build"),
        ("make clean all check", "make check", "test"),
    ],
)
def test_a_check_is_known_however_it_is_started(command, runner, kind):
    assert [(c.runner, c.kind, c.result) for c in checks(command)] == [(runner, kind, "passed")]


@pytest.mark.parametrize(
    "command",
    [
        "pip install pytest",
        "grep -r pytest . | head",
        "echo 'a; pytest' # && pytest",
        'git commit -m "Fix\n\npytest passes"',
        "cat > run.sh <<EOF\npytest\nEOF",
        "cat log > pytest",
        "pytest --version",
        "pytest --collect-only",
        "ruff format .",
        "npm install jest",
        "npm run dev",
        "make clean",
        "mvn dependency:tree",
        "python test_scratch.py",
    ],
)
def test_mentioning_a_runner_is_no_check(command):
    assert checks(command, PASSING) == ()


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("pytest", "", 1, "failed"),
        ("pytest | head -1", "....", 0, "unknown"),
        ("pytest > log; echo done", "done", 0, "unknown"),
        ("pytest || true", "", 0, "unknown"),
        ("pytest &", "", 0, "unknown"),
        ("test -f done || pytest", "", 0, "unknown"),
        ("set -o pipefail; pytest | tail -1", "", 1, "failed"),
        ("set -e\npytest\necho done", "done", 0, "passed"),
        ("pytest --cov", PASSING + "Coverage too low", 1, "failed"),
        ("pytest && git push", PASSING + "rejected", 1, "passed"),
        ("pytest | grep FAILED", "", 1, "unknown"),
        ("pip install . && pytest", "No such package", 1, "unknown"),
        ("cd gone && pytest", "bash: line 1: cd: gone: No such file or directory", 1, "unknown"),
        ("pytest", "bash: pytest: command not found", 127, "unknown"),
        ("pytest typo.py", "ERROR: file or directory not found: typo.py", 4, "unknown"),
        ("pytest", "..\n[timed out after 9ms]\n[killed by signal: SIGTERM]", 0, "unknown"),
        ("npm run lint", 'npm error Missing script: "lint"', 1, "unknown"),
        ("cat old.log; pytest", FAILING + PASSING, 0, "passed"),
        ("npm test", "Tests:       1 failed, 1 total", 0, "failed"),
        ("ruff check && pytest", "Found 1 error.", 1, "failed"),
        ("tsc && pytest", FAILING, 1, "passed failed"),
        ("tsc && npm test", "something broke", 1, "unknown unknown"),
        ("git stash; pytest; git stash pop; pytest", FAILING + PASSING, 0, "failed passed"),
        ("timeout -s INT 9 pytest", PASSING, 124, "unknown"),
        ("pytest | tail", "!!!!! KeyboardInterrupt !!!!!\n" + PASSING, 0, "unknown"),
        ("uv run mypy .", "error: Failed to spawn: `mypy`", 2, "unknown"),
        ("jest", "No tests found, exiting with code 1", 1, "unknown"),
        ("pytest", "E   ModuleNotFoundError: No module named 'cart'", 2, "failed"),
        ('pytest > log; echo "exit=$?"', "exit=1", 0, "failed"),
        ("tsc; echo $?", "0", 0, "passed"),
        ("tsc | tail -1; echo ${PIPESTATUS[0]}", "something broke\n2", 0, "failed"),
        ("tsc | tail -1; echo $?", "something broke\n0", 0, "unknown"),
        ("tsc && echo OK || echo FAIL", "OK", 0, "passed"),
        ("tsc && echo OK || echo FAIL", "FAIL", 0, "failed"),
        ("go test ./... | grep ^ok", "ok  \tg/a\t0.1s", 0, "unknown"),
        ("go test ./... | grep -E 'ok|FAIL'", "ok  \tg/a\t0.1s", 0, "passed"),
        ("cargo test | head -1", "test result: ok. 2 passed; 0 failed;", 0, "unknown"),
        ("cargo test | head -50", "test result: ok. 2 passed; 0 failed;", 0, "passed"),
        ("pytest a && pytest b", FAILING, 1, "failed"),
        ("cargo build && cargo test", "    Finished x\nerror: test failed", 101, "passed failed"),
    ],
)
def test_an_exit_code_speaks_only_for_the_command_that_set_it(command, output, exit_code, expected):
    assert results(command, output, exit_code) == expected


def test_a_background_run_is_judged_by_the_output_fetched_later():
    log = Log()
    log.prompt("Check")
    seq = log.shell("pytest | tail", "started background job bash-1")
    assert establish_facts(log.session()).checks[0].result == "unknown"
    log.tool("job_output", {"job_id": "bash-1"}, FAILING + "[status: completed, exit code: 0]")
    [check] = establish_facts(log.session()).checks
    assert (check.ref.seq, check.result, check.failed) == (seq, "failed", 1)
