"""The tools and task runners of `runners.toml`, and how each takes its arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from narrator._facts.checks.reports import reports, table
from narrator._facts.model import CheckKind
from narrator._facts.shell import Unknown, is_known


@dataclass(frozen=True, slots=True, eq=False)
class Runner:
    """The fields are described in `runners.toml`."""

    id: str
    kind: CheckKind = CheckKind.TEST
    commands: Sequence[str] = ()
    reports: Sequence[str] = ()
    language: str = ""
    needs: str = ""
    narrowing: str = ""
    widening: str = ""
    moving: str = ""
    valued: str = ""
    probing: str = ""
    words: str = "paths"
    formats: bool = False
    silent: bool = False
    compiles: bool = False
    tasks: str = ""
    verbs: str = ""
    bare: str = ""
    default: str = ""
    goals: Mapping[str, str] = field(default_factory=dict)
    announces: bool = False
    examples: Sequence[str] = ()


@cache
def runners() -> dict[str, Runner]:
    rows: dict[str, dict[str, Any]] = {}
    for key, row in table("runners.toml").items():
        rows[key] = {**rows.get(row.pop("like", ""), {}), "commands": [key], **row}
    for row in rows.values():
        row["kind"] = CheckKind(row.get("kind", "test"))
        if "reports" in row:
            row.setdefault("language", reports()[row["reports"][0]].language)
    return {key: Runner(key, **row) for key, row in rows.items()}


@cache
def by_first_word() -> dict[str, list[tuple[list[str], Runner]]]:
    """Each with the words that must follow, the longest first."""
    found: dict[str, list[tuple[list[str], Runner]]] = {}
    starts = [(command.split(), r) for r in runners().values() for command in r.commands]
    for (first, *rest), runner in sorted(starts, key=lambda start: -len(start[0])):
        found.setdefault(first, []).append((rest, runner))
    return found


class SortedArguments(NamedTuple):
    words: list[str]
    filters: list[str]
    extras: list[str]
    moves: list[str]


def sort_arguments(runner: Runner, arguments: Sequence[str]) -> SortedArguments:
    found = SortedArguments([], [], [], [])
    sorted_into = {
        **dict.fromkeys(runner.narrowing.split(), found.filters),
        **dict.fromkeys(runner.widening.split(), found.extras),
        **dict.fromkeys(runner.moving.split(), found.moves),
    }
    valued, remaining = runner.valued.split(), iter(arguments)
    for word in remaining:
        option, has_value, value = word.partition("=")
        if not word.startswith("-"):
            found.words.extend([] if word.isdigit() else [word])  # a number is some option's value
        elif (into := sorted_into.get(f"{option}=")) is not None:
            value = (
                (value if is_known(word) else Unknown(value)) if has_value else next(remaining, "")
            )
            into.append(f"{option}={value}" if into is found.filters else value)
        elif word in sorted_into:
            sorted_into[word].append(word)
        elif word in valued:
            next(remaining, "")
    return found
