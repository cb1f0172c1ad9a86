"""Credentials that occur only in base64 or hexadecimal: in a text, or as a key's own bytes."""

import base64
import re
import string
from collections.abc import Iterator

from narrator._redaction.kinds import Kind, Level
from narrator._redaction.rules import scanner
from narrator._redaction.scan import LONG_RUNS, Finding, Rule, compiled, run_start
from narrator._redaction.view import View

_LONGEST = 8000  # a longer run is a file, and would be lost whole for one line of it
# How ASCII starts in base64 and in hexadecimal, and how a key's bytes do.
_TEXT_OR_DER = (
    r"(?:[C-Za-f][A-HQ-Xg-nw-z0-3][A-Za-z\d+/]{2}){5}|(?:[2-7][\da-fA-F]){10}|308[12]|30[2-7]"
)
# In DER, a private key opens with a small version number, or with the cipher that protects it.
# A certificate and a public key do not.
_PRIVATE_DER = re.compile(
    rb"\x30(?:[\x20-\x7f]|\x81.|\x82..)"
    rb"(?:\x02\x01[\x00\x01\x03][\x02\x04\x30]|\x30.\x06.\x2a\x86\x48\x86\xf7\x0d\x01[\x05\x0c])",
    re.DOTALL,
)


def _bytes_of(run: str) -> bytes:
    if compiled(r"(?:[0-9a-fA-F]{2})+").fullmatch(run):
        return bytes.fromhex(run)
    run = run.rstrip("=")
    return base64.urlsafe_b64decode(run[: len(run) - (len(run) % 4 == 1)] + "==")


def decoded(run: str) -> str:
    """The text that it encodes, if it is text."""
    text = _bytes_of(run).decode(errors="replace")
    return "" if compiled(r"[\x00-\x08\x0e-\x1f\ufffd]").search(text) else text


def is_private_der(run: str) -> bool:
    return _PRIVATE_DER.match(_bytes_of(run[:40])) is not None


def _read(match: re.Match[str]) -> Iterator[Finding]:
    text = match.string
    start = run_start(text, match.start(), string.ascii_letters + string.digits + "+/", 64)
    if text[start - 1 : start] == "." or compiled(r"\.\w").match(text, match.end()):
        return  # a part of a JSON Web Token, or of a name
    if len(match[0]) >= 96 and match[0].startswith("30") and is_private_der(match[0]):
        yield Finding(*match.span(), Kind.PRIVATE_KEY)
    elif start == match.start() and (inner := decoded(match[0])):
        is_login = compiled(r"[a-z][\w.@-]{2,40}:(?=\S*[A-Z!@#$%])(?=\S*\d)[^\s:/]{8,64}\n?")
        if is_login.fullmatch(inner) or scanner(Level.MINIMAL).scan(View(inner).text):
            yield Finding(*match.span(), Kind.SECRET)


RULES = [
    Rule(
        "encoded-secret",
        LONG_RUNS,
        rf"(?={_TEXT_OR_DER})[A-Za-z0-9+/]{{20,{_LONGEST}}}+={{0,2}}(?![\w+/])",
        _read,
    )
]
