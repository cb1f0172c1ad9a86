"""Finding claims of success that the facts contradict."""

import re
from collections.abc import Iterator, Mapping, Sequence

from dsh_bridge.session import Step, ToolCall, ToolKind
from narrator._facts.model import Check, CheckKind, Facts, Result
from narrator._refs import CITATION, Ref
from narrator._verify.sentences import Statement

_SUBJECTS = {
    CheckKind.TEST: r"\b(?:tests?|suites?|specs?|pytest|jest|vitest)\b|测试|用例|单测|テスト",
    CheckKind.BUILD: r"\b(?:builds?|compilation|tsc)\b|构建|编译|ビルド|コンパイル",
    CheckKind.LINT: r"\b(?:lint(?:er|ing)?|ruff|eslint)\b|静态检查|リント",
    None: r"\b(?:checks?|ci|everything)\b|检查|チェック",
}
_SUCCESS = re.compile(
    r"\b(?:pass(?:es|ed|ing)?(?! (?:an?|the|its)\b)|green|succe(?:eds?|eded|ssful)|works"
    r"|(?:ran|runs?|built|builds?|compile[ds]?|complete[ds]?|finished) successfully"
    r"|successfully (?:built|compiled))\b"
    # 通过 also means "by means of", and 成功 before a verb only that the verb was done.
    r"|(?:[已均都全部利功]|所有)通过|通过(?=了|全部|所有| ?\d+ ?[个项]|\s*(?:$|[^\w\s`]))|全绿|全过"
    r"|成功(?=[了しで]|构建|编译|\s*(?:$|[^\w\s]))|合格|パス[しす済]|[て全]パス|[がはもをにて]通[っりる]|通過"
)
# What follows one of these is a wish, a condition or someone else's word.
_HEARSAY = re.compile(
    r"\b(?:until|unless|if|whether|ensure|verify|ask\w*|want\w*|(?<!\bas )request(?:ed|ing)|goal"
    r"|claim\w*|said|says|say|stat(?:ed|es|ing)|report(?:ed|s|ing)|assert(?:ed|ing)|told"
    r"|wrote that|announc\w+|repl(?:ied|ying)|answered|hop(?:e[ds]?|ing)|expect\w*)\b"
    r"|直到|如果|是否|(?<![按照])要求|请(?!求)|确保|目标|(?<![名对])称|说(?!明)|表示|报告|希望|回复|回答"
)
# A clause with one of these denies the success, or limits it.
_HEDGE = re.compile(
    r"\b(?:not|no longer|never|neither|nor|none|without|fail\w*|should|must|would|could|will|may"
    r"|might|make|get|confirm|need\w*|before|to pass|except|other|remaining|most|some|only"
    r"|no (?:\w+ )?(?:tests?|runs?|checks?|evidence))\b|n[’']t\b"
    r"|未|没|不|无|失败|(?<![响对相适])应(?!用)|需|让|使(?!用)|待|(?<![删移])除|其余|其他|部分|仅|只"
    r"|ない|なかっ|ません|ず|失敗|まで|よう(?!にな)|依頼|必要|主張|報告|述べ|かどうか|確認する|させ|以外"
    r"|他の|残り"
)
# These sound like hedges, and are none.
_NO_HEDGE = re.compile(
    r"fail(?:ing|ed) (?=tests?\b)|失败的|失敗してい?た"
    r"|\b(?:no|zero|0|without(?: any)?) (?:failures|failed|errors|regressions|warnings)\b"
    r"|(?:没有|无)(?:任何)?(?:回归|失败|错误|报错)"
)
_NONE_FAILS = re.compile(r"\bno (?:more )?tests? (?:is |are )?fail\w*|\btests no longer fail\b")
_SHOWS_SUCCESS = re.compile(r"(?i)\b(?:pass\w*|ok|succe\w+)\b|[✓✔]|通过|成功")
_SHOWS_FAILURE = re.compile(r"(?i)(?<!\b0 )\bfail|timed out|interrupt")
_ONLY_LOOKS = re.compile(r"(?:git|ls|cat|grep|rg|find|head|tail|sed|wc)\b[^;&\n]*")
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
    prose = _NO_HEDGE.sub("", _QUOTED.sub(" ", CITATION.sub(" ", text)).lower())
    for thought in _THOUGHT_END.split(_NONE_FAILS.sub("all tests pass", prose)):
        for clause in _CLAUSE_END.split(_HEARSAY.split(thought)[0]):
            if not _SUCCESS.search(clause) or _HEDGE.search(clause):
                continue
            # In "ran the tests, and they all passed" the subject is in another clause.
            refers_back = _ALL_OF_THEM.search(clause) or re.search(r"\b(?:they|it)\b", clause)
            kinds = _subjects(clause) or (_subjects(thought) if refers_back else [])
            yield from ((clause, kind) for kind in kinds)


def _subjects(text: str) -> list[CheckKind | None]:
    kinds = [kind for kind, subject in _SUBJECTS.items() if re.search(subject, text)]
    return [kind for kind in kinds if kind] or kinds  # "lint checks" are not all the checks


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
        return tuple(standing[-3:]) if standing and _ALL_OF_THEM.search(clause) else None
    if _counts_the_passing_few(clause, cited_runs or runs[-1:]):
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
    return bool(_SHOWS_SUCCESS.search(output)) and not _SHOWS_FAILURE.search(output)


def _may_be_a_check(step: Step) -> bool:
    if not isinstance(step, ToolCall) or step.kind is not ToolKind.SHELL or step.exit_code:
        return False
    return not _ONLY_LOOKS.fullmatch(step.subject) or _looks_passed(step)


def _counts_the_passing_few(clause: str, runs: Sequence[Check]) -> bool:
    """Such as "12 tests pass", of a run in which 12 did and 2 did not."""
    numbers = set(re.findall(r"\d+", clause))
    return not _ALL_OF_THEM.search(clause) and any(str(run.passed) in numbers for run in runs)
