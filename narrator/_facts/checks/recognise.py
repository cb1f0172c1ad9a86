"""Which programs are checks, going by their names and arguments."""

import posixpath
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from narrator._facts.checks.runners import Runner, by_first_word, runners, sort_arguments
from narrator._facts.checks.scopes import TEST_FOLDERS, Scope, is_source, is_temporary, language_of
from narrator._facts.model import CheckKind
from narrator._facts.seeking import lazy
from narrator._facts.shell import Program, is_cmdlet, is_known, locate

TEST, BUILD, LINT, RUN = CheckKind.TEST, CheckKind.BUILD, CheckKind.LINT, CheckKind.RUN


class Form(Enum):
    TOOL = auto()  # known by name
    TASK = auto()  # its name says what it is for, and its output what it ran
    SCRIPT = auto()  # the project's own, or the agent's
    FORMATTER = auto()  # it checks nothing, but can mend what a check found
    OTHER = auto()  # a check only if it prints a runner's report


class Candidate(NamedTuple):
    form: Form
    kind: CheckKind
    name: str  # for the reader
    job: str  # the same for two runs of the same thing
    scope: Scope
    runner: Runner


# Programs that look at things or move them about. What they print, they did not do.
_UTILITIES = """
    . : ag alias apt apt-get awk base64 basename bat brew cat cd chmod chown choco cmp code column
    command conda cp cut date del df diff dir dirname du echo egrep env export false fd fgrep file
    find findstr gh glab grep gzip head hexdump install journalctl jq kill killall kubectl less ln
    ls lsof man md mkdir mktemp more mv nl od open paste pgrep pip pip3 pkill popd printenv printf
    ps pushd pwd rd read readlink realpath rg rm rmdir robocopy rsync scp sed seq set sha256sum
    shasum sleep sort source ss stat strings systemctl tac tail tar taskkill tasklist tee test tmux
    touch tr trap tree true type uniq unzip wait wc where which winget xcopy xxd yq zip
"""
_NO_CHECKS = frozenset(_UTILITIES.split())
_INTERPRETERS = {"python": "python", "bash": "", "sh": "", "zsh": "", "pwsh": "", "powershell": ""}
_INTERPRETERS |= dict.fromkeys(["node", "tsx", "ts-node", "bun", "deno", "vite-node"], "js")
_INTERPRETERS |= dict.fromkeys(["ruby", "php", "perl", "lua", "rscript", "java", "dotnet"], "")
_INTERPRETER = Runner("", valued="-X -W -r --require --import --loader -ExecutionPolicy -cp")
_SCRIPT = lazy(r"(?i).+\.(?:py|[cm]?[jt]sx?|sh|ps1|bat|rb|php|pl|lua|r|jar|java|dll)")
_STARTERS = ("cargo run", "go run", "dotnet run", "swift run", "flask run", "streamlit run")
_SERVERS = ("uvicorn", "gunicorn", "electron")
_FETCHERS = ("curl", "wget", "http", "invoke-webrequest", "invoke-restmethod")
_LOCAL_ADDRESS = lazy(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])\b")
_INSTALLED = lazy(
    r"(?i)/(?:usr|opt|bin|sbin|snap|Applications|Library)/|\w:/(?:Program Files|Windows)"
    r"|.*/(?:node_modules|site-packages|\.?venv|\.local|\.cargo|go/bin|plugins/cache)/"
    r"|(?:~|/root|(?:\w:)?/(?:home|Users)/[^/]+)/\.[^/]+/skills/"
)
_RUNS_NOTHING = lazy(
    r"-h|--?list|--(?:help|version|init|dry-run|co|collect-only|fixtures|markers|listTests"
    r"|list-tests|showConfig|print-config|show-files|show-settings)"
)
_ONLY_COMPILES = {
    "cargo test": lazy(r" --no-run "),
    "go test": lazy(r" -c | -exec[= ](?:\S*/)?true | -run[= ]\^\$ (?!.*-(?:bench|fuzz))"),
}
_SKIPS_TESTS = lazy(r"-DskipTests|-Dmaven\.test\.skip|-x test\b")

