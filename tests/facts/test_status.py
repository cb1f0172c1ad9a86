"""Episodes, and the status that a session closes with."""

from dataclasses import replace

# ruff: noqa: E501  (one session a line)
import pytest

from dsh_bridge.session import ToolCall
from narrator._facts import establish_facts
from narrator._facts.checks import Ledger
from narrator._facts.model import CheckKind, Status
from narrator._facts.shell import Shells
from narrator._refs import Ref
from testbed.logs import Log


@pytest.fixture
def log():
    log = Log()
    log.prompt("Fix it")
    return log


def fail(log, command="pytest"):
    return Ref(0, log.shell(command, "1 failed, 2 passed in 0.1s", 1))


def succeed(log, command="pytest", tests=3):
    return Ref(0, log.shell(command, f"{tests} passed in 0.1s"))


def edit(log):
    return Ref(0, log.edit("cart.py", "a", "b"))


def facts(log):
    log.end()
    return establish_facts(log.session())


def closing(log):
    found = facts(log)
    return found.status, found.status_refs


def test_an_episode_runs_from_a_failure_through_its_attempts_to_the_fix(log):
    failure = fail(log)
    attempts = (edit(log), fail(log, "pytest -x tests/test_cart.py"), edit(log))
    fix = succeed(log)
    [episode] = facts(log).episodes
    assert (episode.failure.ref, episode.attempts, episode.fix.ref) == (failure, attempts, fix)
    assert closing(log) == (Status.PASSED, (fix,))


def test_without_a_check_the_work_is_unchecked(log):
    edit(log)
    log.tool("bash", {"command": "pytest"}, "Error: the user rejected it", error=True)
    assert closing(log) == (Status.UNCHECKED, ())


def test_a_failure_stands_until_a_run_clears_it(log):
    fail(log)
    last = fail(log)
    edit(log)
    assert closing(log) == (Status.FAILED, (last,))
    assert [episode.fix for episode in facts(log).episodes] == [None]


def test_an_edit_after_the_tests_is_not_made_good_by_a_lint(log):
    run, change = succeed(log), edit(log)
    lint = Ref(0, log.shell("ruff check", "All checks passed!"))
    assert closing(log) == (Status.PARTIAL, (run, change, lint))


def test_a_failed_edit_changes_nothing(log):
    succeed(log)
    log.edit("cart.py", "a", "b", error=True)
    assert (facts(log).status, facts(log).files) == (Status.PASSED, ())


def test_passing_tests_do_not_clear_a_failing_lint(log):
    lint = Ref(0, log.shell("ruff check", "Found 1 error.", 1))
    succeed(log)
    assert closing(log) == (Status.FAILED, (lint,))


@pytest.mark.parametrize("before", [fail, edit])
def test_an_unreadable_last_run_leaves_the_status_unknown(log, before):
    before(log)
    unclear = Ref(0, log.shell("pytest | head -1", "..."))
    assert closing(log) == (Status.UNKNOWN, (unclear,))


