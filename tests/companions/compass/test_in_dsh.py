"""The command and the tool in a real dsh, whose scripted model reports the usage."""

import json

import pytest

from testbed.dsh import MODEL_KEY
from testbed.model_server import Reply
from tests.companions.compass.support import (
    compaction_point,
    git,
    grow,
    needs_git,
    repository,
    sized,
)

HAND_OFF = "/trace-narrate --schema handoff --lang en"


@pytest.fixture
def configure(dsh):
    changed = set()

    def configure(values):
        changed.update(values)
        dsh.change_settings("trace-compass", values)

    configure({"lang": "en"})
    yield configure
    dsh.change_settings("trace-compass", dict.fromkeys(changed))


@pytest.fixture
def session(dsh, configure, tmp_path):
    """One whose workspace is `tmp_path`."""
    return dsh.rpc("session/create", request={"cwd": str(tmp_path)})["sessionId"]


def compass(dsh, session, words=""):
    reply = dsh.command(session, f"/compass {words}")
    assert reply["kind"] == "success", reply
    return reply["text"]


def ask(dsh, llm, session, tokens, *calls):
    """The tool's results, as the model gets them."""
    llm.turns.extend(sized(tokens, tool=("context_compass", arguments)) for arguments in calls)
    llm.turns.append(sized(tokens))
    events = dsh.turn(session, "Should we go on?")
    blocks = (e["data"]["message"]["content"][0] for e in events if e["type"] == "tool/result")
    return [block.get("content", [block])[0]["text"] for block in blocks]


@needs_git
def test_the_advice_follows_the_session_and_the_workspace(dsh, llm, session, tmp_path):
    assert compass(dsh, session).startswith("Nothing to measure yet")
    point = compaction_point(dsh)
    grow(dsh, llm, session, 140_000, 150_000)
    text = compass(dsh, session)
    assert text.startswith("Carry on (Green)\n")
    assert f"about {(point - 150_000) // 10_000} turns, at the recent 10k" in text
    assert "at 99% cache hits" in text
    assert "2 turns, 4 messages, never compacted" in text
    assert "[-] Git: skipped (not a git repository)" in text
    assert "[x] This session: saved" in text
    assert "Cost" not in text
    assert HAND_OFF not in text

    grow(dsh, llm, session, int(point * 0.4))
    assert "(Blue)" in compass(dsh, session)
    repository(tmp_path)
    assert "(Green)" in compass(dsh, session)

    grow(dsh, llm, session, int(point * 0.6))
    text = compass(dsh, session, "processes")
    assert text.startswith("Start a new session at the next break (Yellow)\n")
    assert "[x] Dev servers: none" in text
    assert text.endswith(HAND_OFF)

    (tmp_path / "my notes.md").write_text("Where we are.")
    assert compass(dsh, session).startswith("Hand off first, then start a new session (Red)\n")
    assert "(Yellow)" in compass(dsh, session, 'doc="my notes.md"')
    assert "(Red)" in compass(dsh, session, 'doc="my notes.md" no-handoff')
    assert "Git: skipped (switched off)" in compass(dsh, session, "no-git")
    assert "[" not in compass(dsh, session, "minimal")
    assert llm.seen("plugin") == []


@needs_git
def test_settings_reach_the_verdict_the_checks_and_the_cost(dsh, llm, session, configure, tmp_path):
    repository(tmp_path / "app")
    grow(dsh, llm, session, 100_000)
    configure({"thresholds.windowHigh": 0.1, "checks.gitRoot": "app", "checks.status": False})
    configure({"prices.currency": "USD", "prices.input": 10, "prices.cachedInput": 10})
    configure({"prices.offPeakHours": ["00:00-24:00"], "prices.offPeakRate": 0.5})
    text = compass(dsh, session)
    assert "(Yellow)" in text
    assert "[x] Git: everything is committed" in text
    assert "Closing status: skipped" in text
    assert "Cost at off-peak prices: about 0.50 USD a request" in text

    configure({"checks.handoffPaths": ["plan.md"], "lang": "ja"})
    assert "plan.md が見つかりません" in compass(dsh, session)
    configure({"enabled": False})
    assert dsh.command(session, "/compass")["kind"] == "error"


def test_dsh_compacts_at_the_very_token_that_the_compass_names(dsh, llm, session):
    def compacts_after(tokens):
        grow(dsh, llm, session, tokens)
        text = compass(dsh, session, "minimal")
        llm.turns.extend([Reply("In short."), Reply("Done.")])
        events = dsh.turn(session, "Go on.")
        llm.turns.clear()
        return "100% of the" in text, any(e["type"] == "compaction/summary" for e in events)

    for _ in range(2):  # dsh leaves the last sixth of the window as it is
        dsh.turn(session, "A long story. " * 50_000)
    assert compacts_after(compaction_point(dsh) - 1) == (False, False)
    assert compacts_after(compaction_point(dsh)) == (True, True)
    assert "compacted once" in compass(dsh, session, "minimal")


