"""Finding the JSON in what a model wrote."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NoReturn

from dsh_bridge.kit import well_formed
from narrator._schema.conform import faults, without_extras
from narrator._schema.vet import field_schemas

_MAX_STARTS = 50  # each try can read to the end, so their number is bounded
_MAX_DEPTH = 20
_OBJECT_START = re.compile(r'\{\s*["}]')


class BadAnswer(Exception):
    """Its text says what to correct, and does not quote the answer's values."""


def without_thinking(text: str) -> str:
    """Some servers leave a model's reasoning in its answer."""
    if text.lstrip().startswith("<think>"):
        return text.partition("</think>")[2]
    return text


def parse_answer(text: str, schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """The object in `text` that is valid against `schema` once extra fields are dropped."""
    fields = field_schemas(schema).keys()
    candidates = [found for found in _objects(text) if found.keys() & fields]
    if not candidates:
        raise BadAnswer("it held no complete JSON object with the schema's fields")
    closest: list[str] = []
    # Among equals the last one first: a model that corrects itself means the correction.
    candidates.sort(key=lambda found: len(found.keys() & fields))
    for candidate in reversed(candidates):
        answer: Mapping[str, Any] = without_extras(candidate, schema)
        if not (found := faults(answer, schema)):
            return answer
        closest = closest or found
    raise BadAnswer("; ".join(closest))


def _objects(text: str) -> Iterator[dict[str, Any]]:
    # Not strict, since models put real line breaks inside strings.
    decoder = json.JSONDecoder(strict=False, parse_constant=_refuse)
    end = 0
    starts = (match.start() for match in _OBJECT_START.finditer(text) if match.start() >= end)
    for start in islice(starts, _MAX_STARTS):
        try:
            found, end = decoder.raw_decode(text, start)
            found = json.loads(well_formed(json.dumps(found, ensure_ascii=False, allow_nan=False)))
        except (ValueError, RecursionError):
            continue
        if not _is_deeper(found, _MAX_DEPTH):
            yield found
            if len(found) == 1:  # such as {"report": {...}}
                yield from (inner for inner in found.values() if isinstance(inner, dict))


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in items)
