"""Tools, widgets and the other hooks, against the public test double."""

import json

import pytest

from dsh_bridge import (
    Action,
    Badge,
    Chat,
    ChatList,
    CommandError,
    CompactionPoint,
    Gauge,
    HostError,
    Plugin,
)
from dsh_bridge.session import Usage
from dsh_bridge.testing import FakeHost
from testbed.logs import Log
from tests.bridge.plugins import hooked
from tests.in_browser.plugins import pantry

GAUGE = Gauge(
    context_tokens=1,
    context_window=2,
    system_tokens=3,
    tool_tokens=4,
    message_tokens=5,
    usage=Usage(6, 7, 8, 9),
    turns=10,
    requests=11,
)


def host(module, *on, **options):
    return FakeHost(module.plugin, settings=dict.fromkeys(on, True), **options)


def notes(home):
    return [
        json.loads(line) for file in home.glob("*.notes") for line in file.read_text().splitlines()
    ]


async def test_a_tool_gets_only_valid_arguments_and_only_while_it_is_on():
    on = host(hooked, "enabled", "tool")
    assert await on.tool("double", {"number": 21}) == '{"doubled": 42}'
    with pytest.raises(CommandError, match="Invalid arguments"):
        await on.tool("double", {"number": "21"})
    with pytest.raises(ValueError, match="no tool 'triple'"):
        await on.tool("triple", {})
    with pytest.raises(CommandError, match="switched off"):
        await host(hooked, "enabled").tool("double", {"number": 21})


async def test_a_badge_is_shown_only_while_both_of_its_switches_are_on():
    badge = await host(pantry, "enabled", "badge", gauge=GAUGE).badge("jars")
    assert (badge.text, badge.tone, badge.command) == ("10 jars", "good", "/greet jar")
    for only in ("enabled", "badge"):
        assert await host(pantry, only).badge("jars") is None


async def test_a_page_gets_its_parameters():
    assert "<h1>shelf=low</h1>" in await host(pantry, "enabled").page("shelves", {"shelf": "low"})
    with pytest.raises(CommandError, match="stuck"):
        await host(pantry, "enabled", "broken").page("shelves")


async def test_a_card_is_kept_and_may_name_only_a_panel_of_the_plugin():
    fake = host(pantry, "enabled")
    await fake.run("/stock low")
    with pytest.raises(HostError, match="NO_SUCH_PANEL"):
        await fake.run("/stock cellar")
    [card] = fake.cards
    assert card["panel"] == {"name": "shelves", "parameters": {"shelf": "low"}}
    assert card["actions"][1] == {"label": "Vanish", "command": "/vanish now"}


async def test_a_chat_panel_arrives_as_it_was_made():
    plugin, stop = Plugin("talks"), Action("Stop", "/stop")
    made = ChatList(chats=[Chat(session_id="s", label="One", actions=[stop])], actions=[stop])

    @plugin.chat_panel("talks", title="Talks")
    async def talks(call):
        return made

    assert await FakeHost(plugin).chat_panel("talks") == made


async def test_an_event_runs_only_the_handlers_that_watch_it(tmp_path):
    log = Log()
    log.prompt("Hello.")
    log.reply("Hello to you.")
    options = {"log": log.write(tmp_path / "session.jsonl"), "home": tmp_path}
    await host(hooked, **options).event("turn/end")
    fake = host(hooked, "enabled", **options)
    await fake.event("turn/start")
    with pytest.raises(OSError, match="first call"):
        await fake.event("turn/end")
    await fake.event("turn/end")
    assert notes(tmp_path) == [{"turns": [1]}]


async def test_a_compaction_calls_twice_or_is_held(tmp_path):
    with pytest.raises(CommandError, match="disk is full"):
        await host(hooked, "enabled", "refuse", home=tmp_path).compact("In short.")
    await host(hooked, "enabled", home=tmp_path).compact("In short.")
    assert notes(tmp_path) == [{"summary": None}, {"summary": "In short."}]


async def test_the_meter_and_the_workspace_are_as_given(tmp_path):
    plugin, point, seen = Plugin("reader", uses=["meter"]), CompactionPoint(tokens=5, limit=7), []

    @plugin.command("read")
    async def read(call):
        seen.append((await call.meter.read(), await call.meter.compaction_point(), call.workspace))

    await FakeHost(plugin, gauge=GAUGE, compaction_point=point, workspace=tmp_path).run("/read")
    await FakeHost(plugin).run("/read")
    assert seen[0] == (GAUGE, point, tmp_path)
    assert (seen[1][0].context_tokens, seen[1][1]) == (None, None)


async def test_a_widget_must_return_what_the_page_can_draw():
    plugin = Plugin("muddled")

    @plugin.badge()
    async def words(call):
        return "words"

    @plugin.page("badge", title="Badge")
    async def badge(call, parameters):
        return Badge(text="words")

    with pytest.raises(TypeError, match=r"must return .*Badge"):
        await FakeHost(plugin).badge("words")
    with pytest.raises(TypeError, match=r"must return .*str"):
        await FakeHost(plugin).page("badge")


async def test_a_stop_hook_gives_its_text_while_it_is_on_and_within_its_time():
    assert await host(hooked, "enabled").stop() == []
    assert await host(hooked, "enabled", "insist").stop() == ["Say it again."]
    with pytest.raises(TimeoutError):
        await host(hooked, "enabled", "dawdle").stop()
    with pytest.raises(ValueError, match="at most 120"):
        Plugin("patient").before_stop(seconds=121)