@pytest.mark.parametrize(
    ("failing", "passing", "clears"),
    [
        ("pytest", "python -m pytest -x -n 4 --tb short", True),
        ("pytest", "pytest tests/test_cart.py", False),
        ("pytest", "pytest -k cart", False),
        ("pytest", "pytest --lf", False),
        ("pytest", "pytest --deselect tests/test_cart.py::test_total", False),
        ("pytest", "pytest tests/", True),
        ("pytest", "pytest tests/unit", False),
        ("pytest", "cd api && pytest", False),
        ("pytest", "(cd api && ls); pytest", True),
        ("pytest", "cd /srv/shop && pytest .", True),
        ("pytest tests/test_a.py::test_x", "pytest ./tests/test_a.py", True),
        ("pytest tests/test_a.py", "pytest tests/test_ab.py", False),
        ("pytest tests/test_a.py", "cd tests; pytest test_a.py", True),
        ("pytest -k cart", "pytest", True),
        ("make test", "pytest", True),
        ("pytest", "cargo test", False),
        ("go test ./a", "go test ./...", True),
        ("go test ./...", "go test ./... -run TestA", False),
        ("cargo build", "cargo test", True),
        ("cargo test", "cargo build", False),
        ("cargo test", "cargo test parser", False),
        ("mvn test", "mvn test -Dtest=CartTest", False),
        ("mvn test -Dtest=CartTest", "mvn clean verify", True),
        ("npm test", "npm test -- cart.test.js", False),
        ("npm test", "npm run test:unit", False),
        ("npm run test:unit", "npm test", True),
        ("npm run test:e2e", "npm test", False),
        ("npm --prefix web test", "npm test", False),
        ("npm --prefix web test", "cd web && npm test", True),
        ("pnpm -r test", "pnpm test", False),
        ("yarn workspace web test", "yarn workspace api test", False),
        ("make -C api test", "make test", False),
        ("make -C api test", "cd api; make -j 4 CI=1 test", True),
        ("uv run --directory api pytest", "uv run --directory=web pytest", False),
        ("uv run --directory api pytest", "cd api && pytest", True),
        ("tsc -p api/tsconfig.json", "cd api && tsc", True),
        ("tsc -p api", "tsc -p web", False),
        ("go test ./...", "go test .", False),
        ("go test ./a", "go test", False),
        ("go test -tags integration ./...", "go test ./...", False),
        ("cargo test --all-features", "cargo test", False),
        ("cargo test", "cargo test --all-features", True),
        ("./gradlew build", "./gradlew build -x :app:test", False),
        ("./run_tests.sh", "./run_tests.sh --fast", False),
        ("python -m unittest", "pytest", True),
        ("pytest", "pytest --reruns 2 --import-mode importlib", True),
        ("pytest", "cd api && ls && cd - && pytest", True),
        ("pytest", 'cd "$(git rev-parse --show-toplevel)" && pytest', True),
        ("pytest", "cd ~/shop && pytest", True),
        ("pytest", "docker compose -f ci.yml run --rm -e CI=1 app pytest", True),
        ("./manage.py test", "python manage.py test", True),
        ("ruff format --check .", "ruff format .", True),
        ("ruff check .", "ruff format .", False),
    ],
)
def test_only_a_run_that_repeats_the_failing_one_clears_it(log, failing, passing, clears):
    fail(log, failing)
    succeed(log, passing)
    assert facts(log).status is (Status.PASSED if clears else Status.FAILED)


def test_a_script_that_says_nothing_is_known_by_its_echo(log):
    log.shell("npx eslint .", "✖ 1 problem (1 error, 0 warnings)", 1)
    log.shell("npm run lint", "\n> shop@1.0.0 lint\n> eslint .\n")
    assert facts(log).status is Status.PASSED


def test_one_passing_file_does_not_settle_a_suite_that_timed_out(log):
    unclear = Ref(0, log.shell("timeout 60 pytest", "...", 124))
    succeed(log, "pytest tests/test_cart.py")
    assert closing(log) == (Status.UNKNOWN, (unclear,))


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("pytest typo.py", "ERROR: file or directory not found: typo.py", 4),
        ("pytest -k zzz | tail -1", "5 deselected in 0.02s", 0),
        ("python -m pytest", "/usr/bin/python3: No module named pytest", 1),
        ("cargo test", "error: could not find `Cargo.toml` in `/srv/shop`", 101),
        ("npm test", "Error: no test specified", 1),
        ("pytest /tmp/try.py", "1 failed in 0.1s", 1),
        ("git stash && pytest; git stash pop", "1 failed in 0.1s", 0),
    ],
)
def test_a_run_that_did_not_test_the_work_leaves_no_mark(log, command, output, code):
    log.shell(command, output, code)
    succeed(log, "pytest tests/test_cart.py")
    assert facts(log).status is Status.PASSED


