"""Memory as its users meet it: in a real dsh, through its commands."""

import json
import stat
from contextlib import contextmanager

import pytest

from companions.side._store import SideRegistry
from testbed.kills import Trial
from testbed.memory import ROW, MemoryDsh, ids_in, is_compaction
from testbed.model_server import Reply
from testbed.processes import wait_until

pytestmark = pytest.mark.dsh

MOVED = "我以前住上海，现在住杭州；下一步整理照片"
SUMMARY = "They live in Hangzhou, and will sort photos next."
LONG = "A long story. " * 500
TOO_LONG = Reply("This model's maximum context length is 100000 tokens.", status=400)
PASSWORD = "Zq7" + "vK2m" + "Xw9pL"


@pytest.fixture(scope="module")
def running(tmp_path_factory, model_server):
    with MemoryDsh(tmp_path_factory.mktemp("memory"), model_server.url) as host:
        yield host


@pytest.fixture
def host(running, llm):
    running.new_project()
    running.change_settings(ROW, {"enabled": True, "lang": "en", "tool": None, "presets": None})
    queued = llm.respond
    llm.respond = lambda request: Reply(SUMMARY) if is_compaction(request) else queued(request)
    return running


def said(host, session):
    return [(record["role"], record["text"]) for record in host.exported(session)]


def kill_sidecar(host):
    for sidecar in host.sidecars():
        sidecar.kill()
        wait_until(lambda: not sidecar.is_running())  # noqa: B023


def test_it_is_off_until_enabled_and_then_catches_up(host):
    host.change_settings(ROW, {"enabled": None})
    kill_sidecar(host)
    session = host.new_session()
    host.turn(session, MOVED)
    assert "switched off" in host.memory(session, "status", "error")
    assert not host.sidecars()

    host.change_settings(ROW, {"enabled": True})
    assert MOVED in host.memory(host.new_session(), "recall 杭州")


def test_what_was_said_survives_a_restart_a_compaction_and_a_new_session(host, llm):
    session = host.new_session()
    seq = next(
        e["seq"] for e in host.turn(session, MOVED) if MOVED in str(e["data"].get("content"))
    )
    found = host.memory(session, "recall 杭州")
    assert f"{session} #{seq}\n> {MOVED}" in found
    assert stat.S_IMODE(host.database.stat().st_mode) == 0o600
    assert stat.S_IMODE(host.database.parent.stat().st_mode) == 0o700

    host.__exit__()
    host.__enter__()
    host.turn(session, LONG)
    assert ids_in(host.memory(session, "recall 杭州")) == ids_in(found)

    assert host.command(session, "/compact")["kind"] == "success"
    handoff = host.memory(session, "resume")
    assert "did not go on" not in handoff
    assert host.memory(session, f"read {ids_in(handoff)[0]}").endswith(f"\n{SUMMARY}")
    roles = [role for role, _ in said(host, session)]
    assert roles == ["user", "assistant", "user", "assistant", "summary"]

    host.change_settings(ROW, {"tool": True})
    later = host.new_session()
    model = {"provider": "deepseek-official", "model": "another-model"}
    host.rpc("session/selectModel", request={"sessionId": later, **model})
    llm.turns.append(Reply(tool=("session_resume", {})))
    llm.turns.append(Reply(tool=("memory_recall", {"query": "照片"})))
    llm.turns.append(Reply(tool=("memory_read", {"id": ids_in(found)[0]})))
    events = host.turn(later, "Carry on.")
    resumed, recalled, read = (str(e["data"]) for e in events if e["type"] == "tool/result")
    assert SUMMARY in resumed
    assert all(f'"session": "{session}", "event": {seq}' in text for text in (recalled, read))
    assert MOVED in llm.seen("turn")[-1].text
    assert llm.seen("turn")[-1].body["model"] == "another-model"


