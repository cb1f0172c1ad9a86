"""Following a command's statements, to list its programs and lay out the ways through them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from narrator._facts.shell import bash, cmdlets, powershell
from narrator._facts.shell import syntax as s
from narrator._facts.shell.flow import STATUS, Copy, Finish, FlowStep, Jump, Label
from narrator._facts.shell.program import Program, Redirect, Unknown, is_known, locate
from narrator._facts.shell.values import Codes, ShellState, codes, concatenate
from narrator._facts.shell.wrappers import InnerScript, Launch, bare_name, peel, script_of

# Past these limits a command is not understood, and a loop is followed only once.
_MAX_LENGTH = 1 << 18
_MAX_WORK = 5000  # statements followed
_MAX_DEPTH = 48
_MAX_ROUNDS = 64

_NATIVE, _FIRST_STAGE, _CONDITION = 2, 4, 8  # $LASTEXITCODE, ${PIPESTATUS[0]}, and an `if`'s test
_CODES = {"?": STATUS, "lastexitcode": _NATIVE}
_CODES |= dict.fromkeys(["PIPESTATUS", "PIPESTATUS[0]", "pipestatus[1]"], _FIRST_STAGE)
MOVES = ("cd", "pushd", "popd", "set-location", "push-location", "pop-location")
_NOWHERE = ("/dev/null", "nul", "NUL", "")
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/tty")


@dataclass(frozen=True, slots=True, eq=False)
class CommandPlan:
    programs: tuple[Program, ...]
    steps: list[FlowStep]
    directory: str  # where it leaves the shell
    understood: bool


@lru_cache(maxsize=1024)
def plan(
    command: str, is_powershell: bool, directory: str, workspace: str, stuck: str
) -> CommandPlan:
    """`stuck` has the shell's complaints about directories that it could not enter."""
    planner = _Planner(ShellState(directory, workspace, is_powershell), stuck)
    try:
        planner.follow(_parse(command, is_powershell))
    except (_TooMuch, RecursionError, SyntaxError):
        planner = _Planner(ShellState(directory, workspace, is_powershell), stuck)
        planner.follow(s.Unreadable())
    planner.place(planner.context.exit)
    return CommandPlan(
        tuple(planner.programs), planner.steps, planner.state.directory, planner.understood
    )


def _parse(command: str, is_powershell: bool) -> s.Statement:
    if len(command) > _MAX_LENGTH:
        return s.Unreadable()
    return powershell.parse(command) if is_powershell else bash.parse(command)


class _TooMuch(Exception):
    pass


class _Context(NamedTuple):
    """What the statements around a program mean for it."""

    exit: Label
    leaves: Mapping[str, Label]  # where `break`, `continue` and `return` go
    tested: bool = False  # its failure is asked about, so `set -e` lets it pass
    wrappers: tuple[str, ...] = ()
    remote: bool = False
    background: bool = False
    redirects: tuple[Redirect, ...] = ()
    stdin: str | None = None
    piped_from: Program | None = None
    piped: bool = False
    diverted: bool = False
    diverts_errors: bool = False
    merges_errors: bool = False