_KINDS = {
    **dict.fromkeys(["test", "tests", "spec", "e2e", "smoke", "selftest", "unittest"], TEST),
    **dict.fromkeys(["runtests", "pytest", "jest", "vitest", "coverage", "regression"], TEST),
    **dict.fromkeys(["build", "compile", "assemble", "bundle", "typecheck", "tsc", "mypy"], BUILD),
    **dict.fromkeys(["lint", "eslint", "clippy", "ruff", "vet", "analyze"], LINT),
    **dict.fromkeys(["start", "dev", "serve", "preview", "demo", "example", "bench"], RUN),
}
_GENERAL = {"check": LINT, "validate": LINT, "verify": TEST, "ci": TEST, "precommit": LINT}
_CHORES = frozenset({"clean", "install", "setup", "update", "gen", "generate", "seed", "prepare"})
_WAYS_TO_RUN = ("run", "once", "ci", "cov", "coverage", "fix", "all", "full")
_FORMATS = ("fmt", "format")
_NAME_PARTS = lazy(r"e2e|[A-Z]?[a-z]+|[A-Z]+")
_PYTHON_IMPORT = lazy(r"(?:^|;) *(?:from|import) +(\w+)", re.MULTILINE)
_COMMON_PACKAGES = frozenset({"yaml", "numpy", "pandas", "requests", "PIL", "openpyxl", "docx"})
_USES_OWN_CODE = lazy(
    r"""(?:require\(|import\(|from |import )\s*['"`](?:\.|/|file:|[A-Z]:)(?![^'"`]*\.json)"""
    r"|sys\.path\.|spec_from_file_location|//(?:localhost|127\.0\.0\.1)"
)
_PARSES_CODE = lazy(r"ast\.parse\(|py_compile|new (?:Function|vm\.Script)\(")

# It loads a file, and says no more than that this worked.
_PARSES_DATA = lazy(
    r"""(?is)\A(?!.*(?:write|dump)).*\b(?:parse|(?:safe_)?loads?)\(.*\b(?:ok|valid)['"`]"""
)


@lru_cache(maxsize=1024)
def recognise(program: Program) -> Candidate | None:
    name, arguments = re.sub(r"\.(?:bat|ps1)\Z", "", program.name), program.arguments
    if program.name in _NO_CHECKS and name != "jq":
        return None
    if name in _FETCHERS:
        return _run(program) if any(map(_LOCAL_ADDRESS.match, arguments)) else None
    if name == "git":  # its hooks may run checks
        return _other(program) if {"commit", "push"} & {*arguments[:5]} else None
    if not name or ((name[0] == "[" or is_cmdlet(name)) and name not in by_first_word()):
        return None
    if any(map(_RUNS_NOTHING.fullmatch, arguments)):
        own = None if name in ("gradlew", "mvnw") else _own(program)
        return own if own and (own.kind is RUN or "--dry-run" in arguments) else None
    if name[0] == "[":  # of a static call's arguments, the first may be a file
        arguments = tuple(filter(is_source, arguments[:1]))
    found = _known(program, name, arguments)
    if name == "jq":
        return None if program.piped_from else found
    return found or _own(program) or _by_name(program) or _other(program)


def _known(program: Program, name: str, arguments: Sequence[str]) -> Candidate | None:
    if name == "node" and (script := next((w for w in arguments if w[:1] != "-"), "")):
        tool = posixpath.basename(script.replace("\\", "/")).partition(".")[0].removesuffix("-cli")
        if "node_modules" in script or tool in ("npm", "pnpm", "yarn"):
            name, arguments = tool, arguments[arguments.index(script) + 1 :]
    if name == "cargo":  # a toolchain or an option may come before the verb
        verb = next((i for i, word in enumerate(arguments) if word[:1] not in "+-"), 0)
        arguments = arguments[verb:]
    for rest, runner in by_first_word().get(name, ()):
        if list(arguments[: len(rest)]) != rest:
            continue
        label, given = " ".join([name, *rest]), arguments[len(rest) :]
        if runner.tasks:
            return _task(program, runner, label, given)
        if runner.id in _ONLY_COMPILES and _ONLY_COMPILES[runner.id].search(f" {' '.join(given)} "):
            runner = runners()[label := runner.id.replace("test", "build")]
        rewrites = runner.formats and "-w" in given
        checks = not runner.needs or ({*runner.needs.split()} & {*given} and not rewrites)
        if checks or runner.formats:
            label = runner.id if runner.id.startswith(name) or "manage" in label else label
            form = Form.TOOL if checks else Form.FORMATTER
            return Candidate(
                form, runner.kind, label, label, _scope(program, runner, given), runner
            )
    return None


def _scope(program: Program, runner: Runner, arguments: Sequence[str]) -> Scope:
    words, filters, extras, moves = sort_arguments(runner, arguments)
    directory = program.directory
    if moves:
        directory = re.sub(r"/(?:tsconfig[\w.]*\.json|Cargo\.toml)\Z", "", program.path(moves[-1]))
    if runner.words == "packages":  # one leaves out those below it, unless `...` follows
        words = [w.removesuffix("...") if "..." in w else f"{w}/*" for w in words or "."]
    elif runner.words != "paths":
        words, filters = [], filters + words * (runner.words == "names")
    filters += [word for word in words if not is_known(word)]
    paths = [locate(directory, word.removesuffix("...")) for word in words if is_known(word)]
    return Scope(directory, frozenset(paths or [directory]), frozenset(filters), frozenset(extras))


