"""One story in each format of dsh's log, against counts worked out by hand."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from dsh_bridge.session import Compaction, FailedRequest, Message, TurnEnd, read_session
from narrator._facts import establish_facts
from narrator._refs import walk
from testbed.logs import Log
from tests.support.shared import REPOSITORY

SCHEMA = json.loads((REPOSITORY / "schemas" / "report.json").read_bytes())
RECORDED = sorted(Path(REPOSITORY, "tests", "upgrade").glob("dsh-*/home/sessions/*/*/*.jsonl"))
each_format = pytest.mark.parametrize("version", [0, 3, 4])


class OldLog(Log):
    """Spells each event as the format in its header does."""

    def event(self, kind, data, **envelope):
        version = self.header["version"]
        if version < 4 and kind == "tool/result":
            message = data["message"]
            inner = {key: message.pop(key) for key in ("toolCallId", "content", "isError")}
            message |= {"role": "user", "content": [{"type": "tool-result", **inner}]}
            data["meta"] = {"diffs": data.get("meta", {}).get("diffs", [])}
        if version < 4 and data.get("source", {}).get("kind") == "compact-checkpoint":
            data["source"] = {"kind": "plugin", "plugin": "compact"}
        if version > 0:
            return super().event(kind, data, **envelope)

        if kind == "subagent/catalog":
            return None
        if kind == "assistant/attempt":
            return super().event("assistant/chunk", self._here(chunk=data["stream"][0]["chunk"]))
        if kind == "assistant/message":
            del data["stream"]
            finish = {"type": "finish", "reason": {"kind": "stop"}}
            for chunk in ({"type": "usage", "usage": data["usage"]}, finish):
                super().event("assistant/chunk", self._here(chunk=chunk))
        if isinstance(span := envelope.get("surfaceOp"), dict):
            span["start"], span["end"] = span.pop("startSeq"), span.pop("endSeq")
        return super().event(kind.replace("ptc-dispatch", "code-dispatch"), data, **envelope)


def story(version):
    """Thirteen requests: ten call a tool, two answer, and one fails."""
    log = OldLog(version=version)
    log.prompt("Coupons are charged too much.")
    log.message("The time is noon.", source="runtime-context")
    log.failed_request()
    log.shell("pytest", "1 failed, 2 passed in 0.1s", exit_code=1)
    log.edit("cart.py", "absent", "x", error=True)
    log.edit("cart.py", "tax(total) - coupon", "tax(total - coupon)")
    log.shell("pytest", "3 passed in 0.1s")
    log.reply("Fixed.")
    log.compaction("The coupon is fixed.")

    log.prompt("再加一个运费测试。")
    log.create("test_shipping.py", "def test_free():\n    assert shipping(50) == 0\n")
    log.shell("pytest", "1 failed, 3 passed in 0.1s", exit_code=1)
    log.edit("cart.py", "total > 50", "total >= 50")
    log.code(("read", {"file_path": "cart.py"}, "x"), ("read", {"file_path": "tax.py"}, "y"))
    log.shell("pytest", "4 passed in 0.1s")
    log.todos(done=["Fix the coupon", "Test shipping"])
    log.reply("Added.")
    return log


def delegating(version):
    log = OldLog(version=version)
    log.prompt("Have it reviewed.")
    child = log.subagent("Review", "child", missing=True)
    child = OldLog("child", **{**child.header, "version": version})
    child.event("subagent/descriptor", {"mode": "continuable", "label": "Review"})
    child.prompt("Review")
    child.shell("pytest", "1 failed in 0.1s", exit_code=1)
    child.reply("One fails.")
    log.children.append(child)
    log.reply("Reviewed.")
    return log


def assert_renders(cli, path):
    """Returns the JSON report's facts."""
    document = cli.report(path, "--no-llm").json
    Draft202012Validator(SCHEMA).validate(document)
    assert cli.report(path, "--no-llm", "--format=html").text.endswith("</html>")
    assert cli.report(path, "--no-llm", "--format=md").text.startswith("# ")
    assert "<TRACE_DATA>" in cli.report(path, "--dry-run").text
    return document["facts"]


@each_format
def test_the_report_has_the_true_counts_and_the_failed_runs(cli, version):
    facts = assert_renders(cli, story(version).write(cli.folder / "session.jsonl.zstd"))
    counts = {"turns": 2, "humanMessages": 2, "modelCalls": 13, "toolCalls": 10}
    counts |= {"failedToolCalls": 1, "nonzeroExits": 2, "nestedToolCalls": 2}
    assert {key: facts[key] for key in counts} == counts
    assert facts["tokens"] == {"input": 1200, "output": 240, "cacheRead": 10800, "cacheWrite": 0}
    assert [check["result"] for check in facts["checks"]] == ["failed", "passed"] * 2
    assert facts["closingStatus"] == "passed"


@each_format
@pytest.mark.parametrize("tail", [b"", b'{"type":"turn/sta'], ids=["whole", "torn"])
def test_every_event_is_known_and_the_story_is_the_same(tmp_path, version, tail):
    log, path = story(version), tmp_path / "session.jsonl"
    path.write_bytes(b"".join(log.lines()) + tail)
    session = read_session(path)

    assert (session.event_count, session.unknown_events) == (len(log.events), 0)
    assert session.torn == bool(tail)
    kinds = (FailedRequest, Compaction, Message, TurnEnd)
    assert [sum(isinstance(step, kind) for step in session.steps) for kind in kinds] == [1, 1, 3, 2]
    refs = [ref for ref, _ in walk(session)]
    assert len(set(refs)) == len(refs)

    facts = establish_facts(session)
    files = [(file.path, file.added, file.removed) for file in facts.files]
    assert files == [("cart.py", 2, 2), ("test_shipping.py", 2, 0)]
    assert [(c.passed, c.failed) for c in facts.checks] == [(2, 1), (3, 0), (3, 1), (4, 0)]
    assert [(len(e.attempts), e.fix.passed) for e in facts.episodes] == [(1, 3), (1, 4)]
    assert [todo.done for todo in facts.todos] == [True, True]


@each_format
def test_subagents_are_found_in_a_home(tmp_path, version):
    facts = establish_facts(read_session(delegating(version).store(tmp_path)))
    assert [(run.label, run.counts.tool_calls) for run in facts.subagents] == [("Review", 1)]
    assert [(check.ref.agent, check.result) for check in facts.checks] == [(1, "failed")]


def test_an_export_gives_the_facts_of_the_stored_session(tmp_path):
    log = delegating(4)
    stored, exported = map(read_session, (log.store(tmp_path), log.export(tmp_path / "log.zip")))
    assert establish_facts(exported) == establish_facts(stored)


def test_logs_that_real_dsh_wrote_are_read_whole(cli):
    assert {path.name for path in RECORDED} == {"session.v3.jsonl", "session.v4.jsonl"}
    for path in RECORDED:
        kinds = [json.loads(line)["type"] for line in path.read_bytes().splitlines()[1:]]
        session = read_session(path)
        assert (session.event_count, session.unknown_events) == (len(kinds), 0)
        if "turn/start" not in kinds:
            assert cli.report(path, "--no-llm").code == 3
            continue
        facts = assert_renders(cli, path)
        assert facts["turns"] == kinds.count("turn/start")
        assert facts["modelCalls"] == kinds.count("assistant/message")
