"""The first screen as plain lines, for dsh's card and a terminal."""

import re
from dataclasses import dataclass

from narrator._render import screen
from narrator._render.caveats import notices
from narrator._render.diffs import change_totals, changed_files
from narrator._render.effects import tally
from narrator._render.entries import Entry
from narrator._render.index import ReportIndex
from narrator._report import Report

_MOST_FILES = 3


@dataclass(frozen=True, slots=True)
class Overview:
    status: str
    tone: str  # good, bad, warn or plain
    proof: tuple[str, ...]
    attention: tuple[str, ...]  # one for each of the report's items
    claims: tuple[str, ...]  # of the last answer, one a topic, less those that need attention
    changes: tuple[str, ...]
    notices: tuple[str, ...]  # what the log lacks, and the like


def overview(report: Report) -> Overview:
    source = ReportIndex(report)
    closing, answer, say = screen.closing(source), screen.last_answer(source), source.say

    def joined(label: str, text: str) -> str:
        return say("labelled", label=label, text=text) if label and text else label or text

    def line(entry: Entry) -> str:
        subject = joined(entry.label, entry.subject)
        return " — ".join(filter(None, [subject, entry.note])) + f" #{entry.ref}"

    def alert(each: screen.Alert) -> str:
        text, mark = joined(each.text, each.command), f"#{each.ref}"
        return text if re.search(rf"{mark}\b", each.text) else f"{text} {mark}"

    files = [file.path for file in changed_files(source, 0)]
    if len(files) > _MOST_FILES + 1:
        files[_MOST_FILES:] = [say("more", count=len(files) - _MOST_FILES)]
    changes = [joined(change_totals(source), say("comma").join(files)) if files else ""]
    changes.append(tally(source) and joined(say("effects"), tally(source)))
    claims = {c.about: c for c in (answer.claims if answer else ()) if c.tone in ("good", "plain")}
    return Overview(
        closing.label,
        closing.tone,
        tuple(map(line, closing.proof)),
        tuple(map(alert, screen.alerts(source))),
        tuple(say("claim.line", quote=c.quote, verdict=c.verdict) for c in claims.values()),
        tuple(filter(None, changes)),
        tuple(notice.text for notice in notices(source)),
    )
