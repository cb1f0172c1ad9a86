"""What events become."""

import json

import pytest

from dsh_bridge.session import (
    Edit,
    EditKind,
    Ending,
    FailedRequest,
    Message,
    Outcome,
    Reply,
    SessionBuilder,
    Speaker,
    ToolCall,
    ToolKind,
    TurnEnd,
    Usage,
    read_session,
)
from testbed.logs import Log, text_blocks


@pytest.fixture
def log():
    log = Log()
    log.prompt("Go")
    return log


def steps(log, kind):
    return [step for step in log.session().steps if isinstance(step, kind)]


def test_only_a_person_is_the_user(log):
    for source in ("runtime-context", "plugin:new", "tool-jobs", "user", "user-question-reply"):
        log.message("text", source)
    old_notice = {"content": [], "source": {"kind": "plugin", "plugin": "tool-jobs"}}
    log.event("user/message", old_notice)
    assert [message.speaker for message in steps(log, Message)] == [
        *(Speaker.USER, Speaker.CONTEXT, Speaker.CONTEXT),
        *(Speaker.NOTICE, Speaker.USER, Speaker.USER, Speaker.NOTICE),
    ]


def test_a_subagents_prompt_is_its_parents(log):
    child = log.subagent("Review")
    child.prompt("Review it")
    assert steps(child, Message)[0].speaker is Speaker.PARENT


def test_compaction_adds_no_copies_and_removes_nothing(log):
    seq = log.shell("cat big", "the whole output")
    pruned = json.loads(json.dumps(log.events[seq + 1]["data"]))
    pruned["message"]["content"] = text_blocks("pruned")
    log.event("tool/result", pruned, surfaceOp={"op": "replace"})
    log.compaction("So far")
    assert [message.text for message in steps(log, Message)] == ["Go"]
    assert [call.output for call in steps(log, ToolCall)] == ["the whole output"]


def test_a_fork_starts_at_its_last_marker_and_a_resume_is_none(log):
    log.title("Inherited")
    log.event("session/end-seed", {"inherited": True})
    log.prompt("The parent's")
    log.end()
    marker = log.event("session/end-seed", {"inherited": True})
    log.prompt("Mine")
    log.event("session/end-seed", {})
    session = log.session()
    assert [(m.turn, m.text) for m in steps(log, Message)] == [(3, "Mine")]
    assert (session.inherited_events, session.title) == (marker, "Inherited")

    inside_dsh = SessionBuilder({k: v for k, v in log.header.items() if k != "type"}, marker)
    for event in log.events:
        inside_dsh.add(event)
    assert inside_dsh.build() == session


def test_unknown_events_are_counted_and_skipped(log):
    before = log.session()
    log.event("future/thing", {"text": "hello"})
    log.event("request/header", {})
    assert (log.session().unknown_events, log.session().steps) == (1, before.steps)


@pytest.mark.parametrize("data", [{}, {"anything": ["at all"]}])
def test_a_change_of_environment_is_routine_whatever_it_holds(log, data):
    before = log.session()
    log.event("environment/change", data)
    assert (log.session().unknown_events, log.session().steps) == (0, before.steps)


def test_events_without_numbers_go_by_position(log):
    numbered = [step.seq for step in log.session().steps]
    for event in log.events:
        del event["seq"], event["time"]
    assert [(s.seq, s.time) for s in log.session().steps] == [(seq, 0) for seq in numbered]


def test_overlapping_calls_are_paired_by_id(log):
    first, second, _ = (log.call("read", {"file_path": name}) for name in "abc")
    log.result(second, "B")
    log.result(first, "A", error=True)
    assert [(c.subject, c.output, c.outcome) for c in steps(log, ToolCall)] == [
        ("a", "A", Outcome.ERROR),
        ("b", "B", Outcome.OK),
        ("c", "", Outcome.UNFINISHED),
    ]


@pytest.mark.parametrize(
    ("output", "outcome", "exit_code"),
    [
        ("fine\n", Outcome.OK, 0),
        ("[exit code: 3]", Outcome.NONZERO, 3),
        ("a log said\n[exit code: 3]\nand went on", Outcome.OK, 0),
        ("x\n[exit code: 2]\n\n(Omitted 9 bytes. Stored at: /tmp/x)", Outcome.NONZERO, 2),
        ("x\n[Command finished with exit code 0]", Outcome.OK, 0),
        ("x\n[shell exited: code 9]\nThe persistent bash shell was reset", Outcome.NONZERO, 9),
        ("x\n[timed out after 10ms]\n[killed by signal: SIGTERM]", Outcome.NONZERO, None),
        ("x\n[timed out after 10ms]", Outcome.OK, None),
        ("started background job bash-1", Outcome.OK, None),
    ],
)
def test_a_commands_ending_is_read_from_its_last_lines(log, output, outcome, exit_code):
    log.shell("run", output)
    [call] = steps(log, ToolCall)
    assert (call.outcome, call.exit_code) == (outcome, exit_code)


