"""A typed command line as words, whichever dashes and quotes an input method put in it."""

import re
from collections.abc import Collection, Iterable

from narrator._exits import Exit, Stop

_DASHES = "-‐‑‒–—―−－ー"
_QUOTES = {'"': '"', "'": "'", "“": "”“", "”": "”", "„": "“”", "‘": "’‘", "「": "」", "＂": "＂"}
_FLAG = re.compile(rf"[{_DASHES}]+([A-Za-z][A-Za-z{_DASHES}]*)(?:[=＝](.*))?", re.DOTALL)

# A quote counts only at the start of a word or a value, and a backslash never does: `O'Brien`
# and `C:\reports\` are then what they look like.
_WORD = re.compile(
    rf"(?P<flag>[{_DASHES}]+[A-Za-z][A-Za-z{_DASHES}]*[=＝]|(?=\S))(?:"
    + "|".join(rf"{opening}(.*?)[{closing}](?!\S)" for opening, closing in _QUOTES.items())
    + rf"|(?P<unclosed>[{''.join(_QUOTES)}])|(\S*))",
    re.DOTALL,
)


def split_words(line: str) -> list[str]:
    words = []
    for word in _WORD.finditer(line):
        if word["unclosed"]:
            raise Stop(Exit.USAGE, "usage.unclosed-quote")
        words.append(word["flag"] + word[word.lastindex or 0])
    return words


def plain_flags(words: Iterable[str], taking_values: Collection[str]) -> list[str]:
    """Spell every flag in ASCII, and drop the curly quotes that a shell leaves around a value."""
    plain: list[str] = []
    for word in words:
        flag = _FLAG.fullmatch(word)
        if flag is None or (plain and plain[-1] in taking_values):
            plain.append(_unquoted(word))
            continue
        name = re.sub(f"[{_DASHES}]", "-", flag[1])
        value = "" if flag[2] is None else f"={_unquoted(flag[2])}"
        plain.append(f"{'-' if len(name) == 1 else '--'}{name}{value}")
    return plain


def plain_dash(word: str) -> str:
    """`-`, which stands for standard input or output, however it was typed."""
    return "-" if word.strip() and not word.strip().strip(_DASHES) else word


def _unquoted(word: str) -> str:
    return word[1:-1] if word[:1] + word[-1:] in ("“”", "‘’") else word
