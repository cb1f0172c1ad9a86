"""Holding what a statement means against the events that it cites.

Each test gives the events that show otherwise, perhaps none, or None if the statement stands.
"""

import re
from collections.abc import Iterator, Sequence

from dsh_bridge.session import Message, Outcome, ToolCall, ToolKind
from narrator._facts.claims import Assertion, read_claims
from narrator._facts.claims.telling import Cue, cues_in
from narrator._facts.model import Backing, Check, CheckKind, EffectKind, EffectResult, Result, Topic
from narrator._refs import Ref
from narrator._report import Basis
from narrator._verify.record import Record
from narrator._verify.sentences import Statement

Against = Sequence[Ref] | None

_ONLY_LOOKS = re.compile(r"(?:git|ls|cat|grep|rg|find|head|tail|sed|wc)\b[^;&\n]*")
_SHOWS_SUCCESS = re.compile(r"(?i)\b(?:pass\w*|ok|succe\w+)\b|[✓✔]")
_SHOWS_FAILURE = re.compile(r"(?i)(?<!\b0 )\bfail|timed out|interrupt")
_ABOUT_THE_FUTURE = {
    "goal",
    "next_steps",
    "next_actions",
    "prerequisites",
    "lessons",
    "constraints",
}
_ABOUT_THE_WAY = {"key_steps", "timeline", "steps", "investigation", "dead_ends"}
_GIT = {
    Cue.COMMITTED: (EffectKind.COMMIT,),
    Cue.PUSHED: (EffectKind.PUSH, EffectKind.FORCE_PUSH),
}
_MOST_AGAINST = 3


def contradiction(
    statement: Statement, cited: Sequence[Ref], record: Record
) -> tuple[Ref, ...] | None:
    """`cited` is in order of time."""
    if statement.path[0] in _ABOUT_THE_FUTURE:
        return None
    found = (
        against for against in _Meaning(statement, cited, record).tests() if against is not None
    )
    against = next(found, None)
    return None if against is None else tuple(dict.fromkeys(against))[-_MOST_AGAINST:]


