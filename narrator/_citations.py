"""The `[#12]` marks with which a summary points at events."""

import re

from narrator._refs import Ref

_ADDRESS = r"(?:s\d{1,9}:)?\d{1,12}"
_BETWEEN = r" ?[,，、;\-–] ?| "
# Models also group marks, `[#3, #7]` or `[#3-#7]`, and use full-width brackets in Chinese text.
CITATION = re.compile(rf"[\[【［][#＃]{_ADDRESS}(?:(?:{_BETWEEN})[#＃]?{_ADDRESS}){{0,40}}[\]】］]")


def cited(text: str) -> tuple[Ref, ...]:
    """The events that `text` cites, each once, in order."""
    refs = (
        Ref(int(agent or 0), int(seq))
        for mark in CITATION.findall(text)
        for agent, seq in re.findall(r"(?:s(\d+):)?(\d+)", mark)
    )
    return tuple(dict.fromkeys(refs))
