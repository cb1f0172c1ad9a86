"""A command's card, in dsh's own page."""

import re
import threading

import pytest
from playwright.sync_api import expect

from testbed.answers import summary_reply
from testbed.model_server import Reply
from tests.in_browser.plugins.greeter import SMILES

pytestmark = pytest.mark.browser

MARKUP = "<img src=/seen> ![a](/seen) [b](https://127.0.0.1:1/)"


def ended(card, state):
    expect(card).to_have_attribute("data-state", state)
    return card


def press(card, label):
    card.get_by_role("button", name=label).click()


def report_of(dsh, card):
    return dsh.workspace / re.search(r"written: (.+?) \(\d+ KB", card.inner_text())[1]


def download(ui, card):
    with ui.page.expect_download() as started:
        press(card, "Download")
    return started.value


def open_blank_session(ui):
    ui.page.get_by_role("button", name="New Session").last.click()
    ui.page.locator("[data-chat-flow-kind]").first.wait_for(state="detached")


def model_call(ui, llm):
    for _ in range(600):
        if llm.seen("plugin"):
            return llm.seen("plugin")[0]
        ui.page.wait_for_timeout(50)
    pytest.fail("the model was not called")


def test_a_run_asks_shows_its_stage_and_ends_in_a_report_that_opens(dsh, llm, ui, session):
    reply = summary_reply(title="Said hello")
    reply.delay = 1.5
    llm.plugin.append(reply)

    card = ui.run("/trace-narrate")
    expect(card).to_contain_text("Waiting for your answer")
    ui.answer("Send")
    expect(card).to_contain_text("The model is writing the summary")

    expect(ended(card, "done").get_by_role("heading")).to_have_text("Said hello")
    expect(card.locator(".outcome")).to_have_text("Nothing changed")
    expect(card.locator("p.warning")).to_contain_text("flagged")
    expect(card.get_by_role("button", name="Cancel")).to_have_count(0)
    expect(card).to_be_in_viewport(ratio=1)
    press(card, "Open")
    expect(ui.page.frame_locator("iframe:visible").locator("h1")).to_have_text("Said hello")


@pytest.mark.parametrize(
    ("flags", "shows"),
    [
        ('--format md --output "我的 报告#1 100%"', "Files changed"),
        ("--format json --output ../outside", '"redactLevel"'),
    ],
    ids=["markdown in an odd folder", "json outside the workspace"],
)
def test_any_report_opens_and_downloads(dsh, ui, session, flags, shows):
    dsh.command(session, "/permission danger-full-access")
    card = ended(ui.run(f"/trace-narrate --no-llm {flags}"), "done")
    report = report_of(dsh, card)

    saved = download(ui, card)
    assert saved.suggested_filename == report.name
    assert saved.path().read_bytes() == report.read_bytes()
    press(card, "Open")
    expect(ui.page.get_by_text(shows).first).to_be_visible()


def test_a_plugin_can_offer_a_large_file_that_it_wrote_and_no_other(dsh, ui, session):
    card = ended(ui.run("/offer smiles.txt"), "done")
    assert download(ui, card).path().read_bytes() == SMILES.encode()

    (dsh.workspace / "diary.txt").write_text("Private")
    card = ended(ui.run("/offer diary.txt"), "failed")
    expect(card.get_by_role("button")).to_have_count(0)


def test_a_report_that_was_changed_is_not_downloaded_and_the_card_says_why(dsh, ui, session):
    card = ended(ui.run("/trace-narrate --no-llm"), "done")
    report_of(dsh, card).write_text("Something else")
    press(card, "Download")
    expect(card.get_by_role("alert")).to_contain_text("changed, moved or deleted")


def test_all_options_of_the_longest_question_are_in_view_and_it_holds_no_link(
    dsh, llm, ui, session
):
    secrets = [
        "sk-ant-api03-" + "Qm7xT2vLp9Rk4Wd8" * 5,
        "ghp_" + "Xk29fLq8Zt4Bv7Nw3Rc6" + "Hy5Md1Js0Pa8Ue2G",
        "password=" + "Tr0ub4dor-x91",
        "ann.lee@corp-mail.net, 10.2.3.4, 93.184.216.34, /home/annlee/x, phone 13812345678",
    ]
    dsh.turn(session, " ".join([*secrets, MARKUP]))
    card = ui.run("/trace-narrate --upload https://127.0.0.1:1/reports")

    for option in ("Send", "Cancel", "Review first"):
        expect(ui.question.get_by_role("radio", name=option)).to_be_in_viewport(ratio=1)
    expect(ui.question).to_contain_text("uploaded to https://127.0.0.1:1")
    expect(ui.question.locator("a, img")).to_have_count(0)
    ui.answer("Cancel")
    expect(ended(card, "cancelled")).to_contain_text("Nothing was sent")
    assert llm.seen("plugin") == []


