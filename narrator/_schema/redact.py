"""Redacting the text in a schema or an answer, and leaving its structure valid."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from narrator._redaction import Redacted, Redactor, protect
from narrator._report import Schema

_Change = Callable[[str], str]
_WORDING = {"title", "description", "examples", "default"}


def redact_schema(redactor: Redactor, schema: Schema) -> Redacted[Schema]:
    """Field names and rules stay: hiding one would make every answer invalid."""

    def rebuild(change: _Change) -> Schema:
        if schema.built_in:
            return schema
        document = _reword(schema.document, change)
        return replace(schema, name=change(schema.name), document=document)

    return _redact_with(redactor, rebuild)


def redact_answer(
    redactor: Redactor, answer: Mapping[str, Any], schema: Schema
) -> Redacted[Mapping[str, Any]]:
    """Every value, and every key that the model made up."""
    ours = _keys(schema.document)
    return _redact_with(redactor, lambda change: _map_strings(answer, change, ours))


def _redact_with(redactor: Redactor, rebuild: Callable[[_Change], Any]) -> Redacted[Any]:
    """Gather the strings in a first pass, so that the redactor sees them all together."""
    texts: dict[str, str] = {}
    rebuild(lambda text: texts.setdefault(text, text))
    clean = protect(redactor, tuple(texts))
    return clean.derive(lambda safe: rebuild(dict(zip(texts, safe, strict=True)).__getitem__))


def _map_strings(value: Any, change: _Change, kept_keys: frozenset[str] = frozenset()) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_map_strings(item, change, kept_keys) for item in value]
    if isinstance(value, Mapping):
        return {
            key if key in kept_keys else change(key): _map_strings(item, change, kept_keys)
            for key, item in value.items()
        }
    return value


def _reword(schema: Any, change: _Change) -> Any:
    if isinstance(schema, list):
        return [_reword(item, change) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    reworded = {}
    for key, value in schema.items():
        if key == "properties" and isinstance(value, Mapping):
            reworded[key] = {name: _reword(field, change) for name, field in value.items()}
        elif key in _WORDING or key.startswith("x-"):
            reworded[key] = _map_strings(value, change)
        else:
            reworded[key] = _reword(value, change)
    return reworded


def _keys(value: Any) -> frozenset[str]:
    if isinstance(value, Mapping):
        return frozenset(value).union(*map(_keys, value.values()))
    return frozenset().union(*map(_keys, value)) if isinstance(value, list) else frozenset()
