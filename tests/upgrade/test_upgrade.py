"""All that 0.1.0 stored in a dsh home opens whole, and still applies."""

import json
import shutil
import subprocess
import sysconfig
from contextlib import contextmanager

import pytest
from jsonschema import Draft202012Validator

from testbed.dsh import Dsh, dsh_executable
from testbed.memory import ids_in
from testbed.processes import wait_until
from tests.companions.side.support import context, events
from tests.support.shared import REPOSITORY
from tests.upgrade.homes import PASSWORD, folder_for, unpack
from tests.upgrade.record import SETTINGS, respond

pytestmark = pytest.mark.dsh


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def narrator(host, *words):
    command = [shutil.which("dsh-narrator", path=sysconfig.get_path("scripts")), *words]
    return subprocess.run(command, env=host.env, cwd=host.cwd, capture_output=True, text=True)


class Upgraded(Dsh):
    def __init__(self, root, llm_url):
        super().__init__(dsh_executable(), root, llm_url)
        self.cli("--profile", "web", "--dump-config")
        unpack(self)
        self.old = folder_for(self)
        self.seen = json.loads((self.old / "seen.json").read_bytes())
        self.main = self.seen["main"]
        self.old_export = lines_of(self.old / "workspace" / "memory.jsonl")
        # Without its log, memory has this session from the old database or not at all.
        gone = next(r["session"] for r in self.old_export if r.get("text") == "A closed detour.")
        shutil.rmtree(next(self.home.glob(f"sessions/*/{gone}")))
        assert narrator(self, "install").returncode == 0

    def run(self, line, session=None):
        result = self.command(session or self.main, line)
        assert result["kind"] == "success", result["text"]
        return result["text"]

    def written_by(self, line):
        before = set(self.workspace.rglob("*.json"))
        reply = self.run(line)
        (path,) = set(self.workspace.rglob("*.json")) - before
        return reply, path

    def get(self, route):
        status, _, body = self.http("GET", f"/api/dsh-trace-narrator/{route}")
        assert status == 200
        return body


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, model_server):
    with Upgraded(tmp_path_factory.mktemp("upgraded"), model_server.url) as host:
        yield host


@pytest.fixture
def host(upgraded, llm):
    llm.respond = respond
    return upgraded


@contextmanager
def without_terms(host):
    host.change_settings("trace-narrator", {"hideTerms": None})
    try:
        yield
    finally:
        terms = SETTINGS["trace-narrator"]["hideTerms"]
        host.change_settings("trace-narrator", {"hideTerms": terms})


def test_the_narrators_settings_and_saved_schema_apply_and_the_audit_log_goes_on(host, llm):
    reply, path = host.written_by("/trace-narrate --yes")

    assert reply.startswith("レポート")
    assert path.parent.name == "reports"
    text, sent = path.read_text("utf-8"), "".join(r.text for r in llm.seen("plugin"))
    assert json.loads(text)["summary"] == {"went_well": "The shelves."}
    assert len(llm.seen("plugin")) > 1  # at the default budget it would be one request
    for output in (text, sent):
        assert "help@shop.example" in output
        assert [w for w in ("Bluefin", "蓝鳍", "sales@", PASSWORD) if w in output] == []

    audit = "trace-narrator/audit.jsonl"
    (old,), (first, *_, last) = lines_of(host.old / "home" / audit), lines_of(host.home / audit)
    assert first == old
    assert old.keys() <= last.keys()
    assert (last["sessionId"], last["sent"]) == (host.main, True)


def test_a_cached_note_is_not_trusted_since_its_request_may_have_been_cut(host, llm):
    cache = "trace-narrator/cache"
    old = {path.name for path in (host.old / "home" / cache).iterdir()}
    assert old
    for name in old:
        (host.home / cache / name).write_text("STALE")
    for path in (host.home / cache).iterdir():
        if path.name not in old:
            path.unlink()
    host.run(f"/trace-narrate --yes --hide {host.root}")
    *parts, merge = llm.seen("plugin")
    assert (len(parts), "STALE" in merge.text) == (len(old), False)


def test_the_old_json_report_fits_todays_schema_and_a_new_one_has_all_its_keys(host):
    def keys(value, at=""):
        if isinstance(value, list):
            return {key for item in value for key in keys(item, at)}
        pairs = value.items() if isinstance(value, dict) else ()
        return {at, *(key for name, item in pairs for key in keys(item, f"{at}/{name}"))}

    (path,) = (host.old / "workspace" / "reports").iterdir()
    old = json.loads(path.read_bytes())
    schema = json.loads((REPOSITORY / "schemas" / "report.json").read_bytes())
    Draft202012Validator(schema).validate(old)
    new = json.loads(host.written_by("/trace-narrate --yes")[1].read_bytes())
    assert keys(old) - keys(new) == set()


