"""What the page, the card and the reply all say about a call."""

from companions.payload._model import ChangeKind, Difference, InspectedCall
from dsh_bridge.kit import Phrasebook, Translator

PHRASES = Phrasebook("narrator.templates", "companions.payload")


def verdict(call: InspectedCall, t: Translator) -> str:
    """The first difference from the call before, in one line."""
    if not (comparison := call.comparison):
        return t("payload.first")
    if comparison.differences:
        return difference_label(comparison.differences[0], t)
    if added := call.length - comparison.kept:
        return t("payload.appended", count=added)
    return t("payload.identical")


def difference_label(difference: Difference, t: Translator) -> str:
    label = t(f"payload.change.{difference.change}", position=difference.position)
    if difference.change is not ChangeKind.TOOLS:
        return label
    named = {
        "added": difference.added,
        "removed": difference.removed,
        "altered": difference.altered,
    }
    parts = [
        t(f"payload.tools.{how}", names=t("list-separator").join(names))
        for how, names in named.items()
        if names
    ]
    detail = t("payload.clause-separator").join(parts) or t("payload.tools.reordered")
    return t("payload.labelled", label=label, detail=detail)


def cached_percent(call: InspectedCall) -> int | None:
    """Rounded down, so that 100 means all of it."""
    if call.usage and call.usage.prompt:
        return 100 * call.usage.cache_read // call.usage.prompt
    return None


def size_line(call: InspectedCall, t: Translator) -> str:
    tokens, cached = f"{sum(call.tokens.values()):,}", cached_percent(call)
    key = "payload.size.estimated" if cached is None else "payload.size.reported"
    return t(key, messages=t("payload.messages", count=call.length), tokens=tokens, cached=cached)
