"""A session's calls, played in order, and the changes that they leave."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsh_bridge.session import Change, Outcome, Session, ToolCall, ToolKind, WorkspaceChange
from narrator._facts.changes import calls, places
from narrator._facts.changes.files import File, Files, Mark, Moment, key
from narrator._facts.changes.mentions import Mention, Mentions
from narrator._facts.changes.printed import listings
from narrator._facts.changes.repository import Outcome as GitOutcome
from narrator._facts.changes.repository import Repository
from narrator._facts.changes.touches import Act, Touch
from narrator._facts.changes.witnesses import Witnesses
from narrator._facts.checks import Ledger
from narrator._facts.checks.scopes import is_prose, is_temporary, language_of
from narrator._facts.git import git_of
from narrator._facts.model import FileChange, Witness
from narrator._facts.paths import from_workspace, is_within, resolve
from narrator._facts.shell import Answer, Execution, Program, is_known
from narrator._refs import Ref


class Done(NamedTuple):
    """What one call did, for those who judge its effects."""

    touches: list[Touch]  # less the removal of what the session had made
    discards: dict[Program, GitOutcome]


class WorkTree:
    """Tell it of every turn and call in order. Then `finish`, and ask."""

    def __init__(self, session: Session) -> None:
        self.workspace = resolve("", session.cwd)
        self._files, self._mentions = Files(), Mentions()
        self._repository = Repository(self._files, self.workspace)
        self._witnesses = Witnesses(self._files, self._repository, self.workspace)
        self._made_folders: set[str] = set()
        self._scripts: dict[str, str] = {}  # the text of files that the session wrote whole
        self._tried: set[str] = set()  # the names of files that a program was given
        self._by_host: dict[int, list[WorkspaceChange]] = {}
        for step in session.steps:
            if isinstance(step, WorkspaceChange):
                self._by_host.setdefault(step.turn, []).append(step)
        self._start = self._now = Moment(Ref(session.number, 0), None, -1, 0)

    def turn_started(self, ref: Ref, turn: int) -> None:
        self._end_turn()
        self._start = self._now = Moment(ref, None, turn, self._now.checks)

    def took(self, ref: Ref, call: ToolCall, line: Execution | None, checked: bool) -> Done:
        """`checked`: it ran a test, a build or a lint."""
        done, before = Done([], {}), self._now._replace(ref=ref)
        self._now = before._replace(checks=before.checks + checked)
        if line:
            self._follow(line, before, checked, done)
        if call.outcome is not Outcome.ERROR:
            for each in calls.by_tool(call, resolve("", call.cwd) if call.cwd else self.workspace):
                self._apply(each, self._now, done, call)
            if call.kind is ToolKind.OTHER and call.name.startswith("mcp"):
                self._witnesses.suspect(before, Touch(Act.PERHAPS, self.workspace), is_check=True)
            self._mentions.add(call, line.programs if line else ())
        return done

    def finish(self, ledger: Ledger) -> None:
        """Gives the ledger each edit at its moment."""
        self._end_turn()
        for file in self._files:
            if self._is_by_product(file):
                continue
            if not file.marks and file.history and self._was_scratch(file):
                ledger.forget([file.path])
                continue
            for mark in file.history:
                # A change that was undone still matters if a check saw it.
                if not mark.undone or mark.undone.checks > mark.at.checks:
                    for at in filter(None, (mark.at, mark.undone)):
                        ledger.edited(at.ref, [file.path], at.program, cosmetic=mark.harmless)
        for writer in self._witnesses.writers:
            act, folder, names = writer.touch.act, writer.touch.path, writer.touch.names
            if act is not Act.TIDY:
                is_harmless = bool(names) and all(map(is_prose, names))
                ledger.edited(writer.at.ref, [folder], writer.at.program, cosmetic=is_harmless)

    def changes(self) -> tuple[tuple[FileChange, ...], tuple[FileChange, ...]]:
        """In the workspace, and outside it."""
        inside: list[FileChange] = []
        outside: list[FileChange] = []
        for file in self._files:
            path = from_workspace(file.path, self.workspace) if self.workspace != "." else file.path
            if not file.marks or self._is_by_product(file) or places.is_foreign(path):
                continue
            if self.holds(file.path):
                inside.append(file.net(path))
            elif not (is_temporary(path) or places.is_housekeeping(path)):
                outside.append(file.net(path))
        return tuple(inside), tuple(outside)

    def unlisted(self) -> tuple[Ref, ...]:
        """The steps that wrote files which the log never names."""
        return tuple(
            dict.fromkeys(
                writer.at.ref
                for writer in self._witnesses.writers
                if not writer.is_cleared and self._is_unlisted(writer.touch)
            )
        )

    def holds(self, path: str) -> bool:
        """Whether it is in the workspace. With none, all is but the machine's own folders."""
        if self.workspace == ".":
            return not (is_temporary(path) or places.is_setting(path))
        return is_within(path, self.workspace)

    def lasts(self, ref: Ref, path: str) -> bool:
        """Whether what that call did to the file was never undone."""
        file = self._files.get(path)
        return file is not None and any(mark.at.ref == ref for mark in file.marks)

    def _end_turn(self) -> None:
        events = self._by_host.pop(self._now.turn, [])
        if len(events) == 1 or (events and events[-1].files):
            self._witnesses.by_host(events[-1].files, self._start, self._now)

    def _follow(self, line: Execution, before: Moment, checked: bool, done: Done) -> None:
        lists = listings(line, has_committed=self._repository.commits > 0)
        for program in line.programs:
            at = before._replace(program=program)
            touches = calls.by_program(program, line, self.workspace, self._scripts)
            if any(each.act is Act.PERHAPS for each in touches):
                self._tried.update(map(_name, (program.word, *program.arguments)))
            touches = calls.as_it_went(touches, program, line)
            if program.remote:
                done.touches.extend(touches)
                continue
            if program.name == "git" and _took_effect(program, line):
                after = self._now._replace(program=program)
                outcome = self._repository.follow(git_of(program), after, line.output)
                done.discards[program] = outcome
                touches += outcome.touches
            for each in touches:
                if each.act is Act.PERHAPS:
                    self._witnesses.suspect(at, each, checked)
                else:
                    self._apply(each, at, done)
            for listing in lists:
                if listing.program is program:
                    self._witnesses.by_git(listing, at)

    def _apply(self, touch: Touch, at: Moment, done: Done, call: ToolCall | None = None) -> None:
        is_own_removal = touch.act is Act.DELETE and self._is_made(touch.path)
        done.touches.extend([] if is_own_removal else [touch])
        if touch.act.is_vague:
            if is_known(touch.path) and not self._is_output(touch.path, touch.names):
                self._witnesses.suspect(at, touch)
        elif touch.act is Act.MAKE_FOLDER:
            is_new = not self._files.under(touch.path) and not self._was_found(touch.path)
            self._made_folders.update([key(touch.path)] * is_new)
        elif touch.edits and call:
            self._edited(touch, at, call)
        elif touch.act is Act.DELETE:
            self._delete(touch, at)
        elif touch.source:
            self._transfer(touch, at)
        else:
            self._write(touch, at)

    def _edited(self, touch: Touch, at: Moment, call: ToolCall) -> None:
        edits = {index: call.edits[index] for index in touch.edits}
        first = call.edits[touch.edits[0]]
        by = (
            Witness.HOST
            if call.kind is ToolKind.SHELL and "apply_patch" not in call.subject
            else Witness.TOOL
        )
        file = self._files.at(touch.path)
        if own := [mark for mark in file.marks[-8:] if mark.at.ref == at.ref]:
            own[-1].edits, own[-1].by = edits, by  # a command's, whose moment is known more exactly
            own[0].change = first.change if first.change is not Change.MOVED else own[0].change
            return
        if by is Witness.HOST and any(
            mark.undone and mark.undone.ref == at.ref for mark in file.history[-8:]
        ):
            return
        if touch.source:
            self._files.mark(touch.source, Mark(at, Change.DELETED, by))
        change = Change.CREATED if touch.source else first.change
        if change is Change.CREATED and file.marks:  # it was deleted to be written anew
            change = Change.MODIFIED
        self._files.mark(touch.path, Mark(at, change, by, edits))
        text = self._scripts.pop(touch.path, "")
        if not first.old and not text:
            self._scripts[touch.path] = first.new
        elif text and all(edit.old and edit.old in text for edit in edits.values()):
            for edit in edits.values():
                text = text.replace(edit.old, edit.new, 1)
            self._scripts[touch.path] = text

    def _write(self, touch: Touch, at: Moment) -> File:
        file = self._files.at(touch.path)
        is_new = touch.act is not Act.EDIT and not file.marks and not file.tracked
        is_new = is_new and (touch.act is Act.CREATE or not self._was_found(touch.path))
        change = Change.CREATED if is_new else Change.MODIFIED
        mark = Mark(at, change, Witness.SHELL, guessed=touch.guessed, harmless=touch.by_product)
        if touch.guessed:
            self._witnesses.guess(mark)
        if touch.act is Act.WRITE and touch.program and touch.program.stdin:
            self._scripts[touch.path] = touch.program.stdin
        return self._files.mark(touch.path, mark)

    def _delete(self, touch: Touch, at: Moment) -> None:
        known = self._files.under(touch.path)
        after = at._replace(checks=self._now.checks)
        for file in known:
            if not file.is_gone and (file.marks or not _was_made(file)):
                self._files.mark(file.path, Mark(after, Change.DELETED, Witness.SHELL))
        path = touch.path
        if self._files.get(path) or self._is_made(path) or self._is_output(path):
            return
        if "*" in path or "?" in path:
            if language_of(path) and not known:
                self._witnesses.suspect(at, touch.vaguely(Act.REWRITE))
        elif self._was_there(touch) and (not known or self._was_found(path)):
            if "." in _name(path) or not (known or _is_recursive(touch.program)):
                self._files.mark(path, Mark(at, Change.DELETED, Witness.SHELL))
            else:  # a folder
                self._witnesses.suspect(at, touch._replace(act=Act.REWRITE))

    def _transfer(self, touch: Touch, at: Moment) -> None:
        source, target = touch.source, touch.path
        if key(target) in self._made_folders or (
            self._files.under(target) and not self._files.get(target)
        ):
            target = f"{target}/{_name(source)}"
        inside = [file for file in self._files.under(source) if file.marks and not file.is_gone]
        if not self._files.get(source) and (
            inside or "." not in _name(source)[1:] + _name(target)[1:]
        ):
            self._transfer_folder(touch._replace(path=target), at, inside)
            return
        origin, file = self._files.at(source), self._files.at(target)
        if origin.copy_of and origin.copy_of[0] is file:  # a backup is put back
            file.undo(
                at._replace(checks=self._now.checks), file.marks[origin.copy_of[1] :].__contains__
            )
        else:
            is_backup = places.is_scratch(_name(target)) and not places.is_scratch(_name(source))
            act = Act.CREATE if is_backup or touch.act is Act.MOVE else Act.WRITE
            is_replacing = touch.act is Act.MOVE and (origin.is_new or is_temporary(source))
            written = Touch(Act.WRITE if is_replacing else act, target, by_product=is_backup)
            self._write(written, at).copy_of = origin, len(origin.marks)
        if touch.act is Act.MOVE and (origin.marks or self._was_there(touch._replace(path=source))):
            self._files.mark(source, Mark(at, Change.DELETED, Witness.SHELL))

    def _transfer_folder(self, touch: Touch, at: Moment, inside: Sequence[File]) -> None:
        for file in inside:
            target = touch.path + file.path[len(touch.source) :]
            self._transfer(touch._replace(path=target, source=file.path), at)
        self._made_folders.update([key(touch.path)] * (not self._was_found(touch.path)))
        if not self._is_made(touch.source):
            for path in (touch.path, touch.source)[: 1 + (touch.act is Act.MOVE)]:
                if not self._is_output(path):
                    self._witnesses.suspect(at, Touch(Act.GENERATE, path, touch.program))

    def _is_made(self, path: str) -> bool:
        """Whether the session made this file, or a folder that holds it."""
        if (file := self._files.get(path)) and (file.is_new or _was_made(file)):
            return True
        folder = key(path)
        while folder and folder not in self._made_folders:
            folder = folder.rpartition("/")[0]
        return bool(folder)

    def _was_found(self, path: str) -> bool:
        name = "/".join(from_workspace(path, self.workspace).split("/")[-2:])
        return self._repository.is_foreign(path) or self._mentions.first(name) is Mention.FOUND

    def _was_there(self, touch: Touch) -> bool:
        """Whether a file that is removed was the project's, rather than a run's output or none."""
        path = from_workspace(touch.path, self.workspace)
        if touch.program and touch.program.name == "git":
            return True
        mention = self._mentions.first(_name(path))
        if places.is_scratch(path):
            return mention is Mention.FOUND
        is_unforced = mention is Mention.NONE and not touch.guessed
        return mention is Mention.FOUND or is_unforced or bool(language_of(path))

    def _is_output(self, path: str, names: Sequence[str] = ()) -> bool:
        inner = from_workspace(path, self.workspace) if path != self.workspace else ""
        paths = [f"{inner}/{name}" for name in names] or [inner]
        return all(places.is_built(each) or places.is_foreign(each) for each in paths)

    def _is_by_product(self, file: File) -> bool:
        """Build output, unless a tool edited it or git tracks it."""
        is_meant = any(mark.by is Witness.TOOL for mark in file.history)
        return not (is_meant or (file.tracked and not file.is_new)) and self._is_output(file.path)

    def _was_scratch(self, file: File) -> bool:
        """Made and removed, and nothing that the project's own code would have used."""
        path = from_workspace(file.path, self.workspace)
        is_code = language_of(path) and not (places.is_scratch(path) or places.is_test(path))
        was_used = is_code and _name(path) not in self._tried and _was_checked(file)
        return _was_made(file) and not was_used

    def _is_unlisted(self, touch: Touch) -> bool:
        named = (self._files.get(f"{touch.path}/{name}") for name in touch.names)
        is_listed = bool(touch.names) and all(file and file.marks for file in named)
        is_near = self.holds(touch.path) or is_within(self.workspace, touch.path)
        return is_near and not is_listed


def _took_effect(program: Program, line: Execution) -> bool:
    if line.succeeded(program) is Answer.NO:
        return line.ran(program) is not Answer.NO and "CONFLICT" in line.output
    return True


def _was_made(file: File) -> bool:
    return bool(file.history) and file.history[0].change is Change.CREATED


def _was_checked(file: File) -> bool:
    return any(mark.undone and mark.undone.checks > mark.at.checks for mark in file.history)


def _is_recursive(program: Program | None) -> bool:
    words: Iterator[str] = map(str.lower, program.arguments if program else ())
    return any(
        word in ("/s", "-c", "-e", "-") or (word[:1] == "-" and "r" in word[:3]) for word in words
    )


def _name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/"))
