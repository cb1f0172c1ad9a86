"""The files that a patch changed."""

import re

from dsh_bridge.session import Edit, EditKind, Json, plain
from narrator._sources.hunks import edits_of, split_hunks

_FILE = re.compile(r"^[ \t]{0,20}\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_CHANGES = {"add": EditKind.CREATED, "update": EditKind.MODIFIED, "delete": EditKind.DELETED}
_MOVE = "*** Move to: "


def asked_edits(patch: str) -> tuple[Edit, ...]:
    """From the text given to `apply_patch`."""
    _, *parts = _FILE.split(patch.replace("\r\n", "\n").partition("\n*** End Patch")[0])
    edits = []
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines = body.removesuffix("\n").split("\n") if body else []
        target = lines[0].removeprefix(_MOVE) if body.startswith(_MOVE) else None
        hunks = split_hunks(line for line in lines if not line.startswith("***"))
        edits += _edits(path.strip(), verb.lower(), hunks, target and target.strip())
    return tuple(edits)


def made_edits(changes: Json) -> tuple[Edit, ...]:
    """From Codex's own record, which also has what a deleted file held."""
    edits = []
    for path, change in changes.items():
        if "unified_diff" in change:
            diff = change["unified_diff"]
            hunks = split_hunks(diff[max(diff.find("@@"), 0) :].removesuffix("\n").split("\n"))
            edits += _edits(path, "update", hunks, change.get("move_path"))
        else:
            kind, content = _CHANGES[change["type"]], plain(change.get("content"))
            old, new = ("", content) if kind is EditKind.CREATED else (content, "")
            edits.append(Edit(plain(path), old, new, kind))
    return tuple(edits)


def _edits(path: str, verb: str, hunks: list[list[str]], target: str | None) -> list[Edit]:
    if target:
        return edits_of(target, hunks, EditKind.MOVED, moved_from=path)
    return edits_of(path, hunks, _CHANGES[verb])
