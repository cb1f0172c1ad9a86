"""The files that editing tools changed."""

from collections.abc import Iterable

from dsh_bridge.session import ToolCall
from narrator._facts.diffs import added_and_removed
from narrator._facts.model import FileChange
from narrator._facts.paths import from_workspace, resolve
from narrator._refs import Ref


def changed_files(calls: Iterable[tuple[Ref, ToolCall]], workspace: str) -> tuple[FileChange, ...]:
    """In the order of each file's first edit. Lines are summed over its edits."""
    files: dict[str, list[tuple[Ref, int, int, int]]] = {}
    for ref, call in calls:
        for index, edit in enumerate(call.edits):
            path = from_workspace(resolve(call.cwd or workspace, edit.path), workspace)
            files.setdefault(path, []).append((ref, index, *added_and_removed(edit)))
    return tuple(
        FileChange(
            path,
            added=sum(added for _, _, added, _ in edits),
            removed=sum(removed for *_, removed in edits),
            edits=tuple((ref, index) for ref, index, *_ in edits),
        )
        for path, edits in files.items()
    )
