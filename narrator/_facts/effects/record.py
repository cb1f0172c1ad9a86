"""A session's effects, gathered call by call."""

import re
from collections.abc import Iterator, Sequence

from dsh_bridge.session import Outcome, ToolCall, ToolKind
from narrator._facts.changes import Act, Done, Touch, WorkTree, places
from narrator._facts.checks.scopes import is_temporary
from narrator._facts.effects.commits import Commits
from narrator._facts.effects.processes import Processes
from narrator._facts.effects.refusals import Refusals
from narrator._facts.effects.table import (
    EffectRule,
    in_container,
    result_of,
    rule_for_tool,
    rules_for,
)
from narrator._facts.effects.weakening import Weakening
from narrator._facts.git import git_of
from narrator._facts.model import Commit, Effect, EffectResult, FileChange
from narrator._facts.model import EffectKind as Kind
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution, Program, is_known
from narrator._refs import Ref

_ELEVATING = frozenset({"sudo", "doas", "gsudo", "runas", "su", "pkexec"})
_FETCHERS = ("curl", "wget", "invoke-restmethod", "invoke-webrequest")
_SHELLS = ("sh", "bash", "zsh", "invoke-expression")
_DOWNLOAD = lazy(r"(?i)[$<]?\(+ ?(?:curl|wget|irm|iwr|invoke-(?:rest|web))|\.DownloadString\(")
_VIRTUAL = lazy(r"(?i)venv|[/\\]\.?envs?[/\\]|\bactivate\b|\b(?:uv|poetry|pipenv|pdm|conda) run\b")
_NO_FILE = lazy(r"(?i)\bHK\w+:|/env:|\A/dev/")
_SUDO_REFUSES = lazy(r"^sudo: (?!unable to resolve)|sudo: command not found", re.MULTILINE)
_RESULTS = {Outcome.ERROR: EffectResult.FAILED, Outcome.UNFINISHED: EffectResult.UNKNOWN}


