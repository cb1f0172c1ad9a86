"""Phone, national ID, card and account numbers: by their checksum, their layout or their label."""

import re
from collections.abc import Callable, Iterator

from narrator._redaction.kinds import Kind, Level
from narrator._redaction.scan import Finding, Rule, compiled, hides, line_before, listed

LABELS = {
    Kind.PHONE: (
        "phone|telephone|mobile|tel|fax|whatsapp|msisdn|cellphone|contact"
        "|call me|text me|reach me|电话|電話|手机|手機|座机|联系方式|携帯|連絡先|전화|연락처"
    ),
    Kind.NATIONAL_ID: (
        "passport|ssn|id_card|idcard|national_id|id_number"
        "|social security|national id|national insurance|ni number|nino"
        "|aadhaar|nric|hkid|cpf|tax_id|tax id|주민등록번호"
        "|driver_license|drivers_license|driver's license|my_number|证件"
        "|身份证|身分證|护照|護照|社保|驾驶证|マイナンバー|個人番号|旅券|パスポート|免許証"
    ),
    Kind.CARD: (
        "card_number|cardnumber|card number|card_no|cardno|credit card|bank_account"
        "|account_number|accountnumber|account number"
        "|卡号|卡號|银行卡|银行账号|カード番号|口座番号"
    ),
}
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


def _by_layout(kind: Kind, anchors: str, pattern: str, check: Callable[[str], bool] = bool) -> Rule:
    def read(match: re.Match[str]) -> Iterator[Finding]:
        before = line_before(match.string, match.start(), 24)
        is_measure = kind is not Kind.NATIONAL_ID and compiled(_MEASURE).search(before)
        if check(match[0]) and not (is_measure and match[0].isdigit()):
            yield Finding(*match.span(), kind)

    return Rule(anchors.split("|"), rf"{_START}(?:{pattern}){_END}", read, Level.STANDARD)


def _by_label(kind: Kind, labels: str, value: str, least: int) -> Rule:
    names = labels.split("|")
    return Rule(
        names,
        rf"(?i:(?:(?<![a-z])|(?-i:(?=[^a-z])))(?:{labels})(?:[ _-]?(?:number|num|no|card))?)"
        rf"(?:号码?|字?號碼?|番号| is| at| on)?[\"'\x11-\x13*.# ]{{0,3}}[:=：是为は>]?"
        rf"[\"'\x11-\x13* ]{{0,4}}({value}){_END}",
        hides(kind, lambda text: len(_digits(text)) >= least and len(set(text)) > 2),
        Level.STANDARD,
    )


def _read_iban(match: re.Match[str]) -> Iterator[Finding]:
    if _is_iban(match[0]):
        yield Finding(*match.span(), Kind.CARD)


_IBAN_COUNTRIES = listed(
    "AE AT BE CH CZ DE DK ES FI FR GB GR HU IE IT LT LU NL NO PL PT RO SA SE TR"
)

RULES = [
    _by_layout(
        Kind.PHONE,
        "0" * 11,
        r"(?:(?:86|0086)?1[3-9]\d{9}|0[789]0[1-9]\d{7})(?! ?(?:bytes|B\b|ns\b|ms\b))",
    ),
    _by_layout(
        Kind.PHONE,
        "000-0000-0|000 0000 0|00-0000-0|000-000-0|000.000.0|(000)|(0000)|000-0000000|0000-0000000",
        r"1[3-9]\d([ -])\d{4}\1\d{4}"  # China, mobile
        r"|(?:0\d\d\d?-|\(0\d\d\d?\) ?)[2-8]\d{6,7}"  # China, fixed
        r"|0[5789]0([ -])\d{4}\2\d{4}|0[1-9]-\d{4}-\d{4}|0[1-9]\d-\d{3}-\d{4}"  # Japan
        r"|010-\d{4}-\d{4}"  # Korea
        r"|\([2-9]\d\d\) ?[2-9]\d\d[ -]\d{4}|[2-9]\d\d([.-])[2-9]\d\d\3\d{4}",  # North America
    ),
    _by_layout(
        Kind.PHONE,
        "+00|+0 |+0-|+0(|+0.",
        r"(?<![+=/)\]])\+[1-9]"
        r"(?:\d{9,13}|\d{0,2}(?:[ .-]|[ .-]?\(\d{1,4}\) ?)\d{1,11}(?:[ .-]\d{2,8}){0,4})",
        _is_international,
    ),
    _by_layout(
        Kind.NATIONAL_ID,
        "00000000000000000|000000 00000000 0",
        r"[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d ?\d{3}[\dXx]",
        _is_resident_id,
    ),
    _by_layout(Kind.PHONE, "0000-00-0000", r"0[1-9]\d\d-\d\d-\d{4}"),  # rural Japan
    _by_layout(Kind.NATIONAL_ID, "000-00-0000", r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}"),
    _by_layout(
        Kind.CARD,
        "00000000000000|0000 0000 0000 0|0000-0000-0000-0|0000 000000 0|0000-000000-0",
        r"\d{15,19}|\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3}(?!/))?|\d{6}\1\d{4,5})",
        _is_card,
    ),
    Rule(
        [
            f"{country}00{after}"
            for country in _IBAN_COUNTRIES
            for after in ("0", " ", *"abcdilmnrw")
        ],
        r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b",
        _read_iban,
        Level.STANDARD,
    ),
    _by_label(
        Kind.PHONE,
        LABELS[Kind.PHONE],
        r"\+?\(?\d{1,15}\)?(?:[ .-]?\(\d{1,4}\)\d{0,8}|[ .-]\d{1,8}){0,5}",
        8,
    ),
    _by_label(
        Kind.NATIONAL_ID,
        LABELS[Kind.NATIONAL_ID],
        r"(?:[A-Z]{1,2} ?)?\d{2,18}(?:[ .-]\d{2,7}){0,3}(?: ?[A-Z]|x|\([\dA]\))?",
        6,
    ),
    _by_label(
        Kind.CARD,
        LABELS[Kind.CARD],
        r"\d{4,19}(?:[ -]\d{3,6}){0,4}",
        7,
    ),
    _by_label(Kind.CARD, "iban", r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?\d{1,3})?", 8),
    _by_label(Kind.CARD, "cvv|cvc", r"\d{3,4}", 3),
]
