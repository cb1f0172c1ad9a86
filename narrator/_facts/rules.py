"""Picking out programs by their names and words, for the tables of writers and of effects.

A rule has these keys. All but the first are regular expressions.

    programs  Names, with spaces between. `*` is any program.
    starts    Its first words, after any options: `pr (create|merge)`.
    has       Whole words anywhere among its arguments.
    unless    Likewise, those that rule it out.
    text      Sought in all of its arguments, its input and its variables.

`starts`, `has` and `unless` do not see into an argument with a space in it, such as a message.
They see a cmdlet's parameters by their full names, and all of it in lower case.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Generic, TypeVar

from narrator._facts.git import git_of
from narrator._facts.seeking import lazy
from narrator._facts.shell import Program

_REHEARSAL = lazy(r"(?<!\S)(?:--dry-?run(?!=(?:false|none))\S*|--help|-whatif)(?!\S)")
_LEADING_OPTIONS = r"(?:[-+]\S+ (?:[^-+\s]\S* )??)*?"
_LONGEST_WORD, _MOST_WORDS = 400, 200


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ProgramRule:
    id: str
    programs: str = ""
    starts: str = ""
    has: str = ""
    unless: str = ""
    text: str = ""
    examples: Sequence[str] = ()  # in PowerShell if they start with `PS> `
    counterexamples: Sequence[str] = ()

    def fits_words(self, name: str, line: str) -> bool:
        leading = "" if name == "git" else _LEADING_OPTIONS
        return bool(
            (not self.starts or pattern(rf"{leading}(?:{self.starts})(?!\S)").match(line))
            and (not self.has or _has(self.has, line))
            and not (self.unless and _has(self.unless, line))
        )


_R = TypeVar("_R", bound=ProgramRule)


class RuleTable(Generic[_R]):
    def __init__(self, rules: Iterable[_R]) -> None:
        self.rules = list(rules)
        self._by_name: dict[str, list[_R]] = {}
        self._by_words = lru_cache(maxsize=256)(self._fitting_words)
        for rule in self.rules:
            for name in rule.programs.split():
                self._by_name.setdefault(name, []).append(rule)

    def fitting(self, program: Program) -> Iterator[_R]:
        """In the table's order, with those for any program last."""
        if program.name in self._by_name or "*" in self._by_name:
            for rule in self._by_words(program.name, _line(program)):
                if not rule.text or pattern(rule.text).search(_text(program)):
                    yield rule

    def _fitting_words(self, name: str, line: str) -> list[_R]:
        rules = (*self._by_name.get(name, ()), *self._by_name.get("*", ()))
        found = [rule for rule in rules if rule.fits_words(name, line)]
        return [] if found and _REHEARSAL.search(line) else found


def rows(package: str, name: str) -> Iterator[dict[str, Any]]:
    table = tomllib.loads((files(package) / name).read_text(encoding="utf-8"))
    return ({"id": key, **row} for key, row in table.items())


def is_rehearsal(program: Program) -> bool:
    return bool(_REHEARSAL.search(_line(program)))


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since a session meets few of the rules."""
    return re.compile(source.replace("\n", ""), re.MULTILINE)


def _has(words: str, line: str) -> bool:
    return bool(pattern(rf"(?<!\S)(?:{words})(?!\S)").search(line))


@lru_cache(maxsize=256)
def _line(program: Program) -> str:
    words = program.arguments
    if (git := git_of(program)).verb:
        words = (git.verb, *git.arguments)
    elif named := program.parameters.items():
        words = tuple(word.lower() for name, values in named for word in (f"-{name}", *values))
    if len(words) > _MOST_WORDS:  # the middle of so long a list is paths
        words = words[: _MOST_WORDS // 2] + words[-_MOST_WORDS // 2 :]
    return " ".join(w if len(w) < _LONGEST_WORD and len(w.split()) == 1 else "…" for w in words)


def _text(program: Program) -> str:
    variables = (f"{name}={value}" for name, value in program.environment.items())
    return "\n".join((*variables, " ".join(program.arguments), program.stdin or ""))
