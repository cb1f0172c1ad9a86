"""What was typed after `/side`."""

import re
from contextlib import suppress
from dataclasses import dataclass

from dsh_bridge.kit import LANG, Arguments, Flag, Refusal, first_word, peel_flags, strip_flags

_FORK = Flag("--fork")
_NUMBER = re.compile(r"[#＃]?\d{1,9}")
_NOTHING = re.compile(r"""[\s"'“”‘’「」\u200b\ufeff]*""")
_ENDS_OF_FLAGS = ("--", "—", "——", "－－")


@dataclass(frozen=True)
class SideCommand:
    verb: str  # open, list, back, close or help
    message: str = ""
    fork: bool = False
    number: int | None = None


def split_flags(line: str) -> Arguments:
    """A message keeps all that follows its first word. A subcommand may have flags after it."""
    with suppress(Refusal):
        if _is_subcommand((arguments := strip_flags(line, [LANG])).operand):
            return arguments
    return peel_flags(line, [_FORK, LANG])


def parse(arguments: Arguments) -> SideCommand:
    text, flags = arguments
    if "--help" in flags and "--fork" not in flags:
        return SideCommand("help")
    if "--fork" in flags or not _is_subcommand(text):
        return SideCommand("open", _message(text), fork="--fork" in flags)
    verb, rest = first_word(text.lower())
    if rest and not _NUMBER.fullmatch(rest):
        raise Refusal("error.not-a-number", verb=verb)
    return SideCommand(verb, number=int(rest.lstrip("#＃")) if rest else None)


def _is_subcommand(text: str) -> bool:
    """Only if all of it reads as one: `close the file` is a message."""
    match text.lower().split():
        case ["list" | "help"]:
            return True
        case ["back" | "close", *words]:
            return len(words) <= 1 or all(_NUMBER.fullmatch(word.strip(",")) for word in words)
    return False


def _message(text: str) -> str:
    """Exactly as it was typed, quotes and lines included."""
    if not text:
        return ""
    first, rest = first_word(text)
    if first in _ENDS_OF_FLAGS:
        text = rest
    elif first.isascii() and re.match(r"--?[A-Za-z]", first):
        raise Refusal("error.unknown-flag")
    elif "--fork" in peel_flags(text.rsplit(maxsplit=1)[-1], [_FORK]).flags:
        raise Refusal("error.late-fork")  # it would start clean, which is not what was meant
    if _NOTHING.fullmatch(text):
        raise Refusal("error.empty-message")
    return text
