"""The form and a run ask the same judge about a setting."""

import pytest

from companions.payload._plugin import plugin as payload
from dsh_bridge import CommandError, Plugin
from dsh_bridge.testing import FakeHost

pytestmark = pytest.mark.anyio

WORD = {"type": "string", "pattern": "^[a-z]+$", "maxLength": 5, "x-invalid": "Small letters."}
FIELDS = {
    "word": {**WORD, "default": "", "x-i18n": {"ja": {"title": "単語", "x-invalid": "小文字。"}}},
    "words": {"type": "array", "items": WORD, "minItems": 1, "maxItems": 2, "default": ["a"]},
    "heat": {"type": "number", "minimum": 0, "default": 1},
}
plugin = Plugin("judged", settings={"properties": FIELDS})


@plugin.command("run", failure_mark="[failed]")
async def run(call):
    return "Ran."


@plugin.page("page", title="Page")
async def page(call, parameters):
    return "Drawn."


@plugin.check_setting("word")
async def check(call, value, language):
    return "That is taken." if value in ("", "taken") else None


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("word", "Up", "Small letters."),
        ("word", "toolong", "at most 5"),
        ("word", "taken", "That is taken."),
        ("words", [], "1 or more"),
        ("words", ["a", "b", "c"], "2 or fewer"),
        ("words", ["a", "B"], "Small letters."),
        ("heat", -0.5, "0 or more"),
        ("heat", True, "a number"),
    ],
)
async def test_what_the_form_refuses_reaches_no_handler(name, value, says):
    assert says in await FakeHost(plugin).check_setting(name, value)
    host = FakeHost(plugin, settings={name: value})
    with pytest.raises(CommandError, match=says) as refused:
        await host.run("/run")
    assert name in str(refused.value)
    assert str(refused.value).endswith("\n[failed]")
    with pytest.raises(CommandError, match=says):
        await host.page("page")


async def test_a_default_always_runs():
    assert await FakeHost(plugin).run("/run") == "Ran."


async def test_the_form_gets_the_fields_own_words_in_the_pages_language():
    reason = await FakeHost(plugin).check_setting("word", "Up", "ja")
    assert reason == "単語 の値が正しくありません。小文字。"


async def test_a_flag_overrides_a_bad_saved_value():
    host = FakeHost(payload, settings={"format": "pdf"}, language="en")
    with pytest.raises(CommandError, match="format must be one of"):
        await host.run("/payload")
    with pytest.raises(CommandError, match=r"\[exit 3\]"):  # the session has no request to show
        await host.run("/payload --format json")
