"""What a trajectory becomes."""

import json

import pytest

import narrator
from dsh_bridge.session import Compaction, Message, Reply, Speaker, Subagent, ToolCall, Usage
from tests.support.agent_logs import exited, of, running, trajectory
from tests.support.shared import SHARED, needs_shared

ASK = {"source": "user", "message": [{"type": "text", "text": "Fix it"}, {"type": "image"}]}
DONE = {"source": "agent", "message": "Done"}


def acts(name, arguments, content, **result):
    call = {"tool_call_id": "c", "function_name": name, "arguments": arguments}
    observation = {"results": [{"content": content, **result}]}
    return {"source": "agent", "message": "", "tool_calls": [call], "observation": observation}


def delegates(**reference):
    return acts("delegate", {}, "", subagent_trajectory_ref=[reference])


@pytest.fixture
def read(tmp_path):
    def read(*steps, **root):
        return narrator.load(trajectory(tmp_path / "run" / "t.json", [ASK, *steps], **root))

    return read


@pytest.mark.parametrize("minor", [0, 8, 9])
def test_every_version_is_read(read, minor):
    metrics = {"prompt_tokens": 100, "cached_tokens": 80, "completion_tokens": 7}
    step = {"source": "agent", "message": "Half \ud83d", "metrics": metrics}
    session = read(step, schema_version=f"ATIF-v1.{minor}")
    assert (session.agent, of(session, Message)[0].attachments) == ("terminus-2", ("image",))
    assert [(r.text, r.usage) for r in of(session, Reply)] == [("Half \ufffd", Usage(20, 7, 80))]


def test_a_newer_or_broken_file_is_refused_by_name(read, tmp_path):
    with pytest.raises(narrator.SessionError, match="newer"):
        read(schema_version="ATIF-v2.0")
    path = tmp_path / "cut.json"
    path.write_text('{"schema_version": "ATIF-v1.6", "steps": [{"message": "private')
    with pytest.raises(narrator.SessionError, match="damaged") as refusal:
        narrator.load(path)
    assert "private" not in str(refusal.value)


@pytest.mark.parametrize(
    ("agent", "name", "key", "content", "code"),
    [
        ("terminus-2", "bash_command", "keystrokes", "New Terminal Output:\nout", None),
        ("claude-code", "Bash", "command", "out", None),
        ("claude-code", "Bash", "command", "Exit code 1\nout\n[error] tool reported failure", 1),
        ("codex", "exec_command", "cmd", exited(0, "out"), 0),
        ("codex", "exec_command", "cmd", running(4, "out"), None),
        (
            "openhands",
            "execute_bash",
            "command",
            "out\n[The command completed with exit code 2.]",
            2,
        ),
        ("someone-else", "bash", "command", "out", None),
    ],
)
def test_a_check_without_an_exit_code_is_unknown(read, agent, name, key, content, code):
    session = read(acts(name, {key: "make test"}, content), DONE, agent=agent)
    [call] = of(session, ToolCall)
    assert (call.name, call.subject, call.output, call.exit_code) == (
        name,
        "make test",
        "out",
        code,
    )
    [check] = narrator.prepare(session).facts.checks
    assert check.result == {None: "unknown", 0: "passed"}.get(code, "failed")


@pytest.mark.parametrize(
    "message",
    [
        "<function=execute_bash>\n<parameter=command>ls</parameter>\n</function>",
        json.dumps({"plan": "Look", "commands": [{"keystrokes": "ls\n"}]}),
    ],
)
def test_an_action_can_be_in_the_message(read, message):
    step = {"source": "agent", "message": message, "observation": {"results": [{"content": "a"}]}}
    assert [(c.subject, c.output) for c in of(read(step), ToolCall)] == [("ls", "a")]


def test_the_wrapping_of_a_task_is_not_the_person(read):
    wrapped = "Answer in JSON.\nTask Description:\nAdd tax\n\nCurrent terminal state:\n$"
    session = read({"source": "user", "message": wrapped})
    assert [m.text for m in of(session, Message) if m.speaker is Speaker.USER] == [
        "Fix it",
        "Add tax",
    ]


def test_a_result_in_a_step_of_its_own_and_a_source_that_is_unknown(read):
    call = acts("bash", {"command": "ls"}, "") | {"observation": None}
    session = read(call, {"source": "tool", "tool_call_id": "c", "message": "a"}, {"source": "x"})
    assert (of(session, ToolCall)[0].output, session.unknown_events) == ("a", 1)


def test_a_continuation_is_followed_and_its_copied_context_is_not_counted(read, tmp_path):
    handoff = {"source": "system", "message": "Summed up", "extra": {"context_management": {}}}
    assert read(handoff, continued_trajectory_ref="next.json").cut_short
    copies = [step | {"is_copied_context": True} for step in (ASK, DONE)]
    trajectory(tmp_path / "run" / "next.json", [*copies, DONE])
    session = read(handoff, continued_trajectory_ref="next.json")
    assert [len(of(session, kind)) for kind in (Message, Compaction, Reply)] == [1, 1, 1]
    assert not session.cut_short


def test_references_are_followed_only_inside_the_folder(read, tmp_path):
    outside = trajectory(tmp_path / "outside.json", [ASK])
    trajectory(tmp_path / "run" / "sub" / "child.json", [ASK, DONE], session_id="child")
    (tmp_path / "run" / "link.json").symlink_to(outside)
    paths = ["sub/child.json", "../outside.json", str(outside), "link.json", "t.json", "s3://b/k"]
    session = read(
        delegates(trajectory_id="inner"),
        *(delegates(trajectory_path=path) for path in paths),
        subagent_trajectories=[{"trajectory_id": "inner", "steps": [ASK]}],
        continued_trajectory_ref="../outside.json",
    )
    starts = of(session, Subagent)
    assert [start.session is not None for start in starts] == [True, True] + [False] * 5
    assert of(starts[1].session, Message)[0].speaker is Speaker.PARENT
    assert (len(of(session, Message)), session.cut_short) == (1, True)


@needs_shared
def test_a_conversion_has_the_prompts_edits_and_commands_of_its_log():
    def work(session):
        calls = of(session, ToolCall)
        return (
            [m.text.strip() for m in of(session, Message) if m.speaker is Speaker.USER],
            sorted({edit.path.removeprefix(f"{session.cwd}/") for c in calls for edit in c.edits}),
            [c.outcome for c in calls if c.edits],
            [(c.call_id, c.subject, c.shell) for c in calls if c.shell],
        )

    pairs = [
        (converted, SHARED / "corpus" / agent / f"{converted.stem[len(agent) + 1 :]}.jsonl")
        for agent in ("claude-code", "codex")
        for converted in (SHARED / "corpus" / "atif").glob(f"{agent}-*")
    ]
    assert pairs
    for converted, log in pairs:
        assert work(narrator.load(converted)) == work(narrator.load(log)), log.name
