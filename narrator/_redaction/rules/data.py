"""Rules that are data: each table `[FORM.ID]` in the TOML files of this folder is one.

`anchors` and patterns are as in `Rule`. A pattern may use the parts below, written `{UUID}`.

In each of its `examples` the rule must find just what stands between ⟦ and ⟧, and in its
`counter_examples` nothing. ⏎ is a line break. A slot such as ‹a32› is filled at random when the
test runs, so that no file holds what looks like a key. testbed/redaction_cases.py lists them.
"""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from narrator._redaction.scan import Rule
from narrator._redaction.values import BARE, MARGIN, NEXT_LINE, QUOTE, QUOTES

# Earlier arguments of the same command, which may go on over several lines.
ARGUMENTS = r"(?:[^\n|;&]|(?<=\\)\n|(?<=\\\r)\n){0,300}?"
WORD = r"[^\s|;&]{1,120}+ {1,4}"  # one argument, and the space after it
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PARTS = {"ARGUMENTS": ARGUMENTS, "WORD": WORD, "UUID": UUID}
_PARTS |= {"QUOTE": QUOTE, "QUOTES": QUOTES, "BARE": BARE, "NEXT_LINE": NEXT_LINE}
_PARTS |= {"MARGIN": MARGIN}

Record = dict[str, Any]


@cache
def records_in(file: str) -> dict[str, dict[str, Record]]:
    """By form, and then by id."""
    return tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))


def rules_in(file: str, **forms: Callable[[str, Record], Rule]) -> list[Rule]:
    """`forms` makes a rule of an id and its record, for each form in the file."""
    data = records_in(file)
    return [forms[form](*entry) for form, records in data.items() for entry in records.items()]


def with_parts(pattern: str | list[str], **own: str) -> str:
    """A list stands for any of its patterns. A file may have parts of its `own`."""
    whole = pattern if isinstance(pattern, str) else "|".join(pattern)
    return re.sub(r"\{([A-Z_]+)\}", lambda name: (_PARTS | own)[name[1]], whole)
