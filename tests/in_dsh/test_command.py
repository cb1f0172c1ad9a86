"""`/trace-narrate` in a real dsh. Only the model is scripted."""

import json
import re
import time

import pytest

from narrator._app.cli import main
from testbed.answers import summary_reply
from testbed.dsh import UPLOAD_TOKEN
from testbed.model_server import Reply
from tests.in_dsh.support import report, send, written
from tests.support.https_server import Response

KEY = "sk-ant-api03-" + "Qm7xT2vLp9Rk4Wd8" * 5


def audit_lines(dsh, session):
    lines = (dsh.home / "trace-narrator" / "audit.jsonl").read_text().splitlines()
    return [line for line in map(json.loads, lines) if line["sessionId"] == session]


def logged_events(dsh, session):
    request = {"address": {"kind": "session", "sessionId": session}}
    with dsh.stream("session/follow", request=request) as receive:
        return json.dumps(receive(30), ensure_ascii=False)


def assert_exit(result, code):
    assert result["kind"] == ("success" if code == 5 else "error"), result
    assert f"[exit {code}]" in result["text"]


def test_it_asks_sends_and_writes_and_the_key_is_nowhere(dsh, llm):
    session, asked = dsh.new_session(), []
    llm.turns.extend([Reply(tool=("bash", {"command": f"echo {KEY}", "description": "Show"}))])
    dsh.turn(session, f"My key is {KEY}, check it.")
    llm.plugin.append(summary_reply(title="Checked a key"))

    result = dsh.command(session, "/trace-narrate", lambda q: asked.extend(q) or send(q))

    assert result["kind"] == "success"
    assert re.match(
        r"Report written: trace-narrate/\S+\.html \(\d+ KB, .* hidden\)\n", result["text"]
    )
    (question,) = asked
    assert re.match(
        r"Send about [\d,]+ tokens .* to deepseek\S+ in 1 request", question["question"]
    )
    assert re.search(r"hid \d values?: API key \d", question["detail"])
    assert [option["label"] for option in question["options"]] == ["Send", "Cancel", "Review first"]
    (request,) = llm.seen("plugin")
    page = written(dsh, result).read_text()
    assert "Checked a key" in page
    assert "[REDACTED:API_KEY:" in request.text
    assert "dsh_session_log" not in request.body
    assert request.body["thinking"] == {"type": "disabled"}
    (audit,) = audit_lines(dsh, session)
    assert (audit["confirmed"], audit["sent"]) == (True, True)
    for text in (request.text, page, json.dumps([audit, result, question])):
        assert KEY[13:29] not in text


@pytest.mark.parametrize(
    "answer",
    ["Cancel", None, {"selected": []}, {"selected": [], "custom": "Send"}],
    ids=["cancel", "dismiss", "skip", "typed"],
)
def test_anything_but_the_first_option_sends_nothing(dsh, llm, session, answer):
    assert_exit(dsh.command(session, "/trace-narrate", lambda _: answer), 4)
    assert llm.seen("plugin") == []
    assert [(line["confirmed"], line["sent"]) for line in audit_lines(dsh, session)] == [
        (False, False)
    ]


def test_a_page_that_goes_away_during_the_question_sends_nothing(dsh, llm, session):
    with pytest.raises(TimeoutError):
        dsh.command(session, "/trace-narrate", timeout=3)
    deadline = time.monotonic() + 30
    while not audit_lines(dsh, session) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert [line["sent"] for line in audit_lines(dsh, session)] == [False]
    assert llm.seen("plugin") == []


def test_the_arguments_are_not_in_the_session_log(dsh, session):
    assert dsh.command(session, "/trace-narrate --no-llm --hide Bluebird")["kind"] == "success"
    events = logged_events(dsh, session)
    assert "Report written" in events
    assert "Bluebird" not in events


