"""Keys beside a word that is no name for a secret: a vendor's name, or a word such as `api`."""

import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Secrecy
from narrator._redaction.rules.data import UUID, Record, rules_in, with_parts
from narrator._redaction.rules.unmarked import EXPLANATIONS
from narrator._redaction.scan import Finding, Rule, compiled, line_before, listed
from narrator._redaction.values import is_secret

_KEY = (
    r"(?=[A-Za-z_+/.-]{0,24}+(?:\d|(?<=[A-Za-z]{14})))"
    r"(?P<key>[\w+/-][\w+/.~-]{12,400}[\w+/-]={0,2})"
)
_KEY_ENDS = r"(?![\w+/=@(\[-]|[.:]\w)"
# What else of a vendor's is long and random.
_OTHER_THINGS = EXPLANATIONS | listed("""
    rev revision ref release image url uri domain host endpoint project account zone org tenant
    user customer event bucket region channel message deployment repo branch tag name uuid sid
    instance cluster container database table dataset index model ray path dir model plan
""")


def _is_key(value: str) -> bool:
    if compiled(UUID).fullmatch(value):
        return True
    is_name = compiled(r"(?:[a-z]{2,}[-_/.]){2}|/|[a-z]+[-_/.][a-z]{3,}[-_/.]|\d+\.\d|0x\w{40}$")
    is_handle = compiled(r"[A-Za-z][a-z]{5,}[-_]?\d{0,4}$").match(value) and not value.isalpha()
    label = compiled(r"([a-z]+)[-_]").match(value)
    if is_name.match(value) or is_handle or (label and label[1] in _OTHER_THINGS):
        return False
    longest = max(compiled(r"[-_/.]").split(value), key=len)
    is_drawn = shapes.is_random(longest, 8) or longest.isdigit() or len(longest) < 8
    is_short = (
        len(value) < 16
        and value.isalnum()
        and shapes.is_random(value, 14)
        and not shapes.is_jargon(value)
    )
    return is_drawn and (is_short or is_secret(value, Secrecy.FAINT, literal=False))


def _beside(id_: str, record: Record) -> Rule:
    words = record["words"].split()
    # The anchor has been matched already, so the pattern need not spell every word out again.
    pattern = rf"(?P<name>{with_parts(record['name'])})(?P<link>{with_parts(record['link'])})"

    def read(match: re.Match[str]) -> Iterator[Finding]:
        text, start = match.string, match.start()
        lead = compiled(r"[\w.-]*$").search(line_before(text, start, 40))
        said = shapes.words(f"{lead[0] if lead else ''} {match['name']} {match['link']}")
        is_word = not (text[start - 1 : start].isalpha() and text[start].islower())
        if is_word and _OTHER_THINGS.isdisjoint(said) and _is_key(match["key"]):
            yield Finding(*match.span("key"), Kind.SECRET)

    anchors = [word + end for word in words for end in record.get("ends", [""])]
    return Rule(id_, anchors, pattern + _KEY + _KEY_ENDS, read)


RULES = rules_in("cues.toml", beside=_beside)
