"""The JavaScript half, in a real dsh that holds the narrator and a bundle of test plugins."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dsh_bridge._install.generate import bundle_files
from dsh_bridge._install.project import write_files
from dsh_bridge._manifest import describe
from dsh_bridge._peer import MAX_FRAME_BYTES
from testbed.answers import summary_reply
from testbed.dsh import MODEL_KEY, Dsh, dsh_executable
from testbed.model_server import Reply
from testbed.processes import assert_all_end, descendants, wait_until
from tests.bridge.plugins import broken, sample
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.dsh

SECRET = "hunter2" * 2

# dsh's own API needs sessionQuery, so it cannot be left out. This makes it fail for one session.
SABOTEUR = """
export const inject = ['commands', 'sessionQuery', 'fs']
export function apply(ctx) {
  let victim
  let failures = 0
  const query = Object.getPrototypeOf(ctx.sessionQuery)
  const observe = query.observeSession
  query.observeSession = function (id, ...rest) {
    if (id !== victim) return observe.call(this, id, ...rest)
    failures++
    throw new Error('the index is damaged')
  }
  const handler = ({ rawInput }) => {
    victim = rawInput.trim()
    return { kind: 'success', text: String(failures) }
  }
  ctx.commands.register({ name: 'sabotage', description: 'x', input: { hint: 'id' }, handler })

  // As a later dsh might: take a method away, or put it back.
  const files = Object.getPrototypeOf(ctx.fs)
  let kept
  function swap() {
    ;[kept, files.writeText] = [files.writeText, kept]
    return { kind: 'success', text: 'swapped' }
  }
  ctx.commands.register({ name: 'swap-method', description: 'x', handler: swap })
}
"""


def make_dsh(root, model_server, python):
    environment = {
        "DSH_BRIDGE_PYTHON": str(python),
        "DEEPSEEK_API_KEY": MODEL_KEY,
        "SAMPLE_TOKEN": SECRET,
        "db_password": SECRET,
        "PIP_INDEX_URL": f"https://ada:{SECRET}@mirror.invalid/",
        "NO_PROXY": "127.0.0.1,[::1]",
        "HARMLESS": "kept",
    }
    host = Dsh(dsh_executable(), root, model_server.url, env=environment)
    rows = [describe(sample.plugin, "sample"), describe(broken.plugin, "broken")]
    files = bundle_files({"name": "samples", "version": "1.0.0"}, rows, copy_runtime=True)
    write_files(root / "samples", files)
    host.copy_in(root / "samples")
    return host


@pytest.fixture(scope="module")
def running(tmp_path_factory, model_server, python):
    host = make_dsh(tmp_path_factory.mktemp("bridge"), model_server, python)
    host.copy_in(REPOSITORY)
    saboteur = host.root / "saboteur.mjs"
    saboteur.write_text(SABOTEUR)
    host.patch.append({"insert": [{"id": "saboteur", "name": str(saboteur)}]})
    with host:
        host.change_settings("trace-narrator", {"lang": "en"})
        yield host


@pytest.fixture
def host(running, llm):
    return running


@pytest.fixture(scope="module")
def session(running):
    session_id = running.new_session()
    running.turn(session_id, "Say hello.")
    return session_id


def text_of(result):
    assert result["kind"] == "success", result
    return result["text"]


def kill_sidecars(host):
    for process in descendants(host, "-m dsh_bridge"):
        process.kill()


def assert_crashed(result):
    assert result["kind"] == "error"
    assert "ended unexpectedly" in result["text"]
    assert "Run the command again" in result["text"]


def test_the_sidecar_gets_no_key_but_can_ask_for_the_one_its_settings_name(host, session):
    environment = json.loads(text_of(host.command(session, "/about")))["environment"]
    assert (environment["HARMLESS"], environment["NO_PROXY"]) == ("kept", "127.0.0.1,::1")
    assert not [value for value in environment.values() if MODEL_KEY in value or SECRET in value]
    assert text_of(host.command(session, "/secret auth.variable")) == json.dumps([SECRET])
    assert "NOT_DECLARED" in host.command(session, "/secret greeting")["text"]


def test_a_service_that_was_not_declared_is_refused(host, session, llm):
    assert "NOT_DECLARED" in host.command(session, f"/fetch {llm.url}")["text"]


def test_a_plugin_that_fails_to_import_costs_only_its_own_commands(host, session):
    before = json.loads(text_of(host.command(session, "/about")))["pid"]
    result = host.command(session, "/broken")
    assert result["kind"] == "error"
    assert "could not be imported" in result["text"]
    assert "RuntimeError at plugins/broken.py" in result["text"]
    assert SECRET not in result["text"]
    assert json.loads(text_of(host.command(session, "/about")))["pid"] == before


def test_faults_are_told_without_their_text_and_prints_reach_no_log(host, session, llm):
    llm.plugin.append(Reply(f"bad key {SECRET}", status=401))
    lines = [f"/fail {SECRET}", f"/copy {SECRET} b", "/complete Hi", f"/shout {SECRET}"]
    bug, refusal, model, shout = (host.command(session, line)["text"] for line in lines)
    assert bug.startswith("The plugin has a bug")
    assert refusal.endswith("calls.\nFS_NOT_FOUND")
    assert model == "The request to the model failed.\nAUTH"
    assert shout == "stdin holds ''"
    assert SECRET not in bug + host.log.read_text()


def test_text_of_any_kind_crosses_the_wire(host, session):
    text = "a\u2028b\n中文 🙂 \\ \ud800 z"
    assert text_of(host.command(session, f"/echo {text}")) == text


def test_a_message_over_the_frame_limit_fails_alone(host, session):
    assert "FRAME_TOO_LARGE" in host.command(session, f"/write-large {MAX_FRAME_BYTES}")["text"]
    assert not (host.workspace / "large.txt").exists()
    assert text_of(host.command(session, f"/write-large {2**22}")) == "large.txt"
    assert (host.workspace / "large.txt").stat().st_size == 2**22


def test_a_log_of_several_pages_arrives_whole_also_when_session_query_fails(host, session):
    other, prompts = host.new_session(), [f"{n} " + "word " * 90_000 + "end" for n in range(3)]
    for prompt in prompts:
        host.turn(other, prompt)

    def read():
        return json.loads(text_of(host.command(session, f"/read {other}")))

    assert read() == prompts
    host.command(session, f"/sabotage {other}")
    wait_until(lambda: read() == prompts)  # the stored log can trail the live one
    assert int(text_of(host.command(session, "/sabotage nobody"))) > 0


def test_a_service_that_dsh_has_changed_is_named_with_its_version(host, session):
    host.command(session, "/swap-method")
    try:
        reply = host.command(session, "/trace-narrate --no-llm")
    finally:
        host.command(session, "/swap-method")
    assert reply["kind"] == "error"
    assert reply["text"].startswith(f"In dsh {host.version}, the service fs.writeText has changed")
    assert "TypeError" not in reply["text"]


def test_leaving_a_stream_early_hangs_up_on_the_model(host, session, llm):
    llm.plugin.append(Reply("First", endless=True))

    def answer(_):  # asked while the command still runs
        assert llm.seen("plugin")[0].hung_up.wait(30)
        return "Yes"

    assert text_of(host.command(session, "/first-words Go", answer)) == "First"


def test_a_command_that_dsh_aborts_hangs_up_on_the_model(host, session, llm):
    host.command(session, "/echo warm")
    llm.plugin.append(Reply("First", endless=True))
    with pytest.raises(TimeoutError):
        host.command(session, "/complete Go", timeout=2)
    assert wait_until(lambda: llm.seen("plugin"))[0].hung_up.wait(30)


def test_twenty_commands_at_once_do_not_mix(host, llm):
    sessions = [host.new_session() for _ in range(20)]
    for n, session in enumerate(sessions):
        host.turn(session, f"prompt-{n}")
    llm.respond = lambda request: Reply(json.dumps(request.body["messages"][-1]["content"]))
    all_asked = threading.Barrier(20)

    def answer(questions):
        all_asked.wait(60)
        return {"selected": [], "custom": f"answer-to-{questions[0]['question']}."}

    def run(n):
        return text_of(host.command(sessions[n], f"/everything file-{n}", answer))

    with ThreadPoolExecutor(20) as pool:
        paths = list(pool.map(run, range(20)))
    assert paths == [f"file-{n}.txt" for n in range(20)]
    for n, path in enumerate(paths):
        assert f"prompt-{n} answer-to-file-{n}." in (host.workspace / path).read_text()


def test_a_kill_while_reading_fails_that_command_alone(host, session, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(host.command, session, f"/read-for-ever {tmp_path / 'reading'}")
        wait_until((tmp_path / "reading").exists)
        kill_sidecars(host)
    assert_crashed(result.result())
    assert json.loads(text_of(host.command(session, "/read"))) == ["Say hello."]


def test_a_question_that_is_left_open_times_out(host, session):
    args = {"agentId": session, "line": "/ask-briefly Well?", "submittedAttachments": []}
    with host.stream("$events") as receive:  # a page is there to answer, and does not
        receive(30)
        assert text_of(host.rpc("commands/execute", **args)["result"]) == "null"


def test_a_kill_while_asking_sends_nothing_and_writes_nothing(host, session, llm):
    args = {"agentId": session, "line": "/trace-narrate --output asked", "submittedAttachments": []}
    with host.stream("$events") as receive, ThreadPoolExecutor(1) as pool:
        receive(30)
        result = pool.submit(host.rpc, "commands/execute", **args)
        wait_until(lambda: receive(30).get("event") == "user-questions/request")
        kill_sidecars(host)
    assert_crashed(result.result()["result"])
    assert "[exit 1]" in result.result()["result"]["text"]
    assert not (host.workspace / "asked").exists()
    assert "Report written" in text_of(host.command(session, "/trace-narrate --no-llm"))
    assert llm.seen("plugin") == []


def test_a_kill_while_streaming_hangs_up_and_replays_nothing(host, session, llm):
    llm.plugin.extend([Reply('{"title": "Half', endless=True), summary_reply()])
    line, folder = "/trace-narrate --yes --output streamed", host.workspace / "streamed"
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(host.command, session, line)
        (request,) = wait_until(lambda: llm.seen("plugin"))
        kill_sidecars(host)
    assert_crashed(result.result())
    assert request.hung_up.wait(30)
    assert not folder.exists()

    assert "Report written" in text_of(host.command(session, line))
    assert (len(llm.seen("plugin")), len(list(folder.iterdir()))) == (2, 1)


def test_a_killed_sidecar_takes_its_children_with_it(host, session):
    host.command(session, "/spawn")
    children = descendants(host, "time.sleep")
    kill_sidecars(host)
    assert_all_end(children)


def test_a_broken_python_is_explained_can_be_mended_and_ends_with_a_killed_dsh(
    tmp_path, model_server, python
):
    named = tmp_path / "python"
    with make_dsh(tmp_path, model_server, named) as host:
        session = host.new_session()

        def reply_with(script):
            named.write_text(f"#!/bin/sh\n{script}\n")
            named.chmod(0o755)
            return host.command(session, "/echo Working")["text"]

        assert host.command(session, "/echo")["text"].startswith("Python was not found")
        assert reply_with(f"echo {SECRET} >&2; exit 2").startswith("Python did not start (2)")
        assert "dsh_bridge is missing" in reply_with(f'exec "{python}" -S "$@"')
        assert SECRET not in host.log.read_text()
        assert reply_with(f'exec "{python}" "$@"') == "Working"

        host.command(session, "/spawn")
        with ThreadPoolExecutor(1) as pool:
            pool.submit(host.command, session, f"/block {tmp_path / 'blocking'}")
            wait_until((tmp_path / "blocking").exists)
            processes = descendants(host)
            host.process.kill()
        assert len(processes) == 2
        assert_all_end(processes)


def test_no_python_runs_before_first_use_or_after_dsh_has_stopped(tmp_path, model_server, python):
    with make_dsh(tmp_path, model_server, python) as host:
        session = host.new_session()
        host.turn(session, "Say hello.")
        assert descendants(host, python) == []
        host.command(session, "/spawn")
        processes = descendants(host, python)
    assert len(processes) == 2
    assert_all_end(processes)
