"""The log before an answer, searched for what the ledger and the effects do not know."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from dsh_bridge.session import (
    Compaction,
    Message,
    Speaker,
    Step,
    Subagent,
    ToolCall,
    ToolKind,
    TurnStart,
)
from narrator._facts.checks.reports import cued_in, prepared
from narrator._facts.claims.reading import read_claims
from narrator._facts.model import Backing, Result, Topic
from narrator._facts.seeking import Words, lazy
from narrator._refs import Ref

_FARTHEST = 200  # steps of one sort that a search looks back over
_END = 4000  # characters at the end of an output, which is where it says how it went
_HASH = lazy(r"\b[0-9a-f]{7,40}\b")
_ASKS_CI = lazy(
    r"\bgh(?:\.exe)? (?:pr (?:checks|view|status|list)|run (?:view|watch|list))"
    r"|\bglab (?:ci|pipeline)|check[-_]runs|actions/runs|workflow_run|statusCheckRollup|/pipelines"
)
_CI_PASSED = lazy(r"(?i)\b(?:pass(?:ed|ing)?|success(?:ful)?)\b|✓")
_CI_FAILED = lazy(r"(?im)\tfail(?:ure)?\t|conclusion\W{1,5}failure|^X |with 'failure'")


class Ruling(NamedTuple):
    verdict: Backing
    evidence: tuple[Ref, ...] = ()
    inconclusive: bool = False


class Past:
    def __init__(
        self, steps: Sequence[tuple[Ref, Step]], positions: Mapping[Ref, int], hashes: Iterable[str]
    ) -> None:
        """`hashes` are the commits that `showing` may be asked about."""
        self._steps, self._positions = steps, positions
        self._wanted = {commit[:7] for commit in hashes}
        self._told: dict[Ref, set[Topic]] = {}
        self._ci: dict[Ref, Backing | None] = {}

    def position(self, ref: Ref | None) -> int:
        """In order of time. Nothing comes before `None`."""
        return self._positions[ref] if ref else -1

    def call(self, ref: Ref) -> ToolCall:
        call = self._steps[self.position(ref)][1]
        assert isinstance(call, ToolCall)
        return call

    def turn_start(self, answer: Ref) -> Ref | None:
        starts = self._before(self._starts, answer, None)
        return next((ref for ref, _ in starts if ref.agent == answer.agent), None)

    def commands(self, answer: Ref, since: Ref | None) -> Iterator[tuple[Ref, ToolCall]]:
        """The latest first, with the calls of tools that are not known."""
        return ((ref, self.call(ref)) for ref, _ in self._before(self._commands, answer, since))

    def showing(self, commit: str, answer: Ref) -> Ref | None:
        """The first call that printed this hash."""
        ref = self._hashes.get(commit[:7])
        return ref if self.position(ref) < self.position(answer) else None

    def told(self, topic: Topic, answer: Ref, since: Ref | None) -> Ruling | None:
        """By someone whose own work is not in this log."""
        for ref, step in self._before(self._reports, answer, since):
            if ref not in self._told:
                text = self._report(step)[-_END:]
                is_pasted = isinstance(step, Message) and step.speaker is Speaker.USER
                self._told[ref] = (
                    _passes(text) if is_pasted else {c.topic for c in read_claims(text)}
                )
            if topic in self._told[ref] or (topic.is_check and Topic.CHECKS in self._told[ref]):
                return Ruling(Backing.BACKED, (ref,), inconclusive=True)
        return None

    def remote_results(self, answer: Ref, since: Ref | None) -> Iterator[Ruling]:
        """What a CI service answered, the latest first."""
        for ref, call in self.commands(answer, since):
            if ref not in self._ci:
                asker = call if call.job_seq is None else self._job(ref, call.job_seq) or call
                asks = _ASKS_CI.search(f"{asker.name} {asker.subject or asker.arguments}")
                self._ci[ref] = _ci_verdict(call.output) if asks else None
            if verdict := self._ci[ref]:
                yield Ruling(verdict, (ref,))

    def _job(self, ref: Ref, seq: int) -> ToolCall | None:
        return self.call(job) if (job := Ref(ref.agent, seq)) in self._positions else None

    def _before(self, sort: list[int], answer: Ref, since: Ref | None) -> list[tuple[Ref, Step]]:
        start, end = (bisect_left(sort, self.position(ref)) for ref in (since, answer))
        return [self._steps[at] for at in reversed(sort[max(start, end - _FARTHEST) : end])]

    def _where(self, test: Callable[[Step], object]) -> list[int]:
        return [position for position, (_, step) in enumerate(self._steps) if test(step)]

    @cached_property
    def _starts(self) -> list[int]:
        return self._where(lambda step: isinstance(step, TurnStart))

    @cached_property
    def _commands(self) -> list[int]:
        kinds = (ToolKind.SHELL, ToolKind.CODE, ToolKind.OTHER)
        return self._where(lambda step: isinstance(step, ToolCall) and step.kind in kinds)

    @cached_property
    def _reports(self) -> list[int]:
        return self._where(self._report)

    @cached_property
    def _lacks_subagents(self) -> bool:
        return any(isinstance(step, Subagent) and not step.session for _, step in self._steps)

    def _report(self, step: Step) -> str:
        """A subagent's word, or a summary's, counts only where the log lacks their work."""
        match step:
            case ToolCall(kind=ToolKind.OTHER, job_seq=None) if self._lacks_subagents:
                return step.output
            case Message(speaker=Speaker.NOTICE) if self._lacks_subagents:
                return step.text
            case Message(speaker=Speaker.USER):  # who may paste the output of a run of their own
                return step.text
            case Compaction() if (
                not self._commands or step.seq < self._steps[self._commands[0]][1].seq
            ):
                return step.summary
        return ""

    @cached_property
    def _hashes(self) -> dict[str, Ref]:
        wanted, first = Words(self._wanted), dict[str, Ref]()
        for ref, step in self._steps:
            if isinstance(step, ToolCall) and wanted.found_in(step.output) - first.keys():
                shown = self._wanted & {found[:7] for found in _HASH.findall(step.output)}
                first |= dict.fromkeys(shown - first.keys(), ref)
        return first


def _passes(output: str) -> set[Topic]:
    """The kinds of check whose reports are in it, if none of them fails."""
    text = prepared(output)
    found = [(r.kind, s.result) for r in cued_in(text) if not r.vague for s in r.read(text)]
    if any(result is not Result.PASSED for _, result in found):
        return set()
    return {Topic(kind) for kind, _ in found}


def _ci_verdict(output: str) -> Backing | None:
    """A watch prints its table again and again, so only the end counts."""
    end = output[-_END:]
    if _CI_FAILED.search(end):
        return Backing.CONTRADICTED
    return Backing.BACKED if _CI_PASSED.search(end) else None
