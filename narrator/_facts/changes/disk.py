"""Playing a touch on the files, of which the log shows only some."""

import posixpath
from collections.abc import Sequence

from dsh_bridge.session import EditKind, ToolCall, ToolKind
from narrator._facts.changes import places
from narrator._facts.changes.files import File, FileTable, Moment, Revision, ancestry, key
from narrator._facts.changes.mentions import Mention, Mentions
from narrator._facts.changes.repository import Repository
from narrator._facts.changes.touches import Act, Touch
from narrator._facts.changes.witnesses import Witnesses
from narrator._facts.checks.scopes import is_temporary, language_of
from narrator._facts.model import Witness
from narrator._facts.shell import Program, is_known

_RECENT = 8  # a file's marks that one call may have made


class Disk:
    def __init__(self, workspace: places.Workspace) -> None:
        self._workspace = workspace
        self.files, self.mentions = FileTable(), Mentions()
        self.repository = Repository(self.files, workspace.root)
        self.witnesses = Witnesses(self.files, self.repository, workspace.root)
        self.scripts: dict[str, str] = {}  # the text of those that the session wrote whole
        self._made_folders: set[str] = set()

    def apply(self, touch: Touch, at: Moment) -> None:
        if touch.act.is_vague:
            if is_known(touch.path) and not self._workspace.is_output(touch.path, touch.names):
                self.witnesses.suspect(at, touch)
        elif touch.act is Act.MAKE_FOLDER:
            self._make_folder(touch.path)
        elif touch.act is Act.DELETE:
            self._delete(touch, at)
        elif touch.source:
            self._transfer(touch, at)
        else:
            self._write(touch, at)

    def edited(self, touch: Touch, at: Moment, call: ToolCall) -> None:
        """By a tool, or by a command whose host recorded it."""
        edits = {index: call.edits[index] for index in touch.edits}
        first, file = call.edits[touch.edits[0]], self.files.at(touch.path)
        is_command = call.kind is ToolKind.SHELL and "apply_patch" not in call.subject
        by = Witness.HOST if is_command else Witness.TOOL
        change = EditKind.CREATED if touch.source else first.change
        if own := [mark for mark in file.marks[-_RECENT:] if mark.at.ref == at.ref]:
            own[-1].edits, own[-1].by = edits, by  # the command says more exactly when
            own[0].change = change
            return
        if any(mark.undone and mark.undone.ref == at.ref for mark in file.history[-_RECENT:]):
            return
        if touch.source:
            self.files.mark(touch.source, Revision(at, EditKind.DELETED, by))
        self.files.mark(touch.path, Revision(at, change, by, edits))
        text = self.scripts.pop(touch.path, "")
        for edit in edits.values() if language_of(touch.path) in ("python", "js") else ():
            text = text.replace(edit.old, edit.new, 1) if edit.old else edit.new
        self.scripts[touch.path] = text

    def is_made(self, path: str) -> bool:
        """Whether the session made this file, or a folder that holds it."""
        file = self.files.get(path)
        return bool(file and file.was_made) or not self._made_folders.isdisjoint(ancestry(path))

    def _make_folder(self, path: str) -> None:
        if all(file.was_made for file in self.files.under(path)) and not self._was_found(path):
            self._made_folders.add(key(path))

    def _write(self, touch: Touch, at: Moment) -> File:
        file, program = self.files.at(touch.path), touch.program
        is_new = (
            touch.act is not Act.EDIT and not file.marks and (file.was_made or not file.tracked)
        )
        is_new = is_new and (
            touch.act is Act.CREATE or file.was_made or not self._was_found(touch.path)
        )
        change = EditKind.CREATED if is_new else EditKind.MODIFIED
        mark = Revision(
            at, change, Witness.SHELL, harmless=touch.by_product, staged=_is_git(program)
        )
        if touch.guessed:
            self.witnesses.guess(mark)
        if touch.act is Act.WRITE and program:
            self.scripts[touch.path] = program.stdin or "".join(program.parameters.get("value", ()))
        return self.files.mark(touch.path, mark)

    def _remove(self, path: str, at: Moment) -> None:
        self.files.mark(
            path, Revision(at, EditKind.DELETED, Witness.SHELL, staged=_is_git(at.program))
        )

    def _delete(self, touch: Touch, at: Moment) -> None:
        path, known = touch.path, self.files.under(touch.path)
        for file in known:
            if file.exists:
                self._remove(file.path, at)
        if self.files.get(path) or self.is_made(path) or self._workspace.is_output(path):
            return
        if "*" in path or "?" in path:
            if language_of(path) and not known and not places.is_scratch(_name(path)):
                self.witnesses.suspect(at, touch.vaguely(Act.REWRITE))
        elif self._was_there(touch) and (not known or self._was_found(path)):
            if "." in _name(path)[1:] or not (known or _is_recursive(touch.program)):
                self._remove(path, at)
            else:  # a folder
                self.witnesses.suspect(at, touch._replace(act=Act.REWRITE))

    def _transfer(self, touch: Touch, at: Moment) -> None:
        source, target = touch.source, touch.path
        is_folder = bool(self.files.under(target)) and not self.files.get(target)
        if is_folder or key(target) in self._made_folders:
            target = f"{target}/{_name(source)}"
        if key(source) == key(target):
            return
        inside = [file for file in self.files.under(source) if file.marks and file.exists]
        if not self.files.get(source) and (inside or "." not in _name(source) + _name(target)):
            self._transfer_folder(touch._replace(path=target), at, inside)
            return
        origin, file = self.files.at(source), self.files.at(target)
        if origin.copy_of and origin.copy_of[0] is file:  # a backup is put back
            file.undo(at, set(file.marks[origin.copy_of[1] :]).__contains__)
        else:
            is_backup = places.is_scratch(_name(target)) and not places.is_scratch(_name(source))
            is_renamed = touch.act is Act.MOVE and not (origin.is_new or is_temporary(source))
            act = Act.CREATE if is_backup or is_renamed else Act.WRITE
            written = Touch(act, target, touch.program, by_product=is_backup)
            self._write(written, at).copy_of = origin, len(origin.marks)
        if touch.act is Act.MOVE and (origin.marks or self._was_there(touch._replace(path=source))):
            self._remove(source, at)

    def _transfer_folder(self, touch: Touch, at: Moment, inside: Sequence[File]) -> None:
        if not self.is_made(touch.source):
            self.apply(Touch(Act.GENERATE, touch.path, touch.program), at)
            if touch.act is Act.MOVE:
                self.apply(Touch(Act.REWRITE, touch.source, touch.program), at)
        elif touch.act is Act.MOVE:
            self._make_folder(touch.path)
        for file in inside:
            target = touch.path + file.path[len(touch.source) :]
            self._transfer(touch._replace(path=target, source=file.path), at)

    def _was_found(self, path: str) -> bool:
        name = "/".join(self._workspace.relative(path).split("/")[-2:])
        return self.repository.is_foreign(path) or self.mentions.first(name) is Mention.FOUND

    def _was_there(self, touch: Touch) -> bool:
        """Whether a file that is removed was the project's, rather than a run's output or none."""
        path = self._workspace.relative(touch.path)
        mention = self.mentions.first(_name(path))
        if _is_git(touch.program) or mention is Mention.FOUND:
            return True
        is_unforced = mention is Mention.NONE and not touch.guessed
        return not places.is_scratch(path) and (is_unforced or bool(language_of(path)))


def _is_git(program: Program | None) -> bool:
    return program is not None and program.name == "git"


def _is_recursive(program: Program | None) -> bool:
    if program is None or program.name in ("python", "node"):
        return True
    words = map(str.lower, program.arguments)
    return any(word == "/s" or (word[:1] == "-" and "r" in word[:3]) for word in words)


def _name(path: str) -> str:
    return posixpath.basename(path)
