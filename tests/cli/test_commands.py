"""The help, `list` and `redact`."""

import pytest

from narrator._app.cli import _COMMANDS
from testbed.logs import Log

TOKEN = "ghp_" + "aB3dE5gH7jK9" * 3


@pytest.mark.parametrize("lang", ["en", "zh-CN", "ja"])
@pytest.mark.parametrize("command", _COMMANDS)
def test_each_command_has_help_that_names_its_flags(cli, command, lang):
    run = cli(command, "--help", "--lang", lang)
    assert run.code == 0
    assert all(flag.name in run.out for flag in _COMMANDS[command].flags)
    assert command in cli("--help", "--lang", lang).out


def test_help_follows_the_systems_language(cli, monkeypatch):
    assert "Examples:" in cli().out
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert "示例" in cli("-h").out


def test_a_mistyped_command_gets_a_suggestion(cli):
    run = cli("reprot")
    assert run.code == 2
    assert "Did you mean report?" in run.err


def test_a_file_in_place_of_a_command_suggests_report(cli):
    (cli.folder / "log.jsonl").touch()
    assert "Did you mean report?" in cli("./log.jsonl").err


@pytest.mark.parametrize("command", ["report", "check", "digest", "redact"])
def test_an_empty_source_does_not_mean_the_latest_session(cli, command):
    log = Log(cwd=str(cli.folder))
    log.prompt("Hello")
    log.store(cli.home)
    run = cli(command, "", "--lang", "en")
    assert (run.code, run.out) == (2, "")
    assert run.err.startswith("An argument is empty.")


def test_a_mistyped_session_id_is_shown_with_the_right_one(cli):
    real = "session-7f3a9c21-5b8e-4d06-a1c4-92e07b6d3f58"
    log = Log(real)
    log.prompt("Hello")
    log.store(cli.home)
    run = cli.report(real[:-1] + "9")
    assert (run.code, real[:-1] + "9" in run.err, real in run.err) == (3, True, True)


def test_a_suggested_name_is_redacted(cli):
    for name in (TOKEN, "session-abc"):
        Log(name).store(cli.home)
    [project] = (cli.home / "sessions").iterdir()
    run = cli.report(project)
    assert (run.code, "session-abc" in run.err, TOKEN in run.err) == (3, True, False)


def test_the_cause_of_a_bad_log_is_in_the_users_language(cli):
    (cli.folder / "log.jsonl").touch()
    assert "文件是空的" in cli("report", "log.jsonl", "--lang", "zh-CN").err


def test_a_folder_of_one_session_and_its_subagents_is_that_session(cli):
    log = Log("session-abc")
    log.prompt("Hello")
    log.subagent("Helper", "child-1").prompt("Help")
    log.store(cli.home)
    [project] = (cli.home / "sessions").iterdir()
    assert cli.report(project, "--no-llm").json["meta"]["sessionId"] == "session-abc"


def test_redact_refuses_utf_16_without_a_byte_order_mark(cli):
    (cli.folder / "notes.txt").write_bytes(TOKEN.encode("utf-16-le"))
    run = cli("redact", "notes.txt")
    assert (run.code, run.out) == (3, "")


def test_the_version_is_printed(cli):
    assert cli("--version").out.startswith("dsh-narrator 0.")


def test_list_shows_sessions_without_their_secrets_or_escapes(cli):
    log = Log("session-abc", cwd="/srv/商店", title=f"Use {TOKEN}\x07\x9b2J\nnow")
    log.prompt("Hello")
    log.subagent("Helper", "child-1").prompt("Help")
    log.store(cli.home)
    header, row = cli("list").out.splitlines()
    assert header.split() == ["SESSION", "UPDATED", "SIZE", "AGENT", "WORKSPACE", "TITLE"]
    assert row.startswith("session-abc")
    assert "/srv/商店" in row
    assert "Use [REDACTED:API_KEY:1]" in row
    assert row.isprintable()
    assert "child-1" in cli("list", "--all").out


def test_list_says_where_it_looked(cli):
    run = cli("list")
    assert (run.code, run.out) == (0, "")
    assert str(cli.home) in run.err


def test_redact_changes_nothing_but_the_secrets(cli):
    (cli.folder / "log.txt").write_bytes(f"\ufeff中文 {TOKEN}\r\nAcme ann@corp.io".encode())
    run = cli("redact", "log.txt", "--redact", "minimal", "--hide", "Acme")
    assert run.out == "\ufeff中文 [REDACTED:API_KEY:1]\r\n[REDACTED:TERM:2] ann@corp.io"


@pytest.mark.parametrize("order", ["utf-16-le", "utf-16-be"])
def test_redact_reads_what_powershell_writes(cli, order):
    (cli.folder / "log.txt").write_bytes(f"\ufeff中文 {TOKEN}\r\n".encode(order))
    assert cli("redact", "log.txt").out == "中文 [REDACTED:API_KEY:1]\r\n"


@pytest.mark.parametrize(
    "data",
    [
        f"中文 {TOKEN}".encode("gbk"),
        b"first\n" + TOKEN.encode("utf-16-le"),
        *("first\n".encode("utf-16") + f"{TOKEN}{end}".encode() for end in ("\n", " \n")),
        *("first\n".encode("utf-16") + f"{TOKEN}{end}".encode() for end in ("\r\n", " \r\n")),
        *(f"a\0{TOKEN}{end}".encode() for end in ("", " ")),
    ],
    ids=range(8),
)
def test_redact_refuses_text_that_it_could_not_search(cli, data):
    (cli.folder / "log.txt").write_bytes(data)
    run = cli("redact", "log.txt")
    assert (run.code, run.out) == (3, "")
    assert "UTF-8" in run.err
