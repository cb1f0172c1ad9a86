"""One run of the command, the same in dsh and in a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import anyio

import narrator
from dsh_bridge.home import UnreadableFile, saved_credentials
from dsh_bridge.kit import CannotWrite, Translator, Written, describe_fault, file_stem, write_new
from dsh_bridge.session import Reply
from narrator import Policy, Report, SummaryStatus, what_was_hidden
from narrator._app.audit import AuditLine
from narrator._app.consent import about_unmatched, closing_question, question
from narrator._app.exits import CannotRender, Declined, Exit, UploadFailed
from narrator._app.options import Options
from narrator._app.outcome import RunResult, lead_line, warnings_about
from narrator._app.ports import Consent, Host
from narrator._app.review import Draft, Outgoing, Review, leftovers_in
from narrator._app.upload import upload, upload_body

T = TypeVar("T")
_Prepare = Callable[[Policy], Report]


async def _off_loop(work: Callable[[], T]) -> T:
    """Long computing, with the event loop left free to hear a cancel."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


async def host_credentials(host: Host, warnings: list[str], t: Translator) -> dict[str, str]:
    saved: dict[str, str] = {}
    try:
        saved = await anyio.to_thread.run_sync(saved_credentials, host.home)
    except UnreadableFile as error:
        warnings.append(t("warning.no-credentials", name=error.path.name))
    live = await host.credentials()
    # A variable can shadow a saved key of the same name, and both are to be hidden.
    return live | {f"{n} (dsh)" if live.get(n, v) != v else n: v for n, v in saved.items()}


