"""The real process, on a real terminal and in odd environments."""

import os
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from testbed.answers import summary_reply
from testbed.logs import Log
from testbed.model_server import Reply
from tests.support.sessions import EXAMPLE, short_log

PROGRAM = Path(sysconfig.get_path("scripts"), "dsh-narrator")


@pytest.fixture
def terminal(cli):
    pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals")
    ours, theirs = pty.openpty()
    started = []

    class Terminal:
        shown = b""

        def start(self, *words):
            streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
            environment = {**os.environ, "TERM": "xterm"}
            started.append(subprocess.Popen([PROGRAM, *words], env=environment, **streams))
            os.close(theirs)
            return started[0]

        def wait_for(self, text):
            while text.encode() not in self.shown:
                self.shown += os.read(ours, 4096)

        def type(self, text):
            os.write(ours, text.encode())

    # A background job ignores Ctrl-C, and so would its children.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield Terminal()
    signal.signal(signal.SIGINT, inherited)
    started[0].kill()
    started[0].wait()
    os.close(ours)


@pytest.mark.parametrize(("typed", "code"), [("y\n", 0), ("\n", 4), ("sure\n", 4), ("\x04", 4)])
def test_only_a_yes_sends(terminal, llm, typed, code):
    llm.plugin.append(summary_reply())
    process = terminal.start("report", EXAMPLE, "--lang", "en")
    terminal.wait_for("[y] Send")
    assert b"Reading the session" in terminal.shown
    assert llm.requests == []
    terminal.type(typed)
    assert (process.wait(60), len(llm.requests)) == (code, int(code == 0))


@pytest.mark.parametrize(("flags", "moment"), [([], "[y] Send"), (["--yes"], "model is writing")])
def test_ctrl_c_ends_the_run_cleanly(terminal, cli, llm, flags, moment):
    llm.plugin.append(Reply("{", endless=True))
    process = terminal.start("report", EXAMPLE, "--lang", "en", *flags)
    terminal.wait_for(moment)
    time.sleep(0.2)  # as a person would; Python misses a signal just before a blocking call
    process.send_signal(signal.SIGINT)
    terminal.wait_for("Cancelled.")
    assert process.wait(60) == 4
    assert b"Traceback" not in terminal.shown
    assert len(cli.audit()) == 1
    assert not (cli.folder / "trace-narrate").exists()


def test_a_sessions_text_cannot_drive_the_terminal(terminal, cli):
    log = short_log("Look \x1b]0;owned\x07 \x9b2J \x1b[2J here. The end.").write("log.jsonl")
    terminal.start("report", log, "--dry-run", "--output", "-", "--lang", "en")
    terminal.wait_for("The end.")
    for control in ("\x1b]", "\x07", "\x9b", "\x1b[2J"):
        assert control.encode() not in terminal.shown


def test_it_works_under_a_legacy_locale_with_chinese_in_the_path(cli):
    log = short_log("你好").write(cli.folder / "我的 会话.JSONL")
    legacy = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [PROGRAM, "report", log, "--no-llm", "--output", "报告", "--hide", "你好"]
    done = subprocess.run(command, env=legacy, capture_output=True, check=True)
    page = Path(done.stdout.decode().strip()).read_text(encoding="utf-8")
    assert "REDACTED:TERM" in page
    assert "你好" not in page


def test_a_model_on_this_machine_is_reached_in_spite_of_a_proxy(cli, llm, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "[::1]")
    llm.plugin.append(summary_reply())
    assert cli.report(EXAMPLE, "--yes").code == 0


def test_a_remote_model_is_reached_through_the_proxy(cli, llm, monkeypatch):
    monkeypatch.setenv("http_proxy", llm.url)
    llm.plugin.append(summary_reply())
    assert cli.report(EXAMPLE, "--yes", "--base-url", "http://model.invalid/v1").code == 0
    assert llm.requests[0].path == "http://model.invalid/v1/chat/completions"


def test_redact_is_a_filter():
    secret = b"password=" + b"Zq8vN2xL7w"
    done = subprocess.run([PROGRAM, "redact"], input=secret, capture_output=True, check=True)
    assert done.stdout == b"password=[REDACTED:PASSWORD:1]"


def test_help_loads_none_of_the_heavy_libraries():
    code = "import sys, narrator._app.cli as c; c.main(['report', '-h']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"anyio", b"jinja2", b"jsonschema", b"httpx"} & set(loaded.split())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize(
    "words",
    [
        ["report", EXAMPLE, "--no-llm", "--output", "-"],
        ["report", EXAMPLE, "--no-llm"],
        ["redact", EXAMPLE],
        ["report", "--help"],
    ],
    ids=["report", "path", "redact", "help"],
)
def test_a_full_stdout_is_exit_7(cli, words):
    with Path("/dev/full").open("wb") as full:
        command = [PROGRAM, *words, "--lang", "en"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 7
    assert done.stderr == b"Standard output cannot be written: there is no space left.\n"


def test_the_draft_of_a_killed_run_goes_with_the_next_run(cli):
    dies = "import os; os.fsync = lambda _: os._exit(9); import narrator._app.cli as c; c.main()"
    flags = ["report", EXAMPLE, "--dry-run", "--output", "out"]
    audit = "from narrator._app.audit import AuditLog; AuditLog.append = lambda *_: None; "
    subprocess.run([sys.executable, "-c", audit + dies, *flags], check=False)
    folder = cli.folder / "out"
    assert len(list(folder.glob(".*.part"))) == 1
    kept = {folder / f".{os.getpid()}-abcd1234.part", folder / "video.part", folder / ".mine.part"}
    for path in (*kept, old := folder / ".abcd1234.part"):
        path.touch()
    for path in (old, folder / "video.part", folder / ".mine.part"):
        os.utime(path, (0, 0))
    assert cli(*flags).code == 0
    assert set(folder.glob("*.part")) == kept


@pytest.mark.parametrize("dash", ["–", "——", "－"])
def test_any_dash_means_stdout(cli, dash):
    assert cli.report(EXAMPLE, "--no-llm", "--output", dash).out.startswith("{")
    assert not (cli.folder / dash).exists()


def test_check_has_colour_in_a_terminal(terminal, cli, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    log = Log()
    log.prompt("Test it")
    log.shell("pytest", "1 failed in 0.1s", 1)
    process = terminal.start("check", log.write(cli.folder / "session.jsonl"))
    terminal.wait_for("\x1b[1;31m! failing")
    assert process.wait(30) == 9
