"""Badges, panels, actions and notices, in dsh's own page."""

import re
import select
import socket

import pytest
from playwright.sync_api import expect

from testbed.answers import summary_reply
from testbed.model_server import Reply

pytestmark = pytest.mark.browser


@pytest.fixture
def change(dsh):
    """Turns the pantry on, and changes its settings."""
    changed = {}

    def change(**values):
        changed.update(values)
        dsh.change_settings("pantry", values)

    change(enabled=True)
    yield change
    dsh.change_settings("pantry", dict.fromkeys(changed))


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def test_a_badge_follows_turns_and_settings_explains_itself_and_runs_its_command(
    dsh, ui, session, change
):
    badge, tip = ui.page.locator("[data-bridge=kitchen] .badge"), ui.page.get_by_role("tooltip")
    change(badge=True)
    expect(badge).to_have_text("1 jars")
    dsh.turn(session, "Again.")
    expect(badge).to_have_text("2 jars")
    change(unit="<i>tins</i>")
    expect(badge).to_have_text("2 <i>tins</i>")

    badge.hover()
    expect(tip).to_have_text("One a <b>turn</b>. Click.")
    expect(tip).to_be_in_viewport(ratio=1)
    ui.page.keyboard.press("Escape")
    expect(tip).to_have_count(0)
    badge.focus()
    expect(tip).to_be_visible()
    ui.page.keyboard.press("Enter")
    expect(ui.cards).to_contain_text("Hello, jar!")

    change(broken=True)
    expect(badge).to_have_text("Pantry: unavailable")
    expect(badge).to_have_accessible_description("The <b>door</b> is stuck.")
    change(badge=False)
    expect(badge).to_have_count(0)


def test_a_hidden_tab_and_a_crowded_page_hold_no_request_and_still_catch_up(ui, session, change):
    badge = ui.page.locator("[data-bridge=kitchen] .badge")
    held = "globalThis[Symbol.for('dsh-bridge.held-requests')]"
    hide = """value => {
        Object.defineProperty(document, 'hidden', { value, configurable: true })
        document.dispatchEvent(new Event('visibilitychange'))
    }"""
    assert ui.page.evaluate(f"{held}.size") > 0
    try:
        ui.page.evaluate(hide, True)
        ui.page.wait_for_function(f"{held}.size === 0")
        change(badge=True)
        ui.page.evaluate(f"void {held}.add(1).add(2).add(3)")
        ui.page.evaluate(hide, False)
        expect(badge).to_have_text("1 jars")
        change(unit="tins")
        expect(badge).to_have_text("1 tins")
        assert ui.page.evaluate(f"{held}.size") == 3
    finally:
        ui.page.evaluate(f"{held}.clear()")
        ui.page.evaluate(hide, False)


def test_a_card_opens_its_panel_once_and_its_buttons_work_after_a_reload(ui, session, change):
    card = ui.run("/stock low")
    expect(ui.panel.locator("h1")).to_have_text("shelf=low")
    ui.close_tab("Shelves")

    ui.page.reload()
    button(card, "Greet <b>Ada</b>").click()
    expect(ui.cards.nth(1)).to_contain_text("Hello, Ada!")
    expect(ui.page.locator("[data-bridge] iframe")).to_have_count(0)
    button(card, "Vanish").click()
    expect(card.get_by_role("alert")).to_contain_text("no command /vanish")
    button(card, "Shelves").click()
    expect(ui.panel.locator("h1")).to_have_text("shelf=low")


def test_the_action_under_a_reply_opens_the_page_and_goes_with_the_plugin(dsh, ui, session, change):
    events = dsh.turn(session, "Again.")
    reply = next(e for e in events if e["type"] == "assistant/message")["data"]["message"]["id"]
    actions = button(ui.page, "Show the shelves")
    expect(actions).to_have_count(2)
    actions.last.click()
    expect(ui.panel.locator("h1")).to_have_text(f"messageId={reply}")
    change(enabled=False)
    expect(actions).to_have_count(0)


