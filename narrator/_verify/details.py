"""The details of a statement that code can look up: numbers, paths, quotations and code."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from narrator._redaction import PLACEHOLDER
from narrator._refs import CITATION

_QUOTED = re.compile(
    r"`+([^`\n]+)`+|\"([^\"\n]+)\"|“([^”\n]+)”|「([^」\n]+)」|『([^』\n]+)』"
    r"|(?<![A-Za-z0-9])['‘]([^'’\n]{2,200})['’](?![A-Za-z0-9])"
)
_WORD = re.compile(r"[A-Za-z0-9_./\\~@-]+")
_PATH = re.compile(
    r".*\w\w\.[A-Za-z]\w{0,9}|.*\w\.[a-z]{2,4}|[.~]{0,2}/\w.*/.*|[.~]{1,2}/.*|.*/\w.*\.\w+"
)
_FILE_AND_LINE = re.compile(r"(\S+\.\w{1,9}):\d+(?:[-:]\d+)?")
_PRODUCT = re.compile(r"[A-Z]\w*\.(?:js|NET|Net)")
_HASH_OR_VERSION = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64}|v?\d+(?:\.\d+){2,}")
_NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
_CLAIMED_NUMBER = re.compile(rf"(?<![A-Za-z_\d])(?<![A-Z]-)(?:{_NUMBER})")  # not UTF-8 or sha256
_HAN_NUMBER = re.compile(
    r"(?<![几数多])[一二两三四五六七八九]?[十百千][零一二三四五六七八九十百]*(?=[个個项条次件])"
)
_LIST_MARK = re.compile(r"^\s*\d{1,2}[.)、](?!\d)|\(\d\)")
_ELLIPSIS = re.compile(r"\[…\]|\[\.\.\.\]|…+|\.\.\.")
_FOLDED = str.maketrans({**dict.fromkeys("'\"`‘’“”*", ""), "\\": "/", "–": "-", "—": "-", "−": "-"})


class Literal(NamedTuple):
    text: str

    def is_in(self, folded: str) -> bool:
        """An ellipsis may stand for anything, and a function may be named with `()`."""
        pieces = _ELLIPSIS.split(fold(self.text).replace("()", "…"))
        return all(piece.removeprefix("./").strip(",.;:!?。、") in folded for piece in pieces)


class Number(NamedTuple):
    text: str
    value: Decimal
    before: str  # the words around it, which tell what it counts
    after: str


Detail = Literal | Number


def fold(text: str) -> str:
    """Without the differences that honest copying makes: case, width, spacing and quote style."""
    return "".join(unicodedata.normalize("NFKC", text).translate(_FOLDED).casefold().split())


def numbers_in(text: str) -> set[Decimal]:
    text = unicodedata.normalize("NFKC", text)
    whole = {number.replace(",", "") for number in re.findall(_NUMBER, text)}
    return set(map(Decimal, whole | set(re.findall(r"\d+", text))))


def details(statement: str) -> Iterator[Detail]:
    prose = CITATION.sub(" ", statement)
    for quoted in _QUOTED.finditer(prose):
        text = quoted[quoted.lastindex or 0]
        place = _FILE_AND_LINE.fullmatch(text)  # a log seldom spells a place this way
        yield Literal(place[1] if place else text)
    prose = unicodedata.normalize("NFKC", PLACEHOLDER.sub(" ", _QUOTED.sub(" ", prose)))

    literals: list[Literal] = []

    def take_literal(match: re.Match[str]) -> str:
        word = match[0].rstrip(".-")
        if len(word) > 300 or _PRODUCT.fullmatch(word):
            return " "
        if _PATH.fullmatch(word) or _HASH_OR_VERSION.fullmatch(word):
            literals.append(Literal(word.removeprefix("v") if word[1].isdigit() else word))
            return " "
        return match[0]

    prose = _LIST_MARK.sub(" ", _WORD.sub(take_literal, prose))
    yield from literals
    for pattern, read in ((_CLAIMED_NUMBER, _arabic), (_HAN_NUMBER, _han)):
        for found in pattern.finditer(prose):
            before, after = prose[max(found.start() - 16, 0) : found.start()], prose[found.end() :]
            yield Number(found[0], read(found[0]), before, after[:32])


def _arabic(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))


def _han(text: str) -> Decimal:
    total = digit = 0
    for character in text.replace("两", "二"):
        if character in "十百千":
            total += (digit or 1) * 10 ** ("十百千".index(character) + 1)
            digit = 0
        else:
            digit = "零一二三四五六七八九".index(character)
    return Decimal(total + digit)
