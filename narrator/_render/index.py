"""A report with the look-ups that every format needs."""

from collections import defaultdict
from datetime import datetime, timedelta, timezone
from functools import cached_property
from itertools import chain, groupby
from typing import cast

from dsh_bridge.session import Reply, Session, Step, Subagent, ToolCall
from narrator._errors import PHRASES
from narrator._facts.claims import ClaimMark, mark_claims
from narrator._facts.model import AgentClaim, Check
from narrator._refs import Ref, walk
from narrator._report import Report, Verdict

_MOST_CLUES = 40
_LAST_TIME = 253_402_000_000_000  # just short of the year 10000


class ReportIndex:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.session = report.trace.value.session
        self.facts = report.trace.value.facts
        self.narration = report.narration.value
        self.schema = report.schema.value
        self.t = PHRASES(report.lang)

    def say(self, key: str, /, **values: object) -> str:
        return self.t(f"report.{key}", **values)

    @cached_property
    def steps(self) -> dict[Ref, Step]:
        """In reading order."""
        return dict(walk(self.session))

    @cached_property
    def sessions(self) -> list[Session]:
        children = (step.session for step in self.steps.values() if isinstance(step, Subagent))
        return [self.session, *filter(None, children)]

    @cached_property
    def checks(self) -> dict[Ref, list[Check]]:
        """One command line may run several."""
        checks: dict[Ref, list[Check]] = {}
        for check in self.facts.checks:
            checks.setdefault(check.ref, []).append(check)
        return checks

    @cached_property
    def failures(self) -> set[Ref]:
        return set(self.facts.failures)

    @cached_property
    def claims(self) -> dict[Ref, list[AgentClaim]]:
        """The agent's, by answer."""
        by_answer = groupby(self.facts.agent_claims, lambda claim: claim.ref)
        return {ref: list(claims) for ref, claims in by_answer}

    def marks(self, answer: Ref) -> list[ClaimMark]:
        """Its claims with their stretches of its redacted text."""
        return mark_claims(cast("Reply", self.steps[answer]).text, self.claims[answer])

    def verdict_on(self, claim: AgentClaim) -> str:
        return self.say(f"claim.{'inconclusive' if claim.inconclusive else claim.verdict}")

    def origin(self, ref: Ref) -> Step:
        """The step itself or, for a subagent's, the session's own step that led to it."""
        return self._origins[ref.agent] if ref.agent else self.steps[ref]

    def turn_of(self, ref: Ref) -> int:
        return self.origin(ref).turn

    def turn_name(self, number: int) -> str:
        key = "turn.inherited" if number in self.inherited_turns else "turn"
        return self.say(key if number else "turn.before", turn=number)

    @cached_property
    def inherited_turns(self) -> frozenset[int]:
        return frozenset(span.number for span in self.facts.turns if span.inherited)

    @cached_property
    def _origins(self) -> dict[int, Step]:
        origins: dict[int, Step] = {}
        for ref, step in self.steps.items():
            if isinstance(step, Subagent) and step.session:
                origins[step.session.number] = origins.get(ref.agent, step)
        return origins

    def relative(self, path: str) -> str:
        """Without the workspace's folder, if the path begins with it."""
        inside = path.removeprefix(self.session.cwd)
        return inside[1:] if inside != path and inside[:1] in ("/", "\\") and inside[1:] else path

    def resolve(self, ref: Ref) -> Ref | None:
        """The step that a citation means: a tool's result belongs to its call."""
        return ref if ref in self.steps else self._calls_by_result.get(ref)

    @cached_property
    def _calls_by_result(self) -> dict[Ref, Ref]:
        return {
            Ref(ref.agent, step.result_seq): ref
            for ref, step in self.steps.items()
            if isinstance(step, ToolCall) and step.result_seq is not None
        }

    @cached_property
    def cited(self) -> dict[Ref, list[str]]:
        """The steps that the summary rests on, each with the details that its claims name."""
        clues: dict[Ref, list[str]] = defaultdict(list)
        for claim in self.narration.claims:
            # A misplaced detail may be from any part of the transcript, which a brief report omits.
            is_shown = self.report.full or claim.verdict is Verdict.CONTRADICTED
            refs = claim.cites + claim.against if is_shown else claim.cites
            for ref in filter(None, map(self.resolve, refs)):
                clues[ref] += claim.clues
        stretches = chain.from_iterable(self.narration.passages.values())
        for span in chain.from_iterable(stretch.spans for stretch in stretches):
            if span.ref and (step := self.resolve(span.ref)):
                clues.setdefault(step, [])
        return {
            ref: list(dict.fromkeys(clues[ref]))[:_MOST_CLUES] for ref in self.steps if ref in clues
        }

    @cached_property
    def zone(self) -> timezone:
        """The user's offset when the session began. One offset, so that one label is true."""
        now = self.report.generated_at
        began = self.facts.started_at
        moment = datetime.fromtimestamp(began / 1000, now.tzinfo) if _is_time(began) else now
        return timezone(moment.utcoffset() or timedelta())

    def clock(self, ms: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
        """Empty for a log without times."""
        if not _is_time(ms):
            return ""
        return datetime.fromtimestamp(ms / 1000, self.zone).strftime(pattern)


def _is_time(ms: int) -> bool:
    return 0 < ms < _LAST_TIME
