"""The session, with the look-ups that checking a statement needs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Protocol, TypeVar

from dsh_bridge.session import (
    Approval,
    Compaction,
    Ending,
    Message,
    Outcome,
    RefusedBy,
    Reply,
    SlashCommand,
    Speaker,
    Step,
    Subagent,
    TodoList,
    ToolCall,
    ToolKind,
    TurnEnd,
)
from narrator._facts.checks.scopes import is_prose
from narrator._facts.model import EffectKind, Result
from narrator._facts.timing import in_order_of_time
from narrator._refs import Ref
from narrator._report import Basis, Trace

_READS = re.compile(r"(?:cat|sed -n|nl|head|ls|grep|rg|git (?:diff|show|log|status))\b[^;&>\n]*")
_MOVES_THE_REPOSITORY = (EffectKind.COMMIT, EffectKind.PUSH, EffectKind.FORCE_PUSH)


class _AtAnEvent(Protocol):
    @property
    def ref(self) -> Ref: ...


_Fact = TypeVar("_Fact", bound=_AtAnEvent)


class Happenings:
    def __init__(self, trace: Trace) -> None:
        self.facts = facts = trace.facts
        self.steps = dict(in_order_of_time(trace.session))
        self.order = {ref: position for position, ref in enumerate(self.steps)}
        self.calls = {ref: step for ref, step in self.steps.items() if isinstance(step, ToolCall)}
        self.checks, self.effects = _by_event(facts.checks), _by_event(facts.effects)
        self.agent_claims = _by_event(facts.agent_claims)
        # Git mostly shows changes that were made before.
        editing = {ref for ref, call in self.calls.items() if call.edits or not uses_git(call)}
        code = {ref for file in facts.files if not is_prose(file.path) for ref in file.refs}
        self.code_edits = sorted(code & editing, key=self.order.__getitem__)
        self.changes = editing & {r for f in facts.files + facts.files_elsewhere for r in f.refs}
        self.moves = {
            effect.ref for effect in facts.effects if effect.kind in _MOVES_THE_REPOSITORY
        }
        self.work = [ref for ref in self.calls if ref in self.moves or ref in self.changes]
        self._failures = set(facts.failures)
        self._calls_by_result = {
            Ref(ref.agent, call.result_seq): ref
            for ref, call in self.calls.items()
            if call.result_seq is not None
        }

    def resolve(self, refs: Iterable[Ref]) -> list[Ref]:
        """Those that exist, in order of time. A tool's result stands for its call."""
        found = {self._calls_by_result.get(ref, ref) for ref in refs} & self.steps.keys()
        return sorted(found, key=self.order.__getitem__)

    def behind(self, ref: Ref) -> list[Ref]:
        """The calls that did the work: a job that it read, those within it, or itself."""
        call = self.calls.get(ref)
        if call and call.job_seq is not None and ref not in self.checks:
            job = self.resolve([Ref(ref.agent, call.job_seq)])
            return [*job, ref] if call.printed or not job else job
        return self._nested.get(ref, [ref])

    @cached_property
    def _nested(self) -> dict[Ref, list[Ref]]:
        nested: dict[Ref, list[Ref]] = {}
        for ref, call in self.calls.items():
            if call.outer_seq is not None:
                nested.setdefault(Ref(ref.agent, call.outer_seq), []).append(ref)
        return nested

    def after(self, ref: Ref, others: Iterable[Ref]) -> list[Ref]:
        return [other for other in others if self.order[other] > self.order[ref]]

    def is_file(self, name: str) -> bool:
        """Whether a call read or changed a file of this name."""
        return bool(re.search(r"\.\w{1,9}\Z", name)) and " " not in name and name in self._subjects

    @cached_property
    def _subjects(self) -> str:
        paths = (file.path for file in self.facts.files)
        return "\0".join((*paths, *(call.subject[:500] for call in self.calls.values())))

    def went_wrong(self, ref: Ref) -> bool:
        """It failed, was refused, or has no result."""
        step = self.steps[ref]
        if not isinstance(step, ToolCall):
            return isinstance(step, Approval) and step.refused
        if step.refusal or step.outcome is Outcome.UNFINISHED or ref in self._failures:
            return True
        return any(check.result is Result.FAILED for check in self.checks.get(ref, ()))

    def involves_the_person(self, ref: Ref) -> bool:
        match step := self.steps[ref]:
            case ToolCall(refusal=RefusedBy.PERSON) | ToolCall(escalated=True):
                return True
            case TurnEnd(ending=Ending.ABORTED) | Reply(interrupted=True):
                return True
        return _basis(step) is Basis.PERSON

    def basis(self, refs: Iterable[Ref]) -> Basis:
        found = {_basis(self.steps[ref]) for ref in refs}
        return next((basis for basis in Basis if basis in found), Basis.FACTS)


def only_reads(call: ToolCall) -> bool:
    is_look = call.shell is not None and not call.edits and _READS.fullmatch(call.subject)
    return call.kind is ToolKind.READ or bool(is_look)


def uses_git(call: ToolCall) -> bool:
    return call.shell is not None and bool(re.search(r"\b(?:git|gh|glab|jj|gt) ", call.subject))


def _basis(step: Step) -> Basis:
    match step:
        case Message(speaker=Speaker.USER) | SlashCommand() | Approval():
            return Basis.PERSON
        case ToolCall(kind=ToolKind.QUESTION):
            return Basis.PERSON
        case Reply() | Compaction() | TodoList() | Subagent() | Message(speaker=Speaker.PARENT):
            return Basis.AGENT
        case ToolCall(kind=ToolKind.TODO):
            return Basis.AGENT
    return Basis.TOOL


def _by_event(facts: Sequence[_Fact]) -> dict[Ref, list[_Fact]]:
    found = defaultdict(list)
    for fact in facts:
        found[fact.ref].append(fact)
    return dict(found)
