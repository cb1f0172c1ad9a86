"""The question and the review in a terminal."""

from narrator._app.cli import terminal
from narrator._app.ports import Consent, Question
from narrator._app.review import Review

_YES = ("y", "yes")


def ask(question: Question) -> Consent:
    review = f"  [r] {question.review}" if question.review else ""
    typed = terminal.prompt("\n".join((question.text, *question.details)), _keys(question) + review)
    if typed is None:
        return Consent.NOBODY_ANSWERED
    if review and typed.lower() == "r":
        return Consent.REVIEW
    return Consent.GIVEN if typed.lower() in _YES else Consent.REFUSED


async def look_through(review: Review, question: Question) -> Consent:
    t = review.t
    keys = t("review.keys" if review.can_hide else "review.keys.off")
    while True:
        lines = [*await review.hidden(), *await _listing(review), "", question.text]
        typed = terminal.prompt("\n".join(["", *lines, *question.details, keys]), _keys(question))
        if typed is None:
            return Consent.NOBODY_ANSWERED
        if typed.lower() in (*_YES, "", "n", "no"):
            return Consent.GIVEN if typed.lower() in _YES else Consent.REFUSED
        if typed.lower() == "v":
            texts = await review.outgoing()
            terminal.page("\n".join(f"##### {each.title}\n{each.readable}" for each in texts))
        elif typed.lower() == "s" and review.terms:
            flags = " ".join(terminal.quoted(f"--hide={term}") for term in review.terms)
            terminal.tell(t("review.save.terminal", flags=flags))
        elif typed.startswith("+"):
            review.add(typed[1:])
        elif not _toggle(review, typed):
            terminal.tell(t("review.not-understood"))


def _keys(question: Question) -> str:
    return f"[y] {question.send}  [N] {question.cancel}"


def _toggle(review: Review, typed: str) -> bool:
    """Whether all that was typed are numbers from the list."""
    positions = {str(position + 1): position for position in range(len(review.leftovers))}
    numbers = set(typed.replace(",", " ").split())
    if is_valid := numbers <= positions.keys():
        review.ticked ^= {positions[number] for number in numbers}
    return is_valid


async def _listing(review: Review) -> list[str]:
    t, unmatched = review.t, await review.unmatched()
    if not review.leftovers:
        return [t("review.none" if review.can_hide else "review.off")]
    lines = ["", t("review.leftovers")]
    for position, each in enumerate(review.leftovers):
        box = "[x]" if position in review.ticked else "[ ]"
        note = t("review.unmatched" if each.text in unmatched else f"review.kind.{each.kind}")
        lines.append(f"{position + 1:>3} {box} {each.text}  ({note})")
    return lines
