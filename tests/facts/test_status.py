"""Episodes, and the status that a session closes with."""

from dataclasses import replace

import pytest

from narrator._facts import establish_facts
from narrator._facts.model import Status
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
    log.shell("ruff check", "All checks passed!")
    assert closing(log) == (Status.EDITED, (run, change))


def test_a_failed_edit_changes_nothing(log):
    succeed(log)
    log.edit("cart.py", "a", "b", error=True)
    assert (facts(log).status, facts(log).files) == (Status.PASSED, ())


def test_passing_tests_do_not_clear_a_failing_lint(log):
    lint = Ref(0, log.shell("ruff check", "Found 1 error.", 1))
    succeed(log)
    assert closing(log) == (Status.FAILED, (lint,))


@pytest.mark.parametrize("before", [fail, succeed])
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


@pytest.mark.parametrize("ending", ["aborted", "interrupted", "max-tokens", "error"])
def test_only_the_last_turn_makes_a_session_interrupted(log, ending):
    succeed(log)
    end = Ref(0, log.end(ending))
    assert closing(log) == (Status.INTERRUPTED, (end,))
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
        ("cat run_tests.sh.log", Status.UNCHECKED),
        ("python check_prices.py", Status.UNCHECKED),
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
