"""The changed files that git itself listed: in a status, a diff or a commit's summary."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from dsh_bridge.session import EditKind
from narrator._facts.git import Git, git_of
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution, Program

_PATH = r'"[^"\n]+"|[^\s"][^\t\n"]*?'
_SHORT = lazy(rf"^ ?([MADRCTU]{{1,2}}|\?\?) {{1,2}}(?:({_PATH}) -> )?(\"[^\n]+\"|\S+)\r?$", re.M)
_LONG = lazy(rf"^(?:\t| {{8}})(?:([^:：\n/]{{2,16}})[:：] +)?(?:({_PATH}) -> )?({_PATH})\r?$")
_NAME_STATUS = lazy(rf"^([MADRT])\d{{0,3}}\t(?:({_PATH})\t)?({_PATH})\r?$", re.MULTILINE)
_STAT = lazy(r"^ ?(\S[^|\n]{0,300}?) +\| +(?:\d+ ?[+-]*|Bin.*)\r?$", re.MULTILINE)
_NUMSTAT = lazy(r"^(?:\d+|-)\t(?:\d+|-)\t(.+?)\r?$", re.MULTILINE)
_HEADER = lazy(r'^diff --git "?a/.{1,300}? ("?)b/(.+?)\r?\n(new|deleted)?', re.MULTILINE)
_MODE = lazy(r"^ (?:(create|delete) mode \d+ (.+?)|rename (.+) \(\d+%\))\r?$", re.MULTILINE)
_RENAME = lazy(r"(?:(.*)\{)?(.*) => ([^}]*)\}?(.*)")
_ONLY_NAME = lazy(r"^[\w./@\[\]-]+\.\w+(?=\r?$)", re.MULTILINE)
_HEADINGS = ("Changes ", "Untracked files", "Unmerged paths", "要提交", "尚未暂存", "未跟踪")
_CHANGES = {
    **dict.fromkeys(["?", "A", "", "new", "new file", "create", "新文件"], EditKind.CREATED),
    **dict.fromkeys(["D", "deleted", "delete", "删除"], EditKind.DELETED),
}
# These print the same shapes of other people's changes.
_HISTORY = ("log", "show", "diff", "pull", "merge", "rebase", "diff-tree", "stash")
_CUT = lazy(r"truncated|omitted|\[\.\.\.\]")


class GitEntry(NamedTuple):
    path: str  # as git gave it: a folder ends in `/`, and a shortened one starts with `.../`
    change: EditKind | None  # None if this kind of listing does not say


class GitListing(NamedTuple):
    program: Program  # the last that took part
    entries: list[GitEntry]
    from_root: bool  # its paths start at the top of the repository, and not where it ran
    whole: bool  # what it leaves out is clean


def listings(line: Execution, has_committed: bool) -> list[GitListing]:
    """`has_committed` says that the newest commit is the session's."""
    gits = [(p, git_of(p)) for p in line.programs if p.name == "git" and not p.diverted]
    if len({git.directory for _, git in gits}) != 1 or any(p.remote for p, _ in gits):
        return []
    has_committed |= any(git.verb == "commit" for _, git in gits)
    found, output = [], line.output
    if statuses := [
        p for p, git in gits if git.verb == "status" and line.ran(p) is not Certainty.NO
    ]:
        program, git = statuses[-1], git_of(statuses[-1])
        is_whole = not (program.piped or git.words or git.paths or git.has("-uno", "-z"))
        is_whole &= line.ran(program) is Certainty.YES and line.exit_code is not None
        is_whole = is_whole and "fatal: " not in output and not _CUT.search(output)
        is_short = git.has("-s", "--short", "--porcelain")
        entries = list(_short(output) if is_short else _long(output))
        is_whole &= is_short or bool(entries) or "nothing to commit" in output
        found.append(GitListing(program, entries, git.has("--porcelain"), is_whole))
    shows = [(p, git) for p, git in gits if git.verb == "commit" or _shows_files(git)]
    is_foreign = any(p.name == "gh" for p in line.programs)
    if shows and not is_foreign and all(_is_own(git, has_committed) for _, git in shows):
        is_alone = all(p.name in ("git", "cd", "set-location") for p in line.programs)
        names = is_alone and any(git.has("--name-only") for _, git in shows)
        found.append(GitListing(shows[-1][0], list(_differences(output, names)), True, False))
    return sorted(found, key=lambda listing: listing.program.index)


def _shows_files(git: Git) -> bool:
    if git.verb in ("log", "stash"):
        return git.has("--stat", "-p", "--name-only", "--name-status") or "show" in git.words
    return git.verb in _HISTORY


def _is_own(git: Git, has_committed: bool) -> bool:
    """Whether it shows the work tree against the last commit, or that commit if the session's."""
    revisions = [w for w in git.words if w != "HEAD" and not re.search(r"\.\w+\Z|/\Z|\A\.\Z", w)]
    if revisions or git.has("--no-index") or any(".." in word for word in git.words):
        return git.verb == "commit"
    is_newest = git.verb == "show" or (git.verb == "log" and git.has("-1"))
    return git.verb in ("diff", "commit") or (is_newest and has_committed)


def _short(output: str) -> Iterator[GitEntry]:
    for letters, old, path in _SHORT.findall(output):
        if letters != "AD":
            yield from _entries("D" if "D" in letters else letters[0], old, path)


def _long(output: str) -> Iterator[GitEntry]:
    is_inside = False
    for row in output.split("\n"):
        if is_inside and (found := _LONG.match(row)):
            yield from _entries(found[1] or "", found[2], found[3])
        elif not row.startswith("  ("):
            is_inside = row.startswith(_HEADINGS)


def _differences(output: str, has_bare_names: bool) -> Iterator[GitEntry]:
    if " mode " in output or " rename " in output:
        for verb, path, renamed in _MODE.findall(output):
            yield from _entries(verb, "", path) if verb else _counted(renamed)
    if "diff --git" in output:
        for quote, path, verb in _HEADER.findall(output):
            yield from _entries(verb or "M", "", quote + path)
        return  # a file's own lines may have any of the other shapes
    for shape, sign in ((_STAT, " | "), (_NUMSTAT, "\t")):
        for path in shape.findall(output) if sign in output else ():
            yield from _counted(path)
    for letter, old, path in _NAME_STATUS.findall(output) if "\t" in output else ():
        yield from _entries(letter, old, path)
    if has_bare_names:
        yield from (GitEntry(path, None) for path in _ONLY_NAME.findall(output))


def _counted(path: str) -> Iterator[GitEntry]:
    if " => " in path and (found := _RENAME.fullmatch(path)):
        old, new = (f"{found[1] or ''}{found[n]}{found[4]}".replace("//", "/") for n in (2, 3))
        return _entries("R", old, new)
    return iter([GitEntry(_unquoted(path), None)])


def _entries(label: str, old: str | None, path: str) -> Iterator[GitEntry]:
    if old:
        yield GitEntry(_unquoted(old), EditKind.DELETED)
    yield GitEntry(
        _unquoted(path), EditKind.CREATED if old else _CHANGES.get(label, EditKind.MODIFIED)
    )


def _unquoted(path: str) -> str:
    """git spells bytes beyond ASCII in octal."""
    if not re.fullmatch(r'"(?:[^\\]|\\[0-3][0-7]{2}|\\["\\tn])+"', path):
        return path
    return (
        codecs.decode(path[1:-1].encode(), "unicode_escape")
        .encode("latin-1")
        .decode(errors="replace")
    )
