"""Values that look like secrets, with a telling word near them in a syntax that no rule knows.

The other rules start at a name and follow its syntax. These start at the value and look around.
"""

import re
import string
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import TRANSLATED, TRANSLATIONS, Secrecy, secrecy_of
from narrator._redaction.rules.unmarked import EXPLANATIONS
from narrator._redaction.scan import LONG_RUNS, Finding, Rule, compiled, hides, listed, run_start
from narrator._redaction.values import MARGIN, QUOTE, QUOTES, is_secret
from narrator._redaction.view import OPAQUE

_ALNUM = string.ascii_letters + string.digits
_REACH = 120
_NAMES_BACK = 12
_OPENS = rf"(?:\A|[\s{QUOTES}(\[{{,=:>*|]|[^\x00-\x7f])\Z"
_CLOSES = rf"[\s{QUOTES})\]}},;*<|]|[^\x00-\x7f]|\.(?!\w)|\Z"
_NAME = rf"({TRANSLATED}|用户|账号|ユーザー|[A-Za-z][\w./-]*+)({QUOTE}? ?[:=](?![:/]))?"
# Words that lead to a value and leave it to their neighbours to say what it is.
_HOLDER = (
    r"(?i:\b(?:\w{0,9}value|val|default|content|text|string|stdout|return|echo(?: -n)?|printf"
    r"|assert|(?-i:S)))\W{1,8}$"
)
_RECORD_ENDS = rf"[}}{OPAQUE}]|/>|\n *- |(?i:value)\W{{0,2}}[:=]|&&|\n\$ "
# Right before a value, these make it a place, a person or a time.
_OTHER_ROLES = listed("""
    in at on of for from by since user username account host db database table branch tag 用户 账号
    ユーザー
""")
_REMARK = (
    r"[^\w\n]{0,8}(?:#|//|<-|←)[\w' ]{0,30}?"
    r"(?i:(?:private|api|secret|access) ?key|secret|token|私钥|密钥)[ \r]*(?![ \w])"
)
_COLLECTION = rf"""(?x)
    (?i:api.?keys|(?<!_)tokens|(?:api|access|auth)_tokens|secrets|passwords) {QUOTE}?
    (?: [ ]?[:=][ ]?\{{ [^{{}}]* | :\r? (?:\n[ ]+\S.*)* \n[ ]+ | \]\r? (?:\n\w.*)* \n )
    (?<![\w.-]) ([\w.-]+) {QUOTE}? [ ]?[:=][ ]? {QUOTE}? \Z
"""
# A path, an id with a word before it, a PGP key's id, a wallet's address.
_NOT_A_KEY = r"/|[a-z]{2}_|[a-z]{3,}\d*[-/_]|[0-9A-F]{40}$|0x\w{40}$"

_SYMBOLS = "!@#$%^&*"
_PASSWORD_WORDS = [
    word for word, says in TRANSLATIONS.items() if says is Secrecy.PASSWORD and not word.isascii()
]
_SIGN_IN = (
    r"(?i:passw|passphrase|\bpwd?\b|\bpass\b|credential|\bcreds\b|\blog ?in\b|\bsign ?in\b"
    r"|\buser(?:name)?\b|\broot\b(?! cause)|\badmin\b|\bsa\b|\bssh\b|wi-?fi|connect\w*\("
    rf"|[ ][-/][up] |crypt|unlock)|{'|'.join(_PASSWORD_WORDS)}"
    "|账号|帐号|用户名|登录|ログイン|ユーザー|パスは"
)
# An address, a Java object, a version, an issue, a method, a variable, an escape or a product.
_NOT_A_PASSWORD = r"""(?x)
    @[\w-]+\.\w | @(?=\d*[a-f])[0-9a-f]{6,8}$ | @v?\d\d?$ | ^(?:Issue|Bug|Build|PR)\#\d+$
  | [a-z][A-Z][a-z]+[\#$][a-z\d] | \$[A-Z_]{3}[A-Z_\d]*$ | %[0-9A-F]{2}.*%[0-9A-F]{2}
  | ^[a-z]+(?:[A-Z][a-z]+)+[*%^]\d\d?(?:\+|$) | %20 | && | \*\* | ^[a-z]{3,}%[A-Z][a-z]
"""
# What people choose when nothing makes them add a symbol.
_WORD_AND_NUMBER = (
    rf"(?<![\w./$%@#\\-])[A-Za-z][a-z]{{3,12}}(?:[A-Z][a-z]{{2,12}})?_?\d{{2,8}}(?={_CLOSES})"
)


