"""Keys of vendors that we do not know, which only their length and randomness give away.

Hashes and most ids are hexadecimal or short. A long random string of both cases and digits that
nothing explains is more often a key than anything else.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.rules.encoded import decoded
from narrator._redaction.rules.phrases import common_words
from narrator._redaction.scan import (
    LONG_RUNS,
    Finding,
    Rule,
    compiled,
    line_before,
    listed,
    run_start,
)
from narrator._redaction.values import MARGIN, QUOTE, is_among_base64

_TOKEN_CHARS = string.ascii_letters + string.digits + "_-"
_LONGEST = 256
# Words that make it an id, a checksum or something public, as its prefix or just before it.
EXPLANATIONS = listed("""
    id ids uid guid cid hash sha md sum checksum digest integrity fingerprint etag nonce cursor page
    next continuation request req trace span commit version build address public pub pk publishable
    site cache base call toolu msg chatcmpl cmpl resp rs fc run file asst thread batch evt cs pi ch
    cus sub price order job task session sess boundary state challenge ssh rsa ed idempotency
    verification tx txn signature usr org acct proj seti pm conv chat doc node kid dpl
""")
_DATA = EXPLANATIONS | listed("""
    rev revision
    ref etags blob tree oid uuid slug name label title image img icon src href url uri path class
    data content body text payload bytes encoded base64 input output expected actual want got
    user org team tenant project proj workspace channel message item event tmp temp
    cert certificate ca pubkey host server model folder document sheet video asset chunk bundle
    thinking encrypted sig srvtoolu mcptoolu tool agent turn wf ws ses prt snap vol pod
    env appid openid unionid
""")
_STANDS_AFTER = r"(?:^|[\s\"'`\x11-\x13(\[,*>]|[^\x00-\x7f]|\d[:|]|\w=)$"
_STANDS_BEFORE = r"[\s\"'`\x11-\x13)\],;*<]|[^\x00-\x7f]|\.(?!\w)|\Z"
_KEY_PREFIX = r"""(?xi) (?:^|[_-])
    (?: [as]k|tk|tok|pat|api|apikey|key|token|secret|sec|auth|priv|live|prod ) [_.-]
  | (?:test|sandbox)_$
