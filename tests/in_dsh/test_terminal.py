"""A terminal gives no exit code, so its reading rests on the prompt and the lines that dsh adds."""

import sys

import pytest

from dsh_bridge.session import find_session, read_session
from narrator._facts import establish_facts
from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import Reply

pytestmark = pytest.mark.dsh

ROWS = [
    {"id": f"test-{name}", "name": f"@deepseek-ai/dsh-{name}"}
    for name in ("terminal", "terminal-bash", "tool-terminal")
]
TERMINALS = {"id": "test-terminals", "name": "cordis:group", "group": True, "config": ROWS}
TEST = """\
import unittest

class Answer(unittest.TestCase):
    def test_it(self):
        self.assertEqual(input("Go on? "), "")
"""


def typed(text):
    return Reply(tool=("terminal_send", {"sessionId": "pty-1", "text": text}))


def test_a_verdict_that_comes_in_a_later_call_belongs_to_the_command(tmp_path, llm):
    patch = [{"insert": [TERMINALS | {"isolate": {"terminals": True}}]}]
    host = Dsh(dsh_executable(), tmp_path, llm.url, patch=patch)
    if host.version.startswith("0.1."):
        return  # the terminal bundle is 0.2's
    (host.workspace / "test_answer.py").write_text(TEST)
    command = f"{sys.executable} -m unittest"
    llm.turns.append(Reply(tool=("terminal_open", {"type": "shell"})))
    llm.turns.extend(map(typed, [command, ""]))

    with host:
        session = host.new_shell_session()
        events = host.turn(session, "Run the tests.")

    _, started, _ = (event["seq"] for event in events if event["type"] == "tool/call")
    [check] = establish_facts(read_session(find_session(host.home, session))).checks
    assert (check.ref.seq, check.result, check.passed) == (started, "passed", 1)