def _lines_before(text: str, position: int, count: int) -> list[str]:
    """The start of this line and the lines above it, without margins and blank lines."""
    lines = text[max(0, position - _REACH * count) : position].split("\n")[-count - 2 :]
    margin = compiled(f"^{MARGIN}(?:(?<=[:>|│]) )?")  # its space is no indentation
    *above, own = (margin.sub("", line)[-_REACH:] for line in lines)
    return [*[line for line in above if line.strip()][1 - count :], own]


def _secrecy(name: str) -> Secrecy:
    if name in TRANSLATIONS:
        return TRANSLATIONS[name]
    secrecy = secrecy_of(name)
    is_setting = name.count(".") > 2 and "/" not in name  # fs.account.key.HOST
    return Secrecy.LIKELY if secrecy is Secrecy.FAINT and is_setting else secrecy


def _announced(lead: str) -> Secrecy:
    """The secrecy of the nearest name that says anything about what follows `lead`."""
    names = compiled(_NAME).findall(lead.rpartition(OPAQUE)[2])[-_NAMES_BACK:]
    if not names or names[-1][0].lower() in _OTHER_ROLES:
        return Secrecy.NONE
    if names[-1][0].endswith((".login", "-mask")):
        return Secrecy.LIKELY
    for index in reversed(range(len(names))):
        name, assigns = names[index]
        # "API key" is one name.
        joined = f"{names[index - 1][0]} {name}" if index and name.lower() == "key" else name
        if "/" not in name and (secrecy := _secrecy(joined)) > Secrecy.FAINT:
            return secrecy
        is_explained = not EXPLANATIONS.isdisjoint(shapes.words(name)[-1:])
        if (is_explained or (assigns and len(name) > 1)) and not shapes.is_random(name, 20):
            break
    return Secrecy.NONE


def _is_in_collection(lines: list[str]) -> bool:
    """Whether the last line ends in the name of an entry, under a name such as `api_keys`."""
    entry = compiled(_COLLECTION).search("\n".join(lines))
    return entry is not None and EXPLANATIONS.isdisjoint(shapes.words(entry[1]))


def _secrecy_around(text: str, start: int, end: int) -> Secrecy:
    *above, lead = _lines_before(text, start, 5)
    if _is_in_collection([*above, lead]):
        return Secrecy.LIKELY
    rest = text[end : end + _REACH].partition("\n")[0]
    if holder := compiled(_HOLDER).search(lead):
        # Any field of the same record may name it, in any order.
        if not compiled("[:=]").search(holder[0]):
            above = above[-1:] if "return" in holder[0] else []
        before = compiled(_RECORD_ENDS).split("\n".join([*above, lead[: holder.start()]]))[-1]
        names = compiled(_NAME).findall(f"{before} {compiled(_RECORD_ENDS).split(rest)[0]}")
        return max((_secrecy(name) for name, _ in names), default=Secrecy.NONE)
    if not compiled(r"[^\W\d]{2}").search(lead) and not compiled(r" +\w").match(rest):
        # On a line of its own, it belongs to the line above, unless that ran a program.
        is_output = above and compiled(r"\b(?:docker|git|\w+sum|uuidgen) ").search(above[-1])
        lead = "" if is_output else " ".join([*above[-1:], lead])
    return Secrecy.LIKELY if compiled(_REMARK).match(rest) else _announced(lead)


