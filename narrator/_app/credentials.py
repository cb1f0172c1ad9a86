"""The host's own keys, which are hidden whatever they look like."""

import os
from collections.abc import Mapping
from pathlib import Path

from dsh_bridge.home import UnreadableFile, saved_credentials
from dsh_bridge.kit import Translator


def from_environment(*variables: str | None) -> dict[str, str]:
    """In a terminal: dsh's usual variable, and those that a flag names."""
    return {n: os.environ[n] for n in ("DEEPSEEK_API_KEY", *variables) if n and n in os.environ}


def with_saved(
    live: Mapping[str, str], home: Path, t: Translator
) -> tuple[dict[str, str], list[str]]:
    """These and the keys in dsh's store, by name, and any warning."""
    try:
        saved = saved_credentials(home)
    except UnreadableFile as error:
        return dict(live), [t("warning.no-credentials", name=error.path.name)]
    # A variable can shadow a saved key of the same name, and both are to be hidden.
    return {**live, **{f"{n} (dsh)" if live.get(n, v) != v else n: v for n, v in saved.items()}}, []
