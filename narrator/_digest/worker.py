"""A process that reads one session after another, and holds none of them for longer."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from dsh_bridge.kit import describe_fault
from dsh_bridge.session import is_same_place
from narrator._api import prepare
from narrator._digest.model import DigestSession, UnreadLog
from narrator._digest.outline import outline
from narrator._errors import PHRASES, SessionError
from narrator._redaction import Redactor, learn
from narrator._redaction.pooling import Lessons, lessons_of
from narrator._sources import load

SIZE_BYTES = 8


class Job(NamedTuple):
    source: str
    name: str  # in the digest, if it cannot be read
    was_named: bool  # by the user, who is then told that it is blank
    agent: str | None
    home: Path | None
    project: str  # empty for any
    period: tuple[float, float]  # epoch milliseconds
    options: Mapping[str, Any]  # of `prepare`
    running: bool = False  # dsh says so, which its file cannot

    def unreadable(self, key: str, **values: object) -> "Harvest":
        return Harvest(UnreadLog(self.name, PHRASES(self.options["lang"])(key, **values)))


class Harvest(NamedTuple):
    found: DigestSession | UnreadLog | None  # None if it is not for this digest
    lessons: Lessons = Lessons()
    unmatched: tuple[int, ...] | None = None  # None if no term was looked for


def read(job: Job) -> Harvest:
    try:
        return _read(job)
    except SessionError as error:
        if error.key == "session.no-turns" and not job.was_named:
            return Harvest(None)
        error.values["name"] = job.name  # and not its path, which says whose it is
        cause = error.text(PHRASES(job.options["lang"])).partition("\n")[0]
        return Harvest(UnreadLog(job.name, cause))
    except Exception as error:  # one log must not cost the digest
        return job.unreadable("bug", fault=describe_fault(error))


def _read(job: Job) -> Harvest:
    session = replace(load(job.source, agent=job.agent, home=job.home), running=job.running)
    since, until = job.period
    times = [step.time for step in session.steps if step.time]
    is_in_period = not times or any(since <= time < until for time in times)
    is_here = not job.project or is_same_place(session.cwd, job.project)
    if not (is_in_period and is_here and job.agent in (None, session.agent)):
        if not job.was_named:
            return Harvest(None)
        options = job.options  # what it shows to be secret is still hidden in the others
        redactor = Redactor(options["redact"], hide=options["hide"], keep=options["keep"])
        learn(redactor, session)
        return Harvest(None, lessons_of(redactor))
    report = prepare(session, **job.options)
    return Harvest(outline(report), lessons_of(report.redactor), report.unmatched)


def framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(SIZE_BYTES) + data


def serve() -> None:
    """Until its input ends. Ctrl-C is for its parent to act on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    jobs, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.disable()  # once a session is often enough
    while size := int.from_bytes(jobs.read(SIZE_BYTES)):
        answers.write(framed(read(pickle.loads(jobs.read(size)))))
        answers.flush()
        gc.collect()
        gc.freeze()