def _read_random(match: re.Match[str]) -> Iterator[Finding]:
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _ALNUM + "_+/-", 100)
    start = end - len(text[start:end].lstrip("+-"))
    value = text[start:end]
    if (
        compiled(_OPENS).search(text[max(0, start - 1) : start].strip("+-"))
        and compiled(_CLOSES).match(text, end)
        and not compiled(_NOT_A_KEY).match(value)
        and compiled(_ANY_CUE).search(text, max(0, start - 2 * _REACH), end + _REACH)
        and _secrecy_around(text, start, end) > Secrecy.FAINT
        and is_secret(value, Secrecy.FAINT, literal=False)
    ):
        yield Finding(start, end, Kind.SECRET)


def _read_word_and_number(label: re.Match[str]) -> Iterator[Finding]:
    text = label.string
    near = max(0, label.start() - 48), label.end() + _REACH
    for word in compiled(_WORD_AND_NUMBER).finditer(text, *near):
        start, end = word.span()
        if end < near[1] and _is_chosen(word[0]) and not start <= label.start() < end:
            gap = text[label.end() : start]
            is_far = len(gap.split()) > 5 and "\n" not in gap
            if not is_far and _secrecy_around(text, start, end) is Secrecy.PASSWORD:
                yield Finding(start, end, Kind.PASSWORD)
                return


def _is_chosen(word: str) -> bool:
    return len(word) > 6 and is_secret(word, Secrecy.PASSWORD, literal=True)


def _read_dressed_up(match: re.Match[str]) -> Iterator[Finding]:
    """Capitals, small letters, digits and a symbol in one word are what a password policy asks."""
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _ALNUM + _SYMBOLS + "_+", 32)
    word = text[start:end].lstrip("*+").removesuffix("**")
    start = text.index(word, start)
    if not compiled(r"(?=.*[A-Z])(?=.*[a-z]{2})(?=.*\d)[A-Za-z\d].{6,31}$").match(word):
        return
    if compiled(_NOT_A_PASSWORD).search(word) or text[start - 1 : start] in (".", "\\", "?"):
        return
    if text[start - 1 : start] == "/" and compiled(r"#\d+$").search(word):
        return  # an issue of a repository
    around = "\n".join([*_lines_before(text, start, 3), text[end : end + 40].partition("\n")[0]])
    is_told = compiled(_SIGN_IN).search(around) or _secrecy_around(text, start, end) > Secrecy.FAINT
    if is_told and is_secret(word, Secrecy.PASSWORD, literal=False):
        yield Finding(start, start + len(word), Kind.PASSWORD)


# Most long runs are hashes with no such word in sight, and need no closer look.
_ANY_CUE = r"(?i:key|token|secret|pass|pwd|auth|cred|login|mask)|[^\x00-\x7f]"

RULES = [
    Rule(
        "random-near-cue",
        LONG_RUNS,
        r"(?=[A-Za-z_+/-]{0,40}+\d)[\w+/-]{20,200}+={0,2}",
        _read_random,
    ),
    Rule(
        "word-and-number-near-cue",
        ["passw", "passph", "pwd", "pass ", "pass=", *_PASSWORD_WORDS],
        rf"(?i:passw|passph|pwd|(?-i:(?<=[a-z])Pass|PASS) |\bpass=)|{'|'.join(_PASSWORD_WORDS)}",
        _read_word_and_number,
    ),
    Rule(
        "word-and-number-after-account",
        ["root ", "admin ", "setuser ", "isakmp "],
        r"\b(?:root|admin|SETUSER \w{1,32} on|isakmp key) >?"
        rf"((?=[A-Z][a-z]{{1,12}}[A-Z]){_WORD_AND_NUMBER})",
        hides(Kind.PASSWORD, _is_chosen),
    ),
    Rule(
        "dressed-up-word",
        [f"{char}{symbol}" for char in string.ascii_lowercase + "0" for symbol in _SYMBOLS],
        rf"(?:(?=[\w{_SYMBOLS}+]{{3}})|(?<=[\w{_SYMBOLS}+]{{5}}))"  # `91%` is too short
        rf"(?!.&[a-z]{{2,6}};|.[*&]{{2}}|.\*(?!\w))[\w{_SYMBOLS}+]{{2,32}}+(?={_CLOSES})"
        r"|\d\*(?![\w*])",
        _read_dressed_up,
    ),
]
