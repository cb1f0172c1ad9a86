"""Write a report as HTML, Markdown or JSON. docs/report.md says what each holds."""

import json

from narrator._redaction.cutting import in_true_order
from narrator._render.document import build_document
from narrator._render.index import ReportIndex
from narrator._report import Report

# Each format imports its own libraries, which are slow to load.


def _html(report: Report) -> str:
    from narrator._render.page import render_page

    return in_true_order(render_page(ReportIndex(report)))


def _markdown(report: Report) -> str:
    from narrator._render.markdown import render_markdown

    return render_markdown(ReportIndex(report))


def _json(report: Report) -> str:
    text = json.dumps(build_document(ReportIndex(report)), ensure_ascii=False, indent=2)
    return in_true_order(text, "\\u{:04x}") + "\n"


WRITERS = {"html": _html, "md": _markdown, "json": _json}
