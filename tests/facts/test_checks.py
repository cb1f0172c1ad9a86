"""Which commands are checks, and how each ended. The outputs are shortened from real runs."""

# ruff: noqa: E501  (one run a line)
from dataclasses import replace

import pytest

from dsh_bridge.session import ToolCall
from narrator._facts import establish_facts
from narrator._facts.checks.recognise import recognise
from narrator._facts.checks.reports import prepared, reports
from narrator._facts.checks.runners import runners
from narrator._facts.shell.planner import plan
from testbed.logs import Log

PASSING, FAILING = "3 passed in 0.07s\n", "1 failed, 2 passed in 0.08s\n"


def checks(command, output="", exit_code=0, shell="bash"):
    log = Log()
    log.prompt("Check")
    log.tool(
        shell,
        {"command": command, "description": "Run"},
        output + f"\n[exit code: {exit_code}]" * bool(exit_code),
    )
    return establish_facts(log.session()).checks


def results(*run):
    return " ".join(check.result for check in checks(*run))


def described(check):
    numbers = (str(number) for number in (check.passed, check.failed) if number is not None)
    return " ".join((check.result, *numbers))


@pytest.mark.parametrize("report", reports().values(), ids=reports())
def test_each_report_reads_its_examples(report):
    assert report.examples
    for output, expected in report.examples:
        assert " ".join(map(described, report.read(prepared(output)))) == expected, output


@pytest.mark.parametrize("runner", runners().values(), ids=runners())
def test_each_runner_is_recognised_in_its_examples(runner):
    assert runner.examples
    for command in runner.examples:
        found = recognise(plan(command, False, "/srv", "/srv", "").programs[-1])
        assert (found.runner, found.kind) == (runner, runner.kind), command


