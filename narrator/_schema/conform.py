"""Holding a model's answer to a schema."""

import json
import time
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend, validator_for
from referencing import Registry

from narrator._schema.vet import branches, field_schemas

_PATTERN_SECONDS = 1
_MAX_FAULTS = 5


class RunawayPattern(Exception):
    """The schema's patterns used up their time."""


def without_extras(value: Any, schema: object) -> Any:
    """`value` less the fields that `schema` neither names nor asks for."""
    if isinstance(value, list):
        return [without_extras(item, item_schema(schema, n)) for n, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields = field_schemas(schema)
    required = {name for branch in branches(schema) for name in branch.get("required", ())}
    others = next((b["additionalProperties"] for b in branches(schema) if _is_open(b)), None)
    return {
        name: without_extras(item, fields.get(name, others))
        for name, item in value.items()
        if name in fields or name in required or others or not fields
    }


def item_schema(schema: object, index: int) -> object:
    options = []
    for branch in branches(schema):
        items = branch.get("items")
        leading = items if isinstance(items, list) else branch.get("prefixItems", ())
        options.append(leading[index] if index < len(leading) else items)
    return {"anyOf": options}


def faults(answer: object, schema: Mapping[str, Any]) -> list[str]:
    """The first few ways in which `answer` breaks `schema`, worded without quoting the answer."""
    deadline = time.monotonic() + _PATTERN_SECONDS

    def pattern(_: object, expression: str, text: object, __: object) -> Iterator[ValidationError]:
        left = max(deadline - time.monotonic(), 0.001)
        try:
            if isinstance(text, str) and not regex.search(expression, text, timeout=left):
                yield ValidationError("")
        except TimeoutError:
            raise RunawayPattern from None

    dialect = validator_for(schema, default=Draft202012Validator)
    validator = extend(dialect, {"pattern": pattern})(schema, registry=Registry())  # type: ignore[no-untyped-call]
    found = islice(validator.iter_errors(answer), 50)
    return list(dict.fromkeys(map(_describe, found)))[:_MAX_FAULTS]


def _is_open(schema: Mapping[str, Any]) -> bool:
    return bool(schema.get("additionalProperties"))


def _describe(error: ValidationError) -> str:
    rule: Any = error.validator_value
    instance: Any = error.instance
    if error.validator == "required":
        missing = ", ".join(name for name in rule if name not in instance)
        return f"{error.json_path}: missing {missing}"
    actual = f", has {len(instance)}" if str(error.validator).endswith(("Items", "Length")) else ""
    return (
        f"{error.json_path}: needs {error.validator} {json.dumps(rule, ensure_ascii=False)}{actual}"
    )
