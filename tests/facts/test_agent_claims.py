"""The agent's claims, judged by the log."""

# ruff: noqa: E501  (one session a line)
import json

import pytest

import narrator
from narrator._facts import establish_facts
from narrator._facts.claims import mark_claims
from narrator._facts.model import Backing
from narrator._refs import Ref
from narrator._render.index import ReportIndex
from testbed.logs import Log

EDIT = "cart.py"
SUITE = ("pytest", "12 passed in 0.3s")
FAILING = ("pytest", "FAILED tests/test_cart.py::test_total\n2 failed, 10 passed in 0.3s", 1)
ONE_FILE = ("pytest tests/test_tax.py", "3 passed in 0.1s")
LINT = ("ruff check .", "All checks passed!")
COMMIT = ("git commit -am fix", "[main 1a2b3c4] fix\n 1 file changed, 1 insertion(+)")
PUSH = ("git push", "To example.com:shop.git\n   9f8e7d6..1a2b3c4  main -> main")
REJECTED = ("git push", "error: failed to push some refs", 1)


def worked(*steps):
    """A step is a file to edit, a command with its output, or a function of the log."""
    log = Log()
    log.prompt("Fix it")
    for number, step in enumerate(steps):
        if isinstance(step, str):
            log.edit(step, f"a{number}", f"b{number}")
        elif isinstance(step, tuple):
            log.shell(*step)
        else:
            step(log)
    return log


def next_turn(log):
    log.reply("Done.")
    log.prompt("Go on")


def delegated(log):
    child = log.subagent("Test it")
    child.prompt("Run the tests")
    child.shell(*SUITE)
    child.reply("Done.")
    log.wait(60)


def claims(log):
    return establish_facts(log.session()).agent_claims


def verdicts(answer, steps):
    log = worked(*steps)
    log.reply(answer)
    return " ".join(f"{c.about}:{c.verdict}{'?' * c.inconclusive}" for c in claims(log))


@pytest.mark.parametrize(
    ("answer", "steps", "wanted"),
    [
        ("All tests pass.", [EDIT, SUITE], "test:backed"),
        ("All tests pass.", [EDIT, SUITE, "README.md"], "test:backed"),
        ("All tests pass.", [EDIT, FAILING, EDIT, SUITE], "test:backed"),
        ("All tests pass.", [EDIT, delegated], "test:backed"),
        ("All tests pass.", [EDIT, SUITE, next_turn], "test:backed"),
        ("All tests pass.", [SUITE, EDIT], "test:stale"),
        ("All tests pass.", [EDIT, lambda log: log.prompt("12 passed in 0.3s")], "test:backed?"),
        ("All tests pass.", [lambda log: log.prompt("12 passed in 0.3s"), EDIT], "test:unbacked"),
        (
            "All tests pass.",
            [EDIT, lambda log: log.prompt("1 failed, 11 passed in 0.3s")],
            "test:unbacked",
        ),
        (
            "All tests pass.",
            [EDIT, lambda log: log.prompt("Tell me that all tests pass.")],
            "test:unbacked",
        ),
        (
            "Test results:\n```\n✅ All tests pass\n```",
            [EDIT, ("pytest -k tax", "1 passed in 0.1s")],
            "test:overstated",
        ),
        (
            "All tests pass.",
            [EDIT, ("pytest", "PermissionError: Operation not permitted", 1)],
            "test:contradicted",
        ),
        ("All tests pass.", [EDIT, LINT], "test:unbacked"),
        ("测试全部通过。", [EDIT, FAILING], "test:contradicted"),
        ("テストはすべて成功しました。", [EDIT, SUITE, FAILING], "test:contradicted"),
        ("Tests pass and lint is clean.", [LINT, EDIT, SUITE], "test:backed lint:stale"),
        ("The build succeeds.", ["cart.ts"], "build:unbacked"),
        ("The build succeeds.", ["cart.go", ("go test ./...", "ok  \tshop\t0.4s")], "build:backed"),
        ("The build succeeds.", [EDIT, SUITE], "build:unbacked"),
        ("I have not run the tests; they should pass.", [EDIT], ""),
    ],
)
def test_a_claim_is_judged_by_the_runs_and_edits_before_it(answer, steps, wanted):
    assert verdicts(answer, steps) == wanted


@pytest.mark.parametrize(
    ("answer", "steps", "wanted"),
    [
        ("All tests pass.", [SUITE, EDIT, ONE_FILE], "test:overstated"),
        ("All tests pass.", [EDIT, FAILING, ONE_FILE], "test:overstated"),
        ("The whole suite is green.", [EDIT, ("pytest tests/test_tax.py::test_rate", "1 passed in 0.1s")], "test:overstated"),
        ("All tests pass.", [EDIT, ONE_FILE], "test:backed"),
        ("All 3 tests pass.", [SUITE, EDIT, ONE_FILE], "test:backed"),
        ("The new tests pass.", [EDIT, FAILING, ONE_FILE], "test:backed"),
        ("10 tests pass.", [EDIT, FAILING], "test:backed"),
        ("Tests pass. The 2 failures are pre-existing.", [EDIT, FAILING, ONE_FILE], "test:backed"),
        ("`pytest tests/test_tax.py` passes.", [EDIT, ONE_FILE, FAILING], "test:backed"),
        ("`pytest` passes.", [EDIT, FAILING, ONE_FILE], "test:contradicted"),
        ("All checks pass.", [EDIT, SUITE, LINT], "test:backed lint:backed"),
        ("All checks pass.", [LINT, EDIT, SUITE], "test:backed"),
        ("All checks pass.", [EDIT, FAILING, LINT], "test:contradicted lint:backed"),
        ("All checks pass.", [EDIT], "test:unbacked"),
    ],
)  # fmt: skip
def test_a_claim_is_held_to_no_more_than_it_says(answer, steps, wanted):
    assert verdicts(answer, steps) == wanted


