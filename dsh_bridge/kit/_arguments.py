"""A typed command's flags, whichever dashes and quotes an input method put in it."""

import argparse
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from dsh_bridge.kit._wording import Refusal, Translator, language_named

_DASHES = "-‐‑‒–—―−－ー"
_QUOTES = {'"': '"', "'": "'", "“": "”“", "”": "”", "„": "“”", "‘": "’‘", "「": "」", "＂": "＂"}
_NAME = rf"[{_DASHES}]*[A-Za-zＡ-Ｚａ-ｚ][A-Za-zＡ-Ｚａ-ｚ{_DASHES}]*"
_FLAG = re.compile(rf"({_NAME})(?:[=＝](.*))?", re.DOTALL)
_BEFORE_VALUE = re.compile(rf"({_NAME})[=＝]")
# A quote counts only at the start of a word or a value, and a backslash never does: `O'Brien`
# and `C:\reports\` are then what they look like.
_VALUE = re.compile(
    "|".join(rf"{opening}(.*?)[{closing}](?!\S)" for opening, closing in _QUOTES.items())
    + rf"|(?P<unclosed>[{''.join(_QUOTES)}])|(\S*)",
    re.DOTALL,
)
_WORD = re.compile(r"\S+")


class Flag(NamedTuple):
    name: str
    value: str = ""  # as the help shows it: none for a switch, `[X]` optional, `X...` repeatable
    setting: str = ""  # the one that it overrides

    @property
    def needs_value(self) -> bool:
        return bool(self.value) and not self.value.endswith("]")


class Arguments(NamedTuple):
    operand: str
    flags: dict[str, Any]  # those that were given, by name


LANG = Flag("--lang", "zh-CN|en|ja", "lang")
_HELP = Flag("--help")


def parse_line(line: str, flags: Sequence[Flag], *, operand: bool = True) -> Arguments:
    """What was typed after a slash command. There `lang=en` is as good as `--lang en`.

    A switch needs no dashes either, unless it could be taken for the operand.
    """
    known = {flag.name: flag for flag in (*flags, _HELP)}
    words: list[str] = []
    position, is_value = 0, False
    while start := _WORD.search(line, position):
        named = None if is_value else _BEFORE_VALUE.match(line, start.start())
        if named and not (named[0][0] in _DASHES or _spelt(named[1]) in known):
            named = None
        value = _VALUE.match(line, named.end() if named else start.start())
        assert value  # its last alternative matches anywhere
        if value["unclosed"]:
            raise Refusal("usage.unclosed-quote")
        word, position = value[value.lastindex or 0], value.end()
        if named:
            word = f"{_spelt(named[1])}={word}"
        elif not is_value and _spelt(word) in ((_HELP.name,) if operand else known):
            word = _spelt(word)
        is_value = (
            not is_value and word[:1] in _DASHES and known.get(_spelt(word), _HELP).needs_value
        )
        words.append(word)
    return parse_words(words, flags, operand=operand)


def parse_words(words: Sequence[str], flags: Sequence[Flag], *, operand: bool = True) -> Arguments:
    """A command line that a shell has split. `--help` is always among the flags."""
    flags = (*flags, _HELP)
    parser = argparse.ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False, argument_default=argparse.SUPPRESS
    )
    for flag in flags:
        names = [flag.name, "-h"] if flag is _HELP else [flag.name]
        parser.add_argument(*names, dest=flag.name, **_behaviour(flag))
    needing_values = {flag.name: flag for flag in flags if flag.needs_value}
    try:
        given, rest = parser.parse_known_args(_in_ascii(words, needing_values))
    except argparse.ArgumentError as error:
        name = (error.argument_name or "").partition("/")[0]
        if name in needing_values:
            value = needing_values[name].value.removesuffix("...")
            raise Refusal("usage.needs-value", flag=name, value=value) from None
        raise Refusal("usage.takes-no-value", flag=name) from None

    operands = [word for word in rest if word != "--"]
    dashes = "--?" if operand else "-{0,2}"
    for word in operands:
        # Only its name is repeated: its value could be a token.
        if unknown := re.match(rf"{dashes}[A-Za-z][\w-]*(?==|$)", word):
            close = nearest(_spelt(unknown[0]), (flag.name for flag in flags))
            raise Refusal("usage.unknown-flag", flag=unknown[0], suggestions=close)
    if len(operands) > operand:
        raise Refusal("usage.too-many")
    return Arguments(operands[0] if operands else "", vars(given))


