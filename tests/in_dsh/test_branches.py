"""Sessions other than a plain current one, in a real dsh."""

import json

from testbed.answers import summary_reply
from testbed.model_server import Reply
from tests.in_dsh.support import report, send, written
from tests.support.sessions import two_writers

PASSWORD = "Xk9" + "mQ2vLp7"


def test_a_branch_knows_what_was_said_before_it(dsh, llm):
    parent = dsh.new_shell_session()
    (dsh.workspace / "test.sh").write_text("echo '1 failed in 0.1s'; exit 1")
    failing = {"command": "sh test.sh"}
    llm.turns.append(Reply(tool=("bash", failing | {"description": "Test"})))
    dsh.turn(parent, f"Use DB_PASSWORD={PASSWORD} and test.")
    branch = dsh.rpc("session/fork", request={"sessionId": parent})["sessionId"]

    fresh = report(dsh, branch)
    assert (fresh["facts"]["closingStatus"], fresh["facts"]["turns"]) == ("failed", 0)

    dsh.turn(branch, f"Try {PASSWORD} again.")
    llm.plugin.append(summary_reply())
    document = report(dsh, branch, "")
    assert (document["meta"]["inheritedTurns"], document["facts"]["turns"]) == ([1], 1)
    (request,) = llm.seen("plugin")
    assert "and test." in request.text
    assert PASSWORD not in request.text + json.dumps(document)


def test_the_question_names_another_session_and_a_term_that_matches_nothing(dsh, session):
    asked = []
    for where, line in ((session, ""), (dsh.new_session(), f"{session} --hide hello --hide Zyx")):
        dsh.command(where, f"/trace-narrate {line}", lambda questions: asked.extend(questions))
    assert "of this session," in asked[0]["question"]
    assert f"of session {session.removeprefix('session-')[:8]} (“" in asked[1]["question"]
    assert "position 2 matches nothing" in asked[1]["detail"]
    assert "Zyx" not in json.dumps(asked)


def test_a_log_of_two_writers_is_reported_although_dsh_will_not_open_it(dsh, session):
    two_writers(session_id="session-twice", cwd=str(dsh.workspace)).store(dsh.home)
    result = dsh.command(session, "/trace-narrate twice --no-llm --format md", send)
    if dsh.version.startswith("0.1."):  # it does not list logs of a later format
        assert result["text"].endswith("[exit 3]")
        return
    assert "repeats event numbers" in result["text"]
    assert "Now tidy the view" in written(dsh, result).read_text()