def test_cancel_hangs_up_on_the_model(llm, ui, session):
    llm.plugin.append(Reply(endless=True))
    card = ui.run("/trace-narrate --yes")
    request = model_call(ui, llm)
    assert not request.hung_up.is_set()
    press(card, "Cancel")
    assert request.hung_up.wait(30)
    expect(ended(card, "cancelled")).to_contain_text("[exit 4]")
    expect(card).to_contain_text("had already been sent to deepseek")
    expect(card).not_to_contain_text("Nothing")


def test_cancel_withdraws_the_question(llm, ui, session):
    card = ui.run("/trace-narrate")
    ui.question.wait_for()
    press(card, "Cancel")
    expect(ended(card, "cancelled")).to_contain_text("Nothing was sent")
    expect(ui.question).to_have_count(0)
    assert llm.seen("plugin") == []


def test_cancel_works_while_python_is_being_set_up(ui, session):
    card = ui.run("/unbuilt")
    expect(card).to_contain_text("Setting up Python")
    press(card, "Cancel")
    expect(ended(card, "cancelled")).to_contain_text("Nothing was sent")


def test_progress_with_a_total_is_a_bar_and_any_plugin_can_be_cancelled(ui, session):
    card = ui.run("/count")
    expect(card.get_by_role("progressbar", name="Counting sheep")).to_have_js_property(
        "position", 0.4
    )
    press(card, "Cancel")
    ended(card, "cancelled")


def test_a_reload_stops_the_run_and_the_card_says_so(llm, ui, session):
    llm.plugin.append(Reply(endless=True))
    card = ui.run("/trace-narrate --yes")
    request = model_call(ui, llm)
    ui.page.reload()
    assert request.hung_up.wait(30)
    expect(ended(card, "interrupted")).to_contain_text("reloaded")
    expect(card).to_contain_text("had already been sent")


def test_cards_are_right_after_a_reload_and_after_dsh_is_killed(dsh, llm, ui, session, restart):
    finished = ended(ui.run("/trace-narrate --no-llm"), "done")
    text = finished.inner_text()
    ui.page.reload()
    assert ended(finished, "done").inner_text() == text

    running = ui.run("/count")
    expect(running).to_contain_text("Counting sheep")
    dsh.turn(session, "Carry on.")  # by whose end dsh has written the command's start to its log
    restart(kill=True)

    assert ended(finished, "done").inner_text() == text
    assert download(ui, finished).path().read_bytes() == report_of(dsh, finished).read_bytes()
    expect(ended(running, "interrupted")).to_contain_text("dsh stopped")


def test_a_fork_shows_the_cards_that_it_inherits(dsh, ui, session):
    ended(ui.run("/trace-narrate --no-llm"), "done")
    dsh.turn(session, "Carry on.")
    fork = dsh.rpc("session/fork", request={"sessionId": session})["sessionId"]
    dsh.rpc("session/rename", request={"sessionId": fork, "title": "The fork"})
    ui.open_session("The fork")
    ui.page.reload()
    expect(ended(ui.cards, "done").get_by_role("button", name="Open")).to_be_visible()


def test_a_card_whose_host_half_does_not_answer_shows_the_reply(ui, session):
    with ui.page.route("**/api/dsh-trace-narrator/card?*", lambda route: route.abort()):
        card = ended(ui.run("/trace-narrate --no-llm"), "done")
        expect(card).to_contain_text("Report written: trace-narrate/")


def test_a_card_that_cannot_be_drawn_shows_the_reply_and_the_page_lives_on(shared_ui, session):
    ui, damaged = shared_ui, {"phase": "done", "result": {"lines": 1}}
    with ui.page.route("**/api/kitchen/card?*", lambda route: route.fulfill(json=damaged)):
        ui.send("/greet Ada")
        expect(ui.page.locator("[data-bridge] > pre")).to_have_text("Hello, Ada!")
    expect(ended(ui.run("/greet Bo"), "done")).to_contain_text("Hello, Bo!")


