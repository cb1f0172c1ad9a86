"""What the user is told before anything leaves."""

from collections.abc import Sequence

import narrator
from dsh_bridge.kit import Translator
from narrator import Digest, Level, Report, one_line, what_was_hidden
from narrator._app.ports import Question


def question(
    report: Report | Digest,
    plan: "narrator.Plan | narrator.AccountPlan | None",
    upload_to: str = "",
    current_session: str = "",
    notes: Sequence[str] = (),
) -> Question:
    """Short, since dsh scrolls the options out of sight under a long one."""
    t = narrator.PHRASES(report.lang)
    session = _name(report, current_session, t)
    details = [what_was_hidden(report.level, report.hidden, t), *notes]
    if plan and plan.model:
        key = "ask.model.unredacted" if report.level is Level.OFF else "ask.model"
        cost = {"count": plan.requests, "tokens": f"{plan.tokens:,}"}
        text = t(key, session=session, model=plan.model.name, **cost)
        if upload_to:
            details.append(t("ask.also-upload", origin=upload_to))
    else:
        text = t("ask.upload", session=session, origin=upload_to)
    return Question(text, tuple(details), t("ask.send"), t("ask.cancel"), t("ask.review"))


def closing_question(
    plan: "narrator.Plan | narrator.AccountPlan | None", upload_to: str, t: Translator
) -> Question:
    """It stands during a review, so it holds nothing that a tick would change or hide."""
    if plan and plan.model:
        text = t("ask.reviewed.model", model=plan.model.name)
        details = (t("ask.also-upload", origin=upload_to),) if upload_to else ()
        return Question(text, details, t("ask.send"), t("ask.cancel"))
    if upload_to:
        return Question(
            t("ask.reviewed.upload", origin=upload_to), (), t("ask.send"), t("ask.cancel")
        )
    return Question(t("ask.reviewed.file"), (), t("ask.write"), t("ask.cancel"))


def about_unmatched(positions: Sequence[int], saved_terms: int, t: Translator) -> list[str]:
    """Of the terms typed after the saved ones, and by position: a typo can give the term away."""
    typed = [str(position - saved_terms) for position in positions if position > saved_terms]
    listed = t("list-separator").join(typed)
    return [t("hidden.unmatched", count=len(typed), positions=listed)] if typed else []


def _name(report: Report | Digest, current_session: str, t: Translator) -> str:
    if isinstance(report, Digest):
        return t("digest.ask", count=len(report.sessions))
    if report.session.id == current_session:
        return t("ask.this-session")
    short_id = one_line(report.session.id.removeprefix("session-"), 8).rstrip("…")
    title = one_line(report.session.title, 60)
    return t("ask.titled-session" if title else "ask.session", id=short_id, title=title)