class CommandRun:
    """`sent` says what has left so far, for the reply to a cancel."""

    def __init__(self, options: Options, host: Host) -> None:
        self.sent: list[str] = []
        self._options, self._host = options, host
        self._t = narrator.PHRASES(options.lang)
        self._warnings: list[str] = []
        self._upload_to = options.upload.origin if options.upload and not options.dry_run else ""
        self._asked = False
        self._review: Review | None = None

    @property
    def policy(self) -> Policy:
        """The run's terms, with those that were ticked."""
        return self._policy_with(self._review.terms if self._review else ())

    async def narrate(self) -> RunResult:
        """Raises a `Refusal` if the run ends without a file."""
        prepare = await self._read()
        draft, audit = await self._get_consent(await self._draft(prepare), prepare)
        report, plan = draft.report, draft.plan
        if plan and self._options.dry_run:
            return await self._dry_run(report, plan)
        if self._sends(draft) and not self._asked:
            self._warnings += await self._about_leftovers(report, await self._outgoing(draft))
        if plan and plan.model:
            self.sent.append(self._t("sent.model", model=plan.model.name))
            report = await narrator.send(plan, self._host.progress)
        return await self._upload(report, audit, await self._publish(report))

    async def _read(self) -> _Prepare:
        options, host = self._options, self._host
        schema = await narrator.find_schema(options.schema, options.schema_dir, host)
        try:
            await host.check_writable(options.output)
        except OSError as error:
            raise CannotWrite(error, path=options.output) from None
        await host.progress(self._t("stage.reading"))
        session = await host.read_session(options.source)
        await host.progress(self._t("stage.redacting"))
        credentials = await host_credentials(self._host, self._warnings, self._t)
        return lambda policy: narrator.prepare(
            session,
            lang=options.lang,
            redact=options.level,
            hide=policy.hide,
            keep=policy.keep,
            credentials=credentials,
            turns=options.turns,
            schema=schema,
            detail=options.detail,
        )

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

    async def _draft(self, prepare: _Prepare, terms: Sequence[str] = ()) -> Draft:
        options, policy = self._options, self._policy_with(terms)
        report = await _off_loop(lambda: prepare(policy))
        if options.dry_run:
            _, found = await self._plan(report)  # by the model's context window, if that can be had
            unsent = partial(narrator.plan, report, None, limits=options.limits)
            return Draft(report, found or await _off_loop(unsent))
        return Draft(report, None) if options.no_llm else Draft(*await self._plan(report))

    async def _dry_run(self, report: Report, plan: "narrator.Plan") -> RunResult:
        t = self._t
        note = await self._about_leftovers(report, [Outgoing("", plan.text())])
        file = await self._write(report, plan.text(), "dry-run.txt")
        size = t("done.dry-run.size", count=plan.requests, tokens=f"{plan.tokens:,}")
        return RunResult(
            path=file.path,
            lead=lead_line("done.dry-run", file, report, t),
            lines=(size, what_was_hidden(report.level, report.hidden, t), *note),
            warnings=(*self._unmatched(report), *self._warnings),
            title=t("done.dry-run.title"),
        )

    def _sends(self, draft: Draft) -> bool:
        return bool(draft.plan or self._options.upload) and not self._options.dry_run

    async def _get_consent(self, draft: Draft, prepare: _Prepare) -> tuple[Draft, AuditLine]:
        """Returns only if nothing is to be sent, or if sending was agreed to and is on record."""
        options, confirmed = self._options, False
        self._asked = options.review_first or (options.ask_first and self._sends(draft))
        try:
            consent = await self._ask(draft) if self._asked else Consent.GIVEN
            if consent is Consent.REVIEW:
                consent, draft = await self._offer_review(draft, prepare)
            confirmed = consent is Consent.GIVEN and self._sends(draft)
        finally:
            with anyio.CancelScope(shield=True):
                line = await self._audit(draft.report, confirmed=confirmed)
        if consent is not Consent.GIVEN:
            raise Declined("declined" if consent is Consent.REFUSED else "nobody-to-ask")
        return draft, line

    async def _ask(self, draft: Draft) -> Consent:
        if self._options.review_first:
            return Consent.REVIEW
        await self._host.progress(self._t("stage.asking"))
        current, notes = self._host.current_session, self._unmatched(draft.report)
        asked = question(draft.report, draft.plan, self._upload_to, current, notes)
        return await self._host.ask(asked)

    async def _offer_review(self, draft: Draft, prepare: _Prepare) -> tuple[Consent, Draft]:
        found = await _off_loop(partial(leftovers_in, draft.report, await self._outgoing(draft)))
        review = self._review = Review(draft, found, partial(self._draft, prepare), self._outgoing)
        plan = draft.plan if self._sends(draft) else None
        consent = await self._host.review(review, closing_question(plan, self._upload_to, self._t))
        await self._host.progress(self._t("stage.redacting"))
        return consent, await review.draft()

    async def _outgoing(self, draft: Draft) -> list[Outgoing]:
        """What would leave. If nothing would, the report, which its owner may pass on."""
        report, plan, t, texts = draft.report, draft.plan, self._t, []
        if plan:
            texts.append(Outgoing(t("review.to-model"), await _off_loop(plan.text)))
        if self._upload_to:
            key = "review.to-server.summary" if plan else "review.to-server"
            body = await _off_loop(lambda: upload_body(report, AuditLine(report, confirmed=True)))
            texts.append(Outgoing(t(key, origin=self._upload_to), body))
        return texts or [self._as_file(await self._render(report))]

    def _as_file(self, text: str) -> Outgoing:
        is_page = self._options.format == "html"
        return Outgoing(self._t("review.to-file"), text, is_page)

    async def _about_leftovers(self, report: Report, texts: Sequence[Outgoing]) -> list[str]:
        """For a run that asked nothing. It gives their number alone, since a reply is logged."""
        found = [] if self._asked else await _off_loop(lambda: leftovers_in(report, texts))
        return [self._t("review.unseen", count=len(found))] if found else []

    def _policy_with(self, terms: Sequence[str]) -> Policy:
        """A tick overrules a term to keep."""
        hide_ticked = Policy(tuple(terms)).terms_hider()
        keep = tuple(kept for kept in self._options.keep if hide_ticked(kept) == kept)
        return Policy((*self._options.hide, *terms), keep)

    def _unmatched(self, report: Report) -> list[str]:
        given = [position for position in report.unmatched if position <= len(self._options.hide)]
        return about_unmatched(given, self._options.saved_terms, self._t)

    async def _audit(self, report: Report, *, confirmed: bool) -> AuditLine:
        """Written first, so that nothing can leave without a record."""
        line = AuditLine(report, confirmed)
        if log := self._options.audit:
            self._warnings += await log.record(line, self._t)
        return line

    async def _render(self, report: Report) -> str:
        try:
            return await _off_loop(lambda: narrator.render(report, self._options.format))
        except Exception as error:
            raise CannotRender("write.render", fault=describe_fault(error)) from None

    async def _publish(self, report: Report) -> RunResult:
        options, t = self._options, self._t
        await self._host.progress(t("stage.rendering"))
        text = await self._render(report)
        is_local = not (self.sent or options.upload)
        note = await self._about_leftovers(report, [self._as_file(text)]) if is_local else []
        file = await self._write(report, text, options.format)
        failed = not options.no_llm and report.narration.value.status is not SummaryStatus.OK
        return RunResult(
            code=Exit.MODEL if failed else Exit.OK,
            failure="model." if failed else "",
            path=file.path,
            lead=lead_line("done.without-summary" if failed else "done.report", file, report, t),
            lines=tuple(note),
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
