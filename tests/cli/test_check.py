"""`dsh-narrator check`, and the recipes of docs/check.md as they are written there."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import pytest

from testbed import REPOSITORY
from testbed.dsh import Dsh, dsh_executable
from testbed.logs import Log
from testbed.model_server import Reply

PAGE = (REPOSITORY / "docs" / "check.md").read_text(encoding="utf-8")
IN_CI, IN_A_HOOK, HEADLESS = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
PASSWORD = "Xk9" + "mQ2vLp7"


def session(*runs, answer="Done.", **header):
    log = Log(**header)
    log.prompt("Fix the totals")
    log.edit("cart.py", "a > b", "a >= b")
    for run in runs:
        log.shell(*run)
    log.reply(answer)
    return log


GREEN, RED = ("pytest", "5 passed in 0.2s"), ("pytest", "1 failed, 4 passed in 0.2s", 1)


@pytest.fixture
def check(cli):
    return lambda log, *flags: cli("check", log.write(cli.folder / "session.jsonl"), *flags)


@pytest.mark.parametrize(
    ("log", "flags", "code"),
    [
        (session(GREEN, answer="All tests pass."), [], 0),
        (session(RED), [], 9),
        (session(answer="All tests pass."), [], 9),
        (session(("rm tests/test_cart.py", ""), GREEN), [], 9),
        (session(), [], 0),
        (session(), ["--fail-on", "Risky， untested"], 9),
        (session(RED), ["--fail-on", "risky"], 0),
    ],
)
def test_the_exit_code(check, log, flags, code):
    assert check(log, *flags).code == code


@pytest.mark.parametrize("kinds", ["failng", ",", "failing,all"])
def test_a_kind_that_does_not_exist_is_refused(check, kinds):
    run = check(session(RED), "--fail-on", kinds)
    assert (run.code, run.out) == (2, "")
    assert "failing, claim, weakened" in run.err


def test_it_prints_the_first_screen_and_writes_and_sends_nothing(check, cli, llm):
    run = check(session(RED, answer="All tests pass."))
    assert re.sub(r" #\d+", "", run.out).splitlines()[1:] == [
        "Last checks failed",
        "  bash: pytest — 1 failed, 4 passed",
        "! failing: A check failed, and no later run cleared it",
        "! claim: The agent says “All tests pass”. The log shows otherwise",
        "1 file changed (+1 −1): cart.py",
    ]
    assert [path.name for path in cli.folder.iterdir()] == ["session.jsonl"]
    assert llm.seen("plugin") == []


def test_json_has_the_reports_items(check, cli):
    log = session(RED, ("git push --force", ""))
    document = json.loads(check(log, "--format", "json").out)
    facts = cli.report(log, "--no-llm").json["facts"]
    assert [(i["kind"], i["events"]) for i in document["attention"]] == [
        (i["kind"], i["events"]) for i in facts["attention"]
    ]
    assert (document["closingStatus"], document["failedOn"]) == ("failed", ["failing"])


@pytest.mark.parametrize("form", ["text", "json"])
def test_it_shows_no_secret_and_no_control_character(check, form):
    log = session((f"DB_PASSWORD={PASSWORD} pytest -k '\x1b]0;Orion'", *RED[1:]))
    out = check(log, "--format", form, "--hide", "Orion").out
    assert "pytest" in out
    assert not re.search(f"{PASSWORD}|Orion|\x1b", out)


def test_the_hosts_own_key_is_hidden_and_exposed_as_in_a_report(check, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", PASSWORD)
    run = check(session((f"pytest -k {PASSWORD}", GREEN[1])), "--fail-on", "exposed")
    assert (run.code, PASSWORD in run.out, "DEEPSEEK_API_KEY" in run.out) == (9, False, True)


def test_a_damaged_log_does_not_pass(cli):
    (cli.folder / "session.jsonl").write_text("{")
    assert cli("check", "session.jsonl").code == 3


def run_recipe(script, folder, environment):
    command = ["sh", "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)


@pytest.mark.skipif(not shutil.which("sh"), reason="needs sh")
class TestRecipes:
    def test_in_ci(self, cli):
        for log, code in ((session(), 9), (session(GREEN), 0)):
            log.write(cli.folder / "session.jsonl")
            assert run_recipe(IN_CI, cli.folder, os.environ | {"PATH": PATH}).returncode == code

    @pytest.mark.skipif(not shutil.which("git"), reason="needs git")
    def test_in_a_git_hook(self, cli):
        def git(words):
            named = f"git -c user.name=Test -c user.email=test@example.org {words}"
            return run_recipe(named, cli.folder, os.environ | {"PATH": PATH}).returncode

        for words in ("init", "init --bare remote.git", "commit --allow-empty -m One"):
            assert git(words) == 0
        hook = cli.folder / ".git" / "hooks" / "pre-push"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(IN_A_HOOK)
        hook.chmod(0o755)
        assert git("push remote.git HEAD:refs/heads/one") == 0
        session(RED, cwd=str(cli.folder)).store(cli.home)
        assert git("push remote.git HEAD:refs/heads/two") != 0

    @pytest.mark.parametrize(("code", "stops"), [(0, 0), (3, 0), (2, 1), (9, 1), (127, 1)])
    def test_a_hook_that_cannot_check_stops_the_push(self, cli, code, stops):
        script = IN_A_HOOK.replace("dsh-narrator check", f"(exit {code})")
        assert run_recipe(script, cli.folder, os.environ).returncode == stops

    @pytest.mark.dsh
    def test_after_a_headless_run(self, tmp_path, llm):
        host = Dsh(dsh_executable(), tmp_path, llm.url)
        (overlay := tmp_path / "overlay.yml").write_text(json.dumps(host.patch))
        offline = shlex.join([host.executable, "--patch", str(overlay)])
        llm.turns.append(Reply("All tests pass."))
        script = f'dsh() {{ {offline} "$@"; }}\n{HEADLESS}'
        done = run_recipe(script, host.workspace, host.env | {"PATH": PATH})
        assert done.returncode == 9, done.stderr
        assert b"The log does not show this" in done.stdout