def _parts(name: str) -> list[str]:
    return _NAME_PARTS.findall(re.sub(r"(?i)type[-_:]?check|check[-_:]types?", "typecheck", name))


def _kind_of(name: str) -> tuple[CheckKind, str] | None:
    """By the first part of a name that tells, with that part: `test` in `web:test:unit`."""
    parts = [part.lower() for part in _parts(name)]
    if _CHORES.isdisjoint(parts):
        for kinds in (_KINDS, _GENERAL):
            if part := next((part for part in parts if part in kinds), None):
                return kinds[part], part
    return None


def _task(program: Program, runner: Runner, label: str, given: Sequence[str]) -> Candidate | None:
    if given[:1] == ("workspace",):  # yarn's way
        given = ("--workspace", *given[1:])
    elif given[:2] == ("workspaces", "foreach"):
        given = ("-r", *given[2:])
    words = [word for word in sort_arguments(runner, given).words if "=" not in word]
    has_verb = bool(words) and words[0] in runner.verbs.split()
    names = words[has_verb:][:1] if runner.tasks == "first" else words[has_verb:]
    if names and runner.language == "js" and runner.tasks == "first":
        is_builtin = names[0] not in runner.bare.split() if runner.bare else names[0] == "ci"
        if _SCRIPT.fullmatch(names[0]) or (is_builtin and not has_verb):
            return None
        rest = given[given.index(names[0]) + 1 :]
        if not has_verb and (tool := _known(program, names[0], rest)):  # a package's program
            return tool
    goals = [(*found, name) for name in names if (found := _goal(runner, name))]
    if runner.default and not goals and (not names or runner.default == "test"):
        goals = [(CheckKind(runner.default), "", "")]
    if not goals:
        return None
    kind, stem, task = min(goals, key=lambda goal: list(CheckKind).index(goal[0]))
    if kind is TEST and _SKIPS_TESTS.search(" ".join(given)):
        kind = BUILD
    left_out = {*(name for *_, name in goals), *runner.verbs.split(), "clean"}
    rest = [word for word in given if word not in left_out and not re.match(r"\w+=", word)]
    takes = "paths" if runner.tasks == "first" else "names"
    scope = _part_of(_scope(program, replace(runner, words=takes), rest), task, stem)
    form = Form.FORMATTER if task in _FORMATS else Form.TASK
    if runner.reports:
        return Candidate(form, kind, runner.id, runner.id, scope, runner)
    stem = "format" if {*_FORMATS} & {*_parts(task)} else stem
    verb = "run" if runner.language == "js" and stem != "test" else ""
    label = " ".join(filter(None, (label, verb, stem)))
    return Candidate(form, kind, label, stem or kind, scope, runner)


def _part_of(scope: Scope, task: str, stem: str) -> Scope:
    """`test:unit` is taken for a part of `test`, and `test:e2e` for something else."""
    parts = {part.lower() for part in _parts(task)} - {stem, "t", *_FORMATS, *_WAYS_TO_RUN}
    return scope._replace(
        filters=scope.filters | {f":{part}" for part in parts},
        extras=scope.extras | parts - {"unit"},
        is_everything=not parts and bool({"ci", "all", "full"} & {*_parts(task)}),
    )


def _goal(runner: Runner, name: str) -> tuple[CheckKind, str] | None:
    if name in runner.goals:
        return CheckKind(runner.goals[name]), name
    if name in _FORMATS:
        return LINT, name
    return _kind_of("test" if name == "t" else name)


def _own(program: Program) -> Candidate | None:
    """A script or program of the project's, or code that the agent wrote to try it."""
    name, arguments = program.name, list(program.arguments)
    if f"{name} {''.join(arguments[:1])}" in _STARTERS or name in _SERVERS:
        return _run(program)
    word = program.word
    if name in _INTERPRETERS:
        inline = next(
            (i for i, w in enumerate(arguments) if w in ("-c", "-e", "-p", "--eval")), None
        )
        words = sort_arguments(_INTERPRETER, arguments[:inline]).words
        words = words[words[:1] == ["run"] :]
        if not words or "-" in arguments[: arguments.index(words[0])]:
            code = program.stdin if inline is None else "".join(arguments[inline + 1 : inline + 2])
            return _inline(program, code or "")
        word, arguments = words[0], arguments[arguments.index(words[0]) + 1 :]
        if not (
            _SCRIPT.fullmatch(word)
            or re.fullmatch(r"[\w.~:-]*[/\\][\w./\\-]*\w", word)
            or not is_known(word)
        ):
            return None
    elif "python -m" in program.wrappers:
        is_tool = name.partition(".")[0] in sys.stdlib_module_names or name in ("venv", "twine")
        return None if is_tool else _by_name(program) or _script(program, name, arguments)
    elif not (_SCRIPT.fullmatch(name) or "/" in word or "\\" in word):
        return None
    path = program.path(word)
    return None if _INSTALLED.match(path) else _script(program, path, arguments)


