"""Credentials in URLs, connection strings, headers and cookies."""

import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Secrecy, secrecy_of
from narrator._redaction.scan import Finding, Rule, compiled, line_before
from narrator._redaction.values import BARE, MARGIN, QUOTE, QUOTES, is_secret

_HOST = (
    r"(?:[\w.${}-]{1,253}+|\[[\w:]{2,45}\]|<[\w-]{1,40}>|\x1a|(?=/))(?![!%^*+=~])"
    rf"(?![^\s/,;{QUOTES}]{{0,64}}@)(?![^\s@=]{{0,20}}@[\w-]{{1,63}}(?:\.[a-z]|:\d))"
)


def _is_password(value: str) -> bool:
    is_label = value.lower() in ("pass", "passwd", "pwd", "secret", "token", "x-oauth-basic")
    return not is_label and is_secret(value, Secrecy.PASSWORD, literal=True, name="password")


def _read_userinfo(match: re.Match[str]) -> Iterator[Finding]:
    user, password = match["user"], match["password"]
    # In `http://host:8080/@scope/x`, what looks like a password is a port and a path.
    if password and compiled(r"\d{1,5}[/?#,]").match(password) and _may_have_port(match):
        return
    if shapes.is_random(user, 20):
        yield Finding(*match.span("user"), Kind.SECRET)
    if password and _is_password(password):
        yield Finding(*match.span("password"), Kind.PASSWORD)


def _may_have_port(match: re.Match[str]) -> bool:
    scheme = line_before(match.string, match.start(), 5).lower()
    return (
        "." in match["user"] or match["user"] == "localhost" or scheme.endswith(("http", "https"))
    )


def _read_bare_userinfo(match: re.Match[str]) -> Iterator[Finding]:
    before = line_before(match.string, match.start(), 160)
    login = compiled(
        rf"(?<![\w./-])(?>{MARGIN})(?!mailto|sip)(?:\w+/)?[\w.-]++:((?:(?!=[\w.-]+:){BARE})+)$"
    ).search(before)
    if login and "//" not in login[1] and _is_password(login[1]):
        yield Finding(match.start() - len(login[1]), match.start(), Kind.PASSWORD)


def _read_cookies(match: re.Match[str]) -> Iterator[Finding]:
    pair = compiled(rf"([\w.%$-]{{1,80}})=([^\s;{QUOTES}]{{0,4096}}+)(; ?)?")
    position = match.end()
    while cookie := pair.match(match.string, position):
        name, value = cookie[1], cookie[2]
        is_login = secrecy_of(name) or "sess" in name.lower()
        secrecy = Secrecy.LIKELY if is_login else Secrecy.FAINT
        if value.isascii() and is_secret(value, secrecy, literal=False):
            yield Finding(*cookie.span(2), Kind.SECRET)
        if not cookie[3] or match.re.search(match.string, cookie.start(), cookie.end()):
            return  # the end, or a list that is read in its own turn
        position = cookie.end()


RULES = [
    # People do not escape their passwords, so one runs to the last @ that a host follows.
    Rule(
        "url-userinfo",
        ["://"],
        rf"://(?=[^\s@]{{1,600}}+@)(?P<user>[\w.%+=$@{{}}~-]{{0,200}}?)"
        rf"(?::(?P<password>(?:(?!://){BARE}){{1,400}}?))?@{_HOST}",
        _read_userinfo,
    ),
    # The same with no scheme, as Go's drivers and some proxies take it.
    Rule(
        "bare-userinfo",
        ["@"],
        r"@(?:(?:tcp|unix)\(|(?!sha\d)(?:[a-z][\w.-]{1,80}+|[\d.]{7,15}+):\d{2,5}\b"
        r"|\d{1,3}(?:\.\d{1,3}){3}\b)",
        _read_bare_userinfo,
    ),
    Rule(
        "cookie-header",
        ["cookie"],
        rf"(?i:cookies?){QUOTE}? ?[:=,： ] ?{QUOTE}?(?=[\w.%$-]{{1,80}}=)",
        _read_cookies,
    ),
    Rule("cookie-flag", [" -b "], rf" -b {QUOTE}?(?=[\w.%$-]{{1,80}}=)", _read_cookies),
]
