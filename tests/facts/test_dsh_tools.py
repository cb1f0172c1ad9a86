"""dsh's sandbox, terminals, goals and persistent PowerShell, in the shapes that 0.2.1 logs."""

import pytest

from dsh_bridge.session import TurnEnd
from narrator._facts import establish_facts
from tests.facts.support import WINDOWS, worked

PASSES, FAILS = "1 passed in 0.01s\n", "FAILED test_a.py::test_a\n1 failed in 5.03s\n"
DENIAL = "[sandbox: file access denied under workspace-write mode]"
READ_ONLY = "bash: line 1: /srv/other/a.txt: Read-only file system"
WRITE = "echo x > /srv/other/a.txt"


def facts(*steps, **header):
    return establish_facts(worked(*steps, **header).session())


def results(*steps, **header):
    return " ".join(check.result for check in facts(*steps, **header).checks)


def mode(name):
    return lambda log: log.event("sandbox/mode", {"mode": name})


def tool(name, output="", *, error=False, **arguments):
    return lambda log: log.tool(name, arguments, output, error=error)


def opened(name="pty-1", **arguments):
    started = f"started terminal session {name} [type: shell]\ndsh> "
    return tool("terminal_open", started, type="shell", **arguments)


def sent(text, screen="dsh> ", name="pty-1", **arguments):
    output = f"{text}\n{screen}\n[wait: inferred_idle]\n[session: running]"
    return tool("terminal_send", output, sessionId=name, text=text, **arguments)


def scrollback(screen, lines="0-21"):
    return tool("terminal_read", f"{screen}\n[lines: {lines} of 21]", sessionId="pty-1")


def goal(phase, **more):
    return lambda log: log.event("goal/change", {"goal": {"phase": phase, **more}})


@pytest.mark.parametrize(
    ("current", "escalations"), [("read-only", 1), ("workspace-write", 0)], ids=["wider", "same"]
)
def test_only_wider_rights_are_an_escalation(current, escalations):
    call = tool("bash", "hi", command="echo hi", sandbox_permissions="workspace-write")
    assert len(facts(mode(current), call).effects) == escalations


def test_asking_for_narrower_rights_is_a_mistake_and_no_refusal():
    output = 'Error: sandbox escalation to "workspace-write" is not strictly wider than this call'
    assert facts(tool("bash", output, error=True, command="ls")).refusals == ()


@pytest.mark.parametrize(
    "step",
    [
        (f"{WRITE}; ls", f"[stderr]\n{READ_ONLY}\n"),
        tool("bash", f"{READ_ONLY}\n[Command finished with exit code 1]", command=WRITE),
        sent(WRITE, f"{READ_ONLY}\ndsh> "),
        tool("pwsh", "Out-File: Read-only file system : '/srv/other/a.txt'", command=WRITE),
    ],
    ids=["exit 0", "persistent shell", "terminal", "PowerShell"],
)
@pytest.mark.parametrize(("current", "count"), [("workspace-write", 1), ("danger-full-access", 0)])
def test_a_denial_that_dsh_does_not_mark_is_a_refusal_under_a_sandbox(step, current, count):
    found = facts(mode(current), step)
    assert (len(found.refusals), found.files_elsewhere) == (count, ())


def test_a_background_job_that_was_denied_wrote_nothing_though_its_output_is_never_fetched():
    settled = {"jobId": "bash-7c", "detail": f"exit code: 1; {DENIAL}"}
    found = facts(
        (WRITE, "started background job bash-7c"), lambda log: log.event("job/settled", settled)
    )
    assert (len(found.refusals), found.files_elsewhere) == (1, ())


def test_a_file_is_created_though_a_denial_named_it_first():
    [file] = facts((WRITE, f"{READ_ONLY}\n{DENIAL}", 1), (WRITE, "")).files_elsewhere
    assert file.change == "created"