def _script(program: Program, path: str, arguments: Sequence[str]) -> Candidate:
    folder, name = posixpath.split(path)
    kind, stem = _kind_of(name.rpartition(".")[0] or name) or (RUN, "")
    is_shell = language_of(name) == "" and bool(re.search(r"\A[^.]+\Z|\.(?:sh|ps1|bat)\Z", name))
    is_plain = name.partition(".")[0] == stem
    if (stem in _GENERAL and not (is_shell and is_plain)) or (
        kind is BUILD and not (is_shell or is_plain)
    ):
        kind = RUN  # such as check_prices.py or build_index.py
    if is_temporary(path) and "." not in name:
        kind = RUN  # the program, built under a name such as /tmp/shop-test
    verb = "".join(arguments[:1])
    if kind is RUN and verb in ("test", "--test", "--selftest", "--self-test", "lint", "build"):
        kind = _KINDS[_parts(verb)[-1]]
    elif kind is RUN and (parent := posixpath.basename(folder)) in (*TEST_FOLDERS, "lint"):
        kind = LINT if parent == "lint" else TEST if not _CHORES & {*_parts(name)} else RUN
    # Its arguments may mean anything, so each narrows the run.
    filters = frozenset(arguments) - {"-v", "--verbose", "-q"}
    is_one = kind is TEST and language_of(name) and not (is_plain or "run" in _parts(name))
    scope = Scope(program.directory, frozenset([path if is_one else program.directory]), filters)
    runner = Runner("", language=language_of(name) if is_one else "")
    return Candidate(Form.SCRIPT, kind, program.name, path, scope, runner)


def _inline(program: Program, code: str) -> Candidate | None:
    paths = [program.path(w) for w in re.findall(r"""['"]([^'"\n]+)['"]""", code) if is_source(w)]
    is_data = paths and _PARSES_DATA.search(code[:400]) and not any(map(language_of, paths))
    if (is_data or _PARSES_CODE.search(code)) and len(code) < 400:
        parser = "py_compile" if program.name == "python" else "node --check"
        runner = runners()["syntax check" if is_data else parser]
        scope = Scope(program.directory, frozenset(paths or [program.directory]))
        return Candidate(Form.TOOL, BUILD, program.name, runner.id, scope, runner)
    modules = {*_PYTHON_IMPORT.findall(code)} if program.name == "python" else set()
    is_probe = modules - sys.stdlib_module_names - _COMMON_PACKAGES or _USES_OWN_CODE.search(code)
    return _run(program) if is_probe else None


def _by_name(program: Program) -> Candidate | None:
    """Such as `actionlint`, `zig build` and `flutter test`."""
    name, verb = program.name, "".join(program.arguments[:1])
    if any(not rest or "lint" in name for rest, _ in by_first_word().get(name, ())):
        return None
    runner, arguments = Runner("", narrowing="--filter= -k= -t="), program.arguments
    if re.search(r"lint(?:er)?(?:-cli2?)?\Z", name) and verb not in ("version", "cache", "help"):
        kind, runner = LINT, replace(runner, silent=True)
    elif verb in ("test", "build", "compile", "typecheck", "lint", "analyze"):
        words = 2 if arguments[:2] == ("build", "test") else 1
        name, kind = " ".join((name, *arguments[:words])), _KINDS[arguments[words - 1]]
        arguments = arguments[words:]
        runner = replace(runner, words="paths" if kind is TEST else "nothing")
    else:
        return None
    return Candidate(Form.TASK, kind, name, name, _scope(program, runner, arguments), runner)


def _run(program: Program) -> Candidate:
    return _other(program)._replace(form=Form.SCRIPT)


def _other(program: Program) -> Candidate:
    scope = Scope(program.directory, frozenset([program.directory]))
    job = "git" if program.name == "git" else " ".join((program.name, *program.arguments[:3]))
    return Candidate(Form.OTHER, RUN, program.name, job, scope, _ANYTHING)


_ANYTHING = Runner("")
