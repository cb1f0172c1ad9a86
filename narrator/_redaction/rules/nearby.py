"""Values that look like secrets, with a telling word near them in a syntax that no rule knows.

The other rules start at a name and follow its syntax. These start at the value and look around.
"""

import re
import string
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Promise, promise_of
from narrator._redaction.rules.unmarked import EXPLANATIONS
from narrator._redaction.scan import LONG_RUNS, Finding, Rule, compiled, listed, run_start
from narrator._redaction.values import MARGIN, QUOTES, is_secret
from narrator._redaction.view import OPAQUE

_ALNUM = string.ascii_letters + string.digits
_REACH = 120
_NAMES_BACK = 6
# Fields that hold the value of whatever was named before them.
_HOLDERS = listed("value val default content text string data body stdout result output const")
_CUES = listed("login mask")
_OPENS = rf"(?:\A|[\s{QUOTES}(\[{{,=:>*|]|[^\x00-\x7f])\Z"
_CLOSES = rf"[\s{QUOTES})\]}},;*<|]|[^\x00-\x7f]|\.(?!\w)|\Z"
_REMARK = (
    r"[^\w\n]{0,8}(?:#|//|<-|←)[\w' ]{0,30}?"
    r"(?i:(?:private|api|secret|access) ?key|secret|token|私钥|密钥)[ \r]*(?![ \w])"
)

_SYMBOLS = "!@#$%^&*"
_SIGN_IN = (
    r"(?i:passw|passphrase|\bpwd?\b|\bpass\b|credential|\bcreds\b|\blog ?in\b|\bsign ?in\b"
    r"|\buser(?:name)?\b|\broot\b|\badmin\b|\bsa\b|\bssh\b|wi-?fi|connect\w*\(| [-/][up] )"
    r"|密码|密碼|口令|账号|帐号|用户名|登录|パスワード|ログイン|ユーザー"
)
# An address, a Java object, a version, an issue, a method, a variable, an escape or a product.
_NOT_A_PASSWORD = r"""(?x)
    @[\w-]+\.\w | @(?=\d*[a-f])[0-9a-f]{6,8}$ | ^[a-z-]+@v?\d\d?$ | ^(?:Issue|Bug|Build|PR)\#\d+$
  | [a-z][A-Z][a-z]+[\#$][a-z\d] | \$[A-Z_]{3}[A-Z_\d]*$ | %[0-9A-F]{2}.*%[0-9A-F]{2}
  | %20 | && | \*\* | ^[a-z]{3,}%[A-Z][a-z]
"""


def _lines_before(text: str, position: int, count: int) -> list[str]:
    """The start of this line and the lines above it, without margins and blank lines."""
    lines = text[max(0, position - _REACH * count) : position].split("\n")[-count - 2 :]
    *above, own = (compiled(f"^{MARGIN}").sub("", line)[-_REACH:] for line in lines)
    return [*[line for line in above if line.strip()][1 - count :], own]


def _is_announced(lead: str) -> bool:
    """Whether the nearest name that says anything about what follows says that it is secret."""
    names = compiled(rf"([A-Za-z][\w./-]*+(?::value)?)([{QUOTES}]? ?[:=](?![:/]))?").findall(lead)
    for name, assigns in reversed(names[-_NAMES_BACK:]):
        if shapes.is_random(name, 20):
            continue  # an earlier part of the same list
        last = shapes.words(name)[-1]
        promise = promise_of(name) if "/" not in name else Promise.NONE
        if promise > Promise.FAINT or (promise and name.count(".") > 2):  # fs.account.key.HOST
            return True
        if last in _CUES:
            return name == names[-1][0] and not name.isalpha()
        if last in EXPLANATIONS or (assigns and last not in _HOLDERS):
            return False
    return False


def _read_random(match: re.Match[str]) -> Iterator[Finding]:
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _ALNUM + "_+/-", 100)
    start = end - len(text[start:end].lstrip("+-"))
    value = text[start:end]
    if not compiled(_OPENS).search(text[max(0, start - 1) : start].strip("+-")):
        return
    # With a word or a path before it, it is an id; forty digits in capitals name a PGP key.
    if not compiled(_CLOSES).match(text, end) or compiled(
        r"/|[a-z]{2}_|[a-z]{3,}\d*[-/_]|[0-9A-F]{40}$"
    ).match(value):
        return
    *above, lead = _lines_before(text, start, 2)
    stands_alone = not compiled(r"[^\W\d]{2}").search(compiled("|".join(_HOLDERS)).sub("", lead))
    if stands_alone and not compiled(r" +\w").match(text, end):
        lead = " ".join([*above, lead])
    is_told = _is_announced(lead.rpartition(OPAQUE)[2]) or compiled(_REMARK).match(text, end)
    if is_told and is_secret(value, Promise.FAINT, literal=False):
        yield Finding(start, end, Kind.SECRET)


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
    around = "\n".join([*_lines_before(text, start, 3), text[end : end + 40].partition("\n")[0]])
    if compiled(_SIGN_IN).search(around) and is_secret(word, Promise.PASSWORD, literal=False):
        yield Finding(start, start + len(word), Kind.PASSWORD)


RULES = [
    Rule(LONG_RUNS, r"(?=[A-Za-z_+/-]{0,40}+\d)[\w+/-]{20,200}+={0,2}", _read_random),
    Rule(
        [f"{char}{symbol}" for char in string.ascii_lowercase + "0" for symbol in _SYMBOLS],
        rf"[\w{_SYMBOLS}+]{{2,32}}+(?={_CLOSES})",
        _read_dressed_up,
    ),
]
