"""What a shell knows at one point of a command line, and the values of words there."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from narrator._facts.paths import is_within
from narrator._facts.seeking import lazy
from narrator._facts.shell import syntax as s
from narrator._facts.shell.program import Program, Unknown, is_known, locate

_HOMES = ("HOME", "USERPROFILE", "home", "env:home", "env:userprofile")
_CONSTANTS = {"true": "True", "false": "False", "null": ""}  # PowerShell's
_MAX_LENGTH = 1 << 20  # `a=$a$a` doubles a value with each line
_PRINTF_ESCAPE = lazy(r"\\[nt]")
PRINTERS = ("echo", "printf", "write-output", "write-host")


class Codes(Unknown):
    """A word that holds exit codes. `parts` has its text, with their flags in their places."""

    parts: tuple[str | int, ...]


def codes(source: str, parts: Iterable[str | int]) -> Codes:
    word = Codes(source)
    word.parts = tuple(parts)
    return word


def concatenate(pieces: list[str], separator: str = "") -> str:
    if len(pieces) == 1:
        return pieces[0]
    text = separator.join(pieces)
    if len(text) > _MAX_LENGTH:
        return Unknown("$…")
    kinds = set(map(type, pieces))
    if Unknown in kinds:
        return Unknown(text)
    if Codes not in kinds:
        return text
    spread = ((separator, *p.parts) if isinstance(p, Codes) else (separator, p) for p in pieces)
    return codes(text, [part for parts in spread for part in parts][1:])


@dataclass(slots=True)
class ShellState:
    directory: str
    workspace: str
    powershell: bool
    previous: str = ""  # for `cd -`
    stack: tuple[str, ...] = ()  # for `popd`
    variables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)  # replaced, never changed
    functions: dict[str, s.Function] = field(default_factory=dict)
    stops_on_error: bool = False
    pipefail: bool = False

    def copy(self) -> ShellState:
        return ShellState(
            *(self.directory, self.workspace, self.powershell, self.previous, self.stack),
            *(dict(self.variables), self.environment, dict(self.functions)),
            *(self.stops_on_error, self.pipefail),
        )

    def merge(self, other: ShellState) -> None:
        """After a choice between two ways, a variable on which they differ is unknown."""
        self.keep_options(other)
        for name in self.variables.keys() | other.variables.keys():
            mine, theirs = self.variables.get(name), other.variables.get(name)
            if mine != theirs:
                self.variables[name] = (Unknown(f"${name}"),)

    def keep_options(self, other: ShellState) -> None:
        """An option makes an exit code say more, so it holds only if it was set either way."""
        self.stops_on_error &= other.stops_on_error
        self.pipefail &= other.pipefail

    def lookup(self, variable: s.Variable) -> tuple[str, ...] | None:
        if (values := self.variables.get(variable.name)) is not None:
            return values
        if variable.name in _HOMES:
            return ("~",)
        if variable.name in ("PWD", "pwd", "OLDPWD"):
            return (self.previous or self.directory if "OLD" in variable.name else self.directory,)
        if self.powershell and variable.name in _CONSTANTS:
            return (_CONSTANTS[variable.name],)
        return None

    def set_options(self, words: Iterable[str]) -> None:
        turns_on = True
        for word in words:
            if re.fullmatch(r"[-+][a-zA-Z]+", word):
                turns_on = word[0] == "-"
                word = "errexit" if "e" in word else ""
            if word == "errexit":
                self.stops_on_error = turns_on
            elif word == "pipefail":
                self.pipefail = turns_on

    def move(self, program: Program) -> None:
        """Follows `cd` and its kin."""
        words = program.parameters.get("path") or [
            word for word in program.arguments if word == "-" or not word.startswith("-")
        ]
        here = self.directory
        if program.name in ("popd", "pop-location"):
            *rest, self.directory = self.stack or (here,)
            self.stack = tuple(rest)
        elif list(words) == ["-"]:
            self.directory = self.previous or Unknown("$OLDPWD")
        else:
            self.directory = self._located(words[0] if words else "~")
        if program.name in ("pushd", "push-location"):
            self.stack += (here,)
        self.previous = here

    def _located(self, word: str) -> str:
        path = locate(self.directory, word)
        # Where the home is not known, `~/shop` is still the `shop` that the session works in.
        top = "/" + path.removeprefix("~/").partition("/")[0] + "/"
        if path.startswith("~/") and top in f"{self.workspace}/":
            return f"{self.workspace}/".partition(top)[0] + path[1:]
        return path

    def output_of(self, program: Program) -> str | None:
        """What a program prints, where its words alone tell."""
        name, arguments = program.name, program.arguments
        if name in PRINTERS:
            return printed(program)
        if name == "cat" and not arguments:
            return program.stdin
        if name in ("pwd", "get-location"):
            return program.directory
        if (name, *arguments) == ("git", "rev-parse", "--show-toplevel"):
            return self.workspace if is_within(program.directory, self.workspace) else None
        if name == "get-command":
            return next(iter(program.parameters.get("name", ())), None)
        if name in ("join-path", "resolve-path", "get-item") and "path" in program.parameters:
            parts = (program.parameters.get(key, ()) for key in ("path", "childpath", ""))
            return concatenate([word for words in parts for word in words], "/")
        return None


def printed(program: Program) -> str:
    """The text of an `echo` or the like, less its last newline."""
    words = list(program.parameters.get("", program.arguments))
    if program.name == "printf":
        return _formatted(words)
    while program.name == "echo" and words and re.fullmatch("-[neE]+", words[0]):
        del words[0]
    return concatenate(words, "\n" if program.name == "write-output" else " ")


def _formatted(words: list[str]) -> str:
    if not words or not is_known(words[0]):
        return concatenate(words, " ")
    layout = _PRINTF_ESCAPE.sub(lambda m: "\n" if m[0] == r"\n" else "\t", words[0])
    texts, values = re.split("%[sd]", layout), words[1:]
    if len(texts) != len(values) + 1 or any("%" in text or "\\" in text for text in texts):
        return Unknown(" ".join(words))
    texts[-1] = texts[-1].removesuffix("\n")
    return concatenate([p for pair in zip(texts, [*values, ""], strict=True) for p in pair])
