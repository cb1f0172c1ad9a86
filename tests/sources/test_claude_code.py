"""What Claude Code's records become."""

import json

import pytest

import narrator
from dsh_bridge.session import (
    Approval,
    Compaction,
    Edit,
    EditKind,
    Ending,
    FailedRequest,
    Message,
    Outcome,
    RefusedBy,
    Reply,
    Shell,
    SlashCommand,
    Speaker,
    Subagent,
    Todo,
    TodoList,
    ToolCall,
    TurnEnd,
    TurnStart,
    Usage,
)
from tests.support.agent_logs import ClaudeLog, of


@pytest.fixture
def log():
    log = ClaudeLog()
    log.user("Fix the cart")
    return log


def prompts(session):
    return [m.text for m in of(session, Message) if m.speaker is Speaker.USER]


def test_a_split_reply_counts_once_with_its_largest_usage(log, tmp_path):
    log.block({"type": "thinking", "thinking": "Hm"}, reply="m", output=1)
    log.say("Looking", reply="m", output=90)
    log.call("Read", {"file_path": "a"}, reply="m", output=2)
    [reply] = of(log.read(tmp_path), Reply)
    assert (reply.text, reply.reasoning, reply.usage) == ("Looking", "Hm", Usage(3, 90, 100))


def test_parallel_calls_pair_by_id_and_are_no_rewind(log, tmp_path):
    first = log.call("Bash", {"command": "a"}, reply="m")
    fork = log.last
    second = log.call("PowerShell", {"command": "b"}, reply="m")
    log.call("Bash", {"command": "c"}, reply="m")
    log.result(second, "B")
    log.last = fork
    log.result(first, "A")
    log.result("no-such-call", "stray")
    log.user("Next")
    session = log.read(tmp_path)
    assert [(c.call_id, c.shell, c.output) for c in of(session, ToolCall)[:2]] == [
        (first, Shell.BASH, "A"),
        (second, Shell.POWERSHELL, "B"),
    ]
    assert of(session, ToolCall)[2].outcome is Outcome.UNFINISHED
    assert "stray" in session.unshown
    assert not any(step.rewound for step in session.steps)


@pytest.mark.parametrize(
    ("text", "details", "error", "expected"),
    [
        ("ok\nShell cwd was reset to /srv", {}, False, (Outcome.OK, 0, "ok", None)),
        ("Exit code 9 is printed", {}, False, (Outcome.OK, 0, "Exit code 9 is printed", None)),
        ("Exit code 2\nboom", None, True, (Outcome.NONZERO, 2, "boom", None)),
        ("", {"returnCodeInterpretation": "No matches"}, False, (Outcome.OK, 1, "", None)),
        ("half", {"interrupted": True}, False, (Outcome.NONZERO, None, "half", None)),
        ("<persisted-output>\n…", {"stdout": "more"}, False, (Outcome.OK, 0, "more", None)),
        (
            "<tool_use_error>Sibling</tool_use_error>",
            None,
            True,
            (Outcome.ERROR, None, "Sibling", None),
        ),
    ],
)
def test_a_commands_end(log, tmp_path, text, details, error, expected):
    log.tool("Bash", {"command": "make"}, text, details, error)
    [call] = of(log.read(tmp_path), ToolCall)
    assert (call.outcome, call.exit_code, call.printed, call.refusal) == expected


def test_refusals_and_wider_rights(log, tmp_path):
    wider = {"command": "make", "dangerouslyDisableSandbox": True}
    log.tool("Bash", wider, "The user doesn't want to proceed with this tool use.", error=True)
    log.tool("Bash", wider, "Permission to use Bash has been denied.", error=True)
    log.tool("Bash", wider, "done")
    session = log.read(tmp_path)
    assert [(c.refusal, c.escalated) for c in of(session, ToolCall)] == [
        (RefusedBy.PERSON, False),
        (RefusedBy.POLICY, False),
        (None, True),
    ]
    assert [approval.refused for approval in of(session, Approval)] == [True]


def test_a_background_command_gets_its_output_and_exit_code_later(log, tmp_path):
    for job in "abc":
        log.tool("Bash", {"command": job}, "Command running", {"backgroundTaskId": job})
    for output, code in (("1", None), ("1 failed", 1)):
        task = {"output": output, "exitCode": code}
        log.tool("TaskOutput", {"task_id": "a"}, "…", {"task": task})
    summary = '<summary>Background command "exit code 7" completed (exit code 0)</summary>'
    log.user(f"<task-notification><task-id>b</task-id>{summary}</task-notification>")
    log.tool("Read", {"file_path": "/tmp/tasks/b.output"}, "1→ok", {"file": {"content": "ok"}})
    session = log.read(tmp_path)
    a, b, c, _, poll, read = of(session, ToolCall)
    assert [(x.background, x.exit_code) for x in (a, b, c)] == [(True, 1), (True, 0), (True, None)]
    assert (a.output, poll.output, poll.job_seq) == ("1 failed", "", a.seq)
    assert (read.job_seq, read.output) == (b.seq, "ok")
    assert prompts(session) == ["Fix the cart"]


