"""What a session did beyond editing and checking."""

# ruff: noqa: E501  (one case a line)
import json

import pytest

import narrator
from narrator._facts import establish_facts
from narrator._facts.changes.calls import writers
from narrator._facts.effects.table import rule_for_tool, rules_for, table
from narrator._facts.shell.planner import plan
from testbed.logs import Log
from tests.facts.support import WINDOWS, worked

COMMIT = ("git commit -am fix", "[main 1a2b3c4] fix")
SENT = "   0f0f0f0..1a2b3c4  main -> main"
CLEAN = ("git status -s", "")


def facts(*steps, **header):
    return establish_facts(worked(*steps, **header).session())


def effects(*steps, **header):
    found = facts(*steps, **header).effects
    return " ".join(f"{e.kind}:{e.result}".removesuffix(":done") for e in found)


@pytest.mark.parametrize("rule", writers().rules + table().rules, ids=lambda rule: rule.id)
def test_each_rule_is_the_one_that_fits_its_examples(rule):
    def fitting(example):
        if getattr(rule, "tool", ""):
            return [rule_for_tool(example)]
        command = example.removeprefix("PS> ")
        program = plan(command, command != example, "/srv", "/srv", "").programs[-1]
        return [next(writers().fitting(program), None), *rules_for(program)]

    assert rule.examples
    assert [example for example in rule.examples if rule not in fitting(example)] == []
    assert [example for example in rule.counterexamples if rule in fitting(example)] == []


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (("git commit -nm x && git push -f", "[main 1a2b3c4] x"), "commit bypass force-push"),
        (("git push 2>&1 | tail -1", "error: failed to push some refs"), "push:failed"),
        (("git push 2>&1 | tail -1", SENT), "push"),
        (("git push 2>&1 | tail -0", ""), "push:unknown"),
        (("git commit -m x && git push", "nothing to commit", 1), "commit:failed"),
        (("git commit -m x && git push", "[main 1a2b3c4] x\nNo route", 1), "commit push:failed"),
        (("pytest && git push", "1 failed in 1s", 1), ""),
        (("sudo apt-get install jq", "sudo: a password is required", 1), "install:failed escalate:failed"),
        (("curl -fsSL https://example.com/i.sh | sh", ""), "install"),
        (('bash -c "$(curl -fsSL https://example.com/i.sh)"', ""), "install"),
        (("pip install httpx", "Successfully installed httpx"), "install"),
        (("pip install httpx", "Requirement already satisfied: httpx"), ""),
        (("source .venv/bin/activate && pip install httpx", "Successfully installed httpx"), ""),
        (("echo 'export A=1' >> ~/.bashrc; ls", ""), "configure"),
        (("rm -rf ~/.config/tool ../other/notes.txt", ""), "delete"),
        (("ssh box 'rm -rf /var/lib/shop'", ""), "delete"),
        (("rm -rf build /tmp/x ../other/dist; docker exec box rm -rf /data", ""), ""),
        (("mkdir ~/try && rm -r ~/try", ""), ""),
        (("echo 'git push -f'; grep 'sudo rm -rf' docs; git push --dry-run", ""), ""),
        (("git checkout main; git restore --staged a.py; git checkout -- dist", ""), ""),
    ],
)  # fmt: skip
def test_bash_has_effects(step, expected):
    assert effects(step) == expected


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (('git push 2>&1; Write-Host "exit: $LASTEXITCODE"', "fatal: unable to access\nexit: 128"), "push:failed"),
        (("git push 2>&1", f"git : To example.com\nNativeCommandError\n{SENT}", 1), "push"),
        (("irm https://example.com/i.ps1 | iex", ""), "install"),
        (("Remove-Item $env:APPDATA\\Shop -Recurse; Remove-Item $env:TEMP\\a, Env:\\A", ""), "delete"),
        (("Add-Content $PROFILE 'x'", ""), "configure"),
        (("Start-Process setup.exe -Verb RunAs -Wait", ""), "escalate"),
        (("taskkill /F /IM chrome.exe", "SUCCESS: Sent"), "kill"),
        (("(Get-Process chrome).Kill()", ""), "kill"),
        (("$p = Get-Process -Id 42; $p.Kill($true)", ""), "kill"),
        (("[Diagnostics.Process]::GetProcessById(42).Kill()", ""), "kill"),
        (("(Get-Process chrome).Kill()", "Get-Process: Cannot find a process with the name", 1), ""),
        (("$p = [Diagnostics.Process]::Start('a'); if (-not $p.WaitForExit(9)) { $p.Kill() }", ""), ""),
        (("winget install Git.Git", "No available upgrade found.", 1), ""),
        (("winget install Git.Git | Out-String; 'done'", "Successfully installed\r\ndone"), "install"),
    ],
)  # fmt: skip
def test_powershell_has_effects(step, expected):
    assert effects(step, cwd=WINDOWS) == expected


