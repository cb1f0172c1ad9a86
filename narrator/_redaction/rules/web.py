"""Credentials in URLs, connection strings, headers and cookies."""

import base64
import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Promise, promise_of
from narrator._redaction.scan import Finding, Rule, compiled, hides, line_before
from narrator._redaction.values import BARE, MARGIN, QUOTE, QUOTES, is_secret, secret_at

_HOST = (
    r"(?:[\w.${}-]{1,253}+|\[[\w:]{2,45}\]|<[\w-]{1,40}>|\x1a|(?=/))(?![!%^*+=~])"
    rf"(?![^\s/,;{QUOTES}]{{0,64}}@)(?![^\s@=]{{0,20}}@[\w-]{{1,63}}(?:\.[a-z]|:\d))"
)
# Addresses that are themselves the credential, up to their secret part.
_HOOKS = {
    "hooks.slack.com/": r"(?:services|workflows|triggers)/",
    "discord.com/api/webhooks/": r"\d{1,24}/",
    "discordapp.com/api/webhooks/": r"\d{1,24}/",
    "/bot/v2/hook/": "",
    ".office.com/webhook": r"(?:b2)?/(?:[\w@-]{73}/IncomingWebhook/)?",
    "hooks.zapier.com/hooks/catch/": "",
    "maker.ifttt.com/": r"[\w/]{1,80}/key/",
    "api.day.app/": "",
    "hc-ping.com/": "",
    ".alchemy.com/v2/": "",
    ".infura.io/v3/": "",
    ".quiknode.pro/": "",
    ".make.com/": r"(?=\w{32})",
    "/subscribe/": r"(?=\w{24})",
    "rtmp://": r"[\w.:-]{1,80}/\w{1,20}/",
    "/deploy_hooks/": "",
    "/build_hooks/": "",
    **dict.fromkeys(
        ["/reset-password/", "/password/reset/", "/invite/", "/token/"], r"(?=[\w-]{20})"
    ),
    "/webhook/": r"(?=[\w-]{20})",
    "/hooks/": r"(?=[A-Za-z0-9]{24})",
}


def _is_password(value: str) -> bool:
    is_label = value.lower() in ("pass", "passwd", "pwd", "secret", "token", "x-oauth-basic")
    return not is_label and is_secret(value, Promise.PASSWORD, literal=True, name="password")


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
        rf"(?<![\w./-])(?>{MARGIN})(?!mailto|sip)[\w.-]++:((?:(?!=[\w.-]+:){BARE})+)$"
    ).search(before)
    if login and "//" not in login[1] and _is_password(login[1]):
        yield Finding(match.start() - len(login[1]), match.start(), Kind.PASSWORD)


def _read_cookies(match: re.Match[str]) -> Iterator[Finding]:
    pair = compiled(rf"([\w.%$-]{{1,80}})=([^\s;{QUOTES}]{{0,4096}}+)(; ?)?")
    position = match.end()
    while cookie := pair.match(match.string, position):
        name, value = cookie[1], cookie[2]
        is_login = promise_of(name) or "sess" in name.lower()
        promise = Promise.LIKELY if is_login else Promise.FAINT
        if value.isascii() and is_secret(value, promise, literal=False):
            yield Finding(*cookie.span(2), Kind.SECRET)
        if not cookie[3] or match.re.search(match.string, cookie.start(), cookie.end()):
            return  # the end, or a list that is read in its own turn
        position = cookie.end()


def _is_login(encoded: str) -> bool:
    try:
        decoded = base64.b64decode(encoded + "==").decode()
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()


def _is_token(value: str) -> bool:
    return shapes.is_random(value, 12) and not shapes.is_stand_in(value)


RULES = [
    # People do not escape their passwords, so one runs to the last @ that a host follows.
    Rule(
        ["://"],
        rf"://(?=[^\s@]{{1,600}}+@)(?P<user>[\w.%+=$@{{}}~-]{{0,200}}?)"
        rf"(?::(?P<password>(?:(?!://){BARE}){{1,400}}?))?@{_HOST}",
        _read_userinfo,
    ),
    # The same with no scheme, as Go's drivers and some proxies take it.
    Rule(
        ["@"],
        r"@(?:(?:tcp|unix)\(|(?!sha\d)(?:[a-z][\w.-]{1,80}+|[\d.]{7,15}+):\d{2,5}\b)",
        _read_bare_userinfo,
    ),
    # A proxy's share link is its settings in base64, the password among them.
    Rule(
        ["ss://", "ssr://"],
        r"(?:(?<=\bvme)ss|\bssr?)://([\w+/-]{20,2000}+={0,2})(?![.:]\w)",
        hides(Kind.SECRET, _is_token),
    ),
    Rule(["response="], r"response=.([0-9a-f]{32,64})\b", hides(Kind.SECRET)),
    Rule(
        ["cookie"],
        rf"(?i:cookies?){QUOTE}? ?[:=,： ] ?{QUOTE}?(?=[\w.%$-]{{1,80}}=)",
        _read_cookies,
    ),
    Rule([" -b "], rf" -b {QUOTE}?(?=[\w.%$-]{{1,80}}=)", _read_cookies),
    Rule(
        ["bearer ", "bearer%20"],
        r"(?i:bearer)(?: {1,4}|%20)(?=[\w.~+/|-]{8})",
        lambda match: secret_at(match.string, match.end(), Promise.LIKELY, literal=False),
    ),
    Rule(["basic "], r"(?i:basic) ([A-Za-z0-9+/]{8,400}+={0,2})", hides(Kind.SECRET, _is_login)),
    # Parameters that mean something harmless anywhere but in a query.
    Rule(
        [f"{mark}{name}=" for mark in "?&" for name in ("code", "appid", "ticket", "tk", "k")],
        r".\w{1,6}=([\w.%~/-]{20,2000}+=*+)",
        hides(Kind.SECRET, _is_token),
    ),
    *(
        Rule(
            [anchor],
            rf"{re.escape(anchor)}{path}([\w@/-]{{12,400}}+)",
            hides(Kind.SECRET, _is_token),
        )
        for anchor, path in _HOOKS.items()
    ),
]
