"""Logs that dsh really writes, and that its own reader refuses or never meets."""

import copy
import io
import json
import os
import re

import pytest

from dsh_bridge.session import (
    LogError,
    Message,
    Outcome,
    Problem,
    ToolCall,
    latest_session,
    read_session,
)
from dsh_bridge.session._rows import Rows
from testbed.logs import Log
from tests.support.sessions import short_log, two_writers


def of(kind, session):
    return [step for step in session.steps if isinstance(step, kind)]


def test_both_writers_are_read_and_every_number_is_distinct():
    session = two_writers().session()
    assert [message.text for message in of(Message, session)] == ["Migrate", "Now tidy the view"]
    [call] = of(ToolCall, session)
    assert (call.outcome, call.output) == (Outcome.OK, "The call was interrupted.\nmigrated")
    numbers = [step.seq for step in session.steps] + [call.result_seq]
    assert len(set(numbers)) == len(numbers)
    assert session.renumbered
    assert not short_log().session().renumbered


def test_a_placeholder_that_comes_after_the_real_result_does_not_replace_it():
    log = Log()
    log.prompt("Test")
    call = log.call("bash", {"command": "pytest"})
    late = copy.deepcopy(log)
    log.result(call, "1 failed\n[exit code: 1]")
    late.result(call, "The call was interrupted.", error=True)
    log.events += late.events[call + 1 :]
    [found] = of(ToolCall, log.session())
    assert (found.outcome, found.exit_code) == (Outcome.NONZERO, 1)


def test_numbering_may_start_again_and_earlier_numbers_stay():
    log, before = short_log("First"), short_log("First").session().steps
    log.events += short_log("Second").events
    session = log.session()
    assert session.steps[: len(before)] == before
    assert [(m.turn, m.text) for m in of(Message, session)] == [(1, "First"), (2, "Second")]


def test_a_line_that_was_written_twice_counts_once():
    log = short_log()
    whole = log.session().steps
    log.events[3:4] *= 2
    assert log.session().steps == whole


@pytest.mark.parametrize("call_id", ['""', '"call_0"', "null"])
def test_calls_that_share_an_id_pair_with_their_results_in_order(call_id):
    log = Log()
    log.prompt("Check")
    log.call("bash", {"command": "never answered"})
    log.prompt("Again")
    calls = [log.call("bash", {"command": command}) for command in ("pytest", "ruff check")]
    log.result(calls[0], "1 failed\n[exit code: 1]")
    log.result(calls[1], "All checks passed!")
    log.events = json.loads(re.sub(r'"call-\d+"', call_id, json.dumps(log.events)))
    assert [(call.subject, call.outcome) for call in of(ToolCall, log.session())] == [
        ("never answered", Outcome.UNFINISHED),
        ("pytest", Outcome.NONZERO),
        ("ruff check", Outcome.OK),
    ]


def test_a_log_that_grows_while_it_is_read_is_only_torn(tmp_path):
    lines = short_log().lines()
    path = tmp_path / "session.jsonl"
    path.write_bytes(b"".join(lines[:3]) + lines[3][:20])

    class Growing(io.FileIO):
        def readinto(self, buffer):
            if not (size := super().readinto(buffer)) and path.stat().st_size < 1000:
                path.write_bytes(b"".join(lines))
            return size

    with io.BufferedReader(Growing(path)) as file:
        rows = Rows(file)
        assert (len(list(rows)), rows.torn) == (2, True)


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda data: data[:30] + bytes([data[30] ^ 255]) + data[31:], Problem.DAMAGED),
        (lambda data: b"", Problem.NOT_A_LOG),
        (lambda data: b'{"type":"session","version":9,"cwd":CWD}\n', Problem.TOO_NEW),
    ],
    ids=["damaged", "empty", "too new"],
)
def test_the_newest_log_is_not_passed_over_for_being_unreadable(tmp_path, spoil, problem):
    here, elsewhere = tmp_path / "here", tmp_path / "elsewhere"
    paths = []
    for age, (name, cwd) in enumerate([("old", here), ("new", here), ("other", elsewhere)]):
        log = Log(name, cwd=str(cwd))
        log.prompt("Go")
        paths.append(path := log.store(tmp_path))
        if name != "old":
            place = json.dumps(str(cwd)).encode()
            path.write_bytes(spoil(path.read_bytes()).replace(b"CWD", place))
        os.utime(path, (age, age))
    assert latest_session(tmp_path, here) == paths[1]
    with pytest.raises(LogError) as caught:
        read_session(paths[1])
    assert caught.value.problem is problem
