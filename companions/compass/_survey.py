"""Making the checks that were asked for."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from anyio import to_thread

from companions.compass._documents import Document, State, check_document
from companions.compass._git import GitState, read_git
from companions.compass._load import has_worked_since, read_open_todos
from companions.compass._model import Work
from companions.compass._request import Request
from companions.compass._servers import Server, find_servers
from companions.compass._skipped import Skipped
from dsh_bridge import Invocation
from dsh_bridge.session import LogError, find_session
from narrator import Redactor, SessionError, Status, latest_handoff, learn, prepare

_OFF = Skipped("off")
_ELSEWHERE = Skipped("elsewhere")
_SAY_NOTHING = {State.UNREADABLE, State.OUTSIDE, State.OVERTAKEN}  # on whether switching is safe


@dataclass(frozen=True, kw_only=True)
class Survey:
    """None is for a check that gets no line at all."""

    git: GitState | Skipped = _OFF
    documents: tuple[Document, ...] | Skipped = _OFF
    todos: tuple[str, ...] | Skipped = _OFF
    servers: tuple[Server, ...] | Skipped | None = None
    status: Status | Skipped = _OFF
    saved: bool | Skipped = _OFF

    def work(self, request: Request) -> Work:
        documents = () if isinstance(self.documents, Skipped) else self.documents
        states = {document.state for document in documents} - _SAY_NOTHING
        return Work(
            committed=None if isinstance(self.git, Skipped) else not self.git.changes,
            open_todos=0 if isinstance(self.todos, Skipped) else len(self.todos),
            handoff=State.CURRENT in states if states else None,
            depends_on_early=request.depends_on_early,
            early_recorded=request.early_recorded,
        )


async def survey_work(call: Invocation, request: Request) -> Survey:
    """All that the verdict rests on. The log is not read through."""
    checks = call.settings["checks"]
    is_here = await to_thread.run_sync(call.workspace.is_dir)
    found = Survey(todos=await read_open_todos(call) if checks["todos"] else _OFF)
    if request.git:
        git = await read_git(call.workspace / checks["gitRoot"]) if is_here else _ELSEWHERE
        found = replace(found, git=git)
    if request.handoff:
        found = replace(found, documents=await _documents(call, request) if is_here else _ELSEWHERE)
    if request.processes:
        servers = await to_thread.run_sync(find_servers, call.workspace) if is_here else _ELSEWHERE
        found = replace(found, servers=servers)
    return found


async def survey_session(call: Invocation, found: Survey, redactor: Redactor) -> Survey:
    """Add the rest of the checklist, and teach `redactor` the session's secrets."""
    checks = call.settings["checks"]
    if checks["sessionResume"]:
        found = replace(found, saved=await to_thread.run_sync(_is_saved, call))
    quotable = (found.git, found.documents, found.todos, found.servers)
    quotes = any(part and not isinstance(part, Skipped) for part in quotable)
    if not checks["status"] and not quotes:
        return found
    try:
        session = await call.sessions.read()
    except LogError:
        return replace(found, status=Skipped("unreadable"))
    if quotes:  # a todo or a commit can hold a value that only the session shows to be a secret
        await to_thread.run_sync(learn, redactor, session, abandon_on_cancel=True)
    if checks["status"]:
        with suppress(SessionError):  # it has no turn
            unredacted = partial(prepare, session, redact="off")  # only the status is taken
            report = await to_thread.run_sync(unredacted, abandon_on_cancel=True)
            found = replace(found, status=report.facts.status)
    return found


async def _documents(call: Invocation, request: Request) -> tuple[Document, ...] | Skipped:
    confined = {request.models_document: True} | dict.fromkeys(request.documents, False)
    names = list(filter(None, confined))
    async with call.sessions.log(types=[]) as log:
        since = log.header.get("createdAt", 0) / 1000
    named = await to_thread.run_sync(
        lambda: tuple(check_document(n, call.workspace, since, confined=confined[n]) for n in names)
    )
    return (*named, *await _narrators_document(call)) or Skipped("unnamed")


async def _narrators_document(call: Invocation) -> list[Document]:
    """The last hand-off that `/trace-narrate` wrote for this session, if it is still there."""
    if not (handoff := await to_thread.run_sync(latest_handoff, call.home, call.session_id)):
        return []
    document = await to_thread.run_sync(
        lambda: check_document(handoff.path, call.workspace, 0, confined=False)
    )
    if document.state is not State.CURRENT:
        return []
    is_overtaken = await has_worked_since(call, handoff.as_of)
    return [replace(document, state=State.OVERTAKEN) if is_overtaken else document]


def _is_saved(call: Invocation) -> bool | Skipped:
    try:
        return bool(find_session(call.home, call.session_id))
    except LogError:  # a profile may store its sessions in some other way
        return Skipped("no-log")
