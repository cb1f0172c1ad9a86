import json

import pytest

from narrator import load
from tests.support.agent_logs import ClaudeLog, CodexLog
from tests.support.sessions import short_log


def dsh():
    return b"".join(short_log("你好").lines()).decode()


def lines_of(log, prompt):
    prompt(log, "你好")
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in log.records)


def atif():
    steps = [{"step_id": 1, "source": "user", "message": "你好"}]
    document = {"schema_version": "ATIF-v1.6", "session_id": "a", "agent": {}, "steps": steps}
    return json.dumps(document, ensure_ascii=False, indent=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [dsh(), lines_of(ClaudeLog(), ClaudeLog.user), lines_of(CodexLog(), CodexLog.prompt), atif()],
    ids=["dsh", "claude-code", "codex", "atif"],
)
def test_a_log_that_powershell_has_saved_is_the_same_session(tmp_path, text, encoding):
    path = tmp_path / "log.jsonl"
    path.write_bytes(text.encode())
    clean = load(path)
    path.write_text(text, encoding, newline="\r\n")
    assert load(path) == clean
    assert "你好" in repr(clean.steps)
