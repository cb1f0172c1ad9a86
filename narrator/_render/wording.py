"""Labels that reports, prompts and messages share."""

from narrator._facts.model import Status
from narrator._i18n import Translator
from narrator._redaction import Kind

_UNITS = {
    "en": ((10**9, "B"), (10**6, "M"), (10**3, "k")),
    "zh-CN": ((10**8, "亿"), (10**4, "万")),
    "ja": ((10**8, "億"), (10**4, "万")),
}


def status_label(status: Status, t: Translator) -> str:
    return t(f"report.status.{status}")


def kind_label(kind: Kind, t: Translator) -> str:
    return t(f"report.kind.{kind}")


def format_duration(ms: int, t: Translator) -> str:
    """The two largest units, such as `4 min 12 s`."""
    if ms < 1000:
        return t("report.time.instant")
    minutes, seconds = divmod((ms + 500) // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    if hours and minutes:
        return t("report.time.hours_minutes", hours=hours, minutes=minutes)
    if hours:
        return t("report.time.hours", count=hours)
    if minutes and seconds:
        return t("report.time.minutes_seconds", minutes=minutes, seconds=seconds)
    if minutes:
        return t("report.time.minutes", count=minutes)
    return t("report.time.seconds", count=seconds)


def format_count(count: int, t: Translator) -> str:
    """Rounded as the language does it: `1.2M` in English, `123万` in Chinese and Japanese."""
    for size, unit in _UNITS[t.lang]:
        if count >= size:
            scaled = count / size
            return f"{scaled:.{0 if scaled >= 100 else 1}f}".removesuffix(".0") + unit
    return f"{count:,}"
