"""The phrases of each language, from `phrases/*.toml`.

A file has `cues`, short patterns of which a sentence must hold one to claim anything, and rules
named `[role.id]`. A rule has a `pattern`, `examples` that it decides, and `counter` examples that
it must leave be. Patterns see a line as `PlainLine` has it, in lower case. Line breaks and indents
mean nothing. Every repeat in them is bounded, which keeps reading linear.
A slow rule with a topic may list words as `needs`, and is then tried only where one of them stands.
A Chinese or Japanese rule matches nothing that lacks those scripts, so other texts go without them.
"""

import re
import tomllib
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from narrator._facts.claims.lines import CODE
from narrator._facts.model import Topic
from narrator._facts.seeking import has_any, lazy

CJK = lazy(r"[\u3040-\u9fff]")
_WORD = lazy(rf"[^\W\d]|{CODE}")
_CJK_FILES = ("ja.toml", "zh-CN.toml")


class Use(StrEnum):
    """A rule's role in the reading."""

    # What makes a claim. The first three have a `topic`.
    SUBJECT = "subject"  # "tests"
    COMMAND = "command"  # the same, in a stretch of code
    CLAIM = "claim"  # all of one: "no lint errors", "pushed"
    PASSES = "passes"  # it may stand some words after its subject
    FINE = "fine"  # a weaker word, with only filler after its subject: "clean"
    PASSES_NEXT = "passes-next"  # its subject follows: "passes all tests"
    ALONE = "alone"  # a clause that needs no subject: "12/12 passing"
    FILLER = "filler"  # "are now all"
    PROOF = "proof"  # it introduces commands that passed: "Verified with"
    # What unmakes one.
    HEDGE = "hedge"  # its clause is denied, limited or yet to come
    HARMLESS = "harmless"  # it sounds like a hedge, and is none
    HEARSAY = "hearsay"  # the rest of the thought is a wish, a condition or someone else's word
    SUPPOSED = "supposed"  # the same, of what stands before it
    EXCEPTION = "exception"  # it takes back the success before it: ", 2 failed"
    PLAN = "plan"  # it introduces a list of what is not so yet
    DEED = "deed"  # its clause is no mere item in a list of subjects: "added tests"
    EXCUSE = "excuse"  # anywhere in an answer, it owns up to a failure: "fails on main too"
    # Where one ends.
    PIVOT = "pivot"  # between thoughts
    JOINT = "joint"  # between clauses
    # How far it reaches.
    ALL = "all"
    PART = "part"  # "the new tests"
    REMOTE = "remote"


class PhraseRule(NamedTuple):
    id: str
    role: Use
    pattern: str
    examples: Sequence[str]
    counter: Sequence[str]
    topic: Topic | None
    needs: Sequence[str]


class Phrases:
    """The rules of several languages together, since answers mix them."""

    def __init__(self, cues: Sequence[str], rules: Sequence[PhraseRule]) -> None:
        self.cues, self.rules = cues, rules
        self.cue = re.compile("|".join(cues))
        self._any = {role: _either([r for r in rules if r.role is role]) for role in Use}
        self._topics = {
            role: {
                topic: (_either(found), {word for rule in found for word in rule.needs})
                for topic in Topic
                if (found := [r for r in rules if r.role is role and r.topic is topic])
            }
            for role in Use
        }

    def __getitem__(self, role: Use) -> re.Pattern[str]:
        return self._any[role]

    def by_topic(self, role: Use, text: str) -> list[tuple[Topic, re.Match[str]]]:
        return [
            (topic, found)
            for topic, (pattern, needs) in self._topics[role].items()
            if "" in needs or has_any(text, needs)
            for found in pattern.finditer(text)
        ]

    def without(self, role: Use, text: str) -> str:
        """With blanks in place of these phrases."""
        return self._any[role].sub(lambda found: " " * len(found[0]), text)

    def is_filler(self, text: str) -> bool:
        return not (_WORD.search(text) and _WORD.search(self.without(Use.FILLER, text)))


def phrases_for(text: str) -> Phrases:
    return phrases(cjk=not text.isascii() and bool(CJK.search(text)))


@cache
def phrases(*, cjk: bool) -> Phrases:
    cues, rules = [], []
    for file in sorted((files(__package__) / "phrases").iterdir(), key=lambda file: file.name):
        if file.name in _CJK_FILES and not cjk:
            continue
        table = tomllib.loads(file.read_text("utf-8"))
        cues += table.pop("cues").split()
        rules += [
            PhraseRule(
                f"{file.name.removesuffix('.toml')}.{role}.{name}",
                Use(role),
                one_pattern(row["pattern"]),
                row["examples"],
                row["counter"],
                Topic(row["topic"]) if "topic" in row else None,
                row.get("needs", [""]),
            )
            for role, rows in table.items()
            for name, row in rows.items()
        ]
    return Phrases(cues, rules)


def one_pattern(lines: str) -> str:
    return re.sub(r"(?:\A|\n) *", "", lines)


def _either(rules: Sequence[PhraseRule]) -> re.Pattern[str]:
    # ASCII, so that a Latin word ends where a Chinese one starts.
    return lazy("|".join(f"(?:{r.pattern})" for r in rules) or "(?!)", re.ASCII)
