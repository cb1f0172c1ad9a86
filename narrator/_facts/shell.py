"""Enough of a shell's grammar to tell which programs a command line runs, and how they are joined.

The lines are a model's, in bash or PowerShell, and often not valid in either. So this never
fails, which `shlex` does, and it keeps the newlines and here-documents that `shlex` loses.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WORD = r"""(?:[^\s"'\\;&|<>()$]++|\\.|"(?:[^"\\]++|\\.)*+"?|'[^']*+'?|\$\([^()]*+\)|\$)++"""
_TOKEN = re.compile(
    rf"""
      \\\n | \#[^\n]*                                      # a continued line, a comment
    | <<-?[ \t]*+["'\\]?(?P<heredoc>\w+)["']?
    | \d?[<>]&[\d-] | (?:[\d&*]?>>?|<<<|<)[ \t]*+{_WORD}   # redirections
    | (?P<join> && | \|\| | \|&? | [;&\n] )
    | (?P<bracket> [()] )
    | (?P<word> {_WORD} )
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r""""((?:[^"\\]++|\\.)*+)"|'([^']*+)'|\\([ "'])""", re.DOTALL)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*|py")
_SUFFIX = re.compile(r"\.(?:exe|cmd|bat|ps1|[cm]?js)\Z")
_SHELLS = ("bash", "sh", "zsh")
_MAX_WRAPPERS = 8
_CONTAINER_OPTIONS = ("-e", "--env", "-w", "--workdir", "-u", "--user", "-v", "--entrypoint")

# Words that only run what follows them, with those of their options that take a value.
_WRAPPERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["{", "if", "do", "then", "else", "time", "exec", "nohup", "stdbuf"], ()),
    **dict.fromkeys(["xvfb-run", "cross-env", "bunx", "pnpx", "corepack", "bundle exec"], ()),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "hatch run", "pipx run"], ()),
    **dict.fromkeys(["pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "npm exec"], ()),
    "env": ("-u",),
    "nice": ("-n",),
    "sudo": ("-u", "-g"),
    "timeout": ("-k", "-s"),
    "npx": ("-p", "--package"),
    "uvx": ("--with", "--from", "--python", "-p"),
    "uv run": ("--with", "--python", "-p", "--extra", "--group", "--project", "--directory"),
    "conda run": ("-n", "-p"),
    "coverage run": ("--source", "--rcfile"),
    "docker compose": ("-f", "--file", "-p", "--profile"),
    "docker-compose": ("-f", "--file", "-p", "--profile"),
    "docker exec": _CONTAINER_OPTIONS,
}
_TAKE_A_WORD = ("timeout", "docker exec")  # a duration, or a container's name


class Command(NamedTuple):
    program: str  # its bare name, as in `pytest` for `uv run python -m pytest`
    arguments: tuple[str, ...]
    then: str  # what joins it to the next: one of && || | ; &, or empty for the last
    subshell: int  # the same for all within one pair of brackets; 0 outside any
    directory: str = ""  # one that a launcher moves it to


def split_commands(line: str, depth: int = 0) -> list[Command]:
    commands: list[Command] = []
    for words, then, subshell in _simple_commands(line):
        program, arguments = _unwrap(words)
        launcher = words[: len(words) - len(arguments)]
        script = arguments[1] if len(arguments) > 1 and arguments[0].endswith("c") else ""
        inner = split_commands(script, depth + 1) if program in _SHELLS and depth < 2 else []
        if inner:
            commands += [*inner[:-1], inner[-1]._replace(then=then)]
        else:
            commands.append(Command(program, arguments, then, subshell, _directory(launcher)))
    if commands and commands[-1].then == ";":
        commands[-1] = commands[-1]._replace(then="")
    return commands


def _simple_commands(line: str) -> Iterator[tuple[list[str], str, int]]:
    words: list[str] = []
    heredocs: list[str] = []
    brackets: list[int] = []  # where each open one ends, which serves to name its subshell
    position = subshell = 0
    while token := _TOKEN.search(line, position):
        position = token.end()
        if token["word"]:
            if not words:
                subshell = brackets[0] if brackets else 0
            words.append(_QUOTED.sub(lambda m: m[1] or m[2] or m[3] or "", token["word"]))
        elif token["heredoc"]:
            heredocs.append(token["heredoc"])
        elif token["bracket"]:
            _nest(brackets, token)
        elif join := token["join"]:
            if join == "\n":
                position = _after_heredocs(line, position, heredocs)
                heredocs = []
            if words:
                yield words, {"\n": ";", "|&": "|"}.get(join, join), subshell
            words = []
    if words:
        yield words, "", subshell


def _nest(brackets: list[int], token: re.Match[str]) -> None:
    if token[0] == "(":
        brackets.append(token.end())
    elif brackets:
        brackets.pop()


def _after_heredocs(line: str, position: int, delimiters: list[str]) -> int:
    for delimiter in delimiters:
        text = None
        while text != delimiter:
            end = line.find("\n", position)
            if end < 0:
                return len(line)
            text, position = line[position:end].strip(), end + 1
    return position


def _unwrap(words: list[str]) -> tuple[str, tuple[str, ...]]:
    for _ in range(_MAX_WRAPPERS):
        start = next((i for i, word in enumerate(words) if not _ASSIGNMENT.match(word)), None)
        if start is None:
            return "", ()
        program, rest = _program(words[start]), words[start + 1 :]
        if _PYTHON.fullmatch(program) and "-m" in rest[:4]:
            words = rest[rest.index("-m") + 1 :]
        elif rest and (pair := f"{program} {rest[0]}") in _WRAPPERS:
            words = _wrapped(pair, rest[1:])
        elif program in _WRAPPERS:
            words = _wrapped(program, rest)
        else:
            return "python" if _PYTHON.fullmatch(program) else program, tuple(rest)
    return "", ()


def _wrapped(wrapper: str, words: list[str]) -> list[str]:
    words = _after_options(words, _WRAPPERS[wrapper])
    if wrapper.endswith("compose"):
        return _wrapped("docker exec", words[1:]) if words[:1] in (["exec"], ["run"]) else []
    return words[wrapper in _TAKE_A_WORD :]


def _directory(launcher: list[str]) -> str:
    words = [part for word in launcher for part in word.split("=", 1)]
    return words[words.index("--directory") + 1] if "--directory" in words[:-1] else ""


def _program(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return _SUFFIX.sub("", name.partition("@")[0])


def _after_options(words: list[str], valued: tuple[str, ...]) -> list[str]:
    index = 0
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in valued else 1
    return words[index:]
