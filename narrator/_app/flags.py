"""The flags and the settings. `schemas/settings.json` has every default and range."""

import json
from importlib.resources import files
from typing import Any

from dsh_bridge.kit import LANG, Flag

SETTINGS: dict[str, Any] = json.loads((files("narrator.schemas") / "settings.json").read_bytes())

REDACTION_FLAGS = (
    Flag("--redact", "off|minimal|standard|strict", "redact"),
    Flag("--hide", "TERM...", "hideTerms"),
    Flag("--keep", "TERM...", "keepTerms"),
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
    Flag("--review"),
    Flag("--yes"),
    Flag("--no-confirm"),
)
AGENT = Flag("--agent", "dsh|claude-code|codex")
TERMINAL_FLAGS = (
    AGENT,
    Flag("--open"),
    Flag("--base-url", "URL"),
    Flag("--api-key-env", "NAME"),
    Flag("--auth-env", "NAME"),
)
SOURCES = "SOURCE…"
_FOR_ONE_SESSION = ("--schema", "--detail", "--turns", "--max-calls")
DIGEST_FLAGS = (
    Flag("--since", "7d|DATE"),
    Flag("--until", "DATE"),
    Flag("--all-projects"),
    AGENT,
    *(flag for flag in REPORT_FLAGS if flag.name not in _FOR_ONE_SESSION),
)
TERMINAL_DIGEST_FLAGS = tuple(flag for flag in TERMINAL_FLAGS if flag is not AGENT)
CHECK_FLAGS = (
    Flag("--fail-on", "KIND,…"),
    Flag("--format", "text|json"),
    AGENT,
    *REDACTION_FLAGS,
    LANG,
)
