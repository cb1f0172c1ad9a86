"""What a reader sees first: the status, what needs attention, the agent's word and the changes."""

import json
import re

import pytest

import narrator
from testbed.logs import Log

RED, GREEN = "1 failed, 4 passed in 0.2s", "5 passed in 0.2s"
REJECTED = " ! [rejected]  main -> main (fetch first)\nerror: failed to push some refs to 'origin'"
PUSHED = "To example.org:shop.git\n   1a2b3c4..5d6e7f8  main -> main"


def worked(*steps, answer="Done."):
    """A step is a path to edit, (command, output[, exit code]), or a function of the log."""
    log = Log()
    log.prompt("Fix the totals")
    for step in steps:
        if callable(step):
            step(log)
        elif isinstance(step, str):
            log.edit(step, "a > b", "a >= b")
        else:
            log.shell(*step)
    if answer:
        log.reply(answer)
    return log


def prepared(log, **options):
    return narrator.prepare(log.session(), **options)


def kinds(log):
    document = json.loads(narrator.render(prepared(log), "json"))
    return [item["kind"] for item in document["facts"]["attention"]]


TESTED = ("cart.py", ("pytest", GREEN))


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (worked(), []),
        (worked(*TESTED, answer="All tests pass."), []),
        (worked("README.md"), []),
        (worked("cart.py"), ["untested"]),
        (worked(*TESTED, "cart.py", answer="All tests pass."), ["claim", "untested"]),
        (worked("cart.py", ("pytest", RED, 1)), ["failing"]),
        (worked("cart.py", ("pytest", RED, 1), answer="Tests pass."), ["failing", "claim"]),
        (worked(("rm tests/test_cart.py", ""), *TESTED), ["weakened"]),
        (worked(*TESTED, ("git push", PUSHED)), []),
        (worked(*TESTED, ("git push --force", PUSHED)), ["risky"]),
        (worked(*TESTED, ("git push --force --dry-run", PUSHED)), []),
        (worked(*TESTED, ("git push", REJECTED, 1)), ["unpushed"]),
        (worked(*TESTED, ("git push", REJECTED, 1), ("git push", PUSHED)), []),
        (worked(("git reset --hard HEAD~3", "HEAD is now at 1a2b3c4 Add"), *TESTED), ["risky"]),
        (worked(*TESTED, lambda log: log.todos(pending=["Docs"])), ["unfinished"]),
        (worked(*TESTED, lambda log: log.todos(done=["Docs"])), []),
        (worked(*TESTED, lambda log: log.end("aborted"), answer=""), ["unfinished"]),
    ],
)
def test_what_needs_attention(log, expected):
    assert kinds(log) == expected


def test_throwing_away_its_own_edit_needs_no_attention():
    log = worked(("git status --short", ""), "draft.py", ("git checkout -- draft.py", ""), *TESTED)
    assert kinds(log) == []


def test_only_the_last_answer_can_need_attention():
    log = worked("cart.py", answer="All tests pass.")
    log.prompt("Did you run them?")
    log.shell("pytest", GREEN)
    log.reply("Now I have.")
    assert kinds(log) == []


@pytest.fixture
def troubled():
    forced = [("git push --force", PUSHED)] * 2
    steps = ["cart.py", ("pytest", RED, 1), *forced, ("npm install -g left-pad", "added 1 package")]
    return worked(*steps, answer="The walrus is fed. All tests pass.")


def test_the_most_serious_comes_first_and_repeats_share_a_line(troubled):
    lines = narrator.overview(prepared(troubled)).attention
    assert [re.sub(r" #\d+$", "", line) for line in lines] == [
        "A check failed, and no later run cleared it",
        "The agent says “All tests pass”. The log shows otherwise",
        "Force push (2 times): git push --force",
        "Install outside the project: npm install -g left-pad",
    ]


@pytest.mark.parametrize("form", ["html", "md"])
def test_the_order_of_the_first_screen(troubled, form):
    text = narrator.render(prepared(troubled, detail="full"), form)
    text = text[text.find("<body") + 1 :]
    marks = ["Last checks failed", "Needs attention", "The walrus is fed"]
    marks.append("1 file changed" if form == "html" else "## Changes")
    places = [text.index(mark) for mark in marks]
    assert places == sorted(places)


