"""One session's sides: opening, listing, bringing back and closing them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from weakref import WeakValueDictionary

import anyio

from companions.side._store import Side, SideRegistry
from companions.side._summary import note_text, summary_request
from dsh_bridge import ChatState, Invocation
from dsh_bridge.kit import Refusal
from dsh_bridge.session import LogError
from narrator import Level, Policy

LIMIT = 8

_opening: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()  # by main session
_summarising: set[str] = set()


class SideStatus(StrEnum):
    EMPTY = "empty"
    RUNNING = "running"
    APPROVAL = "approval"
    DONE = "done"
    STOPPED = "stopped"
    FAILED = "failed"
    SUMMARISING = "summarising"
    WAITING = "waiting"
    BROUGHT = "brought"


BROUGHT_BACK = (SideStatus.WAITING, SideStatus.BROUGHT)


@dataclass(frozen=True)
class OpenSide:
    side: Side
    state: ChatState
    status: SideStatus

    @property
    def error_code(self) -> str:
        return self.state.last_turn.code if self.state.last_turn else ""


@dataclass(frozen=True)
class Receipt:
    summary: str
    waiting: bool
    cut_short: bool


class Sides:
    def __init__(self, call: Invocation) -> None:
        self._call, self._chats, self._main = call, call.chats, call.session_id
        self._store = SideRegistry(call.home)

    async def entries(self) -> list[OpenSide]:
        """Oldest first. One that was archived or deleted in dsh itself counts as closed."""
        waiting = await self._chats.waiting_notes()
        entries = []
        for side in self._store.sides_of(self._main):
            if state := await self._chats.state(side.session):
                entries.append(OpenSide(side, state, status_of(side, state, waiting)))
            else:
                self._store.mark_closed(side)
        return entries

    async def pick(self, number: int | None) -> OpenSide:
        """By default the newest."""
        entries = {entry.side.number: entry for entry in await self.entries()}
        if number is None and entries:
            return entries[max(entries)]
        if number in entries:
            return entries[number]
        if not entries:
            raise Refusal("error.no-sides")
        raise Refusal("error.no-such-side", number=number, open=", ".join(f"#{n}" for n in entries))

    async def open(self, title_of: Callable[[int], str], message: str, *, fork: bool) -> Side:
        async with _opening.setdefault(self._main, anyio.Lock()):
            if len(await self.entries()) >= LIMIT:
                raise Refusal("error.too-many", limit=LIMIT)
            number = self._store.next_number(self._main)
            chat = await self._chats.open(title_of(number), fork=fork, message=message)
            side = Side(self._main, number, chat.session_id, chat.forked)
            try:
                self._store.add(side)
            except Refusal:
                await self._chats.close(side.session)  # or it would run on, in nobody's list
                raise
            return side

    async def bring_back(self, entry: OpenSide) -> Receipt:
        side = entry.side
        _check_worth_summarising(entry)
        redactor = Policy.of(self._call).redactor(Level.MINIMAL)  # the main session needs the paths
        _summarising.add(side.session)
        try:
            request = summary_request(side, entry.state.first_prompt)
            turn = await self._chats.ask(side.session, request)
            if turn.ending == "error":
                raise Refusal("error.summary-failed", number=side.number, code=turn.code)
            if turn.ending not in ("completed", "max-tokens"):
                raise Refusal("error.summary-stopped", number=side.number)
            if not turn.reply.strip():
                raise Refusal("error.summary-empty", number=side.number)
            # It may repeat, bare, a value that only one of the two sessions marks as a secret.
            sessions = [await self._call.sessions.read(each) for each in (side.session, side.main)]
            await anyio.to_thread.run_sync(redactor.learn, sessions, abandon_on_cancel=True)
            summary = redactor.redact(turn.reply.strip())
            note = await self._chats.add_note(note_text(side, summary))
            self._store.mark_brought_back(side, turn.number, note.id)
        except LogError as error:
            code = error.problem.name
            raise Refusal("error.summary-failed", number=side.number, code=code) from None
        finally:
            _summarising.discard(side.session)
        return Receipt(summary, note.waiting, cut_short=turn.ending == "max-tokens")

    async def close(self, side: Side) -> None:
        await self._chats.close(side.session)
        self._store.mark_closed(side)


def status_of(side: Side, state: ChatState, waiting_notes: Collection[str]) -> SideStatus:
    turn = state.last_turn
    if state.needs_approval:
        return SideStatus.APPROVAL
    if side.session in _summarising:
        return SideStatus.SUMMARISING
    if state.running:
        return SideStatus.RUNNING
    if turn and turn.number == side.summary_turn:
        return SideStatus.WAITING if side.note in waiting_notes else SideStatus.BROUGHT
    if turn and turn.ending == "error":
        return SideStatus.FAILED
    if turn and turn.ending not in ("completed", "max-tokens"):
        return SideStatus.STOPPED
    return SideStatus.DONE if state.answered else SideStatus.EMPTY


def _check_worth_summarising(entry: OpenSide) -> None:
    number = entry.side.number
    if entry.side.session in _summarising:
        raise Refusal("error.summarising", number=number)
    if entry.status in BROUGHT_BACK:
        raise Refusal("error.nothing-new", number=number)
    if entry.state.answered or entry.state.running:
        return
    if entry.status is SideStatus.FAILED:
        raise Refusal("error.side-failed", number=number, code=entry.error_code)
    raise Refusal("error.side-empty", number=number)