class _Planner:
    def __init__(self, state: ShellState, stuck: str) -> None:
        self.state, self._stuck = state, stuck
        self.context = _Context(Label(), {})
        self.programs: list[Program] = []
        self.steps: list[FlowStep] = []
        self.understood = True
        self._flags: dict[object, int] = {}
        self._work = self._depth = 0

    def follow(self, statement: s.Statement) -> None:
        self._work += 1
        self._depth += 1
        if self._work > _MAX_WORK or self._depth > _MAX_DEPTH:
            raise _TooMuch
        _FOLLOWERS[type(statement)](self, statement)
        self._depth -= 1

    def place(self, label: Label) -> None:
        label.position = len(self.steps)

    def _flag(self, key: object) -> int:
        return self._flags.setdefault(key, _CONDITION << len(self._flags) + 1)

    @contextmanager
    def _within(self, **changes: Any) -> Iterator[None]:
        outer, self.context = self.context, self.context._replace(**changes)
        yield
        self.context = outer

    @contextmanager
    def _apart(self, state: ShellState | None = None, **changes: Any) -> Iterator[None]:
        """In a shell of its own, whose variables, directory and `exit` end with it."""
        outer, self.state = self.state, state or self.state.copy()
        with self._within(exit=Label(), leaves={}, **changes):
            yield
            self.place(self.context.exit)
        self.state = outer

    def _stop_on_error(self) -> None:
        if self.state.stops_on_error and not self.context.tested:
            self.steps.append(Jump(self.context.exit, STATUS, raised=True))

    # Statements

    def block(self, block: s.Series) -> None:
        for statement in block.statements:
            self.follow(statement)

    def chain(self, chain: s.Chain) -> None:
        with self._within(tested=True):
            self.follow(chain.first)
        certain = self.state.copy()
        for number, (operator, statement) in enumerate(chain.rest, 1):
            self.steps.append(Jump(after := Label(), STATUS, raised=operator == "&&"))
            before = self.state.copy() if operator == "||" else None
            with self._within(tested=self.context.tested or number < len(chain.rest)):
                self.follow(statement)
            if before:  # a fallback is rarely needed, so the shell is taken to stay where it was
                before.merge(self.state)
                self.state = before
            self.place(after)
        self.state.keep_options(certain)

    def pipeline(self, pipeline: s.Pipeline) -> None:
        outer, in_powershell = self.context, self.state.powershell
        first, worst = self._flag(("first", self._depth)), self._flag(("worst", self._depth))
        source, stdin, start = outer.piped_from, outer.stdin, len(self.programs)
        for number, stage in enumerate(pipeline.stages, 1):
            piped = outer.piped or number < len(pipeline.stages)
            redirects = outer.redirects if number == len(pipeline.stages) else ()
            with self._apart(piped_from=source, stdin=stdin, piped=piped, redirects=redirects):
                self.follow(stage)
            source = self.programs[-1] if self.programs else None
            stdin = self.state.output_of(source) if source else None
            self.steps.append(Copy(worst, worst | STATUS))
            if number == 1:
                self.steps.append(Copy(first, STATUS))
        if in_powershell or self.state.pipefail:
            self.steps.append(Copy(STATUS, worst))
        if in_powershell and any("first" in p.parameters for p in self.programs[start:]):
            # `Select-Object -First` stops the program, whose exit code is then never set.
            self.steps += Jump(whole := Label(), raised=None), Copy(STATUS), Finish(None, _NATIVE)
            self.place(whole)
        self.steps += Copy(_FIRST_STAGE, first), Copy(first | worst)
        self._stop_on_error()

    def subshell(self, subshell: s.Subshell) -> None:
        with self._apart(background=self.context.background or subshell.background):
            self.follow(subshell.body)
        if subshell.background:
            self.steps.append(Copy(STATUS))
        self._stop_on_error()

    def negation(self, negation: s.Not) -> None:
        with self._within(tested=True):
            self.follow(negation.body)
        flag = _CONDITION if self.state.powershell else STATUS
        self.steps.append(Copy(flag, flag, inverted=True))

    def is_zero(self, test: s.IsZero) -> None:
        flag = _CONDITION if self.state.powershell else STATUS
        code = _flag_of(self._value((s.Variable(test.variable, ""),)))
        self.steps.append(Copy(flag, code) if code else Finish(None, flag))
        self._stop_on_error()

    def evaluation(self, evaluation: s.Evaluation) -> None:
        for word in evaluation.words:
            self._value(word)
        self.steps.append(Finish(None, _CONDITION if self.state.powershell else STATUS))

    def choice(self, choice: s.If) -> None:
        with self._within(tested=True):
            self.follow(choice.condition)
        flag = _CONDITION if self.state.powershell else STATUS
        otherwise, end, other = Label(), Label(), self.state.copy()
        self.steps.append(Jump(otherwise, flag, raised=True))
        self.follow(choice.then)
        self.steps.append(Jump(end))
        self.place(otherwise)
        taken, self.state = self.state, other
        if choice.otherwise is s.NOTHING:
            self.steps.append(Copy(flag))
        self.follow(choice.otherwise)
        self.place(end)
        if taken.directory != self.state.directory:
            self.state.directory = Unknown("$PWD")
        self.state.merge(taken)

    def loop(self, loop: s.Loop) -> None:
        values = [value for word in loop.values or () for value in self._values(word)]
        is_listed = 0 < len(values) <= _MAX_ROUNDS and all(map(is_known, values))
        end, before = Label(), self.state.copy()
        if not is_listed:
            values = [Unknown(f"${loop.variable}")]
            self.steps.append(Jump(end, raised=None))
        for value in values:
            self.state.variables[loop.variable] = (value,)
            leaves = {**self.context.leaves, "break": end, "continue": Label()}
            with self._within(leaves=leaves):
                self.follow(loop.body)
            self.place(leaves["continue"])
        self.place(end)
        if not is_listed:
            self.state.merge(before)
        if not is_listed or any("*" in value for value in values):
            # The round that was followed stands for any, so the last may have ended otherwise.
            self.steps += Finish(None, STATUS), Finish(None, _NATIVE)

    def function(self, function: s.Function) -> None:
        self.state.functions[function.name] = function

    def unreadable(self, _: s.Unreadable) -> None:
        self.understood = False
        self._launch(peel([Unknown("?")]))
        self.steps += (
            Finish(None, STATUS),
            Finish(None, _NATIVE),
            Jump(self.context.exit, raised=None),
        )

    def assignment(self, assignment: s.Assignment) -> None:
        start, name = len(self.programs), assignment.name
        if self.state.powershell:
            values = [value for word in assignment.values for value in self._values(word)]
        else:
            values = list(map(self._value, assignment.values))
        if len(values) == 1 and (code := _flag_of(values[0])):
            self.steps.append(Copy(self._flag(name), code))
            values = [codes(f"${name}", [self._flag(name)])]
        self.state.variables[name] = tuple(values)
        if assignment.exported or name in self.state.environment:
            key = name.removeprefix("env:").upper() if self.state.powershell else name
            self.state.environment = {**self.state.environment, key: concatenate(values, " ")}
        if len(self.programs) == start or (assignment.exported and not self.state.powershell):
            self.steps.append(Copy(STATUS))
        else:
            self._stop_on_error()

    def redirected(self, redirected: s.Redirected) -> None:
        changes: dict[str, Any] = {"redirects": self.context.redirects}
        for operator, word in redirected.redirections:
            target = self._value(word)
            if operator == "<<":
                changes["stdin"] = target
            elif operator.endswith("&") and (target.isdigit() or target == "-"):
                changes["merges_errors"] = operator[0] in "2*" or self.context.merges_errors
            elif ">" in operator and target not in _STREAMS:
                changes["diverted" if operator[0] in ">1&" else "diverts_errors"] = True
                if target not in _NOWHERE:
                    path = locate(self.state.directory, target)
                    changes["redirects"] += (Redirect(path, append=">>" in operator),)
        with self._within(**changes):
            self.follow(redirected.body)

    # Words

    def _values(self, word: s.Word | s.Items) -> tuple[str, ...]:
        if isinstance(word, s.Items):
            return tuple(value for item in word.words for value in self._values(item))
        part = word[0]
        if len(word) == 1 and isinstance(part, s.Variable) and part.splits:
            values = self.state.lookup(part)
            if values is not None and all(map(is_known, values)):
                is_split = len(values) == 1 and not self.state.powershell and "@" not in part.source
                return tuple(values[0].split()) if is_split else values
        return (self._value(word),)

    def _value(self, word: s.Word) -> str:
        return concatenate([p if isinstance(p, str) else self._worked_out(p) for p in word])

    def _worked_out(self, part: s.Variable | s.Computed) -> str:
        if isinstance(part, s.Computed):
            return self._computed(part)
        if part.name in _CODES:
            return codes(part.source, [_CODES[part.name]])
        values = self.state.lookup(part)
        if values is not None and (any(values) or not part.default):
            return concatenate(list(values), " ")
        return Unknown(part.source)

    def _computed(self, part: s.Computed) -> str:
        if part.body is None:
            return Unknown(part.source)
        start = len(self.programs)
        is_script = part.source.startswith("{")  # a block that a cmdlet runs, and does not keep
        with self._apart(diverted=not is_script, piped=False, redirects=(), tested=True):
            self.follow(part.body)
        is_simple = isinstance(part.body, s.SimpleCommand | s.Redirected) and self.programs[start:]
        text = self.state.output_of(self.programs[-1]) if is_simple else None
        if text is None:
            return Unknown(part.source)
        return text.rstrip("\n") if is_known(text) else text

    # Commands

    def command(self, command: s.SimpleCommand) -> None:
        groups = list(map(self._values, command.words))
        words = [word for group in groups for word in group]
        key = (words[0].lower() if self.state.powershell else words[0]) if words else ""
        if key in self.state.functions:
            self._call(self.state.functions.pop(key), words[1:])
        elif key in ("exit", "throw", "return", "break", "continue"):
            self._leave(key, words[1:])
        elif self.state.powershell and cmdlets.is_cmdlet(name := cmdlets.ALIASES.get(key, key)):
            self._cmdlet(name, words, cmdlets.bind(name, groups[1:]))
        else:
            launch = peel(words)
            launch.environment.update((k, self._value(word)) for k, word in command.environment)
            absent = Label()
            # What is hidden may be that there is no such program.
            if self._hides_errors() and launch.name[:1] != "[":
                self.steps += Copy(STATUS, inverted=True), Jump(absent, raised=None)
            self._launch(launch)
            self.place(absent)
        self._stop_on_error()

    def _hides_errors(self) -> bool:
        preference = self.state.variables.get("erroractionpreference", ())
        return "".join(preference).lower() in ("silentlycontinue", "ignore")

    def _call(self, function: s.Function, arguments: list[str]) -> None:
        """It is out of `functions` meanwhile, so that a call of itself is not followed."""
        names = function.parameters or [str(number) for number in range(1, 10)]
        given: dict[str, tuple[str, ...]]
        given = {name: (value,) for name, value in zip(names, arguments, strict=False)}
        if self.state.powershell and any(word.startswith("-") for word in arguments):
            given = cmdlets.bind("", [(word,) for word in arguments])
        given["@"] = given["args"] = tuple(arguments)
        hidden = {
            k: self.state.variables.pop(k) for k in (*names, "@") if k in self.state.variables
        }
        self.state.variables |= given
        with self._within(leaves={"return": Label()}):
            self.follow(function.body)
            self.place(self.context.leaves["return"])
        kept = {k: v for k, v in self.state.variables.items() if k not in given}
        self.state.variables, self.state.functions[function.name] = kept | hidden, function
        if self.state.powershell:
            self.steps.append(Copy(STATUS))

    def _leave(self, keyword: str, arguments: list[str]) -> None:
        is_value = self.state.powershell and keyword == "return"
        if keyword == "throw":
            self.steps.append(Copy(STATUS, inverted=True))
        elif not arguments or is_value or keyword in ("break", "continue"):
            self.steps.append(Copy(STATUS, 0 if self.state.powershell else STATUS))
        elif arguments[0].isdigit():
            self.steps.append(Copy(STATUS, inverted=bool(arguments[0].strip("0"))))
        else:
            code = _flag_of(arguments[0])
            self.steps.append(Copy(STATUS, code) if code else Finish(None, STATUS))
        self.steps.append(Jump(self.context.leaves.get(keyword, self.context.exit)))

    def _cmdlet(self, name: str, words: list[str], parameters: dict[str, tuple[str, ...]]) -> None:
        if name == "start-process" and (path := parameters.get("path")):
            given = parameters.get("argumentlist", ())
            arguments = [w for text in given for w in (text.split() if is_known(text) else [text])]
            launch = peel([*path, *arguments])
            elevated = ("runas",) if "runas" in map(str.lower, parameters.get("verb", ())) else ()
            directory = launch.directory or "".join(parameters.get("workingdirectory", ()))
            wrappers = (*self.context.wrappers, name, *elevated)
            with self._apart(wrappers=wrappers, background="wait" not in parameters, diverted=True):
                self._launch(launch._replace(directory=directory), flags=STATUS)
            self.steps.append(Finish(None, STATUS))
            return
        self._launch(Launch(name, words, (), {}, "", False), parameters, STATUS)
        preference = self.state.variables.get("erroractionpreference", ())
        if [word.lower() for word in parameters.get("erroraction", preference)] == ["stop"]:
            self.steps.append(Jump(self.context.exit, STATUS, raised=True))

    def _launch(
        self,
        launch: Launch,
        parameters: Mapping[str, tuple[str, ...]] | None = None,
        flags: int = 0,
    ) -> None:
        state, context = self.state, self.context
        flags = flags or STATUS | (_NATIVE if state.powershell else _FIRST_STAGE)
        if script := script_of(launch.name, launch.words[1:], context.stdin):
            self._script(script, launch, flags)
            return
        program = Program(
            index=len(self.programs),
            name=launch.name,
            word=launch.words[0] if launch.words else "",
            arguments=tuple(launch.words[1:]),
            parameters=parameters or {},
            wrappers=context.wrappers + launch.wrappers,
            environment={**state.environment, **launch.environment},
            directory=self._directory(launch),
            powershell=state.powershell,
            remote=context.remote or launch.remote,
            background=context.background,
            redirects=context.redirects,
            stdin=context.stdin,
            piped_from=context.piped_from,
            piped=context.piped,
            diverted=context.diverted,
            diverts_errors=context.diverts_errors,
            merges_errors=context.merges_errors,
        )
        self.programs.append(program)
        self.steps.append(Finish(program.index, STATUS if launch.name[:1] == "[" else flags))
        if program.name == "set":
            state.set_options(program.arguments)
        elif program.name == "read":
            state.variables |= {name: (Unknown(f"${name}"),) for name in program.arguments}
        elif program.name in MOVES and not is_stuck(program, self._stuck):
            state.move(program)

    def _directory(self, launch: Launch) -> str:
        here = self.state.directory
        return locate(here, launch.directory) if launch.directory else here

    def _script(self, script: InnerScript, launch: Launch, flags: int) -> None:
        environment = {**self.state.environment, **launch.environment}
        state = ShellState(self._directory(launch), self.state.workspace, script.powershell)
        state.environment, state.variables = environment, {k: (v,) for k, v in environment.items()}
        if launch.name in ("eval", "invoke-expression"):
            state = self.state
        else:
            self.steps.append(Copy(STATUS | _NATIVE | _FIRST_STAGE))
        state.set_options(script.options)
        with self._apart(
            state,
            wrappers=(*self.context.wrappers, *launch.wrappers, launch.name),
            remote=self.context.remote or launch.remote,
            stdin=None if script.text is self.context.stdin else self.context.stdin,
            tested=False,
        ):
            self._work += len(script.text) // 256
            self.follow(_parse(script.text, script.powershell))
        self.steps.append(
            Copy(STATUS) if launch.name == "invoke-expression" else Copy(flags, STATUS)
        )


def is_stuck(move: Program, complaints: str) -> bool:
    words = move.parameters.get("path") or move.arguments
    return bool(complaints and words) and bare_name(words[-1].rstrip("/\\")) in complaints.lower()


def _flag_of(word: str) -> int:
    """The flag of a word that is nothing but an exit code."""
    parts = word.parts if isinstance(word, Codes) else ()
    return parts[0] if len(parts) == 1 and isinstance(parts[0], int) else 0


_FOLLOWERS: dict[type, Any] = {
    s.SimpleCommand: _Planner.command,
    s.Assignment: _Planner.assignment,
    s.Redirected: _Planner.redirected,
    s.Pipeline: _Planner.pipeline,
    s.Chain: _Planner.chain,
    s.Series: _Planner.block,
    s.Subshell: _Planner.subshell,
    s.Not: _Planner.negation,
    s.IsZero: _Planner.is_zero,
    s.If: _Planner.choice,
    s.Loop: _Planner.loop,
    s.Function: _Planner.function,
    s.Evaluation: _Planner.evaluation,
    s.Unreadable: _Planner.unreadable,
}
