"""A git command's verb, options and other words."""

from functools import lru_cache
from typing import NamedTuple

from narrator._facts.seeking import lazy
from narrator._facts.shell import Program, locate

_VALUED = frozenset({"-m", "--message", "-F", "--file", "-s", "--source", "-e", "--exclude", "-o"})
_SHORT_WITH_MESSAGE = lazy(r"-[a-zA-Z]*m")


class Git(NamedTuple):
    verb: str  # empty for another program
    directory: str
    arguments: tuple[str, ...] = ()  # all that follows the verb
    options: frozenset[str] = frozenset()  # without values; `-fd` also as `-f` and `-d`
    words: tuple[str, ...] = ()  # before any `--`
    paths: tuple[str, ...] = ()  # after it

    def has(self, *options: str) -> bool:
        return not self.options.isdisjoint(options)


def git_of(program: Program) -> Git:
    return _parsed(program) if program.name == "git" else Git("", program.directory)


@lru_cache(maxsize=1024)
def _parsed(program: Program) -> Git:
    directory, remaining = program.directory, iter(program.arguments)
    for word in remaining:
        if word == "-C":
            directory = locate(directory, next(remaining, "."))
        elif word in ("-c", "--git-dir", "--work-tree"):
            next(remaining, "")
        elif not word.startswith("-"):
            return _sorted(Git(word, directory, tuple(remaining)))
    return Git("", directory)


def _sorted(git: Git) -> Git:
    options: set[str] = set()
    words, remaining = [], iter(git.arguments)
    for word in remaining:
        if word == "--":
            break
        if not word.startswith("-"):
            words.append(word)
            continue
        options.add(word.partition("=")[0])
        if word[1:].isalpha():
            options.update(f"-{letter}" for letter in word[1:])
        is_valued = word in _VALUED and (word != "-s" or git.verb == "restore")
        if is_valued or (git.verb == "commit" and _SHORT_WITH_MESSAGE.fullmatch(word)):
            next(remaining, "")
    return git._replace(options=frozenset(options), words=tuple(words), paths=tuple(remaining))
