"""What the user is told before anything leaves."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_bridge.session import Session
from narrator._i18n import Translator
from narrator._ports import Question
from narrator._redaction import Hidden, Level
from narrator._render.cutting import one_line
from narrator._render.wording import kind_label


@dataclass(frozen=True)
class Cost:
    """Of the requests for one summary, retries aside."""

    requests: int
    tokens: int


def question(
    t: Translator,
    *,
    session: str,
    level: Level,
    hidden: Sequence[Hidden],
    unmatched: Sequence[int],
    model: str,
    cost: Cost | None,
    upload_to: str,
) -> Question:
    """Short, since dsh scrolls the options out of sight under a long one."""
    details = [what_was_hidden(level, hidden, t), *about_unmatched(unmatched, t)]
    if cost is None:
        text = t("ask.upload", session=session, origin=upload_to)
    else:
        key = "ask.model.unredacted" if level is Level.OFF else "ask.model"
        text = t(key, session=session, model=model, count=cost.requests, tokens=f"{cost.tokens:,}")
        if upload_to:
            details.append(t("ask.also-upload", origin=upload_to))
    return Question(text, tuple(details), t("ask.send"), t("ask.cancel"))


def session_name(session: Session, current: str, t: Translator) -> str:
    if session.id == current:
        return t("ask.this-session")
    short_id, title = one_line(session.id.removeprefix("session-"), 8), one_line(session.title, 60)
    return t("ask.titled-session" if title else "ask.session", id=short_id.rstrip("…"), title=title)


def about_unmatched(positions: Sequence[int], t: Translator) -> list[str]:
    """By position alone: a misspelt term can give the real one away."""
    listed = t("list-separator").join(map(str, positions))
    return [t("hidden.unmatched", count=len(positions), positions=listed)] if positions else []


def what_was_hidden(level: Level, hidden: Sequence[Hidden], t: Translator) -> str:
    if level is Level.OFF:
        return t("hidden.off")
    if not hidden:
        return t("hidden.nothing", level=level)
    kinds = t("list-separator").join(f"{kind_label(item.kind, t)} {item.count}" for item in hidden)
    return t("hidden.some", level=level, count=sum(item.count for item in hidden), kinds=kinds)
