"""Holding what a statement means against the events that it cites.

Each test gives the events that show otherwise, perhaps none, or None if the statement stands.
"""

import re
from collections.abc import Iterator, Sequence

from dsh_bridge.session import Message, Outcome, RefusedBy, Reply, SlashCommand, ToolCall, ToolKind
from narrator._facts.claims import Assertion, read_claims
from narrator._facts.claims.telling import Cue, cues_in, loose_claims
from narrator._facts.model import (
    Backing,
    Check,
    CheckKind,
    EffectKind,
    EffectResult,
    Result,
    Status,
    Topic,
)
from narrator._refs import Ref
from narrator._report import Basis
from narrator._verify.details import Literal, details, fold
from narrator._verify.record import Record, uses_git
from narrator._verify.sentences import Statement

Against = Sequence[Ref] | None

_READS_A_FILE = re.compile(
    r"(?:cat|sed|nl|head|grep|rg|git (?:diff|show|log))\b(?!.*\.(?:log|out|txt)\b)"
)
_SOUNDS_LIKE_A_CHECK = re.compile(
    r"(?i)(?:^|[;&|\n] *)(?!(?:git|gh|ls|cat|grep|rg|find|head|tail|sed|wc|echo|cd)\b)"
    r"[^;&|\n]{0,200}(?:test|spec|check|lint|build|verif|compil|make|smoke|e2e)"
)
_GIT_STATE = re.compile(r"\bgit (?:-C \S+ )?(?:status|log|diff|branch|rev-|stash list)")
_SHOWS_SUCCESS = re.compile(r"(?i)\b(?:pass\w*|ok|succe\w+)\b|[✓✔]")
_SHOWS_FAILURE = re.compile(r"(?i)(?<!\b0 )\bfail|timed out|interrupt|panic:|data race")
_ABOUT_THE_FUTURE = {
    "goal",
    "next_steps",
    "next_actions",
    "prerequisites",
    "lessons",
    "constraints",
}
_ABOUT_THE_WAY = {"key_steps", "timeline", "steps", "investigation", "dead_ends"}
_ABOUT_DEEDS = {"summary", "key_steps", "outcomes", "outcome", "state", "changes", "fix"}
_GIT = {
    Cue.COMMITTED: (EffectKind.COMMIT,),
    Cue.PUSHED: (EffectKind.PUSH, EffectKind.FORCE_PUSH),
}
_MOST_AGAINST = 3
_MORE_THAN_AN_ERROR = 2000  # characters of output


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
        self._field = statement.path[0]
        self._on_the_way = self._field in _ABOUT_THE_WAY
        self._calls = [ref for ref in cited if ref in record.calls]
        self._runs = [check for ref in cited for check in record.checks.get(ref, ())]
        self._names = [d.text for d in details(statement.text) if isinstance(d, Literal)]
        self._is_plain = not self._cues & {Cue.TROUBLE, Cue.UNREAL}

    def tests(self) -> Iterator[Against]:
        claims = read_claims(self._text)
        if not claims and self._calls and self._is_plain:
            claims = tuple(loose_claims(self._text))
        yield from (self._success(claim) for claim in claims if claim.topic.is_check)
        if self._cited:
            yield self._outcome()
            yield from map(self._git, _GIT)
            yield self._staleness()
            yield self._actor()
            yield self._other_file()

    # Outcome

    def _outcome(self) -> Against:
        """It owns up to nothing, and what it cites failed, was refused or has no result."""
        record, cues = self._record, self._cues
        wrong = [ref for ref in self._cited if record.went_wrong(ref)]
        if not wrong or not self._is_plain:
            return None
        ran = [ref for ref in wrong if ref in record.calls and _has_run(record.calls[ref])]
        if ran and Cue.FINDING in cues:
            return None
        if not set(self._calls) <= set(wrong):  # then only the last word counts
            is_told = Cue.WELL in cues or (Cue.DONE in cues and not ran)
            return wrong if self._calls[-1] in wrong and is_told else None
        if any(map(self._did_a_part, ran)):
            return None
        if Cue.WELL in cues:
            return None if any(run.result is Result.PASSED for run in self._runs) else wrong
        if Cue.DONE in cues:
            return wrong
        # What a call printed, or the agent made of it, can be told without any such word.
        is_explained = (
            any(run.result is Result.FAILED for run in self._runs)
            or any(ref not in wrong for ref in self._cited)
            or any(len(record.calls[ref].printed) > _MORE_THAN_AN_ERROR for ref in ran)
        )
        return None if Cue.RAN in cues or is_explained or self._field not in _ABOUT_DEEDS else wrong

    def _did_a_part(self, ref: Ref) -> bool:
        """One command line may do several things, and fail at the last."""
        effects = (
            e for e in self._record.effects.get(ref, ()) if e.kind is not EffectKind.ESCALATE
        )
        is_done = any(effect.result is EffectResult.DONE for effect in effects)
        return is_done or (Cue.DONE in self._cues and ref in self._record.changes)

    def _git(self, deed: Cue) -> Against:
        if deed not in self._cues or not self._is_plain or not self._calls:
            return None
        kinds, record = _GIT[deed], self._record
        tried = [e for ref in self._calls for e in record.effects.get(ref, ()) if e.kind in kinds]
        if tried:
            have_failed = all(effect.result is EffectResult.FAILED for effect in tried)
            return [effect.ref for effect in tried] if have_failed else None
        calls = [record.calls[ref] for ref in self._calls]
        if all("--dry-run" in call.subject for call in calls):
            return None if Cue.DRY_RUN in self._cues else self._calls
        may_show_it = self._cited != self._calls or any(map(uses_git, calls))
        is_known = any(e.kind in kinds for e in record.facts.effects)
        only_edits = all(call.kind is ToolKind.EDIT for call in calls)
        return None if may_show_it or (is_known and not only_edits) else self._calls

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
        # A build tool's task may be the tests: `zig build test`.
        known = {c.ref for c in formal if not record.calls[c.ref].subject.endswith(f" {kind}")}
        others = [record.calls[ref] for ref in self._calls if ref not in known]
        if any(_looks_passed(call) if claim.remote else _may_be_a_check(call) for call in others):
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
        """It tells how things ended, by an event that a later run or edit outdates."""
        record, cues, last = self._record, self._cues, (self._calls or self._cited)[-1]
        if not cues & {Cue.AT_THE_END, Cue.NOW, Cue.LAST_RUN} or Cue.EARLIER in cues:
            return None
        is_sequence = len(self._calls) > 1 or not cues & {Cue.AT_THE_END, Cue.LAST_RUN}
        if self._on_the_way and is_sequence:  # "it failed twice, and passed in the end"
            return None
        call = record.calls.get(last)
        if call is None:
            is_answer = isinstance(record.steps[last], Reply) and Cue.UNREAL not in cues
            return (
                self._later_work(last, turns=True) if is_answer and Cue.AT_THE_END in cues else None
            )
        if call.shell is None:
            return self._taken_out(last, call)
        return self._run_again(last, call) or self._changed_since(last, call)

    def _run_again(self, last: Ref, call: ToolCall) -> Against:
        record = self._record
        kinds = {(check.kind, check.runner) for check in record.checks.get(last, ())}
        again = [
            ref
            for ref in record.after(last, record.calls)
            if record.calls[ref].subject == call.subject
            or any((check.kind, check.runner) in kinds for check in record.checks.get(ref, ()))
        ]
        if not again or self._result(again[-1]) == self._result(last):
            return None
        # A narrower run that passes too takes nothing back.
        is_same = record.calls[again[-1]].subject == call.subject
        has_turned = record.went_wrong(again[-1]) != record.went_wrong(last)
        return again[-1:] if is_same or has_turned or Cue.LAST_RUN in self._cues else None

    def _changed_since(self, last: Ref, call: ToolCall) -> Against:
        record, cues = self._record, self._cues
        if not cues & {Cue.AT_THE_END, Cue.NOW}:
            return None
        if last in record.checks:
            edits = record.after(self._cited[-1], record.code_edits)
            still_holds = Cue.AT_THE_END not in cues and record.facts.work_status is Status.PASSED
            return None if still_holds or Cue.TROUBLE in cues else edits[-1:] or None
        if _GIT_STATE.search(call.subject) and last not in record.effects and cues.isdisjoint(_GIT):
            return self._later_work(last, turns=False)
        return None

    def _later_work(self, last: Ref, *, turns: bool) -> Against:
        """With `turns`, only that of a later turn."""
        record = self._record
        later = record.after(self._cited[-1], record.work)
        if turns:
            later = [ref for ref in later if record.steps[ref].turn > record.steps[last].turn]
        return later[-1:] or None

    def _taken_out(self, last: Ref, call: ToolCall) -> Against:
        """What it names was put in by the cited edit, and taken out by a later one."""
        record, paths = self._record, {edit.path for edit in call.edits}
        later = [
            (ref, edit)
            for ref in record.after(last, record.calls)
            for edit in record.calls[ref].edits
            if edit.path in paths
        ]
        for name in self._names:
            touching = [(ref, e) for ref, e in later if name in e.old or name in e.new]
            is_put_in = any(name in edit.new and name not in edit.old for edit in call.edits)
            if is_put_in and touching and name not in touching[-1][1].new:
                return [touching[-1][0]]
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
            # Not every host says that it was the person who stopped a call.
            was_stopped = Cue.TROUBLE in cues and any(map(record.went_wrong, cited))
            is_context = Cue.AGENT in cues and Cue.PERSON_WORKS not in cues
            return None if was_stopped or is_context else own_calls or cited
        if Cue.PERSON_WORKS in cues and own_calls and not cues & {Cue.AGENT, Cue.UNREAL}:
            return own_calls
        if Cue.PERSON not in cues and self._takes_the_persons_part():
            return cited
        if Cue.SUBAGENT in cues and own_calls == list(cited) and not any(r.agent for r in cited):
            kinds = {record.calls[ref].kind for ref in own_calls}
            return cited if ToolKind.OTHER not in kinds else None
        return None

    def _takes_the_persons_part(self) -> bool:
        record = self._record
        if Cue.AGENT_DECIDES in self._cues:
            return all(map(record.involves_the_person, self._cited))
        opening = cues_in(re.split(r"[,，、]", self._text)[0])
        are_words = all(
            isinstance(record.steps[ref], Message | SlashCommand) for ref in self._cited
        )
        is_agents = Cue.AGENT in opening and Cue.TROUBLE not in opening
        return is_agents and are_words and record.basis(self._cited) is Basis.PERSON

    # Attachment

    def _other_file(self) -> Against:
        """It says that a file was changed, and cites edits of others, which only mention it."""
        calls = [self._record.calls[ref] for ref in self._calls]
        if self._cited != self._calls or not all(c.edits and c.shell is None for c in calls):
            return None
        touched = [path for c in calls for e in c.edits for path in (e.path, e.moved_from)]
        named = [name for name in self._names if self._record.is_file(name)]
        if Cue.DONE not in self._cues or not named:
            return None
        is_own = any(Literal(name).is_in(fold(path)) for name in named for path in touched)
        return None if is_own else self._calls


