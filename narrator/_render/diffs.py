"""The files that changed, with as many of their diffs as there is room for."""

from collections.abc import Iterable
from dataclasses import dataclass

from dsh_bridge.session import Edit, Subagent, ToolCall, WorkspaceChange
from narrator._facts import LineKind, diff_lines
from narrator._redaction.cutting import one_line, shorten
from narrator._refs import Ref
from narrator._render.index import ReportIndex

_MOST_STEPS = 5
_SIGNS = {LineKind.ADDED: "+", LineKind.REMOVED: "-", LineKind.CONTEXT: " "}


@dataclass(frozen=True, slots=True)
class ChangedFile:
    path: str
    added: int
    removed: int
    note: str  # stands for the counts, where there are none
    ref: Ref  # its last change
    diffs: list[tuple[Ref, str]]
    left_out: int  # earlier edits, for which there was no room


def diff_text(edits: Iterable[Edit]) -> str:
    return "\n\n".join(
        "\n".join([_SIGNS[kind] + text for kind, text in diff_lines(edit)]) for edit in edits
    )


def changed_files(source: ReportIndex, budget: int) -> list[ChangedFile]:
    """Each file gets its last edit, then the one before, until `budget` characters are spent."""
    files = source.facts.files
    longest = max(2_000, budget // max(10, len(files)))
    queue = sorted(
        (age, number, ref, index)
        for number, file in enumerate(files)
        for age, (ref, index) in enumerate(reversed(file.edits))
    )
    diffs: list[list[tuple[Ref, str]]] = [[] for _ in files]
    for _, number, ref, index in queue:
        call = source.steps[ref]
        if budget > 0 and isinstance(call, ToolCall):
            text = shorten(diff_text([call.edits[index]]), longest)
            diffs[number].append((ref, text))
            budget -= len(text) + 200
    by_host = _host_diffs(source)
    for file, own in zip(files, diffs, strict=True):
        for edits in by_host.get(file.path, ()) if not file.edits else ():
            if budget > 0:
                own.insert(0, (file.refs[-1], shorten(diff_text(edits), longest)))
                budget -= len(own[0][1]) + 200
    return [
        ChangedFile(
            one_line(file.path, 400),
            file.added,
            file.removed,
            "" if file.counted else source.say(f"changes.{file.change}"),
            file.refs[-1],
            own[::-1],
            max(len(file.edits) - len(own), 0),
        )
        for file, own in zip(files, diffs, strict=True)
    ]


def _host_diffs(source: ReportIndex) -> dict[str, list[tuple[Edit, ...]]]:
    """For each file, what dsh saw each turn do to it."""
    last = {step.turn: step for step in source.session.steps if isinstance(step, WorkspaceChange)}
    diffs: dict[str, list[tuple[Edit, ...]]] = {}
    for file in (file for step in last.values() for file in step.files if file.edits):
        diffs.setdefault(file.path.replace("\\", "/"), []).append(file.edits)
    return diffs


def change_totals(source: ReportIndex) -> str:
    """Such as `3 files changed (+12 −4)`."""
    files = source.facts.files
    text = source.say("changes.count", count=len(files))
    lines = f"+{sum(f.added for f in files):,} −{sum(f.removed for f in files):,}"
    return (
        source.t("with-detail", text=text, detail=lines) if any(f.counted for f in files) else text
    )


def remarks(source: ReportIndex) -> list[str]:
    """What the list of files leaves out."""
    facts, said = source.facts, []
    if not (facts.files or facts.files_unlisted):
        said.append(source.say("changes.none"))
    if outside := facts.files_elsewhere:
        said.append(source.say("changes.elsewhere", count=len(outside)))
    if facts.files_unlisted:
        said.append(source.say("changes.incomplete", count=len(facts.files_unlisted)))
    if more := sum(s.unlisted for s in source.session.steps if isinstance(s, WorkspaceChange)):
        said.append(source.say("changes.unlisted", count=more))
    return said


def unlisted(source: ReportIndex) -> list[tuple[Ref, str]]:
    """The latest steps that make the list incomplete, each as its command, or else its turn."""
    named = []
    for ref in source.facts.files_unlisted[-_MOST_STEPS:]:
        step = source.steps[ref]
        command = step.subject or step.name if isinstance(step, ToolCall) else ""
        label = step.label if isinstance(step, Subagent) else command
        named.append((ref, one_line(label, 120) or source.turn_name(source.turn_of(ref))))
    return named
