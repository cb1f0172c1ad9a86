"""Short sessions, written as lists of steps."""

from testbed.logs import Log

WINDOWS = "C:\\code\\shop"


def worked(*steps, **header):
    """A step is a path to edit, (command, output[, exit code]), or a function of the log."""
    log = Log(**header)
    log.prompt("Fix the totals")
    for step in steps:
        if callable(step):
            step(log)
        elif isinstance(step, str):
            log.edit(step, "a > b", "a >= b")
        else:
            command, output, code = (*step, 0)[:3]
            output += f"\n[exit code: {code}]" if code else ""
            arguments = {"command": command, "description": "Run"}
            log.tool("pwsh" if log.cwd == WINDOWS else "bash", arguments, output)
    log.reply("Done.")
    return log
