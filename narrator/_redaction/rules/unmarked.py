"""Keys of vendors that we do not know, which only their length and randomness give away.

Hashes and most ids are hexadecimal or short. A long random string of both cases and digits that
nothing explains is more often a key than anything else.
"""

import re
import string
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.scan import (
    LONG_RUNS,
    Finding,
    Rule,
    compiled,
    line_before,
    listed,
    run_start,
)
from narrator._redaction.values import MARGIN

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
_STANDS_AFTER = r"(?:^|[\s\"'`\x11-\x13(\[,*>]|[^\x00-\x7f]|\d[:|]|[A-Z]=)$"
_STANDS_BEFORE = r"[\s\"'`\x11-\x13)\],;*<]|[^\x00-\x7f]|\.(?!\w)|\Z"
_KEY_PREFIX = r"(?i:(?:^|[_-])(?:[as]k|tk|pat|api|apikey|key|token|secret|live|prod)[_-])"
_BASE64_LINE = r"[A-Za-z0-9+/]{56}"


def _read(match: re.Match[str]) -> Iterator[Finding]:
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _TOKEN_CHARS, _LONGEST)
    token = text[start:end].lstrip("-")
    start = end - len(token)
    parts = compiled(r"((?:[a-z][a-z\d]{1,11}[_-]|[A-Z]{2,6}[_-]){0,3})(.*)").match(token)
    if not parts or not compiled(_STANDS_BEFORE).match(text, end):
        return
    prefix, body = parts.groups()
    if not _shortest(prefix, body) <= len(body) < _LONGEST:
        return
    before = compiled(f"^{MARGIN}").sub("", line_before(text, start, 40))
    if not compiled(_STANDS_AFTER).search(before) or not shapes.is_random(body):
        return
    if not EXPLANATIONS.isdisjoint([*shapes.words(before)[-3:], *shapes.words(prefix)]):
        return
    if prefix or not _is_encoded_data(text, start, end):
        yield Finding(start, end, Kind.API_KEY if prefix else Kind.SECRET)


def _shortest(prefix: str, body: str) -> int:
    """How long the random part must be. The more a prefix says, the less it takes."""
    says_key = compiled(_KEY_PREFIX).search(prefix)
    if all(compiled(c).search(body) for c in ("[g-z]", "[G-Z]", r"\d|(?:[a-z][A-Z].*?){6}")):
        return 20 if says_key else 28 if prefix else 32 if body.isalnum() else _LONGEST
    if says_key:
        return 24
    # Ids and hashes come with such a prefix too, but in the lengths of the usual digests.
    is_vendor_like = compiled(r"[a-z]{2,8}_").fullmatch(prefix) and body.isalnum()
    return 41 if is_vendor_like and len(body) != 64 else _LONGEST


def _is_encoded_data(text: str, start: int, end: int) -> bool:
    """A line of a certificate or of a picture, or a content address."""
    in_sentence = compiled(r"[a-z]{2} ").fullmatch(text, max(0, start - 3), start)
    if (end - start > 63 and not in_sentence) or text.startswith(("Qm", "AAAA"), start):
        return True
    return compiled(_BASE64_LINE).search(text, max(0, start - 140), start) is not None


RULES = [
    Rule(
        "unmarked-key",
        LONG_RUNS,
        r"(?:(?<=[_-])|(?![0-9a-f]{20}))[\w-]{20,256}+",
        _read,
    )
]
