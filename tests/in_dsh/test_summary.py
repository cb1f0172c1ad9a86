"""Budgets, schemas and a misbehaving model, through dsh's own model service."""

import pytest

from testbed.answers import summary_reply
from testbed.model_server import Reply
from tests.cli.test_model_failures import with_context
from tests.in_dsh.test_command import KEY, assert_exit, report, send, written
from tests.summary.test_narrate import diligent, wants_notes


def test_a_dry_run_writes_the_request_and_sends_nothing(dsh, llm, session):
    dsh.turn(session, f"My key is {KEY}.")
    text = written(dsh, dsh.command(session, "/trace-narrate --dry-run")).read_text()
    assert ("Say hello." in text, "[REDACTED:API_KEY:1]" in text, KEY in text) == (
        True,
        True,
        False,
    )
    assert llm.seen("plugin") == []


def test_a_long_session_goes_in_parts_which_a_second_run_does_not_pay_for(dsh, llm):
    session, asked = dsh.new_session(), []
    for number in range(12):
        dsh.turn(session, f"PROMPT-{number}. " + f"Please look at part {number} again. " * 60)
    llm.respond = diligent
    dsh.command(session, "/trace-narrate --token-budget 3000", lambda q: asked.extend(q) or send(q))
    *parts, merge = llm.seen("plugin")
    assert (len(parts) > 1, all(map(wants_notes, parts)), wants_notes(merge)) == (True, True, False)
    assert f"in {len(parts) + 1} requests" in asked[0]["question"]
    assert all(any(f"PROMPT-{n}." in part.text for part in parts) for n in range(12))

    again = report(dsh, session, "--token-budget 3000")["meta"]["narration"]
    assert (again["requests"], again["cachedParts"]) == (1, len(parts))


@pytest.mark.parametrize(
    "first",
    [
        Reply(""),
        Reply('{"title": "Half', cut=True),
        Reply("Slow down.", status=429),
        Reply("This model's maximum context length is 1048576 tokens.", status=400),
    ],
    ids=["empty", "broken off", "429", "overflow"],
)
def test_a_bad_first_answer_is_asked_for_again(dsh, llm, session, first):
    llm.plugin.extend([first, summary_reply(title="At last")])
    assert report(dsh, session, "--yes")["summary"]["title"] == "At last"
    assert len(llm.seen("plugin")) == 2


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply("{", finish="content_filter"), "content filter"),
        (Reply("No.", finish="refusal"), "refused to answer"),
        (Reply(raw=b"data: <html>\n\n"), "could not understand"),
        (Reply("half an emoji: \ud83d", status=400), "refused the request"),
        (Reply("Busy", status=429, headers={"retry-after": "9" * 30}), "limiting requests"),
    ],
    ids=["filter", "refusal", "no model", "ill-formed error", "absurd wait"],
)
def test_a_failure_is_named_and_leaves_the_facts_after_one_request(dsh, llm, session, reply, why):
    llm.respond = lambda _: reply
    result = dsh.command(session, "/trace-narrate --yes")
    assert_exit(result, 5)
    assert (why in result["text"], len(llm.seen("plugin"))) == (True, 1), result
    assert "Say hello." in written(dsh, result).read_text()


def test_a_request_that_the_server_cut_is_sent_again_smaller(dsh, llm):
    session = dsh.new_session()
    dsh.turn(session, "Please look at this part again. " * 800)
    llm.respond = with_context(4096)
    made = report(dsh, session, "--yes")
    assert (made["summary"]["title"], len(llm.seen("plugin"))) == ("Read whole", 2)
    assert made["meta"]["truncated"]
