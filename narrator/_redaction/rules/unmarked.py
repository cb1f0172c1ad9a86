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
_SHORTEST, _LONGEST = 32, 256
# Words that make it an id, a checksum or something public, as its prefix or just before it.
EXPLANATIONS = listed("""
    id ids uid guid cid hash sha md sum checksum digest integrity fingerprint etag nonce cursor page
    next continuation request req trace span commit version build address public pub pk publishable
    site cache base call toolu msg chatcmpl cmpl resp rs fc run file asst thread batch evt cs pi ch
    cus sub price order job task session sess boundary state challenge ssh rsa ed idempotency
    verification client tx txn signature
""")
_STANDS_AFTER = r"(?:^|[\s\"'`\x11-\x13(\[,*>]|[^\x00-\x7f]|\d:|[A-Z]=)$"
_STANDS_BEFORE = r"[\s\"'`\x11-\x13)\],;*<]|[^\x00-\x7f]|\.(?!\w)|\Z"
_BASE64_LINE = r"[A-Za-z0-9+/]{56}"


def _read(match: re.Match[str]) -> Iterator[Finding]:
    text, end = match.string, match.end()
    start = run_start(text, match.start(), _TOKEN_CHARS, _LONGEST)
    token = text[start:end].lstrip("-")
    start = end - len(token)
    parts = compiled(r"((?:[a-z][a-z\d]{1,11}[_-]){0,3})(.*)").match(token)
    if not parts or not _SHORTEST <= len(parts[2]) < _LONGEST:
        return
    prefix, body = parts.groups()
    is_mixed = all(compiled(c).search(body) for c in ("[g-z]", "[G-Z]", r"\d"))
    if (
        not is_mixed
        or not (prefix or body.isalnum())
        or not compiled(_STANDS_BEFORE).match(text, end)
    ):
        return
    before = compiled(f"^{MARGIN}").sub("", line_before(text, start, 40))
    if not compiled(_STANDS_AFTER).search(before) or not shapes.is_random(body):
        return
    if not EXPLANATIONS.isdisjoint([*shapes.words(before)[-3:], *shapes.words(prefix)]):
        return
    if prefix or not _is_encoded_data(text, start, end):
        yield Finding(start, end, Kind.API_KEY if prefix else Kind.SECRET)


def _is_encoded_data(text: str, start: int, end: int) -> bool:
    """A line of a certificate or of a picture, or a content address."""
    if end - start > 63 or text.startswith(("Qm", "AAAA"), start):
        return True
    return compiled(_BASE64_LINE).search(text, max(0, start - 140), start) is not None


RULES = [Rule(LONG_RUNS, r"(?![0-9a-f]{20})(?=[A-Za-z_-]{0,40}+\d)[\w-]{20,256}+", _read)]
