"""Our own wording, in each of the three languages."""

import json
from functools import cache
from importlib.resources import files


class Translator:
    """`t("key", name=value)` is that phrase, filled in. With `count=1`, `key.one` is preferred."""

    def __init__(self, lang: str, package: str = "narrator.templates") -> None:
        """The phrases are in the JSON files of `package`'s folder `locales/<lang>`."""
        self.lang = lang
        self._phrases = _load(lang, package)

    def __call__(self, key: str, /, **values: object) -> str:
        if values.get("count") == 1 and f"{key}.one" in self._phrases:
            key = f"{key}.one"
        return self._phrases[key].format_map(values)

    def __contains__(self, key: str) -> bool:
        return key in self._phrases


@cache
def _load(lang: str, package: str) -> dict[str, str]:
    phrases: dict[str, str] = {}
    for file in (files(package) / "locales" / lang).iterdir():
        if file.name.endswith(".json"):
            phrases |= json.loads(file.read_bytes())
    return phrases
