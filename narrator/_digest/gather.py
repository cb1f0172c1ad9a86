"""Choosing the sessions, reading each once, and giving them all to one redactor."""

import math
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from anyio import to_thread

from dsh_bridge.kit import LANGUAGES, language_named
from dsh_bridge.session import is_same_place
from narrator._api import _one_of
from narrator._digest.model import Contents, Digest, DigestSession, UnreadLog
from narrator._digest.pool import read_all
from narrator._digest.worker import Harvest, Job
from narrator._errors import PHRASES, SessionError
from narrator._redaction import Level, Redacted, Redactor, hidden, hold, protect
from narrator._redaction.pooling import pooled
from narrator._redaction.seams import without_seams
from narrator._report import Narration, SummaryStatus
from narrator._sources import list_sessions, session_homes
from narrator._summary import Progress

MOST_SESSIONS = 10_000


async def digest(
    sources: Iterable[str | os.PathLike[str]] = (),
    *,
    project: str | os.PathLike[str] = "",
    since: datetime | None = None,
    until: datetime | None = None,
    agent: str | None = None,
    home: Path | None = None,
    lang: str = "en",
    redact: str = "strict",
    hide: Iterable[str] = (),
    keep: Iterable[str] = (),
    credentials: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    is_running: Callable[[str], Awaitable[bool]] | None = None,
) -> Digest:
    """The facts of `sources`, or else of every stored session. Nothing is sent or written.

    Only those count that ran in the directory `project`, and did anything from `since` to `until`.
    `is_running` is asked, by id, of each stored dsh session whose last turn has no end.
    """
    t = PHRASES(_one_of(LANGUAGES, language_named(lang) or lang, "lang"))
    level = Level(_one_of(tuple(Level), redact, "redact"))
    session_homes(agent)  # refuses an unknown one
    hide, keep = ([terms] if isinstance(terms, str) else list(terms) for terms in (hide, keep))
    held = dict(credentials or {})
    options = {"credentials": held, "lang": t.lang, "redact": level, "hide": hide, "keep": keep}
    start = since.timestamp() * 1000 if since else -math.inf
    period = start, until.timestamp() * 1000 if until else math.inf
    folder = os.path.abspath(project) if project else ""  # noqa: PTH100, ASYNC240

    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    named = {os.fspath(source): Path(source).name for source in given}
    found = named or await to_thread.run_sync(
        _stored, home, agent, folder, start, abandon_on_cancel=True
    )
    if len(found) > MOST_SESSIONS:
        raise SessionError("digest.too-many", count=len(found), limit=MOST_SESSIONS)

    async def announce(done: int) -> None:
        if progress:
            await progress(t("digest.stage.reading"), done, len(found))

    await announce(0)
    jobs = [Job(*each, bool(named), agent, home, folder, period, options) for each in found.items()]
    harvests = await read_all(jobs, announce)
    if is_running and not named:
        unended = [n for n, harvest in enumerate(harvests) if _may_be_running(harvest)]
        # Each is read again even if it is not, since its turn may have ended meanwhile.
        again = [jobs[n]._replace(running=await is_running(jobs[n].name)) for n in unended]
        fresh = await read_all(again, lambda _: announce(len(jobs)))
        for position, harvest in zip(unended, fresh, strict=True):
            harvests[position] = harvest
    redactor = Redactor(level, hide=hide, keep=keep)
    hold(redactor, held)
    contents = await to_thread.run_sync(_joined, redactor, harvests, folder, abandon_on_cancel=True)
    if not contents.value.sessions:
        if unreadable := contents.value.unreadable:
            raise SessionError("digest.all-unreadable", cause=unreadable[0].cause)
        raise SessionError("digest.none-named" if named else "digest.none")
    unmatched = [set(each.unmatched) for each in harvests if each.unmatched is not None]
    return Digest(
        contents=contents,
        narration=protect(redactor, Narration(status=SummaryStatus.NO_LLM)),
        since=since and since.astimezone(),
        until=until and until.astimezone(),
        hidden=hidden(redactor),
        unmatched=tuple(sorted(set.intersection(*unmatched))),
        level=level,
        lang=t.lang,
        generated_at=datetime.now().astimezone(),
        redactor=redactor,
    )


def _stored(home: Path | None, agent: str | None, project: str, since: float) -> dict[str, str]:
    """Ids by path. One whose start cannot be read may be this project's, and is tried."""
    return {
        str(log.path): log.id
        for log in list_sessions(home, agent=agent)
        if not log.is_subagent and log.updated_at >= since
        if not project or not log.cwd or is_same_place(log.cwd, project)
    }


def _may_be_running(harvest: Harvest) -> bool:
    session = harvest.found
    return isinstance(session, DigestSession) and session.agent == "dsh" and session.open_ended


def _joined(redactor: Redactor, harvests: Sequence[Harvest], project: str) -> Redacted[Contents]:
    found = pooled(redactor, [(each.found, each.lessons) for each in harvests])
    sessions = [each for each in found if isinstance(each, DigestSession)]
    sessions.sort(key=lambda session: session.ended_at, reverse=True)
    # Of two copies the later counts. Without an id and a time, nothing shows two to be copies.
    latest: dict[object, DigestSession] = {}
    for session in sessions:
        name = session.id, session.started_at
        latest.setdefault(name if all(name) else id(session), session)
    unreadable = tuple(each for each in found if isinstance(each, UnreadLog))
    contents = Contents(tuple(latest.values()), unreadable, project)
    return protect(redactor, without_seams(redactor, contents, (s.project for s in sessions)))