def test_a_read_only_session_is_refused_before_any_model_call(dsh, llm, session):
    assert dsh.command(session, "/permission read-only")["kind"] == "success"
    result = dsh.command(session, "/trace-narrate --yes")
    assert_exit(result, 7)
    assert "permissions" in result["text"]
    assert llm.seen("plugin") == []


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        ("--shema pr", 2, "Did you mean --schema?"),
        ("--upload http://127.0.0.1:1/", 2, "HTTPS"),
        ("--output -", 2, "terminal"),
        ("no-such-session", 3, "No session was found"),
        ("--turns 7", 3, "turns 1 to 1"),
        ("--schema postmortm", 6, "Did you mean postmortem?"),
        ("--schema missing.json", 6, "no such file"),
        ("--schema https://127.0.0.1:1/schema.json", 6, "does not allow"),
        ("--output taken/reports", 7, "cannot be written"),
    ],
)
def test_a_mistake_ends_the_run_before_the_question(dsh, llm, session, arguments, code, says):
    (dsh.workspace / "taken").touch()
    result = dsh.command(session, f"/trace-narrate {arguments}", pytest.fail)
    assert_exit(result, code)
    assert says in result["text"]
    assert llm.seen("plugin") == []


def test_a_session_without_turns_gives_no_report(dsh):
    assert_exit(dsh.command(dsh.new_session(), "/trace-narrate --no-llm"), 3)


def test_a_refused_key_still_gives_the_facts(dsh, llm, session):
    llm.plugin.append(Reply("bad key", status=401))
    result = dsh.command(session, "/trace-narrate --yes --format json")
    assert_exit(result, 5)
    assert "refused the API key" in result["text"]
    assert len(llm.seen("plugin")) == 1
    assert json.loads(written(dsh, result).read_text())["facts"]["turns"] == 1


@pytest.mark.parametrize(
    "first",
    [
        Reply("busy", status=429),
        Reply("{", cut=True),
        Reply(""),
        Reply(reasoning="hm", truncated=True),
    ],
    ids=["429", "broken off", "empty", "only reasoning"],
)
def test_a_passing_fault_of_the_model_is_retried(dsh, llm, session, first):
    llm.plugin.extend([first, summary_reply()])
    assert report(dsh, session, "--yes")["status"] == "ok"
    assert len(llm.seen("plugin")) == 2


def test_the_model_can_be_named(dsh, llm, session):
    llm.plugin.append(summary_reply())
    report(dsh, session, "--yes --model deepseek-other")
    assert llm.seen("plugin")[0].body["model"] == "deepseek-other"


def test_an_upload_is_announced_and_carries_the_token(dsh, https, session, settings):
    settings({"upload.endpoint": f"{https.url}/reports", "upload.authEnv": "UPLOAD_TOKEN"})
    asked = []
    result = dsh.command(
        session, "/trace-narrate --no-llm --upload", lambda q: asked.extend(q) or send(q)
    )
    assert result["kind"] == "success"
    assert https.url in asked[0]["question"]
    (received,) = https.received
    assert received.headers["authorization"] == f"Bearer {UPLOAD_TOKEN}"
    assert json.loads(received.body)["report"]["meta"]["sessionId"] == session


def test_a_failed_upload_leaves_the_local_report(dsh, https, session):
    https.response = Response(status=503)
    result = dsh.command(session, f"/trace-narrate --no-llm --yes --upload {https.url}")
    assert_exit(result, 8)
    assert written(dsh, result).exists()


def test_a_setting_applies_to_the_next_command_and_a_flag_beats_it(dsh, session, settings):
    settings({"lang": "ja", "format": "md", "outputDir": "notes"})
    assert re.match(
        r"レポートを作成しました：notes/\S+\.md",
        dsh.command(session, "/trace-narrate --no-llm")["text"],
    )
    result = dsh.command(session, "/trace-narrate —no-llm ——lang＝en --output “my notes”")
    assert result["text"].startswith("Report written: my notes/")


