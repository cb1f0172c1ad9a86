"""The settings form, in dsh's own page."""

import shutil

import pytest
from playwright.sync_api import expect

from narrator._app.flags import SETTINGS
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.browser


def leaves(schema, prefix=""):
    for name, field in schema["properties"].items():
        if field["type"] == "object":
            yield from leaves(field, f"{prefix}{name}.")
        else:
            yield prefix + name, field


FIELDS = dict(leaves(SETTINGS))


@pytest.fixture
def form(dsh, ui):
    ui.open_plugin("Trace Narrator")
    yield ui.page.locator("[data-bridge] form")
    dsh.change_settings("trace-narrator", {**dict.fromkeys(FIELDS), "lang": "en"})


def stored(dsh, row="trace-narrator"):
    rows = dsh.rpc("settings/describe")["namespaces"]
    return next(found["value"] for found in rows if found["ns"] == row)


def enter(ui, setting, text):
    ui.control(setting).fill(text)
    ui.control(setting).blur()


def saved(ui, setting):
    expect(ui.field(setting).get_by_role("status")).to_have_text("Saved")


def test_every_setting_has_a_control_of_its_kind_with_its_label_and_help(ui, form):
    expect(form.locator("[name]")).to_have_count(len(FIELDS))
    for name, field in FIELDS.items():
        role = (
            "combobox" if "enum" in field else "switch" if field["type"] == "boolean" else "textbox"
        )
        expect(ui.control(name)).to_have_role(role)
        expect(ui.control(name)).to_have_accessible_name(field["title"])
        expect(ui.field(name)).to_contain_text(field["description"])
    expect(form.get_by_role("group", name="Audit log").locator("[name]")).to_have_count(4)


def test_edits_of_every_kind_apply_to_the_next_command_and_survive_a_restart(
    dsh, ui, session, form, restart
):
    ui.control("format").select_option(label="Markdown")
    saved(ui, "format")
    ui.control("confirmBeforeSend").uncheck()
    saved(ui, "confirmBeforeSend")
    typed = {"outputDir": " my notes ", "audit.keep": "０", "hideTerms": "hello\n\n 蓝鸟 \n"}
    for setting, text in typed.items():
        enter(ui, setting, text)
        saved(ui, setting)

    reply = dsh.command(session, "/trace-narrate --no-llm")["text"]
    assert reply.startswith("Report written: my notes/")
    assert "hello" not in next((dsh.workspace / "my notes").glob("*.md")).read_text()

    restart()
    values = stored(dsh)
    assert (values["hideTerms"], values["audit"]["keep"]) == (["hello", "蓝鸟"], 0)
    ui.open_plugin("Trace Narrator")
    expect(ui.control("format")).to_have_value("md")
    expect(ui.control("confirmBeforeSend")).not_to_be_checked()
    expect(ui.control("hideTerms")).to_have_value("hello\n蓝鸟")


@pytest.mark.parametrize(
    ("setting", "text", "says"),
    [
        ("tokenBudget", "2999", "from 3000 to 100000"),
        ("maxCalls", "65", "from 1 to 64"),
        ("maxCalls", "2.5", "whole number"),
        ("audit.keep", "", "whole number"),
        ("outputDir", "  ", "cannot be empty"),
        ("upload.endpoint", "http://127.0.0.1:1/", "https://"),
        ("upload.authEnv", "not-a-name", "variable's name"),
        ("schema", "sumary", "Did you mean summary?"),
        ("schema", "http://127.0.0.1:1/s.json", "must be HTTPS"),
        ("outputDir", "-", "Name a folder"),
        ("upload.endpoint", "https:///", "must be an HTTPS address"),
    ],
)
def test_a_bad_value_is_refused_beside_its_field(dsh, ui, form, setting, text, says):
    before = stored(dsh)
    ui.control(setting).fill(text)
    ui.control(setting).press("Enter")
    expect(ui.field(setting).get_by_role("alert")).to_contain_text(says)
    expect(ui.control(setting)).to_have_attribute("aria-invalid", "true")
    expect(ui.control(setting)).to_have_value(text)

    enter(ui, "maxTokens", "8192")  # writes are in order, so the bad one would be there by now
    saved(ui, "maxTokens")
    assert stored(dsh) == {**before, "maxTokens": 8192}