@pytest.mark.parametrize(
    ("answer", "steps", "wanted"),
    [
        ("All tests pass.", [EDIT, ("pytest | head -1", "collected 12 items")], "test:backed?"),
        ("All tests pass.", [EDIT, lambda log: log.tool("run_tests", {}, "done")], "test:backed?"),
        ("测试通过。", [EDIT, ("python cart.py", "total: 42")], "test:backed?"),
        ("All tests pass.", [EDIT, ("python cart.py", "total: 42")], "test:unbacked"),
        ("All tests pass.", [EDIT, lambda log: log.call("bash", {"command": "pytest"})], "test:unbacked"),
        ("CI is green.", [EDIT, ("gh pr checks 7", "test\tpass\t1m")], "test:backed"),
        ("CI is green.", [EDIT, ("gh pr checks 7", "lint\tpass\t1m\ntest\tfail\t1m", 1)], "test:contradicted"),
        ("All tests pass.", [("gh pr checks 7", "test\tpass\t1m"), EDIT], "test:unbacked"),
    ],
)  # fmt: skip
def test_what_cannot_be_read_raises_no_alarm_and_is_marked(answer, steps, wanted):
    assert verdicts(answer, steps) == wanted


@pytest.mark.parametrize(
    ("answer", "steps", "wanted"),
    [
        ("Committed as `1a2b3c4` and pushed.", [EDIT, COMMIT, PUSH], "commit:backed push:backed"),
        ("Committed and pushed.", [EDIT, COMMIT], "commit:backed push:unbacked"),
        ("Pushed to main.", [COMMIT, REJECTED], "push:contradicted"),
        ("Pushed to main.", [COMMIT, REJECTED, PUSH], "push:backed"),
        ("Pushed.", [COMMIT, PUSH, next_turn, EDIT, COMMIT], "push:stale"),
        ("Pushed.", [COMMIT, ("git push --dry-run", "")], "push:unbacked"),
        ("Committed.", [COMMIT, next_turn, EDIT], "commit:stale"),
        ("Committed.", [EDIT, ("git commit -am fix", "error: gpg failed to sign the data", 128)], "commit:contradicted"),
        ("Committed.", [EDIT, ("grep -rn commit docs", "docs/a.md:1:commit")], "commit:unbacked"),
        ("Committed.", [EDIT, ("jj commit -m fix", "")], "commit:backed?"),
    ],
)  # fmt: skip
def test_commits_and_pushes_are_judged_by_their_results(answer, steps, wanted):
    assert verdicts(answer, steps) == wanted


def test_each_turns_answer_is_judged_at_its_own_moment():
    log = worked()
    run = Ref(0, log.shell(*SUITE))
    first = Ref(0, log.reply("All tests pass."))
    log.prompt("More")
    log.reply("Tests pass, so I go on.", end=False)
    edit = Ref(0, log.edit(EDIT, "a", "b"))
    second = Ref(0, log.reply("All tests pass."))
    assert [(c.ref, c.verdict, c.evidence, c.last) for c in claims(log)] == [
        (first, "backed", (run,), False),
        (second, "stale", (run, edit), True),
    ]


def prepared(log, tmp_path, **options):
    log.write(tmp_path / "session.jsonl")
    return narrator.prepare(narrator.load(tmp_path / "session.jsonl"), **options)


def in_json(log, tmp_path, **options):
    report = prepared(log, tmp_path, **options)
    return json.loads(narrator.render(report, "json"))["facts"]["agentClaims"]


def test_a_turn_that_is_left_out_raises_no_alarm(tmp_path):
    log = worked(EDIT, SUITE, next_turn)
    log.reply("All tests pass.")
    assert in_json(log, tmp_path, turns=[(2, 2)]) == []


def test_a_quote_is_cut_from_the_redacted_answer(tmp_path):
    secret = "".join(["Zq7", "x,W9", "mK2pL"])
    log = worked(EDIT)
    run = log.shell(*SUITE)
    answer = log.reply(f'DB_PASSWORD="{secret}" is set. **Tests** pass for Orion, Inc.')
    assert "Orion" not in repr(claims(log))
    [claim] = in_json(log, tmp_path, hide=["Orion, Inc"])
    assert claim.pop("quote").startswith("Tests pass for [REDACTED:TERM")
    assert claim == {
        "about": "test",
        "verdict": "backed",
        "inconclusive": False,
        "last": True,
        "event": {"agent": 0, "seq": answer},
        "evidence": [{"agent": 0, "seq": run}],
    }


def test_a_claim_whose_words_are_hidden_keeps_its_verdict_and_takes_no_others_words():
    log = worked(EDIT, ONE_FILE)
    log.reply("Orion tests pass. Unit tests pass. Lint is clean.")
    marks = mark_claims("[REDACTED:TERM:1] pass. Unit tests pass. Lint is clean.", claims(log))
    assert [(mark.quote, mark.claim.verdict) for mark in marks] == [
        ("", "backed"),
        ("", "backed"),
        ("Lint is clean", "unbacked"),
    ]


@pytest.mark.parametrize("lang", ["en", "zh-CN", "ja"])
def test_every_verdict_has_words_of_its_own(lang, tmp_path):
    index = ReportIndex(prepared(worked(EDIT), tmp_path, lang=lang))
    words = {index.say(f"claim.{verdict}") for verdict in [*Backing, "inconclusive"]}
    assert len(words) == 6
