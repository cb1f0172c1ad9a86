"""The review before sending, in its panel."""

import json

import pytest
from playwright.sync_api import expect

from dsh_bridge.home import saved_setting
from testbed.answers import summary_reply

pytestmark = pytest.mark.browser

HOST, PASSWORD = "billing.globex.net", "Hv5" + "m3Xe" * 3
PROMPT = f"Point <b>it</b> at {HOST} for Initech, as Initech asks. DB_PASSWORD={PASSWORD} bluebird"


@pytest.fixture
def tidy(dsh, ui):
    yield
    dsh.change_settings("trace-narrator", {"hideTerms": None})
    ui.close_tab("Review before sending")


def test_what_is_ticked_is_hidden_and_what_is_shown_is_sent(dsh, llm, ui, session, tidy):
    dsh.turn(session, PROMPT)
    llm.plugin.append(summary_reply(title="Pointed it"))
    card = ui.run("/trace-narrate")
    ui.answer("Review first")

    text, host = ui.panel.locator("pre"), ui.panel.get_by_role("checkbox", name=HOST).first
    expect(text).to_contain_text(f"Point <b>it</b> at {HOST}")
    expect(ui.panel.locator("main")).to_contain_text("Credentials among them: DB_PASSWORD")
    expect(ui.panel.locator("main")).not_to_contain_text(PASSWORD)
    host.click()
    expect(host).to_be_checked()
    expect(text).not_to_contain_text(HOST)
    ui.panel.get_by_role("link", name="Always hide").click()
    expect(ui.panel.get_by_role("status")).to_contain_text("saved")
    assert saved_setting(dsh.home, "trace-narrator", "hideTerms") == [HOST]

    ui.question.get_by_role("textbox").fill("bluebird")
    ui.question.get_by_role("button", name="Submit").click()
    expect(ui.panel.get_by_role("checkbox", name="bluebird your word")).to_be_checked()
    shown = text.text_content()
    assert llm.seen("plugin") == []
    ui.answer("Send")

    expect(card.get_by_role("heading")).to_have_text("Pointed it")
    (request,) = llm.seen("plugin")
    (block,) = request.body["messages"][-1]["content"]
    assert shown.endswith(f"----- user -----\n{block['text']}\n")
    report = max((dsh.workspace / "trace-narrate").glob(f"trace-{session[8:16]}*")).read_text()
    for sent in (request.text, report):
        assert [word in sent for word in (HOST, "bluebird", "Initech")] == [False, False, True]
    audit = json.loads((dsh.home / "trace-narrator/audit.jsonl").read_text().splitlines()[-1])
    assert ("TERM", 2) in [(each["id"], each["count"]) for each in audit["detectors"]]
    assert "globex" not in ui.page.evaluate("JSON.stringify(localStorage)")

    host.click()
    expect(ui.panel.locator("main")).to_contain_text("This review has ended")


def test_it_opens_in_a_session_without_a_chat_and_cancel_sends_nothing(dsh, llm, ui, session, tidy):
    dsh.turn(session, PROMPT)
    ui.page.get_by_role("button", name="New Session").last.click()
    ui.page.locator("[data-chat-flow-kind]").first.wait_for(state="detached")
    ui.send(f"/trace-narrate {session} --review")
    expect(ui.panel.locator("pre")).to_contain_text(HOST)
    ui.answer("Cancel")
    expect(ui.cards.last).to_contain_text("Nothing was sent")
    assert llm.seen("plugin") == []
