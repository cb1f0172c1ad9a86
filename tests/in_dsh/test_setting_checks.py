"""The form refuses what a run would, and a run names the setting that made it fail."""

import json
import re

import pytest

from companions.payload._plugin import plugin as payload
from dsh_bridge import CommandError, Plugin
from dsh_bridge.testing import FakeHost
from narrator._app.dsh.plugin import plugin
from testbed.model_server import Reply


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("schema", "sumary"),
        ("schema", "http://127.0.0.1:1/s.json"),
        ("schema", "https://ann:pw@127.0.0.1:1/s.json"),
        ("schema", "$DSH_HOME/missing.json"),
        ("schema", "$DSH_HOME/a-file"),
        ("schemaDir", "a\0b"),
        ("outputDir", "-"),
        ("outputDir", "–"),
        ("outputDir", "$DSH_HOME/a-file/reports"),
        ("audit.dir", "a-file"),
        ("upload.endpoint", "https:///"),
        ("upload.endpoint", "https://127.0.0.1:99999/"),
    ],
)
def test_the_form_and_a_run_refuse_the_same(dsh, https, session, settings, setting, value):
    (dsh.home / "a-file").write_text("Not JSON")
    route = f"/api/dsh-trace-narrator/check?id=trace-narrator/setting/{setting}"
    status, _, answer = dsh.http("POST", route, {"value": value, "language": "en"})
    assert status == 200
    assert json.loads(answer)["value"]

    settings({"upload.endpoint": https.url, setting: value})
    result = dsh.command(session, "/trace-narrate --no-llm --yes --upload")
    assert result["kind"] == "error"
    assert re.findall(r"Check the setting (\S+),", result["text"]) == [setting]


@pytest.mark.parametrize(
    ("setting", "value", "flags"),
    [
        ("schema", "schemas/missing.json", "--no-llm"),
        ("model", "some-other", ""),
        ("upload.endpoint", "https://127.0.0.1:1/", "--no-llm --upload"),
        ("upload.authEnv", "NOT_SET", "--no-llm --upload https://127.0.0.1:1/"),
    ],
)
def test_what_only_a_run_can_find_is_named_too(dsh, llm, session, settings, setting, value, flags):
    llm.plugin.append(Reply("No such model.", status=400))
    settings({setting: value})
    reply = dsh.command(session, f"/trace-narrate --yes {flags}")["text"]
    assert re.findall(r"Check the setting (\S+),", reply) == [setting]


def test_a_setting_that_a_flag_overrides_is_not_named(dsh, session, settings):
    settings({"schema": "debug"})
    reply = dsh.command(session, "/trace-narrate --schema sumary")["text"]
    assert "There is no schema" in reply
    assert "setting" not in reply


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("schema", "PR"),
        ("schema", "in/the/workspace.json"),
        ("schema", "https://127.0.0.1:1/not-fetched.json"),
        ("outputDir", "-reports"),
        ("outputDir", "$DSH_HOME/not/made/yet"),
        ("audit.dir", "audit"),
        ("upload.endpoint", ""),
        ("upload.endpoint", "HTTPS://[::1]:8443/in?a=b"),
    ],
)
async def test_what_a_run_may_accept_is_let_through_and_nothing_is_made(tmp_path, setting, value):
    assert await FakeHost(plugin, home=tmp_path).check_setting(setting, value) is None
    assert list(tmp_path.iterdir()) == []


@pytest.mark.anyio
async def test_the_inspector_checks_its_folder_even_while_it_is_off():
    off = FakeHost(payload, settings={"enabled": False})
    assert "フォルダー" in await off.check_setting("outputDir", "-", "ja")
    with pytest.raises(CommandError, match="Check the setting outputDir"):
        await FakeHost(payload, settings={"lang": "en", "outputDir": "-"}).run("/payload")


@pytest.mark.parametrize("name", ["missing", "audit"])
def test_only_a_field_can_have_a_check(name):
    with pytest.raises(ValueError, match="is not a setting"):
        Plugin("other", settings=plugin.settings).check_setting(name)
