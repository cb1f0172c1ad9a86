"""The shell's own ways to write, move, copy and delete: redirections, utilities and cmdlets."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from narrator._facts.changes import places
from narrator._facts.changes.touches import Act, Touch, touch
from narrator._facts.checks.scopes import is_source, language_of
from narrator._facts.git import git_of
from narrator._facts.seeking import lazy
from narrator._facts.shell import Program, Unknown, is_known

_AUTHORS = frozenset(
    {"", "cat", "echo", "printf", "sed", "awk", "jq", "yq", "perl", "tr", "head", "tail", "grep"}
    | {"sort", "base64", "envsubst", "git", "write-output", "get-content", "foreach-object"}
    | {"where-object", "select-object", "convertto-json"}
)  # what these print is a file's text, and not a record of a run
_CMD_SWITCH = lazy(r"/[A-Za-z](?::\w+)?")
_IN_PLACE = lazy(r"-[a-zA-Z0-9]*?i(.*)|--in-place(?:=(.*))?")
_ANY = Unknown("$files")

_Reader = Callable[[Program], Iterator[Touch]]


def redirected(program: Program) -> Iterator[Touch]:
    for target, appends in program.redirects:
        written = _as_output(touch(Act.WRITE, program.directory, target, program), program)
        yield _appended(written) if appends else written


def by_utility(program: Program) -> Iterator[Touch] | None:
    """None if it is not one of those that write."""
    git = git_of(program)
    if git.verb in ("mv", "rm") and not git.has("--cached", "-n"):
        inner = replace(program, name=git.verb, arguments=git.arguments, directory=git.directory)
        return (t._replace(program=program, guessed=False) for t in _READERS[git.verb](inner))
    reader = _READERS.get(program.name)
    return reader(program) if reader else None


def _as_output(written: Touch, author: Program | None) -> Touch:
    if author is None or author.name in _AUTHORS or language_of(written.path):
        return written
    return written._replace(act=Act.PERHAPS if written.act.is_vague else Act.WRITE, by_product=True)


def _appended(written: Touch) -> Touch:
    """What is added to is taken to have been there."""
    is_own = written.by_product or places.is_scratch(posixpath.basename(written.path))
    return written if is_own or written.act.is_vague else written._replace(act=Act.EDIT)


def _operands(program: Program, valued: str = "") -> list[str]:
    if program.parameters:
        return list(program.parameters.get("path", ()))
    found: list[str] = []
    remaining = iter(program.arguments)
    for word in remaining:
        if word == "--":
            found += remaining
        elif word in valued.split():
            next(remaining, "")
        elif word[:1] not in "-" and not (
            "cmd" in program.wrappers and _CMD_SWITCH.fullmatch(word)
        ):
            found.append(word)
    return found


def _each(act: Act, program: Program, words: Sequence[str]) -> Iterator[Touch]:
    for word in words:
        is_fed = not is_known(word) and word.startswith(("$@", "$1", "$_", _ANY))
        for given in (is_fed and _listed(program.piped_from)) or [word]:
            yield touch(act, program.directory, given, program)


def _listed(source: Program | None) -> list[str]:
    """Globs for the files that a pipe was fed, where its first stage looks for them by name."""
    while source and source.piped_from:
        source = source.piped_from
    if source and source.name == "write-output" and all(map(is_source, source.arguments)):
        return list(source.arguments)
    if source is None or source.name not in ("find", "get-childitem", "get-item"):
        return []
    words, named = source.arguments, source.parameters
    globs = [b for a, b in pairwise(words) if a in ("-name", "-iname")]
    globs = [*named.get("filter", ()), *named.get("include", ())] if named else globs
    roots = named.get("path") or [w for w in words[:1] if not w.startswith("-")] or ["."]
    if not all(map(is_known, [*roots, *globs])):
        return [Unknown(roots[0])]
    if source.name == "get-item" or (not globs and all("*" in root for root in roots)):
        return list(roots)
    if not globs:  # a later stage picks among them
        return [Unknown(f"{root}/$name") for root in roots]
    return [f"{root}/**/{glob}" for root in roots for glob in globs]


def _plain(act: Act, program: Program, valued: str = "") -> Iterator[Touch]:
    return _each(act, program, _operands(program, valued))


def _remove(program: Program) -> Iterator[Touch]:
    is_lenient = "erroraction" in program.parameters or (
        not program.parameters
        and any(re.fullmatch(r"-\w*f\w*|--force", w) for w in program.arguments)
    )
    words = _operands(program) or [_ANY] * bool(program.piped_from)
    for each in _each(Act.DELETE, program, words):
        if not (each.act.is_vague and _cleans_up(program)):
            yield each._replace(guessed=is_lenient)


def _cleans_up(program: Program | None) -> bool:
    """Whether its pipe speaks of caches, build output or scratch files."""
    words: list[str] = []
    while program:
        words += re.findall(r"[\w.-]+", " ".join(program.arguments))
        program = program.piped_from
    return any(places.is_built(w) or places.is_foreign(w) or places.is_scratch(w) for w in words)


def _remove_folder(program: Program) -> Iterator[Touch]:
    """Only cmd's removes one that holds files."""
    return _remove(program) if "/s" in map(str.lower, program.arguments) else iter(())


