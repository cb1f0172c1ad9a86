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


class Companion(Plugin):
    def __init__(
        self, name: str, phrases: Phrasebook, settings: Mapping[str, Any], uses: Iterable[Any]
    ) -> None:
        self.phrases, self.title = phrases, phrases.in_every_language("plugin.title")
        self.purpose = phrases.in_every_language("plugin.command")
        super().__init__(
            name,
            title=self.title,
            description=phrases.in_every_language("plugin.description"),
            uses=uses,
            settings=settings,
            language_setting="lang",
        )

    def chosen_language(self, call: Invocation, flags: Mapping[str, Any]) -> str | None:
        """That of `--lang`, which is refused if it names none."""
        return language_named(with_flags(self.settings, call.settings, [LANG], flags)["lang"])

    @contextmanager
    def replying(self, call: Invocation, lang: str | None = None) -> Iterator[Translator]:
        """End the handler with the words of any `Refusal` that is raised inside."""
        t = self.phrases(lang or call.language)
        try:
            yield t
        except Refusal as refusal:
            raise CommandError(explained(call, refusal, t)) from None


def explained(call: Invocation, refusal: Refusal, t: Translator) -> str:
    """As dsh may log it. While the terms to hide cannot be read, that is all there is to say."""
    try:
        policy = Policy.of(call)
    except Refusal as unreadable:
        policy, refusal = Policy(), unreadable
    return refusal.text(t, policy.redactor().redact)
