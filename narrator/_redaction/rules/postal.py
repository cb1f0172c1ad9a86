"""Postal addresses that lead to a door. A city or a district alone stays."""

import re
import string
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from narrator._redaction.kinds import Kind, Level
from narrator._redaction.rules.data import Record, rules_in, with_parts
from narrator._redaction.scan import Finding, Rule, compiled
from narrator._redaction.values import MARGIN

if TYPE_CHECKING:
    from pyap.parser import AddressParser

_Country = Literal["US", "CA", "GB"]

_REACH = 120  # characters either side of an anchor
# A letter of a place's name, and not one of the small words that lead up to it.
_HAN = (
    r"(?:(?![在到是往于於去从從给給为為址住寄的了把请請我你他她们們这這该該个個与與或及])[一-鿿])"
)
_NUMBER = r"(?:\d{1,5}(?:-\d{1,4})?|[A-Za-z]\d{0,3}|[一二三四五六七八九十百零]{1,5})"
_PARTS = {
    "HAN": _HAN,
    "NUMBER": _NUMBER,
    "REGION": (
        rf"(?>{_HAN}{{1,8}}?(?:省|自治[区州县]|(?<![城上超股])市(?![场場])|[区區](?![域块别间])|[县縣旗盟镇鎮乡鄉]|街道)"
        r"[ ,，]?)"
    ),
    "STREET": (
        rf"(?>(?:{_HAN}|\d){{1,10}}?(?:(?<![道线链电思网回通短支环])路(?![由径线])|街|大道|巷|胡同|[一二三四五六七八九十头]条|弄|村(?:[东西南北]区)?|里"
        r"|(?<![通频渠管知报轨信])道)(?:[东西南北中]|[一二三四五六七八九\d]段)?)"
    ),
    "ESTATE": (
        rf"(?>(?:{_HAN}|[A-Z]){{1,12}}?"
        r"(?:SOHO(?: ?T\d)?|小区|社区|花园|花園|家园|公寓"
        r"|大厦|大廈|大楼|大樓|广场|廣場|中心|新村|[苑府庭湾城]|园|大学|校区)(?:小区|花园)?)"
    ),
    "DOOR": (
        rf"(?: ?[甲乙附之]?{_NUMBER} ?(?:号楼|号院|[号號](?![线線])"
        r"|[栋棟幢座塔楼樓层層室房弄巷期组区]|单元|單元))"
    ),
    "WORDS": r"(?:[A-ZÀ-Þ][a-zß-ž'’.-]{1,24}+(?:[ -][A-ZÀ-Þ][a-zß-ž'’.]{1,24}+){0,3})",
}


def _around(id_: str, record: Record) -> Rule:
    address = with_parts(record["address"], **_PARTS)

    def read(match: re.Match[str]) -> Iterator[Finding]:
        text, at = match.string, match.start()
        # An address lies in one clause, and looking no further keeps this quick.
        lead = compiled(record["within"]).match(text[max(0, at - _REACH) : at][::-1])
        for found in compiled(address).finditer(
            text, at - (lead.end() if lead else 0), at + _REACH
        ):
            if found.start() > match.end():
                return
            if found.end() > at:
                yield Finding(*found.span(found.lastindex or 0), Kind.ADDRESS)

    return Rule(id_, record["anchors"], with_parts(record["mark"], **_PARTS), read, Level.STRICT)


def _parser(country: _Country) -> "AddressParser":
    with warnings.catch_warnings(action="ignore"):  # its source has invalid escapes
        from pyap.parser import AddressParser

        return AddressParser(country)


def _read_by_postcode(code: re.Match[str]) -> Iterator[Finding]:
    """pyap reads 2 MB a second, so it is given only what ends in a postcode."""
    floor = max(0, code.start() - _REACH)
    # Blank margins keep the offsets.
    text = compiled(f"(?m)(?<=\n){MARGIN}").sub(
        lambda m: " " * len(m[0]), code.string[floor : code.end()]
    )
    street = r"\d[A-Za-z]?,? (?:[A-Z]\.? |\d+[a-z]{2} )?[A-Z][A-Za-z]+\b[^=(]*$"
    if not compiled(street).search(text):
        return
    country: _Country = "US" if code["US"] else "CA" if code["CA"] else "GB"
    for address in _parser(country).parse(text):
        # Its offsets are into a tidied copy.
        words = map(re.escape, re.findall(r"\w+", address.full_address))
        found = re.compile(r"\W+".join(words)).search(text)
        if found and found.end() == len(text):
            yield Finding(floor + found.start(), code.end(), Kind.ADDRESS)


_LETTERS = string.ascii_lowercase

RULES = [
    *rules_in("postal.toml", around=_around),
    Rule(
        "english-address",
        [form.format(c) for form in ("{} 00000", "{}, 00000", "0 0{}", "0{} 0") for c in _LETTERS],
        r"(?:(?P<US>(?:(?<= [A-Z])[A-Z]|(?<=[a-z]{2})[aeikostn](?<! at| in| to| on| is))"
        r",? \d{5}(?:-\d{4})?)"
        r"|(?<=\b[A-Z])(?P<CA>\d[A-Z] \d[A-Z]\d)|(?<=[A-Z\d])\d[A-Z]? \d[A-Z]{2})\b",
        _read_by_postcode,
        Level.STRICT,
    ),
]
