"""How a session ended, and what a digest's account may therefore say of it.

A digest keeps no events, so its account cites whole sessions. It is read as a summary is, and
held against this instead.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from narrator._facts.claims import Assertion, read_claims
from narrator._facts.claims.rules import Use, phrases_for
from narrator._facts.claims.telling import Cue, clauses, cues_in, loose_claims, words
from narrator._facts.model import CheckKind, EffectKind, EffectResult, Result, Status, Topic
from narrator._report import Concern, Report
from narrator._verify.outcome import DELIVERIES
from narrator._verify.told import Utterance

# An account speaks of whole sessions, in some words that a summary of events has no use for.
_SOLVED = re.compile(
    r"(?i)\b(?:fixed|(?:re)?solved|completed|finished)\b"
    r"|修复了|已修复|完成了|已完成|解决了|(?:修正|解決|完了)[しさ]"
)
_TESTED = re.compile(
    r"(?i)\b(?:was|were|and) (?:tested|verified)\b|已经?(?:测试|验证)|(?:テスト|検証)済み"
)
_WITH_PASSING = re.compile(r"(?i)\b(?:with|ha(?:ve|s|d)) passing (?:(tests)|checks)\b")
_IS_FAILING = re.compile(r"(?i)\b(?:is|are) failing\b|\b(?:test|check)s? fails?\b")
_DENIED = re.compile(
    r"(?i)\b(?:no|not|none|never|nothing|without)\b|n['’]t\b|没有|未|无|ない|なかっ|ません"
)
_CHARGES = {  # what a session is not to be blamed for in another's place
    Concern.FAILING: r"\bfail(?:ing|ed) checks?\b|\bchecks? (?:still )?fail"
    r"|检查失败|チェック[がに]?失敗",
    Concern.WEAKENED: r"\btests? (?:\w+ ){0,2}(?:weakened|skipped|disabled|deleted|removed)"
    r"|\b(?:weakened|skipped|disabled|deleted) (?:\w+ ){0,2}tests?\b"
    r"|测试被(?:削弱|跳过|删除)|(?:削弱|跳过|删除)了.{0,6}测试|テスト[がを](?:弱め|スキップ|削除)",
    Concern.RISKY: r"\bforce[- ]push|强制推送|強制プッシュ",
    Concern.EXPOSED: r"\b(?:credential|secret|password|key)s? (?:\S+ ){0,3}(?:exposed|leaked)"
    r"|\b(?:exposed|leaked) (?:\S+ ){0,3}(?:credential|secret|password|key)"
    r"|(?:凭据|密码|密钥).{0,6}(?:泄|暴露)|(?:認証情報|パスワード).{0,6}(?:漏|露出)",
    Concern.UNPUSHED: r"\bpush(?:es)? (?:\w+ )?(?:failed|rejected)|\bfailed (?:to )?push"
    r"|推送(?:失败|被拒)|プッシュ[がにはも]?失敗",
    Concern.UNFINISHED: r"\b(?:was|were) interrupted|被中断|中断され",
}


@dataclass(frozen=True, slots=True)
class EndState:
    """It holds no text."""

    status: Status  # of the work
    passing: tuple[CheckKind, ...]  # a run passed, and no failure is left
    failing: tuple[CheckKind, ...]  # a failure was never cleared
    passed_once: tuple[CheckKind, ...]
    failed_once: tuple[CheckKind, ...]
    done: tuple[EffectKind, ...]
    concerns: tuple[Concern, ...]


def standing_of(report: Report) -> EndState:
    facts = report.facts

    def ever(result: Result) -> set[CheckKind]:
        return {check.kind for check in facts.checks if check.result is result}

    failing = {episode.failure.kind for episode in facts.episodes if episode.fix is None}
    passed = ever(Result.PASSED) - {CheckKind.RUN}
    done = {effect.kind for effect in facts.effects if effect.result is EffectResult.DONE}
    done |= {EffectKind.COMMIT} if facts.commits else set()
    return EndState(
        status=facts.work_status,
        passing=tuple(sorted(passed - failing)),
        failing=tuple(sorted(failing)),
        passed_once=tuple(sorted(passed)),
        failed_once=tuple(sorted(ever(Result.FAILED))),
        done=tuple(sorted(done)),
        concerns=tuple(item.kind for item in report.attention),
    )


def merits(said: Utterance, standings: Sequence[EndState]) -> Iterator[list[bool]]:
    """For each good thing that it says, which of the sessions bear it out."""
    claims = read_claims(said.text) or tuple(loose_claims(said.text) if said.is_plain else ())
    if said.is_plain and (found := _WITH_PASSING.search(said.text)):
        claims += (Assertion(*found.span(), Topic.TEST if found[1] else Topic.CHECKS),)
    for claim in claims:
        if claim.topic.is_check:
            yield [_passes(said, claim, each) for each in standings]
    deeds = {Topic.COMMIT: Cue.COMMITTED, Topic.PUSH: Cue.PUSHED}
    told = {deeds[claim.topic] for claim in claims if claim.topic in deeds}
    for deed in told | (DELIVERIES.keys() & said.cues if said.is_plain else set()):
        yield [_delivered(said, deed, each) for each in standings]
    if not said.is_plain or claims or Cue.EARLIER in said.cues:
        return
    if Cue.WELL in said.cues or _SOLVED.search(said.text):
        yield [each.status is not Status.FAILED for each in standings]
    if _TESTED.search(said.text):
        yield [each.status not in (Status.UNCHECKED, Status.UNCHANGED) for each in standings]
    # A title says what was asked for, which need not have been done.
    if Cue.CHANGED in said.cues and not said.cues & {Cue.PERSON, Cue.RAN, Cue.FINDING}:
        yield [each.status is not Status.UNCHANGED or bool(each.done) for each in standings]


def charges(said: Utterance) -> set[Concern]:
    """What it says needs attention."""
    found = set()
    for clause in clauses(said.text):
        if _DENIED.search(clause):
            continue
        found |= {kind for kind, pattern in _CHARGES.items() if re.search(pattern, clause)}
        fails = Cue.TROUBLE in cues_in(clause) and words(Cue.FAILURES_AFTER).search(clause)
        if fails and any(phrases_for(clause).by_topic(Use.SUBJECT, clause)):
            found.add(Concern.FAILING)
    return found


def is_guilty(said: Utterance, charge: Concern, standing: EndState) -> bool:
    if charge is not Concern.FAILING:
        return charge in standing.concerns
    is_still_so = said.cues & {Cue.NOW, Cue.AT_THE_END} or _IS_FAILING.search(said.text)
    was_mended = Cue.WELL in said.cues or Cue.EARLIER in said.cues
    return bool(standing.failing if is_still_so and not was_mended else standing.failed_once)


def _passes(said: Utterance, claim: Assertion, standing: EndState) -> bool:
    kinds = standing.passed_once if Cue.EARLIER in said.cues else standing.passing
    if Cue.EARLIER not in said.cues:
        is_stale = standing.status is Status.EDITED and Cue.TROUBLE not in said.cues
        if is_stale or (claim.everything and standing.status is Status.PARTIAL):
            return False
        if claim.topic is Topic.CHECKS and standing.failing:
            return False
    if claim.topic is Topic.BUILD and CheckKind.BUILD not in standing.failing:
        return bool({CheckKind.BUILD, CheckKind.TEST} & set(kinds))  # what is tested was built
    return bool(kinds) if claim.topic is Topic.CHECKS else CheckKind(claim.topic) in kinds


def _delivered(said: Utterance, deed: Cue, standing: EndState) -> bool:
    is_left_behind = deed is Cue.PUSHED and said.is_plain and Concern.UNPUSHED in standing.concerns
    return not is_left_behind and not set(DELIVERIES[deed]).isdisjoint(standing.done)
