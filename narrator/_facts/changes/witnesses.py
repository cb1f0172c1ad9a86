"""Setting what git and the host listed against what the calls are known to have done."""

import posixpath
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from dsh_bridge.session import ChangedPath, EditKind
from narrator._facts.changes.files import File, FileTable, Moment, Revision, key
from narrator._facts.changes.printed import GitEntry, GitListing
from narrator._facts.changes.repository import Repository
from narrator._facts.changes.touches import Act, Touch
from narrator._facts.checks.scopes import language_of
from narrator._facts.git import git_of
from narrator._facts.model import Witness
from narrator._facts.paths import is_within, resolve

_REMEMBERED = 64  # suspects of each sort


@dataclass(slots=True, eq=False)
class Suspect:
    """A vague touch, which may explain a file that turns up changed."""

    at: Moment
    touch: Touch
    moves: int  # `Repository.moves` then
    is_check: bool = False
    is_cleared: bool = False  # a later list has all that it changed

    def explains(self, path: str, change: EditKind | None) -> bool:
        is_new = change is EditKind.CREATED
        if self.touch.act is Act.TIDY:
            is_code = bool(self.touch.names or language_of(path))
            return is_code and change in (None, EditKind.MODIFIED) and self.touch.covers(path)
        return self.touch.covers(path) and not (is_new and self.touch.act is Act.REWRITE)


