"""Credentials to rotate, those that dsh holds, and the limit on values."""

import json
import random

import pytest

import narrator
from narrator._redaction import remembering
from testbed.logs import Log
from testbed.redaction_cases import fill
from tests.support.sessions import short_log

PASSWORD, TOKEN, HEX = fill("Xk9‹a7› ghp_‹a36› ‹h32›", random.Random(0)).split()


def working():
    log = Log()
    log.prompt("Fix the totals")
    return log


def exposed(log, **options):
    report = narrator.prepare(log.session(), **options)
    return json.loads(narrator.render(report, "json"))["facts"]["exposed"]


def names(log, **options):
    return [credential["name"] for credential in exposed(log, **options)]


@pytest.mark.parametrize(("level", "mark"), [("strict", "[REDACTED:PASSWORD:1]"), ("off", "")])
def test_a_credential_is_listed_once_with_its_first_event_and_a_later_name(level, mark):
    log = working()
    first = log.shell("./show", f"using {PASSWORD}")
    log.shell("env", f"DB_PASSWORD={PASSWORD}\nMAIL=kim@acme.io")
    event = {"agent": 0, "seq": first}
    assert exposed(log, redact=level) == [
        {"name": "DB_PASSWORD", "kind": "PASSWORD", "placeholder": mark, "event": event}
    ]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"try {TOKEN}", "GitHub"),
        (f"token: {TOKEN}", "GitHub"),
        (f"DEPLOY_PAT={TOKEN}", "DEPLOY_PAT"),
        (json.dumps({"clientSecret": HEX}), "clientSecret"),
        (f"DATABASE_URL=postgres://bob:{PASSWORD}@db/shop", "DATABASE_URL"),
        (f"密码是 {PASSWORD}", "密码"),
        (f"mysql -p{PASSWORD} shop", "password"),
    ],
)
def test_its_name_is_the_label_or_the_vendor_or_the_kind(text, name):
    assert names(short_log(text)) == [name]


def test_a_name_is_redacted_too():
    found = names(short_log(f"ORION_TOKEN={HEX} {TOKEN}"), hide=["orion", "github"])
    assert [name for name in found if "orion" in name.lower() or "GitHub" in name] == []
    assert len(found) == 2


def test_a_subagents_credentials_count():
    log = working()
    child = log.subagent("Look around")
    child.prompt("Look around")
    call = child.shell("env", f"API_TOKEN={HEX}")
    assert [each["event"] for each in exposed(log)] == [{"agent": 1, "seq": call}]


def test_evident_test_values_are_left_out():
    log = working()
    log.create("tests/test_login.py", f'TOKEN = "{TOKEN}"\n')
    log.shell("pytest", f"assert '{TOKEN}' == ''")
    log.read("fixtures/users.yml", 'password: "password123"')
    log.read("README.md", "AWS_ACCESS_KEY_ID=AKIA" + "IOSFODNN7EXAMPLE\napi_key = 'test-key-1'")
    log.read("models.json", '{"baseUrl": "http://localhost:11434", "apiKey": "ollama"}')
    assert exposed(log) == []


def test_a_real_value_counts_even_beside_tests():
    log = working()
    log.read("tests/live.env", f"API_TOKEN={HEX}")
    log.shell(f"GH_TOKEN={TOKEN} pytest tests/ > out.log")
    log.prompt("DB_PASSWORD=password123 is the one in production")
    assert names(log) == ["API_TOKEN", "GH_TOKEN", "DB_PASSWORD"]


def test_what_no_model_saw_is_left_out():
    log = working()
    log.command("login", f"token={TOKEN}")
    log.event("vendor/unknown", {"api_key": HEX})
    assert exposed(log) == []


@pytest.mark.parametrize("value", [HEX, "plain-words-key", "sunflower"])
def test_a_key_that_dsh_holds_is_hidden_bare_and_never_stored(cli, value):
    cli.home.mkdir(exist_ok=True)
    (cli.home / ".credentials.yaml").write_text(
        f"version: 1\nrefs:\n  ACME_KEY: {value}\n  LOCAL_KEY: ollama\n"
        f"records:\n  login: {{kind: browser-grant, payload: {{secret: x{PASSWORD}}}}}\n"
    )
    log = short_log(f"Is {value} or x{PASSWORD} for ollama or a browser-grant?")
    report = json.loads(cli.report(log, "--no-llm", "--format", "json").text)
    assert [each["name"] for each in report["facts"]["exposed"]] == [
        "ACME_KEY",
        "login.payload.secret",
    ]
    assert "Is [REDACTED:API_KEY:1] or [REDACTED:API_KEY:2] for ollama or a browser-grant?" in [
        step["text"] for step in report["steps"]
    ]
    files = [p for top in (cli.home, cli.folder) for p in top.rglob("*") if p.is_file()]
    holders = {p.name for p in files if value.encode() in p.read_bytes()}
    assert {name for name in holders if not name.endswith(".jsonl") or "audit" in name} == {
        ".credentials.yaml"
    }


def test_the_redact_command_knows_the_keys_that_dsh_holds(cli):
    cli.home.mkdir(exist_ok=True)
    (cli.home / ".credentials.yaml").write_text(f"refs: {{ACME_KEY: {HEX}}}")
    (cli.folder / "notes").write_text(f"See {HEX}.")
    assert cli("redact", "notes").out == "See [REDACTED:API_KEY:1]."


def test_a_store_that_cannot_be_read_is_pointed_out(cli):
    cli.home.mkdir(exist_ok=True)
    (cli.home / ".credentials.yaml").write_text("refs: {A: plain-words")
    run = cli.report(short_log(), "--no-llm")
    assert (run.code, ".credentials.yaml" in run.err, "plain-words" in run.err) == (0, True, False)


def test_past_the_limit_on_values_the_refusal_names_it(cli, monkeypatch):
    assert remembering.MOST_VALUES == 1_000_000
    monkeypatch.setattr(remembering, "MOST_VALUES", 1000)
    at_limit = " ".join(f"u{n}@acme.io" for n in range(1000))
    assert cli.report(short_log(at_limit), "--no-llm", "--hide", "Hello").code == 0
    run = cli.report(short_log(f"{at_limit} kim@acme.io"), "--no-llm")
    assert (run.code, "more than 1,000 different values" in run.err) == (3, True)
