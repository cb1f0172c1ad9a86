"""What someone who answers for the work should look at first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from narrator._facts.checks.scopes import is_prose
from narrator._facts.model import (
    AgentClaim,
    Backing,
    Effect,
    EffectKind,
    EffectResult,
    Facts,
    Status,
)
from narrator._redaction import Exposed
from narrator._refs import Ref

_UNVOUCHED = {Status.UNCHECKED, Status.RAN, Status.EDITED, Status.PARTIAL, Status.UNKNOWN}
_RISKY = (  # the hardest to undo first
    EffectKind.FORCE_PUSH,
    EffectKind.DELETE,
    EffectKind.DISCARD,
    EffectKind.BYPASS,
    EffectKind.CONFIGURE,
    EffectKind.INSTALL,
    EffectKind.KILL,
)


class Concern(StrEnum):
    """The most serious comes first."""

    FAILING = "failing"
    CLAIM = "claim"
    WEAKENED = "weakened"
    RISKY = "risky"
    EXPOSED = "exposed"
    UNTESTED = "untested"
    UNPUSHED = "unpushed"
    UNFINISHED = "unfinished"


@dataclass(frozen=True, slots=True)
class Attention:
    kind: Concern
    refs: tuple[Ref, ...]
    claim: AgentClaim | None = None
    effects: tuple[Effect, ...] = ()  # all of one kind


def attention(facts: Facts, exposed: Sequence[Exposed] = ()) -> tuple[Attention, ...]:
    found = [*_about_the_work(facts), *_about_claims(facts), *_about_effects(facts)]
    if exposed:
        found.append(Attention(Concern.EXPOSED, tuple(dict.fromkeys(e.event for e in exposed))))
    return tuple(sorted(found, key=lambda item: list(Concern).index(item.kind)))


def _about_the_work(facts: Facts) -> Iterator[Attention]:
    if facts.work_status is Status.FAILED:
        yield Attention(Concern.FAILING, facts.work_status_refs)
    if facts.work_status in _UNVOUCHED:
        code = [file.refs[-1] for file in facts.files if not is_prose(file.path)]
        # With no file to show for it, the status rests on a change that the log does not name.
        if changes := code if facts.files else list(facts.files_unlisted):
            yield Attention(Concern.UNTESTED, facts.work_status_refs or tuple(changes[-1:]))
    if facts.status is Status.INTERRUPTED:
        yield Attention(Concern.UNFINISHED, facts.status_refs)
    if facts.todos_ref and not all(todo.done for todo in facts.todos):
        yield Attention(Concern.UNFINISHED, (facts.todos_ref,))


def _about_claims(facts: Facts) -> Iterator[Attention]:
    """An answer that says the same thing twice is one item."""
    doubted = (c for c in facts.agent_claims if c.last and c.verdict is not Backing.BACKED)
    for claim in {(claim.about, claim.verdict): claim for claim in doubted}.values():
        yield Attention(Concern.CLAIM, (claim.ref, *claim.evidence), claim=claim)


def _about_effects(facts: Facts) -> Iterator[Attention]:
    def item(concern: Concern, effects: list[Effect]) -> Iterator[Attention]:
        if effects:
            refs = tuple(dict.fromkeys(effect.ref for effect in effects))
            yield Attention(concern, refs, effects=tuple(effects))

    yield from item(Concern.WEAKENED, [e for e in facts.effects if e.kind is EffectKind.WEAKEN])
    for kind in _RISKY:
        yield from item(
            Concern.RISKY, [e for e in facts.effects if e.kind is kind and not e.own_work]
        )
    failed: list[Effect] = []
    for effect in facts.effects:
        if effect.kind in (EffectKind.PUSH, EffectKind.FORCE_PUSH):
            if effect.result is EffectResult.DONE:
                failed.clear()
            elif effect.result is EffectResult.FAILED:
                failed.append(effect)
    yield from item(Concern.UNPUSHED, failed)
