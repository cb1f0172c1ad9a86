"""The files that a Python or JavaScript script writes, as far as its text tells. It is never run.

Strings are first swapped for numbered marks, so that code which a script only quotes is not taken
for its own. The argument of each writing call is then worked out from literals, names, loops over
literal lists, and the calls of a helper function.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import islice, product

from narrator._facts.changes.touches import Act, Touch, touch
from narrator._facts.seeking import lazy
from narrator._facts.shell import Program, Unknown, is_known

_MAX_LENGTH = 1 << 18  # past these limits a path is unknown
_MAX_LOOKUPS = 400
_MAX_VALUES = 100
_MAX_DEPTH = 12
_REACH = 2000  # how far the end of a call or a list is sought

_HINTS = lazy(r"rite|open\(|move|unlink|rm|re(?:name|place)|copy|save|append|\.to_|cp|touch")
_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_STRINGS = {
    "python": re.compile(
        rf"""#[^\n]*|(?:\b([rRbBfFuU]{{1,2}}))?("{{3}}.*?(?:"{{3}}|\Z)|'{{3}}.*?(?:'{{3}}|\Z)|{_QUOTED})""",
        re.DOTALL,
    ),
    "js": re.compile(rf"(?<!\\)//[^\n]*|(String\.raw)?(`(?:[^`\\]|\\.)*+`?|{_QUOTED})", re.DOTALL),
}
_CALLS = {
    "python": re.compile(
        r"\b(?:(open)|(?:os|shutil)\.(remove|unlink|rmtree|rename|replace|move|copy(?:2|file|tree)?))\("
        r"|\.(?P<method>(?:read|write)_(?:text|bytes)|unlink|touch|rename)\("
        r"|\.(?P<saving>save|savefig|to_csv|to_excel)\("
    ),
    "js": re.compile(
        r"\b(?:(readFile|writeFile|appendFile|writeTextFile|createWriteStream|Bun\.write|unlink|copyFile)"
        r"(?:Sync)?|(rm|rename|cp)Sync|(?:fs\w*|promises)\.(rm|rename|cp))\("
    ),
}
_ACTS: dict[str, Act | None] = {
    **dict.fromkeys(["read_text", "read_bytes", "readFile"]),
    **dict.fromkeys(["remove", "unlink", "rmtree", "rm"], Act.DELETE),
    **dict.fromkeys(["rename", "replace", "move"], Act.MOVE),
    **dict.fromkeys(["copy", "copy2", "copyfile", "copytree", "copyFile", "cp"], Act.COPY),
}
_SPAWNS = lazy(r"(?:\b(?:execSync|(?:execFile|spawn)(?:Sync)?)|(?<![\w.])exec|\bcp\.exec)\(")
_WRITING_MODE = lazy(r"[wax][bt+]*|r[bt]?\+b?")
_OPENERS = ("io", "codecs", "gzip", "tarfile")
_PARENT = lazy(r"(.+)\.parent|(?:os\.)?path\.dirname\((.+)\)")
_MARK = lazy(r"§(\d+)§")
_NAME = lazy(r"[A-Za-z_$][\w$]*")
_JOINS = lazy(r"(?:[\w.]+\.)?(?:Path|join|resolve|str|abspath|expanduser|normpath)\((.*)\)", re.S)
_SAME_PATH = lazy(r"\.(?:resolve|absolute|expanduser|as_posix)\(\)\Z")
_HERE = {"Path.cwd()": ".", "os.getcwd()": ".", "process.cwd()": ".", "Path.home()": "~"}
_HERE |= {"os.homedir()": "~", "pathlib.Path.cwd()": ".", "pathlib.Path.home()": "~"}
_HERE |= {"process.execPath": "node"}
_TEMPORARY = lazy(r"tempfile|mkdtemp|tmpdir\(|tmp_path")
_PUNCTUATION = lazy(r"[][(){},/+:;\n]")
_SOMETHING = Unknown("$path")


def by_script(
    code: str, language: str, directory: str, program: Program | None, path: str = ""
) -> list[Touch]:
    """`path` is that of the script itself, if it is in a file."""
    if not _HINTS.search(code):
        return []
    if len(code) > _MAX_LENGTH:
        return [Touch(Act.GENERATE, directory, program)]
    script, touches = _InlineCode(code, language, path), []
    read: set[str] = set()
    is_sandboxed = bool(_TEMPORARY.search(script.code))
    for act, words, is_output in script.accesses():
        if act is None:
            read.update(words)
            continue
        act = Act.EDIT if act is Act.WRITE and words[0] in read else act
        *sources, made = (touch(act, directory, word, program) for word in words)
        if made.act.is_vague and (is_sandboxed or is_output):
            continue
        if sources and sources[0].act.is_vague and not made.act.is_vague:
            made = made._replace(act=Act.WRITE)
        elif sources:
            made = made._replace(source=sources[0].path)
        touches.append(made._replace(by_product=is_output))
    return list(dict.fromkeys(touches))


