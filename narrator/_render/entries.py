"""One step as a reader sees it, in the timeline, among the facts or as evidence."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dsh_bridge import session as log
from narrator._facts.model import Check, Result
from narrator._facts.rules import pattern
from narrator._redaction.cutting import one_line, shorten
from narrator._refs import Ref
from narrator._render.diffs import diff_text
from narrator._render.index import ReportIndex

_MOST_CHECKS = 4
_SUBJECT_LIMIT = 240
_SHORT_COMMAND = 100
_PROGRAM = re.compile(r"[^\s;&|](?:[^\n;&]|(?<=>)&)*")
_GIST_LIMIT = 400
_TOLD_BY_SUBJECT = (log.ToolKind.SHELL, log.ToolKind.READ)
_TONES = {Result.FAILED: "bad", Result.UNKNOWN: "warn", Result.PASSED: "good"}  # worst first
_ALARM = re.compile(r"FAIL(?:ED)?\b|[Ee]rror\b|ERROR\b|Exception\b|panic|fatal")


@dataclass(slots=True)
class Entry:
    ref: Ref
    kind: str  # prompt, reply, call, event, aside or reasoning
    label: str  # who spoke, or the tool's name
    subject: str = ""  # one line
    note: str = ""  # the outcome in words, so that the tone's colour never speaks alone
    tone: str = ""  # good, bad or warn
    body: str = ""
    diff: str = ""
    gist: str = ""  # the telling lines of a failure whose body is too long to leave unfolded
    depth: int = 0  # how many subagents or outer calls it lies within


def describe(source: ReportIndex, ref: Ref, limit: int = 0, clues: Sequence[str] = ()) -> Entry:
    """With about `limit` characters of the step's text; with 0, its one line alone."""
    step = source.steps[ref]
    if isinstance(step, log.ToolCall):
        entry = _call(source, ref, step, limit, clues)
    else:
        entry = _other(source, ref, step)
        entry.body = shorten(entry.body, limit, clues).strip("\n") if limit else ""
    if step.rewound:
        entry.note = " · ".join(filter(None, [entry.note, source.say("step.rewound")]))
    return entry


def describe_fact(source: ReportIndex, ref: Ref) -> Entry:
    entry = describe(source, ref)
    step = source.steps[ref]
    if isinstance(step, log.ToolCall) and (checks := source.checks.get(ref)):
        entry.subject = telling_part(step.subject, map(re.escape, checks[-1].runner.split()))
    if isinstance(step, log.TurnStart | log.TurnEnd):  # out of the timeline, it must say which turn
        entry.label = source.turn_name(step.turn)
        entry.note, entry.tone = entry.note or source.say("step.never_ended"), entry.tone or "warn"
    return entry


def telling_part(command: str, signs: Iterable[str]) -> str:
    """One line of a long command: from the program that has the most of these patterns."""
    if len(command) <= _SHORT_COMMAND and "\n" not in command.strip():
        return one_line(command)
    words = [pattern(rf"(?i)(?<![\w-])(?:{sign})(?![\w-])") for sign in signs]
    parts = [(m.start(), m[0][:400]) for m in _PROGRAM.finditer(command[:20_000])]
    start, _ = max(parts, key=lambda p: sum(bool(w.search(p[1])) for w in words), default=(0, ""))
    return ("… " if start else "") + one_line(command[start:], _SUBJECT_LIMIT - 80)