def test_edits_say_what_they_did(log, tmp_path):
    hunks = [{"lines": [" k", "-a", "+b", "\\ No newline at end of file"]}]
    log.tool("Edit", {"file_path": "a.py"}, "ok", {"structuredPatch": hunks})
    log.tool("Write", {"file_path": "b.py", "content": "x\n"}, "ok", {"type": "create"})
    log.tool("Edit", {"file_path": "c.py", "new_string": "x"}, "Not read yet", error=True)
    diff = {"files": [{"filePath": "d.py", "deleted": True}], "changedFiles": ["d.py", "e.py"]}
    log.tool("Bash", {"command": "./tidy"}, "", {"bashEditDiff": diff})
    assert [call.edits for call in of(log.read(tmp_path), ToolCall)] == [
        (Edit("a.py", "k\na\n", "k\nb\n"),),
        (Edit("b.py", "", "x\n", EditKind.CREATED),),
        (),
        (Edit("d.py", "", "", EditKind.DELETED), Edit("e.py", "", "")),
    ]


def test_a_command_that_edits_is_still_a_check(log, tmp_path):
    diff = {"files": [{"filePath": "/srv/shop/a.py"}]}
    log.tool("Bash", {"command": "pytest; ./gen"}, "3 passed in 0.1s", {"bashEditDiff": diff})
    log.say("Done")
    facts = narrator.prepare(log.read(tmp_path)).facts
    assert (facts.checks[0].kind, [file.path for file in facts.files]) == ("test", ["a.py"])
    assert facts.status != "passed"


