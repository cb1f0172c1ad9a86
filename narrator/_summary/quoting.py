"""Making text from a session harmless inside a request."""

import re

_WRAPPER_TAG = re.compile(r"[<＜][\s/／]*trace[\W_]?data", re.IGNORECASE)


def as_data(text: str) -> str:
    """It cannot close the wrapper and, being indented, cannot pass for a line of ours."""
    lines = (line.rstrip() for line in _WRAPPER_TAG.sub("‹trace-data", text).splitlines())
    return "\n  ".join(line for line in lines if line)
