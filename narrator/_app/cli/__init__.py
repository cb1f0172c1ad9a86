"""`dsh-narrator`. Each command's code is imported only when it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

import narrator
from dsh_bridge.kit import (
    LANG,
    Flag,
    Refusal,
    Translator,
    describe_fault,
    describe_flags,
    is_dash,
    nearest,
    parse_words,
    system_language,
    typed_language,
)
from narrator._app.cli.terminal import prepare, show, tell
from narrator._app.exits import Exit, exit_code
from narrator._app.flags import (
    AGENT,
    CHECK_FLAGS,
    DIGEST_FLAGS,
    REDACTION_FLAGS,
    REPORT_FLAGS,
    SOURCES,
    TERMINAL_DIGEST_FLAGS,
    TERMINAL_FLAGS,
)


class _Subcommand(NamedTuple):
    module: str  # defines `run(arguments, t) -> int`
    flags: Sequence[Flag]
    operand: bool = False
    many: str = ""


_COMMANDS = {
    "report": _Subcommand("report", (*REPORT_FLAGS, *TERMINAL_FLAGS), operand=True),
    "check": _Subcommand("check", CHECK_FLAGS, operand=True),
    "digest": _Subcommand("digest", (*DIGEST_FLAGS, *TERMINAL_DIGEST_FLAGS), True, SOURCES),
    "list": _Subcommand("listing", (AGENT, Flag("--all"), LANG)),
    "redact": _Subcommand("redact", (*REDACTION_FLAGS, LANG), operand=True),
    "install": _Subcommand("install", (Flag("--profile", "NAME"), Flag("--remove"), LANG)),
    "doctor": _Subcommand("doctor", (Flag("--profile", "NAME"), LANG)),
}


def console() -> int:
    """The program itself. Its objects form no cycles, so looking for some only costs time."""
    gc.disable()
    code = main()
    gc.freeze()  # which spares them the collections at exit
    return code


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    prepare()
    t = narrator.PHRASES(typed_language(words) or system_language() or _last_resort(words))
    try:
        return _run(words, t)
    except Refusal as refusal:
        # It can quote what was typed. Paths stay readable: this is the user's own terminal.
        tell(refusal.text(t, narrator.Redactor("minimal").redact))
        return exit_code(refusal)
    except KeyboardInterrupt:
        print(f"\n{t('cancelled')}", file=sys.stderr, flush=True)
        os._exit(Exit.DECLINED)  # a worker thread may still be reading or redacting
    except Exception as error:
        tell(t("bug", fault=describe_fault(error)))
        return Exit.BUG


def _run(words: Sequence[str], t: Translator) -> int:
    name, *rest = words or ["--help"]
    if name not in _COMMANDS:
        if not is_dash(name[:1]):
            is_source = os.path.exists(name)  # noqa: PTH110  (pathlib would slow `--help`)
            close = ["report"] if is_source else nearest(name, _COMMANDS)
            raise Refusal("usage.unknown-command", name=name, suggestions=close)
        wants_version = (
            "--version" in parse_words(words, (Flag("--version"), LANG), operand=False).flags
        )
        show(_version() if wants_version else t("help.main"))
        return Exit.OK
    command = _COMMANDS[name]
    arguments = parse_words(rest, command.flags, operand=command.operand, many=command.many)
    if "--help" in arguments.flags:
        show(t(f"help.{name}", flags=describe_flags(command.flags, t)))
        return Exit.OK
    # A script's unset variable must not come to mean the latest session.
    if command.operand and "" in parse_words(rest, command.flags, many=SOURCES).flags[SOURCES]:
        raise Refusal("usage.empty-source")
    for flag in arguments.flags.keys() & {"--hide", "--keep"}:
        arguments.flags[flag] = [_as_text(term) for term in arguments.flags[flag]]
    if command.many and sys.platform == "win32":
        given = arguments.flags[command.many]
        arguments.flags[command.many] = [path for word in given for path in _matches(word)]
    return int(import_module(f"{__name__}.{command.module}").run(arguments, t))


def _matches(word: str) -> list[str]:
    """Windows' shells leave `*` and `?` to the program, and brackets are part of a name."""
    from glob import glob

    return sorted(glob(os.path.expanduser(word).replace("[", "[[]"))) or [word]  # noqa: PTH111, PTH207


def _as_text(word: str) -> str:
    """Under a legacy locale a Chinese word arrives as raw bytes, and would match nothing."""
    try:
        return word.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise Refusal("usage.not-utf8") from None


def _last_resort(words: Sequence[str]) -> str:
    """Where the system names no language, a report is in Chinese and all else in English."""
    is_report = words[:1] in (["report"], ["digest"])
    return "zh-CN" if is_report and not {"-h", "--help"} & set(words) else "en"


def _version() -> str:
    from importlib.metadata import version

    return f"dsh-narrator {version('dsh-trace-narrator')}"
