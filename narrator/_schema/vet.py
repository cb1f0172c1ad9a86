"""A custom schema is someone else's program. This makes it a small, finite tree, or refuses it."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NoReturn

import jsonschema
import regex
from jsonschema import Draft3Validator, Draft202012Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from narrator._errors import SchemaError

_MAX_FIELDS = 30
_MAX_LEVELS = 5
_MAX_EXPANDED_CHARS = 128 * 1024
_MAX_REPEATS = 100_000

# Keywords that hold schemas: for the values inside this one, or for this same value.
_INNER = {"items", "prefixItems", "additionalItems", "contains", "unevaluatedItems"}
_INNER |= {"additionalProperties", "unevaluatedProperties", "propertyNames", "properties"}
_SAME = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
_BY_NAME = {"properties", "dependentSchemas", "dependencies"}
_DROPPED = {"$ref", "$defs", "definitions", "$id", "$anchor", "$comment", "$schema"}
# jsonschema matches the first of these with no time limit, and the others can loop.
_REFUSED = ("patternProperties", "$dynamicRef", "$recursiveRef")


def vetted(data: bytes) -> dict[str, Any]:
    """The schema in `data`, with every `$ref` written out."""
    try:
        document = _parse(data)
        if not isinstance(document, dict):
            _refuse("root")
        _check_syntax(document)
        schema: dict[str, Any] = _Expansion(document).expand(document, level=0, trail=())
    except RecursionError:
        _refuse("too-deep", limit=_MAX_LEVELS)
    if schema.setdefault("type", "object") != "object" or not field_schemas(schema):
        _refuse("root")
    if len(field_schemas(schema)) > _MAX_FIELDS:
        _refuse("too-many-fields", limit=_MAX_FIELDS)
    return {"$schema": document["$schema"], **schema} if "$schema" in document else schema


def branches(schema: object) -> Iterator[dict[str, Any]]:
    """`schema`, and every alternative or addition that describes the same value."""
    if isinstance(schema, dict):
        yield schema
        for keyword in ("allOf", "anyOf", "oneOf"):
            for branch in schema.get(keyword, ()):
                yield from branches(branch)
        for keyword in ("then", "else"):
            yield from branches(schema.get(keyword))


def field_schemas(schema: object) -> dict[str, Any]:
    """Every field that `schema` names, each with all that is said of it."""
    fields: dict[str, Any] = {}
    for branch in branches(schema):
        for name, field in branch.get("properties", {}).items():
            fields[name] = {"anyOf": [fields[name], field]} if name in fields else field
    return fields


def _refuse(key: str, **values: object) -> NoReturn:
    raise SchemaError(f"schema.{key}", suggestions=(), **values) from None


def _parse(data: bytes) -> object:
    try:
        document = json.loads(data, object_pairs_hook=_unique)
        json.dumps(document, allow_nan=False, ensure_ascii=False).encode()
    except UnicodeError:
        _refuse("not-utf8")
    except json.JSONDecodeError as error:
        _refuse("not-json", line=error.lineno, column=error.colno)
    except ValueError:
        _refuse("bad-number")
    return document


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            _refuse("duplicate", name=key)
    return dict(pairs)


def _check_syntax(document: dict[str, Any], dialect: object = None) -> None:
    dialect = dialect or document.get("$schema", "")
    if not isinstance(dialect, str):
        _refuse("invalid", place="$schema")
    try:
        validator = validator_for({"$schema": dialect}, default=Draft202012Validator)
        if validator is Draft3Validator:  # it nests schemas under keywords that are not expanded
            _refuse("unsupported", name="draft-03")
        # Without the format checker, which would hold patterns to Python's own syntax.
        validator.check_schema(document, format_checker=None)  # type: ignore[call-arg]
    except jsonschema.SchemaError as error:
        _refuse("invalid", place="/".join(map(str, error.absolute_path)) or "/")
    except ValueError:
        _refuse("invalid", place="$schema")


class _Expansion:
    def __init__(self, root: dict[str, Any]) -> None:
        self._dialect = root.get("$schema", "")
        self._resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(root))
        self._room = _MAX_EXPANDED_CHARS
        self._checked: set[str] = set()

    def expand(self, schema: Any, level: int, trail: tuple[str, ...]) -> Any:
        if isinstance(schema, list):
            return [self.expand(item, level, trail) for item in schema]
        if not isinstance(schema, dict):
            return schema
        self._admit(schema, level)
        own = {
            key: self._keyword(key, value, level, trail)
            for key, value in schema.items()
            if key not in _DROPPED
        }
        if "$ref" not in schema:
            return own
        target = self.expand(self._follow(schema["$ref"], trail), level, (*trail, schema["$ref"]))
        if (own.keys() & target.keys()) - {"title", "description"}:
            return {**own, "allOf": [*own.get("allOf", ()), target]}
        return {**target, **own}

    def _keyword(self, key: str, value: Any, level: int, trail: tuple[str, ...]) -> Any:
        if key not in _INNER and key not in _SAME:
            return value
        level += key in _INNER
        if key in _BY_NAME and isinstance(value, dict):
            return {name: self.expand(item, level, trail) for name, item in value.items()}
        return self.expand(value, level, trail)

    def _admit(self, schema: dict[str, Any], level: int) -> None:
        if level > _MAX_LEVELS:
            _refuse("too-deep", limit=_MAX_LEVELS)
        for keyword in _REFUSED:
            if keyword in schema:
                _refuse("unsupported", name=keyword)
        if "pattern" in schema:
            _check_pattern(schema["pattern"])
        plain = {key: schema[key] for key in schema.keys() - _INNER - _SAME - _DROPPED}
        self._room -= len(json.dumps([plain, *schema.get("properties", ())], ensure_ascii=False))
        if self._room < 0:
            _refuse("expands")

    def _follow(self, ref: object, trail: tuple[str, ...]) -> dict[str, Any]:
        if not isinstance(ref, str) or not ref.startswith("#"):
            _refuse("ref-outside")
        if ref in trail:
            _refuse("ref-loop", name=ref)
        try:
            target = self._resolver.lookup(ref).contents
        except (Unresolvable, ValueError, TypeError, AttributeError):
            _refuse("ref-missing", name=ref)
        if isinstance(target, bool):
            return {} if target else {"not": {}}
        if not isinstance(target, dict):
            _refuse("ref-missing", name=ref)
        if ref not in self._checked:  # it can lie where the first check did not look
            self._checked.add(ref)
            _check_syntax(target, self._dialect)
        return target


def _check_pattern(pattern: str) -> None:
    # Matching gets a time limit, but compiling cannot, and it writes nested repeats out in full.
    counts = [max(int(n[:9]), 1) for n in re.findall(r"(?<=[)}])\{(\d+)", pattern)]
    longest = max((int(n[:9]) for n in re.findall(r"\{(\d+)", pattern)), default=1)
    if math.prod(counts) * longest > _MAX_REPEATS:
        _refuse("pattern", name=pattern[:60])
    try:
        regex.compile(pattern)
    except regex.error:
        _refuse("pattern", name=pattern[:60])
