"""`/payload` and its files, without dsh."""

import json
import re
from importlib.resources import files
from string import Formatter

import pytest

from companions.payload._document import turn_document
from companions.payload._plugin import plugin
from dsh_bridge import CommandError, HostError
from dsh_bridge.testing import FakeHost
from testbed.request_logs import RequestLog, tool

PASSWORD = "Kp4" + "w9Qz" * 3


@pytest.fixture
def log():
    log = RequestLog()
    log.prompt("Build it.")
    log.run("ok")
    log.reply("Built.")
    log.prompt("Thanks.")
    log.reply("Welcome.")
    return log


@pytest.fixture
def host_for(tmp_path):
    def host_for(log, **settings):
        log.write(path := tmp_path / "session.jsonl")
        return FakeHost(plugin, log=path, settings={"lang": "en", **settings})

    return host_for


async def test_without_arguments_it_shows_the_latest_call(log, host_for):
    host = host_for(log)
    *summary, written = (await host.run("/payload")).splitlines()
    assert summary == [
        "Call 2.1 (1 call in this turn)",
        "6 messages, 1,000 input tokens, 90% from the cache",
        "2 messages added at the end",
    ]
    (path,) = host.files
    assert re.fullmatch(r"trace-narrate/payload-test-\d{8}-\d{6}-turn2\.html", path)
    assert path in written


async def test_flags_override_settings_and_no_file_is_overwritten(log, host_for):
    host = host_for(log, format="html", outputDir="elsewhere")
    for _ in range(3):
        await host.run("/payload １。２ ——format=JSON --output “my files”")
    assert [path.partition("/")[0] for path in host.files] == ["my files"] * 3
    assert {len(json.loads(text)["request"]["messages"]) for text in host.files.values()} == {4}


@pytest.mark.parametrize(
    ("arguments", "said", "code"),
    [
        ("3", "The latest that has one is turn 2", 3),
        ("0", "Turn 0 has no finished call", 3),
        ("1.3", "calls 1.1 to 1.2", 3),
        ("2.0", "only call 2.1", 3),
        ("1.x", "such as 3.2", 2),
        ("1 2", "Too many arguments", 2),
        ("--format md", "one of: html, json", 2),
        ("--redcat off", "Did you mean --redact", 2),
        ("--output -", "Name a folder", 2),
    ],
)
async def test_a_mistake_is_named_and_nothing_is_written(log, host_for, arguments, said, code):
    host = host_for(log)
    with pytest.raises(CommandError, match=rf"(?s){said}.*\[exit {code}\]"):
        await host.run(f"/payload {arguments}")
    assert not host.files


async def test_a_session_without_calls_says_so(host_for):
    with pytest.raises(CommandError, match="No call to the model has finished"):
        await host_for(RequestLog()).run("/payload")


async def test_a_refused_write_gives_the_reason(log, host_for, monkeypatch):
    def refuse(*_, **__):
        raise HostError("FS_SANDBOX_DENIED")

    monkeypatch.setattr(FakeHost, "_write", refuse)
    with pytest.raises(CommandError, match=r"permissions do not allow it.\n\[exit 7\]"):
        await host_for(log).run("/payload")


async def test_the_help_names_every_flag(log, host_for):
    said = await host_for(log).run("/payload --help --lang ja")
    assert all(word in said for word in ("使い方", "--format", "--output", "--redact", "--lang"))


@pytest.mark.parametrize("arguments", ["", "--format json", "1.3 --format json"])
async def test_a_secret_is_hidden_wherever_a_call_holds_it(host_for, arguments):
    log = RequestLog(system=f"Log in with {PASSWORD}.")
    log.prompt(f"It is {PASSWORD}, for Acme.")
    result = log.run(f"DB_PASSWORD={PASSWORD}", f"grep {PASSWORD}", reasoning=PASSWORD)
    attempt = log.failed_request(f"Refused: {PASSWORD}")
    pieces = {"type": "text-chunks", "index": 0, "texts": ["so ", PASSWORD[:7], PASSWORD[7:]]}
    log.events[attempt]["data"]["stream"].insert(0, pieces)
    log.prune(result, f"{PASSWORD} […]")
    log.configure([tool("bash", f"Knows {PASSWORD}.")], user=PASSWORD)
    log.reply(f"I used {PASSWORD}.")

    host = host_for(log, hideTerms=["Acme"])
    reply = await host.run(f"/payload {arguments}")
    (text,) = host.files.values()
    assert "2 values hidden" in reply
    assert not any(part in text + reply for part in (PASSWORD[:7], PASSWORD[7:], "Acme"))


