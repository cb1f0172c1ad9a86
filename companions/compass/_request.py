"""What is asked for: the settings, changed by the command's words or the tool's arguments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

from companions.compass._settings import SETTINGS
from dsh_bridge.kit import LANG, Flag, Refusal, parse_line, with_flags

MOST_TURNS = 100_000

_FLAGS = (
    *map(Flag, ("--minimal", "--no-git", "--no-handoff", "--processes")),
    Flag("--doc", "FILE..."),
    Flag("--remaining", "N"),
    LANG,
)


@dataclass(frozen=True, kw_only=True)
class CompassOptions:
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


def from_settings(settings: Mapping[str, Any]) -> CompassOptions:
    checks = settings["checks"]
    return CompassOptions(
        git=checks["git"],
        handoff=checks["handoff"],
        processes=checks["processes"],
        documents=tuple(filter(None, map(str.strip, checks["handoffPaths"]))),
    )


def from_tool(arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> CompassOptions:
    remaining = arguments.get("remainingRounds")
    return replace(
        from_settings(settings),
        models_document=arguments.get("handoffDoc", "").strip(),
        remaining=None if remaining is None else int(remaining),
        depends_on_early=arguments.get("dependsOnEarly"),
        early_recorded=arguments.get("earlyDecisionRecorded"),
    )


def from_command(line: str, settings: Mapping[str, Any]) -> CompassOptions:
    flags = parse_line(line, _FLAGS, operand=False).flags
    usual = from_settings(with_flags(SETTINGS, settings, _FLAGS, flags))
    if not all(documents := tuple(flags.get("--doc", ()))):
        raise Refusal("error.doc")
    return replace(
        usual,
        git=usual.git and "--no-git" not in flags,
        handoff=(usual.handoff or bool(documents)) and "--no-handoff" not in flags,
        processes=usual.processes or "--processes" in flags,
        documents=documents or usual.documents,
        remaining=_turns(flags["--remaining"]) if "--remaining" in flags else None,
        minimal="--minimal" in flags,
        help="--help" in flags,
    )


def _turns(typed: str) -> int:
    if re.fullmatch("[0-9]{1,6}", normalize("NFKC", typed)) and int(typed) <= MOST_TURNS:
        return int(typed)
    raise Refusal("error.remaining", most=MOST_TURNS)
