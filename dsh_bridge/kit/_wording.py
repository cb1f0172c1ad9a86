"""A plugin's own words, in each language that it has them in."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files

from dsh_bridge._errors import CommandError

LANGUAGES = ("zh-CN", "en", "ja")
LANGUAGE_NAMES = {
    **dict.fromkeys(["zh", "cn", "chinese", "中文", "简体中文"], "zh-CN"),
    **dict.fromkeys(["en", "english"], "en"),
    **dict.fromkeys(["ja", "jp", "japanese", "日本語"], "ja"),
}
_UNITS = {
    "en": ((10**9, "B"), (10**6, "M"), (10**3, "k")),
    "zh-CN": ((10**8, "亿"), (10**4, "万")),
    "ja": ((10**8, "億"), (10**4, "万")),
}


def language_named(name: object) -> str | None:
    """Ours for `zh`, `jp`, `en-US`, `ja_JP.UTF-8` and the like."""
    return LANGUAGE_NAMES.get(re.split(r"[-_. ]", str(name).strip().lower())[0])


def system_language() -> str | None:
    """English for one that we do not speak, and None if the system names none."""
    named = filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")))
    name = next(named, "") or _desktop_language() or "C"
    return None if name.partition(".")[0] in ("C", "POSIX") else language_named(name) or "en"


def _desktop_language() -> str:
    """Windows sets none of those variables, and macOS only in some terminals."""
    name = ""
    if sys.platform == "win32":
        import ctypes
        from locale import windows_locale

        name = windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    elif sys.platform == "darwin":
        import plistlib
        from pathlib import Path

        with suppress(Exception):  # plistlib passes on whatever a damaged file makes it raise
            saved = Path.home() / "Library/Preferences/.GlobalPreferences.plist"
            name = str(plistlib.loads(saved.read_bytes())["AppleLanguages"][0])
    return name


class Phrase:
    """Something to say, before its language is known. A value may be a phrase itself."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values

    def text(self, t: "Translator", redact: Callable[[str], str] = str) -> str:
        """Values are redacted one by one: after our own words, any id would pass for a secret."""

        def worded(value: object) -> object:
            if isinstance(value, Phrase):
                return value.text(t, redact)
            return value if isinstance(value, int | float) else redact(str(value))

        return t(self.key, **{name: worded(value) for name, value in self.values.items()})


class Refusal(Phrase, Exception):
    """Why something cannot be done, with the `suggestions` that may have been meant."""

    def __init__(self, key: str, /, *, suggestions: Iterable[str] = (), **values: object) -> None:
        Phrase.__init__(self, key, **values)
        self.suggestions = tuple(suggestions)

    def text(self, t: "Translator", redact: Callable[[str], str] = str) -> str:
        lines = [super().text(t, redact)]
        if self.suggestions:
            lines.append(t("suggestion", names=", ".join(map(redact, self.suggestions))))
        return "\n".join(lines)


class Translator:
    """`t("key", name=value)` is that phrase, filled in. With `count=1`, `key.one` is preferred."""

    def __init__(self, lang: str, phrases: dict[str, str]) -> None:
        self.lang = lang
        self._phrases = phrases

    def __call__(self, key: str, /, **values: object) -> str:
        if values.get("count") == 1 and f"{key}.one" in self._phrases:
            key = f"{key}.one"
        return self._phrases[key].format_map(values)

    def __contains__(self, key: str) -> bool:
        return key in self._phrases

    @contextmanager
    def explaining(self, redact: Callable[[str], str] = str) -> Iterator[None]:
        """End the command with the words of any `Refusal` that is raised inside."""
        try:
            yield
        except Refusal as refusal:
            raise CommandError(refusal.text(self, redact)) from None

    def rounded(self, count: int) -> str:
        """As the language does it: `1.2M` in English, `123万` in Chinese and Japanese."""
        for size, unit in _UNITS[self.lang]:
            if count >= size:
                scaled = count / size
                return f"{scaled:.{0 if scaled >= 100 else 1}f}".removesuffix(".0") + unit
        return f"{count:,}"

    def duration(self, ms: int) -> str:
        """The two largest units, such as `4 min 12 s`."""
        if ms < 1000:
            return self("time.instant")
        minutes, seconds = divmod((ms + 500) // 1000, 60)
        hours, minutes = divmod(minutes, 60)
        if hours and minutes:
            return self("time.hours_minutes", hours=hours, minutes=minutes)
        if hours:
            return self("time.hours", count=hours)
        if minutes and seconds:
            return self("time.minutes_seconds", minutes=minutes, seconds=seconds)
        return (
            self("time.minutes", count=minutes) if minutes else self("time.seconds", count=seconds)
        )


class Phrasebook:
    """The JSON files in these packages' `locales/<language>`, each over the kit's and the last."""

    def __init__(self, *packages: str) -> None:
        self._packages = ("dsh_bridge.kit", *packages)

    def __call__(self, lang: str) -> Translator:
        return Translator(lang, _phrases(lang, self._packages))

    def in_every_language(self, key: str) -> dict[str, str]:
        return {lang: self(lang)(key) for lang in LANGUAGES}


@cache
def _phrases(lang: str, packages: tuple[str, ...]) -> dict[str, str]:
    phrases: dict[str, str] = {}
    for package in packages:
        locales = files(package) / "locales"
        for file in (locales / (lang if (locales / lang).is_dir() else "en")).iterdir():
            if file.name.endswith(".json"):
                phrases |= json.loads(file.read_bytes())
    return phrases


def format_size(size: int) -> str:
    return f"{max(round(size / 1000), 1)} KB" if size < 999_500 else f"{size / 1e6:.1f} MB"


def well_formed(text: str) -> str:
    """JavaScript can part a surrogate pair. Join its halves, and replace one that stands alone."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
