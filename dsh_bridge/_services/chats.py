"""Second sessions, which run beside the current one."""

from dataclasses import dataclass
from typing import Any

from dsh_bridge._errors import CommandError, HostError
from dsh_bridge._services.channel import HostService
from dsh_bridge.session._chat import CHAT_EVENTS, ChatState, ChatTurn, first_turn, state_of


@dataclass(frozen=True)
class OpenedChat:
    """`forked` is false, although a fork was asked for, if there was nothing to fork yet."""

    session_id: str
    forked: bool


@dataclass(frozen=True)
class Note:
    id: str
    waiting: bool


class Chats(HostService):
    async def open(self, title: str, *, fork: bool = False, message: str = "") -> OpenedChat:
        """Open a session with the current one's preset, workspace, model and permissions.

        It is clean unless `fork` is set. `message` is sent as the user's own words, and its turn
        is not waited for.
        """
        begun, _ = await self._read(self._channel.session_id, ["user/message"], last=1)
        marks, _ = await self._read(self._channel.session_id, ["plan/mode", "command/run"])
        modes = [event["data"] for event in marks if event["type"] == "plan/mode"]
        ours = [e["seq"] for e in marks if e["data"].get("commandId") == self._channel.command_id]
        opened = await self._channel.call(
            "chats/open",
            title=title,
            message=message,
            fork=fork and bool(begun),
            before=max(ours, default=None),  # or the fork would hold a command that never ends
            planMode=modes[-1] if modes else None,
        )
        return OpenedChat(opened["sessionId"], opened["forked"])

    async def ask(self, session_id: str, text: str) -> ChatTurn:
        """Prompt a session in the plugin's name, after any turns that it has in hand, and wait.

        Cancelling withdraws the prompt, or stops its turn.
        """
        start = await self._channel.call("chats/ask", sessionId=session_id, text=text)
        if start is None:
            return first_turn([])
        events, _ = await self._read(session_id, CHAT_EVENTS, start=start)
        return first_turn(events)

    async def state(self, session_id: str) -> ChatState | None:
        """None if the session has been archived or deleted."""
        if await self._channel.call("chats/archived", sessionId=session_id):
            return None
        try:
            return state_of(*await self._read(session_id, CHAT_EVENTS, own=True))
        except HostError as error:
            if error.code != "NOT_FOUND":
                raise
            return None

    async def close(self, session_id: str) -> None:
        """Stop a session, drop its queued prompts and archive it."""
        await self._channel.call("chats/close", sessionId=session_id)

    async def run_command(self, session_id: str, line: str) -> str:
        """Run a slash command in another session, and return its reply or raise `CommandError`."""
        result = await self._channel.call("chats/command", sessionId=session_id, line=line)
        if result["kind"] == "error":
            raise CommandError(result["text"])
        return str(result.get("text", ""))

    async def add_note(self, text: str) -> Note:
        """Add text to the current session's history exactly once, without starting a turn.

        While the session is busy or has had no turn, the note waits on disk. The session's next
        turn sees it in any case, even after a restart. dsh logs and uploads it like any message.
        """
        return Note(**await self._channel.call("chats/note", text=text))

    async def waiting_notes(self) -> list[str]:
        """The ids of the plugin's notes that have yet to join the current session."""
        return list(await self._channel.call("chats/waiting"))

    async def _read(
        self, session_id: str, types: list[str], **part: object
    ) -> tuple[list[Any], bool]:
        """The session's events of these types, and whether its agent is at work."""
        log = await self._channel.call("sessions/open", sessionId=session_id, types=types, **part)
        async with self._channel.pages(log["cursor"]) as pages:
            return [event async for page in pages for event in page], log["running"]
