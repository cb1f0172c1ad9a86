"""A bad log gives a true beginning or a named cause."""

import json
import random
import zipfile
from dataclasses import replace

import pytest
import zstandard

from dsh_bridge.session import LogError, Problem, _limits, read_session
from narrator._facts import establish_facts
from testbed.logs import Log


@pytest.fixture
def log():
    log = Log(title="Totals")
    for turn in range(3):
        log.prompt(f"第 {turn} 个问题")
        log.shell("pytest", "1 failed in 0.1s", 1)
        log.edit("cart.py", "a", "b")
        log.reply("Done.")
    return log


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "log").write_bytes(data if isinstance(data, bytes) else b"".join(data))
        return read_session(tmp_path / "log")

    return read


@pytest.fixture
def refusal(read):
    def refusal(data):
        with pytest.raises(LogError) as caught:
            read(data)
        return caught.value

    return refusal


def assert_is_a_beginning(session, log):
    shorter = Log()
    shorter.events = log.events[: session.event_count]
    assert replace(session, torn=False) == shorter.session()


@pytest.mark.parametrize("name", ["log.jsonl", "log.zstd"])
def test_a_torn_log_is_read_up_to_the_tear_and_says_so(log, read, tmp_path, name):
    session = read(log.write(tmp_path / name).read_bytes()[:-20])
    assert session.torn
    assert session.event_count == len(log.events) - 1


@pytest.mark.parametrize("name", ["log.jsonl", "log.zstd"])
def test_any_cut_leaves_a_true_beginning(log, read, refusal, tmp_path, name):
    data = log.write(tmp_path / name).read_bytes()
    for end in random.Random(1).sample(range(200, len(data)), 150):
        assert_is_a_beginning(read(data[:end]), log)
    for end in range(0, 100, 7):
        assert refusal(data[:end]).problem in (Problem.NOT_A_LOG, Problem.DAMAGED)


@pytest.mark.parametrize("name", ["log.jsonl", "log.zstd", "log.zip"])
def test_any_corrupt_byte_gives_a_session_or_a_named_cause(log, read, tmp_path, name):
    save = log.export if name == "log.zip" else log.write
    data, dice, refused = save(tmp_path / name).read_bytes(), random.Random(2), 0
    for _ in range(300):
        corrupt = bytearray(data)
        corrupt[dice.randrange(len(data))] ^= dice.randrange(1, 256)
        try:
            session = read(bytes(corrupt))
        except LogError:
            refused += 1
            continue
        establish_facts(session)
        if name != "log.jsonl":  # plain text has no checksum to reveal a changed letter
            assert_is_a_beginning(session, log)
    assert refused > 100


def test_a_value_of_any_wrong_type_gives_a_session_or_a_named_cause(log, read):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    dice, problems = random.Random(3), set()
    for holder, key in dice.sample(list(places([log.header, *log.events]))[1:], 300):
        right, holder[key] = holder[key], dice.choice([None, -1, 1e300, "", "x", [], [1], {}, True])
        try:
            establish_facts(read(log.lines()))
        except LogError as error:
            problems.add(error.problem)
        holder[key] = right
    assert problems - {Problem.NOT_A_LOG} == {Problem.DAMAGED}


def test_a_broken_line_is_named_but_not_quoted(log, refusal):
    lines = log.lines()
    lines[4] = b'{"type": hunter2\n'
    error = refusal(lines)
    assert (error.problem, error.detail) == (Problem.DAMAGED, "line 5")
    assert error.__suppress_context__


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda lines: lines[:9] + lines[10:], id="a line lost"),
        pytest.param(lambda lines: lines + lines, id="two logs joined"),
        pytest.param(lambda lines: [*lines[:9], b"[1]\n", *lines[9:]], id="no event"),
    ],
)
def test_lost_or_foreign_lines_are_damage(log, refusal, spoil):
    assert refusal(spoil(log.lines())).problem is Problem.DAMAGED


@pytest.mark.parametrize(
    "data",
    [b"", b"\n\n", b"# Notes\n", b"\x89PNG\r\n", b'{"type":"user"}\n', b"[1]\n", b"{\n}\n"],
)
def test_another_kind_of_file_is_not_a_log(refusal, data):
    assert refusal(data).problem is Problem.NOT_A_LOG


def test_another_encoding_is_named(log, refusal):
    assert refusal(b"".join(log.lines()).decode().encode("gbk")).problem is Problem.NOT_UTF8


def test_a_newer_format_is_refused(refusal):
    error = refusal(Log(version=5).lines())
    assert error.problem is Problem.TOO_NEW
    assert "v5" in error.detail


def test_a_zip_of_something_else_is_not_a_log(refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("notes.txt", "hello")
    assert refusal((tmp_path / "a.zip").read_bytes()).problem is Problem.NOT_A_LOG


def test_a_zip_method_without_a_bound_is_refused(log, refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("session.v4.jsonl", b"".join(log.lines()))
    assert refusal((tmp_path / "a.zip").read_bytes()).problem is Problem.UNREADABLE


def test_nesting_is_read_to_200_levels_and_refused_far_past_them(log, read, refusal):
    def nested(depth):
        return [*log.lines(), b'{"type":"x","data":' + b"[" * depth + b"]" * depth + b"}\n"]

    assert read(nested(200)).unknown_events == 1
    assert refusal(nested(100_000)).problem is Problem.TOO_DEEP


def test_deeply_nested_arguments_are_kept_as_text(log, read):
    text = "[" * 5000 + "]" * 5000
    log.event("tool/call", {"callId": "deep", "name": "bash", "arguments": text})
    assert read(log.lines()).steps[-1].arguments == text


def test_an_event_may_reach_the_limit_but_not_pass_it(log, read, refusal, monkeypatch):
    monkeypatch.setattr(_limits, "MAX_EVENT", 5000)
    line = json.dumps({"type": "x", "data": {}}).encode()
    assert read([*log.lines(), line.ljust(5000) + b"\r\n"]).unknown_events == 1
    assert refusal([*log.lines(), line.ljust(5001) + b"\n"]).problem is Problem.EVENT_TOO_BIG
    assert refusal([*log.lines(), line.ljust(50_000)]).problem is Problem.EVENT_TOO_BIG


@pytest.mark.parametrize("name", ["log.jsonl", "log.zstd", "log.zip"])
def test_a_log_past_the_limit_is_refused(log, refusal, monkeypatch, tmp_path, name):
    monkeypatch.setattr(_limits, "MAX_LOG", len(b"".join(log.lines())) - 1)
    save = log.export if name == "log.zip" else log.write
    assert refusal(save(tmp_path / name).read_bytes()).problem is Problem.LOG_TOO_BIG


def test_a_zstd_bomb_is_refused_before_it_is_parsed(refusal, monkeypatch):
    monkeypatch.setattr(_limits, "MAX_LOG", 40 * 2**20)
    filler = zstandard.compress(b" " * 2**20 + b"\n")
    frames = [zstandard.compress(Log().lines()[0]), filler * 20, zstandard.compress(b"damage\n")]
    assert refusal([*frames, filler]).problem is Problem.DAMAGED
    assert refusal([*frames, filler * 30]).problem is Problem.LOG_TOO_BIG


def test_a_message_is_never_dropped_over_an_operation_that_dsh_does_not_have(log, refusal):
    data = b"".join(log.lines()).replace(b'"append"', b'"Append"', 1)
    assert refusal(data).problem is Problem.DAMAGED