def test_only_a_persons_words_and_visible_replies_are_kept(host, llm):
    (host.workspace / "AGENTS.md").write_text("Injected rules.")
    (host.workspace / "config.ini").write_text(f"password = {PASSWORD}\n")
    session = host.new_session()
    look = ("read", {"file_path": "config.ini"})
    llm.turns.extend([Reply("Looking.", "Hidden thought.", look), Reply(f"Try {PASSWORD} now.")])
    host.turn(session, "Log in.")
    wait_until(lambda: list(host.home.glob(f"{ROW}/{host.workspace.name}*")))  # with no command
    assert said(host, session) == [
        ("user", "Log in."),
        ("assistant", "Looking."),
        ("assistant", "Try [REDACTED:PASSWORD] now."),
    ]
    assert "memory_recall" not in json.dumps(llm.seen("turn")[0].body["tools"])
    assert (len(llm.seen("turn")), llm.seen("plugin")) == (2, [])

    kill_sidecar(host)  # the next one has to learn the password again
    other = host.new_session()
    host.turn(other, f"Is {PASSWORD} still right?")
    assert ("user", "Is [REDACTED:PASSWORD] still right?") in said(host, other)
    assert PASSWORD.lower().encode() not in host.database.read_bytes().lower()


def test_a_subagents_prompt_is_not_a_persons(host, llm):
    session = host.new_session()
    llm.turns.append(Reply(tool=("subagent", {"description": "Count", "prompt": "Count quokkas"})))
    host.turn(session, "Delegate it.")
    wait_until(
        lambda: any("Count quokkas" in str(r.body["messages"][:2]) for r in llm.seen("turn"))
    )
    assert {record["session"] for record in host.exported(session)} == {session}
    assert "Nothing in" in host.memory(session, "recall quokkas")


def test_a_fork_adds_only_its_own_messages(host):
    session = host.new_session()
    host.turn(session, "Shared past.")
    fork = host.rpc("session/fork", request={"sessionId": session})["sessionId"]
    host.turn(fork, "Own future.")
    records = [(r["session"], r["text"]) for r in host.exported(fork) if r["role"] == "user"]
    assert records == [(session, "Shared past."), (fork, "Own future.")]


def test_work_did_not_stop_in_a_side_chat(host):
    session = host.new_session()
    host.turn(session, "The main work.")
    host.command(session, "/side")
    side = SideRegistry(host.home).sides_of(session)[0].session
    host.turn(side, f"A detour. {LONG}")
    assert host.command(side, "/compact")["kind"] == "success"
    assert SUMMARY in host.memory(side, "resume")
    host.command(session, "/side close")

    for asking in (session, host.new_session()):
        resumed = host.memory(asking, "resume")
        assert "The main work." in resumed
        assert side not in resumed
    assert side in host.memory(session, "recall detour")


def test_a_password_that_is_a_word_does_not_take_the_word_with_it(host, llm):
    project = host.workspace.name
    session = host.new_session()
    host.turn(session, before := f"Let {project} queue with RabbitMQ.")
    host.memory(session, "status")
    compose = f"RABBITMQ_DEFAULT_PASS: rabbitmq\nPOSTGRES_PASSWORD: {project}\n"
    (host.workspace / "compose.yml").write_text(compose)
    look = ("read", {"file_path": "compose.yml"})
    llm.turns.extend([Reply(tool=look), Reply("rabbitmq runs, and its password is rabbitmq.")])
    host.turn(session, "Look.")
    first, *_, last = (text for _, text in said(host, session))
    assert (first, last) == (before, "rabbitmq runs, and its password is [REDACTED:PASSWORD].")


def test_other_presets_and_other_projects_are_left_out(host):
    host.change_settings(ROW, {"presets": ["minimal"]})
    session = host.new_session()
    host.turn(session, MOVED)
    assert said(host, session) == []
    host.change_settings(ROW, {"presets": ["minimal", "standard"]})
    assert MOVED in host.memory(session, "recall 杭州")
    host.new_project()
    assert "Nothing in" in host.memory(host.new_session(), "recall 杭州")


def test_what_is_forgotten_does_not_return_on_replay_or_import(host):
    session = host.new_session()
    host.turn(session, "My nickname is zanzibarwombat.")
    host.memory(session, "export before.jsonl")
    (record,) = ids_in(host.memory(session, "recall zanzibarwombat"))
    assert host.memory(session, f"forget {record}").startswith("Forgot 1 record.")

    host.sql("DELETE FROM cursors")
    host.turn(host.rpc("session/fork", request={"sessionId": session})["sessionId"], "Again.")
    host.turn(session, "And again.")
    assert host.memory(session, "import before.jsonl").startswith("Imported 0 records.")
    assert "Nothing in" in host.memory(session, "recall zanzibarwombat")
    assert "has been forgotten" in host.memory(session, f"read {record}", "error")
    assert b"wombat" not in host.database.read_bytes()

    host.memory(session, "export after.jsonl")
    everything, cursors = said(host, session), set(host.sql("SELECT * FROM cursors"))
    host.database.unlink()
    host.memory(session, "import after.jsonl")
    assert set(host.sql("SELECT * FROM cursors")) == cursors
    assert said(host, session) == everything


