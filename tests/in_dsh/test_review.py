"""What dsh keeps of a review, through its API, so that dsh 0.1 is covered too."""

import json
import re
from urllib.parse import urlencode

from dsh_bridge.home import saved_setting


def test_a_typed_word_is_hidden_and_saved_and_is_in_no_log(dsh, session, settings):
    settings({"hideTerms": ["Hooli"], "outputDir": "for-initech"})
    other = dsh.new_session()
    dsh.turn(other, "Greet Initech.")
    answers, asked = iter([{"selected": [], "custom": "Initech"}, "Write"]), []

    def get(route, **query):
        return json.loads(dsh.http("GET", f"/api/dsh-trace-narrator/{route}?{urlencode(query)}")[2])

    def answer(questions):
        asked.extend(questions)
        panel = get("card", id=get("latest", session=session)["commandId"])["progress"]["panel"]
        saving = urlencode({**panel["parameters"], "save": "ticked"})
        assert "value" in get("widget", id=panel["id"], session=session, parameters=saving)
        return next(answers)

    result = dsh.command(session, f"/trace-narrate {other} --no-llm --review", answer)

    assert saved_setting(dsh.home, "trace-narrator", "hideTerms") == ["Hooli", "Initech"]
    assert "Report written: for-[REDACTED:TERM:" in result["text"]
    (report,) = (dsh.workspace / "for-initech").iterdir()
    address = {"kind": "session", "sessionId": session}
    with dsh.stream("session/follow", request={"address": address}) as receive:
        log = json.dumps(receive(30))
    assert "Report written" in log
    for text in (log, json.dumps(asked), report.read_text()):
        assert not re.search("(?i)initech", text)