def peel_flags(line: str, flags: Sequence[Flag], *, dashless: bool = False) -> Arguments:
    """For a command that takes free text: the flags before it, and the text exactly as typed.

    `lang=en` could begin the text, so it is a flag only with `dashless`.
    """
    known = {flag.name: flag for flag in (*flags, _HELP)} | {"-h": _HELP}
    rest = line.strip()
    while rest:
        word, after = first_word(rest)
        typed = _FLAG.fullmatch(word)
        flag = known.get(_spelt(typed[1])) if typed else None
        if not (typed and flag and (word[0] in _DASHES or (dashless and typed[2]))):
            break
        rest = first_word(after)[1] if flag.needs_value and typed[2] is None else after
    taken = line.strip().removesuffix(rest)
    return Arguments(rest, parse_line(taken, flags, operand=False).flags)


def strip_flags(line: str, flags: Sequence[Flag]) -> Arguments:
    """The flags at either end, and what is between them as typed: a path may have spaces."""
    rest, before = peel_flags(line, flags, dashless=True)
    for word in list(_WORD.finditer(rest))[-2 * len(flags) - 1 :]:
        left, after = peel_flags(rest[word.start() :], flags, dashless=True)
        if not left:
            return Arguments(rest[: word.start()].rstrip(), before | after)
    return Arguments(rest, before)


def typed_language(words: Iterable[str]) -> str | None:
    """The language for messages, found even in a command that does not parse."""
    typed = re.findall(r"(?:--lang[= ]|(?<!\S)lang[=＝])(\S+)", " ".join(_in_ascii(words, {})))
    return next(filter(None, map(language_named, reversed(typed))), None)


def describe_flags(flags: Sequence[Flag], t: Translator) -> str:
    """The help's list. Each flag's phrase is `flag.<name>`."""
    lines = []
    for flag in flags:
        usage = f"  {flag.name} {flag.value}".rstrip()
        column = usage.ljust(26) if len(usage) < 25 else f"{usage}\n{'':26}"
        lines.append(column + t(f"flag.{flag.name[2:]}"))
    return "\n".join(lines)


def first_word(text: str) -> tuple[str, str]:
    """Such as a subcommand, and the rest."""
    first, rest, *_ = *text.strip().split(maxsplit=1), "", ""
    return first, rest


def is_dash(word: str) -> bool:
    """Whether it is `-` or `--`, however it was typed."""
    return bool(word.strip()) and not word.strip().strip(_DASHES)


def nearest(typed: str, known: Iterable[str]) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(typed[:100].lower(), list(known), n=1)


def _spelt(name: str) -> str:
    """A flag's name in ASCII, with its dashes."""
    name = re.sub(f"[{_DASHES}]", "-", normalize("NFKC", name)).lstrip("-").lower()
    return f"{'-' if len(name) == 1 else '--'}{name}"


def _in_ascii(words: Iterable[str], needing_values: dict[str, Flag]) -> list[str]:
    """Spell every flag plainly, and drop the curly quotes that a shell leaves around a value."""
    plain: list[str] = []
    for word in words:
        flag = _FLAG.fullmatch(word) if word[:1] in _DASHES else None
        if flag is None or (plain and plain[-1] in needing_values):
            plain.append(_unquoted(word))
        else:
            plain.append(_spelt(flag[1]) + ("" if flag[2] is None else f"={_unquoted(flag[2])}"))
    return plain


def _unquoted(word: str) -> str:
    return word[1:-1] if word[:1] + word[-1:] in ("“”", "‘’") else word


def _behaviour(flag: Flag) -> dict[str, Any]:
    if not flag.value:
        return {"action": "store_true"}
    if not flag.needs_value:
        return {"nargs": "?", "const": ""}
    return {"action": "append" if flag.value.endswith("...") else "store"}
