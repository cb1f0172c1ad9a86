"""The rebuilt requests against those that a real dsh handed its model service."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import Reply
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.dsh

OVERFLOW = Reply(
    "This model's maximum context length is 1048576 tokens. However, you requested 1051200.",
    status=400,
)


def shell(command, **more):
    return Reply(tool=("bash", {"command": command, "description": "Run it"}), **more)


@pytest.fixture(scope="module")
def host(tmp_path_factory, model_server):
    root = tmp_path_factory.mktemp("payload")
    recorder = root / "recorder"
    recorder.mkdir()
    shutil.copy(Path(__file__).with_name("recorder.mjs"), recorder)
    package = {"name": "recorder", "version": "1.0.0", "type": "module", "main": "recorder.mjs"}
    package["dsh"] = {"bundle": {"patch": "./patch.yml"}}
    (recorder / "package.json").write_text(json.dumps(package))
    (recorder / "patch.yml").write_text('[{"insert": [{"id": "recorder", "name": "recorder"}]}]')
    dsh = Dsh(dsh_executable(), root, model_server.url, env={"DSH_BRIDGE_PYTHON": sys.executable})
    dsh.copy_in(recorder)
    dsh.copy_in(REPOSITORY)
    with dsh:
        dsh.change_settings("trace-payload", {"lang": "en"})
        yield dsh


@pytest.fixture(scope="module")
def eventful(host, model_server):
    """A session in which all happens that makes a request hard to rebuild."""
    model_server.reset()
    session = host.new_shell_session()

    def turn(prompt, *replies, ending="completed"):
        model_server.turns.extend(replies)
        assert host.turn(session, prompt)[-1]["data"]["reason"]["kind"] == ending
        assert not model_server.turns

    def command(line):
        assert host.command(session, line)["kind"] == "success"

    story = "A long story. " * 300
    turn(story, shell("echo 你好", reasoning="Greet first."), Reply("Done."))
    turn("Again.", Reply("Busy.", status=503), Reply("Done."))
    command("/extra-tool")
    turn("Weigh it.", Reply(tool=("weigh", {})), Reply("It is heavy."))
    command("/extra-rule")
    turn("And now?", Reply("Yes."))
    command("/extra-tool")
    turn(story, Reply("Noted."))
    model_server.turns.append(Reply("In short: a story."))
    command("/compact")
    turn(story, shell("seq 6000"), OVERFLOW, Reply("In short."), Reply("Counted."))
    turn(story, OVERFLOW, Reply("In short: numbers."), shell("true"), Reply("Recovered."))
    command("/extra-rule")
    turn("Last.", Reply("Half an ans", cut=True), ending="error")
    return session


def handed_over(host, session):
    lines = (host.home / f"{session}.requests").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def written(host, session, arguments):
    reply = host.command(session, f"/payload {arguments}")
    assert reply["kind"] == "success", reply
    return (host.workspace / re.search(r"Written: (\S+)", reply["text"])[1]).read_text("utf-8")


@pytest.fixture(scope="module")
def turns(host, eventful):
    return [
        json.loads(written(host, eventful, f"{n} --format json --redact off")) for n in range(1, 9)
    ]


def requests_in(turn):
    """As docs/payload.md tells a reader to put them together."""
    for call in turn["calls"]:
        messages, (tools,) = (
            [part for part in turn[key] if part["firstCall"] <= call["number"] <= part["lastCall"]]
            for key in ("messages", "toolSets")
        )
        yield call["parameters"] | {
            "messages": [part["message"] for part in messages],
            "tools": tools["tools"],
        }


def test_every_rebuilt_request_equals_what_dsh_handed_its_model_service(host, eventful, turns):
    real = handed_over(host, eventful)
    assert len(real) == 15
    assert [request for turn in turns for request in requests_in(turn)] == real


def test_one_call_is_written_as_a_whole_request(host, eventful):
    document = json.loads(written(host, eventful, "7.2 --format json --redact off"))
    assert document["request"] == handed_over(host, eventful)[12]


def test_each_change_is_named_at_the_call_that_it_reached(host, turns):
    changes = {
        f"{turn['turn']}.{call['number']}": [each["change"] for each in found]
        for turn in turns
        for call in turn["calls"]
        if call["previous"] and (found := call["previous"]["differences"])
    }
    # dsh adds a new system prompt at the end, and moves it to the front at the next break.
    moved = "5.1" if host.version.startswith("0.1.") else "6.1"
    expected = {"3.1": ["tools"], "5.1": ["tools"], "6.1": ["compacted"]}
    expected |= {"6.3": ["compacted", "pruned"], "7.2": ["compacted"]}
    assert changes == expected | {moved: ["system", *expected[moved]]}


def test_failed_attempts_are_calls_with_their_error_and_what_had_arrived(turns):
    (busy, answered), (cut,) = turns[1]["calls"], turns[7]["calls"]
    assert [call["result"] for call in (busy, cut, answered)] == ["failed", "failed", "answered"]
    assert "503" in busy["error"]
    assert [block["text"] for block in cut["partial"]] == ["Half an ans"]
    assert answered["usage"] == {"input": 100, "output": 20, "cacheRead": 0, "cacheWrite": 0}


def test_a_fork_is_rebuilt_with_what_it_inherited(host, eventful):
    fork = host.rpc("session/fork", request={"sessionId": eventful})["sessionId"]
    host.turn(fork, "Go another way.")
    document = json.loads(written(host, fork, "9.1 --format json --redact off"))
    assert [document["request"]] == handed_over(host, fork)


def test_the_page_is_redacted_unless_asked_otherwise(host, llm):
    password = "Zq7" + "rT2x" * 3
    session = host.new_session()
    host.turn(session, f"Use DB_PASSWORD={password} for it.")
    assert "DB_PASSWORD=[REDACTED:" in (page := written(host, session, ""))
    assert password not in page
    assert password in written(host, session, "--redact off")


def test_a_response_that_breaks_off_inside_a_secret_shows_none_of_it(dsh, llm):
    password, session = "kV9" + "mq2Lw7xRt4", dsh.new_session()
    llm.turns.extend([Reply(f"I will try {password[:9]}", cut=True), Reply("Done.")])
    dsh.turn(session, f"DB_PASSWORD={password}")
    dsh.command(session, "/payload --format json --output broken-off")
    text = next((dsh.workspace / "broken-off").iterdir()).read_text()
    assert "I will try [REDACTED:PASSWORD:" in text
    assert password[:6] not in text
