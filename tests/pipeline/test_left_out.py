"""Branches, selected turns, and all else that a log holds and a report leaves out."""

import pytest

from testbed.logs import Log, text_blocks
from tests.support.sessions import short_log, two_writers

PASSWORD = "Xk9" + "mQ2vLp7"
NAMED = f"DB_PASSWORD={PASSWORD}"


def outputs(cli, log, *flags):
    runs = [("--no-llm", "--detail", "full", "--format", form) for form in ("html", "md", "json")]
    return "".join(cli.report(log, *run, *flags).text for run in [*runs, ("--dry-run",)])


@pytest.fixture
def branch():
    log = Log()
    log.prompt("Fix the tax")
    log.edit("tax.py", "a > b", "a >= b")
    log.shell("pytest", "1 failed, 11 passed in 0.3s", exit_code=1)
    log.reply("One still fails.")
    log.wait(600)
    log.branch()
    return log


def test_a_branch_tells_what_it_inherited_and_counts_only_its_own(cli, branch):
    branch.prompt("And the cart?")
    branch.shell("pytest tests/test_cart.py", "3 passed in 0.1s", usage=(7, 3, 0))
    branch.reply("Fine.", usage=(5, 2, 0))
    report = cli.report(branch, "--no-llm").json
    facts = report["facts"]
    assert (facts["closingStatus"], facts["filesChanged"][0]["path"]) == ("failed", "tax.py")
    assert (facts["turns"], facts["toolCalls"], facts["tokens"]["input"]) == (1, 1, 12)
    assert (facts["idleMs"], report["meta"]["inheritedTurns"]) == (0, [1])
    prompts = [(s["text"], "inherited" in s) for s in report["steps"] if s["kind"] == "user"]
    assert prompts == [("Fix the tax", True), ("And the cart?", False)]
    for form in ("html", "md"):
        text = cli.report(branch, "--no-llm", "--format", form).text
        assert "Turn 1 (inherited)" in text
        assert "Turn 2 (inherited)" not in text
    assert "Fix the tax" in cli.report(branch, "--dry-run").text


def test_a_fresh_branch_has_a_report(cli, branch):
    facts = cli.report(branch, "--no-llm").json["facts"]
    assert (facts["closingStatus"], facts["turns"]) == ("failed", 0)


def test_a_branch_has_the_work_of_inherited_subagents_up_to_the_branching(cli):
    log = Log()
    log.prompt("Delegate")
    child = log.subagent("Tax")
    child.prompt("Fix the tax")
    child.edit("tax.py", "a", "b")
    child.reply("Done.")
    log.wait(60)
    log.branch()
    child.wait(120)
    child.prompt("The parent wants more")
    child.edit("later.py", "a", "b")
    files = cli.report(log, "--no-llm").json["facts"]["filesChanged"]
    assert [file["path"] for file in files] == ["tax.py"]


def test_a_forked_subagent_does_not_repeat_its_parent_and_still_learns_from_it(cli):
    parent = Log()
    parent.prompt("The parent's words")
    parent.shell("cat .env", NAMED)
    child = parent.subagent("Fork")
    child.events, child.turn = list(parent.events), parent.turn
    child.branch()
    child.prompt(f"Try {PASSWORD}")
    child.reply("It works.")
    assert cli.report(parent, "--no-llm").text.count("The parent's words") == 1
    alone = outputs(cli, child)
    assert "It works." in alone
    assert "The parent's words" not in alone
    assert PASSWORD not in alone


def test_a_subagents_own_report_hides_what_only_its_ancestors_name(cli):
    parent = Log()
    parent.prompt(f"The parent's words: {NAMED}")
    child = parent.subagent("Child", "child")
    child.prompt("Delegate")
    grandchild = child.subagent("Grandchild", "grandchild")
    grandchild.prompt(f"Log in with {PASSWORD}")
    parent.store(cli.home)
    text = outputs(cli, "grandchild")
    assert "Log in with [REDACTED:PASSWORD:1]" in text
    assert PASSWORD not in text
    assert "The parent's words" not in text


def orphan_result(log):
    log.event("tool/result", {"message": {"toolCallId": "lost", "content": text_blocks(NAMED)}})


@pytest.mark.parametrize(
    "name_it",
    [
        lambda log: (log.shell("cat .env", NAMED), log.branch()),
        lambda log: log.event("system/message", {"message": {"content": text_blocks(NAMED)}}),
        lambda log: log.event("agent/inbox/spliced", {"inserted": [text_blocks(NAMED)]}),
        lambda log: log.event("future/event", {"env": {"DB_PASSWORD": PASSWORD}}),
        lambda log: log.subagent("Child").event("goal/change", {"objective": NAMED}),
        lambda log: (log.title(NAMED), log.title("Renamed")),
        lambda log: log.command("trace-narrate", NAMED),
        orphan_result,
    ],
    ids=["branch", "system", "queue", "unknown", "subagent", "title", "command", "orphan"],
)
def test_a_secret_is_hidden_wherever_the_log_named_it(cli, name_it):
    log = Log()
    log.prompt("Connect")
    name_it(log)
    log.prompt(f"Try {PASSWORD} again")
    log.reply("It works.")
    text = outputs(cli, log)
    assert "Try [REDACTED:PASSWORD:1] again" in text
    assert PASSWORD not in text


def test_left_out_turns_show_through_neither_the_title_nor_a_compaction(cli):
    log = short_log("Plan the layoffs")
    log.title("About the layoffs")
    log.prompt("Fix the cart")
    log.compaction("The user planned layoffs.")
    log.reply("Fixed.")
    assert "layoffs" not in outputs(cli, log, "--turns", "2")
    assert cli.report(log, "--no-llm", "--turns", "1").json["meta"]["title"] == "About the layoffs"
    log.title("Cart and layoffs")
    assert "Cart" not in outputs(cli, log, "--turns", "1")


def test_our_own_runs_are_in_no_report(cli):
    log = short_log()
    log.command("trace-narrate", reply="Report written: earlier.html")
    log.command("compact", reply="Compacted everything")
    text = outputs(cli, log)
    assert "Compacted everything" in text
    assert "earlier.html" not in text


def test_repeated_event_numbers_get_a_notice(cli):
    run = cli.report(two_writers(), "--no-llm", "--format", "md")
    assert "repeats event numbers" in run.text
    assert "repeats event numbers" in run.err
    assert cli.report(two_writers(), "--no-llm").json["meta"]["renumbered"] is True


def test_a_term_that_matches_nothing_is_named_by_its_position_alone(cli):
    terms = ("--hide", "hello", "--hide", "Nebula", "--hide", "SAY")
    (cli.folder / "note.txt").write_text("Say hello.")
    for run in (cli.report(short_log(), "--no-llm", *terms), cli("redact", "note.txt", *terms)):
        assert "position 2 matches nothing" in run.err
        assert "Nebula" not in run.err
    assert not cli.report(short_log(), "--no-llm", "--hide", "hello").err
