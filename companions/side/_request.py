"""What was typed after `/side`."""

import re
from dataclasses import dataclass
from typing import Literal

from dsh_bridge.kit import Flag, Refusal, peel_flags

_FLAGS = (Flag("--fork"),)
_NUMBER = re.compile(r"[#＃]?(\d{1,9})")
_NOTHING = re.compile(r"""[\s"'“”‘’「」\u200b\ufeff]*""")
_ENDS_OF_FLAGS = ("--", "—", "——", "－－")


@dataclass(frozen=True)
class Request:
    verb: Literal["open", "list", "back", "close", "help"]
    message: str = ""
    fork: bool = False
    number: int | None = None


def parse(text: str) -> Request:
    """A line is a message unless all of it reads as a subcommand: `close the file` is one."""
    text, flags = peel_flags(text, _FLAGS)
    first, rest = _first_word(text)
    verb = first.lower()
    if "--fork" in flags:
        return Request("open", _message(text), fork=True)
    if "--help" in flags or (verb == "help" and not rest):
        return Request("help")
    if verb == "list" and not rest:
        return Request("list")
    if verb in ("back", "close") and _meant_as_number(rest):
        return Request("back" if verb == "back" else "close", number=_number(verb, rest))
    return Request("open", _message(text.strip()))


def _first_word(text: str) -> tuple[str, str]:
    first, rest, *_ = *text.strip().split(maxsplit=1), "", ""
    return first, rest


def _meant_as_number(text: str) -> bool:
    words = text.split()
    return len(words) <= 1 or all(_NUMBER.fullmatch(word.strip(",")) for word in words)


def _number(verb: str, text: str) -> int | None:
    if not text:
        return None
    if found := _NUMBER.fullmatch(text):
        return int(found[1])
    raise Refusal("not-a-number", verb=verb)


def _message(text: str) -> str:
    """Exactly as it was typed, quotes and lines included."""
    if not text:
        return ""
    first, rest = _first_word(text)
    if first in _ENDS_OF_FLAGS:
        text = rest
    elif first.isascii() and re.match(r"--?[A-Za-z]", first):
        raise Refusal("unknown-flag")
    elif "--fork" in peel_flags(text.rsplit(maxsplit=1)[-1], _FLAGS).flags:
        raise Refusal("late-fork")  # it would start clean, which is not what was meant
    if _NOTHING.fullmatch(text):
        raise Refusal("empty-message")
    return text
