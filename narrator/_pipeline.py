"""The order of work, the same in dsh and in a terminal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

import anyio

from dsh_bridge._faults import describe_fault
from dsh_bridge.session import LogError, Reply
from narrator._audit import AuditLine
from narrator._consent import about_unmatched, question, session_name, what_was_hidden
from narrator._disk import reason_for
from narrator._exits import Cause, Exit, Stop
from narrator._filing import file_stem, unwritable, write_new
from narrator._i18n import Translator
from narrator._options import Options
from narrator._outcome import Outcome, Written, lead_line, warnings_about
from narrator._ports import Consent, Host, Model
from narrator._redaction import Redacted, Redactor, hidden, protect, unmatched
from narrator._render import headline, render
from narrator._report import Narration, Report, Schema, SummaryStatus, Trace
from narrator._schema.find import find_schema
from narrator._schema.redact import redact_schema
from narrator._trace import redacted_trace
from narrator._upload import upload

if TYPE_CHECKING:
    from narrator._summary.job import Job

T = TypeVar("T")


async def narrate(options: Options, host: Host, sent: list[str] | None = None) -> Outcome:
    """Raises `Stop` if the run ends without a file. `sent` is told of what leaves, for a cancel."""
    return await _Run(options, host, [] if sent is None else sent).run()


async def _off_loop(work: Callable[[], T]) -> T:
    """Long computing, with the event loop left free to hear a cancel."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


