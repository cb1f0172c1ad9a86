"""What a digest is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from dsh_bridge.session import Usage
from narrator._facts.model import Counts
from narrator._redaction import (
    Hidden,
    Kind,
    Known,
    Level,
    Policy,
    Redacted,
    Redactor,
    hidden,
    protect,
)
from narrator._redaction.pooling import lessons_of, pooled
from narrator._redaction.seams import without_seams
from narrator._refs import Ref
from narrator._report import Concern, Narration, Status

if TYPE_CHECKING:
    from narrator._render.overview import Overview
    from narrator._verify.standing import EndState

_SERIOUS = (Concern.FAILING, Concern.CLAIM, Concern.WEAKENED)


@dataclass(frozen=True, slots=True)
class Share:
    """Part of the work, such as one session's on one day."""

    tokens: Usage = Usage()
    active_ms: int = 0
    commits: int = 0

    def __add__(self, other: "Share") -> "Share":
        return Share(
            self.tokens + other.tokens,
            self.active_ms + other.active_ms,
            self.commits + other.commits,
        )


class Item(NamedTuple):
    kind: Concern
    refs: tuple[Ref, ...]
    text: str

    @property
    def tone(self) -> str:
        return "bad" if self.kind in _SERIOUS else "warn"


@dataclass(frozen=True, slots=True, kw_only=True)
class DigestSession:
    """All that is kept of a session. Its figures leave out what a branch inherited."""

    id: str
    agent: str
    title: str
    project: str
    status: Status
    standing: "EndState"
    running: bool  # dsh said that its agent is at work
    open_ended: bool  # its last turn has no end, and nothing says that it still runs
    screen: "Overview"
    attention: tuple[Item, ...]
    started_at: int
    ended_at: int
    counts: Counts
    days: tuple[tuple[date | None, Share], ...]
    models: tuple[tuple[str, Usage], ...]
    subagents: tuple[tuple[str, Usage], ...]  # by session id
    compaction_tokens: Usage
    files: tuple[tuple[str, int], ...]  # paths, and in how many steps each was changed
    commits: tuple[str, ...]  # each as its short hash and its subject
    failures: tuple[tuple[str, int], ...]  # commands, and how often each failed

    @property
    def work_status(self) -> Status:
        return self.standing.status

    @property
    def short_id(self) -> str:
        """Long enough for Codex's ids, which start with the time."""
        name = self.id.removeprefix("session-")
        return name if "[" in name[:13] else name[: 13 if self.agent == "codex" else 8]

    @property
    def whole(self) -> Share:
        return sum((share for _, share in self.days), Share())


class UnreadLog(NamedTuple):
    id: str
    cause: str


@dataclass(frozen=True, slots=True)
class Contents:
    sessions: tuple[DigestSession, ...]  # newest first, and cited by their position from 1
    unreadable: tuple[UnreadLog, ...]
    project: str  # empty unless the sessions were chosen by their directory


@dataclass(frozen=True, kw_only=True)
class Digest:
    """Every text in it is redacted. Only `redactor`, which an account needs, knows what was."""

    contents: Redacted[Contents]
    narration: Redacted[Narration]
    sessions_read: int = 0  # by the model
    since: datetime | None
    until: datetime | None  # the first moment after the period
    hidden: tuple[Hidden, ...]
    unmatched: tuple[int, ...]  # the positions, from 1, of terms to hide that occur nowhere
    level: Level
    lang: str
    generated_at: datetime
    redactor: Redactor = field(repr=False, compare=False)

    @property
    def sessions(self) -> tuple[DigestSession, ...]:
        return self.contents.value.sessions

    @property
    def unreadable(self) -> tuple[UnreadLog, ...]:
        return self.contents.value.unreadable

    def under(self, policy: Policy) -> "Digest":
        """With more terms hidden, and without reading a log again. Call it before an account."""
        redactor, lessons = policy.redactor(self.level), lessons_of(self.redactor)
        # As known values, they also go from the end of a line that was cut inside them.
        known = (*lessons.known, *(Known(Kind.TERM, term) for term in policy.hide))
        (contents,) = pooled(redactor, [(self.contents.value, lessons._replace(known=known))])
        projects = (session.project for session in contents.sessions)
        protected = protect(redactor, without_seams(redactor, contents, projects))
        return replace(self, contents=protected, hidden=hidden(redactor), redactor=redactor)

    @cached_property
    def needing_attention(self) -> Mapping[int, DigestSession]:
        """By number. The most serious come first, then those with the most items."""
        found = [(n, each) for n, each in enumerate(self.sessions, 1) if each.attention]
        found.sort(
            key=lambda pair: (
                list(Concern).index(pair[1].attention[0].kind),
                -len(pair[1].attention),
            )
        )
        return dict(found)
