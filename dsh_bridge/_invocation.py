"""What a handler is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_bridge._services.card import Card
from dsh_bridge._services.changes import WorkspaceDiffs
from dsh_bridge._services.channel import Channel
from dsh_bridge._services.chats import Chats
from dsh_bridge._services.files import Files
from dsh_bridge._services.llm import Llm
from dsh_bridge._services.meter import Meter
from dsh_bridge._services.questions import Questions
from dsh_bridge._services.sessions import Sessions
from dsh_bridge._services.web import Web


@dataclass(eq=False, repr=False)
class Invocation:
    """One run of a handler. Its services stop working once the handler has returned.

    Attributes:
        text: All that was typed after the command's name. Empty for any other handler.
        settings: The plugin's settings as they were when the command began, defaults included.
        main_settings: Those of the bundle's first row, as dsh holds them; None if unloaded.
        language: For its replies: the first of its own language setting, the first row's and
            dsh's page that names one.
        session_id: The session that it runs for.
        workspace: That session's directory.
        home: dsh's home directory.
        services: Those of the plugin's `uses` that this dsh provides.
    """

    _channel: Channel
    text: str
    settings: Mapping[str, Any]
    main_settings: Mapping[str, Any] | None
    language: str
    workspace: Path
    home: Path
    services: frozenset[str]

    def __post_init__(self) -> None:
        channel = self._channel
        self.session_id = channel.session_id
        self.sessions = Sessions(channel, self.home)
        self.changes = WorkspaceDiffs(channel)
        self.llm = Llm(channel)
        self.fs = Files(channel)
        self.web = Web(channel)
        self.questions = Questions(channel)
        self.meter = Meter(channel)
        self.chats = Chats(channel)
        self.card = Card(channel)

    async def save_setting(self, name: str, value: object) -> None:
        """Change a top-level setting of the plugin's own, as the form does, but unchecked.

        It needs `uses=["settings"]`, and raises a `HostError` if dsh refuses.
        """
        await self._channel.call("settings/save", name=name, value=value)

    async def secret(self, setting: str) -> str | None:
        """The value of the environment variable that a setting names, if it is set.

        The sidecar's own environment holds no keys or tokens. `setting` is the dotted path of a
        field marked `"format": "environment-variable"`.
        """
        value: str | None = await self._channel.call("secret/read", setting=setting)
        return value

    async def credentials(self) -> dict[str, str]:
        """The keys that any row's settings name, such as a provider's `apiKeyEnv`, by variable."""
        values: dict[str, str] = await self._channel.call("credentials/read")
        return values