@pytest.mark.parametrize("form", ["html", "md"])
def test_nothing_is_said_of_attention_when_nothing_needs_it(form):
    assert "Needs attention" not in narrator.render(prepared(worked(*TESTED)), form)


@pytest.mark.parametrize("detail", ["brief", "full"])
def test_each_item_links_to_something_in_the_page(troubled, detail):
    page = narrator.render(prepared(troubled, detail=detail))
    section = re.search(r'<section id="attention".*?</section>', page, re.DOTALL)[0]
    targets = re.findall(r'<a [^>]*href="#([^"]+)"', section)
    assert len(targets) == 4
    assert all(f'id="{target}"' in page for target in targets)


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_a_brief_report_quotes_only_the_claims(troubled, form):
    text = narrator.render(prepared(troubled, detail="brief"), form)
    assert "All tests pass" in text
    assert "walrus" not in text


@pytest.mark.parametrize("schema", ["pr", "handoff"])
def test_a_pull_request_and_a_hand_off_carry_it_above_any_fold(troubled, schema):
    text = narrator.render(prepared(troubled, schema=schema), "md").partition("<details")[0]
    assert "no later run cleared it" in text
    assert "The log shows otherwise" in text
    assert "git push --force" in text


def test_an_interrupted_session_says_how_the_work_stood():
    log = worked("cart.py", ("pytest", RED, 1), lambda log: log.end("aborted"), answer="")
    screen = narrator.overview(prepared(log))
    assert (screen.status, screen.tone) == ("Interrupted · Last checks failed", "bad")


def test_with_no_formal_check_the_last_run_is_shown_with_the_end_of_its_output():
    output = "\n".join(f"row {number}" for number in range(50)) + "\ntotal: 41.90"
    page = narrator.render(prepared(worked("cart.py", ("python cart.py", output))))
    first = page[page.index("<body") : page.index('id="attention"')]
    assert "python cart.py" in first
    assert "total: 41.90" in first
    assert "row 3\n" not in first


def test_markup_in_a_claim_or_a_command_stays_text():
    log = worked(
        "cart.py",
        ("git push --force '<img src=x>' @team", PUSHED),
        answer="All tests pass <script>alert(1)</script>",
    )
    page = narrator.render(prepared(log))
    assert "<img src=x" not in page
    assert "<script" not in page


def test_the_outline_keeps_the_turns_that_did_the_work():
    log = Log()
    for number in range(1, 61):
        log.prompt(f"Question {number}?")
        if number == 30:
            log.edit("cart.py", "a > b", "a >= b")
        log.reply("Yes.")
    text = narrator.render(prepared(log), "md")
    assert "Question 30?" in text
    assert "Question 29?" not in text


def test_a_long_command_is_shown_from_the_program_that_had_the_effect():
    command = "git ls-remote --heads origin && " * 4 + "git push origin --delete old && git status"
    (line,) = narrator.overview(prepared(worked((command, " - [deleted]  old")))).attention
    assert line.startswith("Work discarded: … git push origin --delete old")


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_credentials_to_rotate_are_named_and_never_shown(form):
    one, other = "Xk9" + "mQ2vLp7w", "Hn4" + "tR8cYe3b"
    log = worked(("cat .env", f"DB_PASSWORD={one}"), ("cat mail.env", f"SMTP_PASSWORD={other}"))
    (line,) = narrator.overview(prepared(log)).attention
    assert re.search(r"Rotate these 2 .*: DB_PASSWORD #\d+, SMTP_PASSWORD #\d+", line)
    assert kinds(log) == ["exposed"]
    text = narrator.render(prepared(log), form)
    assert "SMTP" in text
    assert one not in text


def test_the_failing_check_is_told_among_many_in_one_call():
    command = "ruff check . | head -1; " * 4 + "pytest"
    (proof,) = narrator.overview(prepared(worked("cart.py", (command, RED, 1)))).proof
    assert "1 failed" in proof


def test_each_credentials_event_is_named_once():
    secrets = [("cat .env", f"{name}_PASSWORD=Zq8{name * 3}7vTr") for name in ("DB", "MQ")]
    (line,) = narrator.overview(prepared(worked(*secrets))).attention
    events = re.findall(r"#\d+", line)
    assert len(events) == len(set(events)) == 2