SUMMARIES = [
    ("pytest -q", "1 passed, 1 skipped, 2 xfailed in 0.01s", "passed", 1, 0),
    ("pytest -k zzz", "===== 5 deselected in 0.02s =====", "unknown", 0, 0),
    ("python tests/test_a.py", "Ran 1 test in 0.000s\n\nOK", "passed", 1, 0),
    ("npm test", "Tests:       1 skipped, 4 passed, 5 total", "passed", 4, 0),
    ("pnpm test", "[ELIFECYCLE] Test failed. See above for more details.", "failed", None, None),
    ("pnpm -r test", "packages/a test:       Tests  2 passed (2)\npackages/b test:       Tests  1 failed (1)", "failed", 2, 1),
    ("npx turbo run test", "web:test:       Tests  2 passed (2)\nFailed:    api#test", "failed", None, None),
    ("cargo test", "error[E0425]: cannot find value `y` in this scope", "failed", None, None),
    ("cargo test", "    Finished `test` profile [unoptimized] target(s) in 0.1s", "unknown", None, None),
    ("./mvnw verify", "Tests run: 3, Failures: 0, Errors: 0, Skipped: 1\n[INFO] BUILD SUCCESS", "passed", 2, 0),
    ("./gradlew test", "2 tests completed, 1 failed\n\nBUILD FAILED in 9s", "failed", 1, 1),
    ("gradle build", "BUILD SUCCESSFUL in 7s", "passed", None, None),
    ("dotnet test", "A.cs(3,1): error CS1002: ; expected", "failed", None, None),
    ("tsc --noEmit", "", "passed", None, None),
    ("npm run typecheck", "\n> shop@1.0.0 typecheck\n> tsc --noEmit\n", "passed", None, None),
    ("flake8", "a.py:1:1: F401 'os' imported but unused", "unknown", None, None),
    ("make test", FAILING, "failed", 2, 1),
    ("node test-cart.mjs", "结果：通过 12，失败 0", "passed", 12, 0),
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
        ("./.venv/Scripts/pytest.exe -q", "pytest", "test"),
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
        "npm ci",
        "mkdir build && cd test",
        "gh run view 12 --log",
        "python -c 'import json; print(json.load(open(0)))'",
        "curl https://example.com",
        "node ~/.config/skills/search/find.js",
        "make clean",
        "mvn dependency:tree",
    ],
)
def test_mentioning_a_runner_is_no_check(command):
    assert checks(command) == ()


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
        ("cd gone && pytest", "bash: line 1: cd: gone: No such file or directory", 1, ""),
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


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        (".ci/run", FAILING, 1, "test:failed"),
        ("python scripts/dev.py all", PASSING, 0, "test:passed"),
        ("hatch-it", FAILING, 1, "test:failed"),
        ("git commit -m Fix", "ruff......Failed\nFound 2 errors.", 1, "lint:failed"),
        ("git push", "[test] ok  \tg/a\t0.1s\nTo example.com:a.git", 0, "test:passed"),
        ("cat old.log", FAILING, 0, ""),
        ("./deploy; tail old.log", FAILING, 0, "run:unknown"),
        ("pytest ( 'broken", FAILING, 1, "test:failed"),
        ("npm run check", "Tests:       4 passed, 4 total", 0, "test:passed"),
        ("npm run format:check && actionlint", "", 0, "lint:passed lint:passed"),
        ("npm run lint && npm test", "> a@1 lint\n> eslint .\n✖ 1 problem (1 error, 0 warnings)", 1, "lint:failed"),
        ("pnpm build && pnpm test", "> a@1 build /a\n> a@1 test /a\n ELIFECYCLE  Test failed.", 1, "build:passed test:failed"),
        ("node --check a.js; node --check b.js; git status -s", " M a.js", 0, "build:passed build:passed"),
        ("node --check a.js; echo done", "SyntaxError: Unexpected end\ndone", 0, "build:failed"),
        ("tsc | grep cart", "", 1, "build:unknown"),
        ("node --check a.js 2>/dev/null | tail", "", 0, "build:unknown"),
        ("npm run build | head -3", "\n> a@1 build\n> tsc", 0, "build:unknown"),
        ("make test", "make: 'test' is up to date.", 0, "test:unknown"),
        ("node test-a.js 2>&1 | tail -3", "}\n\nNode.js v22.1.0", 0, "test:failed"),
        ("python test_a.py 2>&1 | tail -3", "OK", 0, "test:passed"),
        ("python test_a.py 2>&1 | tail -3", "ok\n3 rows differ", 0, "test:unknown"),
        ("gofmt -l .", "cmd/main.go", 0, "lint:failed"),
        ("zig build && flutter test", "", 0, "build:passed test:passed"),
        ("python verify.py", "3 passed, 1 failed", 0, "test:failed"),
        ("python verify.py", "total: 51", 0, "run:passed"),
        ("node test/a.js; node test/b.js", "2 passed, 0 failed\n1 passed, 1 failed", 0, "test:passed test:failed"),
        ("node smoke.js", "FAIL totals", 0, "test:failed"),
        ("python -c 'from shop import cart; print(cart.total([]))'", "0", 0, "run:passed"),
        ("node -e \"require('./cart').total()\"", "TypeError", 1, "run:failed"),
        ("python -c \"import ast; ast.parse(open('a.py').read())\"", "", 0, "build:passed"),
        ("python -m shop.cli list | tail", "Traceback (most recent call last):", 0, "run:failed"),
        ("cargo run -- add", "    Finished `dev` profile [unoptimized]\n3", 0, "run:passed"),
        ("curl -s localhost:8000/health", "ok", 0, "run:passed"),
    ],
)  # fmt: skip
def test_a_check_is_known_by_its_name_its_arguments_or_its_output(
    command, output, exit_code, expected
):
    assert " ".join(f"{c.kind}:{c.result}" for c in checks(command, output, exit_code)) == expected


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "expected"),
    [
        ("npm test 2>&1 | Select-Object -Last 20", "", 0, "passed"),
        ("npm test 2>&1 | Select-Object -Last 20", "", 1, "failed"),
        ("npm test | Select-Object -First 1", "> a@1 test", 0, "unknown"),
        ('npm test; Write-Output "exit=$LASTEXITCODE"', "exit=1", 0, "failed"),
        ("pytest -q; if ($?) { npm test }", PASSING + "Tests: 1 failed, 1 total", 1, "passed failed"),
        ("$o = npm test 2>&1; $o | select -Last 5", "Tests: 1 failed, 1 total", 0, "failed"),
        ("ruff check .", "ruff: The term 'ruff' is not recognized as a name of a cmdlet", 1, "unknown"),
        ("pytest -k nothing", "5 deselected in 0.02s", 1, "unknown"),
        ("pytest --nope", "pytest: error: unrecognized arguments: --nope", 1, "unknown"),
        ("$o = tsc; 'done'", "done", 0, "unknown"),
        ("$o = tsc; $o", "", 0, "passed"),
        ('cmd /c "npm test"', "", 1, "failed"),
        (".\\.venv\\Scripts\\pytest.exe -q", "", 0, "passed"),
        ("python -m unittest 2>&1", "python : ..\n + FullyQualifiedErrorId : NativeCommandError\nRan 2 tests in 0.1s\n\nOK", 1, "passed"),
        ("gci *.js | % { node --check $_.FullName }", "", 0, "passed"),
    ],
)  # fmt: skip
def test_powershell_hides_and_shows_results_in_its_own_ways(command, output, exit_code, expected):
    assert results(command, output, exit_code, "pwsh") == expected


