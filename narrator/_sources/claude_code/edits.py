"""The files that one of Claude Code's calls changed."""

from collections.abc import Iterable

from dsh_bridge.session import Edit, EditKind, Json, plain
from narrator._sources.hunks import edits_of
from narrator._sources.records import mapping


def tool_edits(arguments: Json, text: str, details: Json) -> list[Edit]:
    """From the patch that was recorded, or else from what was asked for."""
    named = details.get("filePath") or arguments.get("file_path") or arguments.get("notebook_path")
    if not (path := plain(named)):
        return []
    is_new = details.get("type") == "create" or text.startswith("File created")
    change = EditKind.CREATED if is_new else EditKind.MODIFIED
    if hunks := details.get("structuredPatch"):
        return edits_of(path, _lines(hunks), change)
    if "content" in arguments:  # with no patch, how much of an old file changed is unknown
        return [Edit(path, "", plain(arguments["content"]) if is_new else "", change)]
    return [
        Edit(path, plain(e.get("old_string")), plain(e.get("new_string") or e.get("new_source")))
        for e in arguments.get("edits") or [arguments]
    ]


def shell_edits(details: Json) -> list[Edit]:
    """What changed in the work tree while a command ran. Only the first files have hunks."""
    diff = mapping(details.get("bashEditDiff"))
    files = {file["filePath"]: file for file in diff.get("files") or ()}
    if isinstance(listed := diff.get("changedFiles"), list):
        files |= {path: {} for path in listed if isinstance(path, str) and path not in files}
    edits = []
    for path, file in files.items():
        change = next(
            (c for c in (EditKind.CREATED, EditKind.DELETED) if file.get(c)), EditKind.MODIFIED
        )
        edits += edits_of(path, _lines(file.get("hunks") or ()), change)
    return edits


def _lines(hunks: Iterable[Json]) -> list[list[str]]:
    return [hunk["lines"] for hunk in hunks]
