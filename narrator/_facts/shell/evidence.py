"""What a call's output shows of its programs: the shell's complaints, and what `echo` printed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from narrator._facts.seeking import has_any, lazy
from narrator._facts.shell.planner import MOVES, is_stuck
from narrator._facts.shell.program import Program, is_known
from narrator._facts.shell.values import PRINTERS, Codes, printed
from narrator._facts.shell.wrappers import bare_name

# These are taken to succeed unless they complain.
_RELIABLE = frozenset(
    {*PRINTERS, *MOVES, "", "true", ":", "set", "source", ".", "sleep", "mkdir", "pwd", "date"}
    | {"tail", "head", "tee", "cat", "sort", "uniq", "wc", "cut", "tr", "chcp", "trap"}
    | {"select-object", "select-string", "where-object", "foreach-object", "sort-object"}
    | {"out-string", "out-null", "out-host", "out-file", "tee-object", "measure-object"}
    | {"format-table", "format-list", "start-sleep", "join-path"}
)
# A program that does not exist, by bash, zsh, dash, cmd and PowerShell, in their languages.
_MISSING = lazy(
    r"""command\ not\ found:\ (\S+)
    | ([^\s:]+):\ (?: command\ not\ found | not\ found$ | 未找到命令 | コマンドが見つかりません )
    | ^(?: \S*sh:\ (?:line\ \d+:\ )? | env:\  | timeout:\ failed\ to\ run\ command\  )
      ['‘]?([^\s:'’]+)['’]?:\ (?: No\ such | Permission | Operation\ not | Read-only | 没有 | 权限 )
    | ^(?:zsh|\(eval\)):\d+:\ (?: no\ such | permission | operation\ not | read-only )[^:]*:\ (\S+)
    | ['“"]([^'”"\n]+)['”"]\ ?
      (?: is\ not\s+recognized | 项识别为 | 不会被识别为 | 不是内部或外部命令 | は、 )""",
    re.MULTILINE | re.VERBOSE,
)
_MAY_BE_MISSING = (
    *(
        "not found",
        "o such file",
        "ermission denied",
        "not permitted",
        "ead-only file",
        "recognized",
    ),
    *("未找到命令", "没有那个文件", "权限不够", "识别为", "不是内部", "見つかりません", "認識され"),
)
_STUCK = lazy(r"(?:\b(?:cd|pushd) ?:(?:\d+:)? |(?:Set|Push)-Location ?:).*(?:\n.*\|.*)*")
_COMPLAINT = lazy(
    r"^(?:/\S+/)?(?:([a-z]+): (?:cannot |can't |failed to |.*: (?:No such file|Permission denied"
    r"|Operation not permitted|Read-only file|[Ii]s a directory))|([A-Z]\w+-[A-Z]\w+) ?:(?: |$))",
    re.MULTILINE,
)
_SHORTENED = lazy(r"(?i)truncated|omitted|too large|\[\.\.\.\]")
_Flags = tuple[tuple[int, bool], ...]
_ENDS = 4000  # a shell's complaints are sought this far from either end of the output


class Signs(NamedTuple):
    """Programs are given by their index."""

    failed: bool | None  # the call as a whole, if that is known
    missing: frozenset[int]
    noisy: frozenset[int]
    own_word: tuple[tuple[int, bool], ...]
    echoes: tuple[tuple[int, _Flags | None], ...]


def signs(programs: Sequence[Program], output: str, exit_code: int | None, finished: bool) -> Signs:
    text = _ends(output)
    # PowerShell goes on after a program that does not exist, and `exit $LASTEXITCODE` then gives 0.
    is_certain = exit_code == 0 and len(programs) == 1 and not programs[0].powershell
    # Windows PowerShell takes anything on a redirected stderr for an error.
    noisy = [p.index for p in programs if p.powershell and p.merges_errors]
    is_noisy = noisy and ("NativeCommandError" in output or "RemoteException" in output)
    if exit_code and programs and programs[0].powershell and "ParserError" in text[:1000]:
        missing = {program.index for program in programs}
    else:
        missing = set() if is_certain else _never_started(programs, text)
    return Signs(
        None if exit_code is None else exit_code != 0,
        frozenset(missing),
        frozenset(noisy if is_noisy else ()),
        tuple(_own_word(programs, text).items()),
        tuple(e for e in _echoes(programs, output) if e[1] is not None or finished),
    )


def _ends(output: str) -> str:
    return output if len(output) < 2 * _ENDS else f"{output[:_ENDS]}\n{output[-_ENDS:]}"


def stuck(output: str) -> str:
    """Complaints about directories that could not be entered."""
    text = _ends(output)
    is_likely = "cd:" in text or "pushd:" in text or "-Location" in text or "cd :" in text
    return "\n".join(_STUCK.findall(text)) if is_likely else ""


def _never_started(programs: Sequence[Program], text: str) -> set[int]:
    """Those that do not exist, and those whose output could not be opened."""
    if not has_any(text, _MAY_BE_MISSING):
        return set()
    lines = "\n".join(line for line in text.splitlines() if len(line) < 500)
    names = {bare_name("".join(groups)) for groups in _MISSING.findall(lines)}
    return {
        program.index
        for program in programs
        if program.name in names - {""}
        or (program.name in ("source", ".") and bare_name("".join(program.arguments[:1])) in names)
        or any(wrapper.split()[0] in names for wrapper in program.wrappers)
        or any(bare_name(redirect.target) in names for redirect in program.redirects)
    }


def _own_word(programs: Sequence[Program], text: str) -> dict[int, bool]:
    """Whether they succeeded, for those that complain when they fail."""
    names = [program.name for program in programs]
    is_likely = programs and (programs[0].powershell or any(f"{name}: " in text for name in names))
    complained = {"".join(g).lower() for g in _COMPLAINT.findall(text)} if is_likely else set()
    succeeded = {}
    for program in programs:
        if program.name in MOVES:
            succeeded[program.index] = not is_stuck(program, stuck(text))
        elif program.name == "false":
            succeeded[program.index] = False
        elif program.name in complained:
            if names.count(program.name) == 1:
                succeeded[program.index] = False
        elif program.name in _RELIABLE and (program.name != "cat" or not program.arguments):
            succeeded[program.index] = True
    return succeeded


def _echoes(programs: Sequence[Program], output: str) -> Iterator[tuple[int, _Flags | None]]:
    """Each `echo` that shows in the output, with the flags that it printed; None if it does not."""
    for parts, group in _echoed(programs).items():
        flags = [part for part in parts if isinstance(part, int)]
        shown = _lines_like(parts, output)
        if len(shown) == len(group) or (flags and len(shown) > len(group) == 1):
            for program, line in zip(group, shown[-len(group) :], strict=True):
                raised = (code not in ("0", "True") for code in line.groups())
                yield program.index, tuple(zip(flags, raised, strict=True))
        elif not flags and str(parts[0]) not in output and not _SHORTENED.search(output):
            yield from ((program.index, None) for program in group)


def without_echoes(programs: Sequence[Program], output: str) -> str:
    lines = {line[0] for parts in _echoed(programs) for line in _lines_like(parts, output)}
    return "\n".join(line for line in output.split("\n") if line not in lines)


def _echoed(programs: Sequence[Program]) -> dict[tuple[str | int, ...], list[Program]]:
    """By the text that they print, with flags in place of exit codes."""
    alike: dict[tuple[str | int, ...], list[Program]] = {}
    for program in programs:
        if program.name in PRINTERS and not (program.piped or program.diverted):
            text = printed(program)
            if isinstance(text, Codes):
                alike.setdefault(text.parts, []).append(program)
            elif is_known(text) and text.strip() and "\\" not in text:
                alike.setdefault((text.strip(),), []).append(program)
    return alike


def _lines_like(parts: tuple[str | int, ...], output: str) -> list[re.Match[str]]:
    if not all(part.strip() in output for part in parts if isinstance(part, str)):
        return []
    pieces = (re.escape(p) if isinstance(p, str) else r"(-?\d{1,10}|True|False)" for p in parts)
    return list(re.finditer(rf"(?m)^ *{''.join(pieces)}[ \r]*$", output))
