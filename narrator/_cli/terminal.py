"""The user's terminal, which no text from a session may drive."""

import os
import re
import signal
import sys
from pathlib import Path

from narrator._ports import Consent, Question

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLEAR_LINE = "\r\x1b[K"


def dsh_home() -> Path:
    return Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute()


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def tell(text: str) -> None:
    show_progress("")
    print(printable(text), file=sys.stderr, flush=True)


def show_progress(text: str) -> None:
    """On one line that is rewritten, and only where someone is watching."""
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)


def print_document(text: str) -> None:
    """Exactly, unless it goes to a terminal."""
    show_progress("")
    if sys.stdout.isatty():
        text = printable(text.replace("\r\n", "\n"))
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def ask(question: Question) -> Consent:
    if not (sys.stdin and sys.stdin.isatty()):
        return Consent.NOBODY_ANSWERED
    # The event loop's own handler would wait for this read to end.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        tell("\n".join((question.text, *question.details)))
        print(f"[y] {question.send}  [N] {question.cancel}: ", end="", file=sys.stderr, flush=True)
        typed = sys.stdin.buffer.readline().strip().lower()
    except KeyboardInterrupt:
        typed = b""
        print(file=sys.stderr)
    finally:
        signal.signal(signal.SIGINT, previous)
    return Consent.GIVEN if typed in (b"y", b"yes") else Consent.REFUSED
