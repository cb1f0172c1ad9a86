"""Secrets that a sentence announces, in English, Chinese or Japanese, or that a command prints."""

import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import TRANSLATED, TRANSLATIONS, Secrecy
from narrator._redaction.scan import Finding, Rule, compiled, hides, line_before, listed
from narrator._redaction.values import (
    BARE,
    LINE_END,
    MARGIN,
    NEXT_LINE,
    QUOTE,
    QUOTES,
    Value,
    finding,
    is_secret,
    trimmed,
    value_at,
)
from narrator._redaction.view import OPAQUE

_LOGINS = ["login", "log in", "sign in", "account", "账号", "帐号", "账户", "用户名", "アカウント"]
_POINTS_BACK = listed("作为 这个 当作 就是 是我的 是新的 をパス がパス という")
_STATES = ("is ", "to ", "for ", *'"\x11\x12')
_CODES = [
    *listed("pin otp 验证码 驗證碼 認証コード 確認コード"),
    *(f"{kind} code" for kind in ("verification", "one-time", "2fa", "security")),
]

_REACH = 72  # characters after the label within which its value must start
_SENTENCE_END = rf"[\r\n。！？；{OPAQUE}]|[.;!?] "
_OPENERS = f"{QUOTES}“‘「『【*"
# The words that hand over a value: "is", "changed to", a colon.
_HANDS_OVER = (
    r"(?:\b(?:is|was|are|to|now|be|as|use|try|ist|es|est)|'s| é| è"
    r"|[:：=是为為成了用はをがて는은（→】…›]|\.{3}|^ \||->|^ \d)"
    rf"[ {_OPENERS}]{{0,4}}$"
)
# What else a random string near the word "token" tends to be.
_OTHER_THINGS = (
    r"(?i:commit|hash|sha\d*|digest|fingerprint|\bid|_id|uuid|request|trace|version|public|file"
    r"|branch|recv-keys?|哈希|指纹)\W{0,4}(?:is )?$|\w=$"
)
# A URL, an assignment, a mailbox, a flag, or the id of a PGP key.
_NOT_A_VALUE = (
    r"//|[\w.-]+=[^=]|[\w.+-]+@[\w-]+\.[a-z]{2}|--?[a-z]+(?:[-=]|$)|[0-9A-F]{40}$|0x\w{40}$"
)
_AND_ANOTHER = rf"{QUOTE}? ?(?:(?<= )(?:and|or|to) |[和或与、と]|から|改[成为]) ?"
# A long word that ends its sentence, and does not end as adjectives, adverbs and participles do.
_LAST_NOUN = (
    r"(?![a-z]{0,20}(?:ed|en|ing|[bp]le|al|ive|ous|[ea]nt|y|ic|[ecx]t|id|ss|ful|[aeu]re|[ae]te|wn|ar"
    r"|ion|que|side|safe|rd|ngth|pt|ort|ong|eak|ll)\b)[a-z]{8,24}(?:[.,!](?!\w)|[\r\n\"\x11-\x13]|\Z)"
)
_LABEL_TO_VALUE = (
    r"(?:[(（](?![!-~]{6})[^()（）\n]{1,12}[)）])?[*\"'\x11-\x13]{0,2} ?"
    r"(?:(?:[就还都也]?是|[设改置换重]{1,2}[为為成]了?|[为為はを는은]|として)[:：、]?"
    r"|[:：=|】])?"
    r"(?:\*\*)?[ \t]{0,8}"
)


def secrets_after(text: str, start: int, end: int, secrecy: Secrecy) -> Iterator[Finding]:
    """The first thing in the rest of the sentence that looks like what the label promised."""
    stop = compiled(_SENTENCE_END).search(text, end, end + _REACH)
    limit = stop.start() if stop else min(len(text), end + _REACH)
    word = compiled(
        rf"(?:(?<!{BARE})[*(]{{0,2}}+|(?<=:))(?={BARE}{{6}})"
        rf"({BARE}{{0,40}}?(?:[\d@!#]|\w[$%^&*]\w)|[\w+/-]{{16}})"
    )
    for found in word.finditer(text, end, limit + 48):
        if found.start(1) < limit and (secret := _candidate(text, end, found.start(1), secrecy)):
            yield secret
            joint = compiled(_AND_ANOTHER).match(text, secret.end)
            if joint and (other := _candidate(text, joint.end(), joint.end(), secrecy)):
                yield other
            return
    if stop and stop[0] in "\r\n" and _leads_below(text, start, end, limit):
        yield from _line_below(text, limit, secrecy)


