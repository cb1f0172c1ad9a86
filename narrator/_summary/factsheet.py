"""The facts, as the model is told them."""

from collections.abc import Iterable, Sequence

from dsh_bridge.kit import Translator
from dsh_bridge.session import EditKind
from narrator._facts.model import AgentClaim, EffectKind, Facts, FileChange, Status
from narrator._refs import Ref
from narrator._report import Attention, Concern, Trace
from narrator._report.attention import attention
from narrator._report.labels import started
from narrator._summary.entries import describe_check
from narrator._summary.quoting import as_data
from narrator._summary.tokens import clip, estimate

_STATUS = {
    Status.PASSED: "the last checks passed",
    Status.FAILED: "the last checks FAILED, and no later run cleared them",
    Status.EDITED: "files were edited after the last passing run, so the end result is unchecked",
    Status.PARTIAL: "the last checks passed, but took in only a part of the work",
    Status.RAN: "the program was run after the last edit, but no test, build or lint was",
    Status.UNCHECKED: "no test, build or lint run was seen after the first edit",
    Status.UNCHANGED: "no file was seen to change, and no test, build or lint was run",
    Status.INTERRUPTED: "the session was interrupted",
    Status.UNKNOWN: "the result of the last checks is unknown",
}
_CONCERNS = {
    Concern.FAILING: "checks still fail",
    Concern.WEAKENED: "a test was deleted, skipped or stripped",
    Concern.RISKY: "a risky step: {kinds}",
    Concern.EXPOSED: "a credential went to the model's provider",
    Concern.UNTESTED: "changes are untested",
    Concern.UNPUSHED: "a push failed, and no later one succeeded",
    Concern.UNFINISHED: "work is unfinished",
}
_ITEM_TOKENS = 60
_TAIL_TOKENS = 12  # for "and 12 more"


def factsheet(trace: Trace, t: Translator, tokens: int) -> str:
    """At most `tokens`, of which the lines that are always there take under 300."""
    facts = trace.facts
    text = "".join(f"{line}\n" for line in _overview(facts, t))
    lists = [(title, items) for title, items in _lists(trace) if items]
    for done, (title, items) in enumerate(lists):
        # The first list matters most, and may take half.
        share = (tokens - estimate(text)) // min(len(lists) - done, len(lists) if done else 2)
        text += _list_within(title, items, share)
    return text


def _overview(facts: Facts, t: Translator) -> Iterable[str]:
    counts = facts.counts
    yield "# FACTS"
    yield f"Closing status: {_STATUS[facts.status]} {_cite(facts.status_refs[:3])}".rstrip()
    if facts.running:
        yield "The last turn is still running: the work is neither finished nor interrupted"
    yield f"Started: {started(facts) or 'unknown'}"
    yield f"Active time: {t.duration(facts.active_ms)}"
    yield (
        f"Counts: {counts.turns} turns, {counts.human_messages} user messages, "
        f"{counts.tool_calls} tool calls, {len(facts.files)} files changed, "
        f"{len(facts.commits)} commits, {len(facts.subagents)} subagents"
    )
    if inherited := [span.number for span in facts.turns if span.inherited]:
        yield f"Branched after turn {inherited[-1]}: times, turns and calls count from there"


def _lists(trace: Trace) -> Iterable[tuple[str, Sequence[str]]]:
    facts = trace.facts
    todos_cite = _cite([facts.todos_ref] if facts.todos_ref else [])
    yield (
        "Needs attention, which the report must tell",
        [f"{_concern(item)} {_cite(item.refs[-3:])}" for item in attention(facts)],
    )
    yield f"Open todos {todos_cite}", [_short(todo.text) for todo in facts.todos if not todo.done]
    yield (
        "Failures never cleared",
        [
            f"{describe_check(episode.failure)} {_cite([episode.failure.ref])}"
            for episode in reversed(facts.episodes)
            if episode.fix is None
        ],
    )
    yield "Refused or denied", [_cite([ref]) for ref in facts.refusals]
    yield (
        "Commits, latest first",
        [f"{c.hash} {_short(c.subject)} {_cite([c.ref])}" for c in reversed(facts.commits)],
    )
    yield (
        "Also done, latest first",
        [
            f"{effect.kind} {effect.result} {_cite([effect.ref])}"
            for effect in reversed(facts.effects)
            if effect.kind not in (EffectKind.COMMIT, EffectKind.ESCALATE)
        ][:12],
    )
    yield (
        "What the assistant claimed, latest first",
        [f"{_claim(c)} {_cite([c.ref, *c.evidence[-2:]])}" for c in facts.agent_claims[:-7:-1]],
    )
    yield (
        "Checks, latest first",
        [f"{c.runner} {describe_check(c)} {_cite([c.ref])}" for c in facts.checks[:-7:-1]],
    )
    yield (
        "Files changed, net",
        [
            f"{_short(file.path)} {_extent(file)} {_cite(file.refs[-1:])}"
            for file in sorted(facts.files, key=lambda file: -file.added - file.removed)
        ],
    )


def _concern(item: Attention) -> str:
    if item.claim:
        return f"the last answer's {_claim(item.claim)}"
    kinds = {effect.kind for effect in item.effects}
    return _CONCERNS[item.kind].format(kinds=", ".join(sorted(kinds)))


def _claim(claim: AgentClaim) -> str:
    verdict = "not confirmed" if claim.inconclusive else claim.verdict.upper()
    return f"claim of {claim.about} success is {verdict}"


def _extent(file: FileChange) -> str:
    is_counted = file.counted and file.change is not EditKind.DELETED
    return f"{file.change} +{file.added} -{file.removed}" if is_counted else file.change


def _list_within(title: str, items: Sequence[str], tokens: int) -> str:
    lines = [f"{title}:\n"]
    tokens -= estimate(lines[0]) + _TAIL_TOKENS
    if tokens < 0:
        return ""
    for shown, item in enumerate(items):
        line = f"- {as_data(item)}\n"
        tokens -= estimate(line)
        if tokens < 0:
            lines.append(f"- […] {len(items) - shown} more\n")
            break
        lines.append(line)
    return "".join(lines)


def _short(text: str) -> str:
    return clip(text, _ITEM_TOKENS)


def _cite(refs: Iterable[Ref]) -> str:
    return "".join(f"[#{ref}]" for ref in refs)
