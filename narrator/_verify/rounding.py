"""A figure that is told rounded, or in another unit."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from narrator._verify.details import Number

_UNITS = (  # each family in its least unit
    {
        r"ms|milliseconds?|毫秒|ミリ秒": [1],
        r"s|secs?|seconds?|秒": [1000],
        r"m|mins?|minutes?|分": [60_000],
        r"h|hours?|小时|時間": [3_600_000],
    },
    {
        r"b|bytes?|字节|バイト": [1],
        r"ki?b?": [1000, 2**10],
        r"mi?b": [10**6, 2**20],
        r"gi?b": [10**9, 2**30],
    },
)
_POWERS = {r"k|thousand|千": 3, r"万": 4, r"m|million": 6, r"%": -2}
_ABOUT = re.compile(
    r"(?:about|around|roughly|nearly|almost|over|under|some|approx\S*|than"
    r"|[~≈约約近]|超过|およそ) ?$"
)
_OR_SO = re.compile(r"\+| ?(?:多|余|左右|[^ -~]{0,2}(?:以上|ほど|程度|前後))")
_SLACK = Decimal("0.05")  # of a figure that is said to be rough


def is_rounded(told: Number, text: str, numbers: Iterable[Decimal]) -> bool:
    """Whether it honestly gives one of the `numbers`, which are those of `text`."""
    decimals = -int(told.value.as_tuple().exponent)
    slack = Decimal("0.5").scaleb(-decimals)
    if is_rough := _ABOUT.search(told.before.lower()) or _OR_SO.match(told.after):
        slack = max(slack, told.value * _SLACK)
    figures = list(_in_its_unit(told, text, numbers))
    if is_rough or decimals:  # a bare whole number is a count, which is right or wrong
        figures += numbers
    return any(abs(figure - told.value) <= slack for figure in figures)


def _in_its_unit(told: Number, text: str, numbers: Iterable[Decimal]) -> Iterator[Decimal]:
    def is_told_in(unit: str) -> bool:
        return bool(re.match(rf"[ -]?(?:{unit})(?![a-z])", told.after.lower()))

    for unit, power in _POWERS.items():
        if is_told_in(unit):
            yield from (number.scaleb(-power) for number in numbers)
    for family in _UNITS:
        for own in (size for unit in family if is_told_in(unit) for size in family[unit]):
            yield from (number / own for number in numbers if number >= 1000)  # given bare
            for unit, sizes in family.items():
                pattern = rf"(?i)(?<![\d.])(\d{{1,15}}(?:\.\d{{1,9}})?) ?(?:{unit})(?![a-z])"
                for figure in re.findall(pattern, text):
                    yield from (Decimal(figure) * size / own for size in sizes)
    if is_told_in("%"):
        yield from map(Decimal, re.findall(r"(?<![\d.])(\d{1,3}\.\d{1,9}) ?%", text))
