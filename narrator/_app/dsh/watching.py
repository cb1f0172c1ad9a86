"""The badge and the guard, which look at a session at each turn, and `/trace-check`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from anyio import to_thread

import narrator
from dsh_bridge import Action, Badge, CommandError, Invocation, Plugin, SessionCache
from dsh_bridge.kit import Refusal, Translator
from dsh_bridge.session import LogError, Session, TurnStart
from narrator import PHRASES, Policy, session_error
from narrator._app.dsh.cards import TONES, screen_lines

_T = TypeVar("_T")

_read_so_far = SessionCache()


def declare_watchers(plugin: Plugin) -> None:
    plugin.badge(when="badge")(badge)
    plugin.before_stop(when="guard")(guard)
    plugin.command("trace-check", description=PHRASES.in_every_language("check.command"))(check)


async def badge(call: Invocation) -> Badge | None:
    with _replying(call) as t:
        if not await call.sessions.latest(TurnStart, 1):
            return None
        seen = await _look(call, partial(narrator.glance, lang=t.lang), _read_so_far)
    count = len(seen.concerns)
    return Badge(
        text=f"{seen.status} · ⚠ {count}" if count else seen.status,
        tone=TONES.get(seen.tone, "neutral"),
        detail=t("badge.attention", count=count) if count else t("badge.calm"),
        command="/trace-check",
    )


async def guard(call: Invocation) -> str | None:
    """Only our own phrases: a word of the session's would come back with a plugin's authority."""
    with _replying(call) as t:
        doubted = await _look(call, narrator.doubted_claims, _read_so_far)
    findings = [
        t(f"guard.{verdict}", claim=t(f"guard.claim.{topic}")) for topic, verdict in doubted
    ]
    return t("guard.message", findings=t("guard.separator").join(findings)) if findings else None


async def check(call: Invocation) -> str:
    with _replying(call) as t:
        policy = Policy.of(call)

        def first_screen(session: Session) -> tuple[str, narrator.Overview]:
            # Strict, whatever the setting says, because dsh logs and uploads the reply.
            report = narrator.prepare(session, lang=t.lang, hide=policy.hide, keep=policy.keep)
            return report.title, narrator.overview(report)

        is_watched = call.settings["badge"] or call.settings["guard"]
        title, screen = await _look(call, first_screen, _read_so_far if is_watched else None)
    lines = screen_lines(screen)
    await call.card.finish(
        title,
        outcome=screen.status,
        tone=TONES.get(screen.tone, "neutral"),
        lines=lines,
        actions=[Action(t("check.report"), "/trace-narrate")],
    )
    return "\n".join([screen.status, *lines])


async def _look(call: Invocation, judge: Callable[[Session], _T], cache: SessionCache | None) -> _T:
    try:
        session = await call.sessions.read(cache=cache)
    except LogError as error:
        raise session_error(error, call.session_id) from error
    return await to_thread.run_sync(judge, session, abandon_on_cancel=True)


@contextmanager
def _replying(call: Invocation) -> Iterator[Translator]:
    t = PHRASES(call.language)
    try:
        yield t
    except Refusal as refusal:
        raise CommandError(refusal.text(t, Policy.of(call).redactor().redact)) from None
