"""One run of the command, the same in dsh and in a terminal."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import anyio

import narrator
from dsh_bridge.home import UnreadableFile, saved_credentials
from dsh_bridge.kit import CannotWrite, Written, describe_fault, file_stem, write_new
from dsh_bridge.session import Reply
from narrator import Report, SummaryStatus, what_was_hidden
from narrator._app.audit import AuditLine
from narrator._app.consent import about_unmatched, question
from narrator._app.exits import CannotRender, Declined, Exit, UploadFailed
from narrator._app.options import Options
from narrator._app.outcome import RunResult, lead_line, warnings_about
from narrator._app.ports import Consent, Host
from narrator._app.upload import upload

T = TypeVar("T")


async def _off_loop(work: Callable[[], T]) -> T:
    """Long computing, with the event loop left free to hear a cancel."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


class CommandRun:
    """`sent` says what has left so far, for the reply to a cancel."""

    def __init__(self, options: Options, host: Host) -> None:
        self.sent: list[str] = []
        self._options, self._host = options, host
        self._t = narrator.PHRASES(options.lang)
        self._warnings: list[str] = []

    async def narrate(self) -> RunResult:
        """Raises a `Refusal` if the run ends without a file."""
        report, plan = await self._prepare(), None
        if self._options.dry_run:
            return await self._dry_run(report)
        if not self._options.no_llm:
            report, plan = await self._plan(report)
        audit = await self._get_consent(report, plan)
        if plan and plan.model:
            self.sent.append(self._t("sent.model", model=plan.model.name))
            report = await narrator.send(plan, self._host.progress)
        return await self._upload(report, audit, await self._publish(report))

    async def _prepare(self) -> Report:
        options, host = self._options, self._host
        schema = await narrator.find_schema(options.schema, options.schema_dir, host)
        try:
            await host.check_writable(options.output)
        except OSError as error:
            raise CannotWrite(error, path=options.output) from None
        await host.progress(self._t("stage.reading"))
        session = await host.read_session(options.source)
        await host.progress(self._t("stage.redacting"))
        credentials = await self._credentials()
        return await _off_loop(
            lambda: narrator.prepare(
                session,
                lang=options.lang,
                redact=options.level,
                hide=options.hide,
                keep=options.keep,
                credentials=credentials,
                turns=options.turns,
                schema=schema,
                detail=options.detail,
            )
        )

    async def _credentials(self) -> dict[str, str]:
        saved: dict[str, str] = {}
        try:
            saved = await anyio.to_thread.run_sync(saved_credentials, self._host.home)
        except UnreadableFile as error:
            self._warnings.append(self._t("warning.no-credentials", name=error.path.name))
        live = await self._host.credentials()
        # A variable can shadow a saved key of the same name, and both are to be hidden.
        return live | {f"{n} (dsh)" if live.get(n, v) != v else n: v for n, v in saved.items()}

    async def _plan(self, report: Report) -> tuple[Report, "narrator.Plan | None"]:
        """Without a model there is no plan, and the report says why."""
        options = self._options
        replies = (step for step in reversed(report.session.steps) if isinstance(step, Reply))
        last_used = next((reply.model for reply in replies if reply.model), "")
        try:
            model, window = await self._host.model(options.model, last_used, report.session.agent)
        except Exception as error:
            return narrator.unsummarized(report, error), None
        limits = replace(options.limits, context_window=window)
        cache = None if options.dry_run else options.cache_dir
        return report, await _off_loop(
            lambda: narrator.plan(report, model, limits=limits, cache=cache)
        )

    async def _dry_run(self, report: Report) -> RunResult:
        t, limits = self._t, self._options.limits
        _, found = await self._plan(report)  # by the model's context window, if that can be had
        plan = found or await _off_loop(lambda: narrator.plan(report, None, limits=limits))
        await self._audit(report, confirmed=False)
        file = await self._write(report, plan.text(), "dry-run.txt")
        size = t("done.dry-run.size", count=plan.requests, tokens=f"{plan.tokens:,}")
        return RunResult(
            path=file.path,
            lead=lead_line("done.dry-run", file, report, t),
            lines=(size, what_was_hidden(report.level, report.hidden, t)),
            warnings=(*self._unmatched(report), *self._warnings),
            title=t("done.dry-run.title"),
        )

    async def _get_consent(self, report: Report, plan: "narrator.Plan | None") -> AuditLine:
        """Returns only if nothing is to be sent, or if sending was agreed to and is on record."""
        if not plan and not self._options.upload:
            return await self._audit(report, confirmed=False)
        consent = Consent.REFUSED
        try:
            consent = await self._ask(report, plan) if self._options.ask_first else Consent.GIVEN
        finally:
            with anyio.CancelScope(shield=True):
                line = await self._audit(report, confirmed=consent is Consent.GIVEN)
        if consent is not Consent.GIVEN:
            raise Declined("declined" if consent is Consent.REFUSED else "nobody-to-ask")
        return line

    async def _ask(self, report: Report, plan: "narrator.Plan | None") -> Consent:
        await self._host.progress(self._t("stage.asking"))
        upload_to = self._options.upload.origin if self._options.upload else ""
        current, notes = self._host.current_session, self._unmatched(report)
        return await self._host.ask(question(report, plan, upload_to, current, notes))

    def _unmatched(self, report: Report) -> list[str]:
        return about_unmatched(report.unmatched, self._options.saved_terms, self._t)

    async def _audit(self, report: Report, *, confirmed: bool) -> AuditLine:
        """Written first, so that nothing can leave without a record."""
        line = AuditLine(report, confirmed)
        if log := self._options.audit:
            try:
                await anyio.to_thread.run_sync(log.append, line)
            except OSError as error:
                if confirmed:
                    raise CannotWrite(error, "audit.blocks", path=log.folder) from None
                failure = CannotWrite(error, "audit.failed", path=log.folder)
                self._warnings.append(failure.text(self._t))
        return line

    async def _publish(self, report: Report) -> RunResult:
        options, t = self._options, self._t
        await self._host.progress(t("stage.rendering"))
        try:
            text = await _off_loop(lambda: narrator.render(report, options.format))
        except Exception as error:
            raise CannotRender("write.render", fault=describe_fault(error)) from None
        file = await self._write(report, text, options.format)
        failed = not options.no_llm and report.narration.value.status is not SummaryStatus.OK
        return RunResult(
            code=Exit.MODEL if failed else Exit.OK,
            failure="model." if failed else "",
            path=file.path,
            lead=lead_line("done.without-summary" if failed else "done.report", file, report, t),
            warnings=(*warnings_about(report, t), *self._unmatched(report), *self._warnings),
            title=report.title,
            overview=await _off_loop(lambda: narrator.overview(report)),
        )

    async def _write(self, report: Report, text: str, ending: str) -> Written:
        stem = file_stem("trace", report.session.id)
        return await write_new(self._host.create_file, self._options.output, stem, ending, text)

    async def _upload(self, report: Report, audit: AuditLine, local: RunResult) -> RunResult:
        if not (destination := self._options.upload):
            return local
        await self._host.progress(self._t("stage.uploading"))
        token = await self._host.upload_token() if destination.token_variable else None
        self.sent += [self._t("sent.upload", origin=destination.origin), local.lead]
        try:
            await upload(report, audit, destination, token)
        except UploadFailed as error:
            lead, lines = error.text(self._t), (local.lead,)
            return replace(local, code=Exit.UPLOAD, failure=error.key, lead=lead, lines=lines)
        return replace(local, lines=(self._t("done.uploaded", origin=destination.origin),))
