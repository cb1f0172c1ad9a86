"""Bash, read into statements."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from narrator._facts.seeking import lazy
from narrator._facts.shell import heredocs, plain
from narrator._facts.shell import syntax as s
from narrator._facts.shell.trees import Reader, outermost

if TYPE_CHECKING:
    from tree_sitter import Node

_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_EXPANSIONS = _SUBSTITUTIONS | {"simple_expansion", "expansion", "arithmetic_expansion"}
_JOINS = ("&&", "||", "|", "|&")
_ESCAPE = lazy(r"\\\n|\\(.)")
_ESCAPE_IN_QUOTES = lazy(r'\\\n|\\([$`"\\])')
_ANSI_ESCAPE = lazy(r"\\([nt'\\])")
_VARIABLE = lazy(r"\$\{?(\w+(?:\[[01]\])?|[?@*])(?:\[[@*]\])?(?::?-([^$`'\"{}]*))?\}?")
_ZERO_TEST = lazy(r'\[\[? "?\$\{?(\?|\w+)\}?"? (-eq|==?|-ne|!=|-gt) "?0"? \]\]?')
_BRACES = lazy(r"([^{}]*)\{(?:([^{}]*,[^{}]*)|(\d{1,4})\.\.(\d{1,4}))\}([^{}]*)")
_MAX_RANGE = 64


def parse(command: str) -> s.Statement:
    source = command.replace("\r\n", "\n").encode(errors="replace")
    return plain.parse(source.decode()) or by_grammar(source)


def by_grammar(source: bytes) -> s.Statement:
    reader = _Bash(source)
    masked, reader.heredocs = heredocs.take_out(reader.source)
    root = reader.parse("tree_sitter_bash", masked)
    if not root.has_error:
        return reader.block(root.children)
    # Past a fault, what looks like a command may be the inside of a string.
    nodes = root.children if root.type == "program" else []
    fault = next((node.start_point.row for node in nodes if node.has_error), 0)
    sound = (node for node in nodes if node.end_point.row < fault)
    return s.Series((reader.block(sound), s.Unreadable()))


class _Bash(Reader):
    heredocs: dict[int, s.Word]

    def block(self, nodes: Iterable[Node]) -> s.Statement:
        statements: list[s.Statement] = []
        for node in nodes:
            if node.type == "&" and statements:
                statements[-1] = s.Subshell(statements[-1], background=True)
            elif node.is_named and node.type != "comment":
                statements.append(self._statement(node))
        return s.block(statements)

    def _statement(self, node: Node) -> s.Statement:
        return s.joined(self._parts(node))

    def _parts(self, node: Node) -> list[s.Statement | str]:
        """In a flat list, since the grammar nests pipes and redirections unlike bash."""
        parts: list[s.Statement | str] = []
        pending: list[Node | list[Node]] = [node]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                last = parts.pop() if parts else s.SimpleCommand(())
                assert not isinstance(last, str)
                parts.append(self._redirected(last, item))
            elif (kind := item.type) in ("list", "pipeline"):
                pending += item.children[::-1]
            elif kind == "redirected_statement":
                body = item.child_by_field_name("body")
                pending.append([child for child in item.named_children if child != body])
                if body:
                    pending.append(body)
                else:
                    parts.append(s.SimpleCommand(()))
            elif kind in _JOINS:
                parts.append(kind)
            elif kind != "comment":
                parts.append(self._single(item))
        return parts

    def _single(self, node: Node) -> s.Statement:  # noqa: C901  (a case for each kind of node)
        match node.type:
            case "command":
                return self._command(node)
            case "variable_assignment":
                return self._assignment(node)
            case "declaration_command" | "variable_assignments":
                exported = node.children[0].type == "export"
                found = (c for c in node.named_children if c.type == "variable_assignment")
                return s.Series(tuple(self._assignment(child, exported) for child in found))
            case "unset_command":
                return s.Series(tuple(s.Assignment(self.text(c), ()) for c in node.named_children))
            case "subshell":
                return s.Subshell(self.block(node.children))
            case "compound_statement" | "do_group" if node.children[0].type != "((":
                return self.block(node.children)
            case "negated_command":
                return s.Not(self.block(node.children))
            case "if_statement":
                return self._if(node.children)
            case "for_statement" | "c_style_for_statement" | "while_statement":
                return self._loop(node)
            case "case_statement":
                return self._case(node)
            case "function_definition":
                name, body = node.named_children[0], node.children_by_field_name("body")
                return s.Function(self.text(name), self.block(body))
            case "test_command":
                return self._test(node)
        return s.Evaluation(((self._computed(node),),))

    def _command(self, node: Node) -> s.Statement:
        words: list[s.Word] = []
        environment, redirections, end = [], [], -1
        for child in node.children:
            if (kind := child.type) == "variable_assignment":
                assignment = self._assignment(child)
                environment.append((assignment.name, assignment.values[0]))
            elif kind.endswith("_redirect"):
                redirections.append(child)
            elif kind == "subshell":  # `time (…)`
                return self._single(child)
            elif child.start_byte == end:
                words[-1] += self._word(child)
            else:
                words += self._words(child)
            end = child.end_byte if words else -1
        command = s.SimpleCommand(tuple(words), tuple(environment))
        return self._redirected(command, redirections) if redirections else command

    def _assignment(self, node: Node, exported: bool = False) -> s.Assignment:
        name, operator, *rest = node.children
        values: tuple[s.Word, ...] = (self._word(rest[0]) if rest else ("",),)
        if operator.type != "=":
            values = ((self._computed(node),),)
        elif rest and rest[0].type == "array":
            values = tuple(map(self._word, rest[0].named_children)) or values
        return s.Assignment(self.text(name), values, exported)

    def _redirected(self, body: s.Statement, nodes: list[Node]) -> s.Statement:
        if isinstance(body, s.Not):
            return s.Not(self._redirected(body.body, nodes))
        redirections: list[s.Redirection] = []
        if isinstance(body, s.Redirected):
            redirections, body = list(body.redirections), body.body
        words: list[Node] = []  # the grammar gives a redirection the arguments that follow it
        for node in nodes:
            targets = node.children_by_field_name("destination")
            words += targets[1:]
            if node.start_byte in self.heredocs:
                redirections.append(s.Redirection("<<", self.heredocs[node.start_byte]))
            elif targets and not self.source.startswith(b"<<", node.start_byte):
                operator = self.between(node.start_byte, targets[0].start_byte).strip()
                redirections.append(s.Redirection(operator, self._word(targets[0])))
            elif node.type == "herestring_redirect":
                redirections.append(s.Redirection("<<", self._word(node.children[-1])))
            elif targets:
                raise SyntaxError("a heredoc never ends")
        if words and isinstance(body, s.SimpleCommand):
            body = body._replace(words=(*body.words, *map(self._word, words)))
        return s.Redirected(body, tuple(redirections))

    def _if(self, nodes: list[Node]) -> s.Statement:
        types = [node.type for node in nodes]
        then = types.index("then")
        end = next((i for i, kind in enumerate(types) if kind.endswith("_clause")), len(nodes))
        otherwise: s.Statement = s.NOTHING
        if end < len(nodes):
            first, *later = nodes[end:]
            is_last = first.type == "else_clause"
            otherwise = self.block(first.children) if is_last else self._if(first.children + later)
        return s.If(self.block(nodes[:then]), self.block(nodes[then:end]), otherwise)

    def _loop(self, node: Node) -> s.Statement:
        body = self.block(node.children_by_field_name("body"))
        if node.type == "while_statement":
            condition = self.block(node.children_by_field_name("condition"))
            return s.Series((s.If(condition, s.NOTHING, s.NOTHING), s.Loop(body)))
        variable = node.child_by_field_name("variable")
        values = [w for value in node.children_by_field_name("value") for w in self._words(value)]
        return s.Loop(body, self.text(variable) if variable else "", tuple(values) or None)

    def _case(self, node: Node) -> s.Statement:
        choice: s.Statement = s.NOTHING
        for item in reversed(node.named_children):
            if item.type == "case_item":
                start = [child.type for child in item.children].index(")")
                choice = s.If(s.Evaluation(), self.block(item.children[start:]), choice)
        return choice

    def _test(self, node: Node) -> s.Statement:
        if zero := _ZERO_TEST.fullmatch(self.text(node)):
            test = s.IsZero(zero[1])
            return test if zero[2] in ("-eq", "=", "==") else s.Not(test)
        return s.SimpleCommand((("test",), (self._computed(node),)))

    def _words(self, node: Node) -> list[s.Word]:
        """More than one for `a.{c,h}` and `{1..3}`."""
        word = self._word(node)
        if node.type not in ("concatenation", "brace_expression"):
            return [word]
        text = self.text(node)
        if not (braces := _BRACES.fullmatch(text)) or any(mark in text for mark in "$`'\"\\"):
            return [word]
        before, choices, low, high, after = braces.groups()
        items = choices.split(",") if choices else range(int(low), int(high) + 1)
        if not 0 < len(items) <= _MAX_RANGE:
            return [(s.Computed(text),)]
        return [(f"{before}{item}{after}",) for item in items]

    def _word(self, node: Node) -> s.Word:
        kind = node.type
        if kind in ("command_name", "concatenation"):
            return tuple(part for child in node.children for part in self._word(child))
        if kind == "string":
            return self._string(node)
        if kind in _EXPANSIONS:
            return (self._expansion(node, splits=True),)
        text = self.text(node)
        if kind == "raw_string":
            return (text[1:-1],)
        if kind == "ansi_c_string":
            escapes = {"n": "\n", "t": "\t"}
            return (_ANSI_ESCAPE.sub(lambda m: escapes.get(m[1], m[1]), text[2:-1]),)
        return (_ESCAPE.sub(r"\1", text) if "\\" in text else text,)

    def _string(self, node: Node) -> s.Word:
        start, escape = self.source.index(b'"', node.start_byte) + 1, _ESCAPE_IN_QUOTES
        parts: list[str | s.Variable | s.Computed] = []
        for child in node.named_children:
            if child.type in _EXPANSIONS:
                text = self.text(child)  # it may have taken the blanks before it
                before = self.between(start, child.start_byte) + text[: -len(text.lstrip())]
                parts += escape.sub(r"\1", before), self._expansion(child, splits="@" in text)
                start = child.end_byte
        parts.append(escape.sub(r"\1", self.between(start, node.end_byte - 1)))
        return tuple(filter(None, parts)) or ("",)

    def _expansion(self, node: Node, *, splits: bool) -> s.Variable | s.Computed:
        text = self.text(node).lstrip()
        if node.type in _SUBSTITUTIONS:
            return s.Computed(text, self.block(node.children))
        if variable := _VARIABLE.fullmatch(text):
            default = None if variable[2] is None else (variable[2],)
            return s.Variable(variable[1], text, splits, default)
        return self._computed(node)

    def _computed(self, node: Node) -> s.Computed:
        inner = [self.block(child.children) for child in outermost(node, _SUBSTITUTIONS)]
        return s.Computed(self.text(node), s.Series(tuple(inner)) if inner else None)
