"""Phone, national ID, card and account numbers: by their checksum, their layout or their label."""

import re
from collections.abc import Iterator

from narrator._redaction.kinds import Kind, Level
from narrator._redaction.rules.data import Record, rules_in, with_parts
from narrator._redaction.scan import Finding, Rule, compiled, hides, line_before, listed

_START = r"(?<![A-Za-z0-9])(?:(?<!\d[.-])|(?<=\b1-))(?<![A-Za-z]-)"
_END = r"(?![A-Za-z0-9]|[.-]\d)"
# What a long number is when it only happens to look personal.
_MEASURE = r"""(?xi)
    (?: (?<![a-z]) (?:id|ts|size|bytes|length|offset|seed|inode|count|total) | (?-i:Id) | time\w*
      | order\w* | 订单号? | 流水号 ) \W{0,4} $
"""


def _digits(text: str) -> str:
    return compiled(r"\D").sub("", text)


def _is_card(text: str) -> bool:
    digits = _digits(text)
    issuers = (
        r"4(?:\d{15}|\d{18})|(?:5[1-5]|2[2-7]|35|6[045])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{14,17}"
    )
    luhn = sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits)))
    return compiled(issuers).fullmatch(digits) is not None and luhn % 10 == 0


def _is_resident_id(text: str) -> bool:
    """China's resident identity number ends in an ISO 7064 check character."""
    values = [10 if char in "Xx" else int(char) for char in text.replace(" ", "")]
    return sum(value << (17 - i) for i, value in enumerate(values)) % 11 == 1


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "")
    number = "".join(str(int(char, 36)) for char in compact[4:] + compact[:4])
    return len(compact) >= 15 and int(number) % 97 == 1


def _is_international(text: str) -> bool:
    # A diff adds lines that start with a number, and a signed number has no country's layout.
    digits = _digits(text)
    is_date = compiled(r"\+\d{4}-\d\d-\d\d|\+\d+\.\d+$|\+\d+\.\d+\.\d+\.\d{1,3}$").match(text)
    is_american = digits[0] != "1" or (len(digits) == 11 and digits[1] > "1")
    return 10 <= len(digits) <= 14 and is_american and not is_date


_CHECKS = {"card": _is_card, "resident-id": _is_resident_id, "international": _is_international}


def _by_layout(id_: str, record: Record) -> Rule:
    kind, check = Kind(record["kind"]), _CHECKS[record["check"]] if "check" in record else bool

    def read(match: re.Match[str]) -> Iterator[Finding]:
        before = line_before(match.string, match.start(), 24)
        is_measure = kind is not Kind.NATIONAL_ID and compiled(_MEASURE).search(before)
        if check(match[0]) and not (is_measure and match[0].isdigit()):
            yield Finding(*match.span(), kind)

    pattern = rf"{_START}(?:{with_parts(record['pattern'])}){_END}"
    return Rule(id_, record["anchors"], pattern, read, Level.STANDARD)


def _by_label(id_: str, record: Record) -> Rule:
    labels, value, least = "|".join(record["labels"]), with_parts(record["value"]), record["digits"]
    return Rule(
        id_,
        record["labels"],
        rf"(?i:(?:(?<![a-z])|(?-i:(?=[^a-z])))(?:{labels})(?:[ _-]?(?:number|num|no|card))?)"
        rf"(?:号码?|字?號碼?|番号| is| at| on)?[\"'\x11-\x13*.# ]{{0,3}}[:=：是为は>]?"
        rf"[\"'\x11-\x13* ]{{0,4}}({value}){_END}",
        hides(
            Kind(record["kind"]), lambda text: len(_digits(text)) >= least and len(set(text)) > 2
        ),
        Level.STANDARD,
    )


_COUNTRIES = listed("AE AT BE CH CZ DE DK ES FI FR GB GR HU IE IT LT LU NL NO PL PT RO SA SE TR")
_IBAN_STARTS = [f"{country}00{after}" for country in _COUNTRIES for after in "0 abcdilmnrw"]
_IBAN = r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"

RULES = [
    *rules_in("numbers.toml", layout=_by_layout, labelled=_by_label),
    Rule("iban", _IBAN_STARTS, _IBAN, hides(Kind.CARD, _is_iban), Level.STANDARD),
]

# These labels also head a table's columns.
_KINDS = {
    "labelled-phone": Kind.PHONE,
    "labelled-id": Kind.NATIONAL_ID,
    "labelled-account": Kind.CARD,
}
LABELS = {_KINDS[rule.id]: "|".join(rule.anchors) for rule in RULES if rule.id in _KINDS}
