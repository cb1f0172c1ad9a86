"""A main session and its sides in a real dsh, as a test sees them."""

import json
import re
import threading
import uuid

from companions.side._store import SideRegistry
from testbed.model_server import Reply
from testbed.processes import wait_until

ASKED_TO_SUMMARISE = "reply with the summary alone"


class Model:
    """Answers by the last thing said, since parallel sessions ask in no fixed order.

    A prompt with HOLD in it is answered once `release` is set, FAIL fails, and WRITE writes a file.
    """

    def __init__(self, llm):
        self.llm = llm
        self.summary = Reply("The answer is 42.")
        self.release = threading.Event()
        llm.respond = self._respond

    def _respond(self, request):
        said = latest(request)
        if request.kind != "turn":
            return Reply("Mock title")
        if ASKED_TO_SUMMARISE in said:
            return self.summary
        # The last one counts: a fork made during a turn has that turn's prompt before its own.
        match re.findall("HOLD|ENDLESS|FAIL|WRITE|ANSWER", said)[-1:]:
            case ["HOLD"]:
                self.release.wait(60)
            case ["ENDLESS"]:
                return Reply("Thinking", endless=True)
            case ["FAIL"]:
                return Reply("Bad key.", status=401)
            case ["WRITE"]:
                return Reply(tool=("write", {"file_path": "written.txt", "content": "x"}))
        return Reply("Noted.")

    def asked(self, words):
        """The first request in which `words` are the last thing said."""
        return wait_until(
            lambda: next((r for r in self.llm.seen("turn") if words in latest(r)), None)
        )


def latest(request):
    """What follows the model's last message."""
    messages = request.body["messages"]
    answered = [n for n, message in enumerate(messages) if message["role"] == "assistant"]
    return json.dumps(messages[max(answered, default=-1) + 1 :], ensure_ascii=False)


def context(request):
    """What the model reads, without the copy of the log that dsh attaches."""
    return json.dumps(request.body["messages"], ensure_ascii=False)


class Main:
    def __init__(self, dsh, first_turn="Main talk."):
        self.dsh = dsh
        self.id = dsh.new_session()
        if first_turn:
            dsh.turn(self.id, first_turn)

    def run(self, line, kind="success"):
        result = command(self.dsh, self.id, line)
        assert result["kind"] == kind, result["text"]
        return result["text"]

    def refused(self, line):
        return self.run(line, "error")

    def open(self, text="", until="Done"):
        """The new side's id, once it has reached that state."""
        self.run(f"/side {text}")
        side = SideRegistry(self.dsh.home).sides_of(self.id)[-1]
        wait_until(lambda: f"· {until}" in self.row(side.number))
        return side.session

    def row(self, number):
        rows = self.run("/side list").splitlines()
        return next(row for row in rows if row.startswith(f"#{number} "))

    def notes(self):
        return [
            event["data"]["content"][0]["text"]
            for event in events(self.dsh, self.id, "user/message")
            if event["data"]["source"]["kind"] == "plugin:trace-side"
        ]


def command(dsh, session, line):
    """`Dsh.command` also listens for questions, and is slow to hang up on a busy dsh."""
    arguments = {"agentId": session, "line": line, "submittedAttachments": []}
    return dsh.rpc("commands/execute", **arguments)["result"]


def snapshot(dsh, session):
    address = {"kind": "session", "sessionId": session}
    with dsh.stream("session/follow", request={"address": address}) as receive:
        return receive(60)


def events(dsh, session, kind):
    found = (record.get("event") for record in snapshot(dsh, session)["records"])
    return [event for event in found if event and event["type"] == kind]


def prompt(dsh, session, text):
    """Without waiting for the turn."""
    request = {"requestId": str(uuid.uuid4()), "sessionId": session, "mode": "queue"}
    dsh.rpc("session/prompt", request={**request, "content": [{"type": "text", "text": text}]})
