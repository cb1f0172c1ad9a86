"""`dsh-narrator report`."""

import os
import re
import sys
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from dsh_bridge.home import dsh_home
from dsh_bridge.kit import Arguments, Refusal, Translator, check_folder, create_file, expand_path
from dsh_bridge.session import Session
from narrator import LocalFiles, SummaryModel, load, origin
from narrator._app.cli import terminal
from narrator._app.cli.review import ask, look_through
from narrator._app.cli.saved import stored_settings
from narrator._app.credentials import from_environment
from narrator._app.exits import Exit
from narrator._app.options import STDOUT, Options, resolve_options
from narrator._app.pipeline import DocumentRun
from narrator._app.ports import Consent, Host, Question
from narrator._app.report import ReportRun
from narrator._app.review import Review


def run(
    arguments: Arguments,
    t: Translator,
    start: Callable[[Options, Host], DocumentRun[Any, Any]] = ReportRun,
) -> int:
    flags, home = arguments.flags, dsh_home()
    for flag in ("--auth-env", "--api-key-env"):
        if flag in flags and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", flags[flag]):
            raise Refusal("usage.variable-name", flag=flag)
    if "--base-url" in flags and not origin(flags["--base-url"]):
        raise Refusal("usage.base-url")
    stored = stored_settings()
    stored["upload"]["authEnv"] = flags.get("--auth-env", "")
    options = resolve_options(arguments, stored, home, t.lang)
    if options.output == STDOUT and "--open" in flags:
        raise Refusal("usage.nothing-to-open")

    host = _TerminalHost(home, arguments, has_reader=sys.stderr.isatty())
    outcome = anyio.run(start(options, host).narrate)

    terminal.show_progress("")
    has_news = host.has_reader or outcome.code is not Exit.OK
    if outcome.code is Exit.UPLOAD or (outcome.path != STDOUT and has_news):
        terminal.tell(outcome.text)
    else:
        for line in (*(outcome.lines if options.dry_run else ()), *outcome.warnings):
            terminal.tell(line)
    if outcome.path != STDOUT:
        terminal.show(outcome.path)
    if "--open" in flags and not webbrowser.open(Path(outcome.path).resolve().as_uri()):
        terminal.tell(t("warning.no-browser"))
    return outcome.code


@dataclass(frozen=True)
class _TerminalHost(LocalFiles):
    home: Path
    arguments: Arguments
    has_reader: bool
    current_session: str = ""

    async def read_session(self, source: str) -> Session:
        agent = self.arguments.flags.get("--agent")
        read = partial(load, expand_path(source, self.home), agent=agent, home=self.home)
        return await anyio.to_thread.run_sync(read, abandon_on_cancel=True)

    async def credentials(self) -> dict[str, str]:
        return from_environment(*map(self.arguments.flags.get, ("--api-key-env", "--auth-env")))

    async def check_writable(self, folder: str) -> None:
        if folder != STDOUT:
            await anyio.to_thread.run_sync(check_folder, Path(folder), abandon_on_cancel=True)

    async def create_file(self, path: str, text: str) -> str:
        if path.rpartition("/")[0] == STDOUT:
            terminal.print_document(text)
            return STDOUT
        await anyio.to_thread.run_sync(create_file, Path(path), text)
        return str(Path(path))

    async def model(self, name: str, last_used: str, agent: str) -> tuple[SummaryModel, None]:
        from narrator._app.cli.model_choice import connect, default_model

        url, key_variable = map(self.arguments.flags.get, ("--base-url", "--api-key-env"))
        model = name or default_model(last_used, agent, url)
        return connect(model, url, key_variable, self.home), None

    async def ask(self, question: Question) -> Consent:
        return ask(question)

    async def review(self, review: Review, question: Question) -> Consent:
        return await look_through(review, question)

    async def upload_token(self) -> str | None:
        return os.environ.get(self.arguments.flags["--auth-env"])

    async def progress(self, stage: str, done: int = 0, total: int = 0) -> None:
        terminal.show_progress(
            f"{stage} {done}/{total} {terminal.bar(done / total)}" if total > 1 else stage
        )
