"""Asking the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import anyio

from dsh_bridge._errors import HostError, ServiceUnavailable
from dsh_bridge._services.channel import HostService

_TIMEOUT_SECONDS = 600  # with no browser connected, dsh would wait for ever
_NOBODY_TO_ASK = {"NO_PROVIDER", "DELEGATED_CALLER", "CALLER_NOT_LIVE", "ASK_ABORTED"}


@dataclass(frozen=True)
class Answer:
    """Both are empty if the user skipped or dismissed the question."""

    choice: str = ""
    typed: str = ""


class Questions(HostService):
    async def ask(
        self,
        question: str,
        options: Sequence[str] = (),
        *,
        header: str = "",
        detail: str = "",
        timeout: float = _TIMEOUT_SECONDS,  # noqa: ASYNC109
    ) -> Answer | None:
        """The user's answer, or None if nobody could be asked or nobody answered in time.

        `question` is one line of plain text. `detail` is Markdown whose images the browser
        loads, so put text that you did not write in a code span or fence.
        """
        choices = [{"label": label} for label in options]
        extras = {"options": choices, "header": header, "detail": detail}
        item = {"id": "question", "question": question} | {k: v for k, v in extras.items() if v}
        with anyio.move_on_after(timeout):
            try:
                reply = await self._channel.call("questions/ask", questions=[item])
            except ServiceUnavailable:
                return None
            except HostError as error:
                if error.code in _NOBODY_TO_ASK:
                    return None
                if error.code == "ASK_CANCELLED":
                    return Answer()
                raise
            given: dict[str, Any] = next(iter(reply["answers"]), {})
            typed, selected = given.get("custom", ""), given.get("selected", ())
            return Answer(selected[0] if len(selected) == 1 and not typed else "", typed)
        return None

    async def confirm(
        self, question: str, *, yes: str = "Yes", no: str = "No", detail: str = ""
    ) -> bool:
        """True only if the user picked `yes`."""
        return await self.ask(question, [yes, no], detail=detail) == Answer(choice=yes)
