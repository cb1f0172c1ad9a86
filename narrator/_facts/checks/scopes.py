"""How much of a project a check looked at, and what kind of file an edit touched."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from narrator._facts.paths import is_within
from narrator._facts.seeking import lazy

_SUFFIXES = {
    "python": "py pyi",
    "js": "js mjs cjs jsx ts mts cts tsx vue svelte",
    "go": "go",
    "rust": "rs",
    "jvm": "java kt scala",
    "dotnet": "cs fs vb",
    "c": "c h cc cpp cxx hpp",
}
_LANGUAGES = {f".{s}": language for language, all_ in _SUFFIXES.items() for s in all_.split()}
_OTHER_SOURCE = lazy(r"(?i)\.(?:json|ya?ml|toml|sh|psm?1|php|rb|pl|lua|mdx?|s?css|html)\Z")
_PROSE = lazy(
    r"(?i)(?!requirements|constraints|CMakeLists).*\.(?:md|mdx|markdown|rst|adoc|txt)"
    r"|README|LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|COPYING"
)
_TEMPORARY = lazy(r"(?i)(?:/private)?/(?:tmp|var/tmp|var/folders)(?:/|\Z)|.*/Temp(?:/|\Z)|\$")
_WORKTREE = lazy(r".*[/.]worktrees/[^/]+")
_BY_NAME = ("-k", "-t", "-g", "-run", "--grep", "--testNamePattern", "--test-name-pattern")
TEST_FOLDERS = ("test", "tests", "__tests__", "spec", "e2e")


class Scope(NamedTuple):
    """With no filters, a run takes in everything under its paths that runs by default."""

    directory: str  # where it was started
    paths: frozenset[str]
    filters: frozenset[str] = frozenset()
    extras: frozenset[str] = frozenset()  # what it ran beyond the default: `--all-features`
    is_everything: bool = False  # as `test:all` and `test:ci` are, with every extra

    def covers(self, other: "Scope") -> bool:
        return (
            all(_selects(mine, other) for mine in self.filters - other.filters)
            and self.has_extras_of(other)
            and all(map(self.contains, other.paths - self.paths))
        )

    def has_extras_of(self, other: "Scope") -> bool:
        return self.is_everything or self.extras >= other.extras

    def contains(self, path: str) -> bool:
        # A test is named under its file as a.py::test_b, or under its module as a.B.test_c.
        return any(
            is_within(path, mine)
            or path.startswith((f"{mine}::", f"{mine}.", f"{mine}["))
            or (
                not mine.endswith("/*")
                and "*" in mine
                and fnmatchcase(path, mine.replace("**/", ""))
            )
            for mine in self.paths
        )

    @property
    def is_whole(self) -> bool:
        """Whether it took in all of its directory, or all of the tests there."""
        folders = (path.partition("/*.")[0].removesuffix("/**") for path in self.paths)
        whole = (self.directory, *(f"{self.directory}/{name}" for name in TEST_FOLDERS))
        return not self.filters and any(folder in whole for folder in folders)


def picked_names(option: str) -> list[str]:
    """For a filter that picks tests by name, the pieces of which a name must have one."""
    name, has_value, value = option.partition("=")
    if has_value and name not in _BY_NAME:
        return []
    pieces = re.split(r"\|| or ", value or name)
    return pieces if all(re.fullmatch(r"\w[\w :]*", p) and "not " not in p for p in pieces) else []


def _selects(option: str, other: Scope) -> bool:
    """Whether this filter lets through all that the other took in."""
    if option.startswith(":"):  # a part of a task's name
        return option[1:] in other.extras or all(option[1:] in path for path in other.paths)
    mine = picked_names(option) if "=" in option else []
    return any(
        theirs and all(any(piece in name for piece in mine) for name in theirs)
        for theirs in map(picked_names, other.filters)
    )


@lru_cache(maxsize=1024)
def language_of(path: str) -> str:
    return _LANGUAGES.get(posixpath.splitext(path)[1].lower(), "")


def is_source(path: str) -> bool:
    """Whether its suffix shows that it is a file of code, data or text, and no folder."""
    return bool(language_of(path) or _OTHER_SOURCE.search(path))


@lru_cache(maxsize=1024)
def is_prose(path: str) -> bool:
    return bool(_PROSE.fullmatch(posixpath.basename(path)))


@lru_cache(maxsize=1024)
def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path))


def worktree_of(path: str) -> str:
    """The worktree that a path is in, if it is in a folder of them."""
    found = _WORKTREE.match(path) if "worktrees/" in path else None
    return found[0] if found else ""