@dataclass
class _Run:
    options: Options
    host: Host
    sent: list[str]

    def __post_init__(self) -> None:
        self.t = Translator(self.options.lang)
        self.redactor = Redactor(self.options.level, hide=self.options.hide, keep=self.options.keep)
        self.now = datetime.now().astimezone()
        self.warnings: list[str] = []
        self.unmatched: list[int] = []

    async def run(self) -> Outcome:
        found = await find_schema(self.options.schema, self.options.schema_dir, self.host)
        await self._check_writable()
        trace = await self._read()
        schema = redact_schema(self.redactor, found)
        self.unmatched = unmatched(self.redactor, self.options.typed_terms)
        self.warnings += about_unmatched(self.unmatched, self.t)
        if self.options.dry_run:
            return await self._dry_run(trace, schema)

        job, failure = None, None
        if not self.options.no_llm:
            model, failure = await self._find_model(trace)
            job = await self._prepare(trace, schema, model) if model else None
        audit = await self._get_consent(trace, job)

        known = self._hidden_count()
        if job:
            self.sent.append(self.t("sent.model", model=job.model_name))
            narration = await job.narrate(self.redactor, self.host.progress)
        else:
            errors = (failure,) if failure else ()
            narration = protect(
                self.redactor, Narration(status=SummaryStatus.NO_LLM, errors=errors)
            )
        if self._hidden_count() > known:  # the answer named a value that the trace holds bare
            trace = await _off_loop(lambda: protect(self.redactor, trace.value))

        report = self._report(trace, schema, narration)
        return await self._upload(report, audit, await self._publish(report))

    async def _check_writable(self) -> None:
        try:
            await self.host.check_writable(self.options.output)
        except OSError as error:
            raise unwritable(self.options.output, error) from None

    async def _read(self) -> Redacted[Trace]:
        await self.host.progress(self.t("stage.reading"))
        try:
            session = await self.host.read_session(self.options.source)
        except LogError as error:
            name = self.options.source or self.t("session.current")
            detail = Cause(error.detail)
            key, close = f"session.{error.problem}", error.candidates[:5]
            raise Stop(Exit.SESSION, key, name=name, detail=detail, suggestions=close) from None
        await self.host.progress(self.t("stage.redacting"))
        return await _off_loop(lambda: redacted_trace(session, self.options.turns, self.redactor))

    async def _find_model(self, trace: Redacted[Trace]) -> tuple[Model | None, str | None]:
        """The model, or why there is none."""
        from narrator._summary.failures import explain

        replies = (step for step in reversed(trace.value.session.steps) if isinstance(step, Reply))
        last_used = next((reply.model for reply in replies if reply.model), "")
        try:
            return await self.host.model(self.options.model, last_used), None
        except Exception as error:
            return None, explain(error, self.redactor, self.t).value

    async def _prepare(
        self, trace: Redacted[Trace], schema: Redacted[Schema], model: Model | None
    ) -> "Job":
        from narrator._summary.job import Job  # a report of the facts alone needs none of it

        return await _off_loop(lambda: Job(trace, schema, model, self.options))

    async def _dry_run(self, trace: Redacted[Trace], schema: Redacted[Schema]) -> Outcome:
        model, _ = await self._find_model(trace)  # for its context window, if it can be had
        job = await self._prepare(trace, schema, model)
        await self._audit(trace, confirmed=False)
        file = await self._write(trace, job.transcript().value, "dry-run.txt")
        size = self.t("done.dry-run.size", count=job.cost.requests, tokens=f"{job.cost.tokens:,}")
        return Outcome(
            path=file.path,
            lead=lead_line("done.dry-run", file, self._hidden_count(), self.t),
            lines=(size, what_was_hidden(self.options.level, hidden(self.redactor), self.t)),
            warnings=tuple(self.warnings),
            title=self.t("done.dry-run.title"),
        )

    async def _get_consent(self, trace: Redacted[Trace], job: "Job | None") -> AuditLine:
        """Returns only if nothing is to be sent, or if sending was agreed to and is on record."""
        if not job and not self.options.upload:
            return await self._audit(trace, confirmed=False)
        consent = Consent.REFUSED
        try:
            consent = await self._ask(trace, job)
        finally:
            with anyio.CancelScope(shield=True):
                line = await self._audit(trace, confirmed=consent is Consent.GIVEN)
        if consent is not Consent.GIVEN:
            raise Stop(Exit.DECLINED, "declined" if consent is Consent.REFUSED else "nobody-to-ask")
        return line

    async def _ask(self, trace: Redacted[Trace], job: "Job | None") -> Consent:
        if not self.options.ask_first:
            return Consent.GIVEN
        await self.host.progress(self.t("stage.asking"))
        asked = question(
            self.t,
            session=session_name(trace.value.session, self.host.current_session, self.t),
            level=self.options.level,
            hidden=hidden(self.redactor),
            unmatched=self.unmatched,
            model=job.model_name if job else "",
            cost=job.cost if job else None,
            upload_to=self.options.upload.origin if self.options.upload else "",
        )
        return await self.host.ask(asked)

    async def _audit(self, trace: Redacted[Trace], *, confirmed: bool) -> AuditLine:
        line = AuditLine(
            time_ms=int(self.now.timestamp() * 1000),
            session_id=trace.derive(lambda trace: trace.session.id),
            level=self.options.level,
            hidden=hidden(self.redactor),
            confirmed=confirmed,
            sent=confirmed,  # written first, so that nothing can leave without a record
        )
        if log := self.options.audit:
            try:
                await anyio.to_thread.run_sync(log.append, line)
            except OSError as error:
                key = "audit.blocks" if confirmed else "audit.failed"
                stop = Stop(Exit.WRITE, key, path=log.folder, reason=reason_for(error))
                if confirmed:
                    raise stop from None
                self.warnings.append(stop.text(self.t))
        return line

    def _report(
        self, trace: Redacted[Trace], schema: Redacted[Schema], narration: Redacted[Narration]
    ) -> Report:
        turns = tuple(span.number for span in trace.value.facts.turns)
        return Report(
            trace=trace,
            narration=narration,
            schema=schema,
            hidden=hidden(self.redactor),
            level=self.options.level,
            lang=self.options.lang,
            full=self.options.full,
            selected_turns=turns if self.options.turns else (),
            generated_at=self.now,
        )

    async def _publish(self, report: Report) -> Outcome:
        await self.host.progress(self.t("stage.rendering"))
        try:
            text = await _off_loop(lambda: render(report, self.options.format))
        except Exception as error:
            raise Stop(Exit.WRITE, "write.render", fault=describe_fault(error)) from None
        file = await self._write(report.trace, text, self.options.format)
        failed = not self.options.no_llm and report.narration.value.status is not SummaryStatus.OK
        key = "done.without-summary" if failed else "done.report"
        return Outcome(
            code=Exit.MODEL if failed else Exit.OK,
            path=file.path,
            lead=lead_line(key, file, self._hidden_count(), self.t),
            warnings=(*warnings_about(report, self.t), *self.warnings),
            title=headline(report),
            status=report.trace.value.facts.status,
        )

    async def _write(self, trace: Redacted[Trace], text: str, ending: str) -> Written:
        stem = file_stem("trace", trace.value.session.id, self.now)
        return await write_new(self.host, self.options.output, stem, ending, text)

    async def _upload(self, report: Report, audit: AuditLine, local: Outcome) -> Outcome:
        if not (destination := self.options.upload):
            return local
        await self.host.progress(self.t("stage.uploading"))
        token = await self.host.upload_token() if destination.token_variable else None
        self.sent += [self.t("sent.upload", origin=destination.origin), local.lead]
        try:
            await upload(report, audit, destination, token)
        except Stop as stop:
            lead = stop.text(self.t)
            return replace(local, code=stop.code, failure=stop.key, lead=lead, lines=(local.lead,))
        return replace(local, lines=(self.t("done.uploaded", origin=destination.origin),))

    def _hidden_count(self) -> int:
        return sum(item.count for item in hidden(self.redactor))
