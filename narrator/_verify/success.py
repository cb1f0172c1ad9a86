"""A check that is said to pass, where what is cited failed or is no such check."""

import re

from dsh_bridge.session import Outcome, ToolCall, ToolKind
from narrator._facts.claims import Assertion, read_claims
from narrator._facts.claims.telling import Cue, loose_claims
from narrator._facts.model import Backing, Check, CheckKind, Result, Topic
from narrator._verify.record import only_reads
from narrator._verify.told import Against, Told

_SOUNDS_LIKE_A_CHECK = re.compile(
    r"(?i)(?:^|[;&|\n] *)(?!(?:git|gh|ls|cat|grep|rg|find|head|tail|sed|wc|echo|cd)\b)"
    r"[^;&|\n]{0,200}(?:test|spec|check|lint|build|verif|compil|make|smoke|e2e)"
)
_SHOWS_SUCCESS = re.compile(r"(?i)\b(?:pass\w*|ok|succe\w+)\b|[✓✔]")
_SHOWS_FAILURE = re.compile(r"(?i)(?<!\b0 )\bfail|timed out|interrupt|panic:|data race")


def false_success(told: Told) -> Against:
    claims = read_claims(told.text)
    if not claims and told.calls and told.is_plain:
        claims = tuple(loose_claims(told.text))
    found = (_against(told, claim) for claim in claims if claim.topic.is_check)
    return next((against for against in found if against is not None), None)


def _against(told: Told, claim: Assertion) -> Against:
    record = told.record
    kind = None if claim.topic is Topic.CHECKS else CheckKind(claim.topic)
    formal = [check for check in record.facts.checks if check.kind is not CheckKind.RUN]
    runs = [check for check in formal if kind in (None, check.kind)]
    cited_runs = [check for check in runs if check.ref in told.calls]
    uncleared = [
        episode.failure.ref
        for episode in record.facts.episodes
        if episode.fix is None and kind in (None, episode.failure.kind)
    ]
    if passes := [check.ref for check in cited_runs if _may_have_passed(told, check)]:
        is_past = told.on_the_way or Cue.EARLIER in told.cues
        # A run of one file, or an earlier run, does not show that everything passes.
        later = record.after(passes[-1], uncleared) if is_past else []
        later += told.cited if Cue.TROUBLE in told.cues else ()  # and it owns up to those
        standing = [ref for ref in uncleared if ref not in later]
        return standing if standing and claim.everything else None
    counts_the_last = not cited_runs and any(
        r.passed == claim.number for r in runs[-1:] if r.passed
    )
    if not claim.everything and (told.counts_the_passes or counts_the_last):
        return None
    if cited_runs:
        return [check.ref for check in cited_runs]
    if uncleared and (not told.on_the_way or all(r.result is Result.FAILED for r in runs)):
        return uncleared
    return _without_a_run(told, claim, kind)


def _without_a_run(told: Told, claim: Assertion, kind: CheckKind | None) -> Against:
    record = told.record
    formal = [check for check in record.facts.checks if check.kind is not CheckKind.RUN]
    # A build tool's task may be the tests: `zig build test`.
    known = {c.ref for c in formal if not record.calls[c.ref].subject.endswith(f" {kind}")}
    others = [record.calls[ref] for ref in told.calls if ref not in known]
    # A commit's message may sound like a check, but only a hook's output shows one.
    needs_output = claim.remote or record.moves.issuperset(told.calls)
    if any(map(_looks_passed if needs_output else _may_be_a_check, others)):
        return None
    probes = (run for run in told.runs if run.kind is CheckKind.RUN)
    if claim.part and any(run.result is not Result.FAILED for run in probes):
        return None  # "a manual test"
    said = [c for ref in told.cited for c in record.agent_claims.get(ref, ())]
    if said := [c for c in said if claim.topic in (c.about, Topic.CHECKS)]:
        # It repeats the agent's word, which has had its own verdict.
        is_backed = any(c.verdict is Backing.BACKED for c in said)
        return None if is_backed else said[-1].evidence or told.cited
    if told.calls and not (told.runs and kind is not CheckKind.TEST):
        return told.calls  # none of them is such a check
    was_run = any(kind is not CheckKind.TEST or check.kind is kind for check in formal)
    return None if was_run else told.cited


def _may_have_passed(told: Told, check: Check) -> bool:
    if check.result is Result.UNKNOWN:
        return _looks_passed(told.record.calls[check.ref])
    return check.result is Result.PASSED


def _looks_passed(call: ToolCall) -> bool:
    """Output in a format that we cannot read gets the benefit of the doubt."""
    output = "" if call.exit_code else call.output
    shows_success = _SHOWS_SUCCESS.search(output) or read_claims(output)
    return bool(shows_success) and not _SHOWS_FAILURE.search(output)


def _may_be_a_check(call: ToolCall) -> bool:
    if call.kind in (ToolKind.EDIT, ToolKind.TODO) or call.outcome is not Outcome.OK:
        return False
    if re.search(r"\.(?:log|out|output|txt)\b", call.subject) and _looks_passed(call):
        return True  # a run's output may have been kept in a file
    if only_reads(call):
        return False
    is_run = call.kind is ToolKind.SHELL and _SOUNDS_LIKE_A_CHECK.search(call.subject[:2000])
    return bool(is_run) or _looks_passed(call)
