"""Where settings come from, and what a bad one in a file does, over dsh's own API."""

import json
import sys

import pytest

from dsh_bridge import Plugin
from dsh_bridge._generate import bundle_files
from dsh_bridge._manifest import describe
from dsh_bridge._project import write_files
from tests.support.dsh import Dsh, RpcError, dsh_executable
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