def test_a_saved_value_that_a_run_would_refuse_is_marked_until_it_is_right(dsh, ui, form, tmp_path):
    dsh.change_settings("trace-narrator", {"schema": "mine"})
    expect(ui.field("schema").get_by_role("alert")).to_contain_text("There is no schema mine")
    shutil.copy(REPOSITORY / "examples" / "custom-schema.json", tmp_path / "mine.json")
    enter(ui, "schemaDir", str(tmp_path))
    saved(ui, "schemaDir")
    enter(ui, "schema", "Mine")
    saved(ui, "schema")
    expect(form.get_by_role("alert")).to_have_count(0)


def test_a_slow_check_does_not_save_over_a_later_edit(dsh, ui, form):
    held = []
    with ui.page.route("**/check?*", held.append, times=1):
        enter(ui, "schema", "debug")
        expect(ui.field("schema").get_by_role("status")).to_have_text("Checking")
        enter(ui, "schema", "pr")
        saved(ui, "schema")
        with ui.page.expect_response("**/check?*"):
            held[0].fulfill(json={"value": None})
    enter(ui, "maxTokens", "8192")
    saved(ui, "maxTokens")
    assert stored(dsh)["schema"] == "pr"


@pytest.mark.parametrize("row", ["pythonless", "unbuilt"])
def test_without_python_a_value_is_saved_and_said_to_be_unchecked(dsh, ui, row):
    ui.open_plugin(row)
    enter(ui, "word", "anything")
    expect(ui.field("word").get_by_role("status")).to_contain_text("Saved, but not checked")
    assert stored(dsh, row) == {"word": "anything"}


def test_enter_saves_a_list_and_leaves_the_new_line_open(dsh, ui, form):
    ui.control("hideTerms").press_sequentially("Orion\n")
    saved(ui, "hideTerms")
    assert stored(dsh)["hideTerms"] == ["Orion"]
    ui.page.keyboard.type("Vega")
    expect(ui.control("hideTerms")).to_have_value("Orion\nVega")

    ui.page.reload()  # with the cursor still in the field
    ui.composer.or_(form).first.wait_for()
    assert stored(dsh)["hideTerms"] == ["Orion", "Vega"]
    ui.open_plugin("Trace Narrator")
    expect(ui.control("hideTerms")).to_have_value("Orion\nVega")


def test_a_list_that_was_not_saved_is_kept_over_a_reload_but_not_in_storage(dsh, ui, form):
    storage = "JSON.stringify([localStorage, sessionStorage])"
    with ui.page.route("**/api/settings/mutate", lambda route: route.abort()):
        enter(ui, "hideTerms", "Orion\nVega")
        expect(ui.field("hideTerms").get_by_role("alert")).to_contain_text("did not save")
        expect(ui.control("hideTerms")).to_have_value("Orion\nVega")
        assert "Orion" not in ui.page.evaluate(storage)
        ui.page.reload()
        ui.open_plugin("Trace Narrator")
        expect(ui.field("hideTerms").get_by_role("alert")).to_contain_text("did not save")
        assert "Orion" not in ui.page.evaluate(storage)
    assert stored(dsh)["hideTerms"] == []

    ui.control("hideTerms").focus()
    ui.control("hideTerms").blur()
    saved(ui, "hideTerms")
    assert stored(dsh)["hideTerms"] == ["Orion", "Vega"]


def test_reset_brings_back_one_default(dsh, ui, form):
    dsh.change_settings("trace-narrator", {"audit.keep": 9, "audit.maxBytes": 5})
    expect(ui.control("audit.keep")).to_have_value("9")
    reset = ui.field("audit.keep").get_by_role("button", name="Reset to default")
    reset.click()
    saved(ui, "audit.keep")
    expect(ui.control("audit.keep")).to_have_value("3")
    expect(reset).to_have_count(0)
    assert (stored(dsh)["audit"]["keep"], stored(dsh)["audit"]["maxBytes"]) == (3, 5)


