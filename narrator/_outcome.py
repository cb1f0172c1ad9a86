"""What the user is told at the end of a run that wrote a file."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from dsh_bridge.session import Subagent
from narrator._exits import Exit
from narrator._facts.model import Status
from narrator._i18n import Translator
from narrator._redaction import Level
from narrator._refs import walk
from narrator._report import Report, Verdict


class Written(NamedTuple):
    path: str
    size: int


@dataclass(frozen=True, kw_only=True)
class Outcome:
    code: Exit = Exit.OK
    failure: str = ""  # the key of what went wrong after the file was written
    path: str
    lead: str  # the point, in one line
    lines: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    title: str
    status: Status | None = None

    @property
    def text(self) -> str:
        return "\n".join((self.lead, *self.lines, *self.warnings))


def lead_line(key: str, file: Written, hidden: int, t: Translator) -> str:
    return t(
        key, path=file.path, size=format_size(file.size), hidden=t("hidden.count", count=hidden)
    )


def format_size(size: int) -> str:
    return f"{max(round(size / 1000), 1)} KB" if size < 999_500 else f"{size / 1e6:.1f} MB"


def warnings_about(report: Report, t: Translator) -> list[str]:
    session, narration = report.trace.value.session, report.narration.value
    verdicts = Counter(claim.verdict for claim in narration.claims)
    flagged = verdicts.total() - verdicts[Verdict.MATCHED]
    missing = sum(isinstance(step, Subagent) and not step.session for _, step in walk(session))
    warnings = list(narration.errors)
    if report.level is Level.OFF:
        warnings.append(t("hidden.off"))
    if flagged:
        warnings.append(t("warning.flagged", count=flagged, total=verdicts.total()))
    if session.renumbered:
        warnings.append(t("report.notice.renumbered"))
    if report.trace.value.facts.running:
        warnings.append(t("report.notice.running"))
    if session.torn:
        warnings.append(t("warning.torn"))
    if missing:
        warnings.append(t("warning.subagents", count=missing))
    return warnings
