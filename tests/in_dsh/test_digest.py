"""`/trace-digest` in a real dsh."""

import json
import re

from testbed.model_server import Reply
from tests.in_dsh.support import send


def test_it_covers_the_workspace_and_asks_before_it_sends(dsh, llm, session):
    asked = []
    llm.plugin.append(Reply('{"overview": "A greeting [#1].", "work": [], "open": []}'))
    # The other tests' sessions are in this workspace too.
    result = dsh.command(
        session, "/trace-digest --format json", lambda q: asked.extend(q) or send(q)
    )
    path = dsh.workspace / re.search(r"[\w./-]*digest-\d{8}-[\w.-]+", result["text"])[0]
    digest = json.loads(path.read_text())
    (own,) = (each for each in digest["sessions"] if each["sessionId"] == session)
    assert (own["turns"], own["closingStatus"]) == (1, "unchanged")
    assert f"the digest of {len(digest['sessions'])} session" in asked[0]["question"]
    assert digest["account"]["claims"][0]["cites"] == [1]
    assert len(llm.seen("plugin")) == 1
