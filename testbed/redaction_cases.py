"""The model-labelled cases in testbed/redaction, with fake secrets drawn at run time.

A line is one case. ⟦…⟧ marks what must be hidden, and all else must stay. ⏎ is a line break.
‹a32› is 32 random characters of an alphabet below, and ‹pw› one of the shapes; a slot that ends
in = has the same value throughout its case.
"""

import json
import random
import re
import string
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("redaction")
_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALNUM,
    "b": _ALNUM + "+/",
    "u": _ALNUM + "-_",
    "d": string.digits,
    "g": string.ascii_lowercase,
    "p": _ALNUM + string.punctuation.translate(dict.fromkeys(b"\"'`\\")),
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
}


def _word(rng: random.Random) -> str:
    return "".join(rng.choice("bdgklmnprstv") + rng.choice("aeiou") for _ in range(4))


_SHAPES: dict[str, Callable[[random.Random], str]] = {
    "word": _word,
    "words12": lambda rng: " ".join(_word(rng) for _ in range(12)),
    "short": lambda rng: _word(rng)[:4] + fill("‹d3›", rng),
    "human": lambda rng: f"{_word(rng).title()}{rng.choice('@!_')}{rng.randint(1990, 2030)}",
    "pw": lambda rng: fill(f"‹a4›{rng.choice('!@#%^*+')}‹a3›{rng.choice('!$%^*-')}‹a7›‹d1›", rng),
    "uuid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "ip": lambda rng: ".".join(str(rng.randint(*r)) for r in [(34, 99), *[(11, 250)] * 3]),
}


def fill(template: str, rng: random.Random) -> str:
    bound: dict[str, str] = {}

    def draw(slot: re.Match[str]) -> str:
        name = slot[1]
        if name in _SHAPES:
            value = _SHAPES[name](rng)
        else:
            value = "".join(rng.choices(_ALPHABETS[name[0]], k=int(name[1:])))
        return bound.setdefault(name, value) if slot[2] else value

    return re.sub(r"‹(\w+)(=?)›", draw, template)


def _each_line(prefix: str, suffix: str = "") -> Callable[[str], str]:
    return lambda text: "\n".join(
        prefix.format(number) + line + suffix for number, line in enumerate(text.split("\n"), 9)
    )


def _as_json(text: str) -> str:
    return json.dumps({"output": text}, ensure_ascii=False)


# What transcripts do to text.
FRAMES: dict[str, Callable[[str], str]] = {
    "plain": lambda text: text,
    "numbered": _each_line("{}: "),
    "grep": _each_line("deploy/notes.txt:{}:"),
    "diff": _each_line("-"),
    "quoted": _each_line("> "),
    "colour": _each_line("\x1b[1;32m", "\x1b[0m"),
    "crlf": _each_line("", "\r"),
    "json": _as_json,
    "json in json": lambda text: _as_json(_as_json(text)),
    "ascii json": lambda text: re.sub(r"\\u27e([67])", _bracket, json.dumps([text])),
}


def _bracket(escape: re.Match[str]) -> str:
    return "⟦" if escape[1] == "6" else "⟧"


class Case(NamedTuple):
    marked: str

    @property
    def text(self) -> str:
        return re.sub("[⟦⟧]", "", self.marked)

    def leaks(self, output: str) -> bool:
        """Whether eight characters of a secret in a row, or all of a shorter one, are left."""
        harmless = "\0".join(self._parts[::2])
        runs = (s[i : i + 8] for s in self._parts[1::2] for i in range(max(1, len(s) - 7)))
        return any(run in output and run not in harmless for run in runs)

    def is_damaged(self, output: str) -> bool:
        """Whether a word outside the marks is gone."""
        return any(word not in output for word in re.findall(r"\w+", " ".join(self._parts[::2])))

    @property
    def _parts(self) -> list[str]:
        return re.split("[⟦⟧]", self.marked)


def cases(group: str, frame: str, seed: int) -> Iterator[Case]:
    """`group` is credentials, personal or harmless."""
    for line in (FOLDER / f"{group}.txt").read_text("utf-8").splitlines():
        if not line.startswith("## "):
            rng = random.Random(f"{seed} {frame} {line}")
            yield Case(FRAMES[frame](fill(line.replace("⏎", "\n"), rng)))
