"""Phone, national ID, card and account numbers: by their checksum, their layout or their label."""

import re
from collections.abc import Iterator

from narrator._redaction.kinds import Kind, Level
from narrator._redaction.rules.data import Record, rules_in, with_parts
from narrator._redaction.scan import Finding, Rule, compiled, hides, line_before, listed, run_start
from narrator._redaction.values import MARGIN

_START = r"(?<![A-Za-z0-9])(?:(?<!\d[.-])|(?<=\b1-))(?<![A-Za-z]-)(?<![-,\[(]\.)"
_END = r"(?!(?!x\d{1,5}\b)[A-Za-z0-9]|[.-]\d)"  # an extension may follow
# What a long number is when it only happens to look personal.
_MEASURE = r"""(?xi)
    (?: (?<![a-z]) (?:id|ts|size|bytes|length|offset|seed|inode|count|total)
      | (?<![a-z]) (?:depth|limit|max|port|pid|line) | (?-i:Id) | time\w*
      | order\w* | 订单号? | 流水号 ) \W{0,4} $
"""
# Visa, Mastercard and Mir, American Express, Diners, JCB, UnionPay and Discover, Maestro.
_ISSUED = r"""(?x)
    4(?:\d{12}|\d{15}|\d{18}) | (?:5\d|2[2-7])\d{14} | 3[47]\d{13} | 3[0689]\d{12} | 35\d{14,17}
  | (?:1800|2131)\d{11} | 6\d{15} | 6[25]\d{14,17}
  | (?:50(?:18|20|38)|5893|6304|6759|676[1-3])\d{8,15}
"""
# A date, a time since 1970, a decimal, an IP address, a round number, a range, an integer's limit.
_NOT_A_PHONE = r"""(?x)
    (?:19|20)\d\d[-./]?[01]\d[-./]?[0-3]\d(?!\d{1,3}$) | \d\d?[-./]\d\d?[-./](?:19|20)\d\d
  | 1[5-9]\d{8}(?:\d{3})?$
  | \d+\.\d+$ | \d{1,3}(?:\.\d{1,3}){3}$ | \d[\d ]{0,3}0{3}[ 0]*$
  | \d{3,4}[ -]\d{3,4}$(?<!\d{3}-\d{4})(?<!\d{3}[ ]\d{4})
  | 214748364 | 429496729
"""


def _digits(text: str) -> str:
    return compiled(r"\D").sub("", text)


def _passes_luhn(text: str) -> bool:
    digits = _digits(text)
    total = sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits)))
    return 12 <= len(digits) <= 19 and total % 10 == 0


def _is_card(text: str) -> bool:
    return compiled(_ISSUED).fullmatch(_digits(text)) is not None and _passes_luhn(text)


def _could_be_a_card(text: str) -> bool:
    """People mistype a number, and documents make one up."""
    return _passes_luhn(text) or compiled(r"[3-6]\d{11,18}").fullmatch(_digits(text)) is not None


def _could_be_a_phone(text: str) -> bool:
    digits = _digits(text)
    if compiled(_NOT_A_PHONE).match(text) or not 7 <= len(digits) <= 15:
        return False
    groups = text.split()
    unit = 8 if len(groups) > 2 else 256
    if groups[1:] and all(g.isdigit() and g[0] != "0" and int(g) % unit == 0 for g in groups):
        return False  # sizes
    return len(digits) > 8 or not text.isdigit()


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


_CHECKS = {
    "card": _is_card,
    "resident-id": _is_resident_id,
    "international": _is_international,
    "card-like": _could_be_a_card,
    "phone-like": _could_be_a_phone,
}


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


def _by_mention(id_: str, record: Record) -> Rule:
    """Words such as "call" are too common to start from, so this starts from the number."""
    kind, check, cues = Kind(record["kind"]), _CHECKS[record["check"]], "|".join(record["cues"])
    cue = rf"(?ui:(?:(?<![a-z])|(?-i:(?=[^a-z])))(?:{cues})(?-i:(?![a-z])|(?<![a-z])))"

    def read(match: re.Match[str]) -> Iterator[Finding]:
        text, end = match.string, match.end()
        start = run_start(text, match.start(), "0123456789 ().-+/", 28)
        number = compiled(
            rf"{_START}(?<![#/])(?<![a-z]\d:)[+(]{{0,2}}\d(?:[ .()/-]{{0,2}}\d)*\Z"
        ).search(text, start, end)
        if not number or not check(number[0]):
            return
        start = number.start()
        margin = compiled(f"(?m)^{MARGIN}")
        before = margin.sub("", line_before(text, start, 64))
        if not compiled(r"[^\W\d]|[^\x00-\x7f]").search(
            before
        ):  # its label may be on the line above
            before = margin.sub("", text[max(0, start - 64) : start]).replace("\n", " ")
        is_told = compiled(rf"{cue}[^\d;{{}}=]{{0,40}}(?:=\W{{0,3}})?$").search(before)
        if (is_told and not compiled(_MEASURE).search(before)) or compiled(
            rf"\W{{1,2}}(?:(?:is|was|as) (?:\w+ ){{0,3}}|是.{{0,4}}|(?<=[(-])){cue}"
        ).match(text, end):
            yield Finding(start, end, kind)

    return Rule(id_, record["anchors"], _NUMBER_ENDS, read, Level.STANDARD)


_NUMBER_ENDS = (
    r"(?:(?<![\w.])\d{7,19}+|\d\d[ -]\d{3,6}(?: \d\d){0,2}"
    r"|\d\d[ .-]\d\d[ .-]\d\d|\d\.\d{3}\.\d{4}|. \d{3}-\d\d-\d\d)"
    r"(?![ .:/-]?\d|[A-Za-wyz_%]|x(?!\d)| ?(?:times|bytes|ms|ns|rows|items|tokens)\b)"
)
_COUNTRIES = listed("AE AT BE CH CZ DE DK ES FI FR GB GR HU IE IT LT LU NL NO PL PT RO SA SE TR")
_IBAN_STARTS = [f"{country}00{after}" for country in _COUNTRIES for after in "0 abcdilmnrw"]
_IBAN = r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"

RULES = [
    *rules_in("numbers.toml", layout=_by_layout, labelled=_by_label, mentioned=_by_mention),
    Rule("iban", _IBAN_STARTS, _IBAN, hides(Kind.CARD, _is_iban), Level.STANDARD),
]

# These labels also head a table's columns.
_KINDS = {
    "labelled-phone": Kind.PHONE,
    "labelled-id": Kind.NATIONAL_ID,
    "labelled-account": Kind.CARD,
}
LABELS = {_KINDS[rule.id]: "|".join(rule.anchors) for rule in RULES if rule.id in _KINDS}
