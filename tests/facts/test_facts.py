"""Files, commands, time and turns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_bridge.session import Edit, Todo, Usage, read_session
from narrator._facts import LineKind, diff_lines, establish_facts
from narrator._facts.model import Status
from narrator._refs import Ref
from narrator._report.selection import select_turns
from testbed.logs import Log
from tests.support.shared import REPOSITORY


@pytest.fixture
def log():
    log = Log()
    log.prompt("Go")
    return log


def facts(log):
    return establish_facts(log.session())


def changes(log):
    return [(file.path, file.added, file.removed) for file in facts(log).files]


def test_files_come_from_every_agent_and_from_code_mode(log):
    log.create("a.py", "one\ntwo\n")
    log.edit("./src/../a.py", "one\ntwo", "one\n2\n3")
    log.code(("write", {"file_path": "/srv/shop/c.py", "content": "c"}, "Created"))
    log.subagent("Help").edit("b.py", "x", "")
    assert changes(log) == [("a.py", 4, 1), ("c.py", 1, 0), ("b.py", 0, 1)]
    counts = facts(log).counts
    assert (counts.tool_calls, counts.nested_tool_calls) == (4, 1)


def test_a_relative_path_follows_the_working_directory(log):
    log.event("working-directory/change", {"cwd": "/srv/shop/api"})
    log.tool("write", {"file_path": "a.py", "content": "x"})
    assert changes(log) == [("api/a.py", 1, 0)]


def test_a_windows_file_is_one_file_however_it_is_spelled():
    log = Log(cwd="C:\\Code\\shop")
    for path in ("src\\a.py", "c:\\code\\shop\\src\\a.py", "C:/Code/shop/src/a.py"):
        log.tool("write", {"file_path": path, "content": "x"})
    assert changes(log) == [("src/a.py", 3, 0)]


def test_a_blank_line_added_at_the_end_of_a_hunk_counts(log):
    log.tool("edit", {}, meta={"diffs": [{"path": "a", "oldText": "x", "newText": "x\n"}]})
    assert changes(log) == [("a", 1, 0)]


def test_a_diff_tags_each_line():
    assert diff_lines(Edit("a", "keep\nold\nmid\ngone\n", "keep\nnew\nmid\n")) == [
        *[("context", "keep"), ("removed", "old"), ("added", "new")],
        *[("context", "mid"), ("removed", "gone")],
    ]


SIDE = st.lists(st.sampled_from(["a", "b", "c", ""]), max_size=12)


@given(SIDE, SIDE)
def test_a_diff_holds_both_sides_whole(old, new):
    lines = diff_lines(Edit("a", *("".join(f"{line}\n" for line in side) for side in (old, new))))
    assert [line.text for line in lines if line.kind is not LineKind.ADDED] == old
    assert [line.text for line in lines if line.kind is not LineKind.REMOVED] == new


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "is_failure"),
    [
        ("grep -r todo .", "", 1, False),
        ("cd src && cat a | rg todo", "", 1, False),
        ("git -C lib diff --exit-code", "-a\n+b", 1, False),
        ("grep todo gone.py", "[stderr]\ngrep: gone.py: No such file", 2, True),
        ("./build && grep ok log", "[stderr]\nerror: build broke", 1, True),
        ("./deploy", "", 1, True),
        ("pytest | tail", "1 failed in 0.1s", 0, True),
        ("pytest | grep -c x", "1 failed in 0.1s", 1, True),
    ],
)
def test_an_empty_search_is_no_failure(log, command, output, exit_code, is_failure):
    ref = Ref(0, log.shell(command, output, exit_code))
    assert facts(log).commands == (ref,)
    assert facts(log).failures == ((ref,) if is_failure else ())


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "commits"),
    [
        ("git commit -am x", "[main (root-commit) 4f2a9c1] Add [a]", 0, [("4f2a9c1", "Add [a]")]),
        ("git commit -m x && git push", "[detached HEAD 4f2a9c1] x", 1, [("4f2a9c1", "x")]),
        ("git commit -qm 'Fix it'", "", 0, [("", "Fix it")]),
        ("git commit -qm Fix && git log --oneline", "4f2a9c1 Fix", 0, [("4f2a9c1", "Fix")]),
        ("git commit -q -m \"$(cat <<'E'\nFix\n\nWhy\nE\n)\"", "", 0, [("", "Fix")]),
        ("git commit -m x", "nothing to commit", 1, []),
        ("git commit -m x | tail", "nothing to commit", 0, []),
        ("git commit --dry-run -m x", "", 0, []),
        ("cat old.log", "[main 4f2a9c1] x", 0, []),
    ],
)
def test_a_commit_needs_evidence(log, command, output, exit_code, commits):
    log.shell(command, output, exit_code)
    assert [(commit.hash, commit.subject) for commit in facts(log).commits] == commits


def test_an_amended_commit_is_listed_once(log):
    log.shell("git commit -m One", "[main 1111111] One")
    log.shell("git commit -m Two", "[main 2222222] Two")
    log.shell("git commit --amend -m Too", "[main 3333333] Too")
    log.shell("git commit --amend", "fatal: no editor", 1)
    assert [commit.subject for commit in facts(log).commits] == ["One", "Too"]


def test_incidents_point_at_their_events(log):
    log.approval("Allowed", "allowed-once")
    refusal, retry, compaction = log.approval("No"), log.failed_request(), log.compaction("So far")
    log.todos(pending=["a", "b"])
    todos = log.todos(done=["a"], pending=["b"])
    log.subagent("Help").todos(pending=["the child's own"])
    found = facts(log)
    assert (found.refusals, found.retries) == ((Ref(0, refusal),), (Ref(0, retry),))
    assert found.compactions == (Ref(0, compaction),)
    assert (found.todos, found.todos_ref) == ((Todo("a", True), Todo("b", False)), Ref(0, todos))


def test_a_subagents_tokens_are_counted_apart(log):
    log.tool("read", {}, usage=(100, 5, 0))
    child = log.subagent("Help")
    child.model = "small"
    child.reply("Done", usage=(7, 1, 0))
    log.subagent("Gone", missing=True)
    found = facts(log)
    assert found.counts.tokens == Usage(300, 45, 1800)
    assert found.cache_hit_rate == 1800 / 2100
    assert found.models == ("deepseek-flash", "small")
    assert [run.counts and run.counts.tokens for run in found.subagents] == [Usage(7, 1), None]


def seconds(found):
    return round(found.active_ms / 1000), round(found.idle_ms / 1000)


def test_waiting_for_a_person_is_idle_time(log):
    log.shell("build", seconds=30)
    log.approval("May I?", "allowed-once", seconds=100)
    log.tool("ask_user_question", {}, seconds=200)
    log.reply("Done")
    log.wait(600)
    log.prompt("More")
    log.shell("build", seconds=10)
    found = facts(log)
    assert seconds(found) == (40, 900)
    assert found.active_ms + found.idle_ms == found.ended_at - found.started_at


@pytest.mark.parametrize("ended", [True, False])
def test_a_later_slash_command_changes_no_fact(log, ended):
    log.reply("Done", end=ended)
    before = facts(log)
    log.wait(86_400)
    log.command("trace-narrate")
    assert facts(log) == before


def test_selected_turns_narrow_every_fact():
    log = Log()
    goal = log.command("goal", "Tidy up")
    for turn in range(1, 6):
        log.wait(100)
        log.prompt(f"Turn {turn}")
        log.subagent(f"Child {turn}").edit(f"{turn}.py", "a", "b")
        log.shell("pytest", exit_code=turn == 4 and 1, seconds=10)
        log.reply("Done")
    narrowed = select_turns(log.session(), [(1, 2), (4, 4), (9, 10**12)])
    found = establish_facts(narrowed)
    assert [span.number for span in found.turns] == [1, 2, 4]
    assert [(f.path, f.edits[0][0].agent) for f in found.files] == [
        (f"{n}.py", n) for n in (1, 2, 4)
    ]
    assert (found.counts.turns, found.status, seconds(found)[1]) == (3, Status.FAILED, 100)
    assert narrowed.steps[0].seq == goal
    assert select_turns(log.session(), [(6, 9)]).steps == ()


def test_a_session_without_turns_has_empty_facts():
    found = facts(Log())
    assert (found.status, found.turns, found.cache_hit_rate) == (Status.UNCHANGED, (), None)


def test_the_example_tells_its_story():
    found = establish_facts(read_session(REPOSITORY / "examples" / "session.jsonl"))
    [episode] = found.episodes
    assert (episode.failure.failed, len(episode.attempts), episode.fix.passed) == (2, 3, 43)
    assert (found.status, found.commits[0].hash) == (Status.PASSED, "4f2a9c1")
    assert [todo.done for todo in found.todos] == [True, True, True, False]
