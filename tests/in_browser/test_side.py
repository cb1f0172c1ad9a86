"""The side chat's panel."""

import re

import pytest
from playwright.sync_api import expect

from tests.companions.side.support import Model, context
from tests.support.browser import open_ui

pytestmark = pytest.mark.browser


@pytest.fixture
def model(dsh, llm, session):
    dsh.change_settings("trace-side", {"lang": "en"})
    model = Model(llm)
    yield model
    model.release.set()
    dsh.change_settings("trace-side", {"lang": None})


@pytest.fixture
def panel(ui):
    return ui.page.locator("[data-chat-panel]:visible")


def press(panel, name):
    panel.locator(".toolbar").get_by_role("button", name=name, exact=True).click()


def test_a_side_is_talked_to_brought_back_and_closed_in_the_panel(dsh, ui, session, model, panel):
    rows, chat = panel.locator(".chat-row"), panel.locator("[data-embedded-chat]")
    ui.run("/side HOLD on, what is <b>it</b>?")
    expect(rows).to_have_text("#1 HOLD on, what is <b>it</b>?Running")
    model.release.set()
    expect(rows).to_contain_text("Done")
    expect(chat).to_contain_text("Noted.")

    chat.get_by_role("textbox").click()
    ui.page.keyboard.type("ANSWER in the side.")
    ui.page.keyboard.press("Enter")
    assert "Say hello." not in context(model.asked("ANSWER in the side."))
    press(panel, "Bring back")
    expect(rows).to_contain_text("Brought back")
    expect(ui.cards.nth(1)).to_contain_text("The answer is 42.")

    press(panel, "Close")
    expect(rows).to_have_count(0)
    dsh.turn(session, "And now?")
    main = context(model.asked("And now?"))
    assert ("The answer is 42." in main, "ANSWER in the side." in main) == (True, False)


def test_where_dsh_cannot_embed_a_chat_the_side_opens_as_a_session(dsh, browser, model):
    def without_embedding(route):
        response = route.fetch()
        check = "function canEmbed(ctx, { SessionProvider }) {"
        route.fulfill(response=response, body=response.text().replace(check, f"{check} return"))

    dsh.turn(main := dsh.new_session(), "Main talk.")
    dsh.rpc("session/rename", request={"sessionId": main, "title": "No embedding"})
    with open_ui(dsh, browser) as ui:
        ui.page.route(re.compile("dsh-trace-narrator.*client"), without_embedding)
        ui.page.reload()
        ui.open_session("No embedding")
        ui.send("/side Apart from that?")
        expect(ui.page).to_have_title(re.compile("Apart from that"))
        expect(ui.page.locator("[data-embedded-chat]")).to_have_count(0)


def test_the_panel_shows_the_chosen_side_also_after_a_reload(ui, model, panel):
    rows, chat = panel.locator(".chat-row"), panel.locator("[data-embedded-chat]")
    ui.run("/side The first question.")
    expect(chat).to_contain_text("The first question.")
    press(panel, "New with context")
    expect(rows).to_have_count(2)
    expect(chat).to_contain_text("Hello to you.")

    rows.first.click()
    expect(chat).to_contain_text("The first question.")
    ui.page.reload()
    expect(rows).to_have_count(2)
    expect(chat).to_contain_text("The first question.")


def test_a_refused_message_can_be_copied_from_its_card(ui, model):
    ui.run("/side why is <b>/home/ada/app</b> slow --fork")
    expect(ui.cards.first).to_contain_text("Put --fork before the message")
    expect(ui.cards.first.get_by_text("/side why is <b>/home/ada/app</b> slow")).to_be_visible()