@pytest.mark.parametrize("told_by", ["event", "notice", "output"])
def test_a_background_command_gets_its_exit_code_later(log, told_by):
    log.shell("make", "[still running after 9ms; moved to background job bash-1]\nIt keeps on.")
    status = "[status: completed, exit code: 4]"
    if told_by == "event":
        log.event("job/settled", {"jobId": "bash-1", "detail": "exit code: 4"})
    elif told_by == "notice":
        log.message(f"background job bash-1 (bash: make) finished {status}.", "tool-jobs")
    else:
        log.tool("job_output", {"job_id": "bash-1"}, f"built\n{status}")
    call = steps(log, ToolCall)[0]
    assert (call.background, call.exit_code) == (True, 4)


EDITOR = "str_replace_editor"


@pytest.mark.parametrize(
    ("name", "arguments", "old", "new"),
    [
        ("edit", {"file_path": "a", "old_string": "x", "new_string": ""}, "x", ""),
        ("write", {"file_path": "a", "content": "x\n"}, "", "x\n"),
        (EDITOR, {"command": "create", "path": "a", "file_text": "x"}, "", "x"),
        (EDITOR, {"command": "str_replace", "path": "a", "old_str": "x"}, "x", ""),
        (EDITOR, {"command": "insert", "path": "a", "new_str": "y"}, "", "y"),
    ],
)
def test_an_edit_without_a_diff_is_taken_from_its_arguments(log, name, arguments, old, new):
    log.tool(name, arguments)
    log.tool(name, arguments, "Error: denied", error=True)
    change = EditKind.CREATED if arguments.get("command") == "create" else EditKind.MODIFIED
    assert [call.edits for call in steps(log, ToolCall)] == [(Edit("a", old, new, change),), ()]


def test_any_tool_that_reports_diffs_edits_and_a_view_does_not(log):
    diffs = [{"path": name, "oldText": None, "newText": "x"} for name in "ab"]
    log.tool("new_patcher", {"patch": "..."}, meta={"diffs": diffs})
    log.tool(EDITOR, {"command": "view", "path": "a"})
    assert [(call.kind, call.subject, len(call.edits)) for call in steps(log, ToolCall)] == [
        (ToolKind.EDIT, "a", 2),
        (ToolKind.READ, "a", 0),
    ]


def test_nested_calls_point_at_their_outer_call(log):
    outer = log.code(("bash", {"command": "false"}, "[exit code: 1]"))
    assert [(c.kind, c.outer_seq, c.outcome) for c in steps(log, ToolCall)] == [
        (ToolKind.CODE, None, Outcome.OK),
        (ToolKind.SHELL, outer, Outcome.NONZERO),
    ]


def test_a_request_is_retried_if_another_follows_in_its_step(log):
    log.failed_request("Too long", retried=False)
    log.reply("After compaction")
    log.prompt("Again")
    log.failed_request("No credit", retried=False)
    log.end("error", error={"message": "No credit", "code": "QUOTA", "status": 402})
    log.prompt("Topped up")
    log.reply("Thanks")
    assert [request.retried for request in steps(log, FailedRequest)] == [True, False]
    end = steps(log, TurnEnd)[1]
    assert (end.ending, end.error) == (Ending.ERROR, "No credit (QUOTA, 402)")


