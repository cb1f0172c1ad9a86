"""Making the checks that were asked for."""

from contextlib import suppress
from dataclasses import dataclass, replace

from anyio import to_thread

from companions.compass._documents import UNSEEN, DocumentState, document_state
from companions.compass._git import GitState, read_git
from companions.compass._model import Skipped, WorkState
from companions.compass._request import CompassOptions
from companions.compass._servers import DevServer, find_servers
from dsh_bridge import Invocation
from dsh_bridge.kit import expand_path
from dsh_bridge.session import LogError, TodoList, ToolCall, find_session
from narrator import Policy, Redacted, SessionError, Status, closing_status, latest_handoff

Documents = dict[str, DocumentState]  # by name

_OFF = Skipped("off")
_ELSEWHERE = Skipped("elsewhere")
_SAY_NOTHING = {*UNSEEN, DocumentState.OVERTAKEN}  # on whether switching is safe
_RECENT_CALLS = 300


@dataclass(frozen=True, kw_only=True)
class Survey:
    """None is for a check that gets no line at all."""

    git: GitState | Skipped = _OFF
    documents: Documents | Skipped = _OFF
    todos: tuple[str, ...] | Skipped = _OFF
    servers: tuple[DevServer, ...] | Skipped | None = None
    status: Status | Skipped = _OFF
    saved: bool | Skipped = _OFF

    def work(self, request: CompassOptions) -> WorkState:
        documents = {} if isinstance(self.documents, Skipped) else self.documents
        states = set(documents.values()) - _SAY_NOTHING
        return WorkState(
            committed=None if isinstance(self.git, Skipped) else not self.git.changes,
            open_todos=0 if isinstance(self.todos, Skipped) else len(self.todos),
            handoff=DocumentState.CURRENT in states if states else None,
            depends_on_early=request.depends_on_early,
            early_recorded=request.early_recorded,
        )


async def survey_work(call: Invocation, request: CompassOptions) -> Survey:
    """All that the verdict rests on. The log is not read through."""
    checks = call.settings["checks"]
    is_here = await to_thread.run_sync(call.workspace.is_dir)
    found = Survey()
    if checks["todos"]:
        todos = [todo for each in await call.sessions.latest(TodoList, 1) for todo in each.todos]
        found = Survey(todos=tuple(todo.text for todo in todos if not todo.done))
    if request.git:
        root = call.workspace / expand_path(checks["gitRoot"], call.home)
        found = replace(found, git=await read_git(root) if is_here else _ELSEWHERE)
    if request.handoff:
        found = replace(found, documents=await _documents(call, request) if is_here else _ELSEWHERE)
    if request.processes:
        servers = await to_thread.run_sync(find_servers, call.workspace) if is_here else _ELSEWHERE
        found = replace(found, servers=servers)
    return found


async def survey_session(call: Invocation, found: Survey) -> Redacted[Survey]:
    """Add the rest of the checklist, and redact it by what the session shows to be secret."""
    checks, redactor = call.settings["checks"], Policy.of(call).redactor()
    if checks["sessionResume"]:
        found = replace(found, saved=await to_thread.run_sync(_is_saved, call))
    quotable = (found.git, found.documents, found.todos, found.servers)
    quotes = any(part and not isinstance(part, Skipped) for part in quotable)
    try:
        session = await call.sessions.read() if quotes or checks["status"] else None
    except LogError:
        session, found = None, replace(found, status=Skipped("unreadable"))
    if session and quotes:
        await to_thread.run_sync(redactor.learn, session, abandon_on_cancel=True)
    if session and checks["status"]:
        with suppress(SessionError):  # it has no turn
            status = await to_thread.run_sync(closing_status, session, abandon_on_cancel=True)
            found = replace(found, status=status)
    return redactor.protect(found)


async def _documents(call: Invocation, request: CompassOptions) -> Documents | Skipped:
    since = (await call.sessions.outline()).created_at / 1000
    found = {}
    for name in filter(None, [request.models_document, *request.documents]):
        given = expand_path(name, call.home), call.workspace, since, name not in request.documents
        found[name] = await to_thread.run_sync(document_state, *given)
    return found | await _narrators_document(call) or Skipped("unnamed")


async def _narrators_document(call: Invocation) -> Documents:
    """The last hand-off that `/trace-narrate` wrote for this session, if it is still there."""
    if not (handoff := await to_thread.run_sync(latest_handoff, call.home, call.session_id)):
        return {}
    state = await to_thread.run_sync(document_state, handoff.path, call.workspace, 0, False)
    if state is not DocumentState.CURRENT:
        return {}
    calls = await call.sessions.latest(ToolCall, _RECENT_CALLS)
    has_worked = any(c.time > handoff.as_of * 1000 and c.name != "context_compass" for c in calls)
    return {handoff.path: DocumentState.OVERTAKEN if has_worked else state}


def _is_saved(call: Invocation) -> bool | Skipped:
    try:
        return bool(find_session(call.home, call.session_id))
    except LogError:  # a profile may store its sessions in some other way
        return Skipped("no-log")
