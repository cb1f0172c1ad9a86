"""`/trace-narrate`, as dsh sees it."""

import time
from dataclasses import replace

import anyio

from dsh_bridge import CommandError, Invocation, Plugin
from dsh_bridge.kit import (
    Arguments,
    Refusal,
    Translator,
    describe_flags,
    output_folder,
    parse_line,
    typed_language,
)
from narrator import PHRASES, Policy, Redactor, note_handoff
from narrator._app.digest import DigestRun
from narrator._app.dsh import review
from narrator._app.dsh.cards import TONES, screen_lines
from narrator._app.dsh.host import DshHost
from narrator._app.dsh.setting_checks import blame, declare_checks
from narrator._app.dsh.watching import declare_watchers
from narrator._app.exits import Declined, Exit, exit_code
from narrator._app.flags import (
    DIGEST_FLAGS,
    REPORT_FLAGS,
    SETTINGS,
    TERMINAL_DIGEST_FLAGS,
    TERMINAL_FLAGS,
)
from narrator._app.options import Options, resolve_options
from narrator._app.outcome import RunResult
from narrator._app.report import ReportRun

plugin = Plugin(
    "trace-narrator",
    title=PHRASES.in_every_language("plugin.title"),
    description=PHRASES.in_every_language("plugin.description"),
    uses=["sessions", "llm", "fs", "web", "questions", "settings", "changes", "credentials"],
    settings=SETTINGS,
    language_setting="lang",
)
declare_checks(plugin)
plugin.page(review.PANEL, title=PHRASES.in_every_language("review.title"))(review.page)


@plugin.command(
    "trace-narrate",
    description=PHRASES.in_every_language("plugin.command"),
    hint="[sessionId] [--schema NAME] [--lang zh-CN|en|ja] [--no-llm] [--help]",
    failure_mark=f"[exit {Exit.BUG}]",
)
async def trace_narrate(call: Invocation) -> str:
    return await _carry_out(call, is_digest=False)


@plugin.command(
    "trace-digest",
    description=PHRASES.in_every_language("digest.command"),
    hint="[--since 7d|DATE] [--all-projects] [--no-llm] [--help]",
    failure_mark=f"[exit {Exit.BUG}]",
)
async def trace_digest(call: Invocation) -> str:
    return await _carry_out(call, is_digest=True)


async def _carry_out(call: Invocation, *, is_digest: bool) -> str:
    flags = DIGEST_FLAGS if is_digest else REPORT_FLAGS
    elsewhere = TERMINAL_DIGEST_FLAGS if is_digest else TERMINAL_FLAGS
    t = PHRASES(typed_language(call.text.split()) or call.language)
    # dsh logs and uploads the reply, whichever level was chosen for the report.
    guard, arguments = Redactor(), Arguments("", {})
    run: ReportRun | DigestRun | None = None
    started = time.time()
    try:
        guard = Policy.of(call).redactor()
        arguments = parse_line(call.text, (*flags, *elsewhere), operand=not is_digest)
        if misplaced := [flag.name for flag in elsewhere if flag.name in arguments.flags]:
            raise Refusal("usage.terminal-only", flag=misplaced[0])
        if "--help" in arguments.flags:
            return t("help.dsh-digest" if is_digest else "help.dsh", flags=describe_flags(flags, t))
        options = resolve_options(arguments, call.settings, call.home, t.lang)
        guard = Policy(options.hide, options.keep).redactor()
        output_folder(options.output, call.home)
        host = DshHost(call)
        if is_digest:
            run = DigestRun(options, host, arguments.flags, call.workspace, host.is_running)
        else:
            run = ReportRun(options, host)
        try:
            outcome = await run.narrate()
        finally:
            guard = run.policy.redactor()  # with what was ticked in a review
    except Refusal as refusal:
        if isinstance(refusal, Declined):
            await call.card.declined()
        behind = blame(refusal.key, call.settings, arguments.flags, t)
        text = "\n".join([refusal.text(t, guard.redact), *behind])
        raise CommandError(_marked(text, exit_code(refusal))) from None
    except anyio.get_cancelled_exc_class():
        sent = run.sent if run else []
        text = "\n".join([t("cancelled"), *map(guard.redact, sent)]) if sent else t("declined")
        raise CommandError(_marked(text, Exit.DECLINED)) from None

    if outcome.code is Exit.OK and not is_digest and _hands_off(options, call.session_id):
        note_handoff(call.home, call.session_id, outcome.path, started)
    behind = blame(outcome.failure, call.settings, arguments.flags, t)
    outcome = replace(outcome, warnings=(*outcome.warnings, *behind))
    await _show_card(call, outcome, guard, t)
    if not outcome.lines and not outcome.warnings and outcome.overview:
        # dsh cuts a reply of one line short, and can expand only a longer one.
        outcome = replace(outcome, lines=(outcome.overview.status,))
    reply = _marked(guard.redact(outcome.text), outcome.code)
    if outcome.code not in (Exit.OK, Exit.MODEL):
        raise CommandError(reply)
    return reply


declare_watchers(plugin)


def _hands_off(options: Options, session_id: str) -> bool:
    """Whether the run writes a hand-off for the whole of this session."""
    is_this = session_id.startswith((options.source, f"session-{options.source}"))
    return options.schema == "handoff" and is_this and not (options.turns or options.dry_run)


def _marked(text: str, code: Exit) -> str:
    return f"{text}\n[exit {code}]" if code else text


async def _show_card(call: Invocation, outcome: RunResult, guard: Redactor, t: Translator) -> None:
    lines, warnings = [outcome.lead, *outcome.lines], list(outcome.warnings)
    if outcome.code is Exit.UPLOAD:
        warnings.insert(0, lines.pop(0))
    if screen := outcome.overview:
        lines[:0] = screen_lines(screen)
    await call.card.finish(
        guard.redact(outcome.title),
        outcome=screen.status if screen else "",
        tone=TONES.get(screen.tone if screen else "", "neutral"),
        lines=[guard.redact(line) for line in lines],
        warnings=[guard.redact(warning) for warning in warnings],
        file=outcome.path,
    )
