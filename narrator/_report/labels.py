"""Labels that reports, questions and the companions share."""

from collections.abc import Sequence
from datetime import datetime

from dsh_bridge.kit import Translator
from narrator._facts.model import Facts, Status
from narrator._redaction import Hidden, Kind, Level


def status_label(status: Status, t: Translator) -> str:
    return t(f"report.status.{status}")


def kind_label(kind: Kind, t: Translator) -> str:
    return t(f"report.kind.{kind}")


def started(facts: Facts) -> str:
    """In the user's zone, as the report shows it. Empty for a log without times."""
    if not facts.started_at:
        return ""
    try:
        return f"{datetime.fromtimestamp(facts.started_at / 1000):%Y-%m-%d %H:%M}"
    except (OverflowError, OSError, ValueError):
        return ""


def what_was_hidden(level: Level, hidden: Sequence[Hidden], t: Translator) -> str:
    if level is Level.OFF:
        return t("hidden.off")
    if not hidden:
        return t("hidden.nothing", level=level)
    kinds = t("list-separator").join(f"{kind_label(item.kind, t)} {item.count}" for item in hidden)
    return t("hidden.some", level=level, count=sum(item.count for item in hidden), kinds=kinds)
