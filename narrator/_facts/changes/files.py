"""Each file's changes so far, and which of them git holds or something has undone."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from dsh_bridge.session import Edit, EditKind
from narrator._facts.diffs import added_and_removed
from narrator._facts.model import FileChange, Witness
from narrator._facts.paths import is_within
from narrator._facts.shell import Program
from narrator._refs import Ref


class Moment(NamedTuple):
    ref: Ref
    program: Program | None
    turn: int  # of the session itself
    checks: int  # how many calls had run a check by then
    checks_after: int = 0  # and by the end of its own call, if that is a command


@dataclass(slots=True, eq=False)
class Revision:
    """One change of one file."""

    at: Moment
    change: EditKind
    by: Witness
    edits: dict[int, Edit] = field(default_factory=dict)  # by their indexes in the call
    lines: tuple[int, int] | None = None  # added and removed, where the host counted them
    harmless: bool = False  # it outdates no check
    staged: bool = False
    commit: int = 0  # which of the session's commits holds it, from 1
    undone: Moment | None = None

    @property
    def matters(self) -> bool:
        """It stands, or a check may have run before it was undone."""
        return not self.undone or max(self.undone.checks, self.undone.checks_after) > self.at.checks


@dataclass(slots=True, eq=False)
class File:
    path: str  # as it was first spelled
    marks: list[Revision] = field(default_factory=list)  # those that stand
    history: list[Revision] = field(default_factory=list)  # and those that were undone
    copy_of: "tuple[File, int] | None" = None  # with how many marks that one had then
    tracked: bool = False  # git listed it, so it is neither ignored nor built

    @property
    def is_new(self) -> bool:
        return bool(self.marks) and self.marks[0].change is EditKind.CREATED

    @property
    def is_gone(self) -> bool:
        return bool(self.marks) and self.marks[-1].change is EditKind.DELETED

    @property
    def was_made(self) -> bool:
        return bool(self.history) and self.history[0].change is EditKind.CREATED

    @property
    def exists(self) -> bool:
        return not self.is_gone if self.marks else not self.was_made

    def undo(
        self, at: Moment, which: Callable[[Revision], bool] = lambda _: True
    ) -> list[Revision]:
        undone = [mark for mark in self.marks if which(mark)]
        for mark in undone:
            mark.undone = at
        self.marks = [mark for mark in self.marks if not mark.undone]
        return undone

    def redo(self, marks: Iterable[Revision]) -> None:
        for mark in marks:
            mark.undone = None
        self.marks = [mark for mark in self.history if not mark.undone]

    def net(self, path: str) -> FileChange:
        by_host = {mark.at.turn: mark.lines for mark in self.marks if mark.lines}
        lines = [*by_host.values()] + [
            added_and_removed(edit)
            for mark in self.marks
            if mark.at.turn not in by_host
            for edit in mark.edits.values()
            if edit.old or edit.new
        ]
        witnesses = {mark.by for mark in self.marks}
        return FileChange(
            path,
            EditKind.CREATED
            if self.is_new
            else EditKind.DELETED
            if self.is_gone
            else EditKind.MODIFIED,
            by=next(witness for witness in Witness if witness in witnesses),
            added=sum(added for added, _ in lines),
            removed=sum(removed for _, removed in lines),
            counted=bool(lines),
            refs=tuple(dict.fromkeys(mark.at.ref for mark in self.marks)),
            edits=tuple((mark.at.ref, index) for mark in self.marks for index in mark.edits),
        )


class FileTable:
    """By resolved path, whatever its case on Windows."""

    def __init__(self) -> None:
        self._files: dict[str, File] = {}
        self._folders: dict[str, list[File]] = {}  # all that lie under each
        self.uncommitted: dict[File, None] = {}  # those whose changes git may still have to take

    def __iter__(self) -> Iterator[File]:
        return iter(self._files.values())

    def get(self, path: str) -> File | None:
        return self._files.get(key(path))

    def at(self, path: str) -> File:
        if not (file := self.get(path)):
            file = self._files[key(path)] = File(path)
            for folder in ancestry(path.rpartition("/")[0]):
                self._folders.setdefault(folder, []).append(file)
        return file

    def under(self, path: str) -> list[File]:
        """The file of that name, those in the folder, or those that fit the glob."""
        if "*" in path or "?" in path:
            folder = path.replace("?", "*").partition("*")[0].rpartition("/")[0]
            return [file for file in self.under(folder or ".") if fits(file.path, path)]
        if path == ".":
            return list(self)
        return [file] if (file := self.get(path)) else list(self._folders.get(key(path), ()))

    def mark(self, path: str, mark: Revision) -> File:
        file = self.at(path)
        is_reverted = bool(mark.edits and file.marks) and _reverts(mark, file.marks[-1])
        file.marks.append(mark)
        file.history.append(mark)
        file.copy_of = self.uncommitted[file] = None
        if file.is_new and file.is_gone:
            file.undo(mark.at)
        elif is_reverted:
            file.undo(mark.at, file.marks[-2:].__contains__)
        return file


def key(path: str) -> str:
    return path.lower() if path[1:2] == ":" else path


def ancestry(path: str) -> Iterator[str]:
    """The keys of the path and of each folder above it."""
    path = key(path)
    while path:
        yield path
        path = path.rpartition("/")[0]


def fits(path: str, spec: str) -> bool:
    """Whether it or a folder above it is that path, or fits that glob. `**` crosses folders."""
    if "*" not in spec and "?" not in spec:
        return is_within(path, spec)
    paths = (p for p in ancestry(path) if "**" in spec or p.count("/") == spec.count("/"))
    return any(fnmatchcase(each, key(spec).replace("/**/", "/**")) for each in paths)


def _reverts(mark: Revision, last: Revision) -> bool:
    made = [(edit.old, edit.new) for edit in last.edits.values()]
    is_whole = last.change is mark.change is EditKind.MODIFIED and all(map(any, made))
    return is_whole and made == [(edit.new, edit.old) for edit in mark.edits.values()]
