"""A process that reads one session after another, and holds none of them for longer."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dsh_bridge.kit import describe_fault
from dsh_bridge.session import is_same_place
from narrator._api import prepare
from narrator._digest.model import DigestSession, Unreadable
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

    def unreadable(self, key: str, **values: object) -> "Reading":
        return Reading(Unreadable(self.name, PHRASES(self.options["lang"])(key, **values)))


class Reading(NamedTuple):
    found: DigestSession | Unreadable | None  # None if it is not for this digest
    lessons: Lessons = Lessons()
    unmatched: tuple[int, ...] | None = None  # None if no term was looked for


def read(job: Job) -> Reading:
    try:
        return _read(job)
    except SessionError as error:
        if error.key == "session.no-turns" and not job.was_named:
            return Reading(None)
        error.values["name"] = job.name  # and not its path, which says whose it is
        cause = error.text(PHRASES(job.options["lang"])).partition("\n")[0]
        return Reading(Unreadable(job.name, cause))
    except Exception as error:  # one log must not cost the digest
        return job.unreadable("bug", fault=describe_fault(error))


def _read(job: Job) -> Reading:
    session = load(job.source, agent=job.agent, home=job.home)
    if job.project and not is_same_place(session.cwd, job.project):
        return Reading(None)
    since, until = job.period
    times = [step.time for step in session.steps if step.time]
    if times and not any(since <= time < until for time in times):
        if not job.was_named:
            return Reading(None)
        options = job.options  # what it shows to be secret is still hidden in the others
        redactor = Redactor(options["redact"], hide=options["hide"], keep=options["keep"])
        learn(redactor, session)
        return Reading(None, lessons_of(redactor))
    report = prepare(session, **job.options)
    return Reading(outline(report), lessons_of(report.redactor), report.unmatched)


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
