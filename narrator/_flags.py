"""The flags, and their parser. It loads nothing heavy, so that `--help` is quick."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from narrator._exits import Exit, Stop, nearest
from narrator._i18n import LANGUAGES, Translator
from narrator._words import plain_flags


class Flag(NamedTuple):
    name: str
    value: str = ""  # as the help shows it: none for a switch, `[X]` optional, `X...` repeatable
    setting: str = ""  # the one that it overrides


LANG = Flag("--lang", "zh-CN|en|ja", "lang")
HELP = Flag("--help")
REDACTION_FLAGS = (
    Flag("--redact", "off|minimal|standard|strict", "redact"),
    Flag("--hide", "TERM..."),
    Flag("--keep", "TERM..."),
)
REPORT_FLAGS = (
    Flag("--schema", "NAME|PATH|URL", "schema"),
    LANG,
    Flag("--format", "html|md|json", "format"),
    Flag("--detail", "brief|full", "detail"),
    Flag("--output", "DIR", "outputDir"),
    Flag("--turns", "1-3,5"),
    *REDACTION_FLAGS,
    Flag("--no-llm"),
    Flag("--dry-run"),
    Flag("--model", "[PROVIDER/]MODEL", "model"),
    Flag("--token-budget", "N", "tokenBudget"),
    Flag("--max-tokens", "N", "maxTokens"),
    Flag("--max-calls", "N", "maxCalls"),
    Flag("--upload", "[ENDPOINT]"),
    Flag("--yes"),
    Flag("--no-confirm"),
)
TERMINAL_FLAGS = (
    Flag("--open"),
    Flag("--base-url", "URL"),
    Flag("--api-key-env", "NAME"),
    Flag("--auth-env", "NAME"),
)

_LANGUAGES = {lang.lower(): lang for lang in LANGUAGES}


class Arguments(NamedTuple):
    operand: str
    flags: dict[str, Any]  # those that were given, by name


def parse(words: Sequence[str], flags: Sequence[Flag], *, operand: bool = True) -> Arguments:
    flags = (*flags, HELP)
    parser = argparse.ArgumentParser(
        add_help=False, allow_abbrev=False, exit_on_error=False, argument_default=argparse.SUPPRESS
    )
    for flag in flags:
        names = [flag.name, "-h"] if flag is HELP else [flag.name]
        parser.add_argument(*names, dest=flag.name, **_behaviour(flag))
    taking_values = {flag.name: flag for flag in flags if flag.value and not _optional(flag)}
    try:
        given, rest = parser.parse_known_args(plain_flags(words, taking_values))
    except argparse.ArgumentError as error:
        name = (error.argument_name or "").partition("/")[0]
        if name in taking_values:
            value = taking_values[name].value.removesuffix("...")
            raise Stop(Exit.USAGE, "usage.needs-value", flag=name, value=value) from None
        raise Stop(Exit.USAGE, "usage.takes-no-value", flag=name) from None

    operands = [word for word in rest if word != "--"]
    for word in operands:
        if unknown := re.match(r"--?[A-Za-z][\w-]*(?==|$)", word):  # its value could be a token
            close = nearest(unknown[0], (flag.name for flag in flags))
            raise Stop(Exit.USAGE, "usage.unknown-flag", flag=unknown[0], suggestions=close)
    if len(operands) > operand:
        raise Stop(Exit.USAGE, "usage.too-many")
    return Arguments(operands[0] if operands else "", vars(given))


def language(words: Sequence[str], default: object) -> str:
    """The language for messages, found even on a command line that does not parse."""
    plain = re.findall(r"--lang[= ](\S+)", " ".join(plain_flags(words, ())))
    for name in (*reversed(plain), default):
        if known := _LANGUAGES.get(str(name).lower()):
            return known
    return "en"


def describe(flags: Sequence[Flag], t: Translator) -> str:
    lines = []
    for flag in flags:
        usage = f"  {flag.name} {flag.value}".rstrip()
        column = usage.ljust(26) if len(usage) < 25 else f"{usage}\n{'':26}"
        lines.append(column + t(f"flag.{flag.name[2:]}"))
    return "\n".join(lines)


def _optional(flag: Flag) -> bool:
    return flag.value.endswith("]")


def _behaviour(flag: Flag) -> dict[str, Any]:
    if not flag.value:
        return {"action": "store_true"}
    if _optional(flag):
        return {"nargs": "?", "const": ""}
    return {"action": "append" if flag.value.endswith("...") else "store"}
