"""The plugin API, against the public test double."""

import json

import anyio
import pytest

from dsh_bridge import Answer, CommandError, HostError, ModelError, Plugin
from dsh_bridge.session import LogError
from dsh_bridge.testing import FakeHost
from testbed.logs import Log
from tests.bridge.plugins.sample import plugin


async def test_settings_arrive_with_their_defaults():
    about = json.loads(await FakeHost(plugin, settings={"greeting": "Hi"}).run("/about"))
    assert about["settings"] == {"greeting": "Hi", "auth": {"variable": "SAMPLE_TOKEN"}}


async def test_answers_are_given_in_turn_and_then_nobody_is_there():
    host = FakeHost(plugin, answers=["No", Answer(typed="Yes"), Answer(), Answer("Yes", "but")])
    replies = [json.loads(await host.run(f"/ask {n}?")) for n in range(5)]
    assert replies == [["No", ""], ["", "Yes"], ["", ""], ["", "but"], None]
    assert host.asked == ["0?", "1?", "2?", "3?", "4?"]


async def test_the_model_replies_or_fails_as_scripted():
    host = FakeHost(plugin, replies=["Four.", ModelError("RATE_LIMIT", status=429, retry_after=2)])
    assert await host.run("/complete Two and two?") == "Four."
    with pytest.raises(ModelError, match="RATE_LIMIT") as caught:
        await host.run("/complete Again?")
    assert (caught.value.status, caught.value.retry_after) == (429, 2)
    assert host.prompts == ["Two and two?", "Again?"]


async def test_files_are_read_and_written_but_not_overwritten():
    host = FakeHost(plugin, files={"a": "文字"})
    assert await host.run("/copy a b") == "b"
    assert host.files == {"a": "文字", "b": "文字"}
    for line, code in (("/copy a b", "FS_NOT_OBSERVED"), ("/copy c d", "FS_NOT_FOUND")):
        with pytest.raises(HostError, match=code):
            await host.run(line)


async def test_a_log_of_many_pages_arrives_whole_and_in_order(tmp_path):
    log, prompts = Log(), [f"Prompt {n}" for n in range(120)]
    for prompt in prompts:
        log.prompt(prompt)
    host = FakeHost(plugin, log=log.write(tmp_path / "session.jsonl"))
    assert json.loads(await host.run("/read")) == prompts
    with pytest.raises(LogError, match="not-found"):
        await host.run("/read another")


async def test_only_a_setting_marked_for_it_can_read_the_environment():
    host = FakeHost(plugin, environment={"SAMPLE_TOKEN": "t", "Hello": "no"})
    assert await host.run("/secret auth.variable") == '["t"]'
    with pytest.raises(HostError, match="NOT_DECLARED"):
        await host.run("/secret greeting")


async def test_a_service_works_only_if_the_plugin_declares_it():
    pages = {"https://example.com/": "A page"}
    with pytest.raises(HostError, match="NOT_DECLARED"):
        await FakeHost(plugin, pages=pages).run("/fetch https://example.com/")

    reader = Plugin("reader", uses=["web"])
    reader.command("fetch")(plugin._commands["fetch"].handler)
    assert await FakeHost(reader, pages=pages).run("/fetch https://example.com/") == "A page"


async def test_a_command_error_is_the_reply_even_from_inside_a_task_group():
    with pytest.raises(CommandError, match=r"^Not today$"):
        await FakeHost(plugin).run("/refuse Not today")


async def test_a_bug_reaches_the_author_as_itself():
    with pytest.raises(ValueError, match=r"^in full$"):
        await FakeHost(plugin).run("/fail in full")


async def test_a_handler_must_return_text():
    counter = Plugin("counter")

    @counter.command("count")
    async def count(call):
        return 3

    with pytest.raises(TypeError, match="text or None"):
        await FakeHost(counter).run("/count")


async def test_cancelling_the_run_cancels_the_handler():
    waiter, ended = Plugin("waiter"), []

    @waiter.command("wait")
    async def wait(call):
        try:
            scope.cancel()
            await anyio.sleep_forever()
        finally:
            ended.append(True)

    with anyio.CancelScope() as scope:
        await FakeHost(waiter).run("/wait")
    assert ended == [True]


@pytest.mark.parametrize(
    ("declaration", "says"),
    [
        ({"name": "Upper"}, "lower-case"),
        ({"uses": ["shell"]}, "no service 'shell'"),
        ({"settings": {"properties": {"a": {"type": "string"}}}}, "'a' needs a default"),
        ({"settings": {"properties": {"a": {"default": 1}}}}, "'a' needs a type"),
        ({"settings": {"properties": {"a": {"type": "array", "default": []}}}}, "list of strings"),
    ],
)
def test_a_declaration_that_dsh_could_not_take_is_refused_at_once(declaration, says):
    with pytest.raises(ValueError, match=says):
        Plugin(**{"name": "fine", **declaration})


def test_a_command_is_async_and_declared_once():
    with pytest.raises(TypeError, match="async def"):
        Plugin("fine").command("sync")(lambda call: "")
    with pytest.raises(ValueError, match="twice"):
        plugin.command("echo")(plugin._commands["echo"].handler)