def gist_of(output: str) -> str:
    """The few lines that say what went wrong."""
    lines = [line for line in shorten(output, 6000).splitlines() if line.strip()]
    telling = list(dict.fromkeys(filter(_ALARM.search, lines)))[:3] or lines[-3:]
    return "\n".join(one_line(line, _GIST_LIMIT // len(telling)) for line in telling)


def checks_note(source: ReportIndex, checks: list[Check], *, named: bool) -> str:
    if len(checks) > _MOST_CHECKS:  # the one that decides must not be the one left out
        checks = sorted(checks, key=lambda check: list(_TONES).index(check.result))[:_MOST_CHECKS]
    notes = [(check.runner, _result(source, check)) for check in checks]
    return " · ".join(source.say("labelled", label=by, text=n) if named else n for by, n in notes)


def _result(source: ReportIndex, check: Check) -> str:
    counts = [
        source.say(f"check.{name}_count", count=count)
        for name, count in (("failed", check.failed), ("passed", check.passed))
        if count
    ]
    # A run can fail, on a collection error for instance, with no failed test to show for it.
    if not counts or (check.result is not Result.PASSED and not check.failed):
        counts.insert(0, source.say(f"check.{check.result}"))
    return source.say("comma").join(counts)


def _call(
    source: ReportIndex, ref: Ref, call: log.ToolCall, limit: int, clues: Sequence[str]
) -> Entry:
    whole = call.subject or _arguments(call)
    if call.kind in (log.ToolKind.EDIT, log.ToolKind.READ):
        whole = source.relative(whole)
    entry = Entry(ref, "call", one_line(call.name, 40), one_line(whole, _SUBJECT_LIMIT))
    if checks := source.checks.get(ref):
        results = {check.result for check in checks}
        entry.note = checks_note(source, checks, named=len(checks) > 1)
        entry.tone = next(tone for result, tone in _TONES.items() if result in results)
    elif call.outcome is log.Outcome.UNFINISHED:
        entry.note, entry.tone = source.say("call.unfinished"), "warn"
    elif call.refusal and call.outcome is log.Outcome.ERROR:
        entry.note, entry.tone = source.say("step.refused"), "bad" if ref in source.failures else ""
    elif call.outcome is not log.Outcome.OK or call.exit_code:
        code = call.exit_code
        entry.note = source.say("call.exit", code=code) if code else source.say("call.failed")
        entry.tone = "bad" if ref in source.failures else ""

    if limit and call.edits and call.kind is not log.ToolKind.SHELL:
        entry.diff = shorten(diff_text(call.edits), limit, clues)
    elif limit:
        request = whole if call.kind in _TOLD_BY_SUBJECT else _arguments(call)
        parts = [call.output] if request.strip() == entry.subject else [request, call.output]
        entry.body = "\n\n".join(shorten(part, limit, clues) for part in parts).strip("\n")
    return entry


def _arguments(call: log.ToolCall) -> str:
    """One `name: value` to a line, which reads better than JSON where a value is code."""
    try:
        values = json.loads(call.arguments)
        return "\n".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in values.items()
        )
    except (ValueError, AttributeError, RecursionError):  # a model may send anything
        return call.arguments


def _other(source: ReportIndex, ref: Ref, step: log.Step) -> Entry:  # noqa: C901 (a case for each kind)
    def event(
        name: str, subject: str = "", *, body: str = "", note: str = "", tone: str = ""
    ) -> Entry:
        line = one_line(subject, _SUBJECT_LIMIT)
        if line != subject.strip():
            body = f"{subject}\n\n{body}"
        note = note and source.say(f"step.{note}")
        return Entry(ref, "event", source.say(f"step.{name}"), line, note, tone, body)

    match step:
        case log.Message(speaker=log.Speaker.USER | log.Speaker.PARENT):
            files = one_line(source.say("comma").join(step.attachments), 400)
            note = files and source.say("step.attached", files=files)
            label = source.say(f"step.{step.speaker}")
            return Entry(ref, "prompt", label, note=note, body=step.text)
        case log.Message():
            entry = event(step.speaker, body=step.text)
            entry.kind, entry.subject = "aside", one_line(step.text, 100)
            return entry
        case log.Reply():
            note = source.say("step.cut_off") if step.interrupted else ""
            return Entry(ref, "reply", source.say("step.assistant"), note=note, body=step.text)
        case log.FailedRequest():
            note = "retried" if step.retried else "failed"
            return event("request", step.error, note=note, tone="warn" if step.retried else "bad")
        case log.TodoList():
            done = sum(todo.done for todo in step.todos)
            body = "\n".join(f"[{'x' if todo.done else ' '}] {todo.text}" for todo in step.todos)
            progress = source.say("step.todos_done", done=done, total=len(step.todos))
            return event("todos", progress, body=body)
        case log.Approval():
            subject = f"{step.tool}: {step.reason}" if step.reason else step.tool
            if step.refused:
                return event("approval", subject, note="refused", tone="warn")
            return event("approval", subject)
        case log.SlashCommand():
            return event("command", step.typed, body=step.reply)
        case log.Compaction():
            return event("compaction", body=step.summary)
        case log.Subagent(session=None):
            return event("subagent", step.label or step.session_id, note="missing", tone="warn")
        case log.Subagent():
            return event("subagent", step.label or step.session_id)
        case log.TurnEnd():
            tones = {log.Ending.COMPLETED: "", log.Ending.ERROR: "bad"}
            tone = tones.get(step.ending, "warn")
            return event("turn_end", step.error, note=f"ending.{step.ending}", tone=tone)
    return event("turn_start")
