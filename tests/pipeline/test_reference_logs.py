"""Every reference log, through the command line."""

import json

import pytest

from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
LOGS = SHARED / "logs"
EXPECTED = json.loads((LOGS / "expected.json").read_bytes()) if LOGS.is_dir() else {}
COUNTERS = {
    "turns": "turns",
    "humanMessages": "human_messages",
    "modelCalls": "model_calls",
    "toolCalls": "tool_calls",
    "failedToolCalls": "failed_tool_calls",
    "nonzeroExits": "nonzero_exits",
    "nestedToolCalls": "nested_tool_calls",
}
TOKENS = {
    "input": "input",
    "output": "output",
    "cacheRead": "cache_read",
    "cacheWrite": "cache_write",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_counts_are_the_reference_counts(cli, name):
    expected, run = EXPECTED[name], cli.report(LOGS / name, "--no-llm")
    if not expected["turns"]:
        assert (run.code, run.out) == (3, "")
        return
    facts = run.json["facts"]
    assert {key: facts[key] for key in COUNTERS} == {k: expected[v] for k, v in COUNTERS.items()}
    assert facts["tokens"] == {key: expected["tokens"][theirs] for key, theirs in TOKENS.items()}
    for flags in (["--no-llm", "--format=html"], ["--no-llm", "--format=md"], ["--dry-run"]):
        assert cli.report(LOGS / name, *flags).code == 0


def test_the_failed_runs_of_the_debugging_session_show_as_failures(cli):
    (log,) = (LOGS / "recorded" / "v4-debug").rglob("session*.jsonl*")
    facts = cli.report(log, "--no-llm").json["facts"]
    assert [check["result"] for check in facts["checks"]] == ["failed", "passed"] * 2
    assert facts["closingStatus"] == "passed"
