"""Capture from logs of shapes that a real dsh is slow or unable to produce on demand."""

from contextlib import asynccontextmanager
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import pytest

from companions.memory._capture import capture, save_summary, sweep
from companions.memory._project import Project
from companions.memory._store import open_store
from dsh_bridge import ConnectionLost
from dsh_bridge._services.sessions import RawLog
from testbed.logs import START, Log

PASSWORD, OTHER = "Zq7" + "vK2m" + "Xw9pL", "Hn4" + "tR8c" + "Ye3bD"


class Host:
    """Serves logs in small pages, as `Invocation.sessions` does in large ones."""

    def __init__(self, path):
        self.path, self.logs, self.served, self.dies_at = path, {}, 0, None
        settings = {"presets": []}
        self.call = SimpleNamespace(sessions=self, settings=settings, workspace=Path())
        self.restart()

    def restart(self):
        self.project = Project(self.path, "minimal")

    def new_log(self, name, **header):
        self.logs[name] = Log(name, createdAt=START + 10**6 * len(self.logs), **header)
        return self.logs[name]

    async def revisions(self, _):
        return {name: str(len(log.events)) for name, log in self.logs.items()}

    @asynccontextmanager
    async def log(self, name, *, start=0, types, saved=False):
        log = self.logs[name]
        events = [event for event in log.events[start:] if event["type"] in types]

        async def pages():
            for first in range(0, len(events), 3):
                if self.served == self.dies_at:
                    raise ConnectionLost
                self.served += 1
                yield events[first : first + 3]

        source = pages()
        yield RawLog(log.header, getattr(log, "inherited", 0), source)
        await source.aclose()

    async def records(self):
        await sweep(self.call, self.project)
        with open_store(self.path) as store:
            return [entry for entry in store.entries() if hasattr(entry, "text")]

    async def texts(self):
        return [record.text for record in await self.records()]


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "memory.sqlite3")


def chat(log, turns):
    for _ in range(turns):
        log.prompt("Again.")
        log.message("Injected.", "runtime-context")
        log.shell("ls", "files")
        log.reply("Done.", reasoning="Hidden.")


async def test_a_long_catch_up_that_is_cut_off_goes_on_and_then_reads_only_what_is_new(host):
    chat(log := host.new_log("long"), 30)
    host.dies_at = 25
    with pytest.raises(ConnectionLost):
        await host.texts()
    with open_store(host.path) as store:
        assert 0 < store.totals().messages < 60
    host.dies_at = None
    host.restart()
    assert await host.texts() == ["Again.", "Done."] * 30

    host.served = 0
    chat(log, 1)
    assert await host.texts() == ["Again.", "Done."] * 31
    assert host.served <= 3


async def test_a_renumbered_log_repeats_nothing_and_its_records_follow_their_events(host):
    chat(log := host.new_log("upgraded"), 2)
    before = await host.records()
    log.events = [{**event, "seq": event["seq"] - 1} for event in log.events[1:]]
    log.prompt("New.")
    *after, new = await host.records()
    assert [(r.id, r.seq + 1) for r in after] == [(r.id, r.seq) for r in before]
    assert new.text == "New."


@pytest.mark.parametrize("parent_is_there", [True, False])
async def test_a_forks_past_is_stored_once_as_its_parents(host, parent_is_there):
    fork, parent = host.new_log("fork", parentSession="parent"), host.new_log("parent")
    chat(parent, 1)
    fork.events, fork.inherited, fork.time = (
        deepcopy(parent.events),
        len(parent.events),
        parent.time,
    )
    fork.prompt("Mine.")
    if not parent_is_there:
        del host.logs["parent"]
    assert [record.session for record in await host.records()] == ["parent", "parent", "fork"]


async def test_the_preset_is_the_one_chosen_last(host):
    host.call.settings["presets"] = ["whale"]
    for name, first, last in (("a", "standard", "whale"), ("b", "whale", "standard")):
        log = host.new_log(name, agentPreset=first)
        log.event("agent-preset/selected", {"agentPreset": last})
        log.prompt(f"In {last}.")
    assert await host.texts() == ["In whale."]


