"""The command's card in the chat."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from dsh_bridge._services.channel import HostService
from dsh_bridge._widgets import Action, Tone


class Card(HostService):
    """All text is shown as plain text, and is stored so that the card survives a restart."""

    async def progress(
        self,
        stage: str,
        done: int = 0,
        total: int = 0,
        *,
        panel: str = "",
        panel_parameters: Mapping[str, str] | None = None,
    ) -> None:
        """Say what the command is doing. With a `total`, the card draws a bar.

        `panel` opens now, and has a button for as long as this stage lasts.
        """
        shown = {"panel": _panel(panel, panel_parameters)} if panel else {}
        await self._channel.notify("card/progress", stage=stage, done=done, total=total, **shown)

    async def declined(self) -> None:
        """Show the error that follows as the user's own choice, not as a failure."""
        await self._channel.call("card/finish", declined=True)

    async def finish(
        self,
        title: str,
        *,
        outcome: str = "",
        tone: Tone = "neutral",
        lines: Sequence[str] = (),
        warnings: Sequence[str] = (),
        file: str | None = None,
        actions: Sequence[Action] = (),
        panel: str = "",
        panel_parameters: Mapping[str, str] | None = None,
    ) -> None:
        """Show this in place of the reply's text.

        `file` gets Open and Download buttons. It must be a path that `fs.write_text` returned
        during this command; any other gives a `HostError` with the code `NOT_WRITTEN`.
        `panel` names one of the plugin's panels, which opens now and gets a button.
        """
        await self._channel.call(
            "card/finish",
            title=title,
            outcome=outcome,
            tone=tone,
            lines=list(lines),
            warnings=list(warnings),
            file=file,
            actions=[asdict(action) for action in actions],
            panel=_panel(panel, panel_parameters) if panel else None,
        )


def _panel(name: str, parameters: Mapping[str, str] | None) -> dict[str, object]:
    return {"name": name, "parameters": dict(parameters or {})}
