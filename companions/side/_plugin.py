"""`/side` and its panel, as dsh sees them."""

from collections.abc import Iterable
from contextlib import suppress

from anyio import to_thread

from companions._companion import Companion, explained, settings_of
from companions.side import _wording as wording
from companions.side._request import SideCommand, parse, split_flags
from companions.side._sides import Sides
from companions.side._store import Side, SideRegistry
from dsh_bridge import ChatList, CommandError, HostError, Invocation
from dsh_bridge.kit import Phrasebook, Refusal, Translator
from dsh_bridge.session import LogError
from narrator import Level, Policy, Redactor, shorten

_PANEL = "sides"
_PHRASES = Phrasebook("companions.side")
_RECEIPT_CHARS = 3000

plugin = Companion("trace-side", _PHRASES, settings_of("companions.side"), ["chats", "sessions"])


@plugin.command(
    "side",
    description=plugin.purpose,
    hint="[--fork] [message] | list | back [N] | close [N]",
)
async def side_command(call: Invocation) -> str:
    t, command, side = _PHRASES(call.language), None, None
    try:
        side = SideRegistry(call.home).side(call.session_id)
        arguments = split_flags(call.text)
        t = _PHRASES(plugin.chosen_language(call, arguments.flags) or call.language)
        command = parse(arguments)
        if command.verb == "help":
            return t("help")
        if side:
            return await _relay(call, command, side, t)
        verbs = {"open": _open, "list": _list, "back": _back, "close": _close}
        return await verbs[command.verb](call, Sides(call), command, t)
    except Refusal as refusal:
        why = explained(call, refusal, t)
    if command is None or command.message:
        with suppress(Refusal):  # without the terms to hide, it cannot be shown
            why += await _show_what_was_typed(call, side.main if side else call.session_id, why, t)
    raise CommandError(why)


@plugin.chat_panel(_PANEL, title=plugin.title)
async def side_panel(call: Invocation) -> ChatList:
    with plugin.replying(call) as t:
        if side := SideRegistry(call.home).side(call.session_id):
            actions = [wording.back_action(side, t), wording.close_action(side, t)]
            note = t("panel.in-a-side", number=side.number)
            return ChatList(chats=[], actions=actions, note=note)
        return wording.panel(await Sides(call).entries(), Policy.of(call).redactor(), t)


async def _informed(call: Invocation, sessions: Iterable[str], *levels: Level) -> list[Redactor]:
    """One for each level. Only these sessions may show a value in a message to be a secret."""
    redactors = list(map(Policy.of(call).redactor, levels))
    for session_id in sessions:
        with suppress(LogError):
            session = await call.sessions.read(session_id)
            for redactor in redactors:
                await to_thread.run_sync(redactor.learn, session, abandon_on_cancel=True)
    return redactors


async def _show_what_was_typed(call: Invocation, main: str, why: str, t: Translator) -> str:
    """dsh has emptied the input box. The card stays on this machine, so it hides less."""
    redactors = await _informed(call, {call.session_id, main}, Level.MINIMAL, Level.STRICT)
    on_card, in_reply = (redactor.redact(f"/side {call.text.strip()}") for redactor in redactors)
    title, *advice = why.split("\n")
    await call.card.finish(title, lines=[*advice, t("you-typed"), on_card])
    return f"\n{t('you-typed')}\n{in_reply}"


async def _relay(call: Invocation, command: SideCommand, side: Side, t: Translator) -> str:
    """Typed in a side, a command runs in its main session, which is where the receipt belongs."""
    if command.verb == "open":
        raise Refusal("error.nested", number=side.number)
    number = side.number if command.number is None else command.number
    line = "/side list" if command.verb == "list" else f"/side {command.verb} {number}"
    return await call.chats.run_command(side.main, f"{line} --lang {t.lang}")


async def _open(call: Invocation, sides: Sides, command: SideCommand, t: Translator) -> str:
    topic = wording.topic(command.message, Policy.of(call).redactor())

    def title_of(number: int) -> str:
        return f"{t('session-title', number=number)} {topic}".rstrip()

    try:
        side = await sides.open(title_of, command.message, fork=command.fork)
    except HostError as error:
        raise Refusal("error.not-opened", code=error.code) from error
    title = t("opened", number=side.number)
    start = t("opened.forked" if side.forked else "opened.clean")
    warnings = [t("opened.nothing-to-fork")] if command.fork and not side.forked else []
    await call.card.finish(
        title,
        lines=[topic, start] if topic else [start],
        warnings=warnings,
        panel=_PANEL,
        panel_parameters={"chat": side.session},
    )
    return "\n".join([title, *(warnings or [start])])


async def _list(call: Invocation, sides: Sides, _: SideCommand, t: Translator) -> str:
    entries = await sides.entries()
    title = t("listed", count=len(entries)) if entries else t("listed.none")
    sessions = [call.session_id, *(entry.side.session for entry in entries)] if entries else []
    (guard,) = await _informed(call, sessions, Level.STRICT)
    lines = [f"{wording.label(e, guard, t)} · {wording.state(e, t)}" for e in entries]
    lines = lines or [t("listed.hint")]
    await call.card.finish(title, lines=lines, panel=_PANEL)
    return "\n".join([title, *lines])


async def _back(call: Invocation, sides: Sides, command: SideCommand, t: Translator) -> str:
    entry = await sides.pick(command.number)
    number = entry.side.number
    stage = "back.after-turn" if entry.state.running else "back.summarising"
    await call.card.progress(t(stage, number=number))
    receipt = await sides.bring_back(entry)

    title = t("back.done", number=number)
    when = t("back.waiting" if receipt.waiting else "back.added")
    warnings = [t("back.cut-short")] if receipt.cut_short else []
    await call.card.finish(
        title,
        lines=[when, shorten(receipt.summary, _RECEIPT_CHARS)],
        warnings=warnings,
        actions=[wording.close_action(entry.side, t, "action.close-named")],
    )
    return "\n".join([title, when, *warnings])


async def _close(call: Invocation, sides: Sides, command: SideCommand, t: Translator) -> str:
    side = (await sides.pick(command.number)).side
    await sides.close(side)
    title, where = t("closed", number=side.number), t("closed.where")
    await call.card.finish(title, lines=[where])
    return f"{title}\n{where}"