def test_an_edit_that_does_not_reach_dsh_is_not_shown_as_saved(ui, form):
    with ui.page.route("**/api/settings/mutate", lambda route: route.abort()):
        ui.control("redact").select_option("minimal")
        expect(ui.field("redact").get_by_role("alert")).to_contain_text("did not save")
    expect(ui.control("redact")).to_have_value("strict")


def test_the_form_follows_the_language_and_the_theme_at_once(dsh, ui, form):
    def look():
        return ui.control("schema").evaluate("input => getComputedStyle(input).backgroundColor")

    light = look()
    try:
        dsh.change_settings("locale", {"preference": "zh"})
        dsh.change_settings("ui-theme", {"preference": "dark"})
        expect(ui.control("redact")).to_have_accessible_name("脱敏级别")
        expect(ui.control("redact").locator(":checked")).to_have_text("严格")
        expect(ui.field("maxCalls")).to_contain_text("1 到 64")
        expect(ui.control("schema")).not_to_have_css("background-color", light)
        enter(ui, "outputDir", "-")
        expect(ui.field("outputDir").get_by_role("alert")).to_contain_text("请填写目录")
    finally:
        dsh.change_settings("locale", {"preference": "en"})
        dsh.change_settings("ui-theme", {"preference": None})


def test_each_row_of_another_bundle_has_its_own_form(dsh, ui, session):
    ui.open_plugin("Greeter")
    expect(ui.page.locator("[data-bridge] [name]")).to_have_count(1)
    enter(ui, "greeting", "Welcome")
    saved(ui, "greeting")
    assert dsh.command(session, "/greet Ada")["text"] == "Welcome, Ada!"
    dsh.change_settings("greeter", {"greeting": None})

    ui.page.get_by_role("button", name="Configure Oven").click()
    enter(ui, "heat", ".75")
    ui.control("shelf").select_option("3")
    saved(ui, "shelf")
    assert dsh.command(session, "/bake")["text"] == "Heat 0.75 on shelf 3"


def test_a_second_rows_form_has_its_title_and_takes_nested_numbers_and_lists(dsh, ui):
    ui.open_plugin("Greeter")
    expect(ui.page.get_by_text("For the settings of Oven, Pantry, see Components")).to_be_visible()
    ui.page.get_by_role("button", name="Configure Pantry").click()
    expect(ui.page.get_by_text("Counts jars.")).to_be_visible()
    inner = ui.page.get_by_role("group", name="Ordering").get_by_role("group", name="Hours")
    expect(inner.locator("[name]")).to_have_count(1)

    typed = {"order.budget": "0.25", "order.shops": "Mill\nDairy", "order.hours.opens": "7"}
    for setting, text in typed.items():
        enter(ui, setting, text)
        saved(ui, setting)
    order = stored(dsh, "pantry")["order"]
    dsh.change_settings("pantry", dict.fromkeys(typed))
    assert order == {"budget": 0.25, "shops": ["Mill", "Dairy"], "hours": {"opens": 7}}


def test_a_bad_value_from_a_patch_row_is_marked_and_can_be_reset(dsh, ui, restart):
    dsh.change_settings("oven", {"heat": 0.125})
    patch = dsh.home / "profiles" / "web" / "cordis.patch.yml"
    patch.write_text(patch.read_text().replace("0.125", "very hot"))
    restart()

    ui.open_plugin("Greeter")
    ui.page.get_by_role("button", name="Configure Oven").click()
    expect(ui.control("heat")).to_have_value("very hot")
    expect(ui.field("heat").get_by_role("alert")).to_contain_text("It must be a number.")
    ui.field("heat").get_by_role("button", name="Reset to default").click()
    saved(ui, "heat")
    assert stored(dsh, "oven")["heat"] == 0.5


def test_until_a_language_is_picked_commands_answer_in_the_browsers(dsh, browser, form):
    dsh.change_settings("trace-narrator", {"lang": None})
    dsh.change_settings("locale", {"preference": None})
    session = dsh.new_session()
    for locale, says in [("zh-CN", "没有"), ("en-GB", "There is no flag")]:
        with browser.new_context(locale=locale) as context:
            page = context.new_page()
            with page.expect_response("**/dsh-trace-narrator/language?*"):
                page.goto(dsh.login_url)
            assert says in dsh.command(session, "/trace-narrate --typo")["text"]
