"""Where Windows and macOS differ. Elsewhere, the system's part is played by a stand-in."""

import ctypes
import errno
import io
import json
import ntpath
import os
import plistlib
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from companions.compass._documents import DocumentState, document_state
from dsh_bridge.kit import (
    _files,
    _wording,
    check_folder,
    create_file,
    expand_path,
    system_language,
    utf8_readline,
    with_long_paths,
)
from dsh_bridge.session import is_same_place
from narrator._app import cli as commands
from narrator._app.cli import terminal
from testbed.logs import Log
from tests.support.sessions import EXAMPLE, short_log


@pytest.fixture
def pretend(monkeypatch):
    """Only this module sees the other system, since libraries would go on to call it."""

    def on(platform, module, **others):
        seen = SimpleNamespace(**vars(sys) | {"platform": platform} | others)
        monkeypatch.setattr(module, "sys", seen)

    return on


@pytest.fixture
def no_locale(monkeypatch):
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("act", [check_folder, lambda folder: create_file(folder / "a", "x")])
def test_a_folder_that_denies_writing_is_tried_once(tmp_path, monkeypatch, act):
    tries = []

    def deny(name, *_):
        tries.append(name)
        assert len(tries) == 1
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", deny)
        patch.setitem(sys.modules, "tempfile", None)  # it would try again only on Windows
        with pytest.raises(PermissionError):
            act(tmp_path)


def test_checking_a_folder_leaves_nothing(tmp_path):
    check_folder(tmp_path / "not" / "yet")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("number", "reason"), [(errno.ENOENT, "no such file"), (errno.EINVAL, "such a name")]
)
def test_a_missing_drive_or_an_illegal_name_is_found_before_the_model_is_called(
    cli, llm, monkeypatch, number, reason
):
    folder, real = cli.folder / "out", Path.stat

    def stat(path, **options):
        if path == folder or (number == errno.ENOENT and path in folder.parents):
            raise OSError(number, "")
        return real(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", stat)
        run = cli.report(EXAMPLE, "--yes", "--output", folder)
    assert (run.code, llm.requests) == (7, [])
    assert reason in run.err


def test_a_draft_that_a_scanner_holds_does_not_fail_the_file(tmp_path, monkeypatch):
    def held(*_):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", held)
        create_file(tmp_path / "a.txt", "whole")
    assert (tmp_path / "a.txt").read_text() == "whole"


DEEP = "x" * 130


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (r"C:\short", r"C:\short"),
        (rf"C:\a\..\{DEEP}", rf"\\?\C:\{DEEP}"),
        (rf"\\nas\homes\{DEEP}", rf"\\?\UNC\nas\homes\{DEEP}"),
        (rf"\\?\C:\{DEEP}", rf"\\?\C:\{DEEP}"),
    ],
    ids=["short", "drive", "share", "already"],
)
def test_a_deep_folder_gets_the_prefix_of_long_paths(pretend, monkeypatch, given, expected):
    pretend("win32", _files)
    monkeypatch.setattr(_files, "os", SimpleNamespace(path=ntpath))
    assert str(with_long_paths(Path(given))) == expected


def test_a_session_is_found_in_a_project_with_a_long_chinese_name(cli, monkeypatch):
    (here := cli.folder / ("商店" * 12)).mkdir()
    monkeypatch.chdir(here)
    log = Log("session-abc", cwd=str(here))
    log.prompt("Hello")
    log.store(cli.home)
    assert cli("report", "--no-llm", "--format", "json").json["meta"]["sessionId"] == "session-abc"


def test_a_directory_is_the_same_by_any_of_its_names(tmp_path):
    (here := tmp_path / "shop").mkdir()
    assert is_same_place(f"{here}/../shop/", str(here))
    assert not is_same_place(str(tmp_path), str(here))
    assert not is_same_place("", str(Path.cwd()))


@pytest.mark.skipif(os.name == "nt", reason="a link takes special rights")
def test_a_directory_is_the_same_through_a_link_such_as_tmp_on_macos(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "tmp").symlink_to("private")
    assert is_same_place(str(tmp_path / "tmp"), str(tmp_path / "private"))


def test_folders_are_told_apart_on_a_drive_that_numbers_none(tmp_path, monkeypatch):
    (tmp_path / "a").mkdir()
    with monkeypatch.context() as patch:
        for owner in (Path, os):
            patch.setattr(owner, "stat", lambda *_, **__: os.stat_result([0] * 10))
        found = [is_same_place(f"{tmp_path}/{name}", str(tmp_path)) for name in ("a", "a/..")]
    assert found == [False, True]


