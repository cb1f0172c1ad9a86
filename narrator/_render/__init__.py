"""Write a report as HTML, Markdown or JSON. docs/report.md says what each holds."""

import json
from typing import Any

from narrator._render.cutting import in_true_order
from narrator._render.document import build_document
from narrator._render.source import Source
from narrator._render.wording import format_duration, kind_label, status_label
from narrator._report import Report

__all__ = ["format_duration", "headline", "kind_label", "render", "report_document", "status_label"]


def render(report: Report, format: str) -> str:  # noqa: A002 (the setting's name)
    # Each format imports its own libraries, which are slow to load.
    match format:
        case "html":
            from narrator._render.page import render_page

            text = in_true_order(render_page(Source(report)))
        case "md":
            from narrator._render.markdown import render_markdown

            text = render_markdown(Source(report))
        case "json":
            text = json.dumps(report_document(report), ensure_ascii=False, indent=2) + "\n"
            text = in_true_order(text, "\\u{:04x}")
        case _:
            raise ValueError(f"unknown format: {format}")
    return text.encode(errors="replace").decode()  # a lone surrogate could not be saved


def report_document(report: Report) -> dict[str, Any]:
    """The JSON report."""
    return build_document(Source(report))


def headline(report: Report) -> str:
    """The report's title, as one plain line."""
    return Source(report).headline
