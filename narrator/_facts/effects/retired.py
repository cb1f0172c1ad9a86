"""Code that the session removed, whose tests have nothing left to test."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from dsh_bridge.session import Edit, EditKind
from narrator._facts.changes import places
from narrator._facts.checks.scopes import language_of
from narrator._facts.model import FileChange
from narrator._facts.seeking import lazy

_DEFINITION = lazy(
    r"""^[\ \t]*(?:(?:export|default|pub(?:\(\w+\))?|async|public|abstract)\ )*
        (?:func(?:\ \([^)\n]*\))?|def|fn|function|class|type|struct|enum|interface|trait)\ (\w+)
      | ^(?:export\ |pub\ )?(?:const|var|let|static)\ (\w+)""",
    re.VERBOSE | re.MULTILINE,
)
_GO_FIELD = lazy(r"(?m)^(?:\t| {2,4})([A-Z]\w*) +[\w*\[]")  # a host's diff may have spaces for tabs
_WORD = lazy(r"\w+")
_COMPOUND = lazy(r"[a-z0-9][A-Z]|[A-Za-z]_[A-Za-z]")
_TEST_AFFIX = lazy(r"\Atest[_-]|(?:[._-](?:test|spec)s?|Tests?)\Z")
_MANIFESTS = ("package.json", "go.mod", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml")


def retired_names(edits: Sequence[Edit]) -> set[str]:
    """Those whose definitions these edits took away, and left no use of."""
    net: Counter[str] = Counter()
    for edit in edits:
        old, new = _defined(edit.old, edit.path), _defined(edit.new, edit.path)
        net.update(new - old)
        if len(old) > len(new):  # or else it may only have renamed them
            net.subtract(old - new)
    gone = set(-net)
    in_use: dict[str, set[str]] = {}  # as far as the edits show each file
    for edit in edits if gone else ():
        names = in_use.setdefault(edit.path, set())
        names -= gone.intersection(_WORD.findall(edit.old))
        names |= gone.intersection(_WORD.findall(edit.new))
    return gone.difference(*in_use.values())


def _defined(code: str, path: str) -> set[str]:
    fields = _GO_FIELD.findall(code) if language_of(path) == "go" else ()
    return {*map("".join, _DEFINITION.findall(code)), *fields}


def is_about(test: str, code: Sequence[str], names: set[str]) -> bool:
    """Any test may use a plain name such as `close`, so that must be in its title too."""
    used = names.intersection(_WORD.findall("\n".join(code)))
    title = re.findall(r"[A-Z]?[a-z]+", test)
    return any(_COMPOUND.search(name) or name.lower() in map(str.lower, title) for name in used)


def without_subject(suites: Iterable[FileChange], files: Sequence[FileChange]) -> set[str]:
    """The files of tests whose namesake, or whole package, was deleted."""
    code = [file for file in files if not places.is_test(file.path)]
    gone = [file.path for file in code if file.change is EditKind.DELETED]
    stems = {_stem(path) for path in gone if language_of(path)}
    stems -= {_stem(file.path) for file in code if file.change is EditKind.CREATED}  # only moved
    packages = tuple(
        f"{folder}/" for folder, name in map(posixpath.split, gone) if name in _MANIFESTS
    )
    return {
        file.path
        for file in suites
        if _TEST_AFFIX.sub("", _stem(file.path)) in stems or file.path.startswith(packages)
    }


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