def test_a_run_into_a_file_is_judged_by_what_a_later_call_shows_of_it():
    log = Log()
    log.prompt("Check")
    log.shell("nohup pytest > /tmp/out.log 2>&1 &")
    log.shell("tail other.log", PASSING)
    log.shell("tail /tmp/out.log", "....")
    log.shell("sleep 9; tail /tmp/out.log", FAILING)
    assert [described(check) for check in establish_facts(log.session()).checks] == ["failed 2 1"]


def test_a_background_run_is_judged_by_the_output_fetched_later():
    log = Log()
    log.prompt("Check")
    seq = log.shell("pytest | tail", "started background job bash-1")
    assert establish_facts(log.session()).checks[0].result == "unknown"
    log.tool("job_output", {"job_id": "bash-1"}, FAILING + "[status: completed, exit code: 0]")
    [check] = establish_facts(log.session()).checks
    assert (check.ref.seq, check.result, check.failed) == (seq, "failed", 1)


def test_a_command_typed_into_a_terminal_is_known_by_its_output_alone():
    log = Log()
    log.prompt("Check")
    for text, screen in [("pytest", FAILING), ("tsc", "$ ")]:
        output = f"{text}\n{screen}\n[wait: stdin_read]\n[session: running]"
        log.tool("terminal_send", {"sessionId": "pty-1", "text": text}, output)
    found = establish_facts(log.session()).checks
    assert [described(check) for check in found] == ["failed 2 1", "unknown"]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("cd a; ls; cargo test", "test result: ok. 2 passed; 0 failed;", "passed"),
        ("pnpm build", "> a@1 build\n✓ 3 files written", "passed"),
        ("tsc", "", "unknown"),
    ],
)
def test_code_mode_may_keep_the_output_without_the_exit_code(command, output, expected):
    log = Log()
    log.prompt("Check")
    log.shell(command, output)
    session, bare = log.session(), {"exit_code": None, "outer_seq": 0, "framed": False}
    steps = [replace(s, **bare) if isinstance(s, ToolCall) else s for s in session.steps]
    [check] = establish_facts(replace(session, steps=tuple(steps))).checks
    assert check.result == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("python tests/test_a.py", "", "unknown"),
        ("python tests/test_a.py && echo OK", "OK\n", "unknown"),
        ("python tests/test_a.py > /dev/null", "", "unknown"),
        ("python tests/test_a.py 2>&1 | tail -5", "", "unknown"),
        ("python tests/test_a.py && git status -s", " M a.py\n", "unknown"),
        ("python -m tests.test_a", "", "unknown"),
        ("node test/cart.test.js", "", "unknown"),
        ("./scripts/test.sh", "", "unknown"),
        ("./scripts/test.sh > /dev/null", "", "passed"),
        ("python tests/test_a.py", "totals ok\n", "passed"),
        ("python tests/test_a.py", "Ran 2 tests in 0.001s\n\nOK\n", "passed"),
        ("python shop.py", "", "passed"),
    ],
)
def test_a_script_of_tests_passes_only_if_something_shows_that_it_ran_any(
    command, output, expected
):
    assert results(command, output) == expected


@pytest.mark.parametrize(
    ("error", "expected"), [("AssertionError", "passed"), ("ImportError: no cart", "unknown")]
)
def test_a_silent_script_passes_if_it_failed_an_assertion_before(error, expected):
    log = Log()
    log.prompt("Fix")
    run = {"command": "python tests/test_a.py"}
    log.tool("bash", run, f"Traceback (most recent call last):\n{error}\n[exit code: 1]")
    log.tool("bash", run, "")
    facts = establish_facts(log.session())
    assert [check.result for check in facts.checks] == ["failed", expected]
    assert facts.work_status == expected
