import json

import pytest
from jsonschema import Draft202012Validator

from dsh_bridge.session import read_session
from narrator import render
from narrator._report import Reading, SummaryStatus
from testbed import example
from testbed.logs import Log
from tests.render import samples
from tests.render.reports import report_of
from tests.support.shared import REPOSITORY, SHARED, needs_shared

SCHEMA = json.loads((REPOSITORY / "schemas" / "report.json").read_bytes())


def report_document(report):
    return json.loads(render(report, "json"))


def validate(document):
    Draft202012Validator(SCHEMA).validate(document)


def keys_in(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item)}
    return {*value, *keys_in(list(value.values()))} if isinstance(value, dict) else set()


def test_the_published_schema_is_valid_and_names_every_key():
    Draft202012Validator.check_schema(SCHEMA)
    for session in (example.SESSION, samples.delegating_log()[0].session()):
        document = report_document(report_of(session, example.SUMMARY))
        validate(document)
        assert keys_in(document | {"summary": None}) <= keys_in(SCHEMA)


@needs_shared
def test_every_recorded_log_renders_in_every_format():
    folders = [path for path in (SHARED / "logs" / "recorded").glob("*/*") if path.is_dir()]
    assert folders
    for path in [*folders, *(SHARED / "logs" / "public").glob("*.jsonl")]:
        if "header-only" not in path.name:
            report = report_of(read_session(path))
            validate(json.loads(render(report, "json")))
            assert render(report, "html").endswith("</html>")
            assert render(report, "md").startswith("# ")


def test_a_failed_summary_is_null_and_keeps_the_raw_answer():
    failure = {"status": SummaryStatus.VALIDATION_FAILED, "raw_output": "{", "errors": ("Bad.",)}
    document = report_document(report_of(example.SESSION, **failure))
    validate(document)
    assert (document["summary"], document["rawOutput"], document["errors"]) == (None, "{", ["Bad."])


def test_a_subagents_events_are_kept_apart_from_the_sessions_own():
    log, edit = samples.delegating_log()
    document = report_document(report_of(log.session(), {"summary": f"Edited [#s1:{edit}] [#3]."}))
    (claim,) = document["claims"]
    assert (claim["cites"], claim["subagentCites"]) == ([3], [{"agent": 1, "seq": edit}])
    assert [s["text"] for s in document["steps"] if s["kind"] == "user"] == ["Have the work done."]
    tasks = [(s["agent"], s["text"]) for s in document["subagentSteps"] if s["kind"] == "parent"]
    assert tasks == [(1, "Edit b.py."), (2, "Look at b.py.")]


def test_a_brief_report_has_only_the_cited_steps():
    report = report_of(example.SESSION, {"summary": "Tests pass [#59]."}, full=False)
    steps = report_document(report)["steps"]
    assert [(step["seq"], step["kind"]) for step in steps] == [
        (58, "tool-call"),
        (59, "tool-result"),
    ]


def test_a_shortened_step_says_so():
    log = Log()
    log.prompt("Go")
    log.shell("cat big", "start\n" + "middle\n" * 5000 + "end")
    (result,) = [s for s in report_document(report_of(log.session()))["steps"] if "truncated" in s]
    assert result["text"].startswith("start")
    assert result["text"].endswith("end")


@pytest.mark.parametrize(("reading", "truncated"), [(Reading.FULL, False), (Reading.NONE, True)])
def test_truncated_means_that_the_model_did_not_read_everything(reading, truncated):
    report = report_of(example.SESSION, example.SUMMARY, reading=((1, reading),))
    assert report_document(report)["meta"]["truncated"] is truncated
