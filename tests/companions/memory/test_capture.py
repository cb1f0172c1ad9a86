"""Capture from logs of shapes that a real dsh is slow or unable to produce on demand."""

import hashlib
from contextlib import aclosing
from copy import deepcopy
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from companions.memory._capture import capture, save_summary, sweep
from companions.memory._database import MIGRATIONS
from companions.memory._project import ProjectMemory
from companions.memory._store import MemoryStore
from dsh_bridge import ConnectionLost, HostError
from dsh_bridge._services.sessions import Sessions
from dsh_bridge.kit import Database
from testbed.logs import START, Log

PASSWORD, OTHER = "Zq7" + "vK2m" + "Xw9pL", "Hn4" + "tR8c" + "Ye3bD"


class Host:
    """A channel to dsh, which serves logs in small pages."""

    def __init__(self, path):
        self.path, self.logs, self.served, self.dies_at = path, {}, 0, None
        self.numbers = count()
        sessions, settings = Sessions(self.channel(), path.parent), {"presets": []}
        self.call = SimpleNamespace(
            sessions=sessions, settings=settings, home=path.parent, workspace=Path("/srv/shop")
        )
        self.restart()

    def restart(self):
        database = Database(self.path.parent, self.path.name, MIGRATIONS)
        self.project = ProjectMemory(database, "minimal")

    def new_log(self, name, **header):
        self.logs[name] = Log(name, createdAt=START + 10**6 * next(self.numbers), **header)
        return self.logs[name]

    def channel(self):
        async def call(method, **params):
            logs = {
                each.id: each for log in self.logs.values() for each in (log, *log.descendants())
            }
            if method == "sessions/revisions":
                return [{**log.header, "revision": len(log.events)} for log in logs.values()]
            if not (log := logs.get(params["sessionId"])):
                raise HostError("NOT_FOUND")
            types = params["types"]
            events = [e for e in log.events[params["start"] :] if not types or e["type"] in types]
            return {
                "header": log.header,
                "inherited": getattr(log, "inherited", 0),
                "cursor": events,
            }

        async def pull(events):
            for first in range(0, len(events), 3):
                if self.served == self.dies_at:
                    raise ConnectionLost
                self.served += 1
                yield events[first : first + 3]

        return SimpleNamespace(call=call, pages=lambda events: aclosing(pull(events)))

    async def stored(self):
        entries = await self.project.use(lambda store: list(store.entries()))
        return [entry for entry in entries if hasattr(entry, "text")]

    async def records(self):
        await sweep(self.call, self.project)
        return await self.stored()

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
    assert 0 < len(await host.stored()) < 60
    host.dies_at = None
    host.restart()
    assert await host.texts() == ["Again.", "Done."] * 30

    host.served = 0
    chat(log, 1)
    assert await host.texts() == ["Again.", "Done."] * 31
    assert host.served <= 6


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


@pytest.fixture
def never_stored(monkeypatch):
    """Not even until it is taken out again."""
    save = MemoryStore.save

    def checked(store, entries, **options):
        assert PASSWORD not in str(entries)
        return save(store, entries, **options)

    monkeypatch.setattr(MemoryStore, "save", checked)


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_value_that_only_a_subagent_saw_named_is_never_stored(host, never_stored, restarts):
    log = host.new_log("s")
    log.prompt("Find it.")
    inner = log.subagent("Look").subagent("Look closer")
    inner.header["cwd"] = "/srv/elsewhere"
    await capture(host.call, host.project, "s")
    inner.shell("cat .env", f"DB_PASSWORD={PASSWORD}")
    if restarts:
        await host.texts()
        host.restart()
    log.reply(f"It is {PASSWORD}.")
    await capture(host.call, host.project, "s")
    assert [r.text for r in await host.stored()] == ["Find it.", "It is [REDACTED:PASSWORD]."]


async def test_a_restart_forgets_no_secret_and_reads_only_where_they_were_seen(host, never_stored):
    values = [PASSWORD, *(f"{OTHER}{n}x{n}" for n in range(14))]
    for n, value in enumerate(values):
        chat(log := host.new_log(f"s{n}"), 5)
        log.shell("cat .env", f"DB_PASSWORD={value}")
        chat(log, 5)
    await host.texts()
    whole, host.served = host.served, 0
    host.restart()
    host.new_log("new").prompt(" ".join(values))
    assert (await host.texts())[-1] == " ".join(["[REDACTED:PASSWORD]"] * 15)
    assert host.served < whole / 5


@pytest.mark.parametrize("change", ["deleted", "renumbered", "rebuilt"])
async def test_a_secret_outlives_a_change_to_where_it_was_first_seen(host, change):
    for name in ("first", "second"):
        chat(log := host.new_log(name), 1)
        log.prompt(f"password: {PASSWORD}")
        await host.texts()
    if change == "deleted":
        del host.logs["first"]
    elif change == "renumbered":
        first = host.logs["first"]
        first.events = [{**event, "seq": event["seq"] - 1} for event in first.events[1:]]
    else:
        host.path.unlink()
        await host.texts()
    host.restart()
    host.new_log("new").prompt(f"Try {PASSWORD}.")
    assert "Try [REDACTED:PASSWORD]." in await host.texts()


async def test_a_scrub_that_a_crash_prevented_is_made_up_for(host, monkeypatch):
    host.new_log("bare").prompt(f"Try {PASSWORD}.")
    await host.texts()
    host.new_log("marking").prompt(f"password: {PASSWORD}")
    monkeypatch.setattr(host.project.secrets, "scrub", lambda _: None)
    assert PASSWORD in (await host.texts())[0]
    host.restart()
    assert (await host.texts())[0] == "Try [REDACTED:PASSWORD]."


async def test_a_session_of_another_preset_still_teaches_and_is_stored_once_chosen(host):
    host.call.settings["presets"] = ["whale"]
    host.new_log("a", agentPreset="standard").prompt(f"password: {PASSWORD}")
    host.new_log("b", agentPreset="whale").prompt(f"Try {PASSWORD}.")
    assert await host.texts() == ["Try [REDACTED:PASSWORD]."]
    host.call.settings["presets"] = []
    assert len(await host.texts()) == 2


async def test_memorys_own_replies_teach_nothing(host):
    log = host.new_log("s")
    log.prompt("Deploy build-2024x now.")
    log.command(
        "memory", reply="> token [REDACTED:SECRET] build-2024x, password: [REDACTED:PASSWORD]"
    )
    assert await host.texts() == ["Deploy build-2024x now."]
    assert not await host.project.use(MemoryStore.sightings)


async def test_ids_are_those_that_released_databases_hold(host):
    log = host.new_log("s")
    said = log.events[log.prompt("Hello.")]
    log.event("compaction/summary", {"compactionId": "c-1", "summary": "In short."})
    sources = [f"{said['data']['id']} {said['time']}", "c-1"]
    expected = [hashlib.sha256(source.encode()).hexdigest()[:16] for source in sources]
    assert [record.id for record in await host.records()] == expected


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
