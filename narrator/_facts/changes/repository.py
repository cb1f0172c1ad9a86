"""What git's commands do to the session's changes: stage, commit, stash and restore them."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dsh_bridge.session import EditKind
from narrator._facts.changes.files import File, FileTable, Moment, Revision, ancestry, fits
from narrator._facts.changes.touches import Act, Touch, touch
from narrator._facts.checks.scopes import worktree_of
from narrator._facts.git import Git
from narrator._facts.paths import is_within
from narrator._facts.seeking import lazy
from narrator._facts.shell import is_known, locate

_BACK = lazy(r"(?:HEAD|@)(?:~(\d{0,6})|(\^+))")
_BLOCKED = "would be overwritten by merge"
_STASH = lazy(r"stash@\{(\d{1,6})\}")
_REMOVING = lazy(r"^Removing (.+?)/?\r?$", re.MULTILINE)
_FILE_LIKE = lazy(r"(?:\A|[/\\])[\w.*-]*\.[A-Za-z]\w{0,5}\Z|\A\.\Z|/\Z")
_BROUGHT_IN = ("Merge made by", "Successfully rebased", "CONFLICT", "Fast-forward")
_NO_NAME = ("",)  # for a touch that explains no file


class Aftermath(NamedTuple):
    touches: Sequence[Touch] = ()
    own_work: bool | None = None  # whether all that it threw away was the session's
    paths: Sequence[str] = ()  # the files or folders that it restored or removed, if it named any


class _Stashed(NamedTuple):
    marks: list[tuple[File, list[Revision]]]
    own_work: bool | None


def is_followed(git: Git) -> bool:
    """Not so one that only looks."""
    return git.verb in _FOLLOWERS


class Repository:
    def __init__(self, files: FileTable, workspace: str) -> None:
        self._files, self._workspace = files, workspace
        self._stashes: list[_Stashed] = []
        self._branches: set[str] = set()  # that the session made
        self.commits = 0
        self.foreign: dict[str, EditKind | None] = {}  # dirty, but not by the session
        self.surveyed: int | None = None  # the turn in which git last listed all that is dirty
        self.moves = 0  # times that git itself may have cleaned or changed the work tree

    def follow(self, git: Git, at: Moment, output: str) -> Aftermath:
        """Takes a command that `is_followed`."""
        self.moves += git.verb not in ("add", "branch")
        return _FOLLOWERS[git.verb](self, git, at, output) or Aftermath()

    def top(self, directory: str) -> str:
        """A guess at where the repository starts."""
        is_inside = is_within(directory, self._workspace)
        return worktree_of(directory) or (self._workspace if is_inside else directory)

    def _specs(self, git: Git, words: Iterable[str]) -> list[str]:
        specs = [locate(git.directory, w) if is_known(w) else git.directory for w in words]
        return [spec.replace("*", "**") for spec in specs] or [self.top(git.directory)]

    def _within(self, specs: Iterable[str]) -> list[File]:
        """Those with changes that no commit holds."""
        pending, found = self._files.uncommitted, []
        for spec in specs:
            named, worktree = self._files.get(spec), worktree_of(spec)
            files = [named] if named else (file for file in pending if fits(file.path, spec))
            found += [f for f in files if f.marks and worktree_of(f.path) == worktree]
        return found

    def _takes_own(self, specs: Sequence[str], untracked: bool | None) -> bool | None:
        """Of tracked files, of untracked ones, or (None) of both. Foreign ones are then clean."""
        taken = [
            path
            for path, change in self.foreign.items()
            if path in specs
            or (
                untracked in (None, change is EditKind.CREATED)
                and any(fits(path, s) for s in specs)
            )
        ]
        for path in taken:
            del self.foreign[path]
        if taken:
            return False
        is_named = all((file := self._files.get(spec)) and file.marks for spec in specs)
        return True if is_named or self.surveyed is not None else None

    def _add(self, git: Git, at: Moment, output: str) -> None:
        for file in self._within(self._specs(git, git.words + git.paths)):
            for mark in file.marks if not (file.is_new and git.has("-u")) else ():
                mark.staged = True

    def _commit(self, git: Git, at: Moment, output: str) -> None:
        self.commits += not (git.has("--amend") and self.commits)
        named = git.words + git.paths
        for file in self._within(self._specs(git, named)):
            is_tracked = not file.is_new or file.marks[0].staged
            takes_all = bool(named) or (git.has("-a", "--all") and is_tracked)
            for mark in file.marks:
                if not mark.commit and (mark.staged or takes_all):
                    mark.staged, mark.commit = True, self.commits
            if file.marks[-1].commit:
                self._files.uncommitted.pop(file, None)

    def _checkout(self, git: Git, at: Moment, output: str) -> Aftermath | None:
        if git.has("-b", "-B", "-c", "-C", "--orphan"):
            return self._branch(git, at, output)
        words, paths = git.words, git.paths
        if not paths and git.verb == "checkout":
            is_path = [
                bool(self._files.under(locate(git.directory, w)) or _FILE_LIKE.search(w))
                for w in words
            ]
            start = 0 if is_path[:1] == [True] or git.has("--ours", "--theirs") else 1
            words, paths = words[:start], words[start:]
        if paths:
            is_other = words not in ((), ("HEAD",)) or git.has("--ours", "--theirs")
            return self._restored(git, at, paths, is_other, keeps_staged=not words)
        if git.has("-f", "--force", "--discard-changes"):
            return self._restored(git, at, (), is_other=False, keeps_staged=False)
        return None

    def _restore(self, git: Git, at: Moment, output: str) -> Aftermath | None:
        is_staged = git.has("--staged", "-S")
        if is_staged and not git.has("--worktree", "-W"):
            return self._unstage(self._specs(git, git.words + git.paths))
        has_source = git.has("--source", "-s")
        is_other = has_source and not {"HEAD", "--source=HEAD"} & {*git.arguments}
        paths = git.words + git.paths
        return self._restored(git, at, paths, is_other, keeps_staged=not (is_staged or has_source))

    def _restored(
        self, git: Git, at: Moment, words: Sequence[str], is_other: bool, keeps_staged: bool
    ) -> Aftermath:
        """`is_other`: from another commit than the last, which is an edit like any other."""
        specs = self._specs(git, words)
        own_work = self._takes_own(specs, untracked=False)
        if is_other:
            touches = [touch(Act.EDIT, git.directory, word, at.program) for word in words]
            vague = (
                t if "." in t.path.rpartition("/")[2] else t._replace(act=Act.GENERATE)
                for t in touches
            )
            return Aftermath(list(vague), own_work)
        for file in self._within(specs):
            if not file.is_new or file.marks[0].staged or file.path in specs:
                file.undo(at, lambda mark: not mark.commit and not (keeps_staged and mark.staged))
        return Aftermath((), own_work, specs if words else ())

    def _unstage(self, specs: Sequence[str]) -> Aftermath:
        for file in self._within(specs):
            for mark in file.marks:
                mark.staged = bool(mark.commit)
        return Aftermath()

    def _reset(self, git: Git, at: Moment, output: str) -> Aftermath:
        target = "".join(git.words[:1])
        back = _BACK.fullmatch(target)
        steps = len(back[2] or "") or int(back[1] or 1) if back else 0
        is_foreign = steps > self.commits or (not back and target not in ("", "HEAD"))
        self.commits = max(self.commits - steps, 0)
        for file in self._files if steps else ():
            for mark in (mark for mark in file.marks if mark.commit > self.commits):
                mark.commit, self._files.uncommitted[file] = 0, None
        if git.has("--hard"):
            outcome = self._restored(git, at, (), is_other=False, keeps_staged=False)
            return outcome._replace(own_work=outcome.own_work and None) if is_foreign else outcome
        self.surveyed = None if is_foreign else self.surveyed
        return Aftermath() if git.has("--soft") else self._unstage(self._specs(git, git.paths))

    def _clean(self, git: Git, at: Moment, output: str) -> Aftermath | None:
        if git.has("-n", "--dry-run"):
            return None
        removed = _REMOVING.findall(output)
        specs = self._specs(git, removed or git.words + git.paths)
        own_work = self._takes_own(specs, untracked=True)
        for file in self._within(specs) if removed or git.has("-q") else ():
            if file.is_new and not file.marks[0].staged:
                file.undo(at)
        return Aftermath((), own_work, specs if removed else ())

    def _stash(self, git: Git, at: Moment, output: str) -> Aftermath | None:
        verb = "".join(git.words[:1]) or "push"
        if verb in ("push", "save") and "No local changes to save" not in output:
            specs = self._specs(git, git.paths + git.words[1:] * (verb == "push"))
            takes_new = git.has("-u", "--include-untracked", "-a", "--all")
            foreign = dict(self.foreign)
            own_work = self._takes_own(specs, None if takes_new else False)
            self.foreign = foreign  # they are expected back
            files = (
                f for f in self._within(specs) if takes_new or not f.is_new or f.marks[0].staged
            )
            marks = [(file, file.undo(at, lambda mark: not mark.commit)) for file in files]
            self._stashes.append(_Stashed(marks, own_work))
        elif verb in ("drop", "clear") or (verb in ("pop", "apply") and _BLOCKED not in output):
            return self._unstash(git, at, verb, is_kept="CONFLICT" in output)
        return None

    def _unstash(self, git: Git, at: Moment, verb: str, is_kept: bool) -> Aftermath:
        named = _STASH.search(" ".join(git.words))
        index = len(self._stashes) - 1 - (int(named[1]) if named else 0)
        if index < 0 or verb == "clear":  # it is from before the session
            applied = [Touch(Act.GENERATE, self.top(git.directory), at.program)]
            return Aftermath(applied * (verb in ("pop", "apply")), None if self._stashes else False)
        stash = self._stashes[index]
        if verb != "drop":
            for file, marks in stash.marks:
                file.redo(marks)
                self._files.uncommitted[file] = None
            self._stashes[index] = _Stashed([], own_work=True)  # dropping it now loses nothing
        if verb != "apply" and not is_kept:
            del self._stashes[index]
        return Aftermath((), stash.own_work)

    def _branch(self, git: Git, at: Moment, output: str) -> Aftermath:
        if git.has("-D", "-d", "--delete") or git.words[:1] == ("remove",):
            return Aftermath((), self._branches.issuperset(git.words[git.verb == "worktree" :]))
        if git.verb != "worktree" or git.words[:1] == ("add",):
            self._branches.update(git.words if git.verb == "worktree" else git.words[:1])
        return Aftermath()

    def _merge(self, git: Git, at: Moment, output: str) -> Aftermath | None:
        """Other people's changes are not listed, but the checks before did not see them."""
        self.surveyed = None
        brought = [sign for sign in _BROUGHT_IN if sign in output]
        marks = [mark for file in self._files for mark in file.marks] if brought else []
        # With all the work committed, a fast-forward goes to what holds that work already.
        is_catching_up = brought == ["Fast-forward"] and all(mark.commit for mark in marks)
        if marks and not is_catching_up:
            return Aftermath(
                [Touch(Act.REWRITE, self.top(git.directory), at.program, names=_NO_NAME)]
            )
        return None

    def is_foreign(self, path: str) -> bool:
        """It, or an untracked folder that holds it."""
        return not self.foreign.keys().isdisjoint(ancestry(path))


_FOLLOWERS: dict[str, Callable[[Repository, Git, Moment, str], Aftermath | None]] = {
    "add": Repository._add,
    "commit": Repository._commit,
    "checkout": Repository._checkout,
    "switch": Repository._checkout,
    "restore": Repository._restore,
    "reset": Repository._reset,
    "clean": Repository._clean,
    "stash": Repository._stash,
    "branch": Repository._branch,
    "worktree": Repository._branch,
    **dict.fromkeys(["merge", "pull", "rebase"], Repository._merge),
}
