"""The row `trace-memory`, as dsh sees it."""

from typing import Any

from companions._companion import Companion, settings_of
from companions.memory import _tools as tools
from companions.memory._capture import capture, save_summary, sweep
from companions.memory._command import MemoryCommand
from companions.memory._project import project_of
from companions.memory._search import MAX_QUERY
from dsh_bridge import Invocation
from dsh_bridge.kit import LANG, Phrasebook, first_word, peel_flags, strip_flags
from dsh_bridge.session.stretches import LANDMARK_EVENTS

_PHRASES = Phrasebook("companions.memory")

plugin = Companion("trace-memory", _PHRASES, settings_of("companions.memory"), ["sessions", "fs"])


def _object(*required: str, **properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(required)}


@plugin.command(
    "memory",
    description=plugin.purpose,
    hint="recall QUERY | read ID | resume | forget ID | export [FILE] | import FILE | status",
)
async def memory(call: Invocation) -> str:
    with plugin.replying(call):
        line, flags = peel_flags(call.text, [LANG], dashless=True)
        if first_word(line)[0].lower() != "recall":  # no character of a query is syntax
            line, flags = strip_flags(call.text, [LANG])
        lang = plugin.chosen_language(call, flags)
    with plugin.replying(call, lang) as t:
        return await MemoryCommand(call, t).run("help" if "--help" in flags else line)


@plugin.on_events(*LANDMARK_EVENTS)
async def remember(call: Invocation) -> None:
    project = project_of(call)
    with plugin.replying(call):
        # The last process may have died with work undone, in a session that stays closed.
        if await capture(call, project, call.session_id) and not project.swept:
            await sweep(call, project)


@plugin.before_compaction()
async def save_first(call: Invocation, summary: str | None) -> None:
    project = project_of(call)
    with plugin.replying(call):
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
    with plugin.replying(call):
        return await tools.answer(call, tools.recall, arguments)


@plugin.tool(
    "memory_read",
    when="tool",
    parameters=_object("id", id={"type": "string"}, page={"type": "integer", "minimum": 1}),
)
async def memory_read(call: Invocation, arguments: dict[str, Any]) -> str:
    """Read the whole of a record that memory_recall or session_resume named, a page at a time."""
    with plugin.replying(call):
        return await tools.answer(call, tools.read, arguments)


@plugin.tool("session_resume", when="tool", parameters=_object())
async def session_resume(call: Invocation, arguments: dict[str, Any]) -> str:
    """Find where earlier work in this project stopped: the latest compaction summary and the
    latest messages. Use it when asked to carry on. A summary is a model's account, so check it
    against the messages, and do not assume that a request is still open or has been met."""
    with plugin.replying(call):
        return await tools.answer(call, tools.resume, call)
