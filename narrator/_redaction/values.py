"""Find where a value ends, and decide whether it is the secret that its context promises."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from narrator._redaction import shapes
from narrator._redaction.names import Secrecy, mentions_secret
from narrator._redaction.scan import Finding, Reader, compiled, line_before, listed
from narrator._redaction.view import NESTED_QUOTES, OPAQUE

QUOTES = f"\"'`{NESTED_QUOTES}"
QUOTE = f"[{QUOTES}]"
BARE = r"[!#-&(-_a-~]"  # printable ASCII, less the quotes
# What tools put before a line: a log's time or service, a notebook's prompt, grep's file name, a
# line number, a quote or diff mark.
MARGIN = (
    r"(?:\d{4}-\d\d-\d\dT[\d:.]{8,18}Z[ ]|\[[\d:. -]{8,23}\][ ]|[\w.-]{1,40}[-_]\d[ ]{1,20}\|[ ]"
    r"|)"
    r"(?:[\w./-]{1,120}[:-]\d{1,7}[:-]"
    r"|[ ]{0,12}\d{1,7}(?:[:\t→]|[ ]?[|│]|-(?=[ ]))"
    r"|[>+-](?:[ ]?>){0,3})?"
    r"(?:Out\[\d{1,4}\]:[ ]|)"
)
# The end of a line, or of the JSON string that holds it.
LINE_END = r"[ \t]{0,40}(?:[\r\n#]|\Z)|[\"\x11-\x13][,}\]]"
NEXT_LINE = rf"[ \t]{{0,8}}\r?\n{MARGIN}[ \t]{{0,80}}+"

_CLOSERS = {"“": "”", "‘": "’", "「": "」", "『": "』", "【": "】", "＂": "＂"}
_OPENING = (
    rf"(?:[bBrRuUfLN@]{{1,2}}(?=[\"'{NESTED_QUOTES}]))?"
    rf"(\"{{3}}|'{{3}}|\x11{{3}}|\x12{{3}}|[{QUOTES}{''.join(_CLOSERS)}])"
)
# A longer value is hidden to the end of its run, once it is known to be a secret.
_LONGEST = 512
_BARE_VALUE = rf"{BARE}{{1,{_LONGEST}}}(?:(?<=\w)'(?=\w){BARE}{{1,64}})?"
_NEXT_FIELD = (
    r"[&;,][A-Za-z_][\w. -]{0,40}=(?!=|$)|[|;,&][A-Za-z][a-z_-]{3,40}:$|</|/>|%26\w+%3D|&&|\|\||\\$"
)
_REAL_FIELD = r"[&;,|][A-Za-z][a-z_-]{2,40}[=:]|</[a-z]"
_OWN_KEY = r"(?:^|_)KEY\d?$|(?i:salt|pepper)$"  # unlike the key of a map or a row
# An id that starts with a date, a cache's key, a module's path.
_COMPOSED = (
    r"20\d\d-\d\d-\d\d|(?:(?:[g-z][a-z]+|[a-z]+[g-z][a-z]*|v\d)[-/]){3}|[a-z]{4,}/[a-z]{3,}$"
    r"|[\w.-]{2,40}-(?:Linux|Windows|macOS)-"
)
_BASE64_LINE = r"(?:[A-Za-z0-9+/]{56}|(?=[A-Za-z0-9]{0,47}[+/])[A-Za-z0-9+/]{48})"
# What a validator asks of the field: `required|min:8`.
_CONSTRAINTS = r"[a-z_]{3,}(?:[:=]\d+)?(?:[|,][a-z_]{3,}(?:[:=]\w+)?)+"
# Words that follow `password:` in code, settings and messages.
_NOT_VALUES = listed("""
    null nil none true false yes no on off undefined empty unset required optional string str int
    integer number bool boolean bytes text any object unknown void never char varchar value values
    data self this new await async function lambda not and the required enabled disabled auto
    default prompt input invalid incorrect wrong missing expired error failed ok set get changed
    changeme include inherit same omit write read bearer basic digest type name user username raw
    result item arg args kwargs config hash hashed plain encrypted stdin env file field return
    correct updated reset valid n/a na ask protected authentication sensitive
    option options flag flags argument parameter for with instead from when that
    bcrypt scrypt keychain keyring requires expects accepts takes needs cannot overrides
