"""The narrator's badge, and the guard's words in the chat."""

import pytest
from playwright.sync_api import expect

from testbed.model_server import Reply

pytestmark = pytest.mark.browser


@pytest.fixture
def badge(dsh, ui):
    dsh.change_settings("trace-narrator", {"badge": True, "guard": True})
    yield ui.page.locator("[data-bridge=dsh-trace-narrator] .badge")
    dsh.change_settings("trace-narrator", {"badge": None, "guard": None})


def test_the_chat_shows_the_guards_words_and_the_badge_leads_on(dsh, llm, ui, session, badge):
    expect(badge).to_have_text("Nothing changed")
    llm.turns.extend([Reply("All tests pass."), Reply("Trust me, all tests pass.")])
    dsh.turn(session, "Fix the cart.")
    said = ui.page.get_by_role("note")
    expect(said).to_contain_text("Trace Narrator sent the agent back in this turn")
    expect(said).to_contain_text("nothing in the log shows that")

    expect(badge).to_have_text("Nothing changed · ⚠ 1")
    badge.click()
    expect(ui.cards.first).to_contain_text("⚠ The agent says")
    ui.cards.first.get_by_role("button", name="Write the report").click()
    ui.answer("Cancel")
    expect(ui.cards.nth(1)).to_contain_text("trace-narrate")
    assert llm.seen("plugin") == []
