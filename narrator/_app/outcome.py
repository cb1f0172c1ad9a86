"""What the user is told at the end of a run that wrote a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_bridge.kit import Translator, Written, format_size
from narrator import Claim, Digest, Level, Overview, Report, Verdict
from narrator._app.exits import Exit


@dataclass(frozen=True, kw_only=True)
class RunResult:
    code: Exit = Exit.OK
    failure: str = ""  # the key of what went wrong after the file was written
    path: str
    lead: str  # the point, in one line
    lines: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    title: str
    overview: Overview | None = None

    @property
    def text(self) -> str:
        return "\n".join((self.lead, *self.lines, *self.warnings))


def lead_line(key: str, file: Written, report: Report | Digest, t: Translator) -> str:
    hidden = t("hidden.count", count=sum(item.count for item in report.hidden))
    return t(key, path=file.path, size=format_size(file.size), hidden=hidden)


def about_flagged(claims: Sequence[Claim], t: Translator) -> list[str]:
    flagged = sum(claim.verdict is not Verdict.MATCHED for claim in claims)
    return [t("warning.flagged", count=flagged, total=len(claims))] if flagged else []


def warnings_about(report: Report, t: Translator) -> list[str]:
    missing = sum(run.counts is None for run in report.facts.subagents)
    skipped = report.session.skipped_lines
    warnings = {
        t("hidden.off"): report.level is Level.OFF,
        **dict.fromkeys(about_flagged(report.claims, t), True),
        t("report.notice.renumbered"): report.session.renumbered,
        t("report.notice.running"): report.facts.running,
        t("warning.torn"): report.session.torn,
        t("report.notice.continued"): report.session.cut_short,
        t("report.notice.skipped", count=skipped): skipped,
        t("warning.subagents", count=missing): missing,
    }
    return [*report.errors, *(warning for warning, applies in warnings.items() if applies)]
