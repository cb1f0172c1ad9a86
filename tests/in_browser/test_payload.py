"""The request inspector's action, panel and page."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from testbed.model_server import Reply
from testbed.request_logs import RequestLog

pytestmark = pytest.mark.browser

PASSWORD = "Hv5" + "m3Xe" * 3


@pytest.fixture
def english(dsh):
    dsh.change_settings("trace-payload", {"lang": "en"})
    yield
    dsh.change_settings("trace-payload", {"lang": None})


def test_the_action_opens_the_call_that_produced_its_reply(dsh, llm, ui, session, english):
    run = Reply(tool=("bash", {"command": "echo hi", "description": "Greet"}))
    llm.turns.extend([Reply("Busy.", status=503), run, Reply("It said hi.")])
    dsh.turn(session, f"Run it with DB_PASSWORD={PASSWORD}")
    dsh.turn(session, "Thanks.")
    actions = ui.page.get_by_role("button", name="Inspect the request")
    expect(actions).to_have_count(3)
    actions.nth(1).click()

    heading, response = ui.panel.locator("h2:visible"), ui.panel.locator(".response:visible")
    prompt = ui.panel.locator("summary:visible", has_text="Run it with")
    expect(heading).to_contain_text("Call 2.3")
    expect(response).to_have_text("It said hi.")
    expect(prompt).to_contain_text("[REDACTED:")

    ui.panel.get_by_role("radio").first.check()
    expect(response).to_contain_text("503")
    ui.panel.get_by_role("link", name="Show unredacted").click()
    expect(prompt).to_contain_text(PASSWORD)
    expect(heading).to_contain_text("Call 2.1")
    ui.panel.get_by_role("link", name="Previous turn").click()
    expect(response).to_have_text("Hello to you.")


def test_a_reload_hides_again_what_was_shown_unredacted(dsh, ui, session, english):
    dsh.turn(session, f"Run it with DB_PASSWORD={PASSWORD}")
    dsh.turn(session, "Thanks.")
    ui.run("/payload 2")
    prompt = ui.panel.locator("summary:visible", has_text="Run it with")
    ui.panel.get_by_role("link", name="Show unredacted").click()
    expect(prompt).to_contain_text(PASSWORD)
    ui.page.reload()
    expect(prompt).to_contain_text("[REDACTED:")
    expect(ui.panel.locator("h2:visible")).to_contain_text("Call 2.1")


def test_the_command_opens_the_panel_even_if_it_cannot_write(dsh, ui, session, english):
    (dsh.workspace / "taken").write_text("")
    card = ui.run("/payload 1.1 --output taken")
    expect(card).to_contain_text("cannot be written to taken")
    expect(ui.panel.locator("h2:visible")).to_contain_text("Call 1.1")


@pytest.fixture
def eventful():
    log = RequestLog()
    first = log.prompt("Build it.")
    results = [log.run(f"earlier {number}") for number in range(6)]
    log.prompt("Go on.")
    for number in range(11):
        results.append(log.run(f"step {number}"))
        if number == 2:
            log.failed_request()
            log.prune(results[-2], "pruned")
        elif number == 6:
            log.compact(first, results[3])
            log.configure([])
    log.reply("Done.")
    return log


def test_each_call_shows_exactly_the_messages_that_it_sent(browser, eventful):
    with browser.new_page() as page:
        page.set_content(eventful.page())
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        calls = [call for call in eventful.calls() if call.turn == 2]
        for call, radio in zip(calls, page.get_by_role("radio").all(), strict=True):
            radio.check()
            shown = page.locator(".about:visible").all_inner_texts()
            assert [int(text.rpartition("#")[2]) for text in shown] == [
                entry.seq for entry in call.entries()
            ]
            assert page.locator(".tool:visible").count() == len(call.tools)


@pytest.mark.parametrize(("scheme", "width"), [("light", 320), ("dark", 1200)])
def test_the_page_fits_and_is_accessible(browser, eventful, scheme, width):
    viewport = {"width": width, "height": 800}
    with browser.new_page(color_scheme=scheme, viewport=viewport) as page:
        page.set_content(eventful.page())
        page.locator("#c5").check()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert [each["id"] for each in Axe().run(page).response["violations"]] == []