class _Meaning:
    def __init__(self, statement: Statement, cited: Sequence[Ref], record: Record) -> None:
        self._text, self._cited, self._record = statement.text, cited, record
        self._cues = cues_in(statement.text)
        self._on_the_way = statement.path[0] in _ABOUT_THE_WAY
        self._calls = [ref for ref in cited if ref in record.calls]
        self._runs = [check for ref in cited for check in record.checks.get(ref, ())]
        self._is_plain = not self._cues & {Cue.TROUBLE, Cue.UNREAL}

    def tests(self) -> Iterator[Against]:
        for claim in read_claims(self._text):
            if claim.topic.is_check:
                yield self._success(claim)
        if self._cited:
            yield self._outcome()
            yield from map(self._git, _GIT)
            yield self._staleness()
            yield self._actor()

    # Outcome

    def _outcome(self) -> Against:
        """It tells of success, and every call that it cites went wrong."""
        record, cues = self._record, self._cues
        wrong = [ref for ref in self._cited if record.went_wrong(ref)]
        if not wrong or not self._is_plain or not set(self._calls) <= set(wrong):
            return None
        # One command line may do several things, and fail at the last.
        effects = (effect for ref in wrong for effect in record.effects.get(ref, ()))
        if any(effect.result is EffectResult.DONE for effect in effects):
            return None
        if Cue.WELL in cues and not any(run.result is Result.PASSED for run in self._runs):
            return wrong
        edited = any(record.calls[ref].edits for ref in self._calls)
        return wrong if Cue.DONE in cues and not edited else None

    def _git(self, deed: Cue) -> Against:
        if deed not in self._cues or not self._is_plain:
            return None
        kinds, record = _GIT[deed], self._record
        tried = [e for ref in self._calls for e in record.effects.get(ref, ()) if e.kind in kinds]
        if tried and all(effect.result is EffectResult.FAILED for effect in tried):
            return [effect.ref for effect in tried]
        return None

    # Success

    def _success(self, claim: Assertion) -> Against:
        record = self._record
        kind = None if claim.topic is Topic.CHECKS else CheckKind(claim.topic)
        formal = [check for check in record.facts.checks if check.kind is not CheckKind.RUN]
        runs = [check for check in formal if kind in (None, check.kind)]
        cited_runs = [check for check in runs if check.ref in self._calls]
        uncleared = [
            episode.failure.ref
            for episode in record.facts.episodes
            if episode.fix is None and kind in (None, episode.failure.kind)
        ]
        if passes := [check.ref for check in cited_runs if self._may_have_passed(check)]:
            # A run of one file, or an earlier run, does not show that everything passes.
            later = record.after(passes[-1], uncleared) if self._on_the_way else []
            standing = [ref for ref in uncleared if ref not in later]
            return standing if standing and claim.everything else None
        if _counts_the_passing_few(claim, cited_runs or runs[-1:]):
            return None
        if cited_runs:
            return [check.ref for check in cited_runs]
        if uncleared and (not self._on_the_way or all(r.result is Result.FAILED for r in runs)):
            return uncleared
        known = {check.ref for check in formal}
        if any(_may_be_a_check(record.calls[ref]) for ref in self._calls if ref not in known):
            return None
        said = [c for ref in self._cited for c in record.agent_claims.get(ref, ())]
        if said := [c for c in said if claim.topic in (c.about, Topic.CHECKS)]:
            # It repeats the agent's word, which has had its own verdict.
            is_backed = any(c.verdict is Backing.BACKED for c in said)
            return None if is_backed else said[-1].evidence or self._cited
        if self._calls and not (self._runs and kind is not CheckKind.TEST):
            return self._calls  # none of them is such a check
        return None if runs or (formal and kind is not CheckKind.TEST) else self._cited

    def _may_have_passed(self, check: Check) -> bool:
        if check.result is Result.UNKNOWN:
            return _looks_passed(self._record.calls[check.ref])
        return check.result is Result.PASSED

    # Staleness

    def _staleness(self) -> Against:
        """It tells how things ended, by a run that a later run or edit outdates."""
        record, cues = self._record, self._cues
        if not self._calls or not cues & {Cue.AT_THE_END, Cue.LAST_RUN} or Cue.EARLIER in cues:
            return None
        last = self._calls[-1]
        call, own = record.calls[last], record.checks.get(last, ())
        if call.shell is None:
            return None
        kinds = {(check.kind, check.runner) for check in own}
        again = [
            ref
            for ref in record.after(last, record.calls)
            if record.calls[ref].subject == call.subject
            or any((check.kind, check.runner) in kinds for check in record.checks.get(ref, ()))
        ]
        if again and (Cue.LAST_RUN in cues or self._result(again[-1]) != self._result(last)):
            return again[-1:]
        if own and Cue.LAST_RUN not in cues and Cue.TROUBLE not in cues:
            return record.after(last, record.code_edits)[-1:] or None
        return None

    def _result(self, ref: Ref) -> object:
        checks = self._record.checks.get(ref, ())
        results = {(check.kind, check.result, check.passed, check.failed) for check in checks}
        return results or self._record.calls[ref].printed

    # Actor

    def _actor(self) -> Against:
        record, cues, cited = self._record, self._cues, self._cited
        own_calls = [ref for ref in self._calls if not record.involves_the_person(ref)]
        if Cue.PERSON in cues and not any(map(record.involves_the_person, cited)):
            return own_calls or (None if Cue.UNREAL in cues or Cue.AGENT in cues else cited)
        if Cue.PERSON_WORKS in cues and own_calls and not cues & {Cue.AGENT, Cue.UNREAL}:
            return own_calls
        steps = [record.steps[ref] for ref in cited]
        if Cue.AGENT in cues and not cues & {Cue.PERSON, Cue.TROUBLE}:
            if record.basis(cited) is Basis.PERSON and all(isinstance(s, Message) for s in steps):
                return cited
        if Cue.SUBAGENT in cues and own_calls == list(cited) and not any(r.agent for r in cited):
            kinds = {record.calls[ref].kind for ref in own_calls}
            return cited if ToolKind.OTHER not in kinds else None
        return None


def _looks_passed(call: ToolCall) -> bool:
    """Output in a format that we cannot read gets the benefit of the doubt."""
    output = "" if call.exit_code else call.output
    shows_success = _SHOWS_SUCCESS.search(output) or read_claims(output)
    return bool(shows_success) and not _SHOWS_FAILURE.search(output)


def _may_be_a_check(call: ToolCall) -> bool:
    if call.kind in (ToolKind.EDIT, ToolKind.TODO) or call.outcome is not Outcome.OK:
        return False
    if _looks_passed(call):
        return True
    return call.kind is ToolKind.SHELL and not _ONLY_LOOKS.fullmatch(call.subject)


def _counts_the_passing_few(claim: Assertion, runs: Sequence[Check]) -> bool:
    """Such as "12 tests pass", of a run in which 12 did and 2 did not."""
    return (
        bool(claim.number) and not claim.everything and any(r.passed == claim.number for r in runs)
    )
