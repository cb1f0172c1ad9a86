"""Finding claims of success that the facts contradict."""

import re
from collections.abc import Iterator, Mapping, Sequence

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
    r"\b(?:pass(?:es|ed|ing)?(?! (?:an?|the|its)\b)|green|succe(?:eds?|eded|ssful(?:ly)?)|works)\b"
    r"|通过(?=$|[了\W])|全绿|全过|成功|合格|パス[しす済]|通[っりる]|通過"
)
# What follows one of these is a wish, a condition or someone else's word.
_HEARSAY = re.compile(
    r"\b(?:until|unless|if|whether|ensure|verify|ask\w*|want\w*|request(?:ed|ing)|goal"
    r"|claim\w*|said|says|say|stat(?:ed|es|ing)|report(?:ed|s|ing)|assert(?:ed|ing)|told)\b"
    r"|直到|如果|是否|要求|请|确保|目标|称|说|表示|报告"
)
# A clause with one of these denies the success, or limits it.
_HEDGE = re.compile(
    r"\b(?:not|no longer|never|neither|nor|none|without|fail\w*|should|must|would|could|will|may"
    r"|might|make|get|confirm|need\w*|before|to pass|except|other|remaining|most|some|only"
    r"|no (?:\w+ )?(?:tests?|runs?|checks?|evidence))\b|n[’']t\b"
    r"|未|没|不|无|失败|应|需|让|使|确认|除|其余|其他|部分|仅|只"
    r"|ない|なかっ|ません|ず|失敗|まで|よう|依頼|必要|主張|報告|述べ|かどうか|確認する|させ|以外|他の|残り"
)
_ONCE_FAILING = re.compile(r"fail(?:ing|ed) (?=tests?\b)|失败的|失敗してい?た")
_NONE_FAILS = re.compile(r"\bno (?:more )?tests? (?:is |are )?fail\w*")
_ALL_OF_THEM = re.compile(r"\b(?:all|every\w*|whole|entire|full|suite)\b|全|所有|均|都|すべて")
_THOUGHT_END = re.compile(r"[;；。]|\. |\b(?:but|although|though|while|however|then|yet)\b|但|が、")
_CLAUSE_END = re.compile(r",(?!\d)|[，、]|\band\b")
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
    at_the_end = statement.path[0] not in _ABOUT_THE_WAY
    for clause, kind in _claimed_successes(statement.text):
        against = _against(clause, kind, cited, facts, order, at_the_end=at_the_end)
        if against is not None:
            return against
    return None


def _claimed_successes(text: str) -> Iterator[tuple[str, CheckKind | None]]:
    prose = _ONCE_FAILING.sub("", _QUOTED.sub(" ", CITATION.sub(" ", text)).lower())
    for thought in _THOUGHT_END.split(_NONE_FAILS.sub("all tests pass", prose)):
        for clause in _CLAUSE_END.split(_HEARSAY.split(thought)[0]):
            if not _SUCCESS.search(clause) or _HEDGE.search(clause):
                continue
            # In "ran the tests, and they all passed" the subject is in another clause.
            refers_back = _ALL_OF_THEM.search(clause) or re.search(r"\bthey\b", clause)
            kinds = _subjects(clause) or (_subjects(thought) if refers_back else [])
            yield from ((clause, kind) for kind in kinds)


def _subjects(text: str) -> list[CheckKind | None]:
    return [kind for kind, subject in _SUBJECTS.items() if re.search(subject, text)]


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
    if cited_runs:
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