""")


class Value(NamedTuple):
    start: int
    text: str
    quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def value_at(text: str, position: int) -> Value | None:
    """The string literal, or else the bare word, that starts at `position`."""
    if opening := compiled(_OPENING).match(text, position):
        quote, start = opening[1], opening.end()
        first = text[start : start + 1]
        scrambled = compiled(rf"([^\s{quote[0]}]{{8,128}}+){quote[0]}(?!\w)").match(text, start)
        if scrambled and shapes.is_scrambled(scrambled[1]) and not _is_between(scrambled[1]):
            return Value(start, scrambled[1], True)
        if not first or first in " \t\r\n,;)]}":
            return None  # this quote closes a string, as in "Password: "
        if first in "+.%:" and line_before(text, position, 200).count(quote) % 2:
            return None
        end = text.find(_CLOSERS.get(quote, quote), start, start + _LONGEST)
        while quote == "'" and end > start and text.startswith("''", end):  # SQL and YAML double it
            end = text.find(quote, end + 2, start + _LONGEST)
        if end >= 0 and not compiled(_escape_from(quote)).search(text, start, end):
            return Value(start, text[start:end], True) if end > start else None
        position = start  # its end was cut off
    bare = compiled(_BARE_VALUE).match(text, position)
    if not bare or text.startswith(OPAQUE, bare.end()):
        return None  # it was judged whole, before a part of it was hidden
    # Where it ends the line, brackets and separators in it are not the syntax around it.
    word = trimmed(bare[0])
    is_last = word != bare[0] and compiled(r"[\r\n]|\Z").match(text, bare.end())
    if is_last and shapes.is_scrambled(word if len(word) > 11 else bare[0][:-1]):
        word = bare[0].rstrip(".,;") if not compiled(_REAL_FIELD).search(bare[0]) else word
    return Value(position, word, False)


def _is_between(text: str) -> bool:
    """Whether it is the code between two strings, as in `"token="+t.Id+"&"`."""
    return compiled(r"[+.,].*[+.,(:=]$|[,;)\]}].*[(\[{,:=]$").match(text) is not None


def is_among_base64(text: str, start: int, end: int) -> bool:
    """Whether the line above or below is encoded data, of which this is then a part too."""
    line = compiled(rf"\n{MARGIN} *{_BASE64_LINE}")
    above = compiled(rf"{_BASE64_LINE}\r?\n[^\n]{{0,60}}\Z").search(
        text, max(0, start - 140), start
    )
    return bool(above or (end - start >= 40 and line.search(text, end, end + 140)))


def _escape_from(quote: str) -> str:
    """What no string that opens with `quote` can hold: a line break, or an outer string's end."""
    outer = f'"{NESTED_QUOTES}'.partition(quote)[0] if quote in NESTED_QUOTES else ""
    return rf"[\r\n{outer}]"


def trimmed(word: str) -> str:
    """Without the next field, or the punctuation of the text around it."""
    if field := compiled(_NEXT_FIELD).search(word):
        word = word[: field.start()]
    while word:
        opener = {")": "(", "]": "[", "}": "{", ">": "<"}.get(word[-1])
        if word[-1] in ",;:" or (word[-1] == "." and word[-3:] != "..."):
            word = word[:-1]
        elif opener and opener not in word:
            word = word.rstrip(word[-1])
        else:
            break
    return word


def is_secret(value: str, secrecy: Secrecy, *, literal: bool, name: str = "") -> bool:
    """`literal` says that the syntax makes it data, so that even plain words may be the secret."""
    if secrecy > Secrecy.FAINT and (literal or len(value) > 11) and shapes.is_scrambled(value):
        return not shapes.is_jargon(value)
    if compiled(r"\[(?:\w-\w|\^)[^\]]*\][*+{)]").search(value, 0, 200):
        return False  # a pattern
    if secrecy is Secrecy.FAINT:
        least = (
            10
            if compiled(_OWN_KEY).search(name) and compiled(r"\d.*[A-Za-z]").search(value)
            else 16
        )
        looks_right = shapes.is_random(value, least) and not (
            shapes.is_code(value) or shapes.is_jargon(value) or compiled(_COMPOSED).match(value)
        )
    elif literal and secrecy >= Secrecy.SECRET:
        looks_right = _is_literal_secret(value, secrecy, name)
    else:
        least = 6 if secrecy is Secrecy.PASSWORD else 8
        looks_right = len(value) >= least and shapes.is_password_like(value)
        if looks_right and secrecy is Secrecy.LIKELY and shapes.is_wordy(value):
            # Not `token2`, nor `blue-500`.
            looks_right = (
                compiled(r"(?<![-\d])\d{3}|\d{4}|[!@#$%^&*]|^[A-Z].*[a-z]\d\d").search(value)
                is not None
            )
    return looks_right and not shapes.is_stand_in(value) and not shapes.is_place(value)


def _is_literal_secret(value: str, secrecy: Secrecy, name: str) -> bool:
    if (
        len(value) < (3 if secrecy is Secrecy.PASSWORD else 6)
        or value.lower().rstrip("?") in _NOT_VALUES
    ):
        return False
    if not compiled("[A-Za-z0-9]").search(value) or compiled(_CONSTRAINTS).fullmatch(value):
        return False
    parts = shapes.words(value)
    if "_" in name and compiled(r"[./:]").split(value)[-1] == name:
        return False  # a constant that spells its own name, in some namespace
    if " " in value or not value.isascii():
        is_label = value.istitle() or value[0].isupper() or not value.isascii()
        if is_label and not compiled(r"[A-Za-z]\d|\d[A-Za-z]|\d{4}").search(value):
            return False
        return (len(parts) > 11 or not mentions_secret(value)) and shapes.is_passphrase(value)
    if any(part.isdigit() for part in parts) or not shapes.is_wordy(value):
        return not shapes.is_jargon(value) and not (value in name and mentions_secret(value))
    # Words that only repeat the name, or that name a variable, are a label.
    own = set(parts) - {*shapes.words(name), "x"} or not mentions_secret(value)
    is_chain = shapes.is_code(value) and (len(parts) < 3 or shapes.is_programmers_word(value))
    is_name = value.isupper() or value.endswith(":") or is_chain
    return bool(own) and not (is_name and (len(parts) > 1 or mentions_secret(value)))


def finding(text: str, value: Value, secrecy: Secrecy) -> Finding:
    end = value.end
    if len(value.text) > _LONGEST - 8 and (rest := compiled(r"[\w+/=.%~-]+").match(text, end)):
        end = rest.end()
    return Finding(value.start, end, secrecy.kind)


def secret_after(secrecy: Secrecy, *, literal: bool) -> Reader:
    """A reader for the value that follows a match, if it is a secret."""

    def read(match: re.Match[str]) -> Iterator[Finding]:
        value = value_at(match.string, match.end())
        if value and is_secret(value.text, secrecy, literal=literal):
            yield finding(match.string, value, secrecy)

    return read
