"""The pipeline: a session becomes a report, a model adds to it, and it is written out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, Literal

from dsh_bridge.kit import LANGUAGES, language_named, nearest, well_formed
from dsh_bridge.session import Session
from narrator._errors import PHRASES, UsageError
from narrator._facts import establish_facts
from narrator._redaction import (
    Level,
    Redacted,
    Redactor,
    exposed,
    hidden,
    hold,
    learn,
    learn_from_steps,
    protect,
    spare_name,
    unmatched,
)
from narrator._report import Narration, Report, Schema, Status, SummaryStatus, Trace
from narrator._report.selection import left_out, told
from narrator._schema import BUILT_IN, built_in, find_schema, redact_schema
from narrator._summary import Limits, Progress, SummaryModel

if TYPE_CHECKING:
    from narrator._summary.plan import Plan


def prepare(
    session: Session,
    *,
    lang: str = "en",
    redact: str = "strict",
    hide: Iterable[str] = (),
    keep: Iterable[str] = (),
    credentials: Mapping[str, str] | None = None,
    turns: Sequence[tuple[int, int]] = (),
    schema: str | Schema = "summary",
    detail: Literal["auto", "brief", "full"] = "auto",
) -> Report:
    """Establish the facts, and redact. Nothing is sent, and nothing is written.

    `credentials` are values to hide exactly, by name, such as the host's own keys.
    `turns` narrows the report to these inclusive ranges. `schema` gives Markdown its layout.
    """
    lang = _one_of(LANGUAGES, language_named(lang) or lang, "lang")
    level = Level(_one_of(tuple(Level), redact, "redact"))
    _one_of(("auto", "brief", "full"), detail, "detail")
    if isinstance(schema, str):
        schema = built_in(_one_of(BUILT_IN, schema, "schema"))
    hide = [hide] if isinstance(hide, str) else list(hide)
    redactor = Redactor(level, hide=hide, keep=keep)
    hold(redactor, credentials or {})
    spare_name(redactor, PureWindowsPath(session.cwd).name)  # it takes either separator

    shown = told(session, turns)
    if turns:  # a question may be left out, and its answer told
        learn_from_steps(redactor, session.inherited + session.steps)
    # A value may be recognisable only in what is left out, and occur bare in the rest.
    learn(redactor, left_out(session, shown))
    # Before redaction, which may change a command or a path beyond recognition.
    facts = establish_facts(shown)
    trace = protect(redactor, Trace(shown, facts))
    return Report(
        trace=trace,
        exposed=exposed(redactor, trace.value.session),
        narration=protect(redactor, Narration(status=SummaryStatus.NO_LLM)),
        schema=redact_schema(redactor, schema),
        hidden=hidden(redactor),
        unmatched=tuple(unmatched(redactor, hide)),
        level=level,
        lang=lang,
        detail=detail,
        selected_turns=tuple(span.number for span in facts.turns) if turns else (),
        generated_at=datetime.now().astimezone(),
        redactor=redactor,
    )


def closing_status(session: Session) -> Status:
    """The status that its report would have. It holds no text, so nothing is redacted for it."""
    return establish_facts(told(session, ())).status


async def summarize(
    report: Report,
    model: SummaryModel,
    *,
    schema: str | os.PathLike[str] | Mapping[str, Any] | Schema | None = None,
    limits: Limits = Limits(),
) -> Report:
    """Send the redacted session to `model`, and check its summary. Calling this is the consent.

    `schema` is a built-in name, a path, an HTTPS URL or a JSON Schema; by default the report's.
    """
    if schema is not None:
        found = schema if isinstance(schema, Schema) else await find_schema(schema)
        report = replace(report, schema=redact_schema(report.redactor, found))
    return await send(plan(report, model, limits=limits))


def plan(
    report: Report,
    model: SummaryModel | None,
    *,
    limits: Limits = Limits(),
    cache: Path | None = None,
) -> "Plan":
    """What `summarize` would send, for a question or a dry run. `cache` keeps notes on parts."""
    from narrator._summary.plan import Plan  # a report of the facts alone needs none of it

    return Plan(report, model, limits, cache)


async def send(plan: "Plan", progress: Progress | None = None) -> Report:
    """Make the planned requests. Whatever the model does, the report has its facts."""
    from anyio import to_thread

    from narrator._verify import verified

    narration, report = await plan.narrate(progress), plan.report
    checked = narration.beside(report.schema).beside(report.trace)
    try:
        narration = checked.derive(lambda given: verified(*given[0], given[1]))
    except Exception as error:  # a summary that could not be checked is not shown
        narration = narration.derive(lambda unchecked: replace(unchecked, summary=None))
        return unsummarized(replace(report, narration=narration), error)
    return await to_thread.run_sync(_with, report, narration, abandon_on_cancel=True)


def unsummarized(report: Report, failure: Exception) -> Report:
    """The report, saying why it has no summary."""
    from narrator._summary.failures import explain

    why = explain(failure, report.redactor, PHRASES(report.lang))
    failed = report.narration.beside(why).derive(
        lambda given: replace(given[0], status=SummaryStatus.NO_LLM, errors=(given[1],))
    )
    return _with(report, failed)


def render(report: Report, format: str = "html") -> str:  # noqa: A002 (the setting's name)
    """The report as `html`, `md` or `json`."""
    from narrator._render import WRITERS

    writer = WRITERS[_one_of(tuple(WRITERS), format, "format")]
    is_brief = report.detail == "auto" and format == "md"
    return well_formed(writer(replace(report, detail="brief") if is_brief else report))


def _with(report: Report, narration: Redacted[Narration]) -> Report:
    trace = report.trace
    if hidden(report.redactor) != report.hidden:  # the answer named a value that is bare elsewhere
        trace = protect(report.redactor, trace.value)
    return replace(report, trace=trace, narration=narration, hidden=hidden(report.redactor))


def _one_of(choices: Sequence[str], value: str, name: str) -> str:
    if value not in choices:
        close = nearest(str(value), choices)
        raise UsageError("usage.choice", name=name, choices=", ".join(choices), suggestions=close)
    return value