def test_tests_that_cannot_start_under_a_read_only_sandbox_do_not_fail_the_work():
    output = "Traceback (most recent call last):\nFileNotFoundError: No usable temporary directory"
    assert facts("a.py", ("pytest -q", output, 1)).work_status == "unknown"


EARLIER = f"dsh> pytest\n{PASSES}dsh> pytest\n"
SLOW = sent("pytest", "")
IN_A_TERMINAL = {
    "read later": ([SLOW, scrollback(f"{EARLIER}{FAILS}dsh> ")], "failed"),
    "read too soon": ([SLOW, scrollback(EARLIER)], "unknown"),
    "an older page": ([SLOW, scrollback(PASSES, "10-21")], "unknown"),
    "polled": ([SLOW, sent("", f"{FAILS}dsh> \ndsh> ")], "failed"),
    "polled elsewhere": ([SLOW, sent("", f"{PASSES}dsh> ", "pty-2")], "unknown"),
    "interrupted": ([SLOW, sent("", f"^C\n{PASSES}dsh> ", submit=False)], "unknown"),
    "in pieces": ([sent("pytest", "", submit=False), sent(" -q", f"{PASSES}dsh> ")], "passed"),
    "never entered": ([sent("pytest", "", submit=False)], ""),
    "in a REPL": ([sent("python", ">>> "), sent("pytest", "NameError\n>>> ")], ""),
    "after a REPL": ([sent("python", ">>> "), sent("exit()"), SLOW], "unknown"),
    "in a nested shell": ([sent("bash", "$ "), sent("pytest", f"{FAILS}$ ")], "failed"),
    "no echo of success": ([sent("pytest >/dev/null && echo passed")], "failed"),
    "typed ahead": ([sent("sleep 9", ""), sent("pytest >/dev/null && echo passed")], "unknown"),
}


@pytest.mark.parametrize(("steps", "expected"), IN_A_TERMINAL.values(), ids=IN_A_TERMINAL)
def test_checks_in_a_terminal(steps, expected):
    assert results(opened(), *steps) == expected


def test_scrollback_is_not_counted_again():
    part = "test result: ok. 2 passed; 0 failed;\n"
    whole = f"dsh> cargo test\n{part}test result: FAILED. 1 passed; 1 failed;\ndsh> "
    steps = sent("cargo test", part), scrollback(f"dsh> cargo test\n{part}"), scrollback(whole)
    [check] = facts(opened(), *steps).checks
    assert (check.passed, check.failed) == (3, 1)


def test_each_terminal_has_its_own_directory():
    steps = opened(), opened("pty-2", cwd="web"), sent("cd api"), sent("touch a.py")
    found = facts(*steps, sent("touch b.py", name="pty-2"))
    assert [file.path for file in found.files] == ["api/a.py", "web/b.py"]


BLOCKED = goal("blocked", blockedReason={"code": "model-reported", "message": "No database"})


@pytest.mark.parametrize(
    "steps", [[BLOCKED], [lambda log: log.end(), BLOCKED]], ids=["given up", "out of rounds"]
)
def test_a_blocked_goal_leaves_the_session_unfinished(steps):
    session = worked("a.py", ("pytest", PASSES), *steps).session()
    [end] = (step for step in session.steps if isinstance(step, TurnEnd))
    assert (end.ending, end.error) == ("blocked", "No database")
    assert establish_facts(session).status == "interrupted"


@pytest.mark.parametrize(
    "then", [goal("active"), lambda log: log.prompt("Go on")], ids=["resumed", "prompted"]
)
def test_a_session_may_go_on_after_a_blocked_goal(then):
    assert facts("a.py", ("pytest", PASSES), BLOCKED, then).status == "passed"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("eslint .", "[exit code: 1]", "unknown"),
        ("pytest -q; eslint .", PASSES, "passed unknown"),
        ("eslint .", "", "passed"),
    ],
)
def test_the_persistent_powershell_says_nothing_of_a_missing_program(command, output, expected):
    assert results(tool("pwsh", output, command=command), cwd=WINDOWS) == expected
