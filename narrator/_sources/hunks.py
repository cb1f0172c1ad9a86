"""The hunks of a diff as edits."""

from collections.abc import Iterable

from dsh_bridge.session import Edit, EditKind, plain


def edits_of(
    path: object, hunks: Iterable[Iterable[str]], change: EditKind, moved_from: object = ""
) -> list[Edit]:
    """Each hunk is lines that start with a sign. A file with no hunk still has one edit."""
    sides = [_sides(hunk) for hunk in hunks] or [("", "")]
    return [Edit(plain(path), old, new, change, plain(moved_from)) for old, new in sides]


def split_hunks(lines: Iterable[str]) -> list[list[str]]:
    hunks: list[list[str]] = [[]]
    for line in lines:
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line)
    return list(filter(None, hunks))


def _sides(hunk: Iterable[str]) -> tuple[str, str]:
    lines = [line or " " for line in hunk]
    old = "".join(f"{line[1:]}\n" for line in lines if line[0] in " -")
    new = "".join(f"{line[1:]}\n" for line in lines if line[0] in " +")
    return plain(old), plain(new)
