"""Which commands are checks, and how much of a project each one covers."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from narrator._facts import summaries
from narrator._facts.model import CheckKind
from narrator._facts.paths import is_within, resolve
from narrator._facts.shell import Command

TEST, BUILD, LINT = CheckKind.TEST, CheckKind.BUILD, CheckKind.LINT


@dataclass(frozen=True, slots=True)
class Runner:
    name: str
    kind: CheckKind
    read: summaries.Reader | None = None  # None for a script, which may run anything
    narrowing: str = ""  # options that pick some of the tests
    valued: str = ""  # other options that take the next word as their value
    takes_paths: bool = True  # else bare words are names to pick by
    is_silent: bool = False  # it prints nothing when it passes
    needs_summary: bool = False  # without one, the command was no check at all


class Scope(NamedTuple):
    """What a run looked at. With no filters, that is everything under its paths."""

    paths: frozenset[str]
    filters: frozenset[str]

    def covers(self, other: "Scope") -> bool:
        return self.filters <= other.filters and all(
            any(_contains(mine, theirs) for mine in self.paths)
            for theirs in other.paths - self.paths
        )


_JS_NARROWING = (
    "-t= --testNamePattern= --testPathPattern= --testPathPatterns= --project= --shard= -g= --grep= "
    "--test-name-pattern= -o --onlyChanged --onlyFailures --changed"
)
_JS_VALUED = "-c --config --reporter --reporters --maxWorkers --timeout --require -r --import"
_CARGO_NARROWING = "-p= --package= --test= --bin= --example= --lib --doc --manifest-path= --skip="
_CARGO_VALUED = "--features -F --target -j --jobs --profile --color --test-threads -D -W -A"

_PYTEST = Runner(
    "pytest",
    TEST,
    summaries.pytest,
    "-k= -m= --deselect= --ignore= --ignore-glob= --lf --last-failed --sw --stepwise",
    "-n -p -c -o -W -r --tb --maxfail --timeout --durations --cov --cov-report --rootdir "
    "--junitxml --color --log-level --basetemp --dist --cov-fail-under",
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
    "-count -timeout -tags -p -coverprofile",
)
_GO_BUILD = Runner("go build", BUILD, summaries.go_build, "", "-o -tags -ldflags", is_silent=True)
_CARGO_TEST = Runner(
    "cargo test", TEST, summaries.cargo_test, _CARGO_NARROWING, _CARGO_VALUED, takes_paths=False
)
_MAVEN = Runner(
    "maven", TEST, summaries.maven, "-Dtest= -Dit.test= -pl= -f=", "-P -T -s", takes_paths=False
)
_GRADLE = Runner(
    "gradle", TEST, summaries.gradle, "--tests= -p=", "-x --console", takes_paths=False
)
_TSC = Runner("tsc", BUILD, summaries.tsc, "", "--target --module --outDir --lib", is_silent=True)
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
_SCRIPT_NARROWING = "-w= --workspace= --filter= -F= --prefix= -C= --dir= --cwd= " + _JS_NARROWING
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


def recognise(command: Command, directory: str) -> tuple[Runner, Scope] | None:
    if any(map(_RUNS_NOTHING.fullmatch, command.arguments)):
        return None
    found = _direct((command.program, *command.arguments)) or _by_task(command)
    if found is None:
        return None
    runner, arguments, task = found
    words, filters = _parse(runner, arguments)
    if not runner.takes_paths:
        words, filters = [], filters + words
    paths = [resolve(directory, word.removesuffix("...")) for word in words or ["."]]
    return runner, Scope(frozenset(paths), frozenset(filters + task))


_Found = tuple[Runner, tuple[str, ...], list[str]]  # with its arguments, and tasks that narrow it


def _direct(words: tuple[str, ...]) -> _Found | None:
    if words[0] == "cargo":
        words = tuple(word for word in words if not word.startswith("+") and word != "-q")
    for length in (3, 2, 1):
        if runner := _RUNNERS.get(words[:length]):
            if "--no-run" in words:
                runner = _RUNNERS["cargo", "build"]
            return runner, words[length:], []
    if words[:2] == ("ruff", "format") and ("--check" in words or "--diff" in words):
        return replace(_RUFF, name="ruff format", read=summaries.ruff_format), words[2:], []
    return None


def _by_task(command: Command) -> _Found | None:
    program, arguments = command.program, command.arguments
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
    return Runner(program, {"lint": LINT, "build": BUILD}.get(named[1], TEST)), (), list(arguments)


def _script(program: str, arguments: tuple[str, ...]) -> _Found | None:
    runner = Runner(program, TEST, None, _SCRIPT_NARROWING, "--reporter --maxWorkers --config")
    arguments = tuple(word for word in arguments if word not in ("run", "run-script"))
    words = _parse(runner, arguments)[0]
    if not words:
        return None
    name, position = words[0], arguments.index(words[0])
    if (stem := _stem("test" if name == "t" else name)) not in _SCRIPT_KINDS:
        return _direct(arguments[position:]) if program != "npm" else None  # a package's program
    label = f"{program} {stem}" if stem == "test" else f"{program} run {stem}"
    runner = replace(runner, name=label, kind=_SCRIPT_KINDS[stem])
    rest = arguments[:position] + arguments[position + 1 :]
    return runner, rest, [] if name in (stem, "t") else [name]


def _make(program: str, arguments: tuple[str, ...]) -> _Found | None:
    runner = Runner(program, BUILD, None, "-C= -f=", takes_paths=False)
    options = tuple(word for word in arguments if not word.isdigit() and "=" not in word)
    targets, filters = _parse(runner, options)
    kinds = {**_SCRIPT_KINDS, "check": TEST, "all": BUILD}
    for kind in CheckKind:
        for target in targets or ["all"]:
            if kinds.get(stem := _stem(target)) is kind:
                runner = replace(runner, name=f"{program} {stem}".removesuffix(" all"), kind=kind)
                return runner, (), filters + ([target] if target != stem else [])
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
    tasks = _parse(_GRADLE, arguments)[0]
    names = [task.rpartition(":")[2] for task in tasks]
    builds = any(map(_GRADLE_BUILD.fullmatch, names))
    tests = any(_GRADLE_TEST.fullmatch(n) and not _GRADLE_BUILD.fullmatch(n) for n in names)
    if not builds and not tests:
        return None
    kind = TEST if tests and "-x test" not in " ".join(arguments) else BUILD
    whole = ("clean", "test", "check", "build", "assemble")
    return replace(_GRADLE, kind=kind), tuple(w for w in arguments if w not in whole), []


def _parse(runner: Runner, arguments: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The bare words, and the options that narrow the run."""
    narrowing, valued = runner.narrowing.split(), runner.valued.split()
    words, filters = [], []
    remaining = iter(arguments)
    for word in remaining:
        option, has_value, value = word.partition("=")
        if not word.startswith("-"):
            words.append(word)
        elif f"{option}=" in narrowing:
            filters.append(f"{option}={value if has_value else next(remaining, '')}")
        elif word in narrowing:
            filters.append(word)
        elif word in valued:
            next(remaining, "")
    return words, filters


def _contains(outer: str, inner: str) -> bool:
    # A test is named under its file as a.py::test_b, or under its module as a.B.test_c.
    return is_within(inner, outer) or inner.startswith((f"{outer}::", f"{outer}.", f"{outer}["))
