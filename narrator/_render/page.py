"""The HTML report."""

import json
from html import escape

from narrator._render.document import build_document
from narrator._render.source import Source


def render_page(source: Source) -> str:
    data = json.dumps(build_document(source), ensure_ascii=False, indent=2)
    title = escape(source.headline)
    return f'<!doctype html><meta charset="utf-8"><title>{title}</title><pre>{escape(data)}</pre>'
