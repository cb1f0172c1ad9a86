"""What holds whichever agent wrote the log."""

import copy
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import narrator
from dsh_bridge.session import ToolCall, TurnEnd, _limits
from narrator._app.cli.model_choice import default_model
from testbed.logs import Log
from tests.support.agent_logs import ClaudeLog, CodexLog, exited, of
from tests.support.shared import SHARED, needs_shared

PASSWORD = "plum" + "Tree" + "4417x"


def claude(cwd="/srv/shop", session="c1a0de00-0001"):
    log = ClaudeLog(session, cwd)
    for prompt in ("Fix the cart", f"Log in with {PASSWORD}"):
        log.user(prompt)
        log.tool("Bash", {"command": "pytest"}, "3 passed in 0.1s")
        log.say("Done")
    return log


def codex(cwd="/srv/shop", session="c0de0000-0001"):
    log = CodexLog(session, cwd)
    for prompt in ("Fix the cart", f"Log in with {PASSWORD}"):
        log.prompt(prompt)
        log.tool("exec_command", {"cmd": "pytest"}, exited(0, "3 passed in 0.1s"))
        log.answer("Done")
    return log


each_agent = pytest.mark.parametrize("make", [claude, codex])


@pytest.fixture
def homes(tmp_path, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    return tmp_path / "CLAUDE_CONFIG_DIR", tmp_path / "CODEX_HOME"


@pytest.mark.parametrize(
    ("make", "agent", "name"), [(claude, "claude-code", "Claude Code"), (codex, "codex", "Codex")]
)
def test_a_report_names_the_agent_and_takes_the_usual_flags(cli, make, agent, name):
    report = cli.report(make(), "--no-llm", "--turns", "1").json
    assert (report["meta"]["agent"], report["facts"]["toolCalls"]) == (agent, 1)
    for kind in ("html", "md"):
        assert (
            f"Session report · {name} · " in cli.report(make(), "--no-llm", "--format", kind).text
        )
    assert "pytest" in cli.report(make(), "--dry-run").text


@each_agent
def test_what_is_unknown_or_unreadable_is_counted_and_teaches_the_redactor(cli, make):
    for record in (
        {"type": "brand-new", "payload": {"password": PASSWORD}},
        f"password={PASSWORD}",
    ):
        log = make()
        log.records.insert(1, record)
        run = cli.report(log, "--no-llm")
        is_line, meta = isinstance(record, str), run.json["meta"]
        assert (meta["droppedEvents"], meta.get("skippedLines", 0)) == (not is_line, is_line)
        assert ("One line of the log" in run.err, run.json["facts"]["turns"]) == (is_line, 2)
        assert PASSWORD not in run.text


@each_agent
def test_a_step_keeps_its_number_as_the_log_grows(tmp_path, make):
    path = make().write(tmp_path / "log.jsonl")
    data, whole = path.read_bytes(), narrator.load(path)
    kinds = {step.seq: type(step) for step in whole.steps}
    for call in of(whole, ToolCall):
        assert call.call_id.encode() in data.splitlines()[call.seq // 10 - 1]
    for size in range(data.index(b"\n") + 1, len(data), 97):
        path.write_bytes(data[:size])
        part = narrator.load(path)
        assert part.torn == (b"\n" not in data[size - 1 : size + 1])
        # A turn's end, and text that may yet turn out to be a prompt, are only provisional.
        lasting = [s for s in part.steps if getattr(s, "speaker", "") != "context"]
        assert all(kinds[s.seq] is type(s) for s in lasting if not isinstance(s, TurnEnd))


@each_agent
def test_the_limits_are_dshs(tmp_path, monkeypatch, make):
    log = make()
    log.records.append("[" * 2000 + "]" * 2000)
    with pytest.raises(narrator.SessionError, match="nested deeper"):
        log.read(tmp_path)
    monkeypatch.setattr(_limits, "MAX_EVENT", 1000)
    with pytest.raises(narrator.SessionError, match="64 MiB"):
        log.read(tmp_path)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@each_agent
@given(data=st.data())
def test_a_value_of_the_wrong_shape_never_ends_the_reading(tmp_path_factory, make, data):
    log = make()
    for _ in range(3):
        holder, key = data.draw(st.sampled_from(list(places(log.records[1:-5]))))
        holder[key] = copy.deepcopy(data.draw(st.sampled_from([None, 7, "", [], [7], {}, True])))
    session = log.read(tmp_path_factory.mktemp("odd"))
    assert narrator.render(narrator.prepare(session, redact="off"), "json")


def test_without_a_source_only_dshs_session_is_taken(cli, homes):
    claude(str(cli.folder)).store(homes[0])
    codex(str(cli.folder)).store(homes[1])
    claude("/elsewhere", "newer").store(homes[0])
    flags = ("report", "--no-llm", "--lang", "en", "--format", "json")
    refused = cli(*flags)
    assert refused.code == 3
    assert "--agent claude-code | --agent codex" in refused.err
    assert cli(*flags, "--agent", "claude-code").json["meta"]["sessionId"] == "c1a0de00-0001"
    assert cli(*flags, "--agent", "codex").json["meta"]["agent"] == "codex"
    assert cli(*flags, "--agent", "cursor").code == 2


def test_an_id_is_dshs_before_it_is_anothers(cli, homes):
    claude().store(homes[0])
    codex().store(homes[1])
    assert cli.report("c1a0", "--no-llm").json["meta"]["agent"] == "claude-code"
    assert "different agents" in cli.report("c", "--no-llm").err
    assert cli.report("c", "--no-llm", "--agent", "codex").code == 0
    own = Log("session-c1a0")
    own.prompt("Hello")
    own.store(cli.home)
    assert cli.report("c1a0", "--no-llm").json["meta"]["agent"] == "dsh"


def test_list_shows_each_agent_and_a_title_however_late(cli, homes):
    own, theirs = Log("session-d", title="Early"), claude()
    own.prompt(os.urandom(200_000).hex())
    own.event("session/title", {"title": "Late for dsh"})
    theirs.user("x" * 400_000)
    theirs.records.append({"type": "custom-title", "customTitle": "Late for Claude"})
    logs = [own.store(cli.home), theirs.store(homes[0]), codex().store(homes[1])]
    logs.append(codex(session="untitled").store(homes[1]))
    (homes[1] / "session_index.jsonl").write_text('{"id":"c0de0000-0001","thread_name":"Named"}\n')
    for age, log in enumerate(logs):
        os.utime(log, (2e9 - age, 2e9 - age))
    rows = [row.split(None, 7) for row in cli("list").out.splitlines()[1:5]]
    assert [(row[5], row[7]) for row in rows] == [
        ("dsh", "Late for dsh"),
        ("claude-code", "Late for Claude"),
        ("codex", "Named"),
        ("codex", "Fix the cart"),
    ]
    assert len(cli("list", "--agent", "codex").out.splitlines()) == 3


@pytest.mark.parametrize(
    ("used", "agent", "default_url", "base_url", "sent"),
    [
        ("claude-opus-4-5", "claude-code", "", None, "deepseek-flash"),
        ("gpt-5.4", "codex", "https://proxy.example", None, "deepseek-flash"),
        ("claude-opus-4-5", "dsh", "", None, "deepseek-flash"),
        ("deepseek-v4-pro", "claude-code", "", None, "deepseek-v4-pro"),
        ("gpt-5.4", "codex", "", "https://other.example/v1", "gpt-5.4"),
        ("house-model", "dsh", "https://proxy.example", None, "house-model"),
    ],
)
def test_deepseek_is_not_asked_for_another_vendors_model(
    monkeypatch, used, agent, default_url, base_url, sent
):
    monkeypatch.setenv("DEEPSEEK_BASE_URL", default_url)
    assert default_model(used, agent, base_url) == sent


def test_another_agents_session_is_summarised_by_deepseeks_model(cli, llm):
    model = cli.report(claude(), "--yes").json["meta"]["narration"]["model"]
    assert model.startswith("deepseek-flash ")


def test_a_name_is_hidden_where_dashes_have_replaced_its_dots(cli):
    log = claude("/Users/" + "wren.oakby/shop")
    log.user("See /tmp/claude-501/-Users-" + "wren-oakby-shop/tasks")
    text = cli.report(log, "--no-llm").text
    assert "wren" not in text
    assert "oakby" not in text


@needs_shared
def test_every_reference_log_gives_a_report_in_every_format():
    paths = [
        p for name in ("atif", "claude-code", "codex") for p in (SHARED / "corpus" / name).iterdir()
    ]
    assert paths
    for path in paths:
        report = narrator.prepare(session := narrator.load(path))
        assert (session.unknown_events, session.skipped_lines) == (0, 0), path.name
        assert all(narrator.render(report, kind) for kind in ("html", "md", "json"))
