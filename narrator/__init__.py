"""Turn an agent's session into a report that is true, safe to send and can be checked.

    session = narrator.load("session.jsonl")
    report = narrator.prepare(session, lang="en")        # the facts, redacted
    report = await narrator.summarize(report, model)     # optional
    text = narrator.render(report, "html")

docs/python.md describes every name here. Each is imported on first use, so that
`dsh-narrator --help` waits for none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from narrator._api import closing_status, plan, prepare, render, send, summarize, unsummarized
    from narrator._digest.account import AccountPlan, without_account
    from narrator._digest.gather import digest
    from narrator._digest.model import Digest, DigestSession
    from narrator._digest.render import render_digest
    from narrator._digest.wording import digest_overview
    from narrator._errors import (
        PHRASES,
        NarratorError,
        NetworkError,
        SchemaError,
        SessionError,
        UsageError,
    )
    from narrator._http import origin, post
    from narrator._redaction import (
        Exposed,
        Hidden,
        LastingRedactor,
        Level,
        Policy,
        Redacted,
        Redactor,
        common_start,
        one_line,
        outside_placeholder,
        shorten,
    )
    from narrator._redaction.leftovers import Leftover, LeftoverKind, leftovers
    from narrator._render.glance import Glance, doubted_claims, glance
    from narrator._render.overview import Overview, overview
    from narrator._render.templates import style_sheet, template_environment
    from narrator._report import (
        Attention,
        Claim,
        Concern,
        Facts,
        Report,
        Schema,
        Status,
        SummaryStatus,
        Verdict,
        latest_handoff,
        note_handoff,
        status_label,
        what_was_hidden,
    )
    from narrator._schema import LocalFiles, SchemaFiles, find_schema
    from narrator._sources import list_sessions, load, session_error, session_homes
    from narrator._summary import Limits, Prompt, SummaryModel, estimate_tokens
    from narrator._summary.chat_model import ChatModel
    from narrator._summary.plan import Plan

__all__ = [
    "PHRASES",
    "AccountPlan",
    "Attention",
    "ChatModel",
    "Claim",
    "Concern",
    "Digest",
    "DigestSession",
    "Exposed",
    "Facts",
    "Glance",
    "Hidden",
    "LastingRedactor",
    "Leftover",
    "LeftoverKind",
    "Level",
    "Limits",
    "LocalFiles",
    "NarratorError",
    "NetworkError",
    "Overview",
    "Plan",
    "Policy",
    "Prompt",
    "Redacted",
    "Redactor",
    "Report",
    "Schema",
    "SchemaError",
    "SchemaFiles",
    "SessionError",
    "Status",
    "SummaryModel",
    "SummaryStatus",
    "UsageError",
    "Verdict",
    "closing_status",
    "common_start",
    "digest",
    "digest_overview",
    "doubted_claims",
    "estimate_tokens",
    "find_schema",
    "glance",
    "latest_handoff",
    "leftovers",
    "list_sessions",
    "load",
    "note_handoff",
    "one_line",
    "origin",
    "outside_placeholder",
    "overview",
    "plan",
    "post",
    "prepare",
    "render",
    "render_digest",
    "send",
    "session_error",
    "session_homes",
    "shorten",
    "status_label",
    "style_sheet",
    "summarize",
    "template_environment",
    "unsummarized",
    "what_was_hidden",
    "without_account",
]

_HOMES = {
    "_errors": "PHRASES NarratorError NetworkError SchemaError SessionError UsageError",
    "_sources": "list_sessions load session_error session_homes",
    "_digest.account": "AccountPlan without_account",
    "_digest.gather": "digest",
    "_digest.model": "Digest DigestSession",
    "_digest.render": "render_digest",
    "_digest.wording": "digest_overview",
    "_http": "origin post",
    "_schema": "LocalFiles SchemaFiles find_schema",
    "_summary": "Limits SummaryModel Prompt estimate_tokens",
    "_api": "closing_status plan prepare render send summarize unsummarized",
    "_redaction.leftovers": "Leftover LeftoverKind leftovers",
    "_render.glance": "Glance doubted_claims glance",
    "_render.overview": "Overview overview",
    "_render.templates": "style_sheet template_environment",
    "_summary.plan": "Plan",
    "_summary.chat_model": "ChatModel",
    "_report": "Claim Facts Report Schema Status SummaryStatus Verdict latest_handoff note_handoff "
    "status_label what_was_hidden Attention Concern",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = next((home for home, names in _HOMES.items() if name in names.split()), "_redaction")
    return getattr(import_module(f"{__name__}.{home}"), name)
