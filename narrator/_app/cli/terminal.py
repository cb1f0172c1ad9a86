"""The user's terminal, which no text from a session may drive."""

import errno
import io
import os
import re
import shlex
import signal
import sys
from collections.abc import Iterable

from dsh_bridge.kit import CannotWrite

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLEAR_LINE = "\r\x1b[K"
_STYLES = {"good": "1;32", "bad": "1;31", "warn": "33", "plain": "1", "quiet": "2"}


def prepare() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a legacy locale cannot spell every message
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    if sys.platform == "win32":  # its console shows escape codes until it is told to obey them
        from colorama import just_fix_windows_console

        just_fix_windows_console()


def quoted(word: str) -> str:
    """As one argument for this system's shell, which on Windows is PowerShell."""
    if sys.platform != "win32":
        return shlex.quote(word)
    is_plain = re.fullmatch(r"[\w=-]+", word)
    return word if is_plain else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def tell(text: str) -> None:
    show_progress("")
    print(printable(text), file=sys.stderr, flush=True)


def show_progress(text: str) -> None:
    """On one line that is rewritten, and only where someone is watching."""
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)


def bar(share: float, width: int = 20) -> str:
    return ("█" * int(share * width)).ljust(width, "░")


def show(line: str) -> None:
    print_document(f"{line}\n")


def show_styled(lines: Iterable[tuple[str, str]]) -> None:
    """Each line after its tone, which gives its colour in a terminal that takes any."""
    is_wanted = _is_watched() and not os.environ.get("NO_COLOR")
    styles = _STYLES if is_wanted and os.environ.get("TERM") != "dumb" else {}
    for tone, line in lines:
        text = printable(line)
        if tone in styles:  # as text, which colorama translates for a console that knows no codes
            print(f"\x1b[{styles[tone]}m{text}\x1b[0m", flush=True)
        else:
            show(text)


def print_document(text: str) -> None:
    """Exactly, unless it goes to a terminal."""
    _write(printable(text.replace("\r\n", "\n")) if _is_watched() else text)


def _is_watched() -> bool:
    return bool(sys.stdout and sys.stdout.isatty())


def _write(text: str) -> None:
    show_progress("")
    if sys.stdout is None:  # it was closed
        raise CannotWrite(OSError(errno.EBADF, ""), "write.stdout")
    try:
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python would try the rest again at exit, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not _is_closed_pipe(error):  # such as `| head`, which has all that it wants
            raise CannotWrite(error, "write.stdout") from None


def _is_closed_pipe(error: OSError) -> bool:
    is_windows = sys.platform == "win32"
    return isinstance(error, BrokenPipeError) or (is_windows and error.errno == errno.EINVAL)


def page(text: str) -> None:
    """In the user's pager. Never on stdout if that is a file or a pipe, which a script reads."""
    from pydoc import pager

    (pager if _is_watched() else tell)(printable(text.replace("\r\n", "\n")))


def prompt(question: str, keys: str) -> str | None:
    """The line that was typed, or None if there is nobody to ask."""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    # The event loop's own handler would wait for this read to end.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        tell(question)
        print(f"{keys}: ", end="", file=sys.stderr, flush=True)
        typed = sys.stdin.buffer.readline()
    except KeyboardInterrupt:
        typed = b""
        print(file=sys.stderr)
    finally:
        signal.signal(signal.SIGINT, previous)
    return typed.decode(sys.stdin.encoding, "replace").strip()
