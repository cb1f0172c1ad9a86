"""Tools, events, the compaction barrier, the meter and the widgets' routes, in a real dsh."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from dsh_bridge import Plugin
from dsh_bridge._install.generate import bundle_files
from dsh_bridge._install.project import write_files
from dsh_bridge._manifest import describe
from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import Reply
from testbed.processes import descendants, wait_until
from tests.bridge.plugins import hooked

pytestmark = pytest.mark.dsh

BADGE, ECHO = "hooked/badge/turns", "hooked/page/echo"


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
    off = dict.fromkeys(hooked.SWITCHES, False)
    running.change_settings("hooked", {"enabled": True, **off})
    return running


def notes(host, session, key):
    path = host.home / f"{session}.notes"
    entries = map(json.loads, path.read_text().splitlines()) if path.exists() else ()
    return [entry[key] for entry in entries if key in entry]


def ask(host, route, method="GET", **query):
    """The route's answer, or else its status."""
    status, _, body = host.http(method, f"/api/hooked/{route}?{urlencode(query)}")
    return json.loads(body) if status == 200 else status


def notices(host, session):
    return [notice for notice in ask(host, "changes")["notices"] if notice["session"] == session]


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


def test_a_notice_stays_until_it_is_dismissed_or_the_compaction_works(host, llm):
    session = host.new_session()
    llm.respond = lambda _: Reply("In short.")
    for _ in range(3):
        host.turn(session, "A long story. " * 500)
    host.change_settings("hooked", {"refuse": True})
    for _ in range(2):
        host.command(session, "/compact")
    [notice] = notices(host, session)
    assert notice["text"].endswith("The disk is full.")
    ask(host, "dismiss", "POST", id=notice["id"])
    assert notices(host, session) == []

    host.command(session, "/compact")
    assert len(notices(host, session)) == 1
    host.change_settings("hooked", {"refuse": False})
    host.command(session, "/compact")
    assert notices(host, session) == []


def sent_back(events):
    messages = (event["data"] for event in events if event["type"] == "user/message")
    return [m["content"][0]["text"] for m in messages if m["source"]["kind"] == "plugin:hooked"]


def test_a_stop_hook_sends_the_agent_back_once_in_each_turn(host, llm):
    session = host.new_session()
    assert sent_back(host.turn(session, "Hello.")) == []
    host.change_settings("hooked", {"insist": True})
    for requests in (3, 5):
        assert sent_back(host.turn(session, "Hello.")) == ["Say it again."]
        assert len(llm.seen("turn")) == requests
    assert "Say it again." in llm.seen("turn")[2].text


@pytest.mark.parametrize("switches", [["dawdle"], ["insist", "die"]])
def test_a_turn_ends_as_usual_if_python_is_slow_or_dead(host, llm, switches):
    host.change_settings("hooked", dict.fromkeys(switches, True))
    session = host.new_session()
    assert host.turn(session, "Hello.")[-1]["data"]["reason"] == {"kind": "completed"}
    assert len(llm.seen("turn")) == 1
    assert "The turn ended without the check by hooked." in notices(host, session)[0]["text"]


def test_a_turn_that_is_cancelled_meanwhile_neither_waits_nor_goes_on(host, llm):
    host.change_settings("hooked", {"insist": True, "linger": True})
    session = host.new_session()
    with ThreadPoolExecutor(1) as pool:
        turn = pool.submit(host.turn, session, "Hello.")
        wait_until(lambda: notes(host, session, "lingering"))
        host.rpc("session/cancel", request={"sessionId": session})
        assert turn.result()[-1]["data"]["reason"]["kind"] == "aborted"
    (host.home / f"{session}.go").touch()
    wait_until(lambda: notes(host, session, "lingering") == [True, False])
    host.change_settings("hooked", {"insist": False})
    host.turn(session, "Hello again.")
    assert ["Say it again." in request.text for request in llm.seen("turn")] == [False, False]
    assert notices(host, session) == []


def test_a_request_for_changes_is_held_until_a_turn_ends_or_a_setting_changes(host):
    session = host.new_session()
    before = ask(host, "changes")
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(ask, host, "changes", after=before["revision"])
        host.turn(session, "Hello.")
        after = held.result()
        assert after["sessions"][session] == after["revision"]
        assert (after["settings"], after["on"]) == (before["settings"], [ECHO])

        held = pool.submit(ask, host, "changes", after=after["revision"])
        host.change_settings("hooked", {"badge": True})
        assert held.result()["settings"] != before["settings"]
        assert held.result()["on"] == [BADGE, ECHO]


def test_widgets_start_python_only_while_on_and_work_for_a_session_that_is_not_open(host):
    session = host.new_session()
    host.turn(session, "Hello.")
    host.__exit__()
    host.__enter__()

    assert "switched off" in ask(host, "widget", id=BADGE, session=session)["error"]
    host.change_settings("hooked", {"enabled": False, "badge": True})
    for widget in (BADGE, ECHO):
        assert "switched off" in ask(host, "widget", id=widget, session=session)["error"]
    assert ask(host, "changes")["on"] == []
    assert descendants(host, "dsh_bridge") == []

    host.change_settings("hooked", {"enabled": True})
    assert ask(host, "widget", id=BADGE, session=session)["value"]["text"] == "1"
    page = ask(host, "widget", id=ECHO, session=session, parameters=urlencode({"q": "茶 & b=c"}))
    assert json.loads(page["value"]) == [str(host.workspace), {"q": "茶 & b=c"}]
    assert descendants(host, "dsh_bridge")


def test_only_a_widget_of_a_real_session_is_run_and_only_after_a_login(host):
    host.change_settings("hooked", {"tool": True})
    session = host.new_session()
    for hook in ("hooked/tool/double", "hooked/compaction/barrier", "hooked/page/other", ""):
        assert ask(host, "widget", id=hook, session=session) == 404
    for unknown in ("session-none", "../..", ""):
        assert ask(host, "widget", id=ECHO, session=unknown) == 404
    for route in ("GET changes", "GET widget", "POST dismiss"):
        method, name = route.split()
        assert host.http(method, f"/api/hooked/{name}", auth=False)[0] == 401


def test_a_bug_in_a_page_is_told_without_the_exceptions_text(host):
    answer = ask(host, "widget", id=ECHO, session=host.new_session(), parameters="secret=plum")
    assert "KeyError" in answer["error"]
    assert "plum" not in answer["error"]


def test_a_card_may_name_only_a_panel_of_its_plugin(host):
    session = host.new_session()
    assert "NO_SUCH_PANEL" in host.command(session, "/show turns")["text"]
    host.command(session, "/show echo")
    host.command(session, "/gauge")
    card = ask(host, "card", id=ask(host, "latest", session=session, ended="show")["commandId"])
    assert card["result"]["panel"] == {"id": ECHO, "parameters": {"a": "b"}}


def test_a_hook_is_refused_if_its_switch_is_no_boolean_setting():
    with pytest.raises(ValueError, match="not a boolean setting"):
        Plugin("x").on_events("turn/end", when="typo")(hooked.watch)
