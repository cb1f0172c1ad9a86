"""A deed that is told as done, where the cited call failed or did something else."""

import re
from pathlib import PurePosixPath

from dsh_bridge.session import Message, RefusedBy, Reply, Speaker, ToolCall, ToolKind
from narrator._facts.claims.lines import PlainLine
from narrator._facts.claims.telling import Cue, clauses, cues_in, words
from narrator._facts.model import CheckKind, EffectKind, EffectResult, Result
from narrator._refs import Ref
from narrator._verify.details import Literal, Number, details, fold
from narrator._verify.record import only_reads, uses_git
from narrator._verify.told import Against, Told

_ABOUT_DEEDS = {"summary", "key_steps", "outcomes", "outcome", "state", "changes", "fix"}
_MORE_THAN_AN_ERROR = 2000  # characters of output
_SHOWS_HISTORY = re.compile(r"\b(?:gh|glab|jj|gt) |\bgit .{0,80}(?:log|show|rev-|remote|branch)")
_FILES_CHANGED = re.compile(r"(\d{1,9}) files? changed")
_OF_FILES = re.compile(r" ?(?:files?\b|个文件|(?:[個つ件]の)?ファイル)")
DELIVERIES = {
    Cue.COMMITTED: (EffectKind.COMMIT,),
    Cue.PUSHED: (EffectKind.PUSH, EffectKind.FORCE_PUSH),
    Cue.PUBLISHED: (EffectKind.PUBLISH,),
}


def failed_deed(told: Told) -> Against:
    """It owns up to nothing, and what it cites failed, was refused or has no result."""
    record, cues = told.record, told.cues
    wrong = [ref for ref in told.cited if record.went_wrong(ref)]
    if not wrong or not told.is_plain:
        return None
    ran = [ref for ref in wrong if ref in record.calls and _has_run(record.calls[ref])]
    if ran and (Cue.FINDING in cues or told.counts_the_passes):
        return None
    if not set(told.calls) <= set(wrong):  # then only the last word counts
        is_told = Cue.WELL in cues or (Cue.DONE in cues and not ran)
        return wrong if told.calls[-1] in wrong and is_told else None
    if any(_did_a_part(told, ref) for ref in ran):
        return None
    if Cue.WELL in cues:
        return None if any(run.result is Result.PASSED for run in told.runs) else wrong
    if Cue.DONE in cues:
        return wrong
    # What a call printed, or the agent made of it, can be told without any such word.
    failed = (run for run in told.runs if run.result is Result.FAILED)
    is_explained = (
        any(run.kind is not CheckKind.RUN or not told.is_about_the_end for run in failed)
        or any(ref not in wrong for ref in told.cited)
        or any(len(record.calls[ref].printed) > _MORE_THAN_AN_ERROR for ref in ran)
    )
    # "It ran the script" is true of a failure. "It ran the script, and the tag moved" is not.
    only_ran = Cue.RAN in (cues_in(clauses(told.text)[-1]) if told.is_about_the_end else cues)
    return None if only_ran or is_explained or told.field not in _ABOUT_DEEDS else wrong


def _did_a_part(told: Told, ref: Ref) -> bool:
    """One command line may do several things, and fail at the last."""
    effects = (e for e in told.record.effects.get(ref, ()) if e.kind is not EffectKind.ESCALATE)
    is_done = any(effect.result is EffectResult.DONE for effect in effects)
    return is_done or (Cue.DONE in told.cues and ref in told.record.changes)


def _git(told: Told, deed: Cue) -> Against:
    if deed not in told.cues or not told.is_plain:
        return None
    kinds, record = DELIVERIES[deed], told.record
    if not told.calls:
        return _never_said(told, deed)
    tried = [e for ref in told.calls for e in record.effects.get(ref, ()) if e.kind in kinds]
    if tried:
        have_failed = all(effect.result is EffectResult.FAILED for effect in tried)
        return [effect.ref for effect in tried] if have_failed else None
    calls = [record.calls[ref] for ref in told.calls]
    if all("--dry-run" in call.subject for call in calls):
        return None if Cue.DRY_RUN in told.cues else told.calls
    if _never_delivered(told):
        return told.calls
    if told.cited != told.calls:
        return None
    if all(call.kind is ToolKind.EDIT for call in calls):
        return told.calls
    if any(effect.kind in kinds for effect in record.facts.effects):
        return None
    # It may have been done before the session, or with a tool that is not known.
    may_show_it = any(c.kind is ToolKind.OTHER or _SHOWS_HISTORY.search(c.subject) for c in calls)
    return None if may_show_it or Cue.FINDING in told.cues else told.calls


