"""The events without which a model would tell the wrong story."""

from collections.abc import Mapping

from dsh_bridge.session import Outcome, ToolCall
from narrator._facts.model import EffectKind, EffectResult, Result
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
    facts, cleared_by = trace.facts, dict[Ref, Ref]()
    checks = {check.ref for check in facts.checks}
    failures, next_success = set(facts.failures), dict[str, Ref]()
    for ref, step in reversed(list(walk(trace.session))):
        if not isinstance(step, ToolCall) or step.shell is None or ref in checks:
            continue
        if ref in failures and step.subject in next_success:
            cleared_by[ref] = next_success[step.subject]
        elif ref not in failures and step.outcome is Outcome.OK:
            next_success[step.subject] = ref

    pushed = None
    for effect in reversed(facts.effects):
        if effect.kind in (EffectKind.PUSH, EffectKind.FORCE_PUSH):
            if effect.result is EffectResult.DONE:
                pushed = effect.ref
            elif effect.result is EffectResult.FAILED and pushed:
                cleared_by[effect.ref] = pushed

    failed = {check.ref for check in facts.checks if check.result is Result.FAILED}
    for episode in facts.episodes:
        if episode.fix:
            runs = failed.intersection((episode.failure.ref, *episode.attempts))
            cleared_by |= dict.fromkeys(runs, episode.fix.ref)
    standing = {episode.failure.ref for episode in facts.episodes if not episode.fix}
    return {ref: fix for ref, fix in cleared_by.items() if ref not in standing and ref != fix}
