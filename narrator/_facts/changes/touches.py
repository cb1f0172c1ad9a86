"""One thing that a call did to a file, or to files that the log does not name."""

import posixpath
import re
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from narrator._facts.paths import is_within
from narrator._facts.seeking import lazy
from narrator._facts.shell import Program, is_known, locate

_HOMES = {
    "appdata": "~/AppData/Roaming",
    "localappdata": "~/AppData/Local",
    "programdata": "C:/ProgramData",
    "programfiles": "C:/Program Files",
    "userprofile": "~",
    "profile": "~/Documents/PowerShell/profile.ps1",
    "xdg_config_home": "~/.config",
}
_VARIABLE = lazy(r"\$\{?(?:env:)?(\w+)\}?(?=[/\\]|\Z)", re.IGNORECASE)
_UNCERTAIN = lazy(r"[*?$`%({]")
_SCRATCH_VARIABLE = lazy(r"(?i)te?mp(?!lat)|scratch")


class Act(Enum):
    CREATE = auto()
    WRITE = auto()  # whether or not it was there
    EDIT = auto()
    DELETE = auto()
    MOVE = auto()
    COPY = auto()
    MAKE_FOLDER = auto()
    # For the rest, `path` is a folder, and which files in it is not known.
    REWRITE = auto()  # some that were there
    GENERATE = auto()  # new ones too
    TIDY = auto()  # as a formatter does, with no change of meaning
    PERHAPS = auto()  # any program might write something

    @property
    def is_vague(self) -> bool:
        return self in _VAGUE


_VAGUE = (Act.REWRITE, Act.GENERATE, Act.TIDY, Act.PERHAPS)


class Touch(NamedTuple):
    act: Act
    path: str  # resolved; that of a `DELETE` may be a folder, or end in a glob
    program: Program | None = None
    source: str = ""  # of a move or a copy
    names: tuple[str, ...] = ()  # globs that the files of a vague one fit
    edits: tuple[int, ...] = ()  # indexes into the call's `edits`
    guessed: bool = False  # it may have changed nothing, as `sed -i` or `rm -f` may
    by_product: bool = False  # a program's output, which no check depends on

    def covers(self, path: str) -> bool:
        name = posixpath.basename(path)
        fits = not self.names or any(fnmatchcase(name, glob) for glob in self.names)
        return fits and is_within(path, self.path)

    def vaguely(self, act: Act = Act.GENERATE) -> "Touch":
        """For one that may not have happened."""
        if self.act.is_vague:
            return self
        folder, name = posixpath.split(self.path)
        return Touch(act, folder or ".", self.program, names=(name,))


def touch(act: Act, directory: str, word: str, program: Program | None = None) -> Touch:
    """Of the file that a word names; a vague one if it is a glob or holds an unknown value."""
    if not is_known(word) and (found := _VARIABLE.match(word)) and found[1].lower() in _HOMES:
        rest = word[found.end() :].replace("\\", "/")
        word = word if "$" in rest else _HOMES[found[1].lower()] + rest
    path = locate(directory, word)
    is_glob = "*" in path or "?" in path
    if is_known(path) and (not is_glob or act is Act.DELETE):
        return Touch(act, path, program)
    if not is_known(directory) or (not is_known(word) and _SCRATCH_VARIABLE.search(word)):
        return Touch(Act.PERHAPS, "$", program)
    folder = posixpath.dirname(_UNCERTAIN.split(path)[0]) or directory
    suffix = posixpath.splitext(path)[1]
    names = (f"*{suffix}",) if suffix[1:].isalnum() and suffix.islower() else ()
    vague = Act.REWRITE if act in (Act.EDIT, Act.DELETE) else Act.GENERATE
    return Touch(Act.PERHAPS if act is Act.MAKE_FOLDER else vague, folder, program, names=names)