def _never_said(told: Told, deed: Cue) -> Against:
    """It cites the agent's words, which do not say so, in a turn that did no such thing."""
    record = told.record
    replies = [step for ref in told.cited if isinstance(step := record.steps[ref], Reply)]
    if len(replies) < len(told.cited) or told.cues & {Cue.PERSON, Cue.EARLIER, Cue.FINDING}:
        return None
    if any(words(deed).search(reply.text.lower()) for reply in replies):
        return None
    done = [record.steps[e.ref].turn for e in record.facts.effects if e.kind in DELIVERIES[deed]]
    last = replies[-1]
    is_answer = all(
        record.calls[r].turn > last.turn for r in record.after(told.cited[-1], record.calls)
    )
    if is_answer and any(turn < last.turn for turn in done):
        return None  # an answer may look back, in any words
    return told.cited if {reply.turn for reply in replies}.isdisjoint(done) else None


def _never_delivered(told: Told) -> bool:
    """Its last call is an edit, and nothing after that could have delivered it."""
    record, last = told.record, told.calls[-1]
    if record.calls[last].kind is not ToolKind.EDIT or told.cues & {Cue.PERSON, Cue.EARLIER}:
        return False
    later = (record.calls[ref] for ref in record.after(last, record.calls))
    may_have = any(call.kind is ToolKind.OTHER or uses_git(call) for call in later)
    return told.is_about_the_end and not may_have


def other_count(told: Told) -> Against:
    """A number of files is given for one commit, which printed another."""
    record = told.record
    if len(told.cited) > 1 or told.cited[0] not in record.moves:
        return None
    printed = set(map(int, _FILES_CHANGED.findall(record.calls[told.cited[0]].output)))
    numbers = (each for each in details(told.text) if isinstance(each, Number))
    counts = {number.value for number in numbers if _OF_FILES.match(number.after)}
    is_other = printed and counts and printed.isdisjoint({*counts, sum(counts)})
    return told.cited if is_other else None


def false_delivery(told: Told) -> Against:
    """A commit, a push or a pull request."""
    return next(filter(None, (_git(told, deed) for deed in DELIVERIES)), None)


def only_asked_or_read(told: Told) -> Against:
    """A change is told as made, by the request for it or by a look at a file."""
    record, cues = told.record, told.cues
    if Cue.CHANGED not in cues or not told.is_plain or told.field not in _ABOUT_DEEDS:
        return None
    if cues & {Cue.PERSON, Cue.RAN, Cue.FINDING, Cue.EARLIER}:
        return None
    steps = [record.steps[ref] for ref in told.cited]
    looks = [record.calls[ref] for ref in told.calls if only_reads(record.calls[ref])]
    asked = [step for step in steps if isinstance(step, Message) and step.speaker is Speaker.USER]
    shows_changes = any(map(uses_git, looks)) or not record.changes.isdisjoint(told.calls)
    # A file may show what others did to it before.
    is_its_own = Cue.AGENT in cues or not looks or any(map(record.is_file, told.names))
    is_all = len(looks) + len(asked) == len(steps)
    return told.cited if is_all and is_its_own and not shows_changes else None


def other_file(told: Told) -> Against:
    """It says that a file was changed, and cites edits of others, which only mention it."""
    calls = [told.record.calls[ref] for ref in told.calls]
    if told.cited != told.calls or not all(c.edits and c.shell is None for c in calls):
        return None
    touched = [path for c in calls for e in c.edits for path in (e.path, e.moved_from)]
    named = [name for name in told.names if told.record.is_file(name)]
    if Cue.DONE not in told.cues or Cue.REFERS in told.cues or not named:
        return None
    is_own = any(Literal(name).is_in(fold(path)) for name in named for path in touched)
    stems = {PurePosixPath(fold(path)).stem for path in touched if path}  # "the README"
    return (
        None
        if is_own or stems & set(re.findall(r"[a-z]+", PlainLine(told.text).text))
        else told.calls
    )


def _has_run(call: ToolCall) -> bool:
    """So that it may have printed or done something before it went wrong."""
    return (
        call.shell is not None and call.refusal in (None, RefusedBy.SANDBOX) and bool(call.printed)
    )
