"""What the user is told before anything leaves."""

from collections.abc import Sequence
from dataclasses import dataclass

from narrator._i18n import Translator
from narrator._ports import Question
from narrator._redaction import Hidden, Level
from narrator._render.wording import kind_label


@dataclass(frozen=True)
class Cost:
    """Of the requests for one summary, retries aside."""

    requests: int
    tokens: int


def question(
    t: Translator,
    *,
    level: Level,
    hidden: Sequence[Hidden],
    model: str,
    cost: Cost | None,
    upload_to: str,
) -> Question:
    """Short, since dsh scrolls the options out of sight under a long one."""
    details = [what_was_hidden(level, hidden, t)]
    if cost is None:
        text = t("ask.upload", origin=upload_to)
    else:
        key = "ask.model.unredacted" if level is Level.OFF else "ask.model"
        text = t(key, model=model, count=cost.requests, tokens=f"{cost.tokens:,}")
        if upload_to:
            details.append(t("ask.also-upload", origin=upload_to))
    return Question(text, tuple(details), t("ask.send"), t("ask.cancel"))


def what_was_hidden(level: Level, hidden: Sequence[Hidden], t: Translator) -> str:
    if level is Level.OFF:
        return t("hidden.off")
    if not hidden:
        return t("hidden.nothing", level=level)
    kinds = t("list-separator").join(f"{kind_label(item.kind, t)} {item.count}" for item in hidden)
    return t("hidden.some", level=level, count=sum(item.count for item in hidden), kinds=kinds)
