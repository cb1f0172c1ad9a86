"""A report that is asked for while the agent is at work."""

import json

from testbed.model_server import Reply


def test_a_running_turn_is_not_interrupted_and_every_format_says_that_it_runs(dsh, llm, session):
    def report(flags):
        reply = dsh.command(session, f"/trace-narrate --no-llm {flags}")["text"]
        return (dsh.workspace / reply.split()[2]).read_text()

    during = []

    def respond(request):
        formats = ("--format json", "--format json --turns 1", "", "--format md --schema pr")
        during.extend(map(report, formats))
        return Reply("Done.")

    llm.respond = respond
    dsh.turn(session, "Work.")

    whole, first_turn = map(json.loads, during[:2])
    assert (whole["meta"]["running"], whole["facts"]["closingStatus"]) == (True, "unchanged")
    assert "running" not in first_turn["meta"]
    assert "running" not in json.loads(report("--format json"))["meta"]
    for text in during[2:]:
        assert "The last turn was still running" in text
        assert "Interrupted" not in text
