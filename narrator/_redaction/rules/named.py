"""A secret-like name beside a value, in the syntax of any configuration file or language."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import KEY_QUALIFIERS, MISSPELT, Secrecy, mentions_secret, secrecy_of
from narrator._redaction.rules import links
from narrator._redaction.rules.links import BREAK, LITERAL
from narrator._redaction.rules.prose import secrets_after
from narrator._redaction.scan import Finding, Rule, compiled, line_before, listed, run_start
from narrator._redaction.values import (
    LINE_END,
    MARGIN,
    NEXT_LINE,
    QUOTE,
    QUOTES,
    Value,
    finding,
    is_secret,
    value_at,
)

_NAME_CHARS = string.ascii_letters + string.digits + "_-."
_SCHEME = (
    r"(?i:bearer|basic|token|bot|digest|negotiate|ntlm|ssws|oauth|api-?key|key|splunk|appcode"
    r"|[\w-]{2,12}-hmac-[\w-]{2,12}) "
)
# A conversion or a constructor around a literal: `[]byte("v")`, `String::from("v")`.
_WRAPPER = rf"(?:new |await )?(?:[\w.:\[\]!]{{1,40}}\( ?){{1,2}}{LITERAL}"
# Words after which `name value` is a setting.
_SETTERS = (
    r"(?i:\b(?:env|arg|setx?|setenv|setq|define|config|with|encrypted|login(?: \S+)?|\w+_header)"
    r"| -[gxU]+) +$"
)
_SENTENCE = [f"{letter} " for letter in string.ascii_letters]
_FLAG = r"--[A-Za-z][\w.-]*$|-[A-Za-z][a-z]+$"


class _Pair(NamedTuple):
    """A name, and the link that leads from it to a value."""

    name: str
    start: int
    secrecy: Secrecy
    link: re.Match[str]


def _read(match: re.Match[str]) -> Iterator[Finding]:
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _NAME_CHARS, 64)
    if text[start] == "-" != text[start + 1] and text[start - 1 : start] in ("", "\n"):
        start += 1  # a diff's mark, and no flag
    name = text[start:end]
    secrecy = secrecy_of(name)
    in_sentence = text[start - 1 : start] == " " and text[start - 2 : start - 1].isalpha()
    is_verb = name == "pass" and text.endswith(("s ", "all ", "now ", "still "), 0, start)
    if in_sentence and not is_verb and Secrecy.NONE < secrecy <= Secrecy.LIKELY:
        # A "cache key" and a "page token" are not secrets, and an "access token" is.
        secrecy = secrecy_of(text[run_start(text, start - 1, string.ascii_letters, 16) : end])
    if not secrecy or compiled(r"\d{12}:").fullmatch(text, max(0, start - 13), start):
        return  # after an account's number, `secret:` is a part of an ARN
    if text.startswith((" truncated", " omitted"), end):
        return  # a host's note on what it cut: `…812 tokens truncated…`
    link = compiled(links.LINK).match(text, end)
    if link and (found := list(_linked(_Pair(name, start, secrecy, link)))):
        yield from found
    elif text.startswith("==", end):
        return
    elif not link or link.lastgroup in ("spaced", "cell") or link[0].strip() in (":", "："):
        is_field = link and link.lastgroup == "assigned" and text[start - 1 : start].isascii()
        if secrecy is Secrecy.FAINT and compiled(r"(?i:sessions?$)").search(name):
            return  # in a sentence, what follows is its id
        if secrecy > Secrecy.FAINT or in_sentence or not is_field:
            found = list(secrets_after(text, start, end, secrecy))
            # With an object between it and the value, `pass` is a verb.
            yield from (f for f in found if name != "pass" or f.start < end + 8)


def _linked(pair: _Pair) -> Iterator[Finding]:
    text, secrecy = pair.link.string, pair.secrecy
    for value in _values(pair.link):
        if scheme := compiled(_SCHEME).match(text, value.start):
            inner = value_at(text, scheme.end())
            is_token = inner and "=" not in inner.text.rstrip("=")
            if inner and is_token and is_secret(inner.text, Secrecy.LIKELY, literal=False):
                yield finding(text, inner, Secrecy.LIKELY)
            continue
        value = _whole(pair, value)
        if len(value.text) < 3 or _is_something_else(pair, value.text):
            continue
        if _is_generated_constant(pair, value):
            yield finding(text, value, secrecy)
            continue
        if _is_plainly_a_setting(pair, value):
            secrecy = Secrecy.PASSWORD if "pass" in pair.name.lower() else Secrecy.SECRET
        literal = secrecy >= Secrecy.SECRET and _is_literal(pair, value)
        if pair.link.lastgroup == "spaced" and not literal and not _is_setting(pair, value):
            continue
        if is_secret(value.text, secrecy, literal=literal, name=pair.name):
            yield finding(text, value, secrecy)


def _values(link: re.Match[str]) -> Iterator[Value]:
    text, position = link.string, link.end()
    if link.lastgroup == "element":
        content = compiled(r"[^<\r\n]*").match(text, position)
        if content and content[0].strip():
            yield Value(position, content[0].removesuffix("]]>").rstrip(), True)
    elif link.lastgroup == "assigned":
        yield from _assigned(text, position)
    elif value := value_at(text, position):
        yield value


def _assigned(text: str, position: int) -> Iterator[Value]:
    """The value after `=` or `:`, which may be wrapped, be on the next line or be a list."""
    if tag := compiled(r"(?:&[\w-]{1,40}|!!str) ").match(text, position):
        position = tag.end()  # YAML's anchors and tags
    if wrapper := compiled(_WRAPPER).match(text, position):
        value = value_at(text, wrapper.end())
        # A short argument, or one that names a secret, says where to look or how to decode.
        is_data = value and len(value.text) > 7 and not mentions_secret(value.text)
        if value and is_data and shapes.is_password_like(value.text):
            yield value
        return
    opening = compiled(rf"[\[(]{BREAK}(?={QUOTE})|(?:[|>][+-]?|\\)?{NEXT_LINE}(?:- )?")
    if step := opening.match(text, position):
        yield from _items(text, step)
    elif value := value_at(text, position):
        yield value
        # A change, as Terraform shows it.
        arrow = compiled(rf"{QUOTE}? -> ").match(text, value.end)
        if arrow and (new := value_at(text, arrow.end())):
            yield new


def _items(text: str, opening: re.Match[str]) -> Iterator[Value]:
    following = compiled(rf"{QUOTE}?(?:[,+]?{BREAK}(?={QUOTE})|{NEXT_LINE}- )")
    step: re.Match[str] | None = opening
    for _ in range(100):
        value = step and value_at(text, step.end())
        if not value or not compiled(rf"{QUOTE}?(?:[,;\])]|{LINE_END})").match(text, value.end):
            return
        # On the next line there may as well be the next setting.
        if not shapes.is_password_like(value.text) or compiled(r"[\w.-]+=[^=]").match(value.text):
            return
        yield value
        step = following.match(text, value.end)


def _whole(pair: _Pair, value: Value) -> Value:
    """Of `${NAME:-default}`, the default; of a passphrase in YAML, all its words."""
    if default := compiled(r"\$\{[\w.-]+:[-=]?([^${}?][^{}]*)\}").fullmatch(value.text):
        return Value(value.start + default.start(1), default[1], True)
    if pair.secrecy is Secrecy.PASSWORD and not value.quoted:
        phrase = compiled(rf"(?:[a-z]{{3,12}} ){{3,23}}[a-z]{{3,12}}(?={LINE_END})")
        words = phrase.match(pair.link.string, value.start)
        if words and pair.link.lastgroup == "assigned" and shapes.is_passphrase(words[0]):
            return Value(value.start, words[0], True)
    return value


def _is_generated_constant(pair: _Pair, value: Value) -> bool:
    """Frameworks draw their keys and salts from all of ASCII, spaces and brackets included."""
    if not (value.quoted and pair.name.endswith(("_KEY", "_SALT")) and len(set(value.text)) > 24):
        return False
    is_mixed = all(compiled(c).search(value.text) for c in ("[A-Z]", r"\d", "[|~^#!@]"))
    return is_mixed and value.text.count(" ") < 5 and not shapes.is_wordy(value.text)


def _is_plainly_a_setting(pair: _Pair, value: Value) -> bool:
    """Whether a name that mostly means something else is here given words for a secret."""
    if pair.secrecy is not Secrecy.LIKELY or pair.link.lastgroup != "assigned":
        return False
    word = value.text
    if shapes.is_programmers_word(word) or mentions_secret(word):
        return False
    if pair.name.lower() == "pass":  # and not a test's result, or a compiler's pass
        is_field = not line_before(pair.link.string, pair.start, 80).endswith(tuple(_SENTENCE))
        return pair.name != "PASS" and is_field and len(word) > 6 and word.isalnum()
    is_phrase = compiled(r"[a-z]{3,}(?:-[a-z]{3,}){2,}").fullmatch(word)
    return bool(is_phrase) and pair.name.lower().endswith("_token")


def _is_something_else(pair: _Pair, value: str) -> bool:
    if "cookie" in pair.name.lower():
        return "=" in value.rstrip("=")  # a list of cookies has a rule of its own
    if compiled(r"(?:id|type|src|source)=").match(value):
        return True  # options that say where the secret is
    if compiled(r"(?i:(?:signing|gpg|pgp)[_-]?keys?$)").search(pair.name):
        return compiled(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})$").match(value) is not None
    if value == "8a477f597d28d172789f06886806bc55":
        return True  # every CACHEDIR.TAG starts with this signature
    if pair.name == "PASS":
        return pair.link.lastgroup == "spaced" or value.lower().startswith("test")
    if pair.link.lastgroup == "argument" and "," in pair.link[0]:
        is_key = "(" in pair.link.string[max(0, pair.start - 3) : pair.start] or pair.name.isupper()
        is_name = shapes.is_wordy(value) or compiled(r"[a-z]{4}_[a-z]{2}|^[a-z]+\d\d?$").search(
            value
        )
        if is_name and not is_key and not compiled(_FLAG).match(pair.name):
            return True  # the next name in a list
    in_query = pair.link.string[pair.start - 1 : pair.start] in ("?", "&")
    is_faint = pair.secrecy is Secrecy.FAINT and not (in_query or pair.name.isupper())
    return is_faint and _is_an_address(pair, value)


def _is_an_address(pair: _Pair, value: str) -> bool:
    if compiled("(?i:sessions?$)").search(pair.name):  # as a cookie has it, or else it is an id
        is_id = compiled(r"[0-9a-f-]{16,40}$|[a-z]+[-_]|\d{4}-").match(value)
        return pair.link.lastgroup == "spaced" or (bool(is_id) and pair.link[0] != "=")
    # A mere `key` or `session` with a UUID or a path is the address of something.
    if compiled(r"(?:v\d+-)?[a-z]{4,}[-/:]").match(value):
        return True
    is_uuid = compiled(r"[0-9a-f]{8}-[0-9a-f]{4}-").match(value)
    is_assigned = pair.name == "key" and pair.link[0] == " = "
    return bool(is_uuid) and len(shapes.words(pair.name)) == 1 and not is_assigned


def _is_literal(pair: _Pair, value: Value) -> bool:
    """Whether the syntax says that this is data, and no variable, type or word of a sentence."""
    text, name, syntax = pair.link.string, pair.name, pair.link.lastgroup
    if syntax == "argument" and "." in pair.link[0]:
        return not mentions_secret(value.text)
    if syntax in ("argument", "compared"):
        is_setter = name.isupper() or name.rpartition(".")[2].startswith(("set", "with"))
        is_call = "(" in text[max(0, pair.start - 2) : pair.start] + pair.link[0]
        return is_setter and (is_call or syntax == "compared") and not mentions_secret(value.text)
    if syntax in ("cell", "part"):
        return syntax == "part"
    if syntax == "spaced":
        if value.text.startswith("-") or mentions_secret(value.text) or len(pair.link[0]) > 1:
            return False
        if compiled(_FLAG).match(name):  # but help text has `--password TEXT`
            return not value.text.isupper() and not compiled(r"--no-|.*-stdin").match(name)
        is_quoted = value.quoted and text[value.start - 1] != "`"
        return (is_quoted or name in ("requirepass", "masterauth")) and _is_setting(pair, value)
    return value.quoted or _is_bare_literal(pair, value)


def _is_bare_literal(pair: _Pair, value: Value) -> bool:
    text, name, link, word = pair.link.string, pair.name, pair.link[0], value.text
    if "+" not in link and _is_words_in_settings(pair, value):
        return True
    if "+" in link or word[0] in "([{*&-" or shapes.is_code(word):
        return False
    if link == "=" and not compiled(r"\)|,(?![\w.]+=)").match(text, value.end):
        in_string = text[pair.start - 1 : pair.start] in ("?", "&", ";", "=")
        # Code puts a comma between two fields, where logs and connection strings put a space.
        among_fields = compiled(r"[ ,][\w.-]{1,40}=").match(text, value.end) or compiled(
            r"=[^\s,(]+ $"
        ).search(line_before(text, pair.start, 60))
        if (
            name.isupper()
            or name.startswith("-")
            or in_string
            or (among_fields and word.isalnum() and not mentions_secret(word))
        ):
            return True
    if not compiled(LINE_END).match(text, value.end) or name.startswith(("self.", "this.")):
        return False
    if word.isdigit():
        return len(word) > 3
    if link == ":" or not word.islower() or word.startswith(("getpass", "required")):
        return False
    if "=" in link and compiled(r"(?: {4}|\t|, )$").search(line_before(text, pair.start, 4)):
        return False  # a statement in a function
    # In YAML nothing is a variable, and in code a variable has no dash.
    return "_" not in word or ("=" not in link and not mentions_secret(word))


def _is_words_in_settings(pair: _Pair, value: Value) -> bool:
    """Whether it ends a line of a settings file, and is no word that code would have there."""
    text, word = pair.link.string, value.text
    if not compiled(
        r"[A-Za-z]{6,}\d{0,2}|[A-Za-z]{3,}(?:_[a-z]{3,})+|[a-z]+(?:\.[a-z]+){2,}"
    ).fullmatch(word):
        return False
    if shapes.is_programmers_word(word) or mentions_secret(word):
        return False
    if pair.link[0] == "=" and compiled(r";[A-Z][\w ]{1,24}=").match(text, value.end):
        return True  # a connection string
    before = compiled(f"^{MARGIN}").sub("", line_before(text, pair.start, 80))
    is_yaml = pair.link[0] == ": " and not pair.name.istitle()
    starts_line = compiled(rf"(?:^|{QUOTE})[ -]*$" if is_yaml else rf"(?:^|{QUOTE}) ?$").search(
        before
    )
    is_own = not pair.name.startswith(("self.", "this."))
    return bool(starts_line and (is_yaml or "=" in pair.link[0]) and is_own) and bool(
        compiled(LINE_END).match(text, value.end)
    )


def _is_setting(pair: _Pair, value: Value) -> bool:
    """Whether `name value` is a flag or a directive, and not two words of a sentence."""
    text = pair.link.string
    if compiled(_FLAG).match(pair.name):
        return True
    if (
        "\n" in pair.link[0]
        or shapes.is_resource_name(value.text)
        or ("/" in value.text and shapes.is_wordy(value.text))
    ):
        return False
    if not compiled(rf"{QUOTE}?(?:{LINE_END}|[;)])").match(text, value.end):
        return False
    before = line_before(text, pair.start, 80)
    return not compiled("[A-Za-z] $").search(before) or bool(compiled(_SETTERS).search(before))


def _read_bytes(match: re.Match[str]) -> Iterator[Finding]:
    text = match.string
    name = text[run_start(text, match.start(), _NAME_CHARS, 64) : match.end("word")]
    if secrecy_of(name) >= Secrecy.LIKELY:
        # Line by line, or a margin between them would be learnt as part of the secret.
        row = compiled(rf"(?:\n{MARGIN})?\s*?({_BYTE}(?:,[ \t]*{_BYTE})*)")
        for found in row.finditer(text, *match.span("bytes")):
            yield Finding(*found.span(1), Kind.SECRET)


def _alone(*words: str) -> list[str]:
    """Anchors for words so short that they count only where a name ends."""
    return [f"{word}{after}" for word in words for after in f"=:：_< 是{QUOTES}"]


def _unlike(anchors: str, *words: str) -> list[str]:
    """Anchors for those of `words` that `anchors` miss. One that starts them must end a name."""
    usual = ["password", *anchors.split()]
    return [
        anchor
        for word in words
        if not any(known in word for known in usual)
        for anchor in (_alone(word) if any(word in known for known in usual) else [word])
    ]


_BYTE = r"(?:0x[0-9A-Fa-f]{2}|25[0-5]|2[0-4]\d|1?\d?\d)\b"

RULES = [
    # A key written out as an array of bytes.
    Rule(
        "key-as-bytes",
        [f"{word}{after}" for word in ("key", "secret") for after in (*"[=:", " =", '":', "\x11:")],
        rf"(?P<word>\w{{3,6}}){QUOTE}?(?:\[\w{{0,24}}\])? ?[:=] ?[\[{{]{BREAK}"
        rf"(?P<bytes>{_BYTE}(?:,{BREAK}{_BYTE}){{15,255}})",
        _read_bytes,
    ),
    Rule(
        "password-name",
        [
            *listed("passw passph passc pswd pwd secret mnemonic requirepass masterauth"),
            *_alone("pass", "pw", "psk", "psw", "psd", "_pas"),
            *_unlike("passw secret pswd", *MISSPELT[Secrecy.PASSWORD], *MISSPELT[Secrecy.SECRET]),
            "pword",
            "p0ss",
            "pa00w",
            *(f"{q}{joint}key" for q in KEY_QUALIFIERS for joint in ("", "_", "-", " ", ".")),
            "seed phrase",
            "recovery phrase",
        ],
        links.STRONG_NAME,
        _read,
    ),
    Rule(
        "token-name",
        [
            *listed("token auth cred cookie jwt"),
            *_unlike("token", *MISSPELT[Secrecy.LIKELY]),
            *_alone("tok"),
        ],
        links.LIKELY_NAME,
        _read,
    ),
    Rule(
        "key-name",
        [
            *listed("key sign sess salt pepper seed hmac webhook appcode"),
            *(
                f"{word}{link}"
                for word in ("_tk", "encrypt", "license")
                for link in ("=", ":", " =")
            ),
            *_alone("ak", "sk", "pat", "sig", "sid", "_iv", "_sec", "tsec", "psec"),
        ],
        links.FAINT_NAME,
        _read,
    ),
]