@needs_git
def test_the_tool_is_off_until_asked_for_and_then_weighs_early_decisions(
    dsh, llm, session, configure, tmp_path
):
    grow(dsh, llm, session, 100_000)
    assert "context_compass" not in json.dumps(llm.seen("turn")[-1].body["tools"])

    configure({"tool": True})
    repository(tmp_path)
    [light] = map(json.loads, ask(dsh, llm, session, 150_000, {"reason": "A break."}))
    assert (light["severity"], light["recommendation"]) == ("green", "continue")
    assert light["signals"]["windowPercent"] == 15
    assert light["signals"]["compactsAt"] == compaction_point(dsh)
    assert "report" not in light

    early = {"dependsOnEarly": True, "remainingRounds": 20}
    calls = [early, early | {"earlyDecisionRecorded": True}, {"handoffDoc": "../x"}]
    *results, refused = ask(dsh, llm, session, 450_000, *calls, {"remainingRounds": "20"})
    unrecorded, recorded, outside = map(json.loads, results)
    assert (unrecorded["severity"], unrecorded["recommendation"]) == ("red", "danger-zone")
    assert "early decisions are not written down" in unrecorded["summary"]
    assert (recorded["severity"], recorded["recommendation"]) == ("yellow", "suggest-switch")
    assert recorded["handoffReady"]["clean"] is True
    assert "Closing status: Nothing changed" in recorded["report"]
    assert "outside the workspace" in outside["report"]
    assert "Invalid arguments" in refused


@needs_git
def test_status_and_todos_join_the_checklist_and_no_secret_does(
    dsh, llm, session, configure, tmp_path
):
    password = "kV9" + "mq2Lw7xRt4"
    repository(tmp_path, f"Use {MODEL_KEY}")
    git(tmp_path, "checkout", "-b", f"try-{password}")
    todos = [{"content": f"Rotate {password}", "status": "pending"}]
    todos.append({"content": "Read the code", "status": "completed"})
    llm.turns.append(Reply(tool=("todo_write", {"todos": todos})))
    dsh.turn(session, f"DB_PASSWORD={password}")
    configure({"tool": True})

    for text in (compass(dsh, session), *ask(dsh, llm, session, 450_000, {})):
        assert "[ ] Todos: 1 open: Rotate [REDACTED:" in text
        assert "[-] Closing status: Nothing changed" in text
        assert password not in text
        assert MODEL_KEY not in text


@needs_git
def test_a_commit_is_redacted_by_what_the_session_shows(dsh, session, tmp_path):
    password = "kV9" + "mq2Lw7xRt4"
    repository(tmp_path, f"Use {password} there")
    dsh.turn(session, f"DB_PASSWORD={password}")
    assert "Use [REDACTED:PASSWORD:1] there" in compass(dsh, session)


@needs_git
def test_a_hand_off_by_the_narrator_counts_until_the_work_goes_on(dsh, llm, session, tmp_path):
    def narrate(words):
        assert dsh.command(session, f"/trace-narrate {words} --yes")["kind"] == "success"

    (repository(tmp_path) / "a.txt").write_text("Not committed.")
    grow(dsh, llm, session, int(compaction_point(dsh) * 0.6))
    other = dsh.new_session()
    dsh.turn(other, "Something else.")
    for no_hand_off in ("--dry-run", "--no-llm --turns 1", f"--no-llm {other}"):
        narrate(f"--schema handoff {no_hand_off}")
    narrate("--schema pr --no-llm")
    assert "(Red)" in compass(dsh, session)

    narrate("--schema handoff --no-llm --format md --output 'my notes'")
    [written] = (tmp_path / "my notes").iterdir()
    text = compass(dsh, session)
    assert "(Yellow)" in text
    assert f"[x] Hand-off document: my notes/{written.name}" in text
    assert "(Red)" in compass(dsh, session, "no-handoff")
    away = written.rename(tmp_path / "away")
    assert "(Red)" in compass(dsh, session)
    away.rename(written)

    grow(dsh, llm, session, int(compaction_point(dsh) * 0.6))
    assert "(Yellow)" in compass(dsh, session)
    llm.turns.append(Reply(tool=("write", {"file_path": "b.txt", "content": "More."})))
    grow(dsh, llm, session, int(compaction_point(dsh) * 0.6))
    text = compass(dsh, session)
    assert "(Red)" in text
    assert f"[ ] Hand-off document: my notes/{written.name} does not cover" in text


@needs_git
def test_the_narrators_terms_hold(dsh, session, tmp_path):
    repository(tmp_path, "Ship Orion")
    dsh.turn(session, "Go on.")
    dsh.change_settings("trace-narrator", {"hideTerms": ["orion"]})
    try:
        assert "Ship [REDACTED:TERM:1]" in compass(dsh, session)
        for line in ("/compass orion", "/trace-narrate --orion", "/payload --orion"):
            assert "[REDACTED:TERM:1]" in dsh.command(session, line)["text"]
    finally:
        dsh.change_settings("trace-narrator", {"hideTerms": None})


def test_the_hand_off_asks_in_the_language_of_the_compass(dsh, llm, session, configure):
    configure({"lang": None})
    grow(dsh, llm, session, int(compaction_point(dsh) * 0.6))
    assert compass(dsh, session, "lang=zh").endswith("--lang zh-CN")
    assert compass(dsh, session, "--lang en").endswith(HAND_OFF)
    asked = []
    dsh.command(session, HAND_OFF, lambda questions: asked.append(questions[0]["question"]))
    assert asked[0].isascii()
