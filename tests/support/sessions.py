"""Sessions that several tests use."""

import copy

from narrator._facts import establish_facts
from narrator._report import Trace
from narrator._report.selection import conversation
from testbed.logs import Log
from tests.support.shared import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "session.jsonl"


def trace_of(log):
    session = conversation(log.session())
    return Trace(session, establish_facts(session))


def short_log(prompt="Say hello."):
    log = Log()
    log.prompt(prompt)
    log.reply("Hello.")
    return log


def long_log(turns, *, words=60):
    """Each turn has a prompt, a read, a failure, an edit, a pass and an answer, all numbered."""
    log = Log()
    for n in range(1, turns + 1):
        log.prompt(f"PROMPT-{n}. " + "Please look into this part. " * (words // 5))
        log.read(f"part{n}.py", f"OUTPUT-{n}\n" + "x = compute(x)\n" * 200)
        log.shell("pytest", f"ERROR-{n}\n1 failed in 0.1s", exit_code=1)
        log.edit(f"part{n}.py", "a > b", f"a >= b  # DIFF-{n}")
        log.shell("pytest", "1 passed in 0.1s")
        log.reply(f"ANSWER-{n}. It works now.")
    return log


def two_writers(**header):
    """One process closes a call as interrupted. Another, with the same numbers, carries on."""
    log = Log(**header)
    log.prompt("Migrate")
    call = log.call("bash", {"command": "make migrate", "description": "Run"})
    other = copy.deepcopy(log)
    log.result(call, "The call was interrupted.", error=True)
    log.end("interrupted")
    other.result(call, "migrated")
    other.prompt("Now tidy the view")
    other.reply("Tidied.")
    log.events += other.events[call + 1 :]
    return log
