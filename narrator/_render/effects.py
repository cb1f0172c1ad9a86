"""What the agent did beyond editing and checking, as lines for a reader."""

from collections import Counter

from dsh_bridge.session import ToolCall, ToolKind
from narrator._facts.effects import signs_of
from narrator._facts.model import Effect, EffectKind, EffectResult
from narrator._redaction import one_line
from narrator._render.entries import Entry, telling_part
from narrator._render.index import ReportIndex

_TONES = {EffectResult.FAILED: "bad", EffectResult.UNKNOWN: "warn"}


def effect_entry(source: ReportIndex, effect: Effect) -> Entry:
    call = source.steps[effect.ref]
    if isinstance(call, ToolCall) and call.kind is ToolKind.SHELL:
        subject = telling_part(call.subject, signs_of(effect))
    else:
        paths = effect.paths or [call.subject if isinstance(call, ToolCall) else ""]
        subject = one_line(source.say("comma").join(map(source.relative, paths)))
    label, note = source.say(f"effect.{effect.kind}"), source.say(f"effect.{effect.result}")
    return Entry(effect.ref, "call", label, subject, note, _TONES.get(effect.result, ""))


def besides_commits(source: ReportIndex) -> list[Effect]:
    """The commits that were made have a list of their own."""
    listed = {commit.ref for commit in source.facts.commits}
    effects = source.facts.effects
    return [e for e in effects if e.kind is not EffectKind.COMMIT or e.ref not in listed]


def tally(source: ReportIndex) -> str:
    """Such as `Commit ×3 · Push ×2 (1 failed)`. Empty if nothing else was done."""
    kinds = Counter(effect.kind for effect in source.facts.effects)
    failed = Counter(e.kind for e in source.facts.effects if e.result is EffectResult.FAILED)
    parts = []
    for kind in filter(kinds.__contains__, EffectKind):
        text = f"{source.say(f'effect.{kind}')} ×{kinds[kind]:,}"
        failures = source.say("figure.failed", count=failed[kind])
        parts.append(source.t("with-detail", text=text, detail=failures) if failed[kind] else text)
    return " · ".join(parts)
