"""How much of a program's output reaches the log, past `| tail`, `| grep` and the like."""

import re

from narrator._facts.seeking import lazy
from narrator._facts.shell import Execution, Program, is_known

_KEEP_THE_END = (
    *("tail", "tee", "cat", "tee-object", "out-string", "out-host", "foreach-object"),
    *("select-object", "write-output", "write-host", "echo", "sed", "cut", "tr"),
    *("get-content", "type"),
)
_SEARCHES = ("grep", "egrep", "rg", "findstr", "select-string", "where-object")
_VIEWERS = ("cat", "tail", "head", "sed", "get-content", "type", *_SEARCHES)
_INVERTS = lazy(r"(?i)-[a-z]?v[a-z]?")
_SEEKS_FAILURE = lazy(r"(?i)fail|error|result|passed|失败")
_NEGATED = lazy(r"(?i)-not(?:match|like)\b")
_PICKS = lazy(r"(?i)\bif\b|\)\[|-(?:not)?(?:match|like)\b")  # some lines of a value or a pipe
_NARROW = lazy(r"(?i)\w\.\*error|error(?: TS)?\.\*\w")  # only some errors: `cart.ts.*error`
_QUIET = ("cd", "set-location", "pushd", "popd", "set", "export", "source", "echo", "write-host")
_BANNER = lazy(r"(?m)^(?:\[[\w:.-]+\] )?[>$] .*|^(?:Done|Finished) in .*|^npm (?:warn|notice).*")


def _later_stages(execution: Execution, program: Program) -> list[Program]:
    stages = [program]
    for other in execution.programs[program.index + 1 :]:
        if other.piped_from is stages[-1] or _prints_what_was_kept(other, program, stages[-1]):
            stages.append(other)
        elif other.powershell and stages[1:] and other.piped_from is stages[-2]:
            stages[-1] = other  # what came before it was its script block
    return stages[1:]


def _prints_what_was_kept(other: Program, program: Program, last: Program) -> bool:
    """As in `$o = npm test; $o`, where the value is known by the text that gave it."""
    is_kept = last.diverted and other.name in ("echo", "write-output", "write-host")
    values = (word for word in other.arguments if not is_known(word) and program.word in word)
    return is_kept and any(not _PICKS.search(word.rpartition(program.word)[2]) for word in values)


def files_written(execution: Execution, program: Program) -> set[str]:
    """Those that its output went to."""
    stages = [program, *_later_stages(execution, program)]
    paths = {redirect.target for stage in stages for redirect in stage.redirects}
    for stage in stages:
        if stage.name in ("tee", "tee-object", "out-file", "set-content"):
            paths.update(map(stage.path, stage.parameters.get("path", stage.arguments)))
    return paths


def _viewers(execution: Execution) -> list[Program]:
    return [
        p for p in execution.programs if p.name in _VIEWERS and not (p.piped_from or p.diverted)
    ]


def files_shown(execution: Execution) -> set[str]:
    return {p.path(word) for p in _viewers(execution) for word in p.arguments}


def shows_other_files(execution: Execution, program: Program) -> bool:
    """Whether a report in the output may come from an old log, and not from the program."""
    shown = files_shown(execution)
    is_remote = any(p.name in ("gh", "glab") for p in execution.programs)
    return is_remote or (bool(shown) and shown.isdisjoint(files_written(execution, program)))


def shows_failures(execution: Execution, program: Program, *, at_once: bool = False) -> bool:
    """Whether the output would have the last lines of a failure, or `at_once`, its first."""
    stages = _later_stages(execution, program)
    last = stages[-1] if stages else program
    if not last.diverted:
        return _all_keep_failures(stages, execution, at_once)
    written = files_written(execution, program)
    return any(
        _all_keep_failures([viewer, *_later_stages(execution, viewer)], execution, at_once)
        for viewer in _viewers(execution)
        if not written.isdisjoint(map(viewer.path, viewer.arguments))
    )


def _all_keep_failures(stages: list[Program], execution: Execution, at_once: bool) -> bool:
    cutting = (stage for stage in stages if not (at_once and _takes_the_start(stage)))
    return all(_keeps_failures(stage, execution.output) for stage in cutting)


def leaves_out_lines(execution: Execution, program: Program) -> bool:
    """As in `| grep -v ^ok`, which makes a passing run a silent one."""
    return any(map(_is_inverted_search, _later_stages(execution, program)))


def _takes_the_start(stage: Program) -> bool:
    return stage.name == "head" or not {"first", "totalcount", "head"}.isdisjoint(stage.parameters)


def _is_inverted_search(stage: Program) -> bool:
    words = stage.arguments if stage.name in _SEARCHES else ()
    return any(_INVERTS.fullmatch(word) or _NEGATED.search(word) for word in words)


def _keeps_failures(stage: Program, output: str) -> bool:
    options = " ".join(stage.arguments)
    if _takes_the_start(stage):
        limit = re.search(r"\d{1,9}", options)
        size = (
            len(output) if "-c" in options else output.count("\n") + 3
        )  # blank ends may be trimmed
        return size < (int(limit[0]) if limit else 10)
    if stage.name in _SEARCHES:
        return _is_inverted_search(stage) != bool(_SEEKS_FAILURE.search(_NARROW.sub("", options)))
    if stage.name == "foreach-object" and _PICKS.search(options):
        return bool(_SEEKS_FAILURE.search(options))
    if not {"skip", "skiplast", "index"}.isdisjoint(stage.parameters):
        return False
    return stage.name in _KEEP_THE_END and not (stage.name == "sed" and "-n" in stage.arguments)


def unexplained(execution: Execution) -> str:
    """The output, less what the command's own `echo`s and a task runner's banners printed."""
    return _BANNER.sub("", execution.without_echoes)


def others_print(execution: Execution, program: Program) -> bool:
    """Whether output may come from programs outside this one's pipe."""
    own = {program, *_later_stages(execution, program)}
    return any(p not in own and p.name not in (*_QUIET, "write-output") for p in execution.programs)


def shows_its_task(program: Program, output: str) -> bool:
    names = "|".join(re.escape(word) for word in program.arguments[:4] if word[:1].isalpha())
    return bool(
        names and re.search(rf"(?m)^(?:> \S+ (?:{names})(?: |$)|\[(?:{names})[\]:])", output)
    )


def would_show_its_task(program: Program, like: Program) -> bool:
    """Had it started, given that the other did show its own."""
    is_hushed = program.piped or program.diverted or program.diverts_errors
    has_options = any(word.startswith("-") for word in program.arguments)
    return program.name == like.name and not (is_hushed or has_options)
