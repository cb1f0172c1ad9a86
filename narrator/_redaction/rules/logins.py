"""A host or an account with its password, and no word to say so: `10.2.7.31 deploy/…`."""

import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Secrecy
from narrator._redaction.rules.addresses import IPV4_ANCHORS
from narrator._redaction.scan import Finding, Rule, compiled, listed
from narrator._redaction.values import LINE_END, QUOTES, is_secret

_DOMAINS = listed("com net org io cn dev de ru jp co uk local lan internal")
_ACCOUNTS = listed("root admin administrator postgres oracle ubuntu")
_PORT = r"(?:[ :|,\t]{1,4}\d{2,5}\b)?"
_APART = r"(?:[ \t]{0,8}+[|,/:;(][ \t]{0,8}+| - |[ \t]{1,8}+|----)"
_USER = r"(?![A-Z]{3,7}\b|[v\d])[A-Za-z][\w.@\\-]{1,31}+"
_PASSWORD = rf"(?P<password>[A-Za-z\d!@#][^\s/,|;:(){QUOTES}]{{5,39}}?)"
_ENDS = rf"(?=\)|{LINE_END}(?<!#)|@[\d.]{{7}}| \||[^\x00-\x7f]|[.,]? [a-z]{{2,8}} [a-z])"
# A file, a version or a tag, a hash, a pod, a field, an address, a time.
_OTHER_THINGS = r"""(?x)
    \.[a-z]{1,5}\d?(?::\d+)*$ | \d\.\d | ^[0-9a-f-]+$
  | ^[a-z\d]+(?:[-_][a-z\d]+)+$
  | ^\w+= | ^\d+[A-Za-z]{1,3}\d*s?$ | \#\d{1,5}$(?<![A-Z]\w{3}\#\d{4})
  | ^[A-Z\d_-]+$ | ^@ | @v?\d\d?$
"""


def _read(match: re.Match[str]) -> Iterator[Finding]:
    word = match["password"]
    if compiled(_OTHER_THINGS).search(word):
        return
    # A number after a word is more often a version or a copy, unless it is a long one.
    is_chosen = not shapes.is_wordy(word) or compiled(r"\d{3}|[!@#$%^&*]").search(word)
    is_drawn = len(word) > 7 and compiled(r"[a-z][A-Z]").search(word) and shapes.is_random(word, 8)
    if (is_drawn and not word.isalpha()) or (
        is_chosen and is_secret(word, Secrecy.PASSWORD, literal=False)
    ):
        yield Finding(*match.span("password"), Kind.PASSWORD)


RULES = [
    Rule(
        "login-after-address",
        IPV4_ANCHORS,
        rf"\d(?:\.\d{{1,3}}+){{3}}{_PORT}(?!/){_APART}(?:{_USER}{_APART})?{_PASSWORD}{_ENDS}",
        _read,
    ),
    Rule(
        "login-after-host",
        [f".{domain}{after}" for domain in _DOMAINS for after in " \t:|,"],
        rf"(?<=\w)\.[a-z]{{2,8}}+{_PORT}(?!/|: |, ){_APART}{_USER}(?! \(){_APART}{_PASSWORD}"
        rf"(?=\)|{LINE_END}(?<!#)| \|)",
        _read,
    ),
    Rule(
        "password-after-mailbox",
        ["@"],
        rf"(?<=\w)(?<!git)@[\w-]{{1,40}}+(?:\.[a-z]{{2,12}}+){{1,3}}"
        rf"(?:[:|,\t]| / |----| (?=\S++(?:[\r\n]|\Z))){_PASSWORD}{_ENDS}",
        _read,
    ),
    Rule(
        "password-after-user",
        ["user ", "username ", " / "],
        rf"(?:\buser(?:name)? {_USER} | / {_USER} / ){_PASSWORD}(?={LINE_END}(?<!#))",
        _read,
    ),
    Rule(
        "account-and-password",
        [f"{account}{after}" for account in _ACCOUNTS for after in ("/", ":", " / ")],
        rf"(?<![\w./\\])(?<![\w-]-)[A-Za-z]{{4,13}}+(?:[/:]| / ){_PASSWORD}{_ENDS}",
        _read,
    ),
]