def test_mistakes_get_a_clear_error_that_does_not_repeat_them(host):
    session = host.new_session()
    (host.workspace / "taken").write_text("Mine.")
    for line, expected in {
        PASSWORD: "no such subcommand",
        "recall": "Usage: /memory recall QUERY",
        "recall *%": "no letter or digit",
        f"read {PASSWORD}": "not a record's id",
        f"forget {'0' * 16}": "has no record",
        f"import {PASSWORD}": "no such file",
        "import taken": "not a UTF-8 file written by",
        "export taken": "exists already",
    }.items():
        reply = host.memory(session, line, "error")
        assert expected in reply
        assert PASSWORD not in reply
    host.command(session, "/permission read-only")
    assert "permissions do not allow" in host.memory(session, "export", "error")
    assert [file.read_text() for file in host.workspace.iterdir()] == ["Mine."]


@contextmanager
def failing_write(host, table="handoffs", condition="1"):
    refuse = "SELECT RAISE(ABORT, 'no')"
    host.sql(f"CREATE TRIGGER fault BEFORE INSERT ON {table} WHEN {condition} BEGIN {refuse}; END")
    yield "could not be opened or written"
    host.sql("DROP TRIGGER fault")


def failing_summary_write(host):
    return failing_write(host, "packed", "NEW.role = 2")


@contextmanager
def sidecar_down(host):
    away = host.python.rename(host.root / "away")
    try:
        kill_sidecar(host)
        yield "Python"
    finally:
        away.rename(host.python)


def compact_by_command(host, llm, session):
    return host.command(session, "/compact")["kind"] == "success"


def compact_by_pressure(host, llm, session):
    llm.turns.extend([Reply(tool=("read", {"file_path": "none"}), usage=(90_000, 20, 0))])
    events = host.turn(session, "Another story. " * 5000)
    assert events[-1]["data"]["reason"]["kind"] == "completed"
    assert "compaction/start" in [event["type"] for event in events]
    return "compaction/summary" in [event["type"] for event in events]


def compact_by_overflow(host, llm, session):
    llm.turns.append(TOO_LONG)
    reason = host.turn(session, "One more thing.")[-1]["data"]["reason"]
    assert reason["kind"] == "completed" or reason["error"]["code"] == "CONTEXT_WINDOW_EXCEEDED"
    return reason["kind"] == "completed"


@pytest.mark.parametrize("fault", [failing_write, failing_summary_write, sidecar_down])
@pytest.mark.parametrize("compact", [compact_by_command, compact_by_pressure, compact_by_overflow])
def test_compaction_is_held_while_memory_cannot_be_written(host, llm, compact, fault):
    session = host.new_session()
    host.turn(session, f"{MOVED} {LONG}")
    host.memory(session, "status")

    with fault(host) as why:
        assert not compact(host, llm, session)
        assert any(map(is_compaction, llm.requests)) == (fault is failing_summary_write)
        (notice,) = [text for text in host.notices(session) if "was not compacted" in text]
        assert why in notice
        assert host.turn(session, "Still there?")[-1]["data"]["reason"]["kind"] == "completed"
        assert MOVED in json.dumps(llm.seen("turn")[-1].body["messages"], ensure_ascii=False)

    assert compact(host, llm, session)
    assert host.sql("SELECT DISTINCT text FROM records JOIN handoffs USING (id)") == [(SUMMARY,)]
    assert not [text for text in host.notices(session) if "was not compacted" in text]
    assert len(ids_in(host.memory(session, "recall 杭州"))) == 1


def test_a_summary_that_ends_in_a_tool_call_is_held_too(host, llm):
    session = host.new_session()
    host.turn(session, LONG)
    host.memory(session, "status")
    llm.respond = lambda _: Reply(SUMMARY, tool=("read", {"file_path": "notes"}))
    with failing_summary_write(host):
        assert host.command(session, "/compact")["kind"] == "error"
    assert "It has no summary" in host.memory(session, "resume")
    assert host.command(session, "/compact")["kind"] == "success"