def test_the_compass_keeps_its_language_its_prices_and_its_tool(host, llm):
    assert " CHF a request" in host.run("/compass")
    host.turn(host.new_session(), "Hello.")
    assert "context_compass" in json.dumps(llm.seen("turn")[-1].body["tools"])


def test_the_inspector_keeps_its_own_terms_and_a_language_that_was_once_the_default(host):
    reply, path = host.written_by("/payload 1")
    assert "已写入" in reply
    text = path.read_text("utf-8")
    assert (" replaces " in text, "Marlin" in text) == (True, False)


def test_cards_show_what_they_did_and_still_serve_their_file(host):
    for command, card in host.seen["cards"].items():
        now = json.loads(host.get(f"card?id={command}"))
        assert {key: now[key] for key in card} == card
    command, card = next(iter(host.seen["cards"].items()))
    old_report = (host.old / "workspace" / card["path"]).read_bytes()
    assert host.get(f"download?id={command}") == old_report


def test_sides_keep_their_numbers_and_states(host):
    listed = host.run("/side list")
    assert "#2 A finished detour. · Brought back" in listed
    assert "#1 " not in listed
    host.run("/side A new detour.")
    assert "#3 " in host.run("/side list")


def test_a_waiting_note_reaches_the_first_turn_once(host, llm):
    session = host.seen["unbegun"]
    assert "Summary waiting" in host.run("/side list", session)
    host.turn(session, "Begin.")
    (request,) = (request for request in llm.seen("turn") if "Begin." in context(request))
    assert context(request).count("The answer is 42.") == 1
    wait_until(lambda: not list((host.home / "dsh-bridge" / "notes").rglob("*.json")))
    assert json.dumps(events(host, session, "user/message")).count("The answer is 42.") == 1


def assert_holds_the_old_export(host, session, path):
    with without_terms(host):
        host.run(f"/memory export {path.name}", session)
    now = lines_of(path)
    for row in host.old_export:
        if row["type"] in ("record", "forgotten", "handoff"):
            assert sum(row.items() <= found.items() for found in now) == 1, row
    assert "walrus" not in path.read_text("utf-8")


def test_memory_has_every_record_and_what_was_forgotten_stays_so(host, llm):
    assert_holds_the_old_export(host, host.main, host.workspace / "again.jsonl")
    assert len(ids_in(host.run("/memory recall 购物车"))) == 1
    assert "four shelves were checked" in host.run("/memory resume")
    host.turn(host.new_session(), "Hello.")
    assert "memory_recall" in json.dumps(llm.seen("turn")[-1].body["tools"])


def test_memory_still_knows_the_secrets_of_old_sessions(host):
    session = host.new_session()
    host.turn(session, f"Try {PASSWORD} on the pelican box.")
    found = host.run("/memory recall pelican", session)
    assert ("on the pelican box" in found, PASSWORD in found) == (True, False)


def test_the_old_export_can_be_imported_into_another_project(host, tmp_path, monkeypatch):
    shutil.copy(host.workspace / "memory.jsonl", tmp_path)
    monkeypatch.setattr(host, "workspace", tmp_path)
    session = host.new_session()
    host.run("/memory import memory.jsonl", session)
    assert_holds_the_old_export(host, session, tmp_path / "again.jsonl")


def test_a_bundle_that_pip_has_left_behind_says_what_to_do_and_that_works(tmp_path, llm):
    host = Upgraded(tmp_path, llm.url)
    path = host.home / "profiles/web/node_modules/dsh-trace-narrator/lib/manifest.json"
    manifest = json.loads(path.read_bytes()) | {"protocol": 1}
    manifest["rows"][0]["module"] = "narrator._plugin"
    path.write_text(json.dumps(manifest))
    with host:
        reply = host.command(host.main, "/compass")
    assert (reply["kind"], "Reinstall the plugin" in reply["text"]) == ("error", True)
    doctor = narrator(host, "doctor", "--lang", "en")
    assert (doctor.returncode, "dsh-narrator install" in doctor.stdout) == (2, True)
    narrator(host, "install")
    assert narrator(host, "doctor").returncode == 0