def commands_in(code: str) -> list[str]:
    """Those that JavaScript starts through `child_process`."""
    is_likely = "child_process" in code and len(code) <= _MAX_LENGTH
    return list(_InlineCode(code, "js", "").commands()) if is_likely else []


class _InlineCode:
    def __init__(self, code: str, language: str, path: str) -> None:
        self._language, self._lookups = language, 0
        self._places = _HERE | ({"__file__": path, "__dirname": f"{path}/.."} if path else {})
        self._strings: list[tuple[str, str]] = []
        self.code = _STRINGS[language].sub(self._marked, code.replace("§", ""))

    def _marked(self, found: re.Match[str]) -> str:
        if not found[2]:
            return ""
        quote = 3 if found[2][:3] in ('"""', "'''") else 1
        prefix = (found[1] or "").lower() + "f" * found[2].startswith("`")
        self._strings.append((prefix, found[2][quote:-quote]))
        return f"§{len(self._strings) - 1}§"

    def accesses(self) -> Iterator[tuple[Act | None, tuple[str, ...], bool]]:
        """Each with its path, or source and target, and whether it saves a document or an image.

        A read has no act.
        """
        calls = islice(_CALLS[self._language].finditer(self.code), _MAX_LOOKUPS)
        # A call among another's arguments comes first.
        for call in sorted(calls, key=lambda c: c.end() + len("".join(self._split(c.end(), "")))):
            name, at = call[call.lastindex or 0], call.start()
            given, act = self._split(call.end(), ","), _ACTS.get(name, Act.WRITE)
            if name == "open":
                modes = (self._strings[int(n)][1] for n in _MARK.findall(",".join(given[:3])))
                act = act if any(map(_WRITING_MODE.fullmatch, modes)) else None
                is_method = self.code[at - 1 : at] == "."
                if is_method and not (receiver := self._receiver(at - 1)).endswith(_OPENERS):
                    given = [receiver]
            elif call.lastgroup == "method":
                if name == "rename" and "=" in "".join(given):  # a table's columns
                    continue
                given = [self._receiver(at), *given]
            paths = [self._values(text, at) for text in given[: 1 + (act in (Act.MOVE, Act.COPY))]]
            for words in islice(product(*paths), _MAX_VALUES if paths else 0):
                yield act, words, call.lastgroup == "saving"

    def commands(self) -> Iterator[str]:
        if not any(text.removeprefix("node:") == "child_process" for _, text in self._strings):
            return
        for call in islice(_SPAWNS.finditer(self.code), _MAX_VALUES):
            first, *rest = self._split(call.end(), ",") or [""]
            items = self._items(rest[0], call.start(), 0) if rest and rest[0][0] != "{" else []
            words = [self._values(text, call.start())[0] for text in (first, *items)]
            command = shlex.join(words) if items else words[0].replace("\\", "/")
            given = re.search(r"\bcwd ?: ?([^,}]+)", "".join(rest[-1:]))
            folder = self._values(given[1], call.start())[0] if given else "."
            yield f"(cd {shlex.quote(folder) if is_known(folder) else '.'}; {command})"

    def _receiver(self, end: int) -> str:
        """The expression whose method is called."""
        start, depth = end, 0
        while start > max(end - 200, 0):
            letter = self.code[start - 1]
            if not depth and not (letter.isalnum() or letter in "_.)]"):
                break
            depth += (letter in ")]") - (letter in "([")
            start -= 1
        return self.code[start:end]

    def _split(self, start: int, separators: str, until: str = "") -> list[str]:
        return _parts(self.code[start : start + _REACH], separators, until)

    def _values(self, text: str, at: int, depth: int = 0) -> list[str]:
        """The strings that an expression may stand for, at this place in the code."""
        text = _SAME_PATH.sub("", text.strip())
        if depth > _MAX_DEPTH or not text:
            return [_SOMETHING]
        if text in self._places:
            return [self._places[text]]
        if child := _PARENT.fullmatch(text):
            return _glued([self._values(child[1] or child[2], at, depth + 1), [".."]], "/")
        if mark := _MARK.fullmatch(text):
            return self._string(*self._strings[int(mark[1])], at, depth)
        if _NAME.fullmatch(text):
            found = (self._values(each, place, depth + 1) for each, place in self._bound(text, at))
            return [value for values in found for value in values][:_MAX_VALUES] or [_SOMETHING]
        for operator, glue in (("/", "/"), ("+", "")):
            if len(parts := _parts(text, operator)) > 1:
                return _glued([self._values(part, at, depth + 1) for part in parts], glue)
        if (call := _JOINS.fullmatch(text)) or (call := re.fullmatch(r"\((.*)\)", text)):
            return _glued([self._values(p, at, depth + 1) for p in _parts(call[1], ",")], "/")
        return [_SOMETHING]

    def _string(self, prefix: str, text: str, at: int, depth: int) -> list[str]:
        if "\n" in text or len(text) > 1000 or not text:
            return [_SOMETHING]
        text = text if "r" in prefix else text.replace("\\\\", "\\")
        parts = re.split(r"\$?\{([^{}]*)\}", text) if "f" in prefix else [text]
        values = [self._values(p, at, depth + 1) if i % 2 else [p] for i, p in enumerate(parts)]
        return _glued(values, "")

    def _bound(self, name: str, at: int) -> list[tuple[str, int]]:
        """The expressions that a name was last given, each with its place."""
        self._lookups += 1
        if self._lookups > _MAX_LOOKUPS:
            return []
        word = rf"(?<![\w.$]){re.escape(name)}\b"
        starts = ";{," if self._language == "js" else ";"
        binding = re.compile(
            rf"(?:^|[{starts}]|\b(?:const|let|var))[ \t]{{0,40}}{word} ?=(?![=>])"
            rf"|\bfor ?\(?(?:const |let )?[\[(]?(?P<targets>[\w, ]{{0,80}}?{word}[\w, ]{{0,80}}?)"
            rf"[\])]? (?:in|of) "
            rf"|\b(?:def|function|const) (?P<function>\w+)(?: = (?:async )?)?"
            rf"\((?P<parameters>[^()]{{0,200}}?){word}",
            re.MULTILINE,
        )
        *_, last = None, *binding.finditer(self.code, 0, at)
        if last is None:
            return []
        if last["function"]:
            position = last["parameters"].count(",")
            calls = re.finditer(
                rf"(?<![\w.])(?<!def )(?<!function ){last['function']}\(", self.code
            )
            given = ((self._split(c.end(), ","), c.start()) for c in islice(calls, _MAX_VALUES))
            return [(words[position], place) for words, place in given if words[position:]]
        value = "".join(self._split(last.end(), "", ";\n:" if last["targets"] else ";\n,"))
        if not last["targets"]:
            return [(value, last.start())]
        targets = [target.strip() for target in last["targets"].split(",")]
        position = targets.index(name) if name in targets else 0
        return [(item, last.start()) for item in self._items(value, last.start(), position)]

    def _items(self, text: str, at: int, position: int) -> list[str]:
        """Of a literal list or mapping. Where they are pairs or rows, the part at `position`."""
        text = re.sub(r"\.(?:items|keys)\(\)\Z|\AObject\.\w+\((.*)\)\Z", r"\1", text, flags=re.S)
        if _NAME.fullmatch(text):
            text = "".join(each for each, _ in self._bound(text, at)[:1])
        if not text.startswith(("[", "(", "{")):
            return []
        rows = (
            _parts(item[1:], ",") if item.startswith(("[", "(")) else _parts(item, ":")
            for item in _parts(text[1:], ",")
        )
        return [row[position] for row in rows if row[position:]]


def _parts(text: str, separators: str, until: str = "") -> list[str]:
    """Split outside brackets, up to the first that closes without having opened."""
    parts, start, depth, end = [], 0, 0, len(text)
    for found in _PUNCTUATION.finditer(text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth < 0 or (not depth and found[0] in until):
            end = found.start()
            break
        if not depth and found[0] in separators:
            parts.append(text[start : found.start()])
            start = found.end()
    return [part.strip() for part in (*parts, text[start:end]) if part.strip()]


def _glued(choices: list[list[str]], glue: str) -> list[str]:
    rows = islice(product(*choices), _MAX_VALUES)
    return [
        glue.join(row) if row and all(map(is_known, row)) else Unknown(glue.join(row) or _SOMETHING)
        for row in rows
    ]
