"""Our own wording, in each of the three languages."""

import json
from functools import cache
from importlib.resources import files

LANGUAGES = ("zh-CN", "en", "ja")
_OWN = "narrator.templates"


class Translator:
    """`t("key", name=value)` is that phrase, filled in. With `count=1`, `key.one` is preferred."""

    def __init__(self, lang: str, package: str = _OWN) -> None:
        """The JSON files of `package`'s folder `locales/<lang>` add to the narrator's phrases."""
        self.lang = lang
        self._phrases = _load(lang, package)

    def __call__(self, key: str, /, **values: object) -> str:
        if values.get("count") == 1 and f"{key}.one" in self._phrases:
            key = f"{key}.one"
        return self._phrases[key].format_map(values)

    def __contains__(self, key: str) -> bool:
        return key in self._phrases


class Refusal(Exception):
    """Something cannot be done. `key` names the phrase that says why, and `values` fill it in."""

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values


def in_every_language(key: str, package: str = _OWN) -> dict[str, str]:
    return {lang: Translator(lang, package)(key) for lang in LANGUAGES}


@cache
def _load(lang: str, package: str) -> dict[str, str]:
    phrases = {} if package == _OWN else dict(_load(lang, _OWN))
    for file in (files(package) / "locales" / lang).iterdir():
        if file.name.endswith(".json"):
            phrases |= json.loads(file.read_bytes())
    return phrases
