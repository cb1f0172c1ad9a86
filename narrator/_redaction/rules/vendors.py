"""Keys and tokens whose format gives them away, with no name beside them."""

import re
import string
from collections.abc import Container, Iterator
from functools import partial

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.rules.data import UUID, Record, records_in, rules_in, with_parts
from narrator._redaction.scan import (
    LONG_RUNS,
    Finding,
    Rule,
    compiled,
    folded,
    hides,
    line_before,
    listed,
    run_start,
)

_START = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2}))"
_END = r"(?![A-Za-z0-9])"
_ALNUM = string.ascii_letters + string.digits


def _prefixed(id_: str, record: Record) -> Rule:
    prefixes = sorted(" ".join(record["prefixes"].values()).split(), key=len, reverse=True)
    read = partial(_read_prefixed, listed(record["base64_after"]))
    return Rule(id_, prefixes, rf"{_START}({'|'.join(map(re.escape, prefixes))})", read)


def _read_prefixed(base64_after: Container[str], match: re.Match[str]) -> Iterator[Finding]:
    text, prefix = match.string, match[1]
    char = r"[\w+/-]" if prefix in base64_after else r"[\w-]"
    # The random part may come after a short label, as in `dp.st.prd.…`.
    label = r"(?:[a-z]{1,12}\.)?" if prefix.endswith(".") else ""
    sample = compiled(rf"{label}({char}{{10,96}})").match(text, match.end())
    if not sample or not _is_key(sample[1]):
        return
    # A prefix of letters alone is more easily an accident.
    if prefix.isalnum() and len(sample[1]) < (30 if prefix.islower() or len(prefix) < 4 else 12):
        return
    before = line_before(text, match.start(), 24)
    if compiled(r"[A-Za-z0-9+/]{23}[+/]$").match(before) and shapes.is_random(before):
        return  # in the middle of some base64
    # It goes on past a mark where more that is random follows, and not a word or a path.
    joint = r"\.(?=[\w-]{12})|[=:](?=[0-9A-F]{8}\b)|\.\d\d\.|%2[BF]|%3D"
    joint += r"|[.+/:~=|$]{1,2}(?![A-Z]?[a-z]{2,}\d?\b|[A-Z_]+=)(?=[a-z]{0,7}[A-Z\d])(?=[\w+/-]{6})"
    if body := compiled(rf"{char}+(?:(?:{joint}){char}+)*=*").match(text, sample.start(1)):
        yield Finding(match.start(), body.end(), Kind.API_KEY)


def _is_key(body: str) -> bool:
    """Whether there is a random stretch in it, rather than words joined by dashes."""
    if shapes.is_stand_in(body.rstrip(".")):
        return False
    stretches = compiled(r"[A-Za-z0-9]{10,}").findall(body)
    # At a key's full length the prefix is evidence enough, even if the rest repeats itself.
    if any(
        len(s) >= 32 and not (s.isalpha() or s.isdigit() or shapes.is_wordy(s)) for s in stretches
    ):
        return True
    is_mixed = compiled(r"\d").search(body) or not (body.islower() or body.isupper())
    return any(shapes.is_random(s, 10) and (is_mixed or len(s) > 15) for s in stretches) or (
        bool(compiled(r"[A-Z].*\d|\d.*[A-Z]|[a-z][A-Z].*[a-z][A-Z]|" + UUID).search(body))
        and shapes.is_random(body)
    )


def _exact(id_: str, record: Record) -> Rule:
    pattern = rf"{_START}(?:{with_parts(record['pattern'])}){_END}"
    return Rule(id_, record["anchors"], pattern, hides(Kind.API_KEY, _is_real))


def _is_real(key: str) -> bool:
    """The length is right, so only a stand-in or a run of words is left to rule out."""
    is_drawn = key.isupper() or not shapes.is_wordy(key[4:]) or compiled(r"\d.*\d").search(key)
    return bool(is_drawn) and len(set(key)) > 6


def _marked(id_: str, record: Record) -> Rule:
    head = with_parts(record["before"])

    def read(match: re.Match[str]) -> Iterator[Finding]:
        text, mark = match.string, match.start()
        floor = run_start(text, mark, _ALNUM + "_-+/.~", 100)
        start = compiled(rf"(?:{head})\Z").search(text, floor, mark)
        if start and not shapes.is_wordy(match[0][3:]) and len(set(match[0])) > 3:
            yield Finding(start.start(), match.end(), Kind.API_KEY)

    return Rule(id_, record["anchors"], with_parts(record["pattern"]), read)


def _unanchored(id_: str, record: Record) -> Rule:
    any_of = with_parts([*record["patterns"].values()])
    return Rule(id_, LONG_RUNS, f"(?:{any_of}){_END}", _read_unanchored)


def _read_unanchored(match: re.Match[str]) -> Iterator[Finding]:
    if shapes.is_random(match[0][-16:]) or shapes.is_random(match[0]):
        yield Finding(match.start(match.lastindex or 0), match.end(), Kind.API_KEY)


def _read_companion(match: re.Match[str]) -> Iterator[Finding]:
    if shapes.is_random(match[1]) and not match[1].islower():
        yield Finding(*match.span(1), Kind.SECRET)


def _read_jwt(match: re.Match[str]) -> Iterator[Finding]:
    whole = compiled(r"[\w-]++(?:={0,2}\.{1,2}[\w-]{2,}+){0,4}").match(match.string, match.start())
    if whole:
        yield Finding(*whole.span(), Kind.SECRET)


def vendor_of(key: str) -> str:
    """Empty if its format does not say."""
    forms, seen = records_in("vendors.toml"), folded(key)
    for record in (*forms["exact"].values(), *forms["marked"].values()):
        if "vendor" in record and any(folded(anchor) in seen for anchor in record["anchors"]):
            pattern = compiled(with_parts(record["pattern"]))
            if pattern.search(key) if "before" in record else pattern.fullmatch(key):
                return str(record["vendor"])
    by_vendor = forms["prefixed"]["vendor-prefix"]["prefixes"].items()
    fits = [(len(p), v) for v, prefixes in by_vendor for p in prefixes.split() if key.startswith(p)]
    return str(max(fits)[1]) if fits else ""


RULES = [
    *rules_in(
        "vendors.toml", prefixed=_prefixed, unanchored=_unanchored, exact=_exact, marked=_marked
    ),
    # A cloud's key id is mostly followed by its secret, which has no mark of its own.
    Rule(
        "cloud-secret-after-id",
        listed("AKIA ASIA LTAI AKID AKLT HPUA"),
        rf"{_START}(?:AKIA|ASIA|LTAI|AKID|AKLT|HPUA)[A-Za-z0-9]{{12,48}}+[^\x1a]{{1,48}}?"
        r"(?<![\w+/])([A-Za-z0-9+/]{30,60}+={0,2})(?![\w-])",
        _read_companion,
    ),
    # A JSON Web Token, whole or cut; and Docker's credentials as Kubernetes stores them.
    Rule(
        "jwt",
        ["eyJ"],
        rf"{_START}eyJ(?:[\w-]{{8,400}}+=?=?\.[\w.-]{{8}}|(?:hbGciOi|0eXAiOi)[\w-]{{40}}|hdXRocyI6)",
        _read_jwt,
    ),
]
