"""A session as lines for a model, each made of pieces that are worth more or less."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from dsh_bridge.session import (
    Approval,
    Compaction,
    Ending,
    FailedRequest,
    Message,
    Outcome,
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
from narrator._facts import LineKind, diff_lines
from narrator._facts.model import Check
from narrator._refs import Ref, walk
from narrator._report import Trace
from narrator._summary.decisive import clearing_runs, decisive_events
from narrator._summary.quoting import as_data, without_noise
from narrator._summary.tokens import CUT, clip, estimate, longest_text

_LONGEST_PIECE = longest_text(100_000)  # the largest budget holds no more


class Priority(IntEnum):
    """The most valuable comes first."""

    PROMPT = 0  # a person's words and answers
    DECISIVE = 1  # an event behind the status or the attention list
    PROOF = 2  # what that printed
    CLOSING = 3  # the session's last answer
    FAILURE = 4  # that something failed, and the run that cleared it
    CHANGE = 5  # that a file was edited, a check passed, an effect was had or a subagent started
    RESULT = 6  # what a failure, a check or an effect printed
    ANSWER = 7  # the last reply of an earlier turn
    DIFF = 8
    ROUTINE = 9  # that any other call was made
    OUTPUT = 10  # what that printed
    ASIDE = 11  # what the assistant said along the way, and notices


Caps = tuple[int, ...]  # for each priority, the most tokens in one piece; 0 leaves it out


class Piece:
    def __init__(self, priority: Priority, read: Callable[[], str]) -> None:
        self.priority = priority
        self._read = read  # most of a long session is never sent, so is never prepared

    @cached_property
    def tokens(self) -> int:
        return estimate(self._text())

    def within(self, caps: Caps) -> str:
        # A runner prints its verdict last.
        is_output = self.priority in (Priority.PROOF, Priority.RESULT, Priority.OUTPUT)
        tail_share = 0.6 if is_output else 0.3
        return clip(self._text(), caps[self.priority], tail_share=tail_share)

    def _text(self) -> str:
        text = self._read()
        if len(text) > 2 * _LONGEST_PIECE:
            text = text[:_LONGEST_PIECE] + CUT + text[-_LONGEST_PIECE:]
        return as_data(without_noise(text))


@dataclass(frozen=True)
class ModelEntry:
    """`[#12] label: lead`, and below it the body, if there is one."""

    ref: Ref
    turn: int  # of the main session, for a subagent's steps too
    label: str
    lead: Piece
    body: Piece | None = None
    cleared_by: Ref | None = None  # for a failure

    def is_shown(self, caps: Caps) -> bool:
        return caps[self.lead.priority] > 0

    def is_whole(self, caps: Caps) -> bool:
        pieces = (self.lead, self.body) if self.body else (self.lead,)
        return all(caps[p.priority] > 0 and p.tokens <= caps[p.priority] for p in pieces)

    def tokens(self, caps: Caps) -> int:
        """At least the estimate of `line(caps)`."""
        total = self._frame_tokens + min(self.lead.tokens, caps[self.lead.priority])
        if self.body and caps[self.body.priority]:
            total += min(self.body.tokens, caps[self.body.priority])
        return total

    def line(self, caps: Caps) -> str:
        if self.body and caps[self.body.priority]:
            return self._frame(self.lead.within(caps), f"\n  {self.body.within(caps)}")
        return self._frame(self.lead.within(caps), CUT.rstrip() if self.body else "")

    @cached_property
    def _frame_tokens(self) -> int:
        return estimate(self._frame("", CUT if self.body else ""))

    def _frame(self, lead: str, rest: str) -> str:
        return f"[#{self.ref}] {self.label}: {lead}{rest}\n"


def entries_of(trace: Trace) -> list[ModelEntry]:
    """Everything but reasoning and injected context, which tell nothing of what happened."""
    return list(_Projection(trace).entries())


_Parts = tuple[str, Piece] | tuple[str, Piece, Piece | None]


def _piece(priority: Priority, text: str) -> Piece:
    return Piece(priority, lambda: text)


class _Projection:
    def __init__(self, trace: Trace) -> None:
        self._steps = list(walk(trace.session))
        self._failures = set(trace.facts.failures)
        self._effects = {done.ref for done in trace.facts.commits + trace.facts.effects}
        self._cleared_by = clearing_runs(trace)
        self._clearing = set(self._cleared_by.values())
        self._decisive = decisive_events(trace, self._cleared_by)
        self._checks: dict[Ref, list[Check]] = {}
        for check in trace.facts.checks:
            self._checks.setdefault(check.ref, []).append(check)
        last_replies: Mapping[tuple[int, int], Ref] = {
            (ref.agent, step.turn): ref
            for ref, step in self._steps
            if isinstance(step, Reply) and step.text.strip()
        }
        self._answers = dict.fromkeys(last_replies.values(), Priority.ANSWER)
        if own := [ref for ref in self._answers if not ref.agent]:
            self._answers[own[-1]] = Priority.CLOSING

    def entries(self) -> Iterator[ModelEntry]:
        turn = 0
        for ref, step in self._steps:
            turn = turn if ref.agent else step.turn
            if parts := self._message(ref, step) or self._event(ref, step):
                label, lead, body = parts if len(parts) == 3 else (*parts, None)
                if ref in self._decisive and lead.priority is not Priority.CLOSING:
                    lead.priority = min(lead.priority, Priority.DECISIVE)
                    if body:
                        body.priority = Priority.PROOF
                mark = " (the person later rewound past this)" if step.rewound else ""
                yield ModelEntry(ref, turn, label + mark, lead, body, self._cleared_by.get(ref))

    def _message(self, ref: Ref, step: Step) -> _Parts | None:
        match step:
            case Message(speaker=Speaker.USER):
                attached = "".join(f"\n(attached: {name})" for name in step.attachments)
                return "user", _piece(Priority.PROMPT, step.text + attached)
            case Message(speaker=Speaker.PARENT):
                priority = Priority.CHANGE if ref.agent else Priority.PROMPT
                return "task from the parent agent", _piece(priority, step.text)
            case Message(speaker=Speaker.NOTICE):
                return "notice", _piece(Priority.ASIDE, step.text)
            case Reply(text=text) if text.strip():
                priority = self._answers.get(ref, Priority.ASIDE)
                return "subagent" if ref.agent else "assistant", _piece(priority, text)
            case SlashCommand():
                priority = Priority.PROMPT if step.goal or step.name == "!" else Priority.ASIDE
                return "slash command", _piece(priority, step.typed)
            case Compaction():
                return "earlier context was compacted to", _piece(Priority.OUTPUT, step.summary)
        return None

    def _event(self, ref: Ref, step: Step) -> _Parts | None:
        match step:
            case ToolCall(kind=ToolKind.QUESTION, outcome=Outcome.OK):
                text = f"{step.output}\n(the question: {step.subject or step.arguments})"
                return "user answered", _piece(Priority.PROMPT, text)
            case ToolCall():
                return self._call(ref, step)
            case TurnEnd(ending=ending) if ending is not Ending.COMPLETED:
                return "turn ended early", _piece(Priority.FAILURE, f"{ending} {step.error}")
            case Approval(refused=True):
                return "approval REFUSED", _piece(Priority.FAILURE, f"{step.tool} {step.reason}")
            case FailedRequest():
                return "model request failed", _piece(Priority.ROUTINE, step.error)
            case TodoList(todos=todos):
                items = (f"({'done' if todo.done else 'open'}) {todo.text}" for todo in todos)
                return "todo list", _piece(Priority.ASIDE, "; ".join(items))
            case Subagent():
                label = "started a subagent" + ("" if step.session else " (its log is missing)")
                return label, _piece(Priority.CHANGE, step.label)
        return None

    def _call(self, ref: Ref, call: ToolCall) -> _Parts:
        checks = self._checks.get(ref, ())
        notes = [*filter(None, [_outcome(call)]), *map(describe_check, checks)]
        if call.escalated:
            notes.append("wider rights were granted")
        if ref in self._cleared_by:
            notes.append(f"cleared by #{self._cleared_by[ref]}")
        if ref in self._failures or ref in self._cleared_by or ref in self._clearing:
            priority, printed = Priority.FAILURE, Priority.RESULT
        elif checks or call.edits or ref in self._effects:
            priority, printed = Priority.CHANGE, Priority.RESULT
        else:
            priority, printed = Priority.ROUTINE, Priority.OUTPUT
        lead = Piece(priority, lambda: f"{call.name} {call.subject or call.arguments}")
        if call.edits and call.shell is None:
            return "edit", lead, Piece(Priority.DIFF, lambda: _diff(call))
        label = f"tool ({'; '.join(notes)})" if notes else "tool"
        return label, lead, _piece(printed, call.output) if call.output else None


def describe_check(check: Check) -> str:
    counts = [
        f"{n} {word}" for n, word in ((check.failed, "failed"), (check.passed, "passed")) if n
    ]
    return ", ".join([f"{check.kind} {check.result.upper()}", *counts])


def _outcome(call: ToolCall) -> str:
    if call.refusal:
        return f"REFUSED by the {call.refusal}"
    if call.outcome is Outcome.NONZERO:
        return "killed" if call.exit_code is None else f"exit {call.exit_code}"
    return {Outcome.ERROR: "ERROR", Outcome.UNFINISHED: "no result"}.get(call.outcome, "")


def _diff(call: ToolCall) -> str:
    return "\n".join(
        f"{'+' if line.kind is LineKind.ADDED else '-'}{line.text}"
        for edit in call.edits
        for line in diff_lines(edit)
        if line.kind is not LineKind.CONTEXT
    )
