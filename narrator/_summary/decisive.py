"""The events without which a model would tell the wrong story."""

from collections.abc import Iterator, Mapping
from itertools import chain

from dsh_bridge.session import Outcome, ToolCall
from narrator._facts.model import EffectKind, EffectResult, Facts, Result
from narrator._refs import Ref, walk
from narrator._report import Trace
from narrator._report.attention import attention

_MOST_OF_AN_ITEM = 30  # or hundreds of like events would crowd out the person's words


def decisive_events(trace: Trace, cleared_by: Mapping[Ref, Ref]) -> set[Ref]:
    """Those behind the status and the attention list, and the last run of each kind."""
    facts = trace.facts
    refs = {*facts.status_refs, *facts.work_status_refs, *facts.commands[-1:]}
    refs.update({check.kind: check.ref for check in facts.checks}.values())
    refs.update(ref for item in attention(facts) for ref in item.refs[-_MOST_OF_AN_ITEM:])
    return refs | {cleared_by[ref] for ref in refs if ref in cleared_by}


def clearing_runs(trace: Trace) -> dict[Ref, Ref]:
    """For a failed check, push or other command, the later one that went well."""
    facts = trace.facts
    pairs = chain(_commands(trace), _pushes(facts), _checks(facts))
    standing = {episode.failure.ref for episode in facts.episodes if not episode.fix}
    return {ref: fix for ref, fix in pairs if ref not in standing and ref != fix}


def _commands(trace: Trace) -> Iterator[tuple[Ref, Ref]]:
    checks, failures = {check.ref for check in trace.facts.checks}, set(trace.facts.failures)
    next_success: dict[str, Ref] = {}
    for ref, step in reversed(list(walk(trace.session))):
        if not isinstance(step, ToolCall) or step.shell is None or ref in checks:
            continue
        if ref in failures and step.subject in next_success:
            yield ref, next_success[step.subject]
        elif ref not in failures and step.outcome is Outcome.OK:
            next_success[step.subject] = ref


def _pushes(facts: Facts) -> Iterator[tuple[Ref, Ref]]:
    pushed = None
    for effect in reversed(facts.effects):
        if effect.kind in (EffectKind.PUSH, EffectKind.FORCE_PUSH):
            if effect.result is EffectResult.DONE:
                pushed = effect.ref
            elif effect.result is EffectResult.FAILED and pushed:
                yield effect.ref, pushed


def _checks(facts: Facts) -> Iterator[tuple[Ref, Ref]]:
    failed = {check.ref for check in facts.checks if check.result is Result.FAILED}
    for episode in facts.episodes:
        if episode.fix:
            runs = failed.intersection((episode.failure.ref, *episode.attempts))
            yield from ((ref, episode.fix.ref) for ref in runs)
