"""Second sessions, which run beside the current one."""

from dataclasses import dataclass

from dsh_bridge._errors import CommandError
from dsh_bridge._services.channel import Channel


@dataclass(frozen=True)
class OpenedChat:
    """`forked` is false, although a fork was asked for, if there was nothing to fork yet."""

    session_id: str
    forked: bool


@dataclass(frozen=True)
class ChatTurn:
    """How a turn ended.

    Attributes:
        ending: dsh's word, such as `completed`, `max-tokens`, `aborted` or `error`.
        code: The error's, such as `QUOTA`.
        reply: The model's last words. Only `Chats.ask` gives them.
    """

    number: int
    ending: str
    code: str = ""
    reply: str = ""


@dataclass(frozen=True, kw_only=True)
class ChatState:
    """What a fork took over from its parent does not count here.

    Attributes:
        first_prompt: The first thing that a person typed in it, up to 20,000 characters.
        answered: Whether the model has said anything.
        last_turn: None while it is running, and before its first turn.
    """

    running: bool
    needs_approval: bool
    first_prompt: str
    answered: bool
    last_turn: ChatTurn | None


@dataclass(frozen=True)
class Note:
    id: str
    waiting: bool


class Chats:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def open(self, title: str, *, fork: bool = False, message: str = "") -> OpenedChat:
        """Open a session with the current one's preset, workspace, model and permissions.

        It is clean unless `fork` is set. `message` is sent as the user's own words, and its turn
        is not waited for.
        """
        opened = await self._channel.call("chats/open", title=title, fork=fork, message=message)
        return OpenedChat(opened["sessionId"], opened["forked"])

    async def ask(self, session_id: str, text: str) -> ChatTurn:
        """Prompt a session in the plugin's name, after any turns that it has in hand, and wait.

        Cancelling withdraws the prompt, or stops its turn.
        """
        return ChatTurn(**await self._channel.call("chats/ask", sessionId=session_id, text=text))

    async def state(self, session_id: str) -> ChatState | None:
        """None if the session has been archived or deleted."""
        state = await self._channel.call("chats/state", sessionId=session_id)
        if state is None:
            return None
        return ChatState(
            running=state["running"],
            needs_approval=state["needsApproval"],
            first_prompt=state["firstPrompt"],
            answered=state["answered"],
            last_turn=ChatTurn(**state["lastTurn"]) if state["lastTurn"] else None,
        )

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
