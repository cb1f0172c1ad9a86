"""`/trace-narrate`, as dsh sees it."""

import time
from dataclasses import replace
from typing import Literal

import anyio

from dsh_bridge import CommandError, Invocation, Plugin
from narrator._dsh_host import DshHost
from narrator._exits import Exit, Stop
from narrator._facts.model import Status
from narrator._flags import REPORT_FLAGS, TERMINAL_FLAGS, Arguments, describe, language, parse
from narrator._handoffs import Handoff, note_handoff
from narrator._i18n import Translator, in_every_language
from narrator._options import Options, resolve_options
from narrator._outcome import Outcome
from narrator._pipeline import narrate
from narrator._redaction import Redactor
from narrator._render.wording import status_label
from narrator._setting_checks import blame, declare_checks, output_folder
from narrator._settings import SETTINGS
from narrator._words import split_words

_TONES: dict[Status | None, Literal["good", "bad", "warning", "neutral"]] = {
    Status.PASSED: "good",
    Status.FAILED: "bad",
    Status.EDITED: "warning",
    Status.PARTIAL: "warning",
    Status.INTERRUPTED: "warning",
}


plugin = Plugin(
    "trace-narrator",
    title=in_every_language("plugin.title"),
    description=in_every_language("plugin.description"),
    uses=["sessions", "llm", "fs", "web", "questions"],
    settings=SETTINGS,
    language_setting="lang",
)
declare_checks(plugin)


@plugin.command(
    "trace-narrate",
    description=in_every_language("plugin.command"),
    hint="[sessionId] [--schema NAME] [--lang zh-CN|en|ja] [--no-llm] [--help]",
    failure_mark=f"[exit {Exit.BUG}]",
)
async def trace_narrate(call: Invocation) -> str:
    t = Translator(language(call.text.split(), call.settings["lang"]))
    # dsh logs and uploads the reply, whichever level was chosen for the report.
    guard, arguments = Redactor(), Arguments("", {})
    sent: list[str] = []
    started = time.time()
    try:
        arguments = parse(split_words(call.text), (*REPORT_FLAGS, *TERMINAL_FLAGS))
        if misplaced := [flag.name for flag in TERMINAL_FLAGS if flag.name in arguments.flags]:
            raise Stop(Exit.USAGE, "usage.terminal-only", flag=misplaced[0])
        if "--help" in arguments.flags:
            return t("help.dsh", flags=describe(REPORT_FLAGS, t))
        options = resolve_options(arguments, call.settings, call.home)
        guard = Redactor(hide=options.hide, keep=options.keep)
        output_folder(options.output)
        outcome = await narrate(options, DshHost(call), sent)
    except Stop as stop:
        if stop.code is Exit.DECLINED:
            await call.card.declined()
        lines = [stop.text(t, guard.redact), *blame(stop.key, call.settings, arguments.flags, t)]
        raise CommandError(_marked("\n".join(lines), stop.code)) from None
    except anyio.get_cancelled_exc_class():
        text = "\n".join([t("cancelled"), *map(guard.redact, sent)]) if sent else t("declined")
        raise CommandError(_marked(text, Exit.DECLINED)) from None

    if outcome.code is Exit.OK and _hands_off(options, call.session_id):
        note_handoff(call.home, call.session_id, Handoff(outcome.path, started))
    failure = "model." if outcome.code is Exit.MODEL else outcome.failure
    behind = blame(failure, call.settings, arguments.flags, t)
    outcome = replace(outcome, warnings=(*outcome.warnings, *behind))
    await _show_card(call, outcome, guard, t)
    if not outcome.lines and not outcome.warnings and outcome.status:
        # dsh cuts a reply of one line short, and can expand only a longer one.
        outcome = replace(outcome, lines=(status_label(outcome.status, t),))
    reply = _marked(guard.redact(outcome.text), outcome.code)
    if outcome.code not in (Exit.OK, Exit.MODEL):
        raise CommandError(reply)
    return reply


def _hands_off(options: Options, session_id: str) -> bool:
    """Whether the run writes a hand-off for the whole of this session."""
    is_this = session_id.startswith((options.source, f"session-{options.source}"))
    return options.schema == "handoff" and is_this and not (options.turns or options.dry_run)


def _marked(text: str, code: Exit) -> str:
    return f"{text}\n[exit {code}]" if code else text


async def _show_card(call: Invocation, outcome: Outcome, guard: Redactor, t: Translator) -> None:
    lines, warnings = [outcome.lead, *outcome.lines], list(outcome.warnings)
    if outcome.code is Exit.UPLOAD:
        warnings.insert(0, lines.pop(0))
    await call.card.finish(
        guard.redact(outcome.title),
        outcome=status_label(outcome.status, t) if outcome.status else "",
        tone=_TONES.get(outcome.status, "neutral"),
        lines=[guard.redact(line) for line in lines],
        warnings=[guard.redact(warning) for warning in warnings],
        file=outcome.path,
    )
