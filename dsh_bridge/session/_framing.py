"""The lines that dsh writes around a command's output."""

import re

_CLOSING = re.compile(
    r"\[(?:exit code: |Command finished with exit code |shell exited|(?:shell )?killed by signal: "
    r"|timed out after |stopped: |still running after |sandbox: |status: )[^\n]*\]"
    r"|\(Omitted \d+ bytes\. .*|The persistent \w+ shell .*|started background job \S+"
    r"|\(no (?:new )?output\)|The command keeps running in the background\b.*|"
)


def unframed(output: str) -> str:
    lines = output.split("\n")
    while lines and _CLOSING.fullmatch(lines[-1]):
        lines.pop()
    return "\n".join(line for line in lines if line != "[stderr]")
