"""A session's calls, played in order, and the changes that they leave."""

import posixpath
from typing import NamedTuple

from dsh_bridge.session import Outcome, RefusedBy, Session, ToolCall, ToolKind, WorkspaceChange
from narrator._facts.changes import calls, places
from narrator._facts.changes.disk import Disk
from narrator._facts.changes.files import File, Moment
from narrator._facts.changes.printed import listings
from narrator._facts.changes.repository import Aftermath, is_followed
from narrator._facts.changes.touches import Act, Touch
from narrator._facts.checks import Ledger
from narrator._facts.checks.recognise import recognise
from narrator._facts.checks.scopes import is_prose, is_temporary, language_of
from narrator._facts.git import git_of
from narrator._facts.model import CheckKind, FileChange, Witness
from narrator._facts.paths import is_within, resolve
from narrator._facts.shell import Certainty, Execution, Program
from narrator._refs import Ref

_COPIERS = ("cp", "copy", "copy-item", "robocopy", "xcopy", "rsync")


class Done(NamedTuple):
    """What one call did, for those who judge its effects."""

    touches: list[Touch]  # less the removal of what the session had made
    by_git: dict[Program, Aftermath]


class WorkTree:
    """Tell it of every turn and call in order. Then `finish`, and ask."""

    def __init__(self, session: Session) -> None:
        self.workspace = places.Workspace(session.cwd)
        self._disk = Disk(self.workspace)
        self._files, self._witnesses = self._disk.files, self._disk.witnesses
        self._tried: set[str] = set()  # the names of files that a program was given
        self._unread: list[Ref] = []
        self._by_host: dict[int, list[WorkspaceChange]] = {}
        for step in session.steps:
            if isinstance(step, WorkspaceChange):
                self._by_host.setdefault(step.turn, []).append(step)
        self._start = self._now = Moment(Ref(session.number, 0), None, -1, 0)

    def turn_started(self, ref: Ref, turn: int) -> None:
        self._end_turn()
        self._start = self._now = Moment(ref, None, turn, self._now.checks)

    def unread(self, ref: Ref) -> None:
        """Takes work that cannot be read, such as a subagent's whose log is missing."""
        self._unread.append(ref)
        self._witnesses.suspect(
            self._now._replace(ref=ref), Touch(Act.PERHAPS, self.workspace.root)
        )

    def took(self, ref: Ref, call: ToolCall, line: Execution | None, checked: bool) -> Done:
        """`checked`: it ran a test, a build or a lint."""
        done, before = Done([], {}), Moment(ref, None, self._now.turn, self._now.checks)
        self._now = before._replace(checks=before.checks + 1) if checked else before
        if call.outcome is Outcome.ERROR and not call.edits:
            return done
        self._disk.mentions.before(call, line)
        if line:
            self._follow(line, before, checked, done, denied=call.refusal is RefusedBy.SANDBOX)
        for each in calls.by_tool(call, resolve("", call.cwd or self.workspace.root)):
            if each.edits:
                done.touches.extend(self._unless_made(each))
                self._disk.edited(each, self._now, call)
            else:
                self._apply(each, self._now, done)
        if call.kind is ToolKind.OTHER and call.name.startswith("mcp"):
            self._witnesses.suspect(before, Touch(Act.PERHAPS, self.workspace.root))
        self._disk.mentions.after(call, line)
        return done

    def finish(self, ledger: Ledger) -> None:
        """Gives the ledger each edit at its moment."""
        self._end_turn()
        for file in self._files:
            if self._is_by_product(file) or self._was_scratch(file):
                ledger.forget([file.path])
                continue
            for mark in file.history:
                # A change that was undone still matters if a check saw it.
                for at in filter(None, (mark.at, mark.undone) if mark.matters else ()):
                    is_late = not mark.harmless and self._is_chore(at.program)
                    is_harmless = mark.harmless or self._is_sent_out(at.program, file.path)
                    ledger.edited(
                        at.ref, [file.path], at.program, cosmetic=is_harmless, after=is_late
                    )
        for at, touch in ((writer.at, writer.touch) for writer in self._witnesses.writers):
            if touch.act is not Act.TIDY:
                is_harmless = bool(touch.names) and all(map(is_prose, touch.names))
                is_harmless |= self._is_sent_out(at.program, touch.path)
                is_late = self._is_chore(at.program)
                ledger.edited(at.ref, [touch.path], at.program, cosmetic=is_harmless, after=is_late)

    def changes(self) -> tuple[tuple[FileChange, ...], tuple[FileChange, ...]]:
        """In the workspace, and outside it."""
        inside: list[FileChange] = []
        outside: list[FileChange] = []
        for file in self._files:
            path = self.workspace.relative(file.path)
            if not file.marks or self._is_by_product(file) or places.is_foreign(path):
                continue
            if self.workspace.holds(file.path):
                inside.append(file.net(path))
            elif not (is_temporary(path) or places.is_housekeeping(path)):
                outside.append(file.net(path))
        return tuple(inside), tuple(outside)

    def unlisted(self) -> set[Ref]:
        """The steps that may have written files which the log never names."""
        writers = [
            w for w in self._witnesses.writers if not w.is_cleared and self._is_unlisted(w.touch)
        ]
        formatters = [writer.at.ref for writer in writers if writer.touch.act is Act.TIDY]
        others = (writer.at.ref for writer in writers if writer.touch.act is not Act.TIDY)
        return {*self._unread, *others, *formatters[-1:]}

    def lasting(self, path: str) -> set[Ref]:
        """The calls whose changes of this file were never undone."""
        return {mark.at.ref for mark in self._files.at(path).marks}

    def _end_turn(self) -> None:
        events = self._by_host.pop(self._now.turn, [])
        if len(events) == 1 or (events and events[-1].files):
            self._witnesses.by_host(events[-1].files, self._start, self._now)

    def _follow(
        self, line: Execution, before: Moment, checked: bool, done: Done, *, denied: bool
    ) -> None:
        if not line.understood:
            self._unread.append(before.ref)
        lists = listings(line, has_committed=self._disk.repository.commits > 0)
        for program in line.programs:
            at = Moment(before.ref, program, before.turn, before.checks, self._now.checks)
            touches = calls.by_program(program, line, self.workspace.root, self._disk.scripts)
            touches = calls.as_it_went(touches, program, line)
            if program.remote:
                done.touches.extend(touches)
                continue
            if denied:  # a sandbox need not say which write it stopped
                touches = [t for t in touches if t.act.is_vague or self._is_in_sandbox(t.path)]
            if program.name == "git" and _changes_repository(program, line):
                done.by_git[program] = self._disk.repository.follow(
                    git_of(program), at, line.output
                )
                touches += done.by_git[program].touches
            for each in touches:
                self._apply(each, at, done, checked)
            for listing in lists:
                if listing.program is program:
                    self._witnesses.by_git(listing, at)

    def _apply(self, touch: Touch, at: Moment, done: Done, checked: bool = False) -> None:
        if touch.act is not Act.PERHAPS:
            done.touches.extend(self._unless_made(touch))
            self._disk.apply(touch, at)
        elif program := at.program:
            words = (word.replace("\\", "/") for word in (program.word, *program.arguments))
            self._tried.update(map(posixpath.basename, words))
            self._witnesses.suspect(at, touch, checked)

    def _is_in_sandbox(self, path: str) -> bool:
        return self.workspace.holds(path) or is_temporary(path)

    def _unless_made(self, touch: Touch) -> list[Touch]:
        return [] if touch.act is Act.DELETE and self._disk.is_made(touch.path) else [touch]

    def _is_sent_out(self, program: Program | None, path: str) -> bool:
        """A copy to somewhere else, as in deploying, changes nothing that a check saw."""
        if not (program and program.name in _COPIERS and self.workspace.holds(program.directory)):
            return False
        return not (self.workspace.holds(path) or is_within(self.workspace.root, path))

    def _is_chore(self, program: Program | None) -> bool:
        """A run that made an edit is no trial of that edit, unless it is itself the work."""
        found = program and recognise(program)
        if not (program and found and found.kind is CheckKind.RUN):
            return False
        files = (self._files.get(program.path(w)) for w in (program.word, *program.arguments[:3]))
        return not any(file and file.marks and self.workspace.holds(file.path) for file in files)

    def _is_by_product(self, file: File) -> bool:
        """Build output, unless a tool edited it or git tracks it."""
        is_meant = any(mark.by is Witness.TOOL for mark in file.history)
        is_tracked = file.tracked and not file.is_new
        return not (is_meant or is_tracked) and self.workspace.is_output(file.path)

    def _was_scratch(self, file: File) -> bool:
        """Made and removed, and nothing that the project's own code would have used."""
        if file.marks or not file.was_made:
            return False
        path = self.workspace.relative(file.path)
        is_code = language_of(path) and not (places.is_scratch(path) or places.is_test(path))
        is_module = is_code and posixpath.basename(path) not in self._tried
        return not (is_module and any(mark.matters for mark in file.history))

    def _is_unlisted(self, touch: Touch) -> bool:
        named = (self._files.get(f"{touch.path}/{name}") for name in touch.names)
        is_listed = bool(touch.names) and all(file and file.marks for file in named)
        is_near = self.workspace.holds(touch.path) or is_within(self.workspace.root, touch.path)
        return is_near and not is_listed


def _changes_repository(program: Program, line: Execution) -> bool:
    if not is_followed(git_of(program)):
        return False
    if line.succeeded(program) is Certainty.NO:
        return line.ran(program) is not Certainty.NO and "CONFLICT" in line.output
    return True
