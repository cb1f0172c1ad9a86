"""Following subagents."""

import pytest

from dsh_bridge.session import Subagent, read_session
from narrator._refs import walk
from testbed.logs import Log


@pytest.fixture
def log():
    log = Log()
    log.prompt("Go")
    return log


def tree(session):
    starts = [step for _, step in walk(session) if isinstance(step, Subagent)]
    return [(start.session_id, start.session and start.session.number) for start in starts]


def test_descendants_are_numbered_depth_first_and_a_missing_one_stays(log):
    log.subagent("A", "a").subagent("A's", "a1")
    log.subagent("Gone", "gone", missing=True)
    log.subagent("B", "b")
    assert tree(log.session()) == [("a", 1), ("a1", 2), ("gone", None), ("b", 3)]


def test_depth_has_no_limit(log):
    parent = log
    for level in range(1500):
        parent = parent.subagent("Deeper", f"level-{level}")
    assert tree(log.session())[-1] == ("level-1499", 1500)


def test_a_cycle_ends(log, tmp_path):
    child = log.subagent("A", "a")
    child.subagent("Back", log.id, missing=True)
    child.subagent("Itself", "a", missing=True)
    assert tree(read_session(log.store(tmp_path))) == [("a", 1)]


def test_a_damaged_child_is_missing_and_the_parent_is_read(log, tmp_path):
    log.subagent("A", "a")
    path = log.store(tmp_path)
    (path.parent.parent / "a" / path.name).write_bytes(b"garbage")
    assert tree(read_session(path)) == [("a", None)]


def test_a_child_is_found_under_another_project(log, tmp_path):
    log.subagent("A", "a").cwd = "/srv/elsewhere"
    assert tree(read_session(log.store(tmp_path))) == [("a", 1)]


@pytest.mark.parametrize("child_id", ["../../../outside", "..", "{outside}"])
def test_a_childs_id_cannot_lead_to_another_folder(log, tmp_path, child_id):
    child_id = child_id.format(outside=tmp_path / "home" / "outside")
    log.subagent("A", child_id, missing=True)
    for folder in ("outside", "home/outside", "home/sessions"):
        Log("outside").write(tmp_path / folder / "session.v4.jsonl")
    path = log.store(tmp_path / "home")
    assert tree(read_session(path)) == [(child_id, None)]


def test_an_old_log_finds_its_children_by_their_headers(tmp_path):
    parent = Log("parent", version=0)
    parent.prompt("Go")
    for label in ("Lost", "Review", "Draft"):
        parent.tool("subagent", {"description": label}, "The answer")
    for child_id, label in [("a", "Draft"), ("b", "Review")]:
        child = Log(child_id, version=0, origin="subagent", parentSession="parent")
        child.event("subagent/descriptor", {"label": label})
        child.store(tmp_path)
    Log("a-users-fork", version=0, parentSession="parent").store(tmp_path)
    assert tree(read_session(parent.store(tmp_path))) == [("", None), ("b", 1), ("a", 2)]