def test_an_error_is_shown_whole_and_help_keeps_its_columns(ui, session):
    error = ended(ui.run("/trace-narrate --shema pr"), "failed")
    expect(error.get_by_text("Did you mean --schema?")).to_be_visible()
    expect(error).to_contain_text("[exit 2]")
    usage = ended(ui.run("/trace-narrate --help"), "done")
    assert re.search(r"\n  --output DIR {2,}the folder", usage.locator("pre").inner_text())


def test_what_a_plugin_says_stays_text(ui, session):
    for line, state in ((f"/greet {MARKUP}", "done"), (f"/echo-card {MARKUP}", "failed")):
        card = ended(ui.run(line), state)
        expect(card).to_contain_text(MARKUP)
        expect(card.locator("a, img")).to_have_count(0)


def test_a_session_without_turns_shows_the_card_above_the_composer(ui, session):
    open_blank_session(ui)
    card = ended(ui.run("/trace-narrate --no-llm"), "failed")
    expect(card).to_contain_text("no turns yet")
    expect(ui.page.get_by_text("dsh shows no chat")).to_be_visible()
    press(card, "Dismiss")
    expect(ui.cards).to_have_count(0)

    card = ended(ui.run(f"/trace-narrate {session} --no-llm"), "done")
    expect(card.get_by_role("button", name="Open")).to_be_visible()
    press(card, "Dismiss")

    ui.send(f"/trace-narrate {session}")
    ui.answer("Cancel")
    press(ended(ui.cards, "cancelled"), "Dismiss")

    card = ui.run("/count")
    expect(card).to_contain_text("Counting sheep")
    press(card, "Cancel")
    press(ended(card, "cancelled"), "Dismiss")


@pytest.mark.parametrize("gap", [2, 8])
def test_a_reply_wraps_whatever_spaces_it_has(ui, session, gap):
    card = ended(ui.run(f"/recite {gap}"), "done")
    text = card.get_by_text("The end")
    assert text.evaluate("text => text.scrollWidth <= text.clientWidth")


def test_a_long_card_in_a_blank_session_scrolls_and_stays_until_it_is_dismissed(ui, session):
    open_blank_session(ui)
    card = ended(ui.run("/recite 1"), "done")
    ui.page.reload()
    for part in (ended(card, "done"), card.get_by_text("The start"), ui.composer):
        expect(part).to_be_in_viewport(ratio=0.99)
    card.hover()
    ui.page.mouse.wheel(0, 10_000)
    expect(card.get_by_text("The start")).not_to_be_in_viewport()
    expect(card.get_by_role("button", name="Dismiss")).to_be_in_viewport()

    press(card, "Dismiss")
    ui.page.reload()
    ui.composer.wait_for()
    ui.page.wait_for_timeout(500)
    expect(ui.cards).to_have_count(0)


@pytest.mark.parametrize("stopped", [False, True], ids=["finished", "stopped"])
def test_a_card_from_the_middle_of_a_turn_stays_in_sight(dsh, llm, ui, session, stopped):
    step = Reply("One more step.", tool=("bash", {"command": "true", "description": "Step"}))
    go_on = threading.Semaphore(0)
    replies = iter([step, step, Reply("All done.")])
    llm.respond = lambda request: go_on.acquire(timeout=30) and next(replies)
    go_on.release()
    ui.send("Work.")
    expect(ui.page.get_by_text("One more step.")).to_have_count(1)

    card = ended(ui.run("/trace-narrate --no-llm"), "done")
    expect(card).to_contain_text("still running")
    expect(card.locator(".outcome")).to_have_text("Nothing changed")
    go_on.release()
    expect(ui.page.get_by_text("One more step.")).to_have_count(2)
    expect(card).to_be_in_viewport(ratio=0.99)

    if stopped:
        dsh.rpc("session/cancel", request={"sessionId": session})
    go_on.release()
    for _ in range(2):
        expect(ui.page.locator("[data-turn-tail] .card")).to_be_in_viewport(ratio=0.99)
        expect(ui.cards).to_have_count(1)
        ui.page.reload()
