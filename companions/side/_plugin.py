"""`/side` and its panel, as dsh sees them."""

import json
from contextlib import suppress
from importlib.resources import files

from anyio import to_thread

from companions.side import _wording as wording
from companions.side._request import Request, parse
from companions.side._sides import Sides
from companions.side._store import Side, Store
from dsh_bridge import ChatList, CommandError, HostError, Invocation, Plugin
from dsh_bridge.kit import Phrasebook, Refusal, Translator
from dsh_bridge.session import LogError
from narrator import Redactor, learn

_PACKAGE = "companions.side"
_PANEL = "sides"
_PHRASES = Phrasebook(_PACKAGE)
_SETTINGS = json.loads((files(_PACKAGE) / "settings.json").read_bytes())
_RECEIPT_CHARS = 3000


plugin = Plugin(
    "trace-side",
    title=_PHRASES.in_every_language("plugin.title"),
    description=_PHRASES.in_every_language("plugin.description"),
    uses=["chats", "sessions"],
    settings=_SETTINGS,
    language_setting="lang",
)


@plugin.command(
    "side",
    description=_PHRASES.in_every_language("plugin.command"),
    hint="[--fork] [message] | list | back [N] | close [N]",
)
async def side_command(call: Invocation) -> str:
    t = _PHRASES(call.language)
    request = None
    try:
        request = parse(call.text)
        if request.verb == "help":
            return t("help")
        store = Store(call.home)
        if side := store.side(call.session_id):
            return await _relay(call, request, side)
        verbs = {"open": _open, "list": _list, "back": _back, "close": _close}
        return await verbs[request.verb](call, Sides(call, store, call.session_id), request, t)
    except Refusal as refusal:
        error = _worded(refusal, t)
        if request is None or request.message:
            error = await _with_what_was_typed(call, error, t)
        raise error from None


@plugin.chat_panel(_PANEL, title=_PHRASES.in_every_language("plugin.title"))
async def side_panel(call: Invocation) -> ChatList:
    t = _PHRASES(call.language)
    try:
        store = Store(call.home)
        if side := store.side(call.session_id):
            return _panel_in_a_side(side, t)
        return wording.panel(await Sides(call, store, call.session_id).entries(), t)
    except Refusal as refusal:
        raise _worded(refusal, t) from None


def _worded(refusal: Refusal, t: Translator) -> CommandError:
    """dsh logs it, so no refusal's values may hold a user's text."""
    return CommandError(t(f"error.{refusal.key}", **refusal.values))


async def _with_what_was_typed(
    call: Invocation, error: CommandError, t: Translator
) -> CommandError:
    """dsh has emptied the input box. The card stays on this machine, so it hides less."""
    redactors, typed = (Redactor("minimal"), Redactor()), f"/side {call.text.strip()}"
    with suppress(LogError):  # only the session may show a value in it to be a secret
        session = await call.sessions.read()
        for redactor in redactors:
            await to_thread.run_sync(learn, redactor, session, abandon_on_cancel=True)
    on_card, in_reply = (redactor.redact(typed) for redactor in redactors)
    title, *advice = str(error).split("\n")
    await call.card.finish(title, lines=[*advice, t("you-typed"), on_card])
    return CommandError(f"{error}\n{t('you-typed')}\n{in_reply}")


def _panel_in_a_side(side: Side, t: Translator) -> ChatList:
    actions = [wording.back_action(side, t), wording.close_action(side, t)]
    return ChatList(chats=[], actions=actions, note=t("panel.in-a-side", number=side.number))


async def _relay(call: Invocation, request: Request, side: Side) -> str:
    """Typed in a side, a command runs in its main session, which is where the receipt belongs."""
    if request.verb == "open":
        raise Refusal("nested", number=side.number)
    number = side.number if request.number is None else request.number
    line = "/side list" if request.verb == "list" else f"/side {request.verb} {number}"
    return await call.chats.run_command(side.main, line)


async def _open(call: Invocation, sides: Sides, request: Request, t: Translator) -> str:
    topic = wording.topic(request.message)

    def title_of(number: int) -> str:
        return f"{t('session-title', number=number)} {topic}".rstrip()

    try:
        side = await sides.open(title_of, request.message, fork=request.fork)
    except HostError as error:
        raise Refusal("not-opened", code=error.code) from error
    title = t("opened", number=side.number)
    start = t("opened.forked" if side.forked else "opened.clean")
    warnings = [t("opened.nothing-to-fork")] if request.fork and not side.forked else []
    await call.card.finish(
        title,
        lines=[topic, start] if topic else [start],
        warnings=warnings,
        panel=_PANEL,
        panel_parameters={"chat": side.session},
    )
    return "\n".join([title, *(warnings or [start])])


async def _list(call: Invocation, sides: Sides, _: Request, t: Translator) -> str:
    entries = await sides.entries()
    title = t("listed", count=len(entries)) if entries else t("listed.none")
    lines = [f"{wording.label(entry, t)} · {wording.state(entry, t)}" for entry in entries]
    lines = lines or [t("listed.hint")]
    await call.card.finish(title, lines=lines, panel=_PANEL)
    return "\n".join([title, *lines])


async def _back(call: Invocation, sides: Sides, request: Request, t: Translator) -> str:
    entry = await sides.pick(request.number)
    number = entry.side.number
    stage = "back.after-turn" if entry.state.running else "back.summarising"
    await call.card.progress(t(stage, number=number))
    receipt = await sides.bring_back(entry)

    title = t("back.done", number=number)
    when = t("back.waiting" if receipt.waiting else "back.added")
    warnings = [t("back.cut-short")] if receipt.cut_short else []
    await call.card.finish(
        title,
        lines=[when, wording.shortened(receipt.summary, _RECEIPT_CHARS)],
        warnings=warnings,
        actions=[wording.close_action(entry.side, t, "action.close-named")],
    )
    return "\n".join([title, when, *warnings])


async def _close(call: Invocation, sides: Sides, request: Request, t: Translator) -> str:
    side = (await sides.pick(request.number)).side
    await sides.close(side)
    title, where = t("closed", number=side.number), t("closed.where")
    await call.card.finish(title, lines=[where])
    return f"{title}\n{where}"