def test_a_custom_schema_is_read_from_the_workspace(dsh, llm, session):
    schema = {"type": "object", "properties": {"mood": {"type": "string"}}, "required": ["mood"]}
    (dsh.workspace / "mood.json").write_text(json.dumps(schema), encoding="utf-8-sig")
    llm.plugin.append(Reply('{"mood": "Cheerful"}'))
    assert report(dsh, session, "--yes --schema mood.json")["summary"] == {"mood": "Cheerful"}


def test_a_schema_over_the_limit_is_refused(dsh, session):
    (dsh.workspace / "huge.json").write_text(" " * 70_000)
    assert "64 KiB" in dsh.command(session, "/trace-narrate --schema huge.json")["text"]


def test_another_session_can_be_named_by_the_start_of_its_id(dsh, session):
    other = dsh.new_session()
    assert report(dsh, other, f"{session[8:20]} --no-llm")["meta"]["sessionId"] == session


def test_a_fork_counts_only_its_own_turns(dsh, session):
    fork = dsh.rpc("session/fork", request={"sessionId": session})["sessionId"]
    dsh.turn(fork, "And again.")
    facts = report(dsh, fork)["facts"]
    assert (facts["turns"], facts["humanMessages"]) == (1, 1)


def test_reports_made_in_one_second_do_not_overwrite_each_other(dsh, session):
    paths = {written(dsh, dsh.command(session, "/trace-narrate --no-llm")) for _ in range(4)}
    assert len(paths) == 4


def test_a_lone_surrogate_crosses_the_wire(dsh, llm):
    session = dsh.new_session()
    llm.turns.append(Reply("Half an emoji: \ud83d"))
    dsh.turn(session, "Line\u2028separator")
    llm.plugin.append(summary_reply(title="Half \ud83d"))
    assert report(dsh, session, "--yes")["summary"]["title"] == "Half \ufffd"


def test_the_facts_are_the_same_inside_dsh_and_from_the_file(dsh, llm, monkeypatch, capsys):
    session, script = dsh.new_shell_session(), {}
    script["Fix it."] = [
        Reply(tool=("bash", {"command": "echo '1 failed'; exit 1", "description": "Test"})),
        Reply(tool=("write", {"file_path": f"{session}.py", "content": "x = 1\n"})),
        Reply(tool=("subagent", {"description": "Help", "prompt": "Write the other file."})),
    ]
    script["Write the other file."] = [
        Reply(tool=("write", {"file_path": f"{session}-child.py", "content": "y = 2\n"}))
    ]

    def respond(request):
        opening = json.dumps(request.body["messages"][:3])
        replies = next((script[task] for task in script if task in opening), [])
        return replies.pop(0) if replies and request.kind == "turn" else Reply("Done.")

    llm.respond = respond
    dsh.turn(session, "Fix it.")
    monkeypatch.setenv("DSH_HOME", str(dsh.home))

    deadline = time.monotonic() + 30  # the child may still be at work, and the file trails dsh
    while True:
        inside = report(dsh, session)["facts"]
        main(["report", session, "--no-llm", "--format", "json", "--output", "-"])
        outside = json.loads(capsys.readouterr().out)["facts"]
        if (inside == outside and len(inside["filesChanged"]) == 2) or time.monotonic() > deadline:
            break
    assert inside == outside
    assert (inside["nonzeroExits"], len(inside["filesChanged"]), len(inside["subagents"])) == (
        1,
        2,
        1,
    )


def test_switching_the_companions_off_changes_nothing_for_it(dsh, llm):
    session, rows = dsh.new_session(), ("trace-compass", "trace-payload", "trace-side")
    dsh.turn(session, "Say hello.")

    def observed():
        llm.plugin.append(summary_reply(title="Said hello"))
        result = report(dsh, session, "--yes")
        return result["summary"], result["facts"], llm.seen("plugin")[-1].body

    with_them = observed()
    try:
        for row in rows:
            dsh.change_settings(row, {"enabled": False})
        assert observed() == with_them
        assert dsh.command(session, "/payload")["kind"] == "error"
    finally:
        for row in rows:
            dsh.change_settings(row, {"enabled": None})
