"""The Markdown report."""

import json

from narrator._render.document import build_document
from narrator._render.source import Source


def render_markdown(source: Source) -> str:
    data = json.dumps(build_document(source), ensure_ascii=False, indent=2)
    return f"# {source.say('name')}\n\n```json\n{data}\n```\n"
