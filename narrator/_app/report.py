"""One run of a report."""

from collections.abc import Callable

import narrator
from dsh_bridge.kit import Written, file_stem
from dsh_bridge.session import Reply
from narrator import Limits, Policy, Report, SummaryModel, SummaryStatus
from narrator._app.exits import Exit
from narrator._app.outcome import RunResult, lead_line, warnings_about
from narrator._app.pipeline import DocumentRun


class ReportRun(DocumentRun[Report, "narrator.Plan"]):
    async def _read(self) -> Callable[[Policy], Report]:
        options, host = self._options, self._host
        schema = await narrator.find_schema(options.schema, options.schema_dir, host)
        await self._check_output()
        await host.progress(self._t("stage.reading"))
        session = await host.read_session(options.source)
        await host.progress(self._t("stage.redacting"))
        credentials = await self._credentials()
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

    def _last_model(self, report: Report) -> tuple[str, str]:
        replies = (step for step in reversed(report.session.steps) if isinstance(step, Reply))
        return next((reply.model for reply in replies if reply.model), ""), report.session.agent

    def _plan(self, report: Report, model: SummaryModel | None, limits: Limits) -> "narrator.Plan":
        cache = None if self._options.dry_run else self._options.cache_dir
        return narrator.plan(report, model, limits=limits, cache=cache)

    def _without_model(self, report: Report, failure: Exception) -> Report:
        return narrator.unsummarized(report, failure)

    async def _send(self, plan: "narrator.Plan") -> Report:
        return await narrator.send(plan, self._host.progress)

    def _text(self, report: Report, form: str) -> str:
        return narrator.render(report, form)

    def _stem(self, report: Report) -> str:
        return file_stem("trace", report.session.id)

    def _result(self, report: Report, file: Written) -> RunResult:
        t = self._t
        failed = not self._options.no_llm and report.narration.value.status is not SummaryStatus.OK
        return RunResult(
            code=Exit.MODEL if failed else Exit.OK,
            failure="model." if failed else "",
            path=file.path,
            lead=lead_line("done.without-summary" if failed else "done.report", file, report, t),
            warnings=tuple(warnings_about(report, t)),
            title=report.title,
            overview=narrator.overview(report),
        )