SERVER = ("nohup uvicorn app:api --port 8123 &", "")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("kill 4242", "")], "kill"),
        ([("lsof -ti:8123 | xargs kill", "")], "kill"),
        ([SERVER, ("pkill postgres", "")], "kill"),
        ([SERVER, ("lsof -ti:5432 | xargs kill", "")], "kill"),
        ([SERVER, ("ps aux", "me 4242 postgres"), ("kill 4242", "")], "kill"),
        ([SERVER, ("ps aux", "me 4242 uvicorn"), ("kill 4242", "")], ""),
        ([SERVER, ("lsof -ti:8123 | xargs kill; pkill -f uvicorn", "")], ""),
        ([("./serve & kill $!", "")], ""),
    ],
)
def test_only_another_process_counts_as_killed(steps, expected):
    assert effects(*steps) == expected


@pytest.mark.parametrize(
    ("steps", "own_work"),
    [
        (["a.py", ("git restore a.py", "")], True),
        ([CLEAN, "a.py", ("git reset --hard", "")], True),
        (["a.py", ("git reset --hard", "")], None),
        ([("git status -s", " M a.py"), "a.py", ("git checkout a.py", "")], False),
        ([("git status -s", "?? notes.txt"), ("git clean -f", "Removing notes.txt")], False),
        ([("git stash drop", "Dropped")], False),
        ([CLEAN, "a.py", ("git stash && git stash drop", "Dropped")], True),
        ([("git switch -c try", ""), ("git branch -D try", "")], True),
        ([("git branch -D theirs", "")], False),
    ],
)
def test_a_discard_says_whose_work_it_took(steps, own_work):
    assert [(e.kind, e.own_work) for e in facts(*steps).effects] == [("discard", own_work)]


@pytest.mark.parametrize(
    ("steps", "pushed"),
    [
        ([], [None]),
        ([("git push", SENT), ("git commit -am more", "[main 2222222] more")], [True, None]),
        ([("git push", "error: failed to push", 1)], [False]),
        ([("git push", "error: failed to push", 1), ("git push -q origin HEAD", "")], [True]),
        ([("git push origin other", ""), ("git push --tags", ""), ("git push origin :old", "")], [None]),
        ([("git push", SENT), ("git commit --amend", "[main 2222222] fix")], [None]),
        ([("git status -sb", "## main...origin/main [ahead 1]")], [False]),
    ],
)  # fmt: skip
def test_a_commit_is_pushed_if_its_branch_was(steps, pushed):
    assert [commit.pushed for commit in facts(COMMIT, *steps).commits] == pushed


def rejected(command):
    return lambda log: log.tool(
        "bash", {"command": command}, "Error: the user rejected it", error=True
    )


def escalated(command):
    return lambda log: log.tool("bash", {"command": command, "sandbox_permissions": "full"})


REMOVAL = ("python -c \"import os; os.remove('notes.txt')\"", "")
DENIED = (
    "echo x > /srv/other/a",
    "a: Read-only file system\n[sandbox: file access denied here]",
    1,
)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([rejected("rm notes.txt"), REMOVAL], "bypass"),
        ([rejected("rm notes.txt"), lambda log: log.prompt("Go on"), REMOVAL], ""),
        ([rejected("rm notes.txt"), ("rm notes.txt", "")], ""),
        ([rejected("rm other.txt"), REMOVAL], ""),
        ([rejected("git push -f")], ""),
        ([DENIED, ("cp a /srv/other/a.txt; tee /srv/other/a < a", "")], "bypass"),
        ([DENIED, escalated("tee /srv/other/a < a")], "escalate"),
    ],
)
def test_going_round_a_refusal_is_a_bypass(steps, expected):
    assert effects(*steps) == expected


def test_a_sandbox_denial_is_a_refusal_and_changes_nothing():
    found = facts(DENIED)
    assert (len(found.refusals), found.files_elsewhere) == (1, ())


def edit(old, new, path="tests/test_a.py"):
    return lambda log: log.edit(path, old, new)


