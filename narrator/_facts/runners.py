"""Which commands are checks, and how much of a project each one covers."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from narrator._facts import summaries
from narrator._facts.model import CheckKind
from narrator._facts.paths import resolve
from narrator._facts.scopes import Scope
from narrator._facts.shell import Program

TEST, BUILD, LINT = CheckKind.TEST, CheckKind.BUILD, CheckKind.LINT


@dataclass(frozen=True, slots=True)
class Runner:
    name: str
    kind: CheckKind
    read: summaries.Reader | None = None  # None for a script, which may run anything
    narrowing: str = ""  # options that pick some of the tests
    valued: str = ""  # other options that take the next word as their value
    widening: str = ""  # options that run more than the default
    moving: str = ""  # options that name the directory to run in
    takes_paths: bool = True  # else bare words are names to pick by
    is_silent: bool = False  # it prints nothing when it passes
    needs_summary: bool = False  # without one, the command was no check at all
    only_repairs: bool = False  # it can clear a failure, but checks nothing


_JS_NARROWING = (
    "-t= --testNamePattern= --testPathPattern= --testPathPatterns= --project= --shard= -g= --grep= "
    "--test-name-pattern= -o --onlyChanged --onlyFailures --changed"
)
_JS_VALUED = "-c --config --reporter --reporters --maxWorkers --timeout --require -r --import"
_CARGO_NARROWING = "-p= --package= --test= --bin= --example= --lib --doc --manifest-path= --skip="
_CARGO_WIDENING = "--features= -F= --all-features --workspace --all --ignored --include-ignored"
_CARGO_VALUED = "--target -j --jobs --profile --color --test-threads -D -W -A"

_PYTEST = Runner(
    "pytest",
    TEST,
    summaries.pytest,
    "-k= -m= --deselect= --ignore= --ignore-glob= --lf --last-failed --sw --stepwise",
    "-n -p -c -o -W -r --tb --maxfail --timeout --durations --cov --cov-report --rootdir "
    "--junitxml --color --log-level --basetemp --dist --cov-fail-under --import-mode --capture "
    "--cov-config --log-cli-level --asyncio-mode --ds --junit-xml --html",
)
_UNITTEST = Runner("unittest", TEST, summaries.unittest, "-k= -p=", "-t")
_JEST = Runner("jest", TEST, summaries.jest, _JS_NARROWING, _JS_VALUED + " -w")
_VITEST = Runner("vitest", TEST, summaries.vitest, _JS_NARROWING, _JS_VALUED)
_MOCHA = Runner("mocha", TEST, summaries.mocha, _JS_NARROWING, _JS_VALUED)
_NODE = Runner("node --test", TEST, summaries.node, _JS_NARROWING, _JS_VALUED)
_GO_TEST = Runner(
    "go test",
    TEST,
    summaries.go_test,
    "-run= -skip= -short",
    "-count -timeout -p -coverprofile",
    "-tags= -race",
)
_GO_BUILD = Runner("go build", BUILD, summaries.go_build, "", "-o -tags -ldflags", is_silent=True)
_CARGO_TEST = Runner(
    "cargo test",
    TEST,
    summaries.cargo_test,
    _CARGO_NARROWING,
    _CARGO_VALUED,
    _CARGO_WIDENING,
    takes_paths=False,
)
_MAVEN = Runner(
    "maven", TEST, summaries.maven, "-Dtest= -Dit.test= -pl= -f=", "-P -T -s", takes_paths=False
)
_GRADLE = Runner(
    "gradle", TEST, summaries.gradle, "--tests= -x=", "--console", moving="-p=", takes_paths=False
)
_TSC = Runner(
    "tsc",
    BUILD,
    summaries.tsc,
    valued="--target --module --outDir --lib",
    moving="-p= --project=",
    is_silent=True,
)
_RUFF = Runner(
    "ruff",
    LINT,
    summaries.ruff,
    "--select= --ignore= --exclude=",
    "--config --output-format --line-length --target-version --extend-select",
)
_MYPY = Runner("mypy", LINT, summaries.mypy, "-p= -m=", "--config-file --python-version")
_ESLINT = Runner(
    "eslint", LINT, summaries.eslint, "", "-c --config --ext --max-warnings -f", is_silent=True
)

# Known by their exit code alone.
_OTHER_TESTERS = "rspec, phpunit, ctest, playwright test, swift test, mix test, flutter test"
_OTHER_LINTERS = "flake8, pylint, pyright, rubocop, shellcheck, golangci-lint run, biome check"

# By the words that start the command. The longest match holds.
_RUNNERS: dict[tuple[str, ...], Runner] = {
    ("pytest",): _PYTEST,
    ("py.test",): _PYTEST,
    ("unittest",): _UNITTEST,
    ("unittest", "discover"): _UNITTEST,
    ("python", "manage.py", "test"): _UNITTEST,
    ("manage.py", "test"): _UNITTEST,
    ("jest",): _JEST,
    ("vitest",): _VITEST,
    ("vitest", "run"): _VITEST,
    ("mocha",): _MOCHA,
    ("node", "--test"): _NODE,
    ("go", "test"): _GO_TEST,
    ("go", "build"): _GO_BUILD,
    ("go", "vet"): replace(_GO_BUILD, name="go vet", kind=LINT),
    ("cargo", "test"): _CARGO_TEST,
    ("cargo", "nextest", "run"): _CARGO_TEST,
    **{
        ("cargo", verb): replace(_CARGO_TEST, name=f"cargo {verb}", kind=kind, read=summaries.cargo)
        for verb, kind in [("build", BUILD), ("check", BUILD), ("clippy", LINT)]
    },
    ("tsc",): _TSC,
    ("vue-tsc",): _TSC,
    ("ruff", "check"): _RUFF,
    ("mypy",): _MYPY,
    ("eslint",): _ESLINT,
    ("tox",): Runner("tox", TEST, None, "-e="),
    ("nox",): Runner("nox", TEST, None, "-s="),
    ("bun", "test"): Runner("bun test", TEST, None, _JS_NARROWING),
    ("deno", "test"): Runner("deno test", TEST, None, "--filter="),
    ("dotnet", "test"): Runner("dotnet test", TEST, None, "--filter=", "-c"),
    ("dotnet", "build"): Runner("dotnet build", BUILD, None, "", "-c -o"),
    **{
        tuple(name.split()): Runner(name, TEST, None, "--filter= --grep= -g= -e= -R=")
        for name in _OTHER_TESTERS.split(", ")
    },
    **{tuple(name.split()): Runner(name, LINT) for name in _OTHER_LINTERS.split(", ")},
}

# What a script of each kind may turn out to have run.
BEHIND_SCRIPTS = {
    TEST: (_PYTEST, _UNITTEST, _JEST, _VITEST, _MOCHA, _NODE, _GO_TEST, _CARGO_TEST),
    BUILD: (_TSC, _MYPY),
    LINT: (_RUFF, _ESLINT, _MYPY, _TSC),
}

_SCRIPT_KINDS = {
    **dict.fromkeys(["test", "tests"], TEST),
    **dict.fromkeys(["build", "compile", "typecheck", "type-check"], BUILD),
    **dict.fromkeys(["lint", "check"], LINT),
}
_SCRIPT = Runner(
    "",
    TEST,
    narrowing="-w= --workspace= --filter= -F= " + _JS_NARROWING,
    valued="--reporter --maxWorkers --config",
    widening="-r --recursive --workspaces -ws",
    moving="--prefix= -C= --dir= --cwd=",
)
# `test:unit` is taken for a part of `test`, but `test:e2e` for something else.
_PARTS_OF_DEFAULT = re.compile(r"\w+[:_-](?:unit|run|once|ci|watch|cov|coverage|fix)")
_RUNS_NOTHING = re.compile(
    r"-h|--?list|--(?:help|version|init|dry-run|co|collect-only|fixtures|markers|listTests"
    r"|showConfig|show-files|show-settings)"
)
_OWN_SCRIPT = re.compile(r"(?:run[-_]?)?(tests?|ci|check|lint|build)s?(?:[-_]all)?\.(?:sh|py)")
_MAVEN_GOALS = {
    **dict.fromkeys(["test", "verify", "package", "install"], TEST),
    **dict.fromkeys(["compile", "test-compile"], BUILD),
}
_GRADLE_TEST = re.compile(r"check|build|test\w*|\w+Test")
_GRADLE_BUILD = re.compile(r"(?:assemble|compile)\w*|jar|classes")
_SKIPS_TESTS = re.compile(r"-D(?:skipTests|maven\.test\.skip)(?:=true)?")


def recognise(command: Program) -> tuple[Runner, Scope] | None:
    if any(map(_RUNS_NOTHING.fullmatch, command.arguments)):
        return None
    found = _direct((command.name, *command.arguments)) or _by_task(command)
    if found is None:
        return None
    runner, arguments, task = found
    words, filters, extras, move = _parse(runner, arguments)
    directory = resolve(command.directory, move)
    if not runner.takes_paths:
        words, filters = [], filters + words
    if runner.name.startswith("go "):  # a package leaves out those below it, unless `...` follows
        words = [
            word.removesuffix("...") if "..." in word else f"{word}/*" for word in words or "."
        ]
    paths = frozenset(resolve(directory, word) for word in words or ".")
    extras += [name for name in task if not _PARTS_OF_DEFAULT.fullmatch(name)]
    return runner, Scope(directory, paths, frozenset(filters + task), frozenset(extras))


_Found = tuple[Runner, tuple[str, ...], list[str]]  # with its arguments, and a task of its own


def _direct(words: tuple[str, ...]) -> _Found | None:
    if words[0] == "cargo":
        words = tuple(word for word in words if not word.startswith("+") and word != "-q")
    for length in (3, 2, 1):
        if runner := _RUNNERS.get(words[:length]):
            if "--no-run" in words:
                runner = _RUNNERS["cargo", "build"]
            return runner, words[length:], []
    if words[:2] == ("ruff", "format"):
        writes = "--check" not in words and "--diff" not in words
        runner = replace(_RUFF, name="ruff format", read=summaries.ruff_format, only_repairs=writes)
        return runner, words[2:], []
    return None


def _by_task(command: Program) -> _Found | None:
    program, arguments = command.name, command.arguments
    if program in ("npm", "pnpm", "yarn", "bun"):
        return _script(program, arguments)
    if program in ("make", "just"):
        return _make(program, arguments)
    if program in ("mvn", "mvnw"):
        return _maven(arguments)
    if program in ("gradle", "gradlew"):
        return _gradle(arguments)
    if program == "python" and arguments and re.search(r"(?:\A|/)test_\w+\.py\Z", arguments[0]):
        return replace(_UNITTEST, needs_summary=True), arguments, []
    return _own_script(program, arguments)


def _own_script(program: str, arguments: tuple[str, ...]) -> _Found | None:
    """Such as `./run_tests.sh`. Its arguments may mean anything, so each narrows the run."""
    if program in ("bash", "sh", "python") and arguments:
        program, arguments = arguments[0].rpartition("/")[2], arguments[1:]
    if not (named := _OWN_SCRIPT.fullmatch(program)):
        return None
    kind = {"lint": LINT, "build": BUILD}.get(named[1], TEST)
    return Runner(program, kind, takes_paths=False), tuple(f"={word}" for word in arguments), []


def _script(program: str, arguments: tuple[str, ...]) -> _Found | None:
    arguments = tuple(word for word in arguments if word not in ("run", "run-script"))
    if arguments[:1] == ("workspace",):  # yarn's way
        arguments = ("--workspace", *arguments[1:])
    words = _parse(_SCRIPT, arguments).words
    if not words:
        return None
    name, position = words[0], arguments.index(words[0])
    if (stem := _stem("test" if name == "t" else name)) not in _SCRIPT_KINDS:
        return _direct(arguments[position:]) if program != "npm" else None  # a package's program
    label = f"{program} {stem}" if stem == "test" else f"{program} run {stem}"
    runner = replace(_SCRIPT, name=label, kind=_SCRIPT_KINDS[stem])
    rest = arguments[:position] + arguments[position + 1 :]
    return runner, rest, [] if name in (stem, "t") else [name]


def _make(program: str, arguments: tuple[str, ...]) -> _Found | None:
    runner = Runner(program, BUILD, None, "-f=", moving="-C= --directory=", takes_paths=False)
    targets = [word for word in _parse(runner, arguments).words if "=" not in word]
    options = tuple(w for w in arguments if w not in targets and ("=" not in w or w[0] == "-"))
    kinds = {**_SCRIPT_KINDS, "check": TEST, "all": BUILD}
    for kind in CheckKind:
        for target in targets or ["all"]:
            if kinds.get(stem := _stem(target)) is kind:
                runner = replace(runner, name=f"{program} {stem}".removesuffix(" all"), kind=kind)
                return runner, options, [target] if target != stem else []
    return None


def _stem(script: str) -> str:
    """`test` for `test:unit`."""
    return script if script in _SCRIPT_KINDS else re.split(r"[:_-]", script)[0]


def _maven(arguments: tuple[str, ...]) -> _Found | None:
    kinds = {_MAVEN_GOALS[word] for word in arguments if word in _MAVEN_GOALS}
    if not kinds:
        return None
    tested = TEST in kinds and not any(map(_SKIPS_TESTS.fullmatch, arguments))
    rest = tuple(word for word in arguments if word not in _MAVEN_GOALS and word != "clean")
    return replace(_MAVEN, kind=TEST if tested else BUILD), rest, []


def _gradle(arguments: tuple[str, ...]) -> _Found | None:
    tasks = _parse(_GRADLE, arguments).words
    names = [task.rpartition(":")[2] for task in tasks]
    builds = any(map(_GRADLE_BUILD.fullmatch, names))
    tests = any(_GRADLE_TEST.fullmatch(n) and not _GRADLE_BUILD.fullmatch(n) for n in names)
    if not builds and not tests:
        return None
    skipped = " ".join(arguments).partition("-x test")
    kind = TEST if tests and not skipped[1] else BUILD
    whole = ("clean", "test", "check", "build", "assemble")
    rest = (skipped[0] + skipped[2]).split()
    return replace(_GRADLE, kind=kind), tuple(word for word in rest if word not in whole), []


class _Parsed(NamedTuple):
    words: list[str]
    filters: list[str]
    extras: list[str]
    directory: str


def _parse(runner: Runner, arguments: tuple[str, ...]) -> _Parsed:
    words: list[str] = []
    filters: list[str] = []
    extras: list[str] = []
    moves: list[str] = []
    sorted_into = {
        **dict.fromkeys(runner.narrowing.split(), filters),
        **dict.fromkeys(runner.widening.split(), extras),
        **dict.fromkeys(runner.moving.split(), moves),
    }
    valued, remaining = runner.valued.split(), iter(arguments)
    for word in remaining:
        option, has_value, value = word.partition("=")
        if not word.startswith("-"):
            words += [] if word.isdigit() else [word]  # a number is some option's value
        elif f"{option}=" in sorted_into:
            value = value if has_value else next(remaining, "")
            sorted_into[f"{option}="].append(f"{option}={value}")
        elif word in sorted_into:
            sorted_into[word].append(word)
        elif word in valued:
            next(remaining, "")
    directory = moves[-1].partition("=")[2].removesuffix("tsconfig.json") if moves else ""
    return _Parsed(words, filters, extras, directory or ".")