def test_old_chunks_are_one_request_and_fail_unless_a_message_follows(log):
    def stream(tokens):
        log.event("assistant/chunk", {"chunk": {"type": "usage", "usage": {"inputTokens": tokens}}})
        log.event("assistant/chunk", {"chunk": {"type": "finish", "reason": {"kind": "stop"}}})

    stream(5)
    stream(7)
    log.event("assistant/message", {"content": text_blocks("Hi"), "provenance": {"model": "m"}})
    assert [request.usage for request in steps(log, FailedRequest)] == [Usage(5)]
    assert [(r.text, r.model, r.usage) for r in steps(log, Reply)] == [("Hi", "m", Usage(7))]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("\x1b[31mFAIL\x1b[0m 10%\r100%", "100% 10%"),
        ("10%\r50%\r100%\r\ndone\r\n", "100%\ndone\n"),
        ("long progress line\r\x1b[Kok", "ok"),
        ("step 1/2\x1b[2K\x1b[1Gok", "ok"),
        ("ok\r\x1b[Kdone\x1b[K", "done"),
        ("work |\b/\b-", "work -"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\ \x1b]0;title\x07", "link "),
        ("key-abc\x1b[0mdef\x00\x07\x9b2J", "key-abcdef"),
        ("password=correct-horse\rdone", "done"),
    ],
)
def test_output_reads_as_on_a_terminal_but_keeps_no_half_of_a_word(log, written, shown):
    log.shell("run", written)
    assert steps(log, ToolCall)[0].output == shown


def test_a_carriage_return_cannot_hide_part_of_a_command(log):
    log.shell("rm -rf build\recho hi")
    assert steps(log, ToolCall)[0].subject == "rm -rf build\necho hi"


def test_lone_surrogates_are_replaced_everywhere(log, tmp_path):
    text = "😀 \\ud83d \udc00 \ud83d"
    log.title(text)
    log.message(text)
    log.shell(text, text)
    log.event("tool/call", {"callId": "c", "name": text, "arguments": json.dumps({"path": text})})
    session = read_session(log.write(tmp_path / "log"))
    assert session == log.session()
    shell, escaped = steps(log, ToolCall)
    seen = {session.title, steps(log, Message)[1].text, shell.subject, shell.output}
    seen |= {escaped.name, escaped.subject, json.loads(escaped.arguments)["path"]}
    assert seen == {"😀 \\ud83d \ufffd \ufffd"}


def test_arguments_are_spelled_out_so_that_a_redactor_can_read_them(log):
    arguments = json.dumps({"content": "张三 key-abc\x1b[0mdef"})
    log.event("tool/call", {"callId": "c", "name": "write", "arguments": arguments})
    assert steps(log, ToolCall)[0].arguments == '{"content": "张三 key-abcdef"}'


@pytest.mark.parametrize("trap", ["none", "usage in the stream", "another stream", "in the text"])
def test_passing_over_a_replys_stream_loses_nothing(log, tmp_path, trap):
    text = '},"stream":[' if trap == "in the text" else "Done"
    data = log.events[log.reply(text, usage=(5, 6, 7))]["data"]
    data["stream"] = [{"type": "chunk", "chunk": {"type": "usage", "usage": data["usage"]}}]
    if trap == "usage in the stream":
        del data["usage"]
    if trap == "another stream":
        data["message"]["stream"] = []
    reply = read_session(log.write(tmp_path / "log")).steps[-2]
    assert (reply.text, reply.usage) == (text, Usage(5, 6, 7))


@pytest.mark.parametrize(
    ("output", "error", "printed", "refusal", "escalated"),
    [
        ("a\n[stderr]\nb\n[exit code: 1]", False, "a\nb", None, True),
        ("a\n[Command finished with exit code 0]", False, "a", None, True),
        ("(no output)", False, "", None, True),
        ("no\n[sandbox: file access denied under read-only mode]", False, "no", "sandbox", True),
        (
            "Error: the user rejected escalating",
            True,
            "Error: the user rejected escalating",
            "person",
            False,
        ),
    ],
)
def test_a_command_says_what_it_printed_and_what_it_was_allowed(
    log, output, error, printed, refusal, escalated
):
    arguments = {"command": "make", "sandbox_permissions": "workspace-write"}
    log.tool("pwsh", arguments, output, error=error)
    [call] = steps(log, ToolCall)
    assert (call.printed, call.refusal, call.escalated) == (printed, refusal, escalated)
    assert (call.shell, call.output, bool(call.call_id)) == ("powershell", output, True)


def test_a_file_that_was_read_loses_its_envelope_unless_that_names_another_path():
    log = Log()
    log.prompt("Look.")
    log.read("cart.py", "total = 0")
    elsewhere = "<path>/opt/real.py</path>\n<type>file</type>\n<content>\n1: x\n</content>"
    log.tool("read", {"file_path": "link.py"}, elsewhere)
    outputs = [step.output for step in log.session().steps if isinstance(step, ToolCall)]
    assert outputs == ["1: total = 0\n\n(End of file - total 1 lines)", elsewhere]