def test_a_secret_stays_hidden_after_what_marked_it_was_compacted_away():
    log = RequestLog()
    first = log.prompt("Look.")
    log.run(f"DB_PASSWORD={PASSWORD}")
    last = log.reply("Seen.")
    log.compact(first, last, f"We found {PASSWORD} there.")
    log.prompt("Go on.")
    log.reply("Yes.")
    log.prompt("And on.")
    log.reply("Yes.")
    assert "We found [REDACTED:PASSWORD:1] there." in log.page()


def test_the_halves_of_a_secret_that_pruning_cut_are_hidden():
    key = "ghp_" + "Jx83LqPz0VbN" * 3
    log = RequestLog()
    log.prompt("Look.")
    result = log.run(f"first {key}\nDB_PASSWORD={PASSWORD} last")
    plain = log.run("ordinary words")
    log.reply("Seen.")
    log.prune(result, f"first {key[:14]}\n\n[pruned]\n\n{PASSWORD[5:]} last")
    log.prune(plain, "ordin\n\n[pruned]\n\nords")
    log.prompt("Go on.")
    log.reply("Yes.")
    page = log.page()
    assert key[4:14] not in page
    assert PASSWORD[5:] not in page
    assert "ordin\n\n[pruned]\n\nords" in page


async def test_with_redaction_off_the_file_is_exact_and_the_reply_still_is_not(host_for):
    log = RequestLog()
    log.prompt(exact := f"DB_PASSWORD={PASSWORD} \x1b[0m\r\n\ud83d")
    log.failed_request()
    log.configure([tool("acme_deploy")])
    log.reply("Yes.")
    host = host_for(log, hideTerms=["acme"])
    reply = await host.run("/payload 1.2 --format json --redact off")
    (text,) = host.files.values()
    assert json.loads(text.encode())["request"]["messages"][1]["content"][0]["text"] == exact
    assert "Redaction is off" in reply
    assert "acme" not in reply


def test_the_sessions_text_stays_text_and_what_is_invisible_is_shown():
    markup = "</pre></style><script>alert(1)</script>"
    log = RequestLog(system=markup, tools=[markup])
    log.prompt(f"{markup}\x1b[0m\u202e\ud83d", source=markup)
    log.failed_request(markup)
    log.system(f"a{markup}", replacing=log.system_seq)
    log.configure([tool("bash", markup)], model=markup)
    log.tool(markup, {"a": markup}, markup)
    log.reply(markup)
    page = log.page().encode().decode()
    assert "<script" not in page
    assert r"&lt;/script&gt;␛[0m\u202e\ud83d" in page


def test_the_excerpt_shows_where_two_texts_part():
    log = RequestLog(system=f"{'Rule. ' * 500}Today is Monday.{' Rule.' * 500}")
    log.prompt("Hello.")
    log.failed_request()
    log.system(f"{'Rule. ' * 500}Today is Moonday.", replacing=log.system_seq)
    log.reply("Hello.")
    assert re.search(r"Today is <mark>Monday\..{100,160}…</mark>.*<mark>Moonday\.<", log.page())


@pytest.mark.parametrize("rewriting", [False, True])
def test_files_grow_with_the_turn_and_not_with_its_square(rewriting):
    def sizes(calls):
        log = RequestLog()
        log.prompt("Work.")
        results = []
        for number in range(calls):
            results.append(log.run(f"output {number}\n" * 20))
            if rewriting and number:
                log.prune(results[-2], "cut")
        return len(log.page(redact="off")), len(turn_document(log.inspection("off")))

    for small, large in zip(sizes(40), sizes(160), strict=True):
        assert large < 4.2 * small


def test_every_language_has_every_phrase_with_the_same_values():
    def values(lang):
        path = files("companions.payload") / "locales" / lang / "payload.json"
        return {
            key: {name for _, name, _, _ in Formatter().parse(phrase) if name}
            for key, phrase in json.loads(path.read_bytes()).items()
            if not key.endswith(".one")
        }

    assert values("zh-CN") == values("en") == values("ja")
