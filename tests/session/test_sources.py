"""One session gives one result, however it is stored, saved or found."""

import codecs
import os
import shutil
import zipfile

import pytest
import zstandard

from dsh_bridge.session import (
    LogError,
    Problem,
    find_session,
    latest_session,
    list_sessions,
    read_session,
)
from testbed.logs import Log


def chat(session_id="session-test", **options):
    log = Log(session_id, **options)
    log.prompt("总数不对 \u2028 why?")
    log.shell("pytest", "1 failed in 0.1s", 1)
    log.reply("Found it.")
    return log


def refusal(function, *arguments):
    with pytest.raises(LogError) as caught:
        function(*arguments)
    return caught.value


def store(log, home, at):
    path = log.store(home)
    os.utime(path, (at, at))
    return path


FORMS = {
    "clean": lambda data: data,
    "byte-order mark": lambda data: codecs.BOM_UTF8 + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n \n" + data.replace(b"\n", b"\n\n"),
    "no last newline": lambda data: data.rstrip(),
    "Notepad": lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n").rstrip(),
    "one zstd frame": lambda data: zstandard.compress(data),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["session.v4.jsonl", "我的 日志.TXT", "export.zip", "a.zstd"])
def test_a_file_is_known_by_its_content(tmp_path, form, name):
    log = chat()
    (tmp_path / name).write_bytes(FORMS[form](b"".join(log.lines())))
    assert read_session(tmp_path / name) == log.session()


def test_every_source_gives_the_same_tree(tmp_path):
    log = chat()
    log.prompt("Delegate")
    child = log.subagent("Review")
    child.prompt("Review it")
    child.subagent("Dig").prompt("Dig in")
    stored = log.store(tmp_path / "home")
    export = log.export(tmp_path / "export.zip")
    shutil.unpack_archive(export, tmp_path / "outer" / "unpacked")
    repacked = shutil.make_archive(tmp_path / "again", "zip", tmp_path / "outer")
    for source in (stored, stored.parent, export, tmp_path / "outer" / "unpacked", repacked):
        assert read_session(source) == log.session()


def test_a_folder_is_read_at_its_highest_generation(tmp_path):
    chat(title="stale").write(tmp_path / "session.jsonl.zstd")
    chat(title="stale").write(tmp_path / "session.v3.jsonl")
    chat(title="current").write(tmp_path / "Session.V4.jsonl.zstd")
    chat(title="unfinished").write(tmp_path / "session.v5.jsonl.tmp")
    assert read_session(tmp_path).title == "current"


def test_an_attachment_named_like_a_log_is_not_one(tmp_path):
    path = chat().export(tmp_path / "export.zip")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("files/ab/abcdef/session.v4.jsonl", "anything")
    assert read_session(path).id == "session-test"


def test_a_folder_of_sessions_names_them(tmp_path):
    project = chat("a").store(tmp_path).parent.parent
    chat("b").store(tmp_path)
    error = refusal(read_session, project)
    assert (error.problem, error.candidates) == (Problem.AMBIGUOUS, ("a", "b"))


@pytest.mark.parametrize("name", ["nothing.jsonl", "."])
def test_a_path_without_a_log_is_not_found(tmp_path, name):
    assert refusal(read_session, tmp_path / name).problem is Problem.NOT_FOUND


def test_reading_changes_nothing(tmp_path):
    path = chat().store(tmp_path)
    before = (sorted(tmp_path.rglob("*")), path.read_bytes(), path.stat().st_mtime_ns)
    read_session(path)
    list_sessions(tmp_path)
    assert (sorted(tmp_path.rglob("*")), path.read_bytes(), path.stat().st_mtime_ns) == before


def test_sessions_are_listed_newest_first_under_their_last_title(tmp_path):
    store(chat("old", title="Old"), tmp_path, 1000)
    renamed = chat("new", title="First", cwd="/srv/other")
    renamed.title("\x1b[31mRenamed")
    path = store(renamed, tmp_path, 3000)
    store(chat("child", origin="subagent"), tmp_path, 2000)
    new, child, old = list_sessions(tmp_path)
    assert (new.id, new.title, new.cwd, new.updated_at) == (
        "new",
        "Renamed",
        "/srv/other",
        3_000_000,
    )
    assert (new.path, new.size, new.is_subagent) == (path, path.stat().st_size, False)
    assert child.is_subagent
    assert old.title == "Old"


def test_a_broken_log_is_still_listed(tmp_path):
    chat("broken").store(tmp_path).write_bytes(b"\x00garbage")
    assert [(s.id, s.title) for s in list_sessions(tmp_path)] == [("broken", "")]


def test_a_home_without_sessions_lists_none(tmp_path):
    assert list_sessions(tmp_path / "absent") == []


@pytest.mark.parametrize("typed", ["session-ab12", "session-ab1", "ab12", "AB1"])
def test_a_session_is_found_by_a_unique_prefix(tmp_path, typed):
    chat("session-ab99").store(tmp_path)
    path = chat("session-ab12").store(tmp_path)
    assert find_session(tmp_path, typed) == path


def test_a_whole_id_wins_over_the_longer_ids_it_starts(tmp_path):
    chat("session-ab12").store(tmp_path)
    path = chat("session-ab").store(tmp_path)
    assert find_session(tmp_path, "session-ab") == path


def test_an_unclear_id_comes_with_candidates(tmp_path):
    for at, name in enumerate(["session-ab12cd", "session-ab99ef", "session-777777"]):
        store(chat(name), tmp_path, at)
    shared = refusal(find_session, tmp_path, "ab")
    assert shared.problem is Problem.AMBIGUOUS
    assert shared.candidates == ("session-ab99ef", "session-ab12cd")
    mistyped = refusal(find_session, tmp_path, "ab12dc")
    assert (mistyped.problem, mistyped.candidates) == (Problem.NOT_FOUND, ("session-ab12cd",))


@pytest.mark.parametrize("typed", ["", "..", "../x", "*"])
def test_an_id_is_no_path_or_pattern(tmp_path, typed):
    chat().store(tmp_path)
    assert refusal(find_session, tmp_path, typed).problem is Problem.NOT_FOUND


def test_the_latest_session_is_a_persons_own_in_this_directory(tmp_path):
    cwd = str(tmp_path / "a-b")
    store(chat("older", cwd=cwd), tmp_path, 1)
    wanted = store(chat("wanted", cwd=cwd), tmp_path, 2)
    store(chat("child", cwd=cwd, origin="subagent"), tmp_path, 3)
    store(Log("blank", cwd=cwd), tmp_path, 4)
    store(chat("same-folder", cwd=str(tmp_path / "a" / "b")), tmp_path, 5)
    assert latest_session(tmp_path, cwd) == wanted
    assert refusal(latest_session, tmp_path, tmp_path).problem is Problem.NOT_FOUND


def test_the_latest_session_is_found_through_a_link(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    path = chat(cwd=str(tmp_path / "link")).store(tmp_path)
    assert latest_session(tmp_path, tmp_path / "real") == path