def _leads_below(text: str, start: int, end: int, line_end: int) -> bool:
    """Whether the line ends in a colon, or is a command that may print the secret."""
    if text[end:line_end].rstrip().endswith((":", "：")):
        return True
    before = line_before(text, start, 200)
    is_command = compiled(r"(?:^|[\s:>+\"\x11-\x13-])[$%❯] |\b(?:echo|printenv|cat) \S*$")
    return is_command.search(before) is not None and "docker run" not in before


def _line_below(text: str, line_end: int, secrecy: Secrecy) -> Iterator[Finding]:
    below = compiled(rf"(?:{NEXT_LINE}(?:```\w{{0,12}})?){{1,3}}").match(text, line_end)
    value = value_at(text, below.end()) if below else None
    if value and compiled(rf"{QUOTE}?(?:{LINE_END})").match(text, value.end):
        needed = secrecy if secrecy is Secrecy.PASSWORD else Secrecy.FAINT
        if "=" not in value.text.rstrip("=") and is_secret(value.text, needed, literal=False):
            yield finding(text, value, secrecy)


def _candidate(text: str, label_end: int, position: int, secrecy: Secrecy) -> Finding | None:
    value, gap = value_at(text, position), text[label_end:position]
    if not value or compiled(_OTHER_THINGS).search(gap):
        return None
    word = trimmed(value.text.rstrip("*?")) if gap.endswith("*") else value.text
    if compiled(_NOT_A_VALUE).match(word) or (gap.isspace() and shapes.is_resource_name(word)):
        return None
    handed_over = not gap.strip(f" {_OPENERS}") or bool(compiled(_HANDS_OVER).search(gap))
    handed_over |= gap.endswith(" from ") and text.startswith(" to ", value.end)
    if secrecy is Secrecy.PASSWORD or (handed_over and secrecy is Secrecy.SECRET):
        if account := compiled(r"[a-z][a-z_.-]{1,20}[/:](?=[^/]+$)").match(word):
            position, word = position + account.end(), word[account.end() :]
        is_likely = _is_password_in_sentence(word, handed_over or gap.endswith("/ "))
    else:
        # A commit or a request is mentioned in the same breath as a token often enough.
        is_id = compiled(r"[0-9a-f-]{36}|[0-9a-f]{40}").match(word)
        is_likely = (handed_over or not is_id) and is_secret(word, Secrecy.FAINT, literal=False)
    return finding(text, Value(position, word, False), secrecy) if is_likely else None


def _is_password_in_sentence(word: str, handed_over: bool) -> bool:
    if compiled(r"[a-z]+(?:[_/-][a-z]+)+\d?$|.*[({\[]$").match(word):
        return False
    is_strong = all(compiled(c).search(word) for c in ("[A-Z]", "[a-z]", r"\d", "[!@#$%^&*]"))
    stands_out = handed_over or is_strong or shapes.is_random(word, 12)
    return stands_out and is_secret(word, Secrecy.PASSWORD, literal=False)


def _read_label(match: re.Match[str]) -> Iterator[Finding]:
    text, secrecy = match.string, TRANSLATIONS[match[1]]
    value = value_at(text, match.end())
    if (value and secrecy is Secrecy.PASSWORD and _is_spelt_out(match, value)) or (
        value and match[0].endswith("=") and is_secret(value.text, secrecy, literal=False)
    ):
        yield finding(text, value, secrecy)
    else:
        yield from secrets_after(text, match.start(), match.end(1), secrecy)


def _is_spelt_out(label: re.Match[str], value: Value) -> bool:
    """In a Chinese sentence, a run of Latin letters or digits stands out as a quoted one does."""
    word = value.text
    if len(word) < 4 or not is_secret(word, Secrecy.PASSWORD, literal=True):
        return False
    if value.quoted:
        return True
    is_linked = bool(label[0][len(label[1]) :].strip())
    if (
        label[1][-1] < "\u3000"
        and word.isalpha()
        and label.string[value.end : value.end + 1] == " "
    ):
        return False  # in a language that is written in letters, it is the sentence's next word
    if label[1].isascii() and not is_linked:
        return False
    is_measure = compiled(r" ?(?:[位个字次秒分天文桁]|加密|哈希|格式|类型|[A-Za-z])")
    is_plain = word.isalnum() and (word.islower() or word.isdigit())
    stands_alone = is_linked or len(word) > (5 if word.isdigit() else 7)
    return is_plain and stands_alone and not is_measure.match(label.string, value.end)


