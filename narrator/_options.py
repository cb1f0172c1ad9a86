"""All that was decided before a run begins."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from narrator._audit import AuditLog
from narrator._exits import Exit, Stop
from narrator._flags import Arguments
from narrator._http import origin
from narrator._redaction import Level
from narrator._settings import with_flags
from narrator._upload import Destination
from narrator._words import plain_dash


@dataclass(frozen=True, kw_only=True)
class Options:
    source: str  # empty for the current session
    turns: tuple[tuple[int, int], ...]  # inclusive ranges; none means every turn
    lang: str
    schema: str
    schema_dir: Path
    level: Level
    hide: tuple[str, ...]
    typed_terms: tuple[str, ...]  # those of `hide` that this run's flags gave
    keep: tuple[str, ...]
    format: str
    full: bool
    output: str
    no_llm: bool
    dry_run: bool
    model: str
    token_budget: int
    max_tokens: int
    max_calls: int
    cache_dir: Path
    ask_first: bool
    audit: AuditLog | None
    upload: Destination | None


def resolve_options(arguments: Arguments, stored: Mapping[str, Any], home: Path) -> Options:
    """`stored` holds every setting, and `home` is dsh's."""
    flags = arguments.flags
    settings = with_flags(stored, flags)
    detail, audit = settings["detail"], settings["audit"]
    audit_log = AuditLog(home / expand(audit["dir"], home), audit["maxBytes"], audit["keep"])
    return Options(
        source=arguments.operand,
        turns=_turns(flags["--turns"]) if "--turns" in flags else (),
        lang=settings["lang"],
        schema=expand(settings["schema"], home),
        schema_dir=home / expand(settings["schemaDir"], home),
        level=Level(settings["redact"]),
        hide=tuple(settings["hideTerms"]),
        typed_terms=tuple(flags.get("--hide", ())),
        keep=tuple(settings["keepTerms"]),
        format=settings["format"],
        full=detail == "full" or (detail == "auto" and settings["format"] != "md"),
        output=plain_dash(expand(settings["outputDir"], home)),
        no_llm="--no-llm" in flags,
        dry_run="--dry-run" in flags,
        model=settings["model"],
        token_budget=settings["tokenBudget"],
        max_tokens=settings["maxTokens"],
        max_calls=settings["maxCalls"],
        cache_dir=home / "trace-narrator" / "cache",
        ask_first=settings["confirmBeforeSend"] and not flags.keys() & {"--yes", "--no-confirm"},
        audit=audit_log if audit["enabled"] else None,
        upload=_destination(flags["--upload"], settings["upload"]) if "--upload" in flags else None,
    )


def expand(path: str, home: Path) -> str:
    """Fill in a leading `$DSH_HOME` or `~`: no shell has seen a setting or a slash command."""
    if "\0" in path:
        raise Stop(Exit.USAGE, "usage.null-character")
    return re.sub(
        r"^(?:(\$DSH_HOME)|~)(?=$|[\\/])",
        lambda start: str(home if start[1] else Path.home()),
        path,
    )


def _turns(text: str) -> tuple[tuple[int, int], ...]:
    ranges = []
    for item in re.split(r"[,、]", unicodedata.normalize("NFKC", text)):
        bounds = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–—~]+\s*(\d{1,9})\s*)?", item)
        first, last = (int(bounds[1]), int(bounds[2] or bounds[1])) if bounds else (0, 0)
        if not 1 <= first <= last:
            raise Stop(Exit.USAGE, "usage.turns")
        ranges.append((first, last))
    return tuple(ranges)


def require_https(endpoint: str) -> None:
    if not origin(endpoint).startswith("https://"):
        raise Stop(Exit.USAGE, "usage.endpoint")


def _destination(given: str, configured: Mapping[str, Any]) -> Destination:
    url = given or configured["endpoint"]
    if not url:
        raise Stop(Exit.USAGE, "usage.no-endpoint")
    require_https(url)
    trusted = not configured["endpoint"] or origin(url) == origin(configured["endpoint"])
    return Destination(
        url, configured["authEnv"] if trusted else "", configured["timeoutMs"] / 1000
    )
