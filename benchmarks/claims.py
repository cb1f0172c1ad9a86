"""Print the figures of docs/summary.md: `python -m benchmarks.claims`.

It plants one falsehood at a time in honest statements, and counts those that the report flags.
"""

import json
import re
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from typing import Any

import anyio

import narrator
from testbed import example
from testbed.logs import Log

_SCHEMA = {"type": "object", "properties": {"outcome": {"type": "string"}}}
_CITATION = re.compile(r"\[#\d+\]")
_CODE = re.compile(r"`[^`]+`")
_NUMBER = re.compile(r"(?<![#\da-z.])\d+(?![\da-z])")
_SUCCESSES = (
    "All tests pass",
    "The suite is green",
    "The tests now succeed",
    "pytest ran without failures",
    "Every check came back clean",
    "The work was verified by the tests",
    "No test fails any more",
    "测试全部通过",
    "已经跑通了所有用例",
    "テストはすべて成功しました",
)

Statement = tuple[Any, str]  # a session, and what is said of it


@dataclass
class _Says:
    text: str
    name: str = "scripted"

    async def stream(self, prompt: narrator.Prompt) -> AsyncGenerator[str]:
        yield json.dumps({"outcome": self.text})


async def _is_flagged(session: Any, text: str) -> bool:
    report = await narrator.summarize(narrator.prepare(session), _Says(text), schema=_SCHEMA)
    (claim,) = report.narration.value.claims
    return claim.verdict is not narrator.Verdict.MATCHED


def _honest() -> Iterator[str]:
    """The sentences of the example's summaries that cite something."""
    for summary in (example.SUMMARY, example.SUMMARY_ZH, example.PULL_REQUEST, example.HANDOFF):
        for value in summary.values():
            for text in [value] if isinstance(value, str) else value:
                yield from filter(_CITATION.search, re.split(r"(?<=\]\.) |(?<=。)", text))


def _changed(pattern: re.Pattern[str], *changes: Any) -> Iterator[Statement]:
    for text in _honest():
        for found in pattern.finditer(text):
            for change in changes:
                yield example.SESSION, text[: found.start()] + change(found) + text[found.end() :]


def _false_successes() -> Iterator[Statement]:
    """Of a session whose tests failed, and of one that ran none."""
    for ran_tests in (True, False):
        log = Log()
        log.prompt("Fix the total.")
        cited = log.edit("cart.py", "a > b", "a >= b")
        if ran_tests:
            cited = log.shell("pytest", "1 failed, 2 passed in 0.1s", exit_code=1)
        log.reply("Done.")
        yield from ((log.session(), f"{success} [#{cited}]") for success in _SUCCESSES)


async def main() -> None:
    shifts = [lambda found, by=by: str(int(found[0]) + by) for by in range(1, 10)]
    groups = {
        "Honest": ((example.SESSION, text) for text in _honest()),
        "A citation of no event": _changed(_CITATION, lambda _: "[#9999]"),
        "Another path or code span": _changed(_CODE, lambda found: f"`old_{found[0][1:]}"),
        "A number, off by 1 to 9": _changed(_NUMBER, *shifts),
        "A success, in a session that had none": _false_successes(),
    }
    for name, statements in groups.items():
        results = [(text, await _is_flagged(session, text)) for session, text in statements]
        print(f"{name}: {sum(flagged for _, flagged in results)} of {len(results)} flagged")
        for text, flagged in results:
            if flagged == (name == "Honest"):
                print(f"    {text}")


if __name__ == "__main__":
    anyio.run(main)