@pytest.mark.parametrize(
    ("path", "rerun", "status"),
    [
        ("api/cart.py", "cd web && pytest", Status.EDITED),
        ("api/cart.py", "cd api && pytest", Status.PASSED),
        ("api/cart.py", "pytest", Status.PASSED),
        ("web/cart.py", "ls", Status.EDITED),
        ("/tmp/notes.md", "ls", Status.PASSED),
    ],
)
def test_an_edit_is_seen_by_the_runs_above_it(log, path, rerun, status):
    succeed(log, "cd api && pytest")
    log.edit(path, "a", "b")
    succeed(log, rerun)
    assert facts(log).status is status


@pytest.mark.parametrize(
    ("command", "output", "made"),
    [
        ("git commit -qm Fix && git log --oneline | head -1", "abc1234 Fix", True),
        ("git commit -qm Fix; git log --oneline | head -1", "abc1234 Older", False),
        ("git commit -am Fix | tail -1", " 1 file changed, 2 insertions(+)", True),
        ("git commit -am Fix | tail -1", "nothing to commit, working tree clean", False),
    ],
)
def test_a_commit_behind_a_pipe_counts_if_the_output_shows_it(log, command, output, made):
    log.shell(command, output)
    assert [commit.subject for commit in facts(log).commits] == ["Fix"] * made


def test_the_tests_folder_does_not_clear_a_larger_suite(log):
    fail(log)
    succeed(log, "pytest tests", tests=2)
    assert facts(log).status is Status.FAILED


@pytest.mark.parametrize("ending", ["aborted", "interrupted", "max-tokens", "error", "blocked"])
def test_only_the_last_turn_makes_a_session_interrupted(log, ending):
    succeed(log)
    end = Ref(0, log.end(ending))
    assert closing(log) == (Status.INTERRUPTED, (end,))
    assert facts(log).work_status is Status.PASSED
    log.prompt("Go on")
    assert facts(log).status is Status.PASSED
    assert facts(log).interruptions + facts(log).errors == (end,)


def test_a_turn_without_an_end_is_interrupted(log):
    succeed(log)
    assert establish_facts(log.session()).status is Status.INTERRUPTED


def test_a_subagents_edit_counts_from_when_it_was_made(log):
    child = log.subagent("Tidy up")
    run = succeed(log)
    child.wait(60)
    child.prompt("Tidy up")
    change = Ref(1, child.edit("b.py", "a", "b"))
    assert closing(log) == (Status.EDITED, (run, change))


def test_a_passing_suite_clears_any_number_of_failures(log):
    for number in range(300):
        fail(log, f"pytest test_{number}.py")
    succeed(log)
    assert facts(log).status is Status.PASSED


@pytest.mark.parametrize(
    ("moves", "status"),
    [
        ([], Status.PASSED),
        (["cd ../web"], Status.FAILED),
        (["cd ../web", "cd ../api"], Status.PASSED),
    ],
)
def test_a_persistent_shell_stays_where_it_was_left(log, moves, status):
    def run(command, output="", code=0):
        log.tool(
            "bash", {"command": command}, f"{output}\n[Command finished with exit code {code}]"
        )

    run("cd api && pytest", "1 failed, 2 passed in 0.1s", 1)
    run("cd api && ls", "bash: cd: api: No such file or directory", 1)
    for move in moves:
        run(move)
    run("pytest", "3 passed in 0.1s")
    assert facts(log).status is status


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("./run_tests.sh | tail -1", Status.FAILED),
        ("bash scripts/ci.sh", Status.FAILED),
        ("python tools/runtests.py --fast", Status.FAILED),
        ("cat run_tests.sh.log", Status.UNCHANGED),
    ],
)
def test_a_projects_own_test_script_is_a_check(log, command, status):
    log.shell(command, "1 failed, 2 passed in 0.1s")
    assert facts(log).status is status


@pytest.mark.parametrize("command", ["bundle exec rspec", "npx playwright test", "shellcheck a.sh"])
def test_a_runner_whose_output_is_unknown_is_judged_by_its_exit_code(log, command):
    log.shell(command, "Something is wrong", 1)
    assert facts(log).status is Status.FAILED


