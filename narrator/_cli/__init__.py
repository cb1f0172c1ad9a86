"""`dsh-narrator`. Each command's code is imported only when it runs."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from narrator._cli.terminal import show, tell
from narrator._exits import Exit, Stop, nearest
from narrator._flags import (
    LANG,
    REDACTION_FLAGS,
    REPORT_FLAGS,
    TERMINAL_FLAGS,
    Flag,
    describe,
    language,
    parse,
)
from narrator._i18n import Translator


class _Command(NamedTuple):
    module: str  # defines `run(arguments, t) -> int`
    flags: Sequence[Flag]
    operand: bool = False


_COMMANDS = {
    "report": _Command("report", (*REPORT_FLAGS, *TERMINAL_FLAGS), operand=True),
    "list": _Command("listing", (Flag("--all"), LANG)),
    "redact": _Command("redact", (*REDACTION_FLAGS, LANG), operand=True),
    "install": _Command("install", (Flag("--profile", "NAME"), Flag("--remove"), LANG)),
    "doctor": _Command("doctor", (Flag("--profile", "NAME"), LANG)),
}


def console() -> int:
    """The program itself. Its objects form no cycles, so looking for some only costs time."""
    gc.disable()
    code = main()
    gc.freeze()  # which spares them the collections at exit
    return code


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a legacy locale cannot spell every message
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    t = Translator(language(words, _default_language(words)))
    try:
        return _run(words, t)
    except Stop as stop:
        return _fail(stop, t)
    except KeyboardInterrupt:
        print(f"\n{t('cancelled')}", file=sys.stderr, flush=True)
        os._exit(Exit.DECLINED)  # a worker thread may still be reading or redacting
    except Exception as error:
        from dsh_bridge._faults import describe_fault

        return _fail(Stop(Exit.BUG, "bug", fault=describe_fault(error)), t)


def _run(words: Sequence[str], t: Translator) -> int:
    name, *rest = words or ["--help"]
    if name not in _COMMANDS:
        if not name.startswith(("-", "–", "—", "－")):
            is_source = os.path.exists(name)  # noqa: PTH110  (pathlib would slow `--help`)
            close = ["report"] if is_source else nearest(name, _COMMANDS)
            raise Stop(Exit.USAGE, "usage.unknown-command", name=name, suggestions=close)
        wants_version = "--version" in parse(words, (Flag("--version"), LANG), operand=False).flags
        show(_version() if wants_version else t("help.main"))
        return Exit.OK
    command = _COMMANDS[name]
    arguments = parse(rest, command.flags, operand=command.operand)
    if "--help" in arguments.flags:
        show(t(f"help.{name}", flags=describe(command.flags, t)))
        return Exit.OK
    for flag in arguments.flags.keys() & {"--hide", "--keep"}:
        arguments.flags[flag] = [_as_text(term) for term in arguments.flags[flag]]
    return int(import_module(f"{__name__}.{command.module}").run(arguments, t))


def _as_text(word: str) -> str:
    """Under a legacy locale a Chinese word arrives as raw bytes, and would match nothing."""
    try:
        return word.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise Stop(Exit.USAGE, "usage.not-utf8") from None


def _default_language(words: Sequence[str]) -> str:
    """A report's messages are in the report's language. All else follows the system's."""
    if words[:1] == ["report"] and not {"-h", "--help"} & set(words):
        from narrator._settings import SETTINGS

        return str(SETTINGS["properties"]["lang"]["default"])
    system = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return {"zh": "zh-CN", "ja": "ja"}.get(system[:2], "en")


def _version() -> str:
    from importlib.metadata import version

    return f"dsh-narrator {version('dsh-trace-narrator')}"


def _fail(stop: Stop, t: Translator) -> int:
    from narrator._redaction import Redactor

    # It can quote what was typed. Paths stay readable: this is the user's own terminal.
    tell(stop.text(t, Redactor("minimal").redact))
    return stop.code
