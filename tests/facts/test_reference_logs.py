"""Logs that real dsh versions wrote, against counts made by an independent program."""

import json

import pytest

from dsh_bridge.session import Compaction, FailedRequest, Message, TurnEnd, read_session
from narrator._facts import establish_facts
from narrator._facts.model import Result, Status
from narrator._refs import walk
from tests.support.shared import SHARED, needs_shared, shared_module

pytestmark = needs_shared

LOGS = SHARED / "logs"
EXPECTED = json.loads((LOGS / "expected.json").read_text("utf-8")) if SHARED.is_dir() else {}
COUNTERS = ["turns", "human_messages", "model_calls", "tool_calls", "failed_tool_calls"]
COUNTERS += ["nonzero_exits", "nested_tool_calls"]


def recorded(scenario):
    return read_session(next((LOGS / "recorded" / scenario).glob("session-*")))


def assert_agrees(session, expected):
    def number_of(kind):
        return sum(isinstance(step, kind) for step in session.steps)

    counts = establish_facts(session).counts
    for name in COUNTERS:
        assert getattr(counts, name) == expected[name], name
    for name in ("input", "output", "cache_read", "cache_write"):
        assert getattr(counts.tokens, name) == expected["tokens"][name], name
    assert session.event_count == expected["events"]
    assert session.inherited_events == expected["inherited_events"]
    assert session.unknown_events == 0
    assert number_of(FailedRequest) == expected["failed_model_calls"]
    assert number_of(Compaction) == expected["compactions"]
    assert number_of(Message) == expected["human_messages"] + expected["injected_messages"]
    assert number_of(TurnEnd) == sum(expected["turn_ends"].values())


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_agree_with_the_reference(name):
    session = read_session(LOGS / name)
    assert_agrees(session, EXPECTED[name])
    assert session.torn == ("torn-tail" in name)
    refs = [ref for ref, _ in walk(session)]
    assert len(set(refs)) == len(refs)


@pytest.mark.parametrize(("seed", "lang"), [(2, "en"), (3, "zh"), (4, "en")])
def test_counts_agree_on_generated_sessions(tmp_path, seed, lang):
    path = tmp_path / "session.jsonl"
    path.write_bytes(b"".join(shared_module("logs/make_session.py").Session(6, seed, lang)))
    session = read_session(path)
    assert_agrees(session, shared_module("logs/oracle.py").count(path))
    facts = establish_facts(session)
    assert facts.status is Status.PASSED
    assert [episode.fix.result for episode in facts.episodes] == [Result.PASSED] * 6


@pytest.mark.parametrize("version", ["v0", "v3", "v4"])
def test_one_script_tells_one_story_in_every_format(version):
    facts = establish_facts(recorded(f"{version}-debug"))
    assert facts.status is Status.PASSED
    assert [(file.path, file.added, file.removed) for file in facts.files] == [
        ("shop/cart.py", 3, 3),
        ("tests/test_shipping.py", 7, 0),
    ]
    assert [(c.passed, c.failed) for c in facts.checks] == [(2, 1), (3, 0), (0, 1), (4, 0)]
    assert [(len(e.attempts), e.fix.passed) for e in facts.episodes] == [(1, 3), (1, 4)]
    assert [todo.done for todo in facts.todos] == [True] * 3


@pytest.mark.parametrize("version", ["v0", "v3", "v4"])
def test_subagents_are_found_in_every_format(version):
    facts = establish_facts(recorded(f"{version}-subagent"))
    assert [(run.label, run.counts.tool_calls) for run in facts.subagents] == [
        ("Review test coverage", 2),
        ("Draft release note", 1),
    ]
    assert [(check.ref.agent, check.result) for check in facts.checks] == [(1, Result.FAILED)]


def test_an_export_gives_the_facts_of_the_stored_session():
    stored = recorded("v4-subagent")
    exported = read_session(LOGS / "recorded" / "exports" / f"dsh-session-{stored.id}.zip")
    assert establish_facts(exported) == establish_facts(stored)
