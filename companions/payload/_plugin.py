"""`/payload`, and the panel that the action under a reply opens."""

from datetime import datetime
from functools import partial
from typing import Any

import anyio

from companions.payload import _wording as wording
from companions.payload._document import call_document, turn_document
from companions.payload._inspection import Inspection, Target, inspect
from companions.payload._page import render_page
from companions.payload._settings import FLAGS, SETTINGS
from dsh_bridge import CommandError, Invocation, Plugin
from dsh_bridge.session._requests import Result
from narrator._dsh_host import DshHost
from narrator._exits import Exit, Stop
from narrator._filing import file_stem, write_new
from narrator._flags import Arguments, describe, language, parse
from narrator._i18n import Translator, in_every_language
from narrator._options import expand
from narrator._outcome import lead_line
from narrator._redaction import Level, Redactor
from narrator._setting_checks import blame, declare_checks, output_folder
from narrator._settings import overridden
from narrator._words import split_words

_PANEL = "payload"

plugin = Plugin(
    "trace-payload",
    title=in_every_language("payload.title", wording.PACKAGE),
    description=in_every_language("payload.description", wording.PACKAGE),
    uses=["sessions", "fs"],
    settings=SETTINGS,
    language_setting="lang",
)
declare_checks(plugin)


@plugin.command(
    "payload",
    description=in_every_language("payload.command", wording.PACKAGE),
    hint="[TURN[.CALL]] [--format html|json] [--output DIR] [--redact LEVEL]",
    failure_mark=f"[exit {Exit.BUG}]",
)
async def payload(call: Invocation) -> str:
    t = wording.translator(language(call.text.split(), call.settings["lang"]))
    # dsh logs and uploads the reply, whichever level was chosen for the file.
    guard = Redactor(hide=call.settings["hideTerms"], keep=call.settings["keepTerms"])
    arguments = Arguments("", {})
    try:
        arguments = parse(split_words(call.text), FLAGS)
        if "--help" in arguments.flags:
            return t("payload.help", flags=describe(FLAGS, t))
        settings = overridden(call.settings, SETTINGS, arguments.flags, FLAGS)
        return await _write_and_show(call, Target.parse(arguments.operand), settings, guard, t)
    except Stop as stop:
        lines = [stop.text(t, guard.redact), *blame(stop.key, call.settings, arguments.flags, t)]
        raise CommandError("\n".join([*lines, f"[exit {stop.code}]"])) from None


@plugin.page(
    _PANEL,
    title=in_every_language("payload.title", wording.PACKAGE),
    reply_action=in_every_language("payload.action", wording.PACKAGE),
    transient={"redact": Level.OFF.value},
)
async def panel(call: Invocation, parameters: dict[str, str]) -> str:
    t = wording.translator(language([], parameters.get("lang", call.settings["lang"])))
    try:
        given = {f"--{name}": value for name, value in parameters.items()}
        settings = overridden(call.settings, SETTINGS, given, FLAGS)
        reply_id = parameters.get("messageId")
        target = (
            Target(reply_id=reply_id) if reply_id else Target.parse(parameters.get("target", ""))
        )
        inspection = await inspect(call, target, settings)
    except Stop as stop:
        raise CommandError(stop.text(t)) from None
    render = partial(render_page, inspection, t, panel_level=Level(call.settings["redact"]))
    return await anyio.to_thread.run_sync(render, abandon_on_cancel=True)


async def _write_and_show(
    call: Invocation, target: Target, settings: dict[str, Any], guard: Redactor, t: Translator
) -> str:
    folder, ending = output_folder(expand(settings["outputDir"], call.home)), settings["format"]
    await call.card.progress(t("stage.reading"))
    inspection = await inspect(call, target, settings)
    turn = inspection.turn.value
    chosen, address = turn.calls[inspection.chosen - 1], f"{turn.number}.{inspection.chosen}"
    text = await anyio.to_thread.run_sync(
        _render, inspection, target, ending, t, abandon_on_cancel=True
    )

    title = t("payload.card", call=address, calls=t("payload.calls", count=len(turn.calls)))
    lines = [wording.size_line(chosen, t), guard.redact(wording.verdict(chosen, t))]
    finish = partial(
        call.card.finish,
        title,
        outcome="" if chosen.result is Result.ANSWERED else t(f"payload.result.{chosen.result}"),
        tone="neutral" if chosen.result is Result.ANSWERED else "warning",
        panel=_PANEL,
        panel_parameters={"target": address, "redact": inspection.level, "lang": t.lang},
    )
    stem = file_stem("payload", turn.session_id, datetime.now())
    stem += f"-turn{address if target.call else turn.number}"
    try:
        file = await write_new(DshHost(call), folder, stem, ending, text)
    except Stop as stop:  # a read-only session can still be inspected in the panel
        await finish(lines=lines, warnings=[stop.text(t, guard.redact)])
        raise
    hidden = sum(item.count for item in inspection.hidden)
    lines.append(guard.redact(lead_line("payload.written", file, hidden, t)))
    warnings = [t("hidden.off")] if inspection.level is Level.OFF else []
    await finish(lines=lines, warnings=warnings, file=file.path)
    return "\n".join([title, *lines, *warnings])


def _render(inspection: Inspection, target: Target, ending: str, t: Translator) -> str:
    if ending == "html":
        return render_page(inspection, t)
    return call_document(inspection) if target.call else turn_document(inspection)