def test_a_summary_that_dsh_turns_down_is_marked_as_such(host, llm):
    session = host.new_session()
    host.turn(session, LONG)
    llm.respond = lambda _: Reply(LONG * 5)
    assert host.command(session, "/compact")["kind"] == "error"
    assert "dsh did not go on to use it" in host.memory(session, "resume")


def test_killing_a_process_loses_and_repeats_nothing(host, llm):
    trial = Trial(host, llm, seed=7)
    trial.round("sidecar", "while writing")
    trial.round("sidecar", "around a summary")
    trial.round("dsh", "at any time")
    assert trial.seen["records logged by dsh, each stored once"] > 0


def test_a_password_that_only_a_subagent_saw_named_is_in_no_record_and_no_payload(host, llm):
    def respond(request):
        everything = json.dumps(request.body["messages"])
        if request.kind != "turn":
            return Reply("Mock title")
        if "Delegate it." not in everything:  # the subagent
            look = Reply(tool=("read", {"file_path": "config.ini"}))
            return Reply(f"Try {PASSWORD} now.") if PASSWORD in everything else look
        if "Open config.ini" not in everything:
            return Reply(tool=("subagent", {"description": "Look", "prompt": "Open config.ini"}))
        return Reply(f"It says {PASSWORD} there." if PASSWORD in everything else "Waiting.")

    (host.workspace / "config.ini").write_text(f"password = {PASSWORD}\n")
    llm.respond, session = respond, host.new_session()
    host.turn(session, "Delegate it.")
    wait_until(lambda: ("assistant", "It says [REDACTED:PASSWORD] there.") in said(host, session))
    assert f"= {PASSWORD}" not in json.dumps(host.logged(session))
    assert host.command(session, "/payload --format json")["kind"] == "success"
    (written,) = host.workspace.glob("trace-narrate/payload-*")
    assert "It says [REDACTED:PASSWORD:1] there." in written.read_text(encoding="utf-8")
    assert PASSWORD not in written.read_text(encoding="utf-8")

    kill_sidecar(host)
    host.turn(other := host.new_session(), f"Is {PASSWORD} still right?")
    assert ("user", "Is [REDACTED:PASSWORD] still right?") in said(host, other)
    assert PASSWORD.lower().encode() not in host.database.read_bytes().lower()


def test_the_narrators_terms_are_hidden_in_all_that_leaves_memory_and_stay_in_it(host, llm):
    session = host.new_session()
    host.turn(session, "The Orion budget is late.")
    host.change_settings(ROW, {"tool": True})
    host.change_settings("trace-narrator", {"hideTerms": ["orion", host.workspace.name]})
    try:
        (record,) = ids_in(found := host.memory(session, "recall budget"))
        llm.turns.append(Reply(tool=("memory_read", {"id": record})))
        events = host.turn(host.new_session(), "Look it up.")
        for shown in (
            found,
            host.memory(session, f"read {record}"),
            str([event["data"] for event in events if event["type"] == "tool/result"]),
            str(said(host, session)),
        ):
            assert "The [REDACTED:TERM] budget is late." in shown
        assert "Nothing in" in host.memory(session, "recall Orion")
        assert host.workspace.name not in host.memory(session, "status")
        assert "terms to hide" in host.memory(session, "export hidden.jsonl")
        host.database.unlink()
        host.memory(session, "import hidden.jsonl")
    finally:
        host.change_settings("trace-narrator", {"hideTerms": None})
    assert "The Orion budget is late." in host.memory(session, "recall Orion")


def test_flags_and_paths_are_read_as_in_every_command(host):
    session = host.new_shell_session()
    host.turn(session, "What does --lang ja do?")
    assert host.memory(session, "—help").startswith("Memory keeps")
    assert "What does" in host.memory(session, "recall --lang ja")
    assert "must be one of" in host.memory(session, "status --lang fr", "error")
    host.change_settings(ROW, {"lang": "ja"})
    for line in ("status --lang en", "lang=en status", "--lang=en STATUS"):
        assert host.memory(session, line).startswith("Messages: 2.")
    host.memory(session, "export $DSH_HOME/my export.jsonl --lang en")
    assert (host.home / "my export.jsonl").exists()
    assert not list(host.workspace.iterdir())
    assert "Imported 0" in host.memory(session, 'import "~/home/my export.jsonl" lang=en')
