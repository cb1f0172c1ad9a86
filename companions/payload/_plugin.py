"""`/payload`, and the panel that the action under a reply opens."""

from dataclasses import replace
from functools import partial
from typing import Any

import anyio

from companions._companion import Companion, explained
from companions.payload import _wording as wording
from companions.payload._document import call_document, turn_document
from companions.payload._inspection import CallAddress, Inspection, inspect
from companions.payload._page import render_page
from companions.payload._settings import FLAGS, SETTINGS
from companions.payload._wording import PHRASES
from dsh_bridge import CommandError, Invocation
from dsh_bridge.kit import (
    CannotWrite,
    Refusal,
    Translator,
    check_output,
    describe_flags,
    file_stem,
    format_size,
    language_named,
    output_folder,
    parse_line,
    typed_language,
    with_flags,
    write_new,
)
from dsh_bridge.session import LogError
from dsh_bridge.session.requests import CallResult
from narrator import Level, Policy, SessionError

_EXIT_CODES = {SessionError: 3, LogError: 3, CannotWrite: 7}  # as the narrator's; all else is usage
_PANEL = "payload"

plugin = Companion("trace-payload", PHRASES, SETTINGS, uses=["sessions", "fs"])


@plugin.check_setting("outputDir")
async def check_folder(call: Invocation, value: str, language: str) -> str | None:
    try:
        await anyio.to_thread.run_sync(check_output, value, call.home, abandon_on_cancel=True)
    except Refusal as refusal:
        return refusal.text(PHRASES(language))
    return None


@plugin.command(
    "payload",
    description=plugin.purpose,
    hint="[TURN[.CALL]] [--format html|json] [--output DIR] [--redact LEVEL]",
    failure_mark="[exit 1]",
)
async def payload(call: Invocation) -> str:
    t = PHRASES(typed_language(call.text.split()) or call.language)
    flags: dict[str, Any] = {}
    try:
        operand, flags = parse_line(call.text, FLAGS)
        if "--help" in flags:
            return t("payload.help", flags=describe_flags(FLAGS, t))
        settings = with_flags(SETTINGS, call.settings, FLAGS, flags)
        return await _write_and_show(call, CallAddress.parse(operand), settings, t)
    except Refusal as refusal:
        lines = [explained(call, refusal, t)]
        is_set = call.settings["outputDir"] != SETTINGS["properties"]["outputDir"]["default"]
        if is_set and "--output" not in flags and refusal.key in ("usage.dash", "write.failed"):
            lines.append(t("setting.behind", name="outputDir"))
        lines.append(f"[exit {_EXIT_CODES.get(type(refusal), 2)}]")
        raise CommandError("\n".join(lines)) from None


@plugin.page(
    _PANEL,
    title=plugin.title,
    reply_action=PHRASES.in_every_language("payload.action"),
    transient={"redact": Level.OFF.value},
)
async def panel(call: Invocation, parameters: dict[str, str]) -> str:
    with plugin.replying(call, language_named(parameters.get("lang"))) as t:
        given = {f"--{name}": value for name, value in parameters.items()}
        settings = with_flags(SETTINGS, call.settings, FLAGS, given)
        target = CallAddress.parse(parameters.get("target", ""))
        target = replace(target, reply_id=parameters.get("messageId", ""))
        inspection = await inspect(call, target, settings["redact"])
    render = partial(render_page, inspection, t, panel_level=Level(call.settings["redact"]))
    return await anyio.to_thread.run_sync(render, abandon_on_cancel=True)


async def _write_and_show(
    call: Invocation, target: CallAddress, settings: dict[str, Any], t: Translator
) -> str:
    folder, ending = output_folder(settings["outputDir"], call.home), settings["format"]
    guard = Policy.of(call).redactor()  # for the reply, whichever level the file has
    await call.card.progress(t("stage.reading"))
    inspection = await inspect(call, target, settings["redact"])
    turn = inspection.turn.value
    chosen, address = turn.calls[inspection.chosen - 1], f"{turn.number}.{inspection.chosen}"
    text = await anyio.to_thread.run_sync(
        _render, inspection, target, ending, t, abandon_on_cancel=True
    )

    title = t("payload.card", call=address, calls=t("payload.calls", count=len(turn.calls)))
    lines = [wording.size_line(chosen, t), guard.redact(wording.verdict(chosen, t))]
    is_answered = chosen.result is CallResult.ANSWERED
    finish = partial(
        call.card.finish,
        title,
        outcome="" if is_answered else t(f"payload.result.{chosen.result}"),
        tone="neutral" if is_answered else "warning",
        panel=_PANEL,
        panel_parameters={"target": address, "redact": inspection.level, "lang": t.lang},
    )
    stem = file_stem("payload", turn.session_id)
    stem += f"-turn{address if target.call else turn.number}"
    try:
        file = await write_new(call.fs.write_text, folder, stem, ending, text)
    except CannotWrite as refusal:  # a read-only session can still be inspected in the panel
        await finish(lines=lines, warnings=[refusal.text(t, guard.redact)])
        raise
    hidden = t("hidden.count", count=sum(item.count for item in inspection.hidden))
    path, size = guard.redact(file.path), format_size(file.size)
    lines.append(t("payload.written", path=path, size=size, hidden=hidden))
    warnings = [t("hidden.off")] if inspection.level is Level.OFF else []
    await finish(lines=lines, warnings=warnings, file=file.path)
    return "\n".join([title, *lines, *warnings])


def _render(inspection: Inspection, target: CallAddress, ending: str, t: Translator) -> str:
    if ending == "html":
        return render_page(inspection, t)
    return call_document(inspection) if target.call else turn_document(inspection)