def _transfer(act: Act, program: Program) -> Iterator[Touch]:
    words, named = _operands(program, "-t -m -o -g -S --exclude -e"), program.parameters
    if named:
        words = words or [_ANY]
        target = next(iter(named.get("destination") or named.get("newname") or ()), ".")
    elif "-t" in program.arguments[:-1]:
        target = program.arguments[program.arguments.index("-t") + 1] + "/"
    else:
        target = words.pop() if words else ""
    if program.name == "rsync" and re.match(r"[^/]{2,}:", target):
        return
    for source in _each(Act.WRITE, program, words):
        is_renaming = program.name in ("rename-item", "ren") and not re.search(r"[/\\]", target)
        start = posixpath.dirname(source.path) if is_renaming else program.directory
        made = touch(act, start, target, program)
        if made.act.is_vague or source.act.is_vague:
            is_folder = made.act.is_vague or "." not in posixpath.basename(made.path)
            yield made._replace(act=Act.GENERATE if is_folder else Act.WRITE)
            yield from [source._replace(act=Act.REWRITE)] * (act is Act.MOVE)
            continue
        name = posixpath.basename(source.path)
        is_into = target.endswith(("/", "\\", ".")) or len(words) > 1
        is_into |= "." in name[1:] and "." not in posixpath.basename(made.path) and not is_renaming
        path = f"{made.path}/{name}" if is_into and not words[0].endswith("/.") else made.path
        yield made._replace(path=path, source=source.path)


def _unpack(program: Program) -> Iterator[Touch]:
    """Fills a folder with files that it does not name."""
    given = [b for a, b in pairwise(program.arguments) if a == "-d"]
    if program.name in ("robocopy", "xcopy"):
        given = [word for word in program.arguments if not re.fullmatch(r"/\w+(?::.*)?", word)][1:2]
    if {"-l", "-p", "-t", "-Z1", "/L"}.isdisjoint(program.arguments):
        for word in program.parameters.get("destinationpath", given) or ["."]:
            made = touch(Act.WRITE, program.directory, word, program)
            yield made if made.act.is_vague else made._replace(act=Act.GENERATE)


def _in_place(program: Program) -> Iterator[Touch]:
    """sed, perl and ruby."""
    options = (_IN_PLACE.fullmatch(word) for word in program.arguments if word[:2] not in "-M-I")
    if not (option := next(filter(None, options), None)):
        return
    scripts = [w for w in program.arguments if re.fullmatch(r"-[a-zA-Z0-9]*e|-f|--expression", w)]
    words = _operands(program, " ".join(scripts))
    suffix = option[1] or option[2] or ""
    if words[2 - bool(scripts) :] and re.fullmatch(r"\.\w+", words[0]):  # BSD's `-i .bak`
        suffix = words.pop(0)
    for edited in _each(Act.EDIT, program, words[not scripts :]):
        if suffix.startswith(".") and not edited.act.is_vague:
            yield Touch(Act.COPY, edited.path + suffix, program, edited.path)
        yield edited._replace(guessed=True)


def _with_option(options: Sequence[str], skipped: int, program: Program) -> Iterator[Touch]:
    """An editor that works in place with one of these, on the words after its script."""
    if not set(options).isdisjoint(program.arguments):
        words = [
            word for word in _operands(program, "-v -F") if word not in ("inplace", "e", "eval")
        ]
        yield from (t._replace(guessed=True) for t in _each(Act.EDIT, program, words[skipped:]))


def _find(program: Program) -> Iterator[Touch]:
    words = program.arguments
    start = next((i for i, word in enumerate(words) if word in ("-exec", "-execdir")), None)
    if "-delete" in words:
        name, rest = "rm", ["-f", _ANY]
    elif start is not None and words[start + 1 :]:
        name = words[start + 1]
        rest = [_ANY if "{}" in word else word for word in words[start + 2 :] if word not in ";+"]
    else:
        return
    finder = replace(program, arguments=words[:start], piped_from=None)
    inner = replace(program, name=name, arguments=tuple(rest), piped_from=finder)
    yield from (t._replace(program=program) for t in by_utility(inner) or ())


