"""`dsh-narrator redact`."""

import sys
from pathlib import Path

from dsh_bridge._settings import with_defaults
from narrator._cli import terminal
from narrator._consent import about_unmatched
from narrator._disk import reason_for
from narrator._exits import Exit, Stop
from narrator._flags import Arguments
from narrator._i18n import Translator
from narrator._redaction import Redactor, unmatched
from narrator._settings import SETTINGS, with_flags
from narrator._words import plain_dash


def run(arguments: Arguments, t: Translator) -> int:
    settings = with_flags(with_defaults(SETTINGS, {}), arguments.flags)
    name = plain_dash(arguments.operand or "-")
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        # Strictly: in another encoding no secret would be recognised, and all would pass.
        text = data.decode()
    except OSError as error:
        raise Stop(Exit.SESSION, "redact.unreadable", name=name, reason=reason_for(error)) from None
    except UnicodeDecodeError as error:
        raise Stop(Exit.SESSION, "redact.not-utf8", position=error.start) from None
    if b"\0" in data:  # UTF-16 without a byte order mark is also valid UTF-8
        raise Stop(Exit.SESSION, "redact.not-utf8", position=data.index(b"\0"))
    redactor = Redactor(settings["redact"], hide=settings["hideTerms"], keep=settings["keepTerms"])
    terminal.print_document(redactor.redact(text))
    for line in about_unmatched(unmatched(redactor, arguments.flags.get("--hide", ())), t):
        terminal.tell(line)
    return Exit.OK
