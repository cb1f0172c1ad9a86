"""What Codex's records become."""

import json

import pytest
import zstandard

import narrator
from dsh_bridge.session import (
    Edit,
    EditKind,
    Ending,
    Message,
    Outcome,
    RefusedBy,
    Reply,
    Shell,
    Speaker,
    Subagent,
    ToolCall,
    TurnEnd,
    Usage,
)
from narrator._sources.codex.scripts import calls_in
from tests.support.agent_logs import CodexLog, exited, of, running, timed_id

PATCH = """*** Begin Patch
*** Add File: new.py
+x
*** Update File: old.py
*** Move to: moved.py
@@ def f
-a
+b
*** Delete File: gone.py
*** End Patch"""
APPLIED = "Success. Updated the following files:\nA new.py\n"
DONE = "Script completed\nWall time 0.1 seconds\nOutput:\n"


@pytest.fixture
def log():
    log = CodexLog()
    log.prompt("Fix the cart")
    return log


def nested(session):
    return [call for call in of(session, ToolCall) if call.outer_seq]


def test_words_in_both_streams_count_once_and_injected_ones_are_not_the_person(log, tmp_path):
    log.message("user", "# AGENTS.md instructions for /srv/shop")
    log.message("user", "A hook's advice")
    log.message("user", "<subagent_notification>done</subagent_notification>")
    log.answer("Done")
    log.prompt("# Context from my IDE setup:\na.py\n## My request for Codex:\n<my_tag> why?")
    log.event("turn_aborted")
    session = log.read(tmp_path)
    said = [m.text for m in of(session, Message) if m.speaker is Speaker.USER]
    assert said == ["Fix the cart", "<my_tag> why?"]
    assert [(r.text, r.model) for r in of(session, Reply)] == [("Done", "gpt-5.4")]
    assert [end.ending for end in of(session, TurnEnd)] == [Ending.COMPLETED, Ending.ABORTED]


def test_tokens_follow_the_total(log, tmp_path):
    log.event("token_count", info=None)
    log.tool("exec_command", {"cmd": "ls"}, exited(0))
    log.tokens()
    log.tokens(requests=0)
    log.message("assistant", "Done")
    log.tokens(requests=2)
    assert [r.usage for r in of(log.read(tmp_path), Reply)] == [
        Usage(20, 7, 80),
        Usage(40, 14, 160),
    ]


def test_a_slow_command_gets_its_output_and_exit_code_from_the_polls(log, tmp_path):
    call = log.tool("exec_command", {"cmd": "pytest", "workdir": "api"}, running(7, "1 fai"))
    log.tool("exec_command", {"cmd": "serve"}, running(8))
    log.tool("write_stdin", {"session_id": 7}, running(7, "led in"))
    log.tool("write_stdin", {"session_id": 7}, exited(1, " 2.0s"))
    unpolled = log.tool("exec_command", {"cmd": "make"}, running(9))
    log.event("exec_command_end", call_id=unpolled, exit_code=0, aggregated_output="built")
    log.answer("Done")
    session = log.read(tmp_path)
    test, server, _, poll, make = of(session, ToolCall)
    assert (test.call_id, test.cwd, test.output) == (call, "/srv/shop/api", "1 failed in 2.0s")
    assert (test.exit_code, server.exit_code, poll.job_seq) == (1, None, test.seq)
    assert (make.exit_code, make.output) == (0, "built")
    assert narrator.prepare(session).facts.status == "failed"


DENIED = (
    'exec_command failed: CreateProcess { message: "Codex(Sandbox(Denied { output: '
    "ExecToolCallOutput { exit_code: 1, aggregated_output: StreamOutput { text: "
    r"\"no\\nway\", truncated_after_lines: None }"
)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (exited(0, exited(3)), (Outcome.OK, 0, None, True)),
        ("Command: sh -c 'a\nOutput:\nb'\n" + exited(2), (Outcome.NONZERO, 2, None, True)),
        ("Exit code: 3\nWall time: 1 seconds\nOutput:\n", (Outcome.NONZERO, 3, None, True)),
        ('{"output": "", "metadata": {"exit_code": 0}}', (Outcome.OK, 0, None, True)),
        ("exec command rejected by user", (Outcome.ERROR, None, RefusedBy.PERSON, False)),
        ('Rejected("blocked by policy")', (Outcome.ERROR, None, RefusedBy.POLICY, False)),
        ("failed to parse function arguments", (Outcome.ERROR, None, None, False)),
        (DENIED, (Outcome.NONZERO, 1, RefusedBy.SANDBOX, True)),
    ],
)
def test_a_commands_end(log, tmp_path, output, expected):
    log.tool("exec_command", {"cmd": "make", "sandbox_permissions": "require_escalated"}, output)
    [call] = of(log.read(tmp_path), ToolCall)
    assert (call.outcome, call.exit_code, call.refusal, call.escalated) == expected


