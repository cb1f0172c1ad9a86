"""Sessions that are hard to render."""

import json

from testbed.logs import Log
from tests.support.shared import REPOSITORY

HOSTILE = (
    '</script></pre></details><b id=x>bold</b> <img src=//example.org/a.png> " onclick="go()\n'
    "````\n# Heading\n![picture](https://example.org/b.png) [link](javascript:go())\n"
    "| a | b |\n~~~\n#123 GH-45 @octocat \ud83d"
)


def review_schema():
    schema = json.loads((REPOSITORY / "examples" / "custom-schema.json").read_bytes())
    schema["properties"]["findings"]["items"] = schema.pop("$defs")["finding"]
    return schema


def everywhere(text):
    """A session with `text` in every place that holds any, and a summary that cites each step."""
    log = Log(title=text)
    log.model = text
    cites = [
        log.prompt(text),
        log.message(text, "runtime-context"),
        log.tool(text, {text: text}, text, say=text, reasoning=text),
        log.shell(f"pytest # {text}", f"FAILED {text}\n1 failed in 0.1s", exit_code=1),
        log.edit(text, "old", text),
        log.todos(pending=[text]),
        log.approval(text, tool=text),
        log.failed_request(text),
        log.compaction(text),
    ]
    child = log.subagent(text)
    child.prompt(text)
    child.reply(text)
    cites += [log.reply(text), log.command(text, text, text)]
    marks = " ".join(f"[#{seq}]" for seq in cites)
    summary = {"title": text, text: f"{text} {marks}", "list": [text], "rows": [{text: text}]}
    return log.session(), summary


def long_log(turns):
    log = Log(title="A long session")
    for turn in range(1, turns + 1):
        log.prompt(f"Request number {turn}.")
        log.read(f"part{turn}.py", "routine output\n" * 300, seconds=3)
        log.shell("pytest", f"FAILED test_part{turn}\n1 failed in 0.1s", exit_code=1)
        log.edit(f"part{turn % 7}.py", "wrong", "right")
        log.shell("pytest", "1 passed in 0.1s")
        log.reply(f"Answer number {turn}.")
    return log


def delegating_log():
    log = Log(title="Delegated")
    log.prompt("Have the work done.")
    child = log.subagent("Do the work")
    child.prompt("Edit b.py.")
    grandchild = child.subagent("Look first")
    grandchild.prompt("Look at b.py.")
    grandchild.reply("It has one line.")
    edit = child.edit("b.py", "before", "after")
    child.reply("Edited.")
    log.subagent("Lost", missing=True)
    log.compaction("Work was delegated.")
    log.reply("Done.")
    return log, edit