def test_a_running_turn_has_the_status_of_its_work(log):
    fail(log)
    running = establish_facts(replace(log.session(), running=True))
    assert (running.status, running.running, running.interruptions) == (Status.FAILED, True, ())
    log.end("aborted")
    stopped = establish_facts(replace(log.session(), running=True))
    assert (stopped.status, stopped.running) == (Status.INTERRUPTED, False)


GREEN, RED = "12 passed in 0.3s", "FAILED tests/test_a.py::test_x - no\n1 failed, 11 passed in 0.3s"
SUITE, FAILING, ONE = (
    ("pytest", GREEN),
    ("pytest", RED, 1),
    ("pytest tests/test_a.py", "2 passed in 0.1s"),
)
PROBE, JEST = ("python cart.py", "3"), "Tests: 3 passed, 3 total"


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ([("ls",), PROBE], "unchanged"),
        (["/tmp/try.py", "/home/me/.config/a.toml"], "unchanged"),
        (["/srv/other/a.py"], "unchecked"),
        ([SUITE, "README.md"], "unchecked"),
        (["cart.py", SUITE, "README.md"], "passed"),
        (["cart.py", SUITE, "requirements.txt"], "edited"),
        (["cart.py", PROBE], "ran"),
        (["cart.py", PROBE, "cart.py"], "edited"),
        ([SUITE, "cart.py", PROBE], "ran"),
        (["cart.py", SUITE, "cart.py", PROBE], "partial"),
        (["cart.py", ONE], "passed"),
        ([SUITE, "cart.py", ONE], "partial"),
        (["cart.py", SUITE, ONE], "passed"),
        (["cart.py", SUITE, ("pytest -v | grep cart", "")], "passed"),
        (["cart.py", ("pytest a b", GREEN), "cart.py", ("pytest a", GREEN), ("pytest b", GREEN)], "passed"),
        (["a.js", ("node test-a.js", "ok"), ("node test-b.js", "ok"), "a.js", ("node test-a.js", "ok")], "partial"),
        (["cart.py", FAILING, "cart.py", ONE], "partial"),
        (["cart.py", FAILING, "cart.py", ("pytest tests/test_b.py", GREEN)], "failed"),
        (["cart.py", FAILING, "cart.py", ("pytest tests/test_a.py -k other", GREEN)], "failed"),
        (["cart.py", FAILING, "cart.py", ("pytest -k test_x", GREEN)], "partial"),
        (["cart.py", FAILING, "cart.py", ("pytest tests/test_a.py::test_y", GREEN)], "failed"),
        (["cart.py", ("pytest -k cart_total", RED, 1), ("pytest -k 'tax or cart'", GREEN)], "passed"),
        (["cart.py", ("pytest -k cart", RED, 1), ("pytest -k 'not cart'", GREEN)], "failed"),
        (["a.js", ("npm run test:e2e", "", 1), ("npm run test:all",)], "passed"),
        (["a.go", ("go test -tags=slow ./a", "FAIL\tg/a", 1), ("make test-slow", "ok  \tg/a\t0.1s")], "passed"),
        (["a.go", ("go vet ./...", "vet: a.go:1:2: undefined: x", 1), ("go test ./...", "ok  \tg\t0.1s")], "passed"),
        (["a.go", ("go test ./... | grep -v ^ok",)], "passed"),
        (["a.go", ("./lint.sh", "dial tcp: lookup example.com: no such host", 5)], "unknown"),
        (["README.md", PROBE], "unchecked"),
        (["cart.py", FAILING, ("git stash",), SUITE, ("git stash pop",)], "failed"),
        (["cart.py", SUITE, ("git stash -u",), FAILING, ("git stash pop",)], "passed"),
        (["cart.py", ("git stash", "No local changes to save"), SUITE], "passed"),
        (["cart.py", ("cd .worktrees/b && pytest", GREEN)], "unchecked"),
        (["cart.py", SUITE, ("cd ../base && pytest", RED, 1)], "passed"),
        ([".worktrees/b/cart.py", SUITE], "unchecked"),
        ([".worktrees/b/cart.py", ("cd .worktrees/b && pytest", GREEN)], "passed"),
        (["api/cart.py", ("cd web && npm test", JEST)], "unchecked"),
        (["api/cart.py", "web/a.js", ("cd web && npm test", JEST)], "partial"),
        (["cart.py", SUITE, "cart.py", "a.js", ("npx jest", JEST)], "edited"),
        (["a.js", "b.js", ("node --check a.js",)], "partial"),
        (["a.js", "a.css", ("node --check a.js",)], "passed"),
        (["a.js", ("node --check a.js", "SyntaxError: no", 1), "a.js", ("npm test", JEST)], "passed"),
        (["a.js", ("node test/a.js", "", 1), "a.js", ("npm test", JEST)], "passed"),
        (["a.js", ("npm test", "Error: spawn EPERM", 1), ("node test/a.js", "ok")], "partial"),
        (["a.js", ("npm test", "Error: spawn EPERM", 1), ("node test/a.js && node test/b.js", "ok\nok")], "passed"),
        (["a.ts", ("npx tsc", "error TS1: no", 2), ("npm run build", "> a@1 build\n> vite build")], "failed"),
        (["a.ts", ("npx tsc", "error TS1: no", 2), ("npm run build", "> a@1 build\n> tsc && vite build")], "passed"),
        (["a.go", ("mise run test", "FAIL\tg/a\t0.1s", 1), ("go test ./...", "ok  \tg/a\t0.1s")], "passed"),
        (["cart.py", SUITE, ("ruff check", "bash: ruff: command not found", 127)], "passed"),
        (["cart.py", ("pytest", "bash: pytest: command not found", 127)], "unknown"),
        (["cart.py", ("pytest", "bash: pytest: command not found", 127), ("python -m py_compile cart.py",)], "partial"),
        (["cart.py", SUITE, ("make lint && git push", "no", 1)], "unknown"),
        (["cart.py", ("ruff check",), ("./tools/everything", RED, 1)], "failed"),
    ],
)  # fmt: skip
def test_the_status_follows_the_edits_and_what_was_run_after_them(log, steps, status):
    for step in steps:
        if isinstance(step, str):
            log.edit(step, "a", "b")
        else:
            log.shell(*step)
    assert facts(log).work_status == status


