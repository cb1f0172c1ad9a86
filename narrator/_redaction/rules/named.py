"""A secret-like name beside a value, in the syntax of any configuration file or language."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import KEY_QUALIFIERS, Promise, mentions_secret, promise_of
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
_GAP = r"[ \t]{0,40}+"
_BREAK = rf"(?:{NEXT_LINE}|{_GAP})"
_LITERAL = rf"(?=[bBrRuUfL@]{{0,2}}{QUOTE})"
_TYPED_INTO = rf"[{QUOTES}\])}}]{{0,5}}+\.(?:fill|type|send_?[kK]eys|setValue|set[tT]ext)\("

# What may stand between a name and its value, by syntax. The first that fits is taken.
_LINKS = {
    # name="X" value="v"; `name: X` above `value: v`; Terraform's `default`
    "attribute": rf"""
        {QUOTE}? ,? (?: [ ]\{{ (?:{NEXT_LINE}[^\n}}]{{1,120}}+){{0,3}}?
                      | (?:{NEXT_LINE} (?!name|key|value) \w{{1,20}}:[ ][^\n]{{1,40}}+){{1,2}}? )??
        {_BREAK}
        {QUOTE}? (?:\w{{1,12}}:)? (?i:(?:parameter)?value|content|default)
        {QUOTE}? {_GAP} [:=] {_GAP}""",
    # <X>v</X>; <name>X</name><value>v</value>
    "element": rf"""
        (?: {QUOTE}? (?:[ ][\w:]{{1,20}}={QUOTE}[^<>\n]{{0,200}})? > (?:{NEXT_LINE})?
          | </\w{{1,12}}> {_BREAK} <(?:value|string)> )
        (?:<!\[CDATA\[)? (?= [^<\n]{{1,512}}+ (?:\n[^<\n]{{0,160}}+)? </ )""",
    # A field of a multipart form: name="X", a blank line, v
    "part": rf"{QUOTE} {NEXT_LINE} {NEXT_LINE} (?= [^\n]{{1,512}}+ \n [^\n]{{0,80}}? -{{4}} )",
    # X: str = "v"; X[] = "v"; X <- "v"; X { get; set; } = "v"
    "typed": rf"""
        (?: (?: \??:[ ]?[\w&'\[\]|.?<> ]{{1,40}}? | [ ]string | \[\d{{0,4}}\]
              | [ ]\{{[ a-z;]{{4,30}}\}} ) [ ]?= | [ ]<- )
        [ ]? {_LITERAL}""",
    # X == "v"; env.X || "v"
    "compared": rf"""
        {QUOTE}? [\])]? [ ]? (?: [=!]==? | \.equals\( | \|\| | \?\? | \?: | [ ]or[ ] )
        [ ]? {_LITERAL}""",
    # X = v; "X": v; X [None]: v; ${X:-v}
    "assigned": rf"""
        {QUOTE}? [\])]? (?:\*\*)? (?: [ ]\d\d? | [ ]?[(\[（][^\n()\[\]]{{1,24}}[)\]）](?=[:：]) )?
        {_GAP} (?: => | :?[:?+]= | =(?!=) | (?<=[A-Z]):-(?=[^}}\s]{{1,99}}\}})
                 | :(?![:/]) | ： | %3[Dd] )
        (?:\*\*[ ])? {_GAP}""",
    # put("X", "v"); setX("v"); find("X").fill("v")
    "argument": rf"(?: {QUOTE} , {_BREAK} | \( | {_TYPED_INTO} ) {_LITERAL}",
    # | X | v |
    "cell": rf"[`*]{{0,2}} {_GAP} [|│] (?=[ ]) {_GAP}",
    # --X v; ENV X v; a list of arguments in YAML
    "spaced": rf"[ \t]{{1,40}}+ | {NEXT_LINE} -[ ]",
}
_LINK = "(?x)" + "|".join(f"(?P<{syntax}>{link})" for syntax, link in _LINKS.items())
_SCHEME = (
    r"(?i:bearer|basic|token|bot|digest|negotiate|ntlm|ssws|oauth|api-?key|key|splunk|appcode"
    r"|[\w-]{2,12}-hmac-[\w-]{2,12}) "
)
# A conversion or a constructor around a literal: `[]byte("v")`, `String::from("v")`.
_WRAPPER = rf"(?:new |await )?(?:[\w.:\[\]!]{{1,40}}\( ?){{1,2}}{_LITERAL}"
# Words after which `name value` is a setting.
_SETTERS = (
    r"(?i:\b(?:env|arg|setx?|setenv|setq|define|config|with|encrypted|login \S+|\w+_header)"
    r"| -[gxU]+) +$"
)
_FLAG = r"--[A-Za-z][\w.-]*$|-[A-Za-z][a-z]+$"


class _Pair(NamedTuple):
    """A name, and the link that leads from it to a value."""

    name: str
    start: int
    promise: Promise
    link: re.Match[str]


def _read(match: re.Match[str]) -> Iterator[Finding]:
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _NAME_CHARS, 64)
    name = text[start:end]
    promise = promise_of(name)
    in_sentence = text[start - 1 : start] == " " and text[start - 2 : start - 1].isalpha()
    if in_sentence and Promise.NONE < promise <= Promise.LIKELY:
        # A "cache key" and a "page token" are not secrets, and an "access token" is.
        promise = promise_of(text[run_start(text, start - 1, string.ascii_letters, 16) : end])
    if not promise or compiled(r"\d{12}:").fullmatch(text, max(0, start - 13), start):
        return  # after an account's number, `secret:` is a part of an ARN
    link = compiled(_LINK).match(text, end)
    if link and (found := list(_linked(_Pair(name, start, promise, link)))):
        yield from found
    elif text.startswith("==", end):
        return
    elif not link or link.lastgroup in ("spaced", "cell") or link[0].strip() in (":", "："):
        is_field = link and link.lastgroup == "assigned" and text[start - 1 : start].isascii()
        if promise > Promise.FAINT or in_sentence or not is_field:
            found = list(secrets_after(text, start, end, promise))
            # With an object between it and the value, `pass` is a verb.
            yield from (f for f in found if name != "pass" or f.start < end + 8)


def _linked(pair: _Pair) -> Iterator[Finding]:
    text, promise = pair.link.string, pair.promise
    for value in _values(pair.link):
        if scheme := compiled(_SCHEME).match(text, value.start):
            inner = value_at(text, scheme.end())
            is_token = inner and "=" not in inner.text.rstrip("=")
            if inner and is_token and is_secret(inner.text, Promise.LIKELY, literal=False):
                yield finding(text, inner, Promise.LIKELY)
            continue
        value = _whole(pair, value)
        if len(value.text) < 3 or _is_something_else(pair, value.text):
            continue
        if _is_generated_constant(pair, value):
            yield finding(text, value, promise)
            continue
        literal = promise >= Promise.SECRET and _is_literal(pair, value)
        if pair.link.lastgroup == "spaced" and not literal and not _is_setting(pair, value):
            continue
        if is_secret(value.text, promise, literal=literal, name=pair.name):
            yield finding(text, value, promise)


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
    opening = compiled(rf"[\[(]{_BREAK}(?={QUOTE})|(?:[|>][+-]?|\\)?{NEXT_LINE}(?:- )?")
    if step := opening.match(text, position):
        yield from _items(text, step)
    elif value := value_at(text, position):
        yield value
        # A change, as Terraform shows it.
        arrow = compiled(rf"{QUOTE}? -> ").match(text, value.end)
        if arrow and (new := value_at(text, arrow.end())):
            yield new


def _items(text: str, opening: re.Match[str]) -> Iterator[Value]:
    following = compiled(rf"{QUOTE}?(?:[,+]?{_BREAK}(?={QUOTE})|{NEXT_LINE}- )")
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
    if pair.promise is Promise.PASSWORD and not value.quoted:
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


def _is_something_else(pair: _Pair, value: str) -> bool:
    if "cookie" in pair.name.lower():
        return "=" in value.rstrip("=")  # a list of cookies has a rule of its own
    if compiled(r"(?:id|type|src|source)=").match(value):
        return True  # options that say where the secret is
    if compiled(r"(?i:(?:signing|gpg|pgp)[_-]?keys?$)").search(pair.name):
        return compiled(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})$").match(value) is not None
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
    if pair.promise is not Promise.FAINT or in_query or pair.name.isupper():
        return False
    # A mere `key` or `session` with a UUID or a path is the address of something.
    if compiled(r"(?:v\d+-)?[a-z]{4,}[-/:]").match(value):
        return True
    is_uuid = compiled(r"[0-9a-f]{8}-[0-9a-f]{4}-").match(value)
    return bool(is_uuid) and len(shapes.words(pair.name)) == 1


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
    if link == ":" or not word.islower():
        return False
    if "=" in link and compiled(r"(?: {4}|\t|, )$").search(line_before(text, pair.start, 4)):
        return False  # a statement in a function
    # In YAML nothing is a variable, and in code a variable has no dash.
    return "_" not in word or ("=" not in link and not mentions_secret(word))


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
    if promise_of(name) >= Promise.LIKELY:
        # Line by line, or a margin between them would be learnt as part of the secret.
        row = compiled(rf"(?:\n{MARGIN})?\s*?({_BYTE}(?:,[ \t]*{_BYTE})*)")
        for found in row.finditer(text, *match.span("bytes")):
            yield Finding(*found.span(1), Kind.SECRET)


def _alone(*words: str) -> list[str]:
    """Anchors for words so short that they count only where a name ends."""
    return [f"{word}{after}" for word in words for after in f"=:：_< 是{QUOTES}"]


# The patterns take the rest of the name, and make sure that a value could follow. The commoner a
# word is in code, the surer they must be, since all that passes them costs time in Python.
_NAME = r"(?:[A-Za-z]{1,12}[ .](?=(?i:key|phrase)))?[\w-]{1,64}+"
_ANY_LINK = (
    rf"[{QUOTES}\])*]{{0,3}}+(?: \w{{1,6}}| ?[(\[（][^\n()]{{0,24}}[)\]）](?=[:：] ?\S)"
    rf"|\[\d{{0,4}}\])?{_GAP}(?:(?<!\))[:：]|[=>|│?%<!]|[,(]{_BREAK}[bfr]?{QUOTE}|\.equals|\{{)"
    rf"|{_TYPED_INTO}|{QUOTE}(?:,? [\w:]{{1,20}}=| or |\r?\n)"
)
_LONG_WORD_SOON = (
    r"(?:,? |[^\x00-\x7f])[^\n]{0,72}?(?<![\w.=])"
    r"(?![a-z_]{13,80}+(?!\d)|[A-Z]?[a-z]{4,12}[A-Z][a-z]{3})[\w+/-]{16}"
)
_PLAINLY_CODE = r"\([a-z]|\.(?!equals)|, \w{1,20}[,)=]|\)| \w{1,20}=\w|\W{1,3}\d{1,12}[,}\s]"
_PLAINLY_A_VERB = r"pass (?:[A-Za-z]{1,12}+[ ,.]{1,2}+){2}[^\n\d!@#]{0,80}+(?<!:)\n"
_LINE_BELOW = (
    rf"(?:[ {QUOTES}}}][^\n]{{0,48}}+|\r)?\n{MARGIN} ?(?!\W{{3}})[^\s(]{{8,200}}+(?:[\r\n]|\Z)"
    rf"|(?:[ ]|[^\x00-\x7f])[^\r\n()]{{0,48}}+(?<=[:：])\r?\n|\r?\n{MARGIN}[ ]{{0,40}}(?:- |value)"
    r"|\r?\n[^\n]{1,80}+\n[^\n]{0,80}?value:"
)

_BYTE = r"(?:0x[0-9A-Fa-f]{2}|25[0-5]|2[0-4]\d|1?\d?\d)\b"

RULES = [
    # A key written out as an array of bytes.
    Rule(
        [f"{word}{after}" for word in ("key", "secret") for after in (*"[=:", " =", '":', "\x11:")],
        rf"(?P<word>\w{{3,6}}){QUOTE}?(?:\[\w{{0,24}}\])? ?[:=] ?[\[{{]{_BREAK}"
        rf"(?P<bytes>{_BYTE}(?:,{_BREAK}{_BYTE}){{15,255}})",
        _read_bytes,
    ),
    Rule(
        [
            *listed("passw passph passc pswd pwd secret mnemonic requirepass masterauth"),
            *_alone("pass", "pw", "psk"),
            *(f"{q}{joint}key" for q in KEY_QUALIFIERS for joint in ("", "_", "-", " ", ".")),
            "seed phrase",
            "recovery phrase",
        ],
        rf"(?!{_PLAINLY_A_VERB}){_NAME}"
        rf"(?={_ANY_LINK}|,?[ \t][^\n]{{3}}|'s |[^\x00-\x7f]|{_LINE_BELOW})",
        _read,
    ),
    Rule(
        listed("token auth cred cookie jwt"),
        rf"(?!(?i:authors?\b|tokeni|credit)){_NAME}(?!{_PLAINLY_CODE})"
        rf"(?=(?:{_ANY_LINK})"
        rf"(?:[^\n]{{0,80}}?(?:\d|[A-Za-z+/-]{{12}})|[^\n]{{0,8}}\n)"
        rf"|[ \t]{_GAP}(?![a-z]{{1,12}}\s)[^\s=]{{8,64}}+(?!=)|{_LONG_WORD_SOON}|{_LINE_BELOW})",
        _read,
    ),
    Rule(
        [
            *listed("key sign sess salt pepper seed hmac webhook appcode"),
            *(
                f"{word}{link}"
                for word in ("_tk", "encrypt", "license")
                for link in ("=", ":", " =")
            ),
            *_alone("ak", "sk", "pat", "sig", "sid", "_iv"),
        ],
        rf"{_NAME}(?=\W{{1,16}}+"
        r"(?:(?i:value|(?:static )?str(?:ing)?|\d\d?|key>[^<]{0,160}<string)\W{1,5}+)?"
        rf"(?![a-z_.]{{14,80}}+(?!\d))[\w+/=.~%:-]{{16}}|(?! (?:in|=)|,){_LONG_WORD_SOON}"
        rf"|{QUOTE}?,?(?:\r?\n[^\n]{{1,80}}+)?{NEXT_LINE}{QUOTE}?value"
        rf"|(?<=_KEY|SALT){QUOTE}?[ ,=]{{1,12}}{QUOTE}[^\n]{{32}})",
        _read,
    ),
]
