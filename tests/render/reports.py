"""Reports to render: the real facts, redactor and claim checker, with the summary given."""

from datetime import datetime, timedelta, timezone

from dsh_bridge.session import Usage
from narrator._facts import establish_facts
from narrator._redaction import Level, Redactor, hidden, protect
from narrator._report import Narration, Reading, Report, Schema, SummaryStatus, Trace
from narrator._schema.find import built_in
from narrator._verify import verified

NOW = datetime(2026, 10, 1, 9, 30, tzinfo=timezone(timedelta(hours=8)))


def report_of(
    session, summary=None, *, schema="summary", lang="en", full=True, level="strict", **more
):
    """`schema` is a name or a document. `more` has `turns`, and any fields of the narration."""
    redactor = Redactor(level=level)
    trace = protect(redactor, Trace(session, establish_facts(session)))
    schema = built_in(schema) if isinstance(schema, str) else Schema("custom", schema, False)
    turns = more.pop("turns", ())
    fields = {"status": SummaryStatus.NO_LLM}
    if summary is not None:
        fields = {
            "status": SummaryStatus.OK,
            "summary": summary,
            "model": "deepseek-flash",
            "reading": tuple((turn.number, Reading.FULL) for turn in trace.value.facts.turns),
            "requests": 1,
            "usage": Usage(3200, 410),
        }
    return Report(
        trace=trace,
        narration=protect(redactor, Narration(**fields | more)).derive(
            lambda narration: verified(narration, schema, trace.value)
        ),
        schema=protect(redactor, schema),
        hidden=hidden(redactor),
        level=Level(level),
        lang=lang,
        detail="full" if full else "brief",
        redactor=redactor,
        selected_turns=turns,
        generated_at=NOW,
    )
