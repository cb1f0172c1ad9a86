"""Finding claims of success that the facts contradict."""

import re
from collections.abc import Mapping, Sequence

from dsh_bridge.session import Step, ToolCall, ToolKind
from narrator._facts.claims import Assertion, Topic, read_claims
from narrator._facts.model import Check, CheckKind, Facts, Result
from narrator._refs import Ref
from narrator._verify.sentences import Statement

_SHOWS_SUCCESS = re.compile(r"(?i)\b(?:pass\w*|ok|succe\w+)\b|[✓✔]")
_SHOWS_FAILURE = re.compile(r"(?i)(?<!\b0 )\bfail|timed out|interrupt")
_ONLY_LOOKS = re.compile(r"(?:git|ls|cat|grep|rg|find|head|tail|sed|wc)\b[^;&\n]*")
_ABOUT_THE_FUTURE = {
    "goal",
    "next_steps",
    "next_actions",
    "prerequisites",
    "lessons",
    "constraints",
}
_ABOUT_THE_WAY = {"key_steps", "timeline", "steps", "investigation", "dead_ends"}


def contradiction(
    statement: Statement, cited: Mapping[Ref, Step], facts: Facts, order: Mapping[Ref, int]
) -> tuple[Ref, ...] | None:
    """The events that tell against a claimed success, perhaps none; None if the claim stands."""
    if statement.path[0] in _ABOUT_THE_FUTURE:
        return None
    at_the_end = statement.path[0] not in _ABOUT_THE_WAY
    for claim in read_claims(statement.text):
        if claim.topic in (Topic.COMMIT, Topic.PUSH):
            continue
        against = _against(claim, cited, facts, order, at_the_end=at_the_end)
        if against is not None:
            return against
    return None


def _against(
    claim: Assertion,
    cited: Mapping[Ref, Step],
    facts: Facts,
    order: Mapping[Ref, int],
    *,
    at_the_end: bool,
) -> tuple[Ref, ...] | None:
    kind = None if claim.topic is Topic.CHECKS else CheckKind(claim.topic)
    runs = [check for check in facts.checks if kind in (None, check.kind)]
    cited_runs = [check for check in runs if check.ref in cited]
    uncleared = [
        episode.failure.ref
        for episode in facts.episodes
        if episode.fix is None and kind in (None, episode.failure.kind)
    ]
    passes = [
        check.ref
        for check in cited_runs
        if check.result is Result.PASSED
        or (check.result is Result.UNKNOWN and _looks_passed(cited[check.ref]))
    ]
    if passes:
        # A run of one file, or an earlier run, does not show that everything passes.
        last = max(order[ref] for ref in passes)
        standing = [ref for ref in uncleared if at_the_end or order[ref] < last]
        return tuple(standing[-3:]) if standing and claim.everything else None
    if _counts_the_passing_few(claim, cited_runs or runs[-1:]):
        return None
    if cited_runs:
        return tuple(check.ref for check in cited_runs)
    if uncleared and (at_the_end or all(check.result is Result.FAILED for check in runs)):
        return tuple(uncleared[-3:])
    if runs or (facts.checks and kind is not CheckKind.TEST):
        return None
    known = {check.ref for check in facts.checks}
    by_unknown_runner = any(_may_be_a_check(s) for ref, s in cited.items() if ref not in known)
    return None if by_unknown_runner else ()


def _looks_passed(step: Step) -> bool:
    """Output in a format that we cannot read gets the benefit of the doubt."""
    output = step.output if isinstance(step, ToolCall) and not step.exit_code else ""
    return bool(_SHOWS_SUCCESS.search(output) or read_claims(output)) and not _SHOWS_FAILURE.search(
        output
    )


def _may_be_a_check(step: Step) -> bool:
    if not isinstance(step, ToolCall) or step.kind is not ToolKind.SHELL or step.exit_code:
        return False
    return not _ONLY_LOOKS.fullmatch(step.subject) or _looks_passed(step)


def _counts_the_passing_few(claim: Assertion, runs: Sequence[Check]) -> bool:
    """Such as "12 tests pass", of a run in which 12 did and 2 did not."""
    return (
        bool(claim.number) and not claim.everything and any(r.passed == claim.number for r in runs)
    )
