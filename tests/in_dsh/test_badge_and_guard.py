"""The badge and the guard in a real dsh."""

import json
import subprocess
from urllib.parse import urlencode

from testbed.model_server import Reply
from tests.in_dsh.support import report

PASSING_TEST = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"


def shell(command):
    return Reply(tool=("bash", {"command": command, "description": "Run"}))


def badge(dsh, session):
    query = urlencode({"id": "trace-narrator/badge/badge", "session": session})
    return json.loads(dsh.http("GET", f"/api/dsh-trace-narrator/widget?{query}")[2])


def guard_said(events):
    messages = (event["data"] for event in events if event["type"] == "user/message")
    ours = (m for m in messages if m["source"]["kind"] == "plugin:trace-narrator")
    return [message["content"][0]["text"] for message in ours]


def test_a_false_claim_is_sent_back_and_the_badge_follows(dsh, llm, settings):
    session = dsh.new_shell_session()
    (dsh.workspace / "test_guarded.py").write_text(PASSING_TEST)
    llm.turns.append(Reply("All tests pass."))
    assert guard_said(dsh.turn(session, "Fix it.")) == []
    assert "value" not in badge(dsh, session)

    settings({"guard": True, "badge": True})
    assert badge(dsh, session)["value"]["tone"] == "bad"
    run = shell("python3 -m unittest test_guarded")
    llm.turns.extend([Reply("All tests pass."), run, Reply("Now I ran them: the tests pass.")])
    (said,) = guard_said(dsh.turn(session, "Are you sure?"))
    assert "you say that the tests pass, but nothing in the log shows that" in said
    assert said in llm.seen("turn")[-2].text
    assert badge(dsh, session)["value"]["text"] == "Last checks passed"

    llm.turns.append(Reply("Yes, the tests pass."))
    assert guard_said(dsh.turn(session, "Really?")) == []
    assert dsh.command(session, "/trace-check")["text"].startswith("Last checks passed\n")
    document = json.dumps(report(dsh, session))
    assert "trace-check" not in document


def test_the_guard_knows_of_a_change_that_only_dsh_saw(dsh, llm, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(dsh, "workspace", tmp_path)
    (tmp_path / "test_zoo.py").write_text(PASSING_TEST)
    (tmp_path / "generate").write_text("echo 'walrus = 1' > zoo.py\n")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    settings({"guard": True, "badge": True})
    session = dsh.new_shell_session()
    assert badge(dsh, session) == {"value": None}
    llm.turns.extend([shell("python3 -B -m unittest"), shell("sh generate")])
    llm.turns.append(Reply("All tests pass."))
    said = guard_said(dsh.turn(session, "Generate the zoo."))
    expected = [] if dsh.version.startswith("0.1.") else [True]
    assert ["more was changed after" in text for text in said] == expected
