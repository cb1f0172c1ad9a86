"""Bash that is only words, pipes and lists, which most is. It is read without the grammar."""

from narrator._facts.seeking import lazy
from narrator._facts.shell import syntax as s

_BARE = r"[\w./:@%+,*~^-][\w./:@%+,*~^=-]*+"
_QUOTED = r"'[^']*+'|" r'"(?:[^"$`\\]|\\[^"$`\\\n])*+"'  # with no expansion and no escape
_WORD = f"{_BARE}|{_QUOTED}"
_NAME = r"[A-Za-z./][\w./-]*+"
_ERRORS = {
    " 2>&1": s.Redirection("2>&", ("1",)),
    " 2>/dev/null": s.Redirection("2>", ("/dev/null",)),
}
_COMMAND = lazy(
    rf"({_NAME}(?: ++(?:{_WORD})(?=[ ;]|\Z))*+)({'|'.join(_ERRORS)})?"
    r"(?:\Z| *+(&&|\|\||[|;]) *+(?!\Z))"
)
_WORDS = lazy(_WORD)
_KEYWORDS = frozenset(
    {"if", "then", "elif", "else", "fi", "case", "esac", "for", "select", "while", "until", "in"}
    | {"do", "done", "function", "export", "declare", "typeset", "readonly", "local"}
    | {"unset", "unsetenv"}
)


def parse(line: str) -> s.Statement | None:
    """Just as the grammar would have it, or None if it is not so plain."""
    lists: list[list[s.Statement | str]] = [[]]
    position = 0
    while found := _COMMAND.match(line, position):
        text, errors, joint = found.groups()
        words = _WORDS.findall(text)
        if words[0] in _KEYWORDS:
            return None
        command = s.SimpleCommand(tuple((w[1:-1] if w[0] in "'\"" else w,) for w in words))
        lists[-1].append(s.Redirected(command, (_ERRORS[errors],)) if errors else command)
        if not joint:
            return s.block(list(map(s.joined, lists)))
        if joint == ";":
            lists.append([])
        else:
            lists[-1].append(joint)
        position = found.end()
    return None