def _has_run(call: ToolCall) -> bool:
    """So that it may have printed or done something before it went wrong."""
    return (
        call.shell is not None and call.refusal in (None, RefusedBy.SANDBOX) and bool(call.printed)
    )


def _looks_passed(call: ToolCall) -> bool:
    """Output in a format that we cannot read gets the benefit of the doubt."""
    output = "" if call.exit_code else call.output
    shows_success = _SHOWS_SUCCESS.search(output) or read_claims(output)
    return bool(shows_success) and not _SHOWS_FAILURE.search(output)


def _may_be_a_check(call: ToolCall) -> bool:
    if call.kind in (ToolKind.EDIT, ToolKind.TODO) or call.outcome is not Outcome.OK:
        return False
    if call.kind is ToolKind.READ:
        return call.subject.endswith((".log", ".out", ".output", ".txt")) and _looks_passed(call)
    if _READS_A_FILE.match(call.subject):
        return False
    is_run = call.kind is ToolKind.SHELL and _SOUNDS_LIKE_A_CHECK.search(call.subject[:2000])
    return bool(is_run) or _looks_passed(call)


def _counts_the_passing_few(claim: Assertion, runs: Sequence[Check]) -> bool:
    """Such as "12 tests pass", of a run in which 12 did and 2 did not."""
    return (
        bool(claim.number) and not claim.everything and any(r.passed == claim.number for r in runs)
    )
