"""A different secret in every place, and a search of everything that leaves."""

import json
import random
import string

import pytest

from testbed.answers import summary, summary_reply
from testbed.logs import Log
from testbed.model_server import Reply
from tests.support.sessions import short_log


def random_text(seed, length=36):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def token(seed):
    return "ghp_" + random_text(seed)


def everything_that_left(cli, llm, https, runs):
    files = [path for path in cli.folder.rglob("*") if path.is_file()]
    made = [path for path in files if path.name != "session.jsonl"]
    return "\n".join(
        [
            *(request.text for request in llm.requests),
            *(received.body.decode() for received in https.received),
            *(run.out + run.err for run in runs),
            *(f"{path.name} {path.read_text(encoding='utf-8')}" for path in made),
        ]
    )


def assert_gone(values, text):
    """No piece either: half a key is a leak."""
    pieces = {value[n : n + 10]: value for value in values for n in range(0, len(value) - 9, 3)}
    assert {value for piece, value in pieces.items() if piece in text} == set()


def run_every_way(cli, source, https, *flags):
    ways = [["--format", "html"], ["--format", "md", "--detail", "full"], ["--dry-run"]]
    return [cli.report(source, "--yes", *way, *flags) for way in [*ways, ["--upload", https.url]]]


def planted_log():
    """Twelve turns. Three have a secret in every place: at its start, its middle or its end."""
    log, planted = Log(), []

    def text(place, lines=1):
        filler = [f"Line {n} of the {place} in turn {turn}." for n in range(lines * 2)]
        if turn in (2, 7, 12):
            planted.append(token(f"{turn}{place}"))
            filler.insert({2: 0, 7: lines, 12: lines * 2}[turn], planted[-1])
        return ("\n" if lines > 1 else " ").join(filler)

    for turn in range(1, 13):
        log.prompt(text("prompt", 5))
        log.title(text("title"))
        log.message(text("context", 40), source="runtime-context")
        log.todos(pending=[text("todo")], reasoning=text("reasoning", 20))
        log.read("cart.py", text("file", 80), say=text("aside"))
        log.shell(f"pytest -k '{text('command')}'", f"{text('failure', 80)}\n1 failed in 0.1s", 1)
        log.tool("fetch", {"query": text("argument")}, text("error", 5), error=True)
        log.edit("cart.py", text("old", 10), text("new", 10))
        log.create(f"test_{turn}.py", text("content", 40))
        log.shell("pytest", f"{text('result', 80)}\n1 passed in 0.1s")
        log.reply(text("answer", 5))
    return log, planted


@pytest.mark.parametrize("budget", [3000, 100_000])
def test_no_planted_secret_leaves(cli, llm, https, budget):
    log, plants = planted_log()
    written = log.write(cli.folder / "session.jsonl").read_text()
    assert [plant in written for plant in plants] == [True] * 16 * 3
    llm.respond = lambda _: summary_reply(title=token("title"), key_steps=[token("step")])

    runs = run_every_way(cli, "session.jsonl", https, "--token-budget", budget)

    assert [run.code for run in runs] == [0] * 4
    left = everything_that_left(cli, llm, https, runs)
    assert_gone([*(plant[4:] for plant in plants), random_text("title")], left)
    assert left.count("[REDACTED:API_KEY:") > len(plants)


def test_no_secret_leaves_by_a_name_a_path_or_an_error(cli, llm, https):
    places = ["id", "cwd", "title", "tool", "path", "model", "label", "child", "approval", "turn"]
    secret = {place: token(place) for place in [*places, "retry", "command", "summary", "commit"]}
    log = Log(secret["id"], cwd=f"/srv/{secret['cwd']}", title=secret["title"])
    log.model = secret["model"]
    log.prompt("Go")
    log.tool(secret["tool"], {}, "fine")
    log.create(f"{secret['path']}.txt", "text")
    log.subagent(secret["label"], secret["child"], missing=True)
    log.approval(secret["approval"])
    log.failed_request(secret["retry"])
    log.command("goal", secret["command"])
    log.compaction(secret["summary"])
    log.shell("git commit -am x", f"[main 1a2b3c4] Add {secret['commit']}")
    log.end("error", error={"message": secret["turn"], "code": "SERVER"})
    llm.respond = lambda _: summary_reply()

    runs = run_every_way(cli, log, https)

    assert [run.code for run in runs] == [0] * 4
    assert_gone(
        [value[4:] for value in secret.values()], everything_that_left(cli, llm, https, runs)
    )


@pytest.mark.parametrize(
    "reply",
    [
        Reply(f"No JSON, only {token('answer')}"),
        Reply(json.dumps(summary(key_steps=token("answer")))),
        Reply(json.dumps({**summary(), token("answer"): 1})),
        Reply(f"Refused: {'x ' * 120}{token('answer')}", status=400),
    ],
    ids=["raw output", "invalid value", "extra key", "provider's error"],
)
def test_no_secret_leaves_by_the_models_answer(cli, llm, https, reply):
    llm.respond = lambda _: reply
    runs = run_every_way(cli, short_log(), https)
    assert_gone([random_text("answer")], everything_that_left(cli, llm, https, runs))


def test_a_value_named_late_is_hidden_where_it_came_early_and_bare(cli, llm, https):
    value = random_text("late", 16)
    log = short_log(f"Try {value} on the staging box")
    log.prompt(f"DB_PASSWORD={value}")
    llm.respond = lambda _: summary_reply()
    runs = [*run_every_way(cli, log, https), *run_every_way(cli, log, https, "--turns", "1")]
    assert_gone([value], everything_that_left(cli, llm, https, runs))


def test_a_value_that_only_the_model_names_is_hidden_in_the_timeline_too(cli, llm):
    value = random_text("model", 16)
    llm.plugin.append(summary_reply(summary=f"They logged in with password={value}"))
    assert value not in cli.report(short_log(f"Try {value} on the box"), "--yes").text


def test_with_redaction_off_nothing_is_hidden_or_cached_and_the_user_is_told(cli, llm):
    llm.respond = lambda _: summary_reply()
    log = Log()
    for _ in range(4):
        log.prompt(f"{token('off')} " + "many words " * 400)
    run = cli.report(log, "--yes", "--redact", "off", "--model", "m", "--token-budget", 3000)
    assert len(llm.requests) > 2
    assert token("off") in run.text
    assert "Redaction is off" in run.err
    assert not (cli.home / "trace-narrator" / "cache").exists()