class Witnesses:
    def __init__(self, files: FileTable, repository: Repository, workspace: str) -> None:
        self._files, self._repository, self._workspace = files, repository, workspace
        self.writers: list[Suspect] = []  # all that surely wrote something
        self._recent: deque[Suspect] = deque(maxlen=_REMEMBERED)  # those since the last whole list
        self._others: deque[Suspect] = deque(maxlen=_REMEMBERED)  # and those that only may have
        self._moves: dict[Revision, int] = {}
        self._has_git = False

    def suspect(self, at: Moment, touch: Touch, is_check: bool = False) -> None:
        suspect = Suspect(at, touch, self._repository.moves, is_check)
        if touch.act is Act.PERHAPS:
            self._others.append(suspect)
        else:
            self._recent.append(suspect)
            self.writers.append(suspect)

    def guess(self, mark: Revision) -> None:
        """A change that the next whole list may disprove."""
        self._moves[mark] = self._repository.moves

    def by_git(self, listing: GitListing, at: Moment) -> None:
        directory = git_of(listing.program).directory
        start = self._root(directory, listing.entries) if listing.from_root else directory
        listed, has_folders = set(), False
        for entry in listing.entries:
            if path := self._resolved(start, entry.path):
                listed.add(key(path))
                has_folders |= self._listed(path, entry, at)
        self._has_git |= listing.whole
        if listing.whole and self._repository.top(directory) == self._workspace:
            self._surveyed(listed, at, has_folders)

    def _root(self, directory: str, entries: Sequence[GitEntry]) -> str:
        """The top of the repository: from there, the paths lead to known files or back here."""

        def evidence(root: str) -> int:
            paths = [f"{root}/{entry.path}" for entry in entries[:50]]
            inside = sum(root != directory and is_within(path, directory) for path in paths)
            return inside + 2 * sum(self._files.get(path) is not None for path in paths)

        parts = directory.split("/")
        above = ("/".join(parts[:end]) for end in range(len(parts), 1, -1))
        return max([self._repository.top(directory), *above], key=evidence)

    def _resolved(self, start: str, path: str) -> str:
        if not path.startswith("..."):
            return resolve(start, path)
        known = [*(file.path for file in self._files), *self._repository.foreign]
        return next((each for each in known if each.endswith(path[3:])), "")

    def _listed(self, path: str, entry: GitEntry, at: Moment) -> bool:
        """Says whether it is a new folder, whose files stay unknown."""
        if known := [file for file in self._files.under(path) if file.marks]:
            for file in known:
                self._confirm(file, entry.change, at)
            return False
        gone = self._files.get(path)
        is_undone = gone and not gone.exists and entry.change is not EditKind.CREATED
        if is_undone or self._repository.is_foreign(path):
            return False
        suspect = self._blamed(path, entry.change, at.turn)
        if suspect is None:
            self._repository.foreign[key(path)] = entry.change
        elif not entry.path.endswith("/"):
            self._found(
                path, entry.change or EditKind.MODIFIED, Witness.GIT, suspect
            ).tracked = True
        return suspect is not None and entry.path.endswith("/")

    def _confirm(self, file: File, change: EditKind | None, at: Moment) -> None:
        file.tracked, first = True, file.marks[0]
        for mark in file.marks:
            self._moves.pop(mark, None)
        if change is EditKind.DELETED and not file.is_gone:
            self._files.mark(file.path, Revision(at, change, Witness.GIT))
        elif change and EditKind.DELETED not in (change, first.change) and not first.commit:
            is_sure = first.staged or self._repository.is_foreign(file.path) or first.edits
            first.change = first.change if is_sure else change

    def _blamed(self, path: str, change: EditKind | None, turn: int) -> Suspect | None:
        """Unless git had shown the file clean, only a sure writer will do: it may be the user's."""
        if sure := next((s for s in reversed(self._recent) if s.explains(path, change)), None):
            return sure
        surveyed = self._repository.surveyed
        if surveyed is None or (change is EditKind.CREATED and "." not in posixpath.basename(path)):
            return None  # the latter is most likely a compiled program
        # A check writes no code, and between turns the user may have been at work.
        may_be_check = surveyed == turn and not language_of(path)
        return _likeliest([s for s in self._others if may_be_check or not s.is_check])

    def _found(self, path: str, change: EditKind, by: Witness, suspect: Suspect) -> File:
        act = suspect.touch.act
        is_output = act is Act.PERHAPS and not language_of(path)
        is_output &= (
            suspect.is_check or change is EditKind.CREATED or "lock" in posixpath.basename(path)
        )
        return self._files.mark(
            path, Revision(suspect.at, change, by, harmless=act is Act.TIDY or is_output)
        )

    def _surveyed(self, listed: set[str], at: Moment, has_folders: bool) -> None:
        repository = self._repository
        repository.surveyed = at.turn
        repository.foreign = {p: c for p, c in repository.foreign.items() if p in listed}
        self._disprove(at)
        for suspect in self._recent:
            suspect.is_cleared = suspect.moves == repository.moves and not has_folders
        self._recent.clear()
        self._others.clear()

    def _disprove(self, at: Moment) -> None:
        """Drops the guesses that a whole list left out, unless a commit may have cleaned them."""
        wrong = {
            mark
            for mark, moves in self._moves.items()
            if moves == self._repository.moves and mark.at.turn == at.turn
        }
        self._moves.clear()
        for file in self._files.under(self._workspace) if wrong else ():
            if "/." not in file.path[len(self._workspace) :]:  # git may ignore it, like `.env`
                file.undo(at, wrong.__contains__)
                file.history = [mark for mark in file.history if mark not in wrong]

    def by_host(self, changed: Sequence[ChangedPath], start: Moment, end: Moment) -> None:
        """dsh saw the turn between these moments change files: these, if any are given."""
        recent = [s for s in self.writers[-_REMEMBERED:] if s.at.turn == end.turn]
        others = [s for s in self._others if s.at.turn == end.turn]
        unknown = Suspect(start, Touch(Act.GENERATE, self._workspace), self._repository.moves)
        if not changed:
            if not recent:
                self._unexplained(unknown, others)
            return
        for each in changed:
            path = resolve(self._workspace, each.path)
            file = self._files.at(path)
            own = [mark for mark in file.marks if mark.at.turn == end.turn]
            self._has_git |= not any(mark.by is Witness.TOOL for mark in own)
            if not own:
                sure = next((s for s in reversed(recent) if s.explains(path, None)), None)
                suspect = sure or _likeliest(others) or unknown
                own = self._found(path, EditKind.MODIFIED, Witness.HOST, suspect).marks[-1:]
            for mark in own:
                self._moves.pop(mark, None)
            own[-1].by = Witness.TOOL if own[-1].by is Witness.TOOL else Witness.HOST
            own[-1].lines, file.tracked = (each.added, each.removed), True
        if self._has_git:  # outside a repository, dsh sees only what its tools wrote
            self._disprove(end)
            for suspect in recent:
                suspect.is_cleared = True

    def _unexplained(self, unknown: Suspect, others: Sequence[Suspect]) -> None:
        """Its moment comes before the turn's own checks, which it so leaves standing."""
        start = unknown.at
        if any(file.history[-1].at.turn == start.turn for file in self._files if file.history):
            if all(suspect.is_check for suspect in others):
                return
            unknown.is_cleared = True  # the known edits may be all that it means
        elif others and others[0].at.checks == start.checks:
            unknown.at = others[0].at
        self.writers.append(unknown)
        self._recent.extend([] if unknown.is_cleared else [unknown])


def _likeliest(suspects: Sequence[Suspect]) -> Suspect | None:
    """The last that is not a check, or else the first check."""
    return next((s for s in reversed(suspects) if not s.is_check), next(iter(suspects), None))
