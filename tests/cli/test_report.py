"""`dsh-narrator report`, from the command line to the file."""

import errno
import json
import os
import webbrowser

import pytest

from testbed.answers import summary_reply
from testbed.dsh import MODEL_KEY
from testbed.logs import Log
from testbed.model_server import MockLlm, Reply
from tests.support.sessions import EXAMPLE, long_log, short_log


def test_in_a_pipe_it_prints_the_path_and_nothing_else(cli, llm):
    run = cli("report", EXAMPLE, "--no-llm")
    assert (run.code, run.err, llm.requests) == (0, "", [])
    assert run.out.startswith(f"trace-narrate{os.sep}trace-")
    assert '<html lang="zh-CN"' in run.text


def test_the_report_itself_can_be_printed(cli):
    run = cli.report(EXAMPLE, "--no-llm", "--output", "-")
    assert json.loads(run.out)["status"] == "no-llm"
    assert not (cli.folder / "trace-narrate").exists()


def test_the_default_is_the_latest_session_of_this_directory(cli):
    for name, cwd in (("session-here", str(cli.folder)), ("session-elsewhere", "/srv/other")):
        log = Log(name, cwd=cwd)
        log.prompt("Hello")
        log.store(cli.home)
    assert cli("report", "--no-llm", "--format=json").json["meta"]["sessionId"] == "session-here"
    assert cli.report("session-else", "--no-llm").json["meta"]["sessionId"] == "session-elsewhere"
    assert "Did you mean session-here?" in cli.report("session-hree", "--no-llm").err


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "not a session log"),
        (b'{"a": 1}\n', "not a session log"),
        (None, "No session"),
    ],
)
def test_a_file_that_is_no_log_gives_exit_3_and_no_report(cli, content, says):
    if content is not None:
        (cli.folder / "x.jsonl").write_bytes(content)
    run = cli.report("x.jsonl", "--no-llm")
    assert (run.code, run.out) == (3, "")
    assert says in run.err
    assert not (cli.folder / "trace-narrate").exists()


def test_a_torn_log_is_reported_with_a_warning(cli):
    path = long_log(2).write(cli.folder / "torn.jsonl")
    path.write_bytes(path.read_bytes()[:-20])
    run = cli.report(path, "--no-llm")
    assert (run.code, run.json["meta"]["torn"]) == (0, True)
    assert "middle of a write" in run.err


def test_with_nobody_to_ask_nothing_is_sent(cli, llm):
    run = cli.report(EXAMPLE)
    assert (run.code, llm.requests) == (4, [])
    assert "--yes" in run.err
    assert [(line["confirmed"], line["sent"]) for line in cli.audit()] == [(False, False)]


def test_a_short_session_costs_one_request_to_its_own_model(cli, llm):
    llm.plugin.append(summary_reply(summary="All 43 tests pass [#58]. It took 99 commits [#74]."))
    run = cli.report(EXAMPLE, "--yes")
    (request,) = llm.requests
    assert (request.path, request.body["model"]) == ("/chat/completions", "deepseek-flash")
    assert request.headers["authorization"] == f"Bearer {MODEL_KEY}"
    assert (request.body["max_tokens"], request.body["thinking"]) == (2048, {"type": "disabled"})
    assert (run.code, run.json["status"]) == (0, "ok")
    assert run.json["summary"]["duration"] == "2 min 27 s"
    checks = {claim["text"]: claim["check"] for claim in run.json["claims"]}
    assert checks["All 43 tests pass [#58]."] == "matched"
    assert checks["It took 99 commits [#74]."] == "mismatch"
    assert "flagged" in run.err


