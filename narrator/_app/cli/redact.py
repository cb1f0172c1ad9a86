"""`dsh-narrator redact`."""

import sys
from pathlib import Path

from dsh_bridge.kit import Arguments, Translator, is_dash, reason_for, with_flags
from narrator import Redactor, SessionError
from narrator._app.cli import terminal
from narrator._app.cli.saved import stored_settings
from narrator._app.consent import about_unmatched
from narrator._app.exits import Exit
from narrator._app.flags import REDACTION_FLAGS, SETTINGS


def run(arguments: Arguments, t: Translator) -> int:
    settings = with_flags(SETTINGS, stored_settings(), REDACTION_FLAGS, arguments.flags)
    name = "-" if is_dash(arguments.operand or "-") else arguments.operand
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        # Strictly: in another encoding no secret would be recognised, and all would pass.
        text = data.decode()
    except OSError as error:
        raise SessionError("redact.unreadable", name=name, reason=reason_for(error)) from None
    except UnicodeDecodeError as error:
        raise SessionError("redact.not-utf8", position=error.start) from None
    if b"\0" in data:  # UTF-16 without a byte order mark is also valid UTF-8
        raise SessionError("redact.not-utf8", position=data.index(b"\0"))
    redactor = Redactor(settings["redact"], hide=settings["hideTerms"], keep=settings["keepTerms"])
    terminal.print_document(redactor.redact(text))
    for line in about_unmatched(redactor.unmatched(arguments.flags.get("--hide", ())), 0, t):
        terminal.tell(line)
    return Exit.OK