def test_injected_text_is_never_the_person(log, tmp_path):
    log.user("Expanded skill", isMeta=True)
    log.user("<system-reminder>Be brief</system-reminder>")
    log.user("Wake up", origin={"kind": "task-notification"})
    log.user("<command-name>/model</command-name><command-args>opus</command-args>")
    log.user("<local-command-stdout>Set</local-command-stdout>")
    log.user("<bash-input>ls</bash-input>")
    log.user("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>")
    log.user("<command-message>pr</command-message>\n<command-name>/pr</command-name>")
    opened = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}
    log.user([opened, {"type": "text", "text": "Why?"}, {"type": "image"}])
    log.add("attachment", attachment={"type": "queued_command", "prompt": "And tax"})
    log.add("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=log.last)
    log.user("So far", isCompactSummary=True)
    session = log.read(tmp_path)
    assert prompts(session) == ["Fix the cart", "/pr", "Why?", "And tax"]
    assert len(of(session, TurnStart)) == 3
    commands = [(c.typed, c.reply) for c in of(session, SlashCommand)]
    assert commands == [("/model opus", "Set"), ("! ls", "a.py")]
    assert [c.summary for c in of(session, Compaction)] == ["So far"]
    assert not any(step.rewound for step in session.steps)


def test_how_turns_end(log, tmp_path):
    log.say("Done")
    log.user("More")
    log.user([{"type": "text", "text": "[Request interrupted by user]"}])
    log.user("Again")
    error = {"model": "<synthetic>", "content": [{"type": "text", "text": "API Error: 500"}]}
    log.add("assistant", message=error, isApiErrorMessage=True)
    log.user("Once more")
    log.say("Starting", reply="m")
    log.call("Bash", {"command": "make"}, reply="m")
    session = log.read(tmp_path)
    endings = [end.ending for end in of(session, TurnEnd)]
    assert endings == [Ending.COMPLETED, Ending.ABORTED, Ending.ERROR]
    assert (len(of(session, Reply)), len(of(session, FailedRequest))) == (2, 1)


def test_a_rewound_branch_is_counted_and_marked(log, cli):
    log.say("Done")
    log.add("progress", data={"type": "hook_progress"})
    fork = log.last
    for prompt in ("Try one way", "And further"):
        log.user(prompt)
        log.tool("Bash", {"command": "rm -r cache"})
    log.last = fork
    log.user("Try another")
    log.say("Done")
    report = cli.report(log, "--no-llm").json
    assert {step["turn"] for step in report["steps"] if step.get("rewound")} == {2, 3}
    assert report["facts"]["toolCalls"] == 2
    page = cli.report(log, "--no-llm", "--format", "html").text
    assert "Turns 2–3 were rewound" in page
    assert ">rewound<" in page


def test_waiting_for_a_permission_is_not_active_time(log, tmp_path):
    for _ in range(5):
        log.tool("Bash", {"command": "make"})
    log.add("system", subtype="turn_duration", durationMs=2000)
    facts = narrator.prepare(log.read(tmp_path)).facts
    assert (facts.active_ms, facts.idle_ms) == (2000, 8000)


@pytest.mark.parametrize(("tool", "hours"), [("Read", 0), ("Bash", 0), ("Task", 20)])
def test_a_night_without_a_record_is_active_time_only_for_a_subagent(log, tmp_path, tool, hours):
    call = log.call(tool, {"file_path": "a", "command": "make"})
    log.time += 20 * 3600
    log.result(call, "ok")
    log.say("Done")
    assert narrator.prepare(log.read(tmp_path)).facts.active_ms // 3_600_000 == hours


def test_context_that_comes_a_day_later_does_not_prolong_the_turn(log, tmp_path):
    log.say("Done")
    log.time += 20 * 3600
    log.user(
        "<local-command-caveat>Caveat: local commands follow.</local-command-caveat>", isMeta=True
    )
    log.user("Next")
    assert narrator.prepare(log.read(tmp_path)).facts.active_ms < 5000


def test_tasks_are_todos_and_no_subagents(log, tmp_path):
    for number, subject in enumerate("abc", 1):
        log.tool("TaskCreate", {"subject": subject}, f"Task #{number} created")
    log.tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    log.tool("TaskUpdate", {"taskId": "2", "status": "deleted"})
    session = log.read(tmp_path)
    assert of(session, TodoList)[-1].todos == (Todo("a", True), Todo("c", False))
    assert not of(session, Subagent)


def helper(name):
    child = ClaudeLog(isSidechain=True, agentId=name)
    child.user("Look around")
    child.tool("Bash", {"command": f"ls {name}"})
    return child


def commands_of(start):
    return [call.subject for call in of(start.session, ToolCall)]


def test_subagents_in_their_own_files(log, tmp_path):
    folder = tmp_path / log.id / "subagents"
    log.tool("Agent", {"description": "Scout"}, "ok", {"agentId": "a1"})
    log.tool("Agent", {"description": "Lost"}, "ok", {"agentId": "../a2"})
    log.tool("Workflow", {}, "ok", {"runId": "wf"})
    unanswered = log.call("Agent", {"description": "Busy"})
    first = helper("a1").write(folder / "agent-a1.jsonl")
    helper("a3").write(folder / "workflows" / "wf" / "agent-a3.jsonl")
    helper("a4").write(folder / "agent-a4.jsonl")
    (folder / "agent-a4.meta.json").write_text(json.dumps({"toolUseId": unanswered}))
    scout, lost, workflow, busy = of(
        narrator.load(log.write(tmp_path / f"{log.id}.jsonl")), Subagent
    )
    assert (scout.label, commands_of(scout), lost.session) == ("Scout", ["ls a1"], None)
    assert commands_of(of(workflow.session, Subagent)[0]) == ["ls a3"]
    assert commands_of(busy) == ["ls a4"]
    alone = narrator.load(first)
    assert (of(alone, Message)[0].speaker, alone.ancestors[0].id) == (Speaker.PARENT, log.id)


def test_subagents_in_progress_records_count_once(log, tmp_path):
    call = log.call("Task", {"description": "Scout"})
    records = helper("a1").records
    for count, record in enumerate(records):
        data = {"message": record, "normalizedMessages": records[:count], "type": "agent_progress"}
        log.add("progress", data={**data, "agentId": "a1"}, parentToolUseID=call)
    log.result(call, "Found", {"status": "completed", "agentId": "a1"})
    session = log.read(tmp_path)
    [start] = of(session, Subagent)
    assert (commands_of(start), len(of(session, ToolCall))) == (["ls a1"], 1)
    assert of(start.session, TurnEnd)[0].ending is Ending.COMPLETED


def test_what_a_fork_copied_is_inherited(tmp_path):
    log = ClaudeLog(forkedFrom={"sessionId": "older"})
    log.user("Old")
    log.say("Done")
    log.every = {}
    log.user("New")
    session = log.read(tmp_path)
    assert prompts(session) == ["New"]
    assert [s.text for s in session.inherited if isinstance(s, Reply)] == ["Done"]


def test_the_persons_title_wins_and_another_sessions_summary_is_none(log, tmp_path):
    log.records.insert(0, {"type": "summary", "summary": "Other work", "leafUuid": "elsewhere"})
    assert log.read(tmp_path).title == ""
    log.records += [
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "Its"},
    ]
    assert log.read(tmp_path).title == "Mine"
