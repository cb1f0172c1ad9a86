"""What bash and PowerShell have in common: the statements that both are read into."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias


class Variable(NamedTuple):
    name: str
    source: str
    splits: bool = False  # it may give several words
    default: Word | None = None


class Computed(NamedTuple):
    """A value that is worked out as the command runs, by `body` if any program takes part."""

    source: str
    body: Statement | None = None


Word: TypeAlias = tuple[str | Variable | Computed, ...]


class Items(NamedTuple):
    """PowerShell's `a,b`: one value to a cmdlet, several to a program."""

    words: tuple[Word, ...]


class Redirection(NamedTuple):
    operator: str  # with its descriptor: `>`, `2>>`, `2>&`, and `<<` for any text given as input
    target: Word


class SimpleCommand(NamedTuple):
    words: tuple[Word | Items, ...]
    environment: tuple[tuple[str, Word], ...] = ()


class Assignment(NamedTuple):
    name: str
    values: tuple[Word, ...]  # more than one for an array
    exported: bool = False


class Redirected(NamedTuple):
    body: Statement
    redirections: tuple[Redirection, ...]


class Pipeline(NamedTuple):
    stages: tuple[Statement, ...]


class Chain(NamedTuple):
    first: Statement
    rest: tuple[tuple[str, Statement], ...]  # each after its && or ||


class Series(NamedTuple):
    statements: tuple[Statement, ...]


class Subshell(NamedTuple):
    body: Statement
    background: bool = False


class Not(NamedTuple):
    body: Statement


class IsZero(NamedTuple):
    """A test of an exit code: `[ $? -eq 0 ]`, `$LASTEXITCODE -eq 0`, or PowerShell's `$?`."""

    variable: str


class If(NamedTuple):
    condition: Statement
    then: Statement
    otherwise: Statement


class Loop(NamedTuple):
    """Without `values`, the body runs any number of times, or not at all."""

    body: Statement
    variable: str = ""
    values: tuple[Word, ...] | None = None


class Function(NamedTuple):
    name: str
    body: Statement
    parameters: tuple[str, ...] = ()


class Evaluation(NamedTuple):
    """Its words are worked out, and it may end either way: arithmetic, or a comparison."""

    words: tuple[Word, ...] = ()


class Unreadable(NamedTuple):
    """Text that did not parse, which may have done anything."""


Statement: TypeAlias = (
    SimpleCommand
    | Assignment
    | Redirected
    | Pipeline
    | Chain
    | Series
    | Subshell
    | Not
    | IsZero
    | If
    | Loop
    | Function
    | Evaluation
    | Unreadable
)

NOTHING = Series(())


def block(statements: list[Statement]) -> Statement:
    return statements[0] if len(statements) == 1 else Series(tuple(statements))


def joined(parts: list[Statement | str]) -> Statement:
    """Statements with `|`, `&&` and `||` between them. A pipe binds tighter."""
    pipes: list[list[Statement]] = [[]]
    operators = []
    for part in parts:
        if not isinstance(part, str):
            pipes[-1].append(part)
        elif part in ("&&", "||"):
            operators.append(part)
            pipes.append([])
    first, *rest = map(_pipeline, pipes)
    return Chain(first, tuple(zip(operators, rest, strict=True))) if rest else first


def _pipeline(stages: list[Statement]) -> Statement:
    if len(stages) < 2:
        return block(stages)
    if isinstance(stages[0], Not):  # `!` is about the whole pipe
        return Not(Pipeline((stages[0].body, *stages[1:])))
    return Pipeline(tuple(stages))
