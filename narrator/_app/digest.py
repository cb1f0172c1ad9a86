"""One run of the digest."""

import re
import unicodedata
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import narrator
from dsh_bridge.kit import Refusal, Written, expand_path, file_stem
from narrator import Digest, Limits, Policy, SummaryModel
from narrator._app.exits import Exit
from narrator._app.flags import SOURCES
from narrator._app.options import Options
from narrator._app.outcome import RunResult, about_flagged, lead_line
from narrator._app.pipeline import DocumentRun
from narrator._app.ports import Host

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


class DigestRun(DocumentRun[Digest, "narrator.AccountPlan"]):
    def __init__(
        self,
        options: Options,
        host: Host,
        flags: Mapping[str, Any],
        project: Path,
        is_running: Callable[[str], Awaitable[bool]] | None = None,
    ) -> None:
        super().__init__(options, host)
        self._flags, self._project, self._is_running = flags, project, is_running

    async def _read(self) -> Callable[[Policy], Digest]:
        options, flags, host = self._options, self._flags, self._host
        sources = [expand_path(source, host.home) for source in flags.get(SOURCES, ())]
        since, until = period(flags, has_sources=bool(sources))
        await self._check_output()
        await host.progress(self._t("digest.stage.reading"))
        digest = await narrator.digest(
            sources,
            project="" if sources or "--all-projects" in flags else self._project,
            since=since,
            until=until,
            agent=flags.get("--agent"),
            home=host.home,
            lang=options.lang,
            redact=options.level,
            hide=options.hide,
            keep=options.keep,
            credentials=await self._credentials(),
            progress=host.progress,
            is_running=self._is_running,
        )
        return lambda policy: digest if policy.hide == options.hide else digest.under(policy)

    def _last_model(self, digest: Digest) -> tuple[str, str]:
        latest = digest.sessions[0]
        return latest.models[-1][0] if latest.models else "", latest.agent

    def _plan(
        self, digest: Digest, model: SummaryModel | None, limits: Limits
    ) -> "narrator.AccountPlan":
        return narrator.AccountPlan(digest, model, limits)

    def _without_model(self, digest: Digest, failure: Exception) -> Digest:
        return narrator.without_account(digest, failure)

    async def _send(self, plan: "narrator.AccountPlan") -> Digest:
        await self._host.progress(self._t("digest.stage.writing"))
        return await plan.send()

    def _text(self, digest: Digest, form: str) -> str:
        return narrator.render_digest(digest, form)

    def _stem(self, digest: Digest) -> str:
        return file_stem("digest", "")

    def _result(self, digest: Digest, file: Written) -> RunResult:
        t, narration, screen = self._t, digest.narration.value, narrator.digest_overview(digest)
        return RunResult(
            code=Exit.MODEL if narration.errors else Exit.OK,
            failure="model." if narration.errors else "",
            path=file.path,
            lead=lead_line("digest.done", file, digest, t),
            warnings=(*screen.notices, *about_flagged(narration.claims, t)),
            title=t("digest.name"),
            overview=screen,
        )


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
