"""All that was decided before a run begins."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from dsh_bridge.kit import Arguments, Refusal, expand_path, is_dash, with_flags
from narrator import Limits, origin
from narrator._app.audit import AuditLog
from narrator._app.flags import REPORT_FLAGS, SETTINGS
from narrator._app.upload import Destination

STDOUT = "-"


@dataclass(frozen=True, kw_only=True)
class Options:
    source: str  # empty for the current session
    turns: tuple[tuple[int, int], ...]  # inclusive ranges; none means every turn
    lang: str
    schema: str
    schema_dir: Path
    level: str
    hide: tuple[str, ...]
    saved_terms: int  # so many of `hide` are the settings', and the rest this run's
    keep: tuple[str, ...]
    format: str
    detail: Literal["brief", "full"]
    output: str
    no_llm: bool
    dry_run: bool
    model: str
    limits: Limits
    cache_dir: Path
    ask_first: bool
    review_first: bool
    audit: AuditLog | None
    upload: Destination | None


def resolve_options(
    arguments: Arguments, stored: Mapping[str, Any], home: Path, lang: str
) -> Options:
    """`stored` holds every setting, and `home` is dsh's."""
    flags = arguments.flags
    settings = with_flags(SETTINGS, stored, REPORT_FLAGS, flags)
    detail, audit = settings["detail"], settings["audit"]
    audit_log = AuditLog(home / expand_path(audit["dir"], home), audit["maxBytes"], audit["keep"])
    is_brief = detail == "brief" or (detail == "auto" and settings["format"] == "md")
    output = settings["outputDir"]
    return Options(
        source=arguments.operand,
        turns=_turns(flags["--turns"]) if "--turns" in flags else (),
        lang=lang,
        schema=expand_path(settings["schema"], home),
        schema_dir=home / expand_path(settings["schemaDir"], home),
        level=settings["redact"],
        hide=tuple(settings["hideTerms"]),
        saved_terms=len(stored["hideTerms"]),
        keep=tuple(settings["keepTerms"]),
        format=settings["format"],
        detail="brief" if is_brief else "full",
        output=STDOUT if is_dash(output) else expand_path(output, home),
        no_llm="--no-llm" in flags,
        dry_run="--dry-run" in flags,
        model=settings["model"],
        limits=Limits(settings["tokenBudget"], settings["maxTokens"], settings["maxCalls"]),
        cache_dir=home / "trace-narrator" / "cache",
        ask_first=settings["confirmBeforeSend"] and not flags.keys() & {"--yes", "--no-confirm"},
        review_first="--review" in flags,
        audit=audit_log if audit["enabled"] else None,
        upload=_destination(flags["--upload"], settings["upload"]) if "--upload" in flags else None,
    )


def _turns(text: str) -> tuple[tuple[int, int], ...]:
    ranges = []
    for item in re.split(r"[,、]", unicodedata.normalize("NFKC", text)):
        bounds = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–—~]+\s*(\d{1,9})\s*)?", item)
        first, last = (int(bounds[1]), int(bounds[2] or bounds[1])) if bounds else (0, 0)
        if not 1 <= first <= last:
            raise Refusal("usage.turns")
        ranges.append((first, last))
    return tuple(ranges)


def require_https(endpoint: str) -> None:
    if not origin(endpoint).startswith("https://"):
        raise Refusal("usage.endpoint")


def _destination(given: str, configured: Mapping[str, Any]) -> Destination:
    url = given or configured["endpoint"]
    if not url:
        raise Refusal("usage.no-endpoint")
    require_https(url)
    trusted = not configured["endpoint"] or origin(url) == origin(configured["endpoint"])
    return Destination(
        url, configured["authEnv"] if trusted else "", configured["timeoutMs"] / 1000
    )
