"""PowerShell, read into statements. Names of variables and functions are put in lower case."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from narrator._facts.shell import syntax as s
from narrator._facts.shell.trees import Reader, outermost

if TYPE_CHECKING:
    from tree_sitter import Node

# The grammar takes these arguments for operators and numbers: `--`, `-`, `-Da.b=c`, `1.2.3`.
_PITFALLS = re.compile(
    rb"(?<=[ \t])(?:--(?![$%(])|-(?=[ \t]*(?:[;|)\n>]|\d>|\Z))|-(?=[A-Za-z][\w-]*[.=/\\])"
    rb"|\d(?=[\w-]*[A-Za-z/:]|\d*\.\d+\.)(?!\d*[kKmMgG][bB]\b|x))|(?<=ython |thon3 |n.exe )-(?= )"
)
_RUNNING = frozenset({"pipeline", "pipeline_chain", "script_block_expression"})
_VALUES = frozenset({"variable", "braced_variable", "sub_expression"})
_CLAUSES = frozenset({"elseif_clause", "else_clause", "statement_block"})
_LOOPS = ("for_statement", "while_statement", "do_statement", "switch_statement")
_ESCAPE = re.compile(r'`(.)|"(")', re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_QUOTED = re.compile(r"""(['"])(.*?)\1""")  # within a word, as in --format="%h"
_SCOPE = re.compile(r"\A(?:global|script|local):")
_ZERO_TEST = re.compile(r"(?i)(-not *|! *)?\$(\?|\w+)(?: +-(eq|ne|gt) +0)?")
_OWN_PATH = re.compile(r"(?is)\(.*\)\.(?:Path|Source|FullName)")  # as in (Get-Command node).Source
_PRINT = ("write-output",)
_DISCARD = s.Redirection(">", ("",))
_FINDS_PROCESS = re.compile(rb"(?i)get-?process|\b(?:gps|ps)\b|win32_process")
# Methods that do to their object what a cmdlet would.
_AS_CMDLET = {"kill": "stop-process", "terminate": "stop-process", "delete": "remove-item"}
_AS_CMDLET |= {"moveto": "move-item"}


def parse(command: str) -> s.Statement:
    reader = _PowerShell(command.replace("\r\n", "\n").encode(errors="replace"))
    masked = _PITFALLS.sub(lambda pitfall: b"_" * len(pitfall[0]), reader.source)
    root = reader.parse("tree_sitter_pwsh", masked + b"\n")
    statements: list[s.Statement] = []
    for node in _statements(root):
        statements.append(s.Unreadable() if node.has_error else reader.statement(node))
        if node.has_error and re.search("['\"]", reader.text(node)):
            break  # what follows may be the inside of a string
    if root.has_error and not any(isinstance(one, s.Unreadable) for one in statements):
        statements.append(s.Unreadable())
    return s.block(statements)


def _statements(node: Node) -> list[Node]:
    found = []
    for child in node.named_children:
        if child.type in ("statement_list", "script_block", "script_block_body"):
            found += _statements(child)
        elif child.type not in ("empty_statement", "comment", "param_block"):
            found.append(child)
    return found


def _inner(node: Node) -> Node:
    """Past the nodes that only wrap another."""
    while node.child_count == 1 and node.named_child_count and node.type not in _VALUES:
        if node.type in ("command", "string_literal"):
            break
        node = node.children[0]
    return node


class _PowerShell(Reader):
    def statement(self, node: Node) -> s.Statement:
        kind = node.type
        if kind in ("pipeline", "pipeline_chain", "assignment_value"):
            return self._pipeline(node)
        if kind == "if_statement":
            clauses = (c for c in outermost(node, _CLAUSES) if c.type != "statement_block")
            return self._if([node, *clauses])
        if kind == "foreach_statement":
            variable, values, body = node.named_children[-3:]
            return s.Loop(self._block(body), self._name(variable), self._items(values))
        if kind == "try_statement":
            return self._try(node)
        if kind == "function_statement":
            return self._function(node)
        if kind == "flow_control_statement":
            words = [self._word(child) for child in node.named_children]
            return s.SimpleCommand(((node.children[0].type.lower(),), *words))
        if kind in _LOOPS:
            bodies = outermost(node, frozenset({"statement_block"}))
            return s.Series(tuple(s.Loop(self._block(body)) for body in bodies))
        return s.Evaluation()

    def _block(self, node: Node) -> s.Statement:
        return s.block([self.statement(child) for child in _statements(node)])

    def _pipeline(self, node: Node) -> s.Statement:
        parts: list[s.Statement | str] = []
        for child in node.named_children:
            kind = child.type
            if kind == "pipeline_chain_tail":
                parts.append(self.text(child).strip())
            elif kind == "command":
                parts.append(self._command(child))
            elif kind == "assignment_expression":
                parts.append(self._assignment(child))
            elif kind == "pipeline_chain" or kind.endswith("_statement"):
                parts.append(self.statement(child))
            elif kind == "redirections" and parts and not isinstance(parts[-1], str):
                parts[-1] = s.Redirected(parts[-1], tuple(map(self._redirection, child.children)))
            elif kind != "comment":
                parts.append(self._expression(_inner(child)))
        return s.joined(parts)

    def _expression(self, node: Node) -> s.Statement:
        if (
            node.type == "cast_expression"
            and self.text(node.children[0]).lower().strip() == "[void]"
        ):
            return s.Redirected(self._expression(_inner(node.children[-1])), (_DISCARD,))
        return self._call(node) or s.SimpleCommand((_PRINT, *self._items(node)))

    def _call(self, node: Node) -> s.Statement | None:
        """A static method, or one that ends a process or changes a file."""
        if node.type != "invocation_expression":
            return None
        owner, given = node.children[0], node.children[-1]
        name = self.between(node.start_byte, given.start_byte).lower()
        values = [self._word(v) for v in outermost(given, frozenset({"argument_expression"}))]
        if owner.type == "type_literal":
            return s.SimpleCommand(((name.replace("[system.", "["),), *values))
        method = name.rpartition(".")[2]
        if method == "save" and values:  # as of an XML document
            return s.SimpleCommand((("set-content",), values[0]))
        cmdlet = _AS_CMDLET.get(method)
        # A process that the command has not looked up is one that it started.
        if not cmdlet or (cmdlet == "stop-process" and not _FINDS_PROCESS.search(self.source)):
            return None
        rest = (("-Destination",), *values[:1]) if cmdlet == "move-item" else ()
        if owner.type == "parenthesized_expression" and owner.named_child_count == 1:
            stages = self.statement(owner.named_children[0]), s.SimpleCommand(((cmdlet,), *rest))
            return s.Pipeline(stages)
        return s.SimpleCommand(((cmdlet,), self._word(owner), *rest))

    def _assignment(self, node: Node) -> s.Statement:
        target, operator, value = node.named_children[0], *node.named_children[-2:]
        name = self._name(target)
        if self.text(operator) != "=":
            return s.Assignment(name, ((self._computed(value),),))
        return s.Assignment(name, self._items(value), exported=name.startswith("env:"))

    def _command(self, node: Node) -> s.Statement:
        name = node.child_by_field_name("command_name")
        if name is None:
            return s.Evaluation(((self._computed(node),),))
        if (script := _inner(name)).type == "script_block_expression":
            return s.Series((s.Function("&", self._block(script)), s.SimpleCommand((("&",),))))
        words: list[s.Word | s.Items] = [self._word(name)]
        redirections, end = [], -1
        elements = node.child_by_field_name("command_elements")
        for child in elements.children if elements else ():
            if child.type == "redirection":
                redirections.append(self._redirection(child))
            elif child.type == "stop_parsing":
                words += [(word,) for word in self.text(child).split()[1:]]
            elif text := self.text(child).strip(" \t\n`"):
                items = self._items(child) if child.type != "command_argument_sep" else ((text,),)
                if child.start_byte == end and len(items) == 1 and type(words[-1]) is tuple:
                    words[-1] = (*words[-1], *items[0])
                else:
                    words.append(items[0] if len(items) == 1 else s.Items(items))
                end = child.end_byte if not self.text(child)[-1].isspace() else -1
        command = s.SimpleCommand(tuple(words))
        return s.Redirected(command, tuple(redirections)) if redirections else command

    def _redirection(self, node: Node) -> s.Redirection:
        if node.named_child_count < 2:  # such as 2>&1
            text = self.text(node).strip()
            return s.Redirection(text[:-1], (text[-1:],))
        target = self._word(node.named_children[-1].named_children[-1])
        return s.Redirection(self.text(node.children[0]).strip().replace("*", "&"), target)

    def _if(self, clauses: list[Node]) -> s.Statement:
        if not clauses:
            return s.NOTHING
        body = next(child for child in clauses[0].children if child.type == "statement_block")
        if not (condition := clauses[0].child_by_field_name("condition")):
            return self._block(body)
        return s.If(self._condition(condition), self._block(body), self._if(clauses[1:]))

    def _condition(self, node: Node) -> s.Statement:
        if not (zero := _ZERO_TEST.fullmatch(self.text(node).strip())):
            return s.Evaluation(((self._computed(node),),))
        negated, name, comparison = zero.groups()
        holds_on_zero = comparison.lower() == "eq" if comparison else name == "?"
        test = s.IsZero(name.lower())
        return test if holds_on_zero != bool(negated) else s.Not(test)

    def _try(self, node: Node) -> s.Statement:
        statements: list[s.Statement] = []
        for body in outermost(node, frozenset({"statement_block"})):
            block = self._block(body)
            is_catch = body.parent is not None and body.parent.type == "catch_clause"
            statements.append(s.If(s.Evaluation(), block, s.NOTHING) if is_catch else block)
        return s.Series(tuple(statements))

    def _function(self, node: Node) -> s.Statement:
        names = [
            self._name(next(outermost(parameter, frozenset({"variable"}))))
            for parameter in outermost(node, frozenset({"script_parameter"}))
        ]
        scripts = [self._block(c) for c in node.named_children if c.type == "script_block"]
        return s.Function(self.text(node.named_children[0]).lower(), s.block(scripts), (*names,))

    def _name(self, node: Node) -> str:
        return _SCOPE.sub("", self.text(node).rpartition("$")[2].strip("{} ").lower())

    def _items(self, node: Node) -> tuple[s.Word, ...]:
        """The members of `a,b` or `@('a', 'b')`, or else the one value."""
        inner = _inner(node)
        if inner.type in ("array_literal_expression", "bareword_argument_list"):
            members = [child for child in inner.named_children if child.type != "comment"]
        elif inner.type == "array_expression":
            members = _statements(inner)
        else:
            return (self._word(node),)
        return tuple(word for member in members for word in self._items(member))

    def _word(self, outer: Node) -> s.Word:
        node = _inner(outer)
        kind, text = node.type, self.text(node).strip()
        if kind in ("variable", "braced_variable"):
            return (s.Variable(self._name(node), text, splits=True),)
        if kind == "string_literal":
            return self._string(node.children[0], text)
        if kind == "expandable_bareword":
            return self._interpolated(node, node.start_byte, node.end_byte)
        if kind in ("sub_expression", "parenthesized_expression") and node.named_child_count == 1:
            word = self._word(node.named_children[0])
            if len(word) == 1 and isinstance(word[0], s.Computed):
                return (word[0]._replace(source=text),)
            return word
        if kind == "member_access" and _OWN_PATH.fullmatch(text):
            return self._word(node.children[0])
        if not node.named_child_count and kind != "script_block_expression":
            return (_unescaped(_QUOTED.sub(r"\2", text)),)
        if kind in ("additive_expression", "format_expression") and text[0] in "'\"":
            return self._assembled(node)
        if kind in ("command", "pipeline", "pipeline_chain") or kind.endswith("_statement"):
            body = self._command(node) if kind == "command" else self.statement(node)
            return (s.Computed(f"({text})", body),)
        return (self._computed(node),)

    def _assembled(self, node: Node) -> s.Word:
        """`"a" + $b`, and `"{0}" -f $b`."""
        left, operator, right = node.children[0], *node.children[-2:]
        first = self._word(left)
        if self.text(operator).strip() == "+":
            return first + self._word(right)
        if len(first) == 1 and isinstance(first[0], str):
            values = {f"{{{number}}}": word for number, word in enumerate(self._items(right))}
            pieces = re.split(r"(\{\d\})", first[0])
            return tuple(part for piece in pieces for part in values.get(piece, (piece,)))
        return (self._computed(node),)

    def _string(self, node: Node, text: str) -> s.Word:
        if text.startswith("@'"):
            return (text.partition("\n")[2][:-3],)
        if text.startswith("'"):
            return (text[1:-1].replace("''", "'"),)
        if text.startswith("@"):
            start = self.source.index(b"\n", self.source.index(b"@", node.start_byte)) + 1
            return self._interpolated(node, start, node.end_byte - 3)
        start = self.source.index(b'"', node.start_byte) + 1
        return self._interpolated(node, start, node.end_byte - 1)

    def _interpolated(self, node: Node, start: int, end: int) -> s.Word:
        parts: list[str | s.Variable | s.Computed] = []
        for child in outermost(node, _VALUES):
            text = self.text(child)
            before = self.between(start, child.start_byte) + text[: -len(text.lstrip())]
            parts += _unescaped(before), *self._word(child)
            start = child.end_byte
        parts.append(_unescaped(self.between(start, end)))
        return tuple(filter(None, parts)) or ("",)

    def _computed(self, node: Node) -> s.Computed:
        inner: list[s.Statement] = []
        if node.type == "script_block_expression":
            inner.append(s.Loop(self._block(node)))
        elif call := self._call(node):
            inner.append(call)
        else:
            inner += (s.Evaluation((self._word(child),)) for child in outermost(node, _RUNNING))
        return s.Computed(self.text(node).strip(), s.Series(tuple(inner)) if inner else None)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda m: m[2] or _ESCAPED.get(m[1], m[1]), text)
