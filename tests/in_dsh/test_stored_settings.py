"""Where settings come from, and what a bad one in a file does, over dsh's own API."""

import json
import sys

import pytest

from dsh_bridge import Plugin
from dsh_bridge._install.generate import bundle_files
from dsh_bridge._install.project import write_files
from dsh_bridge._manifest import describe
from dsh_bridge.home import saved_setting
from tests.support.answers import summary_reply
from tests.support.dsh import MODEL_KEY, Dsh, RpcError, dsh_executable
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.dsh

ROW = "trace-narrator"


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


def add_plugin_that_trusts_its_settings(host):
    async def handler(call):
        pass

    schema = {"type": "object", "properties": {"times": {"type": "integer", "default": 1}}}
    plugin = Plugin("trusting", settings=schema)
    plugin.command("trusting")(handler)
    package = {"name": "trusting", "version": "1.0.0"}
    files = bundle_files(package, [describe(plugin, "trusting")], copy_runtime=True)
    write_files(host.root / "trusting", files)
    host.copy_in(host.root / "trusting")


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
    add_plugin_that_trusts_its_settings(host)
    bad = {"lang": "en", "tokenBudget": 5, "audit": {"keep": "many"}}
    write_patch(host, {ROW: bad, "trusting": {"times": "twice"}})
    with host:
        assert narrate(host) == [
            "tokenBudget must be a whole number from 3000 to 100000.",
            "[exit 2]",
        ]
        host.change_settings(ROW, {"tokenBudget": 5000})
        assert narrate(host)[0].startswith("audit.keep must be")
        host.change_settings(ROW, {"audit.keep": 2})
        assert narrate(host)[0].startswith("Report written")

        result = host.command(host.new_session(), "/trusting")
        assert result["kind"] == "error"
        assert result["text"].startswith("The setting times is not valid.")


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
