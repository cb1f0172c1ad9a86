"""The checklist for switching, one line for each thing to look at."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from companions.compass._documents import Document, State
from companions.compass._git import GitState
from companions.compass._servers import Server
from companions.compass._skipped import Skipped
from companions.compass._survey import Survey
from dsh_bridge.kit import Translator
from narrator import PLACEHOLDER, Redacted, Status, status_label

_Items = Iterator[tuple[str, str]]  # a mark and a text

_DONE, _OPEN, _NEITHER = "[x]", "[ ]", "[-]"
_STATUS_MARKS = dict.fromkeys([Status.UNCHECKED, Status.UNCHANGED, Status.UNKNOWN], _NEITHER)
_STATUS_MARKS[Status.PASSED] = _DONE
_DOCUMENT_MARKS = {State.CURRENT: _DONE, State.UNREADABLE: _NEITHER, State.OUTSIDE: _NEITHER}
_MOST_LISTED = 5
_LONGEST_QUOTE = 80


def checklist(survey: Redacted[Survey], t: Translator) -> Iterator[str]:
    found = survey.value
    checks: list[tuple[str, object, Callable[[Any, Translator], _Items]]] = [
        ("git", found.git, _git),
        ("documents", found.documents, _documents),
        ("status", found.status, _status),
        ("todos", found.todos, _todos),
        ("servers", found.servers, _servers),
        ("saved", found.saved, _saved),
    ]
    for name, result, describe in checks:
        if result is not None:
            for mark, text in (_skipped if isinstance(result, Skipped) else describe)(result, t):
                yield f"{mark} {t('check', name=t(f'check.{name}'), text=text)}"


def server_label(server: Server, t: Translator) -> str:
    ports = "/".join(map(str, server.ports))
    return t("servers.each", name=quote(server.name), ports=ports, pid=server.pid)


def quote(text: str) -> str:
    """Redacted text as part of one line. A placeholder is never cut in two."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    ends = (m.end() for m in PLACEHOLDER.finditer(line) if m.start() < _LONGEST_QUOTE < m.end())
    end = next(ends, _LONGEST_QUOTE)
    return line if len(line) <= end else f"{line[:end]}…"


def _skipped(skipped: Any, t: Translator) -> _Items:
    yield _NEITHER, t("skipped", why=t(f"skipped.{skipped.why}"))


def _git(git: GitState, t: Translator) -> _Items:
    changes = t("git.changes", count=git.changes) if git.changes else t("git.clean")
    last = t("git.last", commit=quote(git.last_commit)) if git.last_commit else t("git.no-commit")
    yield _OPEN if git.changes else _DONE, changes + t("list.semicolon") + last
    if not git.branch:
        yield _OPEN, t("git.detached")
    elif git.unpushed is None:
        yield _NEITHER, t("git.no-upstream", branch=quote(git.branch))
    else:
        key = "git.unpushed" if git.unpushed else "git.pushed"
        text = t(key, branch=quote(git.branch), count=git.unpushed)
        behind = t("list.semicolon") + t("git.behind", count=git.behind) if git.behind else ""
        yield _OPEN if git.unpushed else _DONE, text + behind


def _documents(documents: Sequence[Document], t: Translator) -> _Items:
    for document in documents:
        text = t(f"document.{document.state}", name=quote(document.name))
        yield _DOCUMENT_MARKS.get(document.state, _OPEN), text


def _status(status: Status, t: Translator) -> _Items:
    yield _STATUS_MARKS.get(status, _OPEN), status_label(status, t)


def _todos(todos: Sequence[str], t: Translator) -> _Items:
    listed = _some([quote(todo) for todo in todos], t)
    yield (_OPEN, t("todos", count=len(todos), list=listed)) if todos else (_DONE, t("todos.none"))


def _servers(servers: Sequence[Server], t: Translator) -> _Items:
    listed = _some([server_label(server, t) for server in servers], t)
    yield (_OPEN, t("servers", list=listed)) if servers else (_DONE, t("servers.none"))


def _saved(_: bool, t: Translator) -> _Items:
    yield _DONE, t("saved")


def _some(items: list[str], t: Translator) -> str:
    more = [t("list.more", count=len(items) - _MOST_LISTED)] if len(items) > _MOST_LISTED else []
    return t("list.semicolon").join(items[:_MOST_LISTED] + more)