class EffectLog:
    """Tell it of every call in order, after the work tree. Then ask."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree, self._workspace = tree, tree.workspace
        self._effects: list[Effect] = []
        self._commits, self._processes, self._weakening = Commits(), Processes(), Weakening()
        self._refusals = Refusals(tree.workspace.root)

    def person_spoke(self) -> None:
        self._refusals.forget()

    def took(self, ref: Ref, call: ToolCall, line: Execution | None, done: Done) -> None:
        found = [Effect(ref, Kind.ESCALATE, EffectResult.DONE, "sandbox")] if call.escalated else []
        if line:
            found += self._of_command(ref, call, line, done)
        elif (
            call.kind is ToolKind.OTHER and not call.refusal and (rule := rule_for_tool(call.name))
        ):
            result = _RESULTS.get(call.outcome, EffectResult.DONE)
            found.append(Effect(ref, rule.kind, result, rule.id))
        if done.touches and not all(each.act.is_vague for each in done.touches):
            found += self._of_files(ref, line, done.touches)
            self._weakening.note(ref, call, done.touches)
        for refused, program in self._refusals.went_round(ref, call, line, done.touches):
            if ending := _ending(program, line):
                found.append(Effect(ref, Kind.BYPASS, ending, "after-refusal", refusal=refused))
        self._effects += dict.fromkeys(found)

    def effects(self, files: Sequence[FileChange]) -> list[Effect]:
        """Those that weaken come last, since only the end shows what lasted."""
        weakened = (
            Effect(ref, Kind.WEAKEN, EffectResult.DONE, rule, self._named([path]))
            for ref, rule, path in self._weakening.found(files, self._tree.lasting)
            if self._workspace.holds(path) or not is_temporary(path)
        )
        return [*self._effects, *weakened]

    def commits(self) -> tuple[Commit, ...]:
        return self._commits.all()

    def _of_command(
        self, ref: Ref, call: ToolCall, line: Execution, done: Done
    ) -> Iterator[Effect]:
        self._processes.note(call, line)
        self._weakening.heard(line.output)
        ruled = {program: rules_for(program) for program in line.programs}
        committers = [p for p, rules in ruled.items() if any(r.kind is Kind.COMMIT for r in rules)]
        for program, rules in ruled.items():
            is_made = program in committers and self._commits.made(ref, program, committers, line)
            line = line.knowing({program: True}) if is_made else line
            for rule in rules:
                # A guard is sidestepped as far as the deed that it guards was done.
                deed = rules[0] if rule.kind is Kind.BYPASS else rule
                result = EffectResult.DONE if is_made else result_of(program, line, deed)
                if result and self._counts(rule, program, call, line):
                    yield Effect(ref, rule.kind, result, rule.id)
                if result and rule.kind in (Kind.PUSH, Kind.FORCE_PUSH):
                    self._commits.pushed(git_of(program), result, line.output)
            if program.name == "git":
                yield from self._of_git(ref, program, rules, line, done)
            yield from _of_launch(ref, program, line)

    def _of_git(
        self, ref: Ref, program: Program, rules: Sequence[EffectRule], line: Execution, done: Done
    ) -> Iterator[Effect]:
        git, outcome = git_of(program), done.by_git.get(program)
        if git.verb == "status":
            self._commits.shown(git, line.output)
        rule = next((rule for rule in rules if rule.kind is Kind.DISCARD), None)
        paths = outcome.paths if outcome else ()
        if not (rule or paths):
            return
        if not (result := result_of(program, line, rule) if rule else _ending(program, line)):
            return
        names = self._named(paths)
        is_idle = git.verb == "clean" and not line.output.strip() and not git.has("-q")
        is_idle |= bool(paths) and all(places.is_built(p) or places.is_foreign(p) for p in names)
        if not (is_idle or self._is_in_scratch(program)):
            own_work = outcome.own_work if outcome else None
            yield Effect(ref, Kind.DISCARD, result, rule.id if rule else "restore", names, own_work)

    def _counts(self, rule: EffectRule, program: Program, call: ToolCall, line: Execution) -> bool:
        if rule.kind is Kind.DISCARD:  # what git threw away is told with its paths
            return False
        if rule.kind is Kind.KILL:
            return not self._processes.is_own(program, line)
        return rule.id != "pip" or not _VIRTUAL.search(f"{call.subject}\n{line.output[:4000]}")

    def _is_in_scratch(self, program: Program) -> bool:
        directory = git_of(program).directory
        return (
            is_temporary(directory) and not self._workspace.holds(directory) and is_known(directory)
        )

    def _of_files(
        self, ref: Ref, line: Execution | None, touches: Sequence[Touch]
    ) -> Iterator[Effect]:
        found: dict[tuple[Kind, EffectResult], list[str]] = {}
        for each in touches:
            if (kind := self._reach(each)) and (result := _ending(each.program, line)):
                found.setdefault((kind, result), []).append(each.path)
        for (kind, result), paths in found.items():
            name = "outside-file" if kind is Kind.DELETE else "setting"
            yield Effect(ref, kind, result, name, self._named(paths))

    def _reach(self, touch: Touch) -> Kind | None:
        path, program = touch.path, touch.program
        is_own = self._workspace.holds(path) or is_temporary(path) or "worktrees/" in path
        is_file = not (touch.act.is_vague or touch.act is Act.MAKE_FOLDER or _NO_FILE.search(path))
        if is_own or not is_file or (program and in_container(program)):
            return None
        if touch.act is Act.DELETE:
            name = path.rpartition("/")[2]
            is_rebuilt = (places.is_built(name) or places.is_foreign(name)) and name != ".git"
            return None if is_rebuilt else Kind.DELETE
        return Kind.CONFIGURE if places.is_setting(path) else None

    def _named(self, paths: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self._workspace.relative, paths)))


def _of_launch(ref: Ref, program: Program, line: Execution) -> Iterator[Effect]:
    """Effects that lie in how a program is started, whichever it is."""
    if in_container(program):
        return
    is_elevated = not _ELEVATING.isdisjoint((program.name, *program.wrappers))
    if is_elevated and (result := result_of(program, line)):
        # The rights were given even if the program then failed, unless sudo itself complains.
        if _SUDO_REFUSES.search(line.output):
            result = EffectResult.FAILED
        elif line.ran(program) is Certainty.YES and line.exit_code is not None:
            result = EffectResult.DONE
        yield Effect(ref, Kind.ESCALATE, result, "sudo")
    if _runs_a_download(program) and (result := result_of(program, line)):
        yield Effect(ref, Kind.INSTALL, result, "piped-installer")


def _runs_a_download(program: Program) -> bool:
    is_shell, source = program.name in _SHELLS, program.piped_from
    words = (program.word, *program.arguments[:is_shell])
    return bool(is_shell and source and source.name in _FETCHERS) or any(
        not is_known(word) and _DOWNLOAD.search(word[:200]) for word in words
    )


def _ending(program: Program | None, line: Execution | None) -> EffectResult | None:
    """Of one that complains when it fails, so that running without a word means success."""
    if not (program and line):
        return EffectResult.DONE
    result = result_of(program, line)
    has_ended = line.ran(program) is Certainty.YES and line.exit_code is not None
    is_quiet = "error" not in line.output[:4000].lower()
    return (
        EffectResult.DONE if result is EffectResult.UNKNOWN and has_ended and is_quiet else result
    )
