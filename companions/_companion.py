"""What the four companions have in common."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from dsh_bridge import CommandError, Invocation, Plugin
from dsh_bridge.kit import LANG, Phrasebook, Refusal, Translator, language_named, with_flags
from narrator import Policy


def settings_of(package: str) -> dict[str, Any]:
    return dict(json.loads((files(package) / "settings.json").read_bytes()))


def declare(
    name: str, phrases: Phrasebook, settings: Mapping[str, Any], uses: Iterable[Any]
) -> Plugin:
    return Plugin(
        name,
        title=phrases.in_every_language("plugin.title"),
        description=phrases.in_every_language("plugin.description"),
        uses=uses,
        settings=settings,
        language_setting="lang",
    )


def chosen_language(call: Invocation, plugin: Plugin, flags: Mapping[str, Any]) -> str:
    """That of `--lang`, which is refused if it names none, or else the usual one."""
    chosen = with_flags(plugin.settings, call.settings, [LANG], flags)["lang"]
    return language_named(chosen) or call.language


@contextmanager
def explaining(call: Invocation, t: Translator) -> Iterator[None]:
    """End the handler with the words of any `Refusal` that is raised inside."""
    try:
        yield
    except Refusal as refusal:
        raise CommandError(explained(call, refusal, t)) from None


def explained(call: Invocation, refusal: Refusal, t: Translator) -> str:
    """As dsh may log it. While the terms to hide cannot be read, that is all there is to say."""
    try:
        policy = Policy.of(call)
    except Refusal as unreadable:
        policy, refusal = Policy(), unreadable
    return refusal.text(t, policy.redactor().redact)