async def test_one_unreadable_log_does_not_keep_the_others_out(host):
    host.new_log("future", version=99).prompt("From a newer dsh.")
    host.new_log("fine").prompt("Hello.")
    assert await host.texts() == ["Hello."]
    assert list(host.project.unreadable) == ["future"]


async def test_a_value_is_hidden_before_and_after_the_message_that_marks_it(host):
    log = host.new_log("s")
    log.prompt(f"Try {PASSWORD} first.")
    assert await host.texts() == [f"Try {PASSWORD} first."]
    log.prompt(f"password: {PASSWORD}")
    await host.texts()
    host.restart()
    log.prompt(f"Then {PASSWORD} again.")
    expected = ["Try {} first.", "password: {}", "Then {} again."]
    assert await host.texts() == [text.format("[REDACTED:PASSWORD]") for text in expected]
    assert PASSWORD.lower()[2:].encode() not in host.path.read_bytes().lower()


@pytest.mark.parametrize("padding", range(3))
async def test_a_value_that_only_a_command_marks_is_hidden_wherever_a_page_ends(host, padding):
    log = host.new_log("s")
    for _ in range(padding + 1):
        log.prompt("Look it up.")
    log.shell("echo $DB_PASSWORD", OTHER)
    log.reply(f"I got {OTHER} back.")
    assert OTHER not in (await host.texts())[-1]


async def test_a_summary_is_redacted_by_a_process_that_began_while_it_was_written(host):
    log = host.new_log("s")
    log.prompt(f"password: {PASSWORD}")
    log.event("compaction/start", {"compactionId": "c"})
    await host.texts()
    host.restart()
    host.call.session_id = "s"
    await capture(host.call, host.project, "s")
    await save_summary(host.call, host.project, f"They use {PASSWORD} there.")
    assert (await host.texts())[-1] == "They use [REDACTED:PASSWORD] there."


@pytest.mark.parametrize("at_once", [True, False])
async def test_a_value_is_hidden_although_another_session_marks_it(host, at_once):
    host.new_log("bare").prompt(f"Try {PASSWORD} first.")
    if not at_once:
        await host.texts()
    host.new_log("marking").shell("cat .env", f"DB_PASSWORD={PASSWORD}")
    host.logs["marking"].reply("Seen.")
    assert await host.texts() == ["Try [REDACTED:PASSWORD] first.", "Seen."]
    assert PASSWORD.lower()[2:].encode() not in host.path.read_bytes().lower()


async def around_its_marking(host, value, texts):
    """What is stored of `texts`, said before and after a tool shows `value` to be a password."""
    log = host.new_log("s")
    for _ in range(2):
        for text in texts:
            log.prompt(text.format(value))
        stored = await host.texts()
        log.shell("cat compose.yml", f"DEFAULT_PASS: {value}\nJWT_SECRET: {value}")
    assert stored[: len(texts)] == stored[len(texts) :]
    return stored[: len(texts)]


@pytest.mark.parametrize(
    "word",
    ["rabbitmq", "InfluxDB", "elasticsearch", "zabbix", "pgadmin4", "k8s-demo", "acme-web-shop"],
)
async def test_a_word_is_hidden_only_where_it_is_called_a_password(host, word):
    plain = ["We use {}.", "image: {}:3", "The password for {} is weak.", "Reset the {} password."]
    marked = ["DB_PASS={}", "The password is {}.", "密码是 `{}`", "Use {} as the password."]
    marked += ["The password for the admin is **{}**", "amqp://bob:{}@host", "パスワードは{}です"]
    assert await around_its_marking(host, word, plain + marked) == [
        *(text.format(word) for text in plain),
        *(text.format("[REDACTED:PASSWORD]") for text in marked),
    ]


@pytest.mark.parametrize(
    "value", ["Summer" + "2024", "rabbitmq" + "!", "xkcd" + "qwrt", "plum-horse-" + "battery-tiger"]
)
async def test_what_is_more_than_a_word_is_hidden_everywhere(host, value):
    assert await around_its_marking(host, value, ["Try {} now"]) == ["Try [REDACTED:PASSWORD] now"]
