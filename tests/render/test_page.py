"""The HTML report in Chromium."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from narrator import render
from narrator._report import SummaryStatus
from testbed import example
from testbed.logs import Log
from tests.render import samples
from tests.render.reports import report_of

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH, and CHROMIUM is unset")

UNFOLD = "document.querySelectorAll('details').forEach(details => details.open = true)"
WIDE_REPLY = f"|{'|'.join('abcdefghijklmnopqrstuvwxyz')}|\n{'|-' * 26}|\n\n```\n{'x' * 400}\n```"


def everywhere(text):
    return report_of(*samples.everywhere(text), schema={"type": "object"}, level="off")


REPORTS = {
    "example": lambda: report_of(example.SESSION, example.SUMMARY),
    "chinese": lambda: report_of(example.SESSION, example.SUMMARY_ZH, lang="zh-CN", full=False),
    "custom": lambda: report_of(example.SESSION, example.REVIEW, schema=samples.review_schema()),
    "subagents": lambda: report_of(
        samples.delegating_log()[0].session(),
        lang="ja",
        status=SummaryStatus.VALIDATION_FAILED,
        raw_output="{",
    ),
    "long and brief": lambda: report_of(samples.long_log(12).session(), full=False),
    "many citations": lambda: report_of(example.SESSION, {"summary": "Done" + "[#58]" * 30}),
    "hostile": lambda: everywhere(samples.HOSTILE),
    "unbroken": lambda: everywhere("W" * 300),
    "wide reply": lambda: everywhere(WIDE_REPLY),
}
each_report = pytest.mark.parametrize("name", REPORTS)
SUMMARY = ".story > :not(#answer, #net)"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if it loads anything or breaks its own policy."""
    pages, trouble = [], []

    def show(report, width=1280, **options):
        path = tmp_path / f"{len(pages)}.html"
        path.write_text(render(report, "html"), encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        pages.append(page)
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))
        page.on("console", lambda message: trouble.append(message.text))
        page.goto(path.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert trouble == []


def test_the_first_screen_tells_the_outcome_without_a_script(show):
    page = show(REPORTS["example"](), java_script_enabled=False)
    expect(page.locator("h1")).to_have_text(example.SUMMARY["title"])
    for words in ("Last checks passed", "Customers were charged", "1 todo", "Files changed"):
        expect(page.get_by_text(words).first).to_be_in_viewport()


def test_a_citation_leads_to_its_excerpt_in_one_click(show):
    page = show(report_of(example.SESSION, {"summary": "43 pass [#59]."}, full=False))
    page.locator(SUMMARY).locator("a.cite").click()
    expect(page.locator(":target").get_by_text("43 passed in 5.98s")).to_be_in_viewport()


def test_a_mark_in_the_picture_leads_to_its_step_unfolded(show):
    page = show(report_of(example.SESSION))
    page.locator(".lane.good a").first.click()
    expect(page.locator(":target pre")).to_be_visible()
    expect(page.locator(":target")).to_contain_text("43 passed in 5.98s")


def test_the_picture_marks_subagents_and_compactions(show):
    page = show(report_of(samples.delegating_log()[0].session()))
    for lane in ("Subagents", "Compactions", "Edits"):
        expect(page.get_by_role("group", name=lane).get_by_role("link").first).to_be_visible()


def test_failures_are_in_view_and_routine_output_unfolds_by_keyboard(show):
    timeline = show(report_of(example.SESSION)).locator("#timeline")
    assert "FAILED tests/test_retry.py::test_timeout_charges_once" in timeline.inner_text()
    output = timeline.get_by_text("All checks passed!")
    expect(output).to_be_hidden()
    timeline.locator("summary", has_text="ruff check").press("Enter")
    expect(output).to_be_visible()


def test_a_subagents_steps_are_indented_by_depth(show):
    timeline = show(report_of(samples.delegating_log()[0].session())).locator("#timeline")
    prompts = ("Have the work done.", "Edit b.py.", "Look at b.py.")
    own, child, grandchild = (timeline.get_by_text(p, exact=True).bounding_box() for p in prompts)
    assert own["x"] < child["x"] < grandchild["x"]


@pytest.mark.parametrize("name", [*REPORTS, "shed"])
def test_every_link_has_one_target_and_no_id_is_repeated(show, name):
    report = REPORTS.get(name, lambda: report_of(samples.long_log(1500).session()))()
    page = show(report)
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(node => node.id)")
    links = page.evaluate(
        "[...document.querySelectorAll('[href]')].map(a => a.getAttribute('href'))"
    )
    assert len(ids) == len(set(ids))
    assert {link for link in links if "://" not in link} <= {f"#{name}" for name in ids}


@each_report
def test_it_fits_a_phone_with_everything_unfolded(show, name):
    page = show(REPORTS[name](), width=375)
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@each_report
@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_axe_finds_nothing(show, name, scheme, width):
    page = show(REPORTS[name](), width, color_scheme=scheme)
    page.evaluate(UNFOLD)
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert results.violations_count == 0, results.generate_report()


def test_it_follows_dark_mode_but_prints_on_white(show):
    page = show(REPORTS["example"](), color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_markup_in_any_text_is_shown_as_text(show):
    page = show(REPORTS["hostile"]())
    expect(page.locator("script, img, #x, [onclick], [href^=javascript]")).to_have_count(0)
    expect(page.locator("h1")).to_contain_text("</details><b id=x>")
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'")


def test_the_assistants_markdown_is_rendered_with_safe_links_only(show):
    log = Log()
    log.prompt("Explain.")
    log.reply(
        "# Plan\n**Bold** [web](https://example.org) [local](file:///etc/hosts) [inner](#changes)"
        " [run](javascript:go()) <i>raw</i>\n\n| a |\n| -: |\n| b |"
    )
    reply = show(report_of(log.session())).locator("#answer .reply")
    expect(reply.locator("strong")).to_have_text("Bold")
    expect(reply.locator("td")).to_have_text("b")
    expect(reply.locator("a")).to_have_text(["web"])
    expect(reply.locator("h1, i")).to_have_count(0)


def test_the_models_text_has_code_but_never_a_link(show):
    summary = {"summary": "See `a<b` at [this](https://example.org) or <https://example.org>."}
    story = show(report_of(example.SESSION, summary)).locator(SUMMARY)
    expect(story.locator("code")).to_have_text("a<b")
    expect(story.locator("a")).to_have_count(0)


def test_the_first_and_last_of_20000_messages_are_shown(show):
    log = Log()
    log.prompt("甲")
    for _ in range(19_998):
        log.message("x")
    log.message("乙")
    prompts = show(report_of(log.session())).locator("#timeline .prompt p")
    assert prompts.count() == 20_000
    assert (prompts.first.inner_text(), prompts.last.inner_text()) == ("甲", "乙")
    assert prompts.last.is_visible()


@pytest.mark.parametrize("lang", ["en", "zh-CN"])
def test_a_long_command_leaves_its_result_readable_on_a_phone(show, lang):
    log = Log()
    log.prompt("Test")
    files = " ".join(f"tests/integration/test_checkout_{n}.py" for n in range(6))
    log.shell(f"python -m pytest {files}", "2 failed in 0.3s", exit_code=1)
    log.reply("Two fail.")
    page = show(report_of(log.session(), lang=lang), width=375)
    box = page.locator(".proof em").bounding_box()
    assert box["width"] > 1.5 * box["height"]
