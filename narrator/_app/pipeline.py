"""What the runs of a report and of a digest share: consent, review, the audit log and delivery."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

import anyio

import narrator
from dsh_bridge.kit import CannotWrite, Written, describe_fault, write_new
from narrator import Limits, Policy, SummaryModel, what_was_hidden
from narrator._app.audit import AuditLine
from narrator._app.consent import about_unmatched, closing_question, question
from narrator._app.credentials import with_saved
from narrator._app.exits import CannotRender, Declined, Exit, UploadFailed
from narrator._app.options import Options
from narrator._app.outcome import RunResult, lead_line
from narrator._app.ports import Consent, Host
from narrator._app.review import Document, Draft, Outgoing, Plan, Review, leftovers_in
from narrator._app.upload import upload, upload_body

T = TypeVar("T")


async def off_loop(work: Callable[[], T]) -> T:
    """Long computing, with the event loop left free to hear a cancel."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


class DocumentRun(ABC, Generic[Document, Plan]):
    """The same in dsh and in a terminal. `sent` says what has left, for the reply to a cancel."""

    def __init__(self, options: Options, host: Host) -> None:
        self.sent: list[str] = []
        self._options, self._host = options, host
        self._t = narrator.PHRASES(options.lang)
        self._warnings: list[str] = []
        self._upload_to = options.upload.origin if options.upload and not options.dry_run else ""
        self._asked = False
        self._review: Review | None = None

    @abstractmethod
    async def _read(self) -> Callable[[Policy], Document]:
        """Read the logs once. What it returns redacts them, again after each tick of a review."""

    @abstractmethod
    def _last_model(self, document: Document) -> tuple[str, str]:
        """The model that did the work, and its agent."""

    @abstractmethod
    def _plan(self, document: Document, model: SummaryModel | None, limits: Limits) -> Plan: ...

    @abstractmethod
    def _without_model(self, document: Document, failure: Exception) -> Document: ...

    @abstractmethod
    async def _send(self, plan: Plan) -> Document: ...

    @abstractmethod
    def _text(self, document: Document, form: str) -> str: ...

    @abstractmethod
    def _stem(self, document: Document) -> str:
        """How its file's name begins."""

    @abstractmethod
    def _result(self, document: Document, file: Written) -> RunResult: ...

    @property
    def policy(self) -> Policy:
        """The run's terms, with those that were ticked."""
        return self._policy_with(self._review.terms if self._review else ())

    async def narrate(self) -> RunResult:
        """Raises a `Refusal` if the run ends without a file."""
        prepare = await self._read()
        draft, audit = await self._get_consent(await self._draft(prepare), prepare)
        document, plan = draft.document, draft.plan
        if plan and self._options.dry_run:
            return await self._dry_run(document, plan)
        if self._sends(draft) and not self._asked:
            self._warnings += await self._about_leftovers(document, await self._outgoing(draft))
        if plan and plan.model:
            self.sent.append(self._t("sent.model", model=plan.model.name))
            document = await self._send(plan)
        return await self._upload(document, audit, await self._publish(document))

    async def _check_output(self) -> None:
        """Before any long reading."""
        try:
            await self._host.check_writable(self._options.output)
        except OSError as error:
            raise CannotWrite(error, path=self._options.output) from None

    async def _credentials(self) -> dict[str, str]:
        live = await self._host.credentials()
        held, warnings = await off_loop(lambda: with_saved(live, self._host.home, self._t))
        self._warnings += warnings
        return held

    async def _draft(
        self, prepare: Callable[[Policy], Document], terms: Sequence[str] = ()
    ) -> Draft[Document, Plan]:
        """Without a model there is no plan, and the document says why."""
        options, policy = self._options, self._policy_with(terms)
        document = await off_loop(lambda: prepare(policy))
        if options.no_llm and not options.dry_run:
            return Draft(document, None)
        try:
            model, window = await self._host.model(options.model, *self._last_model(document))
        except Exception as error:
            if not options.dry_run:
                return Draft(self._without_model(document, error), None)
            model, window = None, None
        limits = replace(options.limits, context_window=window)
        return Draft(document, await off_loop(lambda: self._plan(document, model, limits)))

    async def _dry_run(self, document: Document, plan: Plan) -> RunResult:
        t = self._t
        note = await self._about_leftovers(document, [Outgoing("", plan.text())])
        file = await self._write(document, plan.text(), "dry-run.txt")
        size = t("done.dry-run.size", count=plan.requests, tokens=f"{plan.tokens:,}")
        return RunResult(
            path=file.path,
            lead=lead_line("done.dry-run", file, document, t),
            lines=(size, what_was_hidden(document.level, document.hidden, t), *note),
            warnings=(*self._unmatched(document), *self._warnings),
            title=t("done.dry-run.title"),
        )

    def _sends(self, draft: Draft[Document, Plan]) -> bool:
        return bool(draft.plan or self._options.upload) and not self._options.dry_run

    async def _get_consent(
        self, draft: Draft[Document, Plan], prepare: Callable[[Policy], Document]
    ) -> tuple[Draft[Document, Plan], AuditLine]:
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
                line = await self._audit(draft.document, confirmed=confirmed)
        if consent is not Consent.GIVEN:
            raise Declined("declined" if consent is Consent.REFUSED else "nobody-to-ask")
        return draft, line

    async def _ask(self, draft: Draft[Document, Plan]) -> Consent:
        if self._options.review_first:
            return Consent.REVIEW
        await self._host.progress(self._t("stage.asking"))
        current, notes = self._host.current_session, self._unmatched(draft.document)
        asked = question(draft.document, draft.plan, self._upload_to, current, notes)
        return await self._host.ask(asked)

    async def _offer_review(
        self, draft: Draft[Document, Plan], prepare: Callable[[Policy], Document]
    ) -> tuple[Consent, Draft[Document, Plan]]:
        found = await off_loop(partial(leftovers_in, draft.document, await self._outgoing(draft)))
        review = self._review = Review(draft, found, partial(self._draft, prepare), self._outgoing)
        plan = draft.plan if self._sends(draft) else None
        consent = await self._host.review(review, closing_question(plan, self._upload_to, self._t))
        await self._host.progress(self._t("stage.redacting"))
        return consent, await review.draft()

    async def _outgoing(self, draft: Draft[Document, Plan]) -> list[Outgoing]:
        """What would leave. If nothing would, the document, which its owner may pass on."""
        document, plan, t, texts = draft.document, draft.plan, self._t, []
        if plan:
            texts.append(Outgoing(t("review.to-model"), await off_loop(plan.text)))
        if self._upload_to:
            key = "review.to-server.summary" if plan else "review.to-server"
            body = await off_loop(
                lambda: upload_body(document, AuditLine(document, confirmed=True))
            )
            texts.append(Outgoing(t(key, origin=self._upload_to), body))
        return texts or [self._as_file(await self._render(document))]

    def _as_file(self, text: str) -> Outgoing:
        is_page = self._options.format == "html"
        return Outgoing(self._t("review.to-file"), text, is_page)

    async def _about_leftovers(self, document: Document, texts: Sequence[Outgoing]) -> list[str]:
        """For a run that asked nothing. It gives their number alone, since a reply is logged."""
        found = [] if self._asked else await off_loop(lambda: leftovers_in(document, texts))
        return [self._t("review.unseen", count=len(found))] if found else []

    def _policy_with(self, terms: Sequence[str]) -> Policy:
        """A tick overrules a term to keep."""
        hide_ticked = Policy(tuple(terms)).terms_hider()
        keep = tuple(kept for kept in self._options.keep if hide_ticked(kept) == kept)
        return Policy((*self._options.hide, *terms), keep)

    def _unmatched(self, document: Document) -> list[str]:
        given = [position for position in document.unmatched if position <= len(self._options.hide)]
        return about_unmatched(given, self._options.saved_terms, self._t)

    async def _audit(self, document: Document, *, confirmed: bool) -> AuditLine:
        """Written first, so that nothing can leave without a record."""
        line = AuditLine(document, confirmed)
        if log := self._options.audit:
            self._warnings += await log.record(line, self._t)
        return line

    async def _render(self, document: Document) -> str:
        try:
            return await off_loop(lambda: self._text(document, self._options.format))
        except Exception as error:
            raise CannotRender("write.render", fault=describe_fault(error)) from None

    async def _publish(self, document: Document) -> RunResult:
        options = self._options
        await self._host.progress(self._t("stage.rendering"))
        text = await self._render(document)
        is_unheard = options.no_llm and not self._host.has_reader
        skips_note = self.sent or options.upload or is_unheard
        note = [] if skips_note else await self._about_leftovers(document, [self._as_file(text)])
        file = await self._write(document, text, options.format)
        result = await off_loop(lambda: self._result(document, file))
        warnings = (*result.warnings, *self._unmatched(document), *self._warnings)
        return replace(result, lines=tuple(note), warnings=warnings)

    async def _write(self, document: Document, text: str, ending: str) -> Written:
        stem = self._stem(document)
        return await write_new(self._host.create_file, self._options.output, stem, ending, text)

    async def _upload(self, document: Document, audit: AuditLine, local: RunResult) -> RunResult:
        if not (destination := self._options.upload):
            return local
        await self._host.progress(self._t("stage.uploading"))
        token = await self._host.upload_token() if destination.token_variable else None
        self.sent += [self._t("sent.upload", origin=destination.origin), local.lead]
        try:
            await upload(document, audit, destination, token)
        except UploadFailed as error:
            lead, lines = error.text(self._t), (local.lead,)
            return replace(local, code=Exit.UPLOAD, failure=error.key, lead=lead, lines=lines)
        return replace(local, lines=(self._t("done.uploaded", origin=destination.origin),))
