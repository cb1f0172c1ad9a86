"""The checklist for switching, one line for each thing to look at."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from companions.compass._documents import UNSEEN, DocumentState
from companions.compass._git import GitState
from companions.compass._model import Skipped
from companions.compass._servers import DevServer
from companions.compass._survey import Survey
from dsh_bridge.kit import Translator
from narrator import Redacted, Status, one_line, status_label

_Items = Iterable[tuple[str, str]]  # a mark and a text

_DONE, _OPEN, _NEITHER = "[x]", "[ ]", "[-]"
_STATUS_MARKS = dict.fromkeys([Status.UNCHECKED, Status.UNCHANGED, Status.UNKNOWN], _NEITHER)
_STATUS_MARKS[Status.PASSED] = _DONE
_DOCUMENT_MARKS = {DocumentState.CURRENT: _DONE} | dict.fromkeys(UNSEEN, _NEITHER)
_MOST_LISTED = 5
_quote = partial(one_line, limit=80)


def checklist(survey: Redacted[Survey], t: Translator) -> Iterator[str]:
    yield t("checklist")
    found = survey.value
    checks: list[tuple[str, object, Callable[[Any, Translator], _Items]]] = [
        ("git", found.git, _git),
        ("documents", found.documents, _documents),
        ("status", found.status, _status),
        ("todos", found.todos, _todos),
        ("servers", found.servers, _servers),
        ("saved", found.saved, lambda _, t: [(_DONE, t("saved"))]),
    ]
    for name, result, describe in checks:
        if isinstance(result, Skipped):
            items: _Items = [(_NEITHER, t("skipped", why=t(f"skipped.{result.why}")))]
        else:
            items = [] if result is None else describe(result, t)
        for mark, text in items:
            yield f"{mark} {t('check', name=t(f'check.{name}'), text=text)}"


def server_label(server: DevServer, t: Translator) -> str:
    ports = "/".join(map(str, server.ports))
    return t("servers.each", name=_quote(server.name), ports=ports, pid=server.pid)


def _git(git: GitState, t: Translator) -> _Items:
    changes = t("git.changes", count=git.changes) if git.changes else t("git.clean")
    last = t("git.last", commit=_quote(git.last_commit)) if git.last_commit else t("git.no-commit")
    yield _OPEN if git.changes else _DONE, changes + t("list.semicolon") + last
    if not git.branch:
        yield _OPEN, t("git.detached")
    elif git.unpushed is None:
        yield _NEITHER, t("git.no-upstream", branch=_quote(git.branch))
    else:
        key = "git.unpushed" if git.unpushed else "git.pushed"
        text = t(key, branch=_quote(git.branch), count=git.unpushed)
        behind = t("list.semicolon") + t("git.behind", count=git.behind) if git.behind else ""
        yield _OPEN if git.unpushed else _DONE, text + behind


def _documents(documents: Mapping[str, DocumentState], t: Translator) -> _Items:
    for name, state in documents.items():
        yield _DOCUMENT_MARKS.get(state, _OPEN), t(f"document.{state}", name=_quote(name))


def _status(status: Status, t: Translator) -> _Items:
    yield _STATUS_MARKS.get(status, _OPEN), status_label(status, t)


def _todos(todos: Sequence[str], t: Translator) -> _Items:
    listed = _some([_quote(todo) for todo in todos], t)
    yield (_OPEN, t("todos", count=len(todos), list=listed)) if todos else (_DONE, t("todos.none"))


def _servers(servers: Sequence[DevServer], t: Translator) -> _Items:
    listed = _some([server_label(server, t) for server in servers], t)
    yield (_OPEN, t("servers", list=listed)) if servers else (_DONE, t("servers.none"))


def _some(items: list[str], t: Translator) -> str:
    more = [t("list.more", count=len(items) - _MOST_LISTED)] if len(items) > _MOST_LISTED else []
    return t("list.semicolon").join(items[:_MOST_LISTED] + more)
