"""The badge and the guard, which look at a session at each turn, and `/trace-check`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TypeVar

from anyio import to_thread

import narrator
from dsh_bridge import Action, Badge, CommandError, Invocation, Plugin, SessionCache
from dsh_bridge.kit import Refusal, Translator
from dsh_bridge.session import LogError, Session, TurnStart
from narrator import PHRASES, Policy, session_error
from narrator._app.credentials import with_saved
from narrator._app.dsh.cards import TONES, screen_lines
from narrator._app.dsh.exposure import ExposureWatch
from narrator._app.dsh.host import DshHost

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
        prepare = await _preparer(call, t)
        watch = _exposure_watch(call.session_id, hash(repr(prepare.keywords)))

        def judge(session: Session) -> tuple[narrator.Glance, bool]:
            return narrator.glance(session, lang=t.lang), watch.has_seen_one(session, prepare)

        seen, is_exposed = await _look(call, judge, _read_so_far)
    count = len(seen.concerns) + is_exposed
    return Badge(
        text=f"{seen.status} · ⚠ {count}" if count else seen.status,
        tone=TONES.get("warn" if count and not seen.concerns else seen.tone, "neutral"),
        detail=t("badge.attention", count=count) if count else t("badge.calm"),
        command="/trace-check",
    )


@lru_cache(maxsize=256)
def _exposure_watch(session_id: str, terms_and_keys: int) -> ExposureWatch:
    """A new one whenever the terms or dsh's keys change."""
    return ExposureWatch()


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
        prepare = await _preparer(call, t)

        def first_screen(session: Session) -> tuple[str, narrator.Overview]:
            report = prepare(session)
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


async def _preparer(call: Invocation, t: Translator) -> "partial[narrator.Report]":
    """Strict, whatever the setting says, because dsh logs and uploads the reply."""
    policy, live = Policy.of(call), await DshHost(call).credentials()
    held, _ = await to_thread.run_sync(with_saved, live, call.home, t)
    return partial(
        narrator.prepare, lang=t.lang, hide=policy.hide, keep=policy.keep, credentials=held
    )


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