def test_a_document_on_another_drive_is_outside_without_a_look_at_it():
    workspace = PureWindowsPath(r"C:\shop")  # which has no way to look
    assert document_state(r"Q:\notes.md", workspace, 0, confined=True) is DocumentState.OUTSIDE


def test_the_side_files_of_macos_are_no_sessions_and_no_schemas(cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(cli.folder))
    for path in (cli.folder / "projects/shop/._abc.jsonl", cli.home / "schemas/._mood.json"):
        path.parent.mkdir(parents=True)
        path.write_bytes(b"\0\5\x16\7")
    assert cli("list").out == ""
    assert "mood" not in cli.report(EXAMPLE, "--schema", "other").err


@pytest.mark.parametrize("start", ["%USERPROFILE%", "$env:UserProfile", "~"])
def test_a_path_may_start_at_home_as_windows_spells_it(start):
    assert expand_path(rf"{start}\out", Path("dsh")) == rf"{Path.home()}\out"


def test_on_windows_a_digest_expands_wildcards_itself(cli, pretend):
    pretend("win32", commands)
    (cli.folder / "[old]").mkdir()
    for name in ("a", "b"):
        log = Log(f"session-{name}")
        log.prompt("Hello")
        log.write(cli.folder / "[old]" / f"{name}.jsonl")
    sessions = cli("digest", "[old]/*.jsonl", "--no-llm", "--format", "json").json["sessions"]
    assert {session["sessionId"] for session in sessions} == {"session-a", "session-b"}


@pytest.mark.parametrize(("code", "language"), [(0x804, "zh-CN"), (0x411, "ja"), (0x407, "en")])
def test_windows_names_its_language(pretend, monkeypatch, no_locale, code, language):
    pretend("win32", _wording)
    kernel = SimpleNamespace(GetUserDefaultUILanguage=lambda: code)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    assert system_language() == language
    monkeypatch.setenv("LANG", "en_GB.UTF-8")
    assert system_language() == "en"


def test_macos_names_its_language(pretend, monkeypatch, no_locale, tmp_path):
    pretend("darwin", _wording)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    assert system_language() is None
    (saved := tmp_path / "Library/Preferences/.GlobalPreferences.plist").parent.mkdir(parents=True)
    languages = {"AppleLanguages": ["zh-Hans-US", "en-US"]}
    saved.write_bytes(plistlib.dumps(languages, fmt=plistlib.FMT_BINARY))
    assert system_language() == "zh-CN"


def test_windows_console_is_told_to_obey_escape_codes(cli, pretend, monkeypatch):
    told = []
    library = SimpleNamespace(just_fix_windows_console=lambda: told.append(True))
    monkeypatch.setitem(sys.modules, "colorama", library)
    pretend("win32", terminal)
    assert (cli("--version").code, told) == (0, [True])


@pytest.mark.parametrize(("platform", "code"), [("win32", 0), ("linux", 7)])
def test_einval_is_a_closed_pipe_on_windows(cli, pretend, monkeypatch, platform, code):
    def write(_):
        raise OSError(errno.EINVAL, "")

    monkeypatch.setattr(commands, "prepare", lambda: None)
    with (cli.folder / "out").open("wb") as file:
        buffer = SimpleNamespace(write=write)
        stdout = SimpleNamespace(buffer=buffer, isatty=file.isatty, fileno=file.fileno)
        pretend(platform, terminal, stdout=stdout)
        assert cli("--version").code == code


def test_a_reader_that_has_had_enough_is_no_error(cli):
    reading, writing = os.pipe()
    os.close(reading)
    code = "import narrator._app.cli as c; raise SystemExit(c.main(['--help']))"
    done = subprocess.run([sys.executable, "-c", code], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("word", "expected"),
    [("--hide=张三", "--hide=张三"), ("--hide=O'Neil’s $(x)", "'--hide=O''Neil’’s $(x)'")],
)
def test_a_term_is_quoted_for_powershell(pretend, word, expected):
    pretend("win32", terminal)
    assert terminal.quoted(word) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_json_lines_come_as_utf_8_and_end_only_at_a_newline(encoding):
    lines = ['{"a": "中\u2028😀"}\r\n', "{}"]
    with io.BufferedReader(io.BytesIO("".join(lines).encode(encoding))) as file:
        readline = utf8_readline(file)
        assert [readline(99).decode() for _ in range(3)] == [*lines, ""]
        del readline
        assert not file.closed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_terms_hold_however_the_file_was_saved(cli, encoding):
    cli.home.mkdir()
    rows = json.dumps([{"id": "trace-narrator", "config": {"hideTerms": ["猎户座"]}}], indent=2)
    (cli.home / "cordis.patch.yml").write_text(rows, encoding, newline="\r\n")
    assert "猎户座" not in cli.report(short_log("猎户座 is late"), "--no-llm").text
