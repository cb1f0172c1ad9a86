"""Recovery phrases of wallets: twelve to twenty-four words of the BIP 39 list."""

import string
from collections.abc import Iterator
from functools import cache

from narrator._redaction.kinds import Kind
from narrator._redaction.scan import Finding, Rule, compiled, listed
from narrator._redaction.values import MARGIN, QUOTES

# People number the words, list them as strings, and wrap them.
_BETWEEN = rf"[ ,{QUOTES}]{{0,4}}+(?:\r?\n{MARGIN} {{0,8}})?(?:\d\d?[.):] ?)?[{QUOTES}]?"
_WORDS = rf"(?<![A-Za-z])[a-z]{{3,8}}+(?:(?![a-z]){_BETWEEN}[a-z]{{3,8}}+){{11,40}}"
_SEPARATORS = f"{string.digits}{QUOTES},.:)|>+-?"  # `?` stands for all that is not ASCII
_TO_SPACES = bytes.maketrans(_SEPARATORS.encode(), b" " * len(_SEPARATORS))
_LEADS_IN = f":=：(是为{QUOTES}\\n"
_CUES = listed("""
    mnemonic phrase seed wallet recovery backup metamask ledger 助记词 助記詞 ニーモニック 니모닉
""")


@cache
def common_words() -> frozenset[str]:
    """The list's 2,048 words, which are also among the commonest of English."""
    from mnemonic import Mnemonic

    return frozenset(Mnemonic("english").wordlist)


def may_hold_phrase(text: str) -> bool:
    """Far quicker than the search. Five words stand in a row, even if one of twelve is misspelt."""
    if (margin := compiled(MARGIN).match(text)) and margin[0].lower().islower():
        text = compiled(rf"\n{MARGIN}").sub(" ", text)  # its letters would part the words
    words = text.encode("ascii", "replace").translate(_TO_SPACES).decode().split()
    return b"\1" * 5 in bytes(map(common_words().__contains__, words))


def phrases_in(text: str, start: int = 0, end: int = 1 << 30) -> Iterator[Finding]:
    """No sentence has twelve of them in a row: the list has no "the", "and", "of" or "is"."""
    for run in compiled(_WORDS).finditer(text, start, end):
        words = list(compiled(r"[a-z]+(?![\w/]*[/.]\w)").finditer(text, *run.span()))
        known = "".join("y" if word[0] in common_words() else "n" for word in words)
        # One may be misspelt.
        for row in compiled(r"y(?:y|n(?=y{3})){11,}").finditer(known):
            spelt = [word[0] for word in words[row.start() : row.end()]]
            is_the_list = spelt == sorted(spelt) and len(set(spelt)) > 2
            if row[0].count("n") < 2 and not is_the_list:
                yield Finding(words[row.start()].start(), words[row.end() - 1].end(), Kind.PASSWORD)


RULES = [
    Rule(
        "recovery-phrase",
        _CUES,
        # Not a name that is passed on, nor a call that is given one.
        r"(?!\w{0,40}+(?:[,)\]] ?[\w\n]|\([a-z_]{1,40}+[,)]))"
        rf"(?=(?:[^{_LEADS_IN}]{{0,60}}+[{_LEADS_IN}]){{1,6}}?(?:{_BETWEEN}){{1,2}}+{_WORDS})",
        lambda cue: phrases_in(cue.string, cue.start(), cue.start() + 800),
    )
]
