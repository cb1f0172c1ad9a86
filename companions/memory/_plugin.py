"""The row `trace-memory`, as dsh sees it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from companions.memory import _tools as tools
from companions.memory._capture import capture, save_summary, sweep
from companions.memory._command import Command
from companions.memory._events import REMEMBERED
from companions.memory._project import project_of
from companions.memory._search import MAX_QUERY
from dsh_bridge import CommandError, Invocation, Plugin
from dsh_bridge.kit import Phrasebook, Refusal, Translator
from dsh_bridge.session import LogError

_PACKAGE = "companions.memory"
_PHRASES = Phrasebook(_PACKAGE)
_SETTINGS = json.loads((files(_PACKAGE) / "settings.json").read_bytes())


def _object(*required: str, **properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(required)}


@contextmanager
def _explained(call: Invocation) -> Iterator[Translator]:
    t = _PHRASES(call.language)
    try:
        yield t
    except LogError as error:
        raise CommandError(t("log.unreadable", code=error.problem.name)) from None
    except Refusal as refusal:
        raise CommandError(refusal.text(t)) from None


plugin = Plugin(
    "trace-memory",
    title=_PHRASES.in_every_language("plugin.title"),
    description=_PHRASES.in_every_language("plugin.description"),
    uses=["sessions", "fs"],
    settings=_SETTINGS,
    language_setting="lang",
)


@plugin.command(
    "memory",
    description=_PHRASES.in_every_language("plugin.command"),
    hint="recall QUERY | read ID | resume | forget ID | export [FILE] | import FILE | status",
)
async def memory(call: Invocation) -> str:
    with _explained(call) as t:
        return await Command(call, t).run()


@plugin.on_events(*REMEMBERED)
async def remember(call: Invocation) -> None:
    project = project_of(call)
    with _explained(call):
        # The last process may have died with work undone, in a session that stays closed.
        if await capture(call, project, call.session_id) and not project.swept:
            await sweep(call, project)


@plugin.before_compaction()
async def save_first(call: Invocation, summary: str | None) -> None:
    project = project_of(call)
    with _explained(call):
        if await capture(call, project, call.session_id) and summary and summary.strip():
            await save_summary(call, project, summary)


@plugin.tool(
    "memory_recall",
    when="tool",
    parameters=_object(
        "query",
        query={"type": "string", "maxLength": MAX_QUERY, "description": "A few keywords."},
        limit={"type": "integer", "minimum": 1, "maximum": 50, "default": tools.DEFAULT_HITS},
    ),
)
async def memory_recall(call: Invocation, arguments: dict[str, Any]) -> str:
    """Search what the user and the assistant said in this project, in any session, including
    what compaction removed. It matches words, not meanings, so use the words and the language
    that were probably used. Returns excerpts, each with an id for memory_read."""
    with _explained(call):
        return await tools.answer(call, lambda store: tools.recall(store, arguments))


@plugin.tool(
    "memory_read",
    when="tool",
    parameters=_object("id", id={"type": "string"}, page={"type": "integer", "minimum": 1}),
)
async def memory_read(call: Invocation, arguments: dict[str, Any]) -> str:
    """Read the whole of a record that memory_recall or session_resume named, a page at a time."""
    with _explained(call):
        return await tools.answer(call, lambda store: tools.read(store, arguments))


@plugin.tool("session_resume", when="tool", parameters=_object())
async def session_resume(call: Invocation, arguments: dict[str, Any]) -> str:
    """Find where earlier work in this project stopped: the latest compaction summary and the
    latest messages. Use it when asked to carry on. A summary is a model's account, so check it
    against the messages, and do not assume that a request is still open or has been met."""
    with _explained(call):
        return await tools.answer(call, lambda store: tools.resume(store, call))