def test_the_shells_dialect(tmp_path):
    log = CodexLog(cwd="C:\\shop")
    log.prompt("Go")
    log.call("shell_command", {"command": "dir"})
    log.call("shell", {"command": ["/bin/bash", "-lc", "ls a"]})
    log.call("shell", {"command": ["rg", "a b"]})
    log.message("user", "<environment_context><shell>zsh</shell></environment_context>")
    log.call("exec_command", {"cmd": "ls"})
    assert [(c.subject, c.shell) for c in of(log.read(tmp_path), ToolCall)] == [
        ("dir", Shell.POWERSHELL),
        ("ls a", Shell.BASH),
        ("rg 'a b'", Shell.BASH),
        ("ls", Shell.BASH),
    ]


def test_a_patch_is_edits_only_if_it_applied(log, tmp_path):
    log.tool("apply_patch", PATCH, json.dumps({"output": APPLIED, "metadata": {"exit_code": 0}}))
    log.tool("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}, exited(0, APPLIED))
    log.tool("apply_patch", PATCH, "apply_patch verification failed: no 'rejected by user' here")
    tool, heredoc, failed = of(log.read(tmp_path), ToolCall)
    assert tool.edits == heredoc.edits
    assert tool.edits == (
        Edit("new.py", "", "x\n", EditKind.CREATED),
        Edit("moved.py", "a\n", "b\n", EditKind.MOVED, "old.py"),
        Edit("gone.py", "", "", EditKind.DELETED),
    )
    assert (failed.outcome, failed.edits, failed.refusal) == (Outcome.ERROR, (), None)


def test_the_paginated_history(tmp_path):
    log = CodexLog(history_mode="paginated")
    log.event("task_started")
    log.message("user", "Go")
    log.completed("UserMessage", content=[{"type": "text", "text": "Go"}])
    call = log.call("exec_command", {"cmd": "make"})
    log.completed("CommandExecution", id=call, command=["sh", "-c", "make"], exit_code=2)
    log.result(call, exited(2))
    log.completed("FileChange", id="p", changes={"a.py": {"type": "delete", "content": "x\n"}})
    log.completed("AgentMessage", content=[{"type": "Text", "text": "Done"}])
    log.message("assistant", "Done")
    session = log.read(tmp_path)
    assert [(m.speaker, m.text) for m in of(session, Message)] == [(Speaker.USER, "Go")]
    make, patch = of(session, ToolCall)
    assert (make.exit_code, patch.edits) == (2, (Edit("a.py", "x\n", "", EditKind.DELETED),))
    assert "".join(reply.text for reply in of(session, Reply)) == "Done"


def test_a_rollback_marks_the_last_turns(log, tmp_path):
    log.prompt("Second")
    log.prompt("Third")
    log.event("thread_rolled_back", num_turns=1)
    log.event("thread_rolled_back", num_turns=1)
    log.prompt("Fourth")
    assert {step.turn for step in log.read(tmp_path).steps if step.rewound} == {2, 3}


@pytest.mark.parametrize("name", [timed_id, "id-{}".format])
def test_a_subagent_counts_once_though_it_replays_its_parent(tmp_path, name):
    parent = CodexLog(name(1))
    parent.prompt("Review", turn=name(2))
    parent.tokens()
    spawn = parent.call("spawn_agent", {"agent_type": "explorer"})
    child = CodexLog(name(3), forked_from_id=parent.id, parent_thread_id=parent.id)
    child.records += parent.records
    child.total = parent.total
    child.prompt("Look", turn=name(4))
    child.answer("Seen")
    parent.result(spawn, json.dumps({"agent_id": child.id}))
    plain = child.store(tmp_path)
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    [start] = of(narrator.load(parent.store(tmp_path)), Subagent)
    assert [(m.speaker, m.text) for m in of(start.session, Message)] == [(Speaker.PARENT, "Look")]
    alone = narrator.load(packed)
    assert (alone.id, narrator.prepare(alone).facts.counts.tokens) == (child.id, Usage(20, 7, 80))
    assert [s.text for s in alone.inherited if isinstance(s, Message)] == ["Review"]


def test_an_early_log_without_wrappers(tmp_path):
    log = CodexLog()
    log.records = [{"id": "early", "timestamp": "2025-05-01T00:00:00Z", "instructions": None}]
    log.records += [
        {"type": "message", "role": role, "content": role} for role in ("user", "assistant")
    ]
    session = log.read(tmp_path)
    assert (session.id, of(session, Message)[0].speaker) == ("early", Speaker.USER)


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        (r"await tools.exec_command({'cmd': 'a \'b\'\n\u4e2d'})", ["a 'b'\n中"]),
        ("const d = 'x', cmd = `ls ${d}` + '/'; tools.exec_command({cmd})", ["ls x/"]),
        (r"tools.exec_command({cmd: String.raw`dir C:\new`})", [r"dir C:\new"]),
        ("for (const [n, c] of [[1, 'a'], [2, 'b']]) tools.exec_command({cmd: c})", ["a", "b"]),
        ("const l = [{c: 'a'}]; l.map(async (j) => tools.exec_command({cmd: j.c}))", ["a"]),
        ("let c = 'a'; c = f(); tools.exec_command({cmd: c})", [None]),
        ("const c = 'a'; g().map(c => tools.exec_command({cmd: c}))", [None]),
        ("// tools.exec_command({cmd: 'a'})\ntext('tools.exec_command({cmd: 1})')", []),
        ("tools.exec_command({cmd: 'a'", []),
        ("(" * 5000 + "1" + ")" * 5000, []),
    ],
)
def test_a_scripts_commands_are_read_without_running_it(script, commands):
    assert [call.argument["cmd"] for call in calls_in(script)] == commands