def test_deepseeks_key_goes_to_no_other_server(cli, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other-key\n")
    with MockLlm() as other:
        other.respond = lambda _: summary_reply()
        flags = ("--yes", "--base-url", f"{other.url}/v1/", "--model", "qwen")
        assert cli.report(EXAMPLE, *flags).code == 0
        assert cli.report(EXAMPLE, *flags, "--api-key-env", "OTHER_KEY").code == 0
    assert [r.headers.get("authorization") for r in other.requests] == [None, "Bearer other-key"]
    assert other.requests[0].path == "/v1/chat/completions"
    assert "thinking" not in other.requests[0].body


def test_without_a_key_the_facts_are_written_and_nobody_is_asked(cli, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_BASE_URL")
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    run = cli.report(EXAMPLE)
    assert (run.code, run.json["status"]) == (5, "no-llm")
    assert "DEEPSEEK_API_KEY" in run.json["errors"][0]
    assert "DEEPSEEK_API_KEY" in run.err


def test_an_invalid_answer_is_retried_twice_and_then_shown(cli, llm):
    llm.respond = lambda _: Reply('{"title": "Only a title"}')
    run = cli.report(EXAMPLE, "--yes")
    assert (run.code, len(llm.requests)) == (5, 3)
    assert "missing duration, summary" in llm.requests[1].text
    assert (run.json["status"], run.json["summary"]) == ("validation-failed", None)
    assert run.json["rawOutput"] == '{"title": "Only a title"}'


def test_a_dry_run_writes_exactly_what_would_be_sent(cli, llm, https):
    dry = cli.report(EXAMPLE, "--dry-run", "--upload", https.url)
    assert (dry.code, llm.requests, https.received) == (0, [], [])
    assert "1 request of about" in dry.err
    llm.plugin.append(summary_reply())
    cli.report(EXAMPLE, "--yes")
    system, user = (message["content"] for message in llm.requests[0].body["messages"])
    assert dry.text.endswith(f"----- system -----\n{system}\n----- user -----\n{user}\n")


def test_turns_narrow_the_facts_the_request_and_the_report(cli, llm):
    llm.plugin.append(summary_reply())
    run = cli.report(long_log(5), "--yes", "--turns", "2-3,5")
    assert run.json["facts"]["turns"] == 3
    for text in (llm.requests[0].text, run.text):
        assert [n for n in range(1, 6) if f"PROMPT-{n}" in text] == [2, 3, 5]


@pytest.mark.parametrize("session_id", ["../../escape", "C:\\x\\y", "", "会话"])
def test_a_session_cannot_steer_where_the_file_goes(cli, session_id):
    log = Log(session_id or "-", title="../../title")
    log.prompt("Hello")
    cli.report(log, "--no-llm")
    (file,) = (cli.folder / "trace-narrate").iterdir()
    assert file.name.replace("-", "").removesuffix(".json").isalnum()
    assert file.name.isascii()


def test_a_report_never_overwrites_another(cli):
    paths = {cli.report(short_log(), "--no-llm").out for _ in range(4)}
    assert len(paths) == len(list((cli.folder / "trace-narrate").iterdir())) == 4


def test_a_folder_that_cannot_be_written_is_found_before_the_model_is_called(cli, llm):
    (cli.folder / "taken").touch()
    run = cli.report(EXAMPLE, "--yes", "--output", "taken/reports")
    assert (run.code, llm.requests) == (7, [])
    assert "a file is in the place of a folder" in run.err


def test_a_full_disk_leaves_no_half_report(cli, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    run = cli.report(EXAMPLE, "--no-llm")
    assert (run.code, list((cli.folder / "trace-narrate").iterdir())) == (7, [])
    assert "no space left" in run.err


def test_if_the_audit_line_cannot_be_written_nothing_is_sent(cli, llm):
    cli.home.mkdir()
    (cli.home / "trace-narrator").touch()
    assert (cli.report(EXAMPLE, "--yes").code, llm.requests) == (7, [])
    local = cli.report(EXAMPLE, "--no-llm")
    assert local.code == 0
    assert "audit log" in local.err


def test_open_shows_the_file_in_a_browser(cli, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or True)
    run = cli("report", EXAMPLE, "--no-llm", "--open")
    assert opened == [(cli.folder / run.out.strip()).as_uri()]


def test_a_bug_is_exit_1_and_its_text_is_not_shown(cli, monkeypatch):
    def broken(session):
        raise KeyError("hunter2")

    monkeypatch.setattr("narrator._api.establish_facts", broken)
    run = cli.report(EXAMPLE, "--no-llm")
    assert run.code == 1
    assert "KeyError at" in run.err
    assert "hunter2" not in run.err