def _piped_out(program: Program) -> Iterator[Touch]:
    return (_as_output(t, program.piped_from) for t in _plain(Act.WRITE, program))


def _new_item(program: Program) -> Iterator[Touch]:
    named = program.parameters
    is_folder = "".join(named.get("itemtype", ())).lower().startswith("d")
    words = named.get("path") or (".",)
    words = tuple(type(n)(f"{w}/{n}") for w in words for n in named.get("name", ())) or words
    return _each(Act.MAKE_FOLDER if is_folder else Act.WRITE, program, words)


def _download(options: Sequence[str], program: Program) -> Iterator[Touch]:
    pairs = pairwise(program.arguments)
    words = [b for a, b in pairs if a in options and b.lower() not in ("-", "", "nul", "/dev/null")]
    written = _each(Act.WRITE, program, program.parameters.get("outfile", words))
    return (_as_output(each, program) for each in written)


def _static(act: Act, program: Program) -> Iterator[Touch]:
    """.NET's calls take a path, or a source and a target."""
    if act in (Act.MOVE, Act.COPY):
        found = _transfer(act, replace(program, arguments=program.arguments[:2]))
        return (t._replace(program=program) for t in found)
    return _each(act, program, program.arguments[:1])


def _new_object(program: Program) -> Iterator[Touch]:
    """Its path comes as the next word, or in brackets that are part of the type's word."""
    kind, *rest = [word for word in program.arguments if not word.startswith("-")] or [""]
    if not (writer := _STREAM_WRITER.match(kind)):
        return iter(())
    return _each(Act.WRITE, program, [writer[1]] if writer[1] else rest[:1])


def _table(*rows: tuple[str, _Reader]) -> dict[str, _Reader]:
    return {name: reader for names, reader in rows for name in names.split()}


_STREAM_WRITER = lazy(r"""(?i)(?:system\.)?io\.streamwriter(?:\(["']([^"'$]+)["'])?""")
_WRITING_CALLS = "writealltext writealllines writeallbytes appendalltext appendalllines"
_READERS = _table(
    ("rm unlink del erase trash rimraf remove-item", _remove),
    ("rmdir rd", _remove_folder),
    ("mv move ren move-item rename-item", partial(_transfer, Act.MOVE)),
    ("cp copy ln rsync install copy-item", partial(_transfer, Act.COPY)),
    ("unzip expand-archive robocopy xcopy", _unpack),
    ("mkdir md", partial(_plain, Act.MAKE_FOLDER, valued="-m")),
    ("touch", lambda p: (t._replace(guessed=True) for t in _plain(Act.WRITE, p, "-d -t -r"))),
    ("truncate clear-content dos2unix unix2dos", partial(_plain, Act.EDIT, valued="-s")),
    ("set-content sponge", partial(_plain, Act.WRITE)),
    ("sc", lambda p: _each(Act.WRITE, p, _operands(p, "-Encoding")[: bool(p.piped_from)])),
    ("add-content", lambda p: map(_appended, _plain(Act.WRITE, p))),
    ("tee tee-object out-file export-csv", _piped_out),
    ("new-item", _new_item),
    ("new-object", _new_object),
    ("sed gsed perl ruby", _in_place),
    ("awk gawk", partial(_with_option, ["inplace"], 1)),
    ("yq", partial(_with_option, ["-i", "--inplace"], 1)),
    ("sd", lambda p: _each(Act.EDIT, p, _operands(p)[2:])),
    ("ed ex", lambda p: _each(Act.EDIT, p, _operands(p, "-c")[-1:])),
    ("find", _find),
    ("curl", partial(_download, ["-o", "--output", "-Lo", "-sLo", "-fsSLo"])),
    ("wget invoke-webrequest invoke-restmethod", partial(_download, ["-O", "-qO"])),
    (" ".join(f"[io.file]::{c}" for c in _WRITING_CALLS.split()), partial(_static, Act.WRITE)),
    ("[io.file]::createtext [io.streamwriter]::new", partial(_static, Act.WRITE)),
    ("[io.file]::delete [io.directory]::delete", partial(_static, Act.DELETE)),
    ("[io.file]::move [io.directory]::move", partial(_static, Act.MOVE)),
    ("[io.file]::copy", partial(_static, Act.COPY)),
)
