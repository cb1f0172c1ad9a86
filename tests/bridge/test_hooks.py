"""Tools, events, the compaction barrier and the meter, in a real dsh."""

import json

import pytest

from dsh_bridge import Plugin
from dsh_bridge._generate import bundle_files
from dsh_bridge._manifest import describe
from dsh_bridge._project import write_files
from tests.bridge.plugins import hooked
from tests.bridge.support import wait_until
from tests.support.dsh import Dsh, dsh_executable
from tests.support.model_server import Reply

pytestmark = pytest.mark.dsh


@pytest.fixture(scope="module")
def running(tmp_path_factory, model_server, python):
    root = tmp_path_factory.mktemp("hooks")
    host = Dsh(dsh_executable(), root, model_server.url, env={"DSH_BRIDGE_PYTHON": python})
    rows = [describe(hooked.plugin, "hooked")]
    write_files(
        root / "hooked",
        bundle_files({"name": "hooked", "version": "1.0.0"}, rows, copy_runtime=True),
    )
    host.copy_in(root / "hooked")
    with host:
        yield host


@pytest.fixture
def host(running, llm):
    running.change_settings("hooked", {"enabled": True, "tool": False, "refuse": False})
    return running


def notes(host, session, key):
    path = host.home / f"{session}.notes"
    entries = map(json.loads, path.read_text().splitlines()) if path.exists() else ()
    return [entry[key] for entry in entries if key in entry]


def offered(request):
    return "Double a number." in json.dumps(request.body["tools"])


def test_a_plugin_that_is_off_says_so_and_does_nothing_else(host, llm):
    host.change_settings("hooked", {"enabled": False, "tool": True})
    session = host.new_session()
    host.turn(session, "Hello.")
    assert "switched off" in host.command(session, "/gauge")["text"]
    assert not offered(llm.seen("turn")[0])
    assert notes(host, session, "turns") == []


def test_a_tool_is_offered_only_while_it_is_on_and_its_arguments_are_checked(host, llm):
    session = host.new_session()
    host.turn(session, "Hello.")
    assert not offered(llm.seen("turn")[-1])

    host.change_settings("hooked", {"tool": True})
    session = host.new_session()
    llm.turns.extend(Reply(tool=("double", {"number": number})) for number in (21, "21"))
    results = [e for e in host.turn(session, "Double it.") if e["type"] == "tool/result"]
    assert offered(llm.seen("turn")[-1])
    assert r"{\"doubled\": 42}" in json.dumps(results[0])
    assert "Invalid arguments: $.number needs type" in json.dumps(results[1])


def test_events_arrive_in_order_although_a_call_failed(host):
    session = host.new_session()
    for _ in range(3):
        host.turn(session, "Hello.")
    wait_until(lambda: notes(host, session, "turns")[-1:] == [[1, 2, 3]])


def test_the_meter_gives_dshs_figures(host):
    session = host.new_session()
    assert host.command(session, "/gauge")["text"] == "0 0 None"
    host.turn(session, "Hello.")
    assert host.command(session, "/gauge")["text"] == "1 20 1000000"


def test_compaction_waits_for_the_plugin_and_stops_if_it_refuses(host, llm):
    session = host.new_session()
    llm.respond = lambda _: Reply("In short.")
    for _ in range(3):
        host.turn(session, "A long story. " * 500)

    host.change_settings("hooked", {"refuse": True})
    before = len(llm.requests)
    assert host.command(session, "/compact")["kind"] == "error"
    assert len(llm.requests) == before

    host.change_settings("hooked", {"refuse": False})
    assert host.command(session, "/compact")["kind"] == "success"
    assert notes(host, session, "summary") == [None, "In short."]


def test_a_hook_is_refused_if_its_switch_is_no_boolean_setting():
    with pytest.raises(ValueError, match="not a boolean setting"):
        Plugin("x").on_events("turn/end", when="typo")(hooked.watch)