def test_code_mode_pairs_results_only_where_it_is_sure(log, tmp_path):
    both = "text(await tools.exec_command({cmd: 'a'})); text(await tools.exec_command({cmd: 'b'}))"
    results = [json.dumps({"exit_code": code, "output": f"said {code}"}) for code in (0, 1)]
    outer = log.tool("exec", both, [DONE, *results])
    log.tool("exec", "text((await tools.exec_command({cmd: 'c'})).output)", [DONE, "bare"])
    log.tool("exec", both, [DONE, "whose?"])
    log.tool("exec", "if (x) await tools.exec_command({cmd: 'd'})", [DONE])
    calls = nested(log.read(tmp_path))
    assert calls[0].call_id == outer
    assert [(c.subject, c.exit_code, c.output) for c in calls[:5]] == [
        ("a", 0, "said 0"),
        ("b", 1, "said 1"),
        ("c", None, "bare"),
        ("a", None, ""),
        ("b", None, ""),
    ]
    assert calls[5].outcome is Outcome.UNFINISHED


def test_code_mode_follows_a_cell_and_a_process_to_their_ends(log, tmp_path):
    log.tool(
        "exec", "text(await tools.exec_command({cmd: 'a'}))", "Script running with cell ID 4\n"
    )
    log.tool("wait", {"cell_id": "4"}, [DONE, json.dumps({"session_id": 9, "output": "x"})])
    poll = "text(await tools.write_stdin({session_id: 9}))"
    log.tool("exec", poll, [DONE, json.dumps({"exit_code": 1, "output": "y"})])
    command = nested(log.read(tmp_path))[0]
    assert (command.output, command.exit_code) == ("xy", 1)


def test_code_mode_takes_what_codex_recorded_and_counts_it_once(log, tmp_path):
    script = f"await tools.exec_command({{cmd: 'a'}}); await tools.apply_patch({json.dumps(PATCH)})"
    call = log.call("exec", script + "; await tools.exec_command({cmd: f()})")
    log.completed("CommandExecution", id="e1", command=["sh", "-c", "a"], exit_code=1)
    log.completed("FileChange", id="e2", changes={"/new.py": {"type": "add", "content": "x"}})
    command = {"command": ["sh", "-c", "b"], "cwd": "file:///srv/my%20shop", "exit_code": 0}
    log.completed("CommandExecution", id="e3", **command)
    log.result(call, [DONE])
    a, patch, b = nested(log.read(tmp_path))
    assert (a.exit_code, [edit.path for edit in patch.edits]) == (1, ["/new.py"])
    assert (b.subject, b.cwd, b.exit_code, b.call_id) == ("b", "/srv/my shop", 0, call)
