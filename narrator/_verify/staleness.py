"""An ending that is told by an event which a later run or edit outdates."""

import re

from dsh_bridge.session import Reply, ToolCall
from narrator._facts.claims.telling import Cue
from narrator._facts.model import Check, EffectKind, EffectResult, Status
from narrator._refs import Ref
from narrator._verify.record import only_reads
from narrator._verify.told import Against, Told

_GIT_STATE = re.compile(r"\bgit (?:-C \S+ )?(?:status|log|diff|branch|rev-|stash list)")


def outdated(told: Told) -> Against:
    record, cues, last = told.record, told.cues, (told.calls or told.cited)[-1]
    if Cue.EARLIER in cues or told.field == "decisions":  # a reason is of its own time
        return None
    if later := _delivered_since(told, last):
        return later
    if not cues & {Cue.AT_THE_END, Cue.NOW, Cue.LAST_RUN}:
        return None
    is_sequence = len(told.calls) > 1 or not cues & {Cue.AT_THE_END, Cue.LAST_RUN}
    if told.on_the_way and is_sequence:  # "it failed twice, and passed in the end"
        return None
    call = record.calls.get(last)
    if call is None:
        is_answer = isinstance(record.steps[last], Reply) and Cue.UNREAL not in cues
        return _later_work(told, last, turns=True) if is_answer and Cue.AT_THE_END in cues else None
    if only_reads(call) and (later := _edited_since_read(told)):
        return later
    if call.shell is None:
        return _taken_out(told, last, call)
    if last in record.moves and not cues & {Cue.AT_THE_END, Cue.LAST_RUN}:
        return None  # what is "now pushed" stays so
    return _run_again(told, last, call) or _changed_since(told, last, call)


def _delivered_since(told: Told, last: Ref) -> Against:
    """A commit or push outdates "it is still only local", and where the branch was said to be."""
    record, cues = told.record, told.cues
    if not told.is_about_the_end:
        return None
    effects = (
        e for ref in record.after(told.cited[-1], record.work) for e in record.effects.get(ref, ())
    )
    done = [e for e in effects if e.ref in record.moves and e.result is EffectResult.DONE]
    pushes = [e.ref for e in done if e.kind in (EffectKind.PUSH, EffectKind.FORCE_PUSH)]
    if Cue.TIP in cues and last in record.moves:
        return pushes[-1:]
    is_all_out = pushes and not record.after(pushes[-1], record.changes)
    is_still_so = Cue.UNDELIVERED in cues and cues & {Cue.AT_THE_END, Cue.NOW}
    return pushes[-1:] if is_all_out and is_still_so else None


def _edited_since_read(told: Told) -> Against:
    """It tells how a file ended up, by a look that was taken before the file was changed."""
    if Cue.AT_THE_END not in told.cues or not told.is_about_the_end:
        return None
    record = told.record
    named = (
        f for f in record.facts.files if any(f"/{f.path}".endswith(f"/{n}") for n in told.names)
    )
    edits = [ref for file in named for ref in file.refs if ref in record.changes]
    return record.after(told.cited[-1], edits)[-1:]


def _run_again(told: Told, last: Ref, call: ToolCall) -> Against:
    record = told.record
    own = record.checks.get(last, ())
    is_named = any(check.runner.split()[0] in told.text for check in own if check.runner)

    def is_alike(other: Check) -> bool:
        return any(c.kind is other.kind and (c.runner == other.runner or not is_named) for c in own)

    again = [
        ref
        for ref in record.after(last, record.calls)
        # A look at a job's output bears its command, and is no run.
        if (record.calls[ref].subject == call.subject and record.calls[ref].shell is not None)
        or any(map(is_alike, record.checks.get(ref, ())))
    ]
    if not again or _result(told, again[-1]) == _result(told, last):
        return None
    # A narrower run that passes too takes nothing back.
    is_same = record.calls[again[-1]].subject == call.subject
    has_turned = record.went_wrong(again[-1]) != record.went_wrong(last)
    return again[-1:] if is_same or has_turned or Cue.LAST_RUN in told.cues else None


def _changed_since(told: Told, last: Ref, call: ToolCall) -> Against:
    record, cues = told.record, told.cues
    if not cues & {Cue.AT_THE_END, Cue.NOW}:
        return None
    if last in record.checks:
        edits = record.after(told.cited[-1], record.code_edits)
        still_holds = Cue.AT_THE_END not in cues and record.facts.work_status is Status.PASSED
        return None if still_holds or Cue.TROUBLE in cues else edits[-1:] or None
    if (
        _GIT_STATE.search(call.subject)
        and last not in record.moves
        and not cues & {Cue.COMMITTED, Cue.PUSHED}
    ):
        return _later_work(told, last, turns=False)
    return None


def _later_work(told: Told, last: Ref, *, turns: bool) -> Against:
    """With `turns`, only that of a later turn."""
    record = told.record
    later = record.after(told.cited[-1], record.work)
    if turns:
        later = [ref for ref in later if record.steps[ref].turn > record.steps[last].turn]
    return later[-1:] or None


def _taken_out(told: Told, last: Ref, call: ToolCall) -> Against:
    """What it names was put in by the cited edit, and taken out by a later one."""
    record, paths = told.record, {edit.path for edit in call.edits}
    later = [
        (ref, edit)
        for ref in record.after(last, record.calls)
        for edit in record.calls[ref].edits
        if edit.path in paths
    ]
    for name in told.names:
        touching = [(ref, e) for ref, e in later if name in e.old or name in e.new]
        is_put_in = any(name in edit.new and name not in edit.old for edit in call.edits)
        if is_put_in and touching and name not in touching[-1][1].new:
            return [touching[-1][0]]
    return None


def _result(told: Told, ref: Ref) -> object:
    checks = told.record.checks.get(ref, ())
    results = {(check.kind, check.result, check.passed, check.failed) for check in checks}
    return results or told.record.calls[ref].printed
