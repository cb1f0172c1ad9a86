"""The review in a terminal, with typed lines for a user."""

import io
import json
import sys

import pytest

from testbed.answers import summary_reply
from tests.support.sessions import short_log

HOST, PASSWORD = "billing.globex.net", "Hv5" + "m3Xe" * 3
LOG = short_log(f"Point it at {HOST} for Initech, as Initech asks. DB_PASSWORD={PASSWORD} 蓝鲸")


@pytest.fixture
def typing(monkeypatch):
    def type_lines(*lines):
        keyboard = io.TextIOWrapper(io.BytesIO("\n".join(lines).encode()), encoding="utf-8")
        keyboard.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", keyboard)

    return type_lines


def test_what_is_ticked_is_hidden_everywhere_and_what_was_shown_is_sent(cli, llm, https, typing):
    llm.plugin.append(summary_reply(title=f"Pointed it at {HOST}"))
    typing("r", "1 2", "2", "+蓝鲸", "v", "y")
    run = cli.report(LOG, "--upload", https.url, "--keep", HOST)

    assert run.code == 0
    assert f"1 [x] {HOST}  (host)\n  2 [ ] Initech  (name)\n  3 [x] 蓝鲸" in run.err
    assert "Credentials among them: DB_PASSWORD." in run.err
    assert PASSWORD not in run.err
    (request,), (upload,), (audit,) = llm.requests, https.received, cli.audit()
    assert all(message["content"] in run.err for message in request.body["messages"])
    for text in (request.body["messages"][-1]["content"], upload.body.decode(), run.text):
        assert [word in text for word in (HOST, "蓝鲸", "Initech")] == [False, False, True]
    assert {each["id"]: each["count"] for each in audit["detectors"]} == {"PASSWORD": 1, "TERM": 2}
    assert audit["sent"]
    assert json.loads(upload.body)["audit"] == audit


def test_an_upload_without_a_summary_is_shown_to_the_byte(cli, https, typing):
    typing("r", "1", "v", "y")
    run = cli.report(LOG, "--no-llm", "--upload", https.url)
    assert f"\n{https.received[0].body.decode()}\n" in run.err


@pytest.mark.parametrize("last", ["", "n", "1 9", "sure"])
def test_only_a_yes_sends_after_a_review(cli, llm, typing, last):
    typing("r", "1", last)
    assert cli.report(LOG).code == 4
    assert llm.requests == []
    assert [line["sent"] for line in cli.audit()] == [False]


@pytest.mark.parametrize("flags", [["--no-llm", "--format", "html"], ["--dry-run"]])
def test_a_file_that_is_not_sent_can_be_reviewed_too(cli, llm, typing, flags):
    typing("1", "+Initeck", "s", "y")
    run = cli.report(LOG, "--review", *flags)
    assert HOST not in run.text
    assert "Initeck  (matches nothing" in run.err
    assert f"--hide={HOST}" in run.err
    assert "positions" not in run.err
    assert (llm.requests, cli.audit()[0]["sent"]) == ([], False)


def test_with_redaction_off_nothing_is_offered_that_would_not_be_hidden(cli, typing):
    typing("r", "+Initech", "n")
    run = cli.report(LOG, "--redact", "off")
    assert "nothing can be hidden" in run.err
    assert "[x]" not in run.err


@pytest.mark.parametrize("flag", ["--yes", "--dry-run"])
def test_a_run_that_asks_nothing_counts_the_leftovers(cli, llm, flag):
    llm.plugin.append(summary_reply())
    run = cli.report(LOG, flag)
    assert "2 leftovers" in run.err
    assert "--review" in run.err
    assert HOST not in run.err


def test_a_review_that_nobody_can_answer_sends_nothing_in_spite_of_yes(cli, llm):
    run = cli.report(LOG, "--yes", "--review")
    assert (run.code, llm.requests) == (4, [])
    assert HOST not in run.err
