"""What is asked for: the settings, changed by the command's words or the tool's arguments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

from narrator._exits import Stop, nearest
from narrator._i18n import LANGUAGES, Refusal
from narrator._words import split_words

MOST_TURNS = 100_000

_SWITCHES: dict[str, dict[str, Any]] = {
    "minimal": {"minimal": True},
    "no-git": {"git": False},
    "no-handoff": {"handoff": False},
    "processes": {"processes": True},
    "help": {"help": True},
}
_WITH_VALUES = ("doc", "remaining", "lang")
_DASHES = re.compile("[-‐‑‒–—―−ー]")
_BARE_NAME = re.compile(r"(?<!\S)(?=doc[=＝])", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Request:
    lang: str
    git: bool
    handoff: bool
    processes: bool
    documents: tuple[str, ...]
    models_document: str = ""
    remaining: int | None = None
    depends_on_early: bool | None = None
    early_recorded: bool | None = None
    minimal: bool = False
    help: bool = False


def from_settings(settings: Mapping[str, Any]) -> Request:
    checks = settings["checks"]
    return Request(
        lang=settings["lang"],
        git=checks["git"],
        handoff=checks["handoff"],
        processes=checks["processes"],
        documents=tuple(filter(None, map(str.strip, checks["handoffPaths"]))),
    )


def from_tool(arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> Request:
    remaining = arguments.get("remainingRounds")
    return replace(
        from_settings(settings),
        models_document=arguments.get("handoffDoc", "").strip(),
        remaining=None if remaining is None else int(remaining),
        depends_on_early=arguments.get("dependsOnEarly"),
        early_recorded=arguments.get("earlyDecisionRecorded"),
    )


def from_command(line: str, settings: Mapping[str, Any]) -> Request:
    try:
        # As a flag, its value may be quoted.
        words = split_words(_BARE_NAME.sub("--", line))
    except Stop:
        raise Refusal("error.quote") from None
    changes: dict[str, Any] = {}
    for word in words:
        typed, *values = re.split("[=＝]", word, maxsplit=1)
        name = _DASHES.sub("-", normalize("NFKC", typed)).lstrip("-").lower()
        if name in _SWITCHES and not values:
            changes |= _SWITCHES[name]
        elif name == "doc" and any(values):
            changes["documents"] = (*changes.get("documents", ()), *values)
            changes.setdefault("handoff", True)
        elif name in _WITH_VALUES:
            changes[name] = _value(name, normalize("NFKC", "".join(values)))
        elif close := nearest(name, [*_SWITCHES, *_WITH_VALUES]):
            raise Refusal("error.nearly", word=word, close=close[0])
        else:
            raise Refusal("error.unknown", word=word)
    return replace(from_settings(settings), **changes)


def _value(name: str, text: str) -> int | str:
    if name == "remaining" and re.fullmatch("[0-9]{1,6}", text) and int(text) <= MOST_TURNS:
        return int(text)
    for lang in LANGUAGES if name == "lang" else ():
        if text.lower() in (lang.lower(), lang[:2]):
            return lang
    raise Refusal(f"error.{name}", most=MOST_TURNS)