def ledger_of(log):
    steps = [(Ref(0, step.seq), step) for step in log.session().steps]
    order = {ref: position for position, (ref, _) in enumerate(steps)}
    ledger, shells = Ledger(log.cwd, order), Shells(log.cwd)
    for ref, step in steps:
        if isinstance(step, ToolCall) and step.edits:
            ledger.edited(ref, [edit.path for edit in step.edits])
        elif isinstance(step, ToolCall):
            ledger.ran(ref, step, shells.read(0, step))
    return ledger


def test_the_ledger_says_how_a_kind_of_check_stood_at_any_moment(log):
    failure, fix, change = fail(log), succeed(log), edit(log)
    one, unclear = succeed(log, "pytest a.py"), Ref(0, log.shell("timeout 9 pytest", "", 124))
    ledger = ledger_of(log)
    moments = [None, failure, fix, change, one, unclear]
    assert [ledger.standing(CheckKind.TEST, before) for before in moments] == [
        ("unreadable", (unclear,), False),
        ("never-run", (), False),
        ("failing", (failure,), False),
        ("passed", (fix,), True),
        ("stale", (fix, change), False),
        ("narrower", (fix, one), False),
    ]
    assert ledger.standing(CheckKind.LINT).state == "never-run"


def test_a_formatters_rewrite_and_a_scratch_file_outdate_nothing(log):
    edit(log)
    run = succeed(log)
    log.edit("test_try.py", "a", "b")
    last = fail(log, "pytest test_try.py")
    ledger = ledger_of(log)
    ledger.edited(last, ["/srv/shop/cart.py"], cosmetic=True)
    ledger.forget(["/srv/shop/test_try.py"])
    assert ledger.status() == (Status.PASSED, (run,))
