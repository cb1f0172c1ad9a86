"""`dsh-narrator report`."""

import os
import re
import sys
import webbrowser
from dataclasses import dataclass
from pathlib import Path

import anyio

from dsh_bridge._settings import with_defaults
from dsh_bridge.session import Session, find_session, latest_session, read_session
from narrator import _disk, _http
from narrator._cli import terminal
from narrator._exits import Exit, Stop
from narrator._flags import Arguments
from narrator._i18n import Translator
from narrator._options import expand, resolve_options
from narrator._pipeline import narrate
from narrator._ports import Consent, Model, Question
from narrator._settings import SETTINGS

_STDOUT = "-"


def run(arguments: Arguments, t: Translator) -> int:
    flags, home = arguments.flags, terminal.dsh_home()
    for flag in ("--auth-env", "--api-key-env"):
        if flag in flags and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", flags[flag]):
            raise Stop(Exit.USAGE, "usage.variable-name", flag=flag)
    if "--base-url" in flags and not _http.origin(flags["--base-url"]):
        raise Stop(Exit.USAGE, "usage.base-url")
    stored = with_defaults(SETTINGS, {"upload": {"authEnv": flags.get("--auth-env")}})
    options = resolve_options(arguments, stored, home)
    if options.output == _STDOUT and "--open" in flags:
        raise Stop(Exit.USAGE, "usage.nothing-to-open")

    outcome = anyio.run(narrate, options, _TerminalHost(home, arguments))

    terminal.show_progress("")
    if outcome.code is Exit.UPLOAD or (outcome.path != _STDOUT and _has_news(outcome.code)):
        terminal.tell(outcome.text)
    else:
        for line in (*(outcome.lines if options.dry_run else ()), *outcome.warnings):
            terminal.tell(line)
    if outcome.path != _STDOUT:
        terminal.show(outcome.path)
    if "--open" in flags and not webbrowser.open(Path(outcome.path).resolve().as_uri()):
        terminal.tell(t("warning.no-browser"))
    return outcome.code


def _has_news(code: Exit) -> bool:
    """In a pipe, the path says all there is to say of a success."""
    return code is not Exit.OK or sys.stderr.isatty()


@dataclass(frozen=True)
class _TerminalHost:
    home: Path
    arguments: Arguments
    current_session: str = ""

    async def read_session(self, source: str) -> Session:
        def read() -> Session:
            return read_session(self._locate(expand(source, self.home)))

        return await anyio.to_thread.run_sync(read, abandon_on_cancel=True)

    def _locate(self, source: str) -> Path:
        if not source:
            return latest_session(self.home, Path.cwd())
        if os.path.lexists(source) or re.search(r"[\\/.]", source):
            return Path(source)
        return find_session(self.home, source)

    async def read_file(self, path: str, limit: int) -> bytes | None:
        data = _disk.read_start(Path(path), limit + 1)
        return data if len(data) <= limit else None

    async def fetch(self, url: str, limit: int) -> tuple[int, bytes]:
        async with _http.request("GET", url) as response:
            ok = response.status_code == 200
            return response.status_code, await _http.whole_body(response, limit) if ok else b""

    async def check_writable(self, folder: str) -> None:
        if folder != _STDOUT:
            _disk.check_folder(Path(folder))

    async def create_file(self, folder: str, name: str, text: str) -> str:
        if folder == _STDOUT:
            terminal.print_document(text)
            return _STDOUT
        _disk.create_file(Path(folder, name), text)
        return str(Path(folder, name))

    async def model(self, name: str, last_used: str) -> Model:
        from narrator._cli.chat_model import connect

        flags = self.arguments.flags
        return connect(name or last_used, flags.get("--base-url"), flags.get("--api-key-env"))

    async def ask(self, question: Question) -> Consent:
        text = "\n".join((question.text, *question.details))
        if (agreed := terminal.confirm(text, question.send, question.cancel)) is None:
            return Consent.NOBODY_ANSWERED
        return Consent.GIVEN if agreed else Consent.REFUSED

    async def upload_token(self) -> str | None:
        return os.environ.get(self.arguments.flags["--auth-env"])

    async def progress(self, stage: str, done: int = 0, total: int = 0) -> None:
        terminal.show_progress(f"{stage} {done}/{total}" if total > 1 else stage)
