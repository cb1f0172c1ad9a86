"""One program that a command line runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from narrator._facts.paths import resolve
from narrator._facts.seeking import lazy

_DRIVE_IN_UNIX = lazy(r"\A(?:/mnt|/cygdrive)?/([A-Za-z])(?:/|\Z)")
_HOME = lazy(r"(?i)(?:[A-Z]:)?/(?:home|Users)/[^/]+|/root(?=/|\Z)")


class Unknown(str):
    """A word whose value the log does not show. What is missing stays as written: `$TMPDIR/a`.

    The mark is the type, so ask `is_known` before cutting a word up.
    """

    __slots__ = ()


def is_known(word: str) -> bool:
    return not isinstance(word, Unknown)


class Redirect(NamedTuple):
    """Output sent to a file. `/dev/null`, `$null` and the like are left out."""

    target: str  # resolved, like the result of `Program.path`
    append: bool


@dataclass(slots=True, eq=False, kw_only=True)
class Program:
    """Words have their variables and quotes worked out, and their globs left as written.

    Builtins and cmdlets are programs too. So are a bare `> file`, with an empty name; a value that
    PowerShell prints or pipes, as `write-output`; and a static call, as `[io.file]::writealltext`.
    Calls of the same command share their programs, so never change one.
    """

    index: int  # its place in `Execution.programs`
    name: str  # lower case, with no folder, `.exe` or alias: `pytest`, `python`, `remove-item`
    word: str  # the name as it was given: `./scripts/ci.sh`
    arguments: tuple[str, ...]  # after `xargs`, they end with an `Unknown`
    # A cmdlet's, by full name in lower case, positional ones too. A switch has no values, and
    # `-LiteralPath` and `-FilePath` are filed under "path".
    parameters: Mapping[str, tuple[str, ...]]
    wrappers: tuple[str, ...]  # outermost first: "sudo", "uv run", "python -m", "bash", "cmd"
    environment: Mapping[str, str]  # the variables that this call set for it
    directory: str  # resolved, or `Unknown`
    powershell: bool  # else bash started it
    remote: bool  # behind `ssh` or in a container, so its paths are not this machine's
    background: bool
    redirects: tuple[Redirect, ...]
    stdin: str | None  # the text of a heredoc or here-string, or of an `echo` piped into it
    piped_from: "Program | None"
    piped: bool  # its output goes to the next stage of a pipe
    diverted: bool  # its output goes to a file, a variable or nowhere
    diverts_errors: bool  # `2> file`
    merges_errors: bool  # `2>&1`

    def path(self, word: str) -> str:
        """The resolved path that a word names. It is `Unknown` if the word or the directory is."""
        return locate(self.directory, word)


def locate(directory: str, word: str) -> str:
    """A path in the home starts with `~`, unless the directory shows where the home is."""
    if not is_known(word) and word.startswith(("$", "`", "%", "(")):
        return word
    path = word
    if directory[1:2] == ":":
        path = _DRIVE_IN_UNIX.sub(r"\1:/", path.replace("\\", "/"))
    if path == "~" or path.startswith("~/"):
        home = _HOME.match(directory)
        path = resolve("", home[0] + path[1:] if home else path)
    elif path.startswith("/") or path[1:2] == ":":
        path = resolve("", path)
    else:
        path = resolve(directory, path)
        if not is_known(directory):
            return Unknown(path)
    return path if is_known(word) else Unknown(path)
