"""Splitting a summary into the statements that are checked one by one."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from narrator._refs import CITATION
from narrator._schema.conform import item_schema
from narrator._schema.vet import branches, field_schemas

_SPANS = r'`[^`\n]{1,400}`|"[^"\n]{1,400}"|“[^”\n]{1,400}”|「[^」\n]{1,400}」'
_ABBREVIATION = r"\b(?:e\.g|i\.e|vs|etc|approx|cf|no|fig)\.(?= [a-z0-9`\"])|(?m:^) *\d{1,2}\.(?= )"
_STOP = r"[。！？]+[」”）)]*|[.!?]+[\"”’)]*(?=\s|$|[\[【［][#＃])|\n"
# The first alternative only steps over text in which a full stop ends nothing.
_BOUNDARY = re.compile(
    rf"(?:{_SPANS}|{_ABBREVIATION})|(?P<end>(?:{_STOP})(?: *(?:{CITATION.pattern})[.。]?)*)"
)


class Statement(NamedTuple):
    path: tuple[str | int, ...]
    start: int
    text: str


def statements(
    value: object, schema: object, path: tuple[str | int, ...] = ()
) -> Iterator[Statement]:
    """Each list item, and each sentence of any other string. A choice from an enum is none."""
    if any(value in _choices(branch) for branch in branches(schema)):
        return
    if isinstance(value, Mapping):
        fields = field_schemas(schema)
        for name, item in value.items():
            yield from statements(item, fields.get(name), (*path, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from statements(item, item_schema(schema, index), (*path, index))
    elif isinstance(value, str):
        ends = [] if isinstance(path[-1], int) else _sentence_ends(value)
        for start, end in zip([0, *ends], [*ends, len(value)], strict=True):
            text = value[start:end]
            if re.search(r"\w", text):
                yield Statement(path, start + len(text) - len(text.lstrip()), text.strip())


def _choices(schema: Mapping[str, Any]) -> list[object]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def _sentence_ends(text: str) -> list[int]:
    return [boundary.end() for boundary in _BOUNDARY.finditer(text) if boundary["end"]]
