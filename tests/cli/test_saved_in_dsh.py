"""What a terminal takes from dsh's home: the terms to hide, and DeepSeek's key."""

import json
import subprocess
import sys

import pytest

from dsh_bridge import ModelError
from dsh_bridge.home import saved_setting
from narrator._app.cli.model_choice import connect
from testbed.answers import summary_reply
from testbed.dsh import MODEL_KEY
from testbed.logs import Log
from testbed.model_server import MockLlm
from tests.support.sessions import short_log

WEB = "profiles/web/cordis.patch.yml"
SAVED_KEY = "sk-" + "5e1b" * 8
CREDENTIALS = f"version: 1\nrefs:\n  DEEPSEEK_API_KEY: {SAVED_KEY}\n"


def save(cli, name, text):
    (cli.home / name).parent.mkdir(parents=True, exist_ok=True)
    (cli.home / name).write_bytes(text.encode(errors="surrogateescape"))


def row(config):
    return f"- id: trace-narrator\n  config: {config}\n"


def every_command(cli, text):
    log = Log("session-abc", title=text)
    log.prompt(text)
    log.store(cli.home)
    (cli.folder / "in.txt").write_text(text, encoding="utf-8")
    report = cli.report("session-abc", "--no-llm", "--output", "-")
    return report, cli("redact", "in.txt"), cli("list")


def test_the_terms_of_every_profile_and_layer_hold_in_every_command(cli):
    other = "- id: other\n  disabled: !!js process.exit(1)\n  config: !!js ({})\n"
    save(cli, WEB, other + row("{hideTerms: [Bluefin], outputDir: !!js process.cwd()}"))
    save(cli, "profiles/desktop/cordis.patch.yml", row("{hideTerms: [蓝鳍]}"))
    save(cli, "profiles/new/cordis.patch.yml", "# nothing yet\n")
    save(cli, "profiles/.DS_Store", "")
    save(cli, "cordis.patch.yml", "- insert: [{id: trace-narrator, config: {hideTerms: Orion}}]")
    save(cli, "settings.yaml", "trace-narrator:\n  hideTerms:\n    - Globex\n")
    for run in every_command(cli, "Ship Bluefin 蓝鳍 Orion Globex"):
        assert (run.code, "Ship [REDACTED:TERM:" in run.out) == (0, True)
        assert [term for term in ("Bluefin", "蓝鳍", "Orion", "Globex") if term in run.out] == []


def test_no_other_setting_holds_and_a_flag_adds_to_the_terms(cli):
    config = "{hideTerms: [Bluefin], keepTerms: [ann@corp.io], redact: 'off', format: md}"
    save(cli, WEB, row(config) + "- id: other\n  config: {hideTerms: [Ship]}\n")
    path = short_log("Ship Bluefin to Acme, ann@corp.io").write(cli.folder / "log.jsonl")
    run = cli("report", path, "--no-llm", "--hide", "Acme")
    assert run.out.endswith(".html\n")
    assert [w for w in ("Ship", "Bluefin", "Acme", "ann@corp.io") if w in run.text] == ["Ship"]


@pytest.mark.parametrize(
    ("value", "terms"),
    [
        ("[no, 007, 1:30, 2024-01-05, 'null', ~]", ["no", "007", "1:30", "2024-01-05", "null"]),
        (json.dumps(["🐟 fin"]), ["🐟 fin"]),
        ("", []),
    ],
)
def test_a_term_stays_as_it_is_spelt(cli, value, terms):
    save(cli, WEB, row(f"{{hideTerms: {value} }}"))
    assert saved_setting(cli.home, "trace-narrator", "hideTerms") == terms


def test_no_tag_is_run(cli):
    save(cli, WEB, row("{hideTerms: !!python/object/apply:os.mkdir [made]}"))
    assert saved_setting(cli.home, "trace-narrator", "hideTerms") == ["made"]
    assert not (cli.folder / "made").exists()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (row("{hideTerms: [Bluefin}"), 2),
        (row("{hideTerms: !!js \"['Bluefin']\"}"), 2),
        (row("{hideTerms: [!!js process.env.Bluefin]}"), 2),
        (row("!!js Bluefin"), 2),
        (row("{hideTerms: {Bluefin: 1}}"), 2),
        ("trace-narrator: {hideTerms: [Bluefin]}", 1),
        (row("{hideTerms: [Bluefin\udcff]}"), 1),
        (row("{hideTerms: &loop [Bluefin, *loop]}"), 1),
    ],
)
def test_terms_that_cannot_be_read_stop_every_command(cli, text, line):
    save(cli, WEB, text)
    for run in every_command(cli, "Ship Bluefin"):
        assert (run.code, run.out, "Bluefin" in run.err) == (2, "", False)
        assert f"cordis.patch.yml: see line {line}." in run.err


def test_a_file_that_cannot_be_opened_stops_every_command(cli):
    (cli.home / WEB).mkdir(parents=True)
    for run in every_command(cli, "Ship Bluefin"):
        assert (run.code, run.out, "it is a folder" in run.err) == (2, "", True)


def test_without_such_files_yaml_is_not_imported(cli):
    code = "import sys, narrator._app.cli as c; c.main(['redact']); sys.exit('yaml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], input=b"", check=False).returncode == 0


def sent_key(cli, server, *flags):
    server.respond = lambda _: summary_reply()
    assert cli.report(short_log(), "--yes", *flags).code == 0
    return server.requests[-1].headers.get("authorization", "").removeprefix("Bearer ")


def test_the_saved_key_goes_to_the_default_address_alone(cli, llm, monkeypatch):
    save(cli, ".credentials.yaml", CREDENTIALS)
    assert sent_key(cli, llm) == MODEL_KEY
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    assert sent_key(cli, llm) == SAVED_KEY
    with MockLlm() as other:
        assert sent_key(cli, other, "--base-url", other.url) == ""
        named = ("--base-url", other.url, "--api-key-env", "DEEPSEEK_API_KEY")
        assert (cli.report(short_log(), "--yes", *named).code, len(other.requests)) == (5, 1)


def test_a_key_saved_for_a_gateway_is_not_for_deepseek(cli, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    monkeypatch.delenv("DEEPSEEK_BASE_URL")
    save(cli, ".credentials.yaml", CREDENTIALS)
    assert connect("m", None, None, cli.home).name == "m (api.deepseek.com)"  # it sends nothing
    save(cli, WEB, "- id: llm-deepseek\n  config: {baseURL: 'https://gateway.invalid'}\n")
    with pytest.raises(ModelError, match="NO_KEY"):
        connect("m", None, None, cli.home)


def test_a_damaged_file_of_keys_is_named_and_not_quoted(cli, llm, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    save(cli, ".credentials.yaml", "refs: {DEEPSEEK_API_KEY: plain-words")
    run = cli.report(short_log(), "--yes")
    assert (run.code, llm.requests, ".credentials.yaml" in run.err) == (5, [], True)
    assert "plain-words" not in run.err + run.text


@pytest.mark.parametrize("root", ["/anthropic", "/anthropic/", "/anthropic/v1"])
def test_dshs_address_for_deepseek_works(cli, llm, monkeypatch, root):
    monkeypatch.setenv("DEEPSEEK_BASE_URL", llm.url + root)
    assert (sent_key(cli, llm), llm.requests[0].path) == (MODEL_KEY, "/chat/completions")


def test_a_gateways_route_of_that_name_is_kept(cli):
    with MockLlm() as other:
        sent_key(cli, other, "--base-url", f"{other.url}/anthropic/v1?version=2")
    assert other.requests[0].path == "/anthropic/v1/chat/completions?version=2"
