"""The compass's badge, and its button for a hand-off."""

import json

import pytest
from playwright.sync_api import expect

from testbed.model_server import Reply
from tests.companions.compass.support import compaction_point, grow

pytestmark = pytest.mark.browser


@pytest.fixture
def badge(dsh, ui):
    dsh.change_settings("trace-compass", {"lang": "en", "badge": True})
    yield ui.page.locator("[data-bridge=dsh-trace-narrator] .badge")
    dsh.change_settings("trace-compass", {"lang": None, "badge": None})


def test_the_badge_follows_the_session_and_leads_to_a_hand_off(dsh, llm, ui, session, badge):
    grow(dsh, llm, session, 100_000)
    expect(badge).to_contain_text("Carry on")
    badge.click()
    expect(ui.cards.first).to_contain_text("Green")
    expect(ui.cards.first.get_by_role("button", name="hand-off")).to_have_count(0)

    grow(dsh, llm, session, int(compaction_point(dsh) * 0.605))
    expect(badge).to_contain_text("Time to switch")
    ui.composer.hover()
    badge.hover()
    expect(ui.page.get_by_role("tooltip")).to_contain_text("60% of the way to automatic compaction")
    badge.click()
    expect(ui.cards.nth(1)).to_contain_text("Start a new session at the next break")

    ui.cards.nth(1).get_by_role("button", name="hand-off").click()
    ui.answer("Cancel")
    expect(ui.cards.nth(2)).to_contain_text("trace-narrate")
    assert llm.seen("plugin") == []


def test_the_badge_counts_the_hand_off_that_the_button_wrote(dsh, llm, ui, session, badge):
    todos = [{"content": "Finish it", "status": "pending"}]
    llm.turns.append(Reply(tool=("todo_write", {"todos": todos})))
    grow(dsh, llm, session, int(compaction_point(dsh) * 0.605))
    expect(badge).to_contain_text("Hand off first")
    badge.click()
    lists = {key: [] for key in ("constraints", "decisions", "dead_ends", "next_steps")}
    queued, note = llm.respond, json.dumps({"goal": "Finish it.", "state": "Begun.", **lists})
    llm.respond = lambda request: Reply(note) if request.kind == "plugin" else queued(request)
    ui.cards.first.get_by_role("button", name="hand-off").click()
    ui.answer("Send")
    expect(badge).to_contain_text("Time to switch")
