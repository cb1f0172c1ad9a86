"""Making text from a session harmless inside a request."""

import re

_WRAPPER_TAG = re.compile(r"[<＜][\s/／]*trace[\W_]?data", re.IGNORECASE)
_BASE64 = re.compile(r"(?<![\w+/-])[\w+/-]{60,}+(?:(?:\r?\n|\\n)[\w+/-]{60,}+)*+", re.ASCII)
_HEX = re.compile(r"(?<![0-9a-f])[0-9a-f]{32,}+(?:\r?\n[0-9a-f]{32,}+)*+", re.IGNORECASE)
_CAPITAL_WITHIN = re.compile(r"[a-z0-9][A-Z]|[A-Z][0-9]|[A-Z]{4}")
_KEPT = 12  # characters, which are enough to name a commit


def as_data(text: str) -> str:
    """It cannot close the wrapper and, being indented, cannot pass for a line of ours."""
    lines = (line.rstrip() for line in _WRAPPER_TAG.sub("‹trace-data", text).splitlines())
    return "\n  ".join(line for line in lines if line)


def without_noise(text: str) -> str:
    """Base64 and hex tell a model nothing, and take up to twice the tokens that we estimate."""

    def start(run: re.Match[str]) -> str:
        return f"{run[0][:_KEPT]}[…]"

    def start_if_random(run: re.Match[str]) -> str:
        """A long name or path has a capital every few letters at most, and hardly a digit."""
        is_random = len(_CAPITAL_WITHIN.findall(run[0])) * 6 > len(run[0])
        return start(run) if is_random and re.search(r"\d", run[0]) else run[0]

    return _HEX.sub(start, _BASE64.sub(start_if_random, text))