"""
# A literal that is given a name, unlike an attribute, a parameter of a query or a loose word.
_ASSIGNED = (
    rf"(?<![?&;\w])(?<![\w-]-)([A-Za-z][\w.-]{{2,}})"
    rf"(?:{QUOTE}? ?[:=] ?{QUOTE}?|(?:{QUOTE}\))?\({QUOTE})$"
)
_PARTS = r"((?:[a-z][a-z\d]{1,11}[_.-]|[A-Z]{2,6}[_.-]){0,3}(?:(?<=_)[a-z]_)?)(.*)"


def _read(match: re.Match[str]) -> Iterator[Finding]:
    text, end = match.string, match.end()
    if not compiled(_STANDS_BEFORE).match(text, end):
        return
    start = run_start(text, match.start(), _TOKEN_CHARS, _LONGEST)
    token = text[start:end].lstrip("-")
    start = end - len(token)
    if dotted := compiled(r"(?<![\w./])(?<!\w-)(?:[a-z]{2,4}\d?|[A-Z]{2,3})\.\Z").search(
        text, max(0, start - 6), start
    ):
        start, token = dotted.start(), dotted[0] + token
    parts = compiled(_PARTS).match(token)
    if not parts or len(parts[2]) < 20 or _names_data(parts[1]) or not shapes.is_random(parts[2]):
        return
    prefix, body = parts.groups()
    before = compiled(f"^{MARGIN}").sub("", line_before(text, start, 40))
    name = named[1] if (named := compiled(_ASSIGNED).search(before)) else ""
    if (before.endswith("=") and not name) or compiled("(?i:id|hash|sum|sig)s?$").search(name):
        return
    if not _shortest(prefix, body, name) <= len(body) < _LONGEST:
        return
    if not compiled(_STANDS_AFTER).search(before) or shapes.is_code(body):
        return
    if _is_explained(before, name, prefix, body):
        return
    if prefix or not (_is_encoded_data(text, start, end) or decoded(body)):
        yield Finding(start, end, Kind.API_KEY if prefix else Kind.SECRET)


def _is_explained(before: str, name: str, prefix: str, body: str) -> bool:
    if not EXPLANATIONS.isdisjoint(shapes.words(before)[-3:]):
        return True
    # Where only its name would make it a key, the name must not be that of some other data.
    return not _DATA.isdisjoint(shapes.words(name)) and len(body) < _shortest(prefix, body, "")


@lru_cache(maxsize=1024)
def _names_data(prefix: str) -> bool:
    says_key = compiled(_KEY_PREFIX).search(prefix[3:])
    return not says_key and not _DATA.isdisjoint(shapes.words(prefix))


def _shortest(prefix: str, body: str, name: str) -> int:
    """How long the random part must be. The more a prefix says, the less it takes."""
    says_key = compiled(_KEY_PREFIX).search(prefix)
    if not says_key and compiled(r"[a-z]*0[0-9A-HJKMNP-TV-Z]{25}").fullmatch(body):
        return _LONGEST  # a ULID
    if all(compiled(c).search(body) for c in ("[g-z]", "[G-Z]", r"\d|(?:[a-z][A-Z].*?){6}")):
        if prefix or name:
            return 20 if says_key or not prefix else 22
        return 32 if body.isalnum() else _LONGEST
    if says_key:
        return 24
    # An abbreviation is a vendor's, where a word says what the hash or the id is of.
    abbreviation = compiled(r"([a-z]{3,6}\d?|[A-Z]{3,5})[_-](?:v\d_)?").fullmatch(prefix)
    if abbreviation and not shapes.is_wordy(abbreviation[1]) and body.isalnum():
        return 32
    if name and not prefix and body.isalnum():
        if compiled("[g-zG-Z].*[g-zG-Z]").search(body):
            return 28  # past the 26 of a ULID
        # An MD5 is as long, but is not given what sounds like a product's name.
        is_product = compiled(r"[a-z]{8,}|[A-Z]{8,}").fullmatch(name) and not _is_english(name)
        return 32 if is_product and len(body) == 32 else _LONGEST
    # Ids and hashes come with such a prefix too, but in the lengths of the usual digests.
    is_vendor_like = compiled(r"[a-z]{2,8}_").fullmatch(prefix) and body.isalnum()
    return 41 if is_vendor_like and len(body) != 64 else _LONGEST


def _is_english(name: str) -> bool:
    has_ending = compiled(r"(?i:ed|ing|ion|ent|ure|nce|ier|ty|al|ive|ous|s)$").search(name)
    return bool(has_ending) or name.lower() in common_words() or shapes.is_programmers_word(name)


def _is_encoded_data(text: str, start: int, end: int) -> bool:
    """A line of a certificate or of a picture, or a content address."""
    in_sentence = compiled(r"[a-z]{2} ").fullmatch(text, max(0, start - 3), start)
    if (end - start > 63 and not in_sentence) or text.startswith(("Qm", "AAAA"), start):
        return True
    return is_among_base64(text, start, end)


def _read_base64(match: re.Match[str]) -> Iterator[Finding]:
    """With `+`, `/` or padding it may as well be data, unless it has a name or a prefix."""
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _TOKEN_CHARS + "+/", 100)
    key = compiled(r"([a-z]{2,6}_)?[A-Za-z0-9+/]{30,88}={0,2}").fullmatch(text, start, end)
    if not key or key[0].isalnum() or not compiled(_STANDS_BEFORE).match(text, end):
        return
    name = compiled(_ASSIGNED).search(line_before(text, start, 40))
    said = shapes.words(f"{name[1] if name else ''} {key[1] or ''}")
    is_whole = len(key[0].rpartition("_")[2]) % 4 == 0 and key[0].count("/") < 4
    if said and is_whole and _DATA.isdisjoint(said) and _is_noise(key[0]):
        yield Finding(start, end, Kind.SECRET)


def _is_noise(encoded: str) -> bool:
    changes = len(compiled(r"[a-z][A-Z]|[A-Za-z]\d").findall(encoded))
    return changes > 5 and shapes.is_random(encoded) and not decoded(encoded)


def _read_base32(match: re.Match[str]) -> Iterator[Finding]:
    """The seed of one-time codes. Of other base32, a hash is mostly in small letters."""
    before = compiled(f"^{MARGIN}").sub("", line_before(match.string, match.start(), 40))
    is_alone = compiled(_STANDS_AFTER).search(before) and EXPLANATIONS.isdisjoint(
        shapes.words(before)[-3:]
    )
    if is_alone and shapes.is_random(match[0]):
        yield Finding(*match.span(), Kind.SECRET)


RULES = [
    Rule(
        "unmarked-key",
        LONG_RUNS,
        r"(?!\d{20})(?:(?<=[_.-])|(?![0-9a-f]{20})|(?=\w{32}\b))[\w-]{20,256}+",
        _read,
    ),
    Rule(
        "unmarked-base64",
        LONG_RUNS,
        r"(?![0-9a-fA-F]{20})[A-Za-z0-9+/]{20,88}+={0,2}",
        _read_base64,
    ),
    Rule(
        "unmarked-base32",
        LONG_RUNS,
        rf"(?=[A-Z]*[2-7])(?:[A-Z2-7]{{32}}|[A-Z2-7]{{52}}=*|[A-Z2-7]{{64}})(?={_STANDS_BEFORE})",
        _read_base32,
    ),
]
