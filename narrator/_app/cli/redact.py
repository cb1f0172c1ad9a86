"""`dsh-narrator redact`."""

import json
import re
import sys
from pathlib import Path

from dsh_bridge.home import dsh_home
from dsh_bridge.kit import Arguments, Translator, expand_path, is_dash, reason_for, with_flags
from narrator import Policy, SessionError
from narrator._app.cli import terminal
from narrator._app.cli.saved import stored_settings
from narrator._app.consent import about_unmatched
from narrator._app.credentials import from_environment, with_saved
from narrator._app.exits import Exit
from narrator._app.flags import REDACTION_FLAGS, SETTINGS

# What is left of text in one encoding when it is read in the other, as after a `>>` from another
# shell: UTF-16's zero bytes, or a line end of UTF-8 as half of a character.
_MISREAD = {"utf-8": "\0", "utf-8-sig": "\0", "utf-16": r"[\0\u0a0d]|[\u0a20-\u0a7e]\Z"}


def run(arguments: Arguments, t: Translator) -> int:
    settings = with_flags(SETTINGS, stored_settings(), REDACTION_FLAGS, arguments.flags)
    name = "-" if is_dash(arguments.operand or "-") else arguments.operand
    try:
        path = Path(expand_path(name, dsh_home()))
        text, mark = _decoded(sys.stdin.buffer.read() if name == "-" else path.read_bytes())
    except OSError as error:
        raise SessionError("redact.unreadable", name=name, reason=reason_for(error)) from None
    credentials, warnings = with_saved(from_environment(), dsh_home(), t)
    policy = Policy(tuple(settings["hideTerms"]), tuple(settings["keepTerms"]), credentials)
    redactor = policy.redactor(settings["redact"])
    terminal.print_document(mark + redactor.redact(text))
    warnings += about_unmatched(redactor.unmatched(arguments.flags.get("--hide", ())), 0, t)
    for line in warnings:
        terminal.tell(line)
    return Exit.OK


def _decoded(data: bytes) -> tuple[str, str]:
    """The text, and UTF-8's byte order mark if it had one.

    Strictly: in another encoding no secret would be recognised, and all would pass.
    """
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise SessionError("redact.not-utf8") from None
    if encoding not in _MISREAD or re.search(_MISREAD[encoding], text):
        raise SessionError("redact.not-utf8")
    return text, "\ufeff" if encoding == "utf-8-sig" else ""
