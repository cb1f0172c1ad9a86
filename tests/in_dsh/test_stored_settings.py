"""Where settings come from, and what a bad one in a file does, over dsh's own API."""

import json
import sys

import pytest

from dsh_bridge.home import saved_setting
from dsh_bridge.kit import Phrasebook
from testbed.answers import summary_reply
from testbed.dsh import MODEL_KEY, Dsh, RpcError, dsh_executable
from testbed.processes import descendants
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.dsh

ROW = "trace-narrator"
SHIM = json.loads((REPOSITORY / "dsh_bridge/_runtime/phrases.json").read_bytes())
ROWS = json.loads((REPOSITORY / "lib/manifest.json").read_bytes())["rows"]
DESCRIPTIONS = {c["name"]: c["description"] for row in ROWS for c in row["commands"]}
NO_SUCH_FLAG = Phrasebook()("zh-CN")("usage.unknown-flag", flag="--typo")


@pytest.fixture
def host(llm, tmp_path):
    """A dsh with the plugin in it, not yet started."""
    host = Dsh(dsh_executable(), tmp_path, llm.url, env={"DSH_BRIDGE_PYTHON": sys.executable})
    host.copy_in(REPOSITORY)
    return host


def write_patch(host, configs):
    rows = [{"id": row, "config": config} for row, config in configs.items()]
    (host.home / "profiles" / "web" / "cordis.patch.yml").write_text(json.dumps(rows))


def narrate(host):
    session = host.new_session()
    host.turn(session, "Say hello.")
    return host.command(session, "/trace-narrate --no-llm")["text"].splitlines()


def test_an_edit_lies_over_the_patch_row_applies_at_once_and_survives_a_restart(host):
    write_patch(host, {ROW: {"lang": "en", "outputDir": "from-patch", "format": "json"}})
    with host:
        assert ".json (" in narrate(host)[0]
        host.change_settings(ROW, {"format": "md"})
        with pytest.raises(RpcError):
            host.change_settings(ROW, {"maxCalls": 65})
        before = narrate(host)[0]
    with host:
        after = narrate(host)[0]
    for lead in (before, after):
        assert lead.startswith("Report written: from-patch/")
        assert ".md (" in lead


def test_a_bad_value_in_a_patch_row_is_named_by_the_command_and_can_be_corrected(host):
    bad = {"lang": "en", "tokenBudget": 5, "audit": {"keep": "many"}}
    write_patch(host, {ROW: bad, "trace-side": {"enabled": True, "lang": "twice"}})
    with host:
        assert narrate(host) == [
            "tokenBudget must be a whole number from 3000 to 100000.",
            "[exit 2]",
        ]
        host.change_settings(ROW, {"tokenBudget": 5000})
        assert narrate(host)[0].startswith("audit.keep must be")
        host.change_settings(ROW, {"audit.keep": 2})
        assert narrate(host)[0].startswith("Report written")

        result = host.command(host.new_session(), "/side list")
        assert result["kind"] == "error"
        assert result["text"].startswith("lang must be")


def test_every_row_speaks_its_own_language_or_else_the_first_rows_or_the_pages(host):
    off = {"enabled": False}  # so that the shim answers
    write_patch(host, {"trace-side": off, "trace-memory": {**off, "lang": "jp"}})

    def spoken(command):
        listed = {c["name"]: c["description"] for c in host.rpc("commands/list", agentId=session)}
        (language,) = [k for k, text in DESCRIPTIONS[command].items() if text == listed[command]]
        assert host.command(session, f"/{command}")["text"] == SHIM[language]["switched-off"]
        return language

    with host:
        session = host.new_session()
        assert spoken("side") == "zh-CN"
        host.http("POST", "/api/dsh-trace-narrator/language?shown=en")
        assert spoken("side") == "en"
        host.change_settings("locale", {"preference": "zh"})
        assert spoken("side") == "zh-CN"
        host.change_settings(ROW, {"lang": "en"})
        assert (spoken("side"), spoken("memory")) == ("en", "ja")
        assert descendants(host, "dsh_bridge") == []
        assert "There is no flag" in host.command(session, "/payload --typo")["text"]
        host.change_settings(ROW, {"lang": None})
        assert NO_SUCH_FLAG in host.command(session, "/payload --typo")["text"]
        host.change_settings("locale", {"preference": "en"})
    with host:
        session = host.new_session()
        host.http("POST", "/api/dsh-trace-narrator/language?shown=zh")
        assert spoken("side") == "en"
    with host:  # and with no page at all
        assert "There is no flag" in host.command(host.new_session(), "/payload --typo")["text"]


def test_other_spellings_of_a_language_work_from_a_file(host):
    names = {ROW: "en-US", "trace-compass": "zh", "trace-side": "jp", "trace-payload": "cn"}
    write_patch(host, {row: {"lang": name} for row, name in names.items()})
    with host:
        assert narrate(host)[0].startswith("Report written")
        session = host.new_session()
        for line in ("/compass --typo", "/payload --typo"):
            assert NO_SUCH_FLAG in host.command(session, line)["text"]
        reply = host.command(session, "/side list")["text"]
        assert reply.startswith(Phrasebook("companions.side")("ja")("listed.none"))


def test_terms_and_a_key_saved_in_dsh_hold_in_a_terminal(host, cli, llm, monkeypatch):
    terms = [
        "Bluefin",
        "蓝鳍 🐟",
        "on",
        "007",
        "null",
        "a: b #c",
        "O'Brien",
        "x\ty",
        "two\nlines",
        "long " * 30 + "end",
    ]
    del host.env["DEEPSEEK_API_KEY"]  # else dsh 0.1 refuses to save one
    with host:
        host.change_settings(ROW, {"hideTerms": terms, "format": "md"})
        host.rpc("credentials/set", ref="DEEPSEEK_API_KEY", value=MODEL_KEY)
        session = host.new_session()
        host.turn(session, "Ship Bluefin today.")
    assert saved_setting(host.home, ROW, "hideTerms") == terms
    (by_dsh,) = llm.seen("turn")
    assert MODEL_KEY in str(by_dsh.headers)  # so dsh, too, sends it to DEEPSEEK_BASE_URL

    monkeypatch.setenv("DSH_HOME", str(host.home))
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    llm.plugin.append(summary_reply())
    run = cli("report", session, "--yes")
    assert (run.code, run.out.endswith(".html\n")) == (0, True)
    assert llm.requests[-1].headers["authorization"] == f"Bearer {MODEL_KEY}"
    for text in (run.text, llm.requests[-1].text):
        assert ("Ship " in text, "Bluefin" in text) == (True, False)


def test_the_keys_that_dsh_holds_are_hidden_bare_and_named(host):
    from_variable, saved = "5e1b07c2" * 4, "quiet-harbour-lamp"
    host.env["DEEPSEEK_API_KEY"] = from_variable
    write_patch(host, {ROW: {"lang": "en", "format": "json"}})
    with host:
        host.rpc("credentials/set", ref="ACME_KEY", value=saved)
        session = host.new_session()
        host.turn(session, f"Compare {from_variable} with {saved}.")
        host.command(session, "/trace-narrate --no-llm")
    (text,) = (path.read_text(encoding="utf-8") for path in host.workspace.rglob("trace-*.json"))
    assert [value for value in (from_variable, saved) if value in text] == []
    names = [each["name"] for each in json.loads(text)["facts"]["exposed"]]
    assert names == ["DEEPSEEK_API_KEY", "ACME_KEY"]
