"""`dsh-narrator list`."""

import unicodedata
from collections.abc import Sequence
from datetime import datetime

from dsh_bridge.kit import Arguments, Translator, format_size
from narrator import Redactor, list_sessions, session_homes
from narrator._app.cli import terminal
from narrator._app.cli.saved import stored_settings
from narrator._app.exits import Exit

_TITLE_CHARACTERS = 70


def run(arguments: Arguments, t: Translator) -> int:
    agent, wants_all = arguments.flags.get("--agent"), "--all" in arguments.flags
    sessions = [s for s in list_sessions(agent=agent) if wants_all or not s.is_subagent]
    if not sessions:
        terminal.tell(
            t("list.empty", path=t("list-separator").join(map(str, session_homes(agent))))
        )
        return Exit.OK
    # A title is often the start of a prompt, key and all.
    redactor = Redactor("minimal", hide=stored_settings()["hideTerms"])
    texts = redactor.protect([(s.id, s.cwd, s.title) for s in sessions]).value
    rows = [
        (
            _cell(session_id),
            f"{datetime.fromtimestamp(session.updated_at / 1000):%Y-%m-%d %H:%M}",
            format_size(session.size),
            session.agent,
            _cell(cwd),
            _cell(title)[:_TITLE_CHARACTERS],
        )
        for session, (session_id, cwd, title) in zip(sessions, texts, strict=True)
    ]
    terminal.show(_table([t("list.columns").split("|"), *rows]))
    return Exit.OK


def _cell(text: str) -> str:
    return terminal.printable(" ".join(text.split()))


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(c + " " * (w - _width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    )


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
