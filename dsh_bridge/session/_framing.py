"""The lines that dsh writes around a command's output, or a file's text."""

import re
from collections.abc import Iterable

_CLOSING = re.compile(
    r"\[(?:exit code: |Command finished with exit code |shell exited|(?:shell )?killed by signal: "
    r"|timed out after |stopped: |still running after |sandbox: |status: |wait: |session: )[^\n]*\]"
    r"|\[lines: \d+-\d+ of \d+\]|dsh> ?"
    r"|\(Omitted \d+ bytes\. .*|The persistent \w+ shell .*|started background job \S+"
    r"|\(no (?:new )?output\)|The command keeps running in the background\b.*|"
)
_PAGE_CLOSES = re.compile(r"\n\[lines: \d+-\d+ of \d+\](?:\n\[output truncated\])?\Z")
_TYPED = re.compile(r"dsh> +\S.*\n")
_FILE_OPENS = re.compile(r"<path>(.*)</path>\n<type>file</type>\n<content>\n")
_FILE_CLOSES = "\n</content>"


def unframed(output: str) -> str:
    if _PAGE_CLOSES.search(output[-100:]):  # a terminal's scrollback has earlier commands too
        output = _TYPED.split(output)[-1]
    end = len(output)
    while end > 0 and _CLOSING.fullmatch(output, start := output.rfind("\n", 0, end) + 1, end):
        end = max(start - 1, 0)
    printed = output[:end]
    if "[stderr]" not in printed:
        return printed
    return "\n".join(line for line in printed.split("\n") if line != "[stderr]")


def without_envelope(output: str, paths: Iterable[str]) -> str:
    """A file's lines alone, if the envelope says no more than that they are from one of `paths`.

    With a home folder in it, every file that was read would have to be copied to be redacted.
    """
    opening = _FILE_OPENS.match(output)
    if not opening or not output.endswith(_FILE_CLOSES):
        return output
    is_known = opening[1].replace("\\", "/") in (path.replace("\\", "/") for path in paths)
    return output[opening.end() : -len(_FILE_CLOSES)] if is_known else output