def test_a_page_runs_no_script_and_reaches_no_server(ui, session, change):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        ui.run(f"/stock {address}")
        expect(ui.panel.locator("h1")).to_have_text(f"shelf={address}")  # its script removes this
        ui.panel.get_by_text("Away").dispatch_event("click")
        ui.panel.get_by_role("link", name="Jam").click()
        expect(ui.panel.locator("#jam")).to_be_in_viewport()
        assert select.select([server], [], [], 0.3)[0] == []


def test_a_page_follows_its_own_links_and_survives_a_reload(ui, session, change):
    ui.run("/stock low")
    for _ in range(2):  # the second time, the address does not change
        ui.panel.get_by_role("link", name="Jam").click()
        expect(ui.panel.locator("#jam:target")).to_be_in_viewport()

    ui.panel.get_by_text("Top").click()
    expect(ui.panel.locator("h1")).to_have_text("shelf=top & back")
    expect(ui.panel.locator("#jam")).to_be_in_viewport()
    ui.page.reload()
    expect(ui.panel.locator("h1")).to_have_text("shelf=top & back")


def test_a_page_says_that_it_loads_or_why_it_failed_and_can_be_tried_again(ui, session, change):
    panel = ui.page.locator("[data-bridge] .panel")
    change(broken=True)
    ui.run("/stock low")
    expect(panel.get_by_role("alert")).to_have_text("The <b>door</b> is stuck.")
    change(broken=False)
    button(panel, "Try again").click()

    ui.panel.get_by_text("Endless").click()
    expect(panel.get_by_role("status")).to_have_text("Loading")
    ui.panel.get_by_text("Top").click()
    expect(ui.panel.locator("h1")).to_have_text("shelf=top & back")
    expect(panel.get_by_role("status")).to_have_count(0)


def test_a_page_is_dark_when_only_dsh_is(dsh, ui, session, change):
    ui.run("/stock low")
    heading = ui.panel.locator("h1")
    expect(heading).to_have_css("color", "rgb(0, 0, 0)")
    try:
        dsh.change_settings("ui-theme", {"preference": "dark"})
        expect(heading).to_have_css("color", "rgb(255, 200, 0)")
        expect(ui.panel.locator("summary")).to_have_css("color", "rgb(255, 255, 255)")
    finally:
        dsh.change_settings("ui-theme", {"preference": None})
    expect(heading).to_have_css("color", "rgb(0, 0, 0)")


def test_a_held_compaction_is_told_until_it_is_dismissed(dsh, llm, ui, session, change):
    notice = ui.page.locator("[data-bridge] .notice")
    llm.respond = lambda _: Reply("In short.")
    for _ in range(3):
        dsh.turn(session, "A long story. " * 500)
    change(broken=True)
    dsh.command(session, "/compact")
    expect(notice).to_contain_text(re.compile("not compacted.*Pantry.*<b>door</b>"))
    button(notice, "Dismiss").click()
    expect(notice).to_have_count(0)


def test_a_citation_in_an_open_report_jumps_to_its_event(dsh, llm, ui, session):
    reply = next(e for e in dsh.turn(session, "Again.") if e["type"] == "assistant/message")
    llm.plugin.append(summary_reply(title="Said hello", summary=f"It replied. [#{reply['seq']}]"))
    card = ui.run("/trace-narrate --yes")
    button(card, "Open").click()
    expect(ui.panel.locator("h1")).to_have_text("Said hello")
    ui.page.reload()

    citation = ui.panel.locator("a.cite:visible").first
    event = ui.panel.locator(citation.get_attribute("href"))
    expect(event).not_to_be_in_viewport()
    citation.click()
    expect(event).to_be_in_viewport()
    ui.page.evaluate("history.back()")
    expect(citation).to_be_in_viewport()


def test_a_report_that_was_changed_is_not_opened(dsh, ui, session):
    card = ui.run("/trace-narrate --no-llm --output changed")
    button(card, "Open").wait_for()
    next((dsh.workspace / "changed").glob("*.html")).write_text("<h1>Something else</h1>")
    button(card, "Open").click()
    expect(ui.page.locator(".panel [role=alert]")).to_contain_text("changed, moved or deleted")
