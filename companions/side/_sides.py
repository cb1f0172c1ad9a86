"""One session's sides: opening, listing, bringing back and closing them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from weakref import WeakValueDictionary

import anyio

from companions.side._store import Side, Store
from companions.side._summary import note_text, summary_request
from dsh_bridge import ChatState, Invocation
from dsh_bridge.kit import Refusal
from dsh_bridge.session import LogError
from narrator import Redactor, learn

LIMIT = 8

_opening: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()  # by main session
_summarising: set[str] = set()


class Status(StrEnum):
    EMPTY = "empty"
    RUNNING = "running"
    APPROVAL = "approval"
    DONE = "done"
    STOPPED = "stopped"
    FAILED = "failed"
    SUMMARISING = "summarising"
    WAITING = "waiting"
    BROUGHT = "brought"


@dataclass(frozen=True)
class Entry:
    side: Side
    state: ChatState
    status: Status

    @property
    def error_code(self) -> str:
        return self.state.last_turn.code if self.state.last_turn else ""


@dataclass(frozen=True)
class Receipt:
    summary: str
    waiting: bool
    cut_short: bool


class Sides:
    def __init__(self, call: Invocation, store: Store, main: str) -> None:
        self._chats = call.chats
        self._sessions = call.sessions
        self._store = store
        self._main = main

    async def entries(self) -> list[Entry]:
        """Oldest first. One that was archived or deleted in dsh itself counts as closed."""
        waiting = await self._chats.waiting_notes()
        entries = []
        for side in self._store.sides_of(self._main):
            if state := await self._chats.state(side.session):
                entries.append(Entry(side, state, status_of(side, state, waiting)))
            else:
                self._store.mark_closed(side)
        return entries

    async def pick(self, number: int | None) -> Entry:
        """By default the newest."""
        entries = {entry.side.number: entry for entry in await self.entries()}
        if number is None and entries:
            return entries[max(entries)]
        if number in entries:
            return entries[number]
        if not entries:
            raise Refusal("no-sides")
        raise Refusal("no-such-side", number=number, open=", ".join(f"#{n}" for n in entries))

    async def open(self, title_of: Callable[[int], str], message: str, *, fork: bool) -> Side:
        async with _opening.setdefault(self._main, anyio.Lock()):
            if len(await self.entries()) >= LIMIT:
                raise Refusal("too-many", limit=LIMIT)
            number = self._store.next_number(self._main)
            chat = await self._chats.open(title_of(number), fork=fork, message=message)
            side = Side(self._main, number, chat.session_id, chat.forked)
            try:
                self._store.add(side)
            except Refusal:
                await self._chats.close(side.session)  # or it would run on, in nobody's list
                raise
            return side

    async def bring_back(self, entry: Entry) -> Receipt:
        side = entry.side
        _check_worth_summarising(entry)
        _summarising.add(side.session)
        try:
            request = summary_request(side, entry.state.first_prompt)
            turn = await self._chats.ask(side.session, request)
            if turn.ending == "error":
                raise Refusal("summary-failed", number=side.number, code=turn.code)
            if turn.ending not in ("completed", "max-tokens"):
                raise Refusal("summary-stopped", number=side.number)
            if not turn.reply.strip():
                raise Refusal("summary-empty", number=side.number)
            summary = await self._without_credentials(side, turn.reply.strip())
            note = await self._chats.add_note(note_text(side, summary))
            self._store.mark_brought_back(side, turn.number, note.id)
        finally:
            _summarising.discard(side.session)
        return Receipt(summary, note.waiting, cut_short=turn.ending == "max-tokens")

    async def _without_credentials(self, side: Side, summary: str) -> str:
        """Paths and addresses stay, since the main session needs them."""
        try:
            session = await self._sessions.read(side.session)
        except LogError as error:
            raise Refusal("summary-failed", number=side.number, code=error.problem.name) from None
        redactor = Redactor("minimal")
        # The summary may repeat, bare, a value that only a tool's result marks as a secret.
        await anyio.to_thread.run_sync(learn, redactor, session, abandon_on_cancel=True)
        return redactor.redact(summary)

    async def close(self, side: Side) -> None:
        await self._chats.close(side.session)
        self._store.mark_closed(side)


def status_of(side: Side, state: ChatState, waiting_notes: Collection[str]) -> Status:
    turn = state.last_turn
    if state.needs_approval:
        return Status.APPROVAL
    if side.session in _summarising:
        return Status.SUMMARISING
    if state.running:
        return Status.RUNNING
    if turn and turn.number == side.summary_turn:
        return Status.WAITING if side.note in waiting_notes else Status.BROUGHT
    if turn and turn.ending == "error":
        return Status.FAILED
    if turn and turn.ending not in ("completed", "max-tokens"):
        return Status.STOPPED
    return Status.DONE if state.answered else Status.EMPTY


def _check_worth_summarising(entry: Entry) -> None:
    number = entry.side.number
    if entry.side.session in _summarising:
        raise Refusal("summarising", number=number)
    if entry.status in (Status.WAITING, Status.BROUGHT):
        raise Refusal("nothing-new", number=number)
    if entry.state.answered or entry.state.running:
        return
    if entry.status is Status.FAILED:
        raise Refusal("side-failed", number=number, code=entry.error_code)
    raise Refusal("side-empty", number=number)
