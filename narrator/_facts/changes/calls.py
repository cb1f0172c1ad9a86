"""The touches that an editing tool or one program makes."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from dsh_bridge.session import EditKind, Outcome, ToolCall, ToolKind, read_arguments
from narrator._facts.changes import places
from narrator._facts.changes.scripts import by_script, commands_in
from narrator._facts.changes.touches import Act, Touch, touch
from narrator._facts.changes.utilities import by_utility, redirected
from narrator._facts.checks.recognise import recognise
from narrator._facts.checks.scopes import language_of
from narrator._facts.git import git_of
from narrator._facts.paths import resolve
from narrator._facts.rules import ProgramRule, RuleTable, is_rehearsal, pattern, rows
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution, Program, is_known

_ACTS = {EditKind.CREATED: Act.CREATE, EditKind.DELETED: Act.DELETE, EditKind.MOVED: Act.MOVE}
_LANGUAGES = {"python": "python"} | dict.fromkeys(["node", "bun", "deno", "tsx", "ts-node"], "js")
_STARTERS = (*_LANGUAGES, "bash", "sh", "zsh", "pwsh", "powershell")
_SHELL_FILES = (".sh", ".ps1")
_INLINE = ("-c", "-e", "-p", "--eval", "eval")
_PATCHED = lazy(r"^--- (?:a/)?([^\t\r\n]+).*\n\+\+\+ (?:b/)?([^\t\r\n]+)", re.MULTILINE)
_WRITING_NAME = lazy(
    r"(?i)(?:\A|[_.-])(?:(?:re|code)?gen(?:erate)?|patch|fix|bump|rename|codemod)(?:[_.-]|\Z)"
)
_EDITING_NAME = lazy(r"(?i)\A[_.]|edit|apply|update|replace|migrate|patch|fix|rename|refactor")
_HAS_COMMANDS = lazy(r"argv|argparse|import (?:click|typer)|\.listen\(|\.route\(")
_QUERIES = ("env", "list", "ls", "version", "--version", "--help", "doc", "show", "info", "view")
_REPLACES = lazy(r"\.replace(?:All)?\(|\bre\.subn?\(")
_COMPLAINT = lazy(
    r"(?i)no such file|cannot |can't |denied|not permitted|read-only|does not exist|did not match"
    r"|in use|找不到|拒绝|没有那个"
)
_CMDLET_ERROR = lazy(r"(?m)^[A-Z]\w+-[A-Z]\w+ ?: ")
_ENDS = 2000  # of the output, where complaints are sought


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Writer(ProgramRule):
    """The fields are described in `writers.toml`."""

    act: str
    files: str = ""
    locks: str = ""
    shows: str = ""


@cache
def writers() -> RuleTable[Writer]:
    return RuleTable(Writer(**row) for row in rows(__package__, "writers.toml"))


def by_tool(call: ToolCall, directory: str) -> list[Touch]:
    """Its edits, file by file, or what a code-mode script writes without a tool."""
    if call.kind is ToolKind.CODE:
        return by_script(_code_of(call), "js", directory, None)
    indexes: dict[str, list[int]] = {}
    for index, edit in enumerate(call.edits):
        indexes.setdefault(resolve(directory, edit.path), []).append(index)
    touches = []
    for path, edits in indexes.items():
        first = call.edits[edits[0]]
        source = first.moved_from and resolve(directory, first.moved_from)
        touches.append(Touch(_ACTS.get(first.change, Act.EDIT), path, None, source, (), (*edits,)))
    return touches


def as_command(call: ToolCall) -> ToolCall | None:
    """What a code-mode script ran without a tool. It has no exit code, so only its output tells."""
    if call.kind is not ToolKind.CODE or call.refusal:
        return None
    command = "\n".join(commands_in(_code_of(call)))
    # A command that fails throws, which fails the script.
    has_run = call.outcome is not Outcome.ERROR or "Command failed" in call.output
    return replace(call, subject=command, outcome=Outcome.OK) if command and has_run else None


def _code_of(call: ToolCall) -> str:
    given = read_arguments(call.arguments)[1]
    return str(given.get("code") or given.get("input") or call.arguments)


def by_program(
    program: Program, line: Execution, workspace: str, scripts: Mapping[str, str]
) -> list[Touch]:
    """What it would do, had it run well. `scripts` has the text of files that the session wrote."""
    touches = list(redirected(program))
    if (own := by_utility(program)) is not None:
        return touches + [each for each in own if not is_rehearsal(program)]
    if writer := next(writers().fitting(program), None):
        return touches + list(_by_writer(writer, program, line, workspace))
    if program.name == "git" or not (program.name == "?" or recognise(program)):
        return touches
    if "".join(program.arguments[:1]) in _QUERIES:
        return touches
    return [*touches, Touch(Act.PERHAPS, workspace, program), *_by_code(program, scripts)]


def as_it_went(touches: list[Touch], program: Program, line: Execution) -> list[Touch]:
    """Less what failed. What may have failed becomes vague: unlisted, it still outdates checks."""
    if all(each.act is Act.PERHAPS for each in touches):
        return touches
    if line.ran(program) is Certainty.NO:
        return []
    ends = f"{line.output[:_ENDS]}\n{line.output[-_ENDS:]}"
    has_erred = program.powershell and _CMDLET_ERROR.search(ends)  # which need not fail the call
    if line.succeeded(program) is Certainty.YES and line.exit_code == 0 and not has_erred:
        return touches
    complaints = "\n".join(filter(_COMPLAINT.search, ends.split("\n")))
    targets = {target for target, _ in program.redirects}
    is_utility, has_failed = (
        by_utility(program) is not None,
        line.succeeded(program) is Certainty.NO,
    )
    is_doubtful = (has_failed and not is_utility) or _may_be_skipped(program, line)
    kept = []
    for each in touches:
        names = (posixpath.basename(path) for path in (each.path, each.source) if path)
        if not each.act.is_vague and any(name in complaints for name in names):
            continue
        if each.path in targets:
            kept.append(each)
        elif not (has_failed and is_utility and (len(touches) == 1 or not complaints)):
            kept.append(each.vaguely() if is_doubtful else each)
    return kept


def _may_be_skipped(program: Program, line: Execution) -> bool:
    """It follows, in a call that failed, something more likely to fail than a utility."""
    if not line.exit_code or line.ran(program) is Certainty.YES:
        return False
    return any(
        recognise(earlier) and line.succeeded(earlier) is not Certainty.YES and not earlier.stdin
        for earlier in line.programs[max(program.index - 16, 0) : program.index]
        if by_utility(earlier) is None
    )


def _by_writer(writer: Writer, program: Program, line: Execution, top: str) -> Iterator[Touch]:
    act, directory = Act[writer.act.upper()], git_of(program).directory
    if act is Act.EDIT:
        for name in writer.files.split() + writer.locks.split() * (directory == top):
            yield touch(act, directory, name, program)._replace(guessed=True)
        return
    named = [
        touch(Act.DELETE, directory, old, program)
        if new == "/dev/null"
        else touch(Act.CREATE if old == "/dev/null" else Act.EDIT, directory, new, program)
        for old, new in _PATCHED.findall(program.stdin or "")
    ]
    shown = pattern(writer.shows).findall(line.output) if writer.shows and not named else ()
    named += [touch(Act.EDIT, directory, name, program) for name in shown]
    yield from (each._replace(by_product=act is Act.TIDY) for each in named)
    files = [word for word in program.arguments if language_of(word) and is_known(word)]
    if act is Act.TIDY and files and not named:
        yield from (touch(Act.EDIT, directory, word, program).vaguely(act) for word in files)
    elif not named:
        yield Touch(act, directory, program, names=tuple(writer.files.split()))


def _by_code(program: Program, scripts: Mapping[str, str]) -> list[Touch]:
    """Of a script that it is given: inline, on its input, or in a file."""
    language, words = _LANGUAGES.get(program.name, ""), program.arguments
    inline = next((b for a, b in pairwise(words) if a in _INLINE), None)
    script = next((word for word in words if language_of(word) or word.endswith(_SHELL_FILES)), "")
    if language and (code := inline or (program.stdin if "-" in words or not script else "")):
        return by_script(code, language, program.directory, program)
    path = program.path(script if script and program.name in _STARTERS else program.word)
    name = posixpath.basename(path)
    if places.is_test(name):
        return []
    if (code := scripts.get(path)) and language_of(path) in ("python", "js"):
        # Unlike an inline one, it may be the program under work, whose output is no edit.
        touches = by_script(code, language_of(path), program.directory, program, path)
        if _REPLACES.search(code) and (places.is_scratch(path) or _EDITING_NAME.search(name)):
            return touches
        return [
            each._replace(
                by_product=each.act is not Act.EDIT and not language_of(each.path), guessed=True
            )
            for each in touches
            if not (each.act.is_vague or _HAS_COMMANDS.search(code))
        ]
    is_own = "/" in program.word or "\\" in program.word or program.name in _STARTERS
    return [Touch(Act.GENERATE, program.directory, program)] * bool(
        is_own and _WRITING_NAME.search(name)
    )
