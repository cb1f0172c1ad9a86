"""`/trace-digest` in a real dsh."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from testbed.model_server import Reply
from testbed.processes import assert_all_end, descendants, wait_until
from tests.in_dsh.support import send
from tests.in_dsh.test_card_routes import answer, call


def test_it_covers_the_workspace_with_a_running_turn_and_asks_before_it_sends(dsh, llm, session):
    asked, results = [], []

    def respond(request):
        if request.kind == "turn":
            line = "/trace-digest --format json"
            results.append(dsh.command(session, line, lambda q: asked.extend(q) or send(q)))
        return Reply('{"overview": "A greeting [#1].", "work": [], "open": []}')

    llm.respond = respond
    dsh.turn(session, "Work.")
    path = dsh.workspace / re.search(r"[\w./-]*digest-\d{8}-[\w.-]+", results[0]["text"])[0]
    digest = json.loads(path.read_text())
    # The other tests' sessions are in this workspace too.
    (own,) = (each for each in digest["sessions"] if each["sessionId"] == session)
    assert (own["turns"], own["running"], own["closingStatus"]) == (2, True, "unchanged")
    assert own["attention"] == []
    assert f" of {len(digest['sessions'])} session" in asked[0]["question"]
    assert [each["label"] for each in asked[0]["options"]] == ["Send", "Cancel", "Review first"]
    assert digest["account"]["claims"][0]["cites"] == [1]
    (request,) = llm.seen("plugin")
    assert "Still running" in request.text


def test_cancel_ends_the_processes_that_read(dsh, llm, session):
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(dsh.command, session, "/trace-digest")
        workers = wait_until(lambda: descendants(dsh, "_digest.worker"))
        workers[0].suspend()  # as if its log were very long
        command = answer(dsh, "latest", session=session)["commandId"]
        call(dsh, "cancel", id=command)
        assert_all_end(workers)
    assert reply.result()["text"].endswith("[exit 4]")
    assert answer(dsh, "card", id=command) == {"phase": "cancelled"}
    assert llm.seen("plugin") == []
