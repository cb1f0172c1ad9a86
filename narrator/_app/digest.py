"""One run of the digest, the same in dsh and in a terminal."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import anyio

import narrator
from dsh_bridge.kit import CannotWrite, Refusal, Written, expand_path, file_stem, write_new
from narrator import Digest, Level, Policy, Verdict, what_was_hidden
from narrator._app.audit import AuditLine
from narrator._app.consent import about_unmatched
from narrator._app.exits import Declined, Exit
from narrator._app.flags import SOURCES
from narrator._app.options import Options
from narrator._app.outcome import RunResult, lead_line
from narrator._app.pipeline import host_credentials
from narrator._app.ports import Consent, Host, Question

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


class DigestRun:
    """`sent` says what has left so far, for the reply to a cancel."""

    def __init__(
        self, options: Options, host: Host, flags: Mapping[str, Any], home: Path, project: Path
    ) -> None:
        self.sent: list[str] = []
        self.policy = Policy(options.hide, options.keep)
        self._options, self._host = options, host
        self._flags, self._home, self._project = flags, home, project
        self._t = narrator.PHRASES(options.lang)
        self._warnings: list[str] = []

    async def narrate(self) -> RunResult:
        """Raises a `Refusal` if the run ends without a file."""
        options, t = self._options, self._t
        digest, plan = await self._gather(), None
        self._warnings += about_unmatched(digest.unmatched, options.saved_terms, t)
        if options.dry_run or not options.no_llm:
            digest, plan = await self._plan(digest)
        if plan and options.dry_run:
            return await self._dry_run(plan)
        if plan and plan.model:
            await self._get_consent(plan, plan.model.name)
            self.sent.append(t("sent.model", model=plan.model.name))
            await self._host.progress(t("stage.writing"))
            digest = await plan.send()
        else:
            await self._audit(digest, confirmed=False)
        return await self._publish(digest)

    async def _gather(self) -> Digest:
        options, flags = self._options, self._flags
        sources = [expand_path(source, self._home) for source in flags.get(SOURCES, ())]
        since, until = period(flags, has_sources=bool(sources))
        try:
            await self._host.check_writable(options.output)
        except OSError as error:
            raise CannotWrite(error, path=options.output) from None
        await self._host.progress(self._t("digest.stage.reading"))
        return await narrator.digest(
            sources,
            project="" if sources or "--all-projects" in flags else self._project,
            since=since,
            until=until,
            agent=flags.get("--agent"),
            home=self._home,
            lang=options.lang,
            redact=options.level,
            hide=options.hide,
            keep=options.keep,
            credentials=await host_credentials(self._host, self._warnings, self._t),
            progress=self._host.progress,
        )

    async def _plan(self, digest: Digest) -> tuple[Digest, "narrator.AccountPlan"]:
        """Without a model the digest says why."""
        latest, model, window = digest.sessions[0], None, None
        last_used = latest.models[-1][0] if latest.models else ""
        try:
            model, window = await self._host.model(self._options.model, last_used, latest.agent)
        except Exception as error:
            digest = narrator.without_account(digest, error)
        limits = replace(self._options.limits, context_window=window)
        return digest, await anyio.to_thread.run_sync(narrator.AccountPlan, digest, model, limits)

    async def _dry_run(self, plan: "narrator.AccountPlan") -> RunResult:
        digest, t = plan.digest, self._t
        await self._audit(digest, confirmed=False)
        file = await self._write(plan.text(), "dry-run.txt")
        size = t("done.dry-run.size", count=plan.requests, tokens=f"{plan.tokens:,}")
        return RunResult(
            path=file.path,
            lead=lead_line("done.dry-run", file, digest, t),
            lines=(size, what_was_hidden(digest.level, digest.hidden, t)),
            warnings=tuple(self._warnings),
            title=t("done.dry-run.title"),
        )

    async def _get_consent(self, plan: "narrator.AccountPlan", model: str) -> None:
        """Returns only if sending was agreed to and is on record."""
        digest, t, consent = plan.digest, self._t, Consent.REFUSED
        text = t(
            "ask.model.unredacted" if digest.level is Level.OFF else "ask.model",
            session=t("digest.ask", count=len(digest.sessions)),
            model=model,
            count=plan.requests,
            tokens=f"{plan.tokens:,}",
        )
        details = (what_was_hidden(digest.level, digest.hidden, t), *self._warnings)
        question = Question(text, details, t("ask.send"), t("ask.cancel"))
        try:
            await self._host.progress(t("stage.asking"))
            consent = await self._host.ask(question) if self._options.ask_first else Consent.GIVEN
        finally:
            with anyio.CancelScope(shield=True):
                await self._audit(digest, confirmed=consent is Consent.GIVEN)
        if consent is not Consent.GIVEN:
            raise Declined("declined" if consent is Consent.REFUSED else "nobody-to-ask")

    async def _audit(self, digest: Digest, *, confirmed: bool) -> None:
        if log := self._options.audit:
            self._warnings += await log.record(AuditLine(digest, confirmed), self._t)

    async def _publish(self, digest: Digest) -> RunResult:
        t, form, narration = self._t, self._options.format, digest.narration.value
        await self._host.progress(t("stage.rendering"))
        text = await anyio.to_thread.run_sync(narrator.render_digest, digest, form)
        file = await self._write(text, form)
        screen = await anyio.to_thread.run_sync(narrator.digest_overview, digest)
        if flagged := sum(claim.verdict is not Verdict.MATCHED for claim in narration.claims):
            self._warnings.append(t("warning.flagged", count=flagged, total=len(narration.claims)))
        return RunResult(
            code=Exit.MODEL if narration.errors else Exit.OK,
            failure="model." if narration.errors else "",
            path=file.path,
            lead=lead_line("digest.done", file, digest, t),
            warnings=(*screen.notices, *self._warnings),
            title=t("digest.name"),
            overview=screen,
        )

    async def _write(self, text: str, ending: str) -> Written:
        folder, stem = self._options.output, file_stem("digest", "")
        return await write_new(self._host.create_file, folder, stem, ending, text)


def period(
    flags: Mapping[str, Any], *, has_sources: bool
) -> tuple[datetime | None, datetime | None]:
    """By default a week, unless the sessions are named. Both of its dates are part of it."""
    until = _moment(flags["--until"], "--until", days_on=1) if "--until" in flags else None
    if "--since" not in flags:
        return None if has_sources else (until or datetime.now()) - timedelta(days=7), until
    since = _moment(flags["--since"], "--since")
    if until and since >= until:
        raise Refusal("digest.usage.order")
    return since, until


def _moment(typed: str, flag: str, days_on: int = 0) -> datetime:
    text = unicodedata.normalize("NFKC", typed).strip().lower()
    with suppress(ValueError, OverflowError):
        if ago := re.fullmatch(r"(\d+)([hdw])", text):
            moment = datetime.now() - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        else:
            moment = datetime.combine(date.fromisoformat(text) + timedelta(days_on), time())
        if 1970 <= moment.year < 3000:  # not every system has a clock for the rest
            return moment
    raise Refusal("digest.usage.date", flag=flag)
