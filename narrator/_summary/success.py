"""Finding claims of success that the facts contradict."""

import re
from collections.abc import Mapping, Sequence

from dsh_bridge.session import Step, ToolCall, ToolKind
from narrator._citations import CITATION
from narrator._facts.model import Check, CheckKind, Facts, Result, Status
from narrator._refs import Ref
from narrator._summary.sentences import Statement

_SUBJECTS = {
    CheckKind.TEST: r"\b(?:tests?|suites?|specs?|pytest|jest|vitest)\b|测试|用例|单测|テスト",
    CheckKind.BUILD: r"\b(?:builds?|compilation|tsc)\b|构建|编译|ビルド|コンパイル",
    CheckKind.LINT: r"\b(?:lint(?:er|ing)?|ruff|eslint)\b|静态检查|リント",
    None: r"\b(?:checks?|ci|everything)\b|检查|チェック",
}
_SUCCESS = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|green|succe(?:eds?|eded|ssful(?:ly)?)|works)\b"
    r"|通过(?=$|[了\W])|全绿|全过|成功|合格|パス[しす済]|通[っりる]|通過"
)
# A clause with one of these denies the success, wishes for it, or reports another's word.
_NOT_ASSERTED = re.compile(
    r"\b(?:not|no longer|never|neither|nor|none|without|fail\w*|until|unless|if|whether|should|must"
    r"|would|could|will|may|might|make|get|ensure|verify|confirm|ask\w*|want\w*|need\w*|before"
    r"|claim\w*|said|says|say|stat(?:ed|es|ing)|report\w*|assert(?:ed|ing)|told|to pass|except"
    r"|no (?:\w+ )?(?:tests?|runs?|checks?|evidence))\b|n[’']t\b"
    r"|未|没|不|无|失败|直到|如果|是否|应|需|要求|请|让|使|确保|确认|称|说|除"
    r"|ない|なかっ|ません|ず|失敗|まで|よう|依頼|必要|主張|報告|述べ|かどうか|確認する|させ"
)
_ALL_OF_THEM = re.compile(r"\b(?:all|every\w*|whole|entire|full|suite)\b|全|所有|均|都|すべて")
_CLAUSE_END = re.compile(r"[;；。]|\. |\b(?:but|although|though|while|however|then|yet)\b|但|が、")
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」')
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
    prose = _QUOTED.sub(" ", CITATION.sub(" ", statement.text)).lower()
    for clause in _CLAUSE_END.split(prose):
        if not _SUCCESS.search(clause) or _NOT_ASSERTED.search(clause):
            continue
        for kind, subject in _SUBJECTS.items():
            if re.search(subject, clause):
                at_the_end = statement.path[0] not in _ABOUT_THE_WAY
                against = _against(clause, kind, cited, facts, order, at_the_end=at_the_end)
                if against is not None:
                    return against
    return None


def _against(
    clause: str,
    kind: CheckKind | None,
    cited: Mapping[Ref, Step],
    facts: Facts,
    order: Mapping[Ref, int],
    *,
    at_the_end: bool,
) -> tuple[Ref, ...] | None:
    runs = [check for check in facts.checks if kind in (None, check.kind)]
    cited_runs = [check for check in runs if check.ref in cited]
    uncleared = [
        episode.failure.ref
        for episode in facts.episodes
        if episode.fix is None and kind in (None, episode.failure.kind)
    ]
    passes = [check.ref for check in cited_runs if check.result is not Result.FAILED]
    if passes:
        # A run of one file, or an earlier run, does not show that everything passes.
        last = max(order[ref] for ref in passes)
        standing = [ref for ref in uncleared if at_the_end or order[ref] < last]
        return tuple(standing[-3:]) if standing and _ALL_OF_THEM.search(clause) else None
    if _counts_the_passing_few(clause, cited_runs or runs[-1:]):
        return None
    if cited_runs and (uncleared or not at_the_end):
        return tuple(check.ref for check in cited_runs)
    if uncleared and (at_the_end or all(check.result is Result.FAILED for check in runs)):
        return tuple(uncleared[-3:])
    # A cited command may be a runner that we do not know.
    ran = any(isinstance(s, ToolCall) and s.kind is ToolKind.SHELL for s in cited.values())
    return () if facts.status is Status.UNCHECKED and not ran else None


def _counts_the_passing_few(clause: str, runs: Sequence[Check]) -> bool:
    """Such as "12 tests pass", of a run in which 12 did and 2 did not."""
    numbers = set(re.findall(r"\d+", clause))
    return not _ALL_OF_THEM.search(clause) and any(str(run.passed) in numbers for run in runs)