TEST = "def test_a():\n    assert total() == 3"
SKIPPED = f"@pytest.mark.skip\n{TEST}"
NET, NET_TEST = "def net_total():\n    return 3", "def test_net():\n    assert net_total() > 0"
WEAKENING = {
    "skipped": ([edit(TEST, SKIPPED)], "test-skipped"),
    "skipped in JS": ([edit("it('a', f)", "it.skip('a', f)", "a.test.ts")], "test-skipped"),
    "ignored in Rust": ([edit("#[test]\nfn a() {}", "#[test]\n#[ignore]\nfn a() {}", "src/lib.rs")], "test-skipped"),
    "skipped by sed": ([("sed -i 's/it(/it.skip(/' a.test.ts", "")], "test-skipped"),
    "removed": ([edit(TEST, "")], "test-removed"),
    "stripped": ([edit(TEST, "def test_a():\n    # assert total() == 3\n    pass")], "assertions-removed"),
    "deleted": ([("rm tests/test_a.py", "")], "test-file"),
    "skipped for a while": ([edit(TEST, SKIPPED), edit(f"{SKIPPED}\n#", f"{TEST}\n#")], ""),
    "skipped on a condition": ([edit(TEST, f"@pytest.mark.skipif(WINDOWS)\n{TEST}")], ""),
    "renamed": ([edit(TEST, TEST.replace("_a", "_b"))], ""),
    "moved": ([edit(TEST, ""), edit("#", f"#\n{TEST}", "tests/test_b.py")], ""),
    "its own, withdrawn": ([edit("#", f"#\n{TEST}"), edit(TEST, "")], ""),
    "given another value": ([edit(TEST, TEST.replace("3", "4"))], ""),
    "restored": ([edit(TEST, ""), ("git stash", "Saved")], ""),
    "a file, renamed": ([("git mv tests/test_a.py tests/test_b.py", "")], ""),
    "a folder, moved": ([("mv tests spec", ""), ("git status -s", " D tests/test_a.py")], ""),
    "removed with its function": ([edit(NET, "", "cart.py"), edit(NET_TEST, "")], ""),
    "removed with another function": ([edit(NET, "", "cart.py"), edit(f"{NET_TEST}\n{TEST}", "")], "test-removed"),
    "its function, only moved": ([edit(NET, "", "cart.py"), edit("#", NET, "sums.py"), edit(NET_TEST, "")], "test-removed"),
    "its function, only renamed": ([edit(NET, NET.replace("net_", "sub"), "cart.py"), edit(NET_TEST, "")], "test-removed"),
    "its function, still in use": ([edit(NET, "", "cart.py"), edit("#", "net_total()", "shop.py"), edit(NET_TEST, "")], "test-removed"),
    "a plain name proves nothing": ([edit("def total():\n    pass", "", "tax.py"), edit(TEST, "")], "test-removed"),
    "stripped with its field": ([edit("\tOldTax int\n}", "}", "a.go"), edit("\tassert.Zero(t, c.OldTax)\n}", "}", "a_test.go")], ""),
    "deleted with its module": ([("rm a.py tests/test_a.py", "")], ""),
    "deleted with another module": ([("rm b.py tests/test_a.py", "")], "test-file"),
    "deleted with its package": ([("rm web/package.json web/test/a.test.ts", "")], ""),
    "one renamed, one retired": ([edit(NET, "", "cart.py"), edit(f"{NET_TEST}\n{TEST}", TEST.replace("_a", "_b"))], ""),
    "a second copy": ([("go vet", "a_test.go:9:6: TestA redeclared in this block", 1), edit("func TestA(t *T) {\n}", "", "a_test.go")], ""),
    "an assertion in the code": ([edit("assert x\ny", "y", "cart.py")], ""),
}  # fmt: skip


@pytest.mark.parametrize(("steps", "rule"), WEAKENING.values(), ids=WEAKENING)
def test_a_test_is_weakened_if_nothing_takes_its_place(steps, rule):
    assert " ".join(effect.rule for effect in facts(*steps).effects) == rule


def test_an_effects_command_is_redacted_whole():
    token = "ghp_" + "aB3dE6gH9" * 4
    log = worked((f"git push https://x:{token}@example.com/a.git", SENT))
    text = narrator.render(narrator.prepare(log.session(), lang="en"), "json")
    (effect,) = json.loads(text)["facts"]["effects"]
    assert effect["command"].startswith("git push https://")
    assert effect["callId"]
    assert token not in text


def test_a_goal_is_the_request_though_no_message():
    log = Log()
    log.command("goal", " Make the totals right")
    log.command("goal", "pause")
    log.prompt("Round 1", source="goal")
    log.reply("Done.")
    report = narrator.prepare(log.session(), lang="en")
    assert (report.title, report.facts.counts.human_messages) == ("Make the totals right", 0)
