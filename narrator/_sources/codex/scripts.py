"""The tools that a code-mode script calls, as far as its text says. Nothing is run."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_Names = dict[str, Any]  # each name's value, or None if only running would tell

_MAX_CALLS = 200
_MAX_STEPS = 100_000  # loops multiply, and a string that is doubled again and again explodes
_MAX_TEXT = 2**20
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-f]{1,5})\}|u([0-9a-f]{4})|x([0-9a-f]{2})|(.))", re.I | re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_BRANCHES = ("if_statement", "ternary_expression", "switch_statement", "while_statement")
_UNSURE = (*_FUNCTIONS, "for_statement", "for_in_statement", "do_statement", "catch_clause")


class ScriptCall(NamedTuple):
    name: str
    argument: Any  # None for each part that is computed
    certain: bool  # false under a condition, or in a function that may never be called


def calls_in(script: str) -> list[ScriptCall]:
    root = _parser().parse(script.encode()).root_node
    try:
        return [] if root.has_error else list(islice(_Walk().calls(root, {}, True), _MAX_CALLS))
    except RecursionError:
        return []


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_javascript.language()))


class _Walk:
    def __init__(self) -> None:
        self._steps = 0
        self._may_have_left = False

    def calls(self, node: Node, names: _Names, certain: bool) -> Iterator[ScriptCall]:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise RecursionError
        if loop := _loop(node, names):
            pattern, items, body = loop
            for item in items:
                yield from self.calls(body, names | _bound(pattern, item), certain)
            return
        inner = dict(names) if node.type in ("statement_block", *_UNSURE) else names
        if node.type in _UNSURE:
            own = (node.child_by_field_name(f) for f in ("parameter", "parameters", "left"))
            inner |= {name: None for part in own if part for name in _bound(part, None)}
        for position, child in enumerate(node.named_children):
            is_branch = position and (node.type in _BRANCHES or _short_circuits(node))
            sure = certain and not is_branch and node.type not in _UNSURE
            yield from self.calls(child, inner, sure)
        if node.type == "variable_declarator":
            # Anything but a constant may be given another value before it is used.
            is_constant = node.parent is not None and node.parent.children[0].type == "const"
            value = _value(node.child_by_field_name("value"), names) if is_constant else None
            names |= _bound(node.named_children[0], value)
        elif node.type == "throw_statement" or _callee(node) == "exit":
            self._may_have_left = True
        elif (callee := _callee(node)).startswith("tools."):
            argument = _value(next(iter(node.named_children[-1].named_children), None), names)
            sure = certain and not self._may_have_left
            yield ScriptCall(callee.removeprefix("tools."), argument, sure)


def _loop(node: Node, names: _Names) -> tuple[Node, list[Any], Node] | None:
    """`for (x of list) body` or `list.map(x => body)`, over a list that is spelled out."""
    field = node.child_by_field_name
    if node.type == "for_in_statement":
        pattern, source, body = field("left"), field("right"), field("body")
    elif _callee(node).endswith((".map", ".forEach")) and node.named_children[-1].named_children:
        field = node.named_children[-1].named_children[0].child_by_field_name
        several = field("parameters")
        pattern = next(iter(several.named_children), None) if several else field("parameter")
        source, body = node.named_children[0].child_by_field_name("object"), field("body")
    else:
        return None
    items = _value(source, names)
    return (pattern, items, body) if pattern and body and isinstance(items, list) else None


def _bound(pattern: Node, value: Any) -> _Names:
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        return {_text(pattern): value}
    names: _Names = {}
    for position, part in enumerate(pattern.named_children):
        key = position if pattern.type == "array_pattern" else _text(part)
        names |= _bound(part, _member(value, key))
    return names


def _value(node: Node | None, names: _Names) -> Any:
    parts = [part for part in node.named_children if part.type != "comment"] if node else []
    match node and node.type:
        case "string" | "template_string":
            return _joined([_value(part, names) for part in parts])
        case "binary_expression" if node and node.children[1].type == "+":
            return _joined([_value(part, names) for part in parts])
        case "array":
            is_spread = any(part.type == "spread_element" for part in parts)
            return None if is_spread else [_value(part, names) for part in parts]
        case "object":
            pairs = (part.named_children or [part] for part in parts)
            return {_text(pair[0]).strip("\"'"): _value(pair[-1], names) for pair in pairs}
        case "template_substitution" | "parenthesized_expression":
            return _value(parts[-1], names)
        case "member_expression":
            return _member(_value(parts[0], names), _text(parts[-1]))
        case "subscript_expression":
            return _member(_value(parts[0], names), _value(parts[-1], names))
    return _simple_value(node, names) if node else None


def _simple_value(node: Node, names: _Names) -> Any:
    text = _text(node)
    match node.type:
        case "string_fragment":
            return text
        case "escape_sequence":
            return _ESCAPE.sub(_unescaped, text)
        case "number" if text.isdecimal() and len(text) < 16:
            return int(text)
        case "true" | "false":
            return text == "true"
        case "identifier" | "shorthand_property_identifier":
            return names.get(text)
        case "call_expression" if _callee(node) == "String.raw" and "${" not in text:
            return _text(node.named_children[-1])[1:-1]
    return None


def _joined(pieces: list[Any]) -> str | None:
    is_text = all(isinstance(piece, str) for piece in pieces)
    return "".join(pieces) if is_text and sum(map(len, pieces)) <= _MAX_TEXT else None


def _member(value: Any, key: Any) -> Any:
    if isinstance(value, list) and isinstance(key, int):
        return value[key] if key < len(value) else None
    return value.get(key) if isinstance(value, dict) and isinstance(key, str) else None


def _unescaped(match: re.Match[str]) -> str:
    digits = match[1] or match[2] or match[3]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(match[4], match[4])


def _short_circuits(node: Node) -> bool:
    return node.type == "binary_expression" and node.children[1].type in ("&&", "||", "??")


def _callee(node: Node) -> str:
    return _text(node.named_children[0]) if node.type == "call_expression" else ""


def _text(node: Node) -> str:
    return (node.text or b"").decode()