def _read_label_after(match: re.Match[str]) -> Iterator[Finding]:
    before = line_before(match.string, match.start(), 200)
    last_word = rf"(?<!{BARE})(?:(?=[\w-]{{36}})|(?>{MARGIN}))({BARE}{{6,}}+)[{QUOTES}”」 ]{{0,2}}$"
    word = compiled(last_word).search(before)
    secrecy = Secrecy.PASSWORD if match["password"] else Secrecy.FAINT
    if word and is_secret(word[1], secrecy, literal=False):
        origin = match.start() - len(before)
        yield Finding(origin + word.start(1), origin + word.end(1), secrecy.kind)


def _read_stated(match: re.Match[str]) -> Iterator[Finding]:
    """After "the password is", anything but a word such as "wrong" or "stored"."""
    value = value_at(match.string, match.end())
    if not value or len(value.text) < 4:
        return
    if groups := compiled(r"[a-z\d]{4}(?: [a-z\d]{4}){3}\b").match(match.string, value.start):
        value = value if shapes.is_wordy(groups[0]) else value._replace(text=groups[0])
    is_measure = compiled(r"[ -](?:char|digit|byte|bit|day)").match(match.string, value.end)
    is_no_word = (
        value.text.replace(" ", "").isalnum() and not shapes.is_wordy(value.text) and not is_measure
    )
    is_no_word = is_no_word and not compiled(r"[a-z]+(?:ed|ing)$").match(value.text)
    is_quoted = value.quoted and match.string[value.start - 1] != "`"
    is_noun = compiled(_LAST_NOUN).match(match.string, value.start) and " is " in match[0]
    if (is_quoted or is_no_word or is_noun) and is_secret(
        value.text, Secrecy.PASSWORD, literal=True
    ):
        yield finding(match.string, value, Secrecy.PASSWORD)


def _read_login(match: re.Match[str]) -> Iterator[Finding]:
    value = value_at(match.string, match.end())
    is_pair = " " in match[1] or match[0].lower().startswith("cred")
    if value and value.text.startswith(("credential-", "pass@host", "password@host")):
        return  # the name of a package or a branch, or the form of an address
    if value and "/" not in value.text and _is_password_in_sentence(value.text, is_pair):
        yield finding(match.string, value, Secrecy.PASSWORD)


RULES = [
    Rule(
        "translated-label",
        list(TRANSLATIONS),
        f"({TRANSLATED}){_LABEL_TO_VALUE}",
        _read_label,
    ),
    # "Use X as the password."
    Rule(
        "label-after-value",
        [" as the ", " as my ", " as your ", " as pass", " is the ", " is my ", *_POINTS_BACK],
        r"(?: (?:as|is) (?:the |my |your )?(?:[A-Za-z]{2,10} ){0,2}?"
        rf"|(?={'|'.join(_POINTS_BACK)})[^\n，。、]{{1,9}}?)"
        r"(?:(?P<password>password|passphrase|密码|口令|パスワード)|key|token|secret|密钥|令牌)",
        _read_label_after,
    ),
    Rule(
        "stated-password",
        [f"pass{kind} {link}" for kind in ("word", "phrase", "code") for link in _STATES],
        r"(?i:pass\w{4,6}) (?:(?:for (?:[\w-]{1,20} ){1,4})?is |to (?![a-z])|(?=[\"\x11-\x13]\w))",
        _read_stated,
    ),
    # "Log in with bob / X."
    Rule(
        "login-pair",
        [*_LOGINS, "credential", "creds"],
        rf"(?i:{'|'.join(_LOGINS)}|credential|creds)"
        r"\w{0,12}+(?:[^\w/\n][^\n/]{0,40}?)??(?<![\w./-])[\w.@-]{2,40}+( / |/|:(?=[A-Za-z]))",
        _read_login,
    ),
    Rule(
        "one-time-code",
        [*_CODES[2:], *(f"{code}{after}" for code in _CODES[:2] for after in ' :=：码"\x11')],
        rf"(?<![A-Za-z])(?i:{'|'.join(_CODES)})(?: ?(?i:code)|码)?{QUOTE}? ?(?:is:?|[:=：是为は])"
        rf" ?{QUOTE}?(\d{{4,8}})\b(?!\.\d)",
        hides(Kind.PASSWORD),
    ),
    Rule(
        "generated-secret",
        ["openssl rand", "token_hex(", "token_urlsafe(", "randomBytes(", "wg genkey", "pwgen "],
        r"[^\n]{6,160}+",
        lambda match: _line_below(match.string, match.end(), Secrecy.LIKELY),
    ),
]
