"""Sums over the sessions. Nothing is sampled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dsh_bridge.session import Usage
from narrator._digest.model import DigestSession, Share

_MOST_LISTED = 15


class Subtotal(NamedTuple):
    name: str  # empty if the logs do not say
    sessions: int
    attention: int  # so many of them need it
    share: Share


class Repeat(NamedTuple):
    """A file that was changed, or a command that failed."""

    text: str
    project: str
    sessions: tuple[int, ...]  # by number
    times: int


@dataclass(frozen=True, slots=True)
class Totals:
    whole: Share
    subagent_tokens: Usage
    compaction_tokens: Usage
    file_count: int
    by: dict[str, list[Subtotal]]  # day, project, agent and model
    files: list[Repeat]
    failures: list[Repeat]


def tokens_in(usage: Usage) -> int:
    return usage.prompt + usage.output


def add_up(sessions: Sequence[DigestSession]) -> Totals:
    listed = {session.id for session in sessions}
    children = {name for session in sessions for name, _ in session.subagents if name}
    sessions = [_less_its_work(each) if each.id in children else each for each in sessions]
    numbered = list(enumerate(sessions, 1))
    files = _repeats((path, s.project, n, times) for n, s in numbered for path, times in s.files)
    failures = _repeats((text, "", n, times) for n, s in numbered for text, times in s.failures)
    days = _groups((str(day or ""), s, share) for s in sessions for day, share in s.days)
    return Totals(
        whole=sum((session.whole for session in sessions), Share()),
        subagent_tokens=sum(
            (used for s in sessions for name, used in s.subagents if name not in listed), Usage()
        ),
        compaction_tokens=sum((session.compaction_tokens for session in sessions), Usage()),
        file_count=len(files),
        by={
            "day": sorted(days, key=lambda group: group.name, reverse=True),
            "project": _groups((s.project, s, s.whole) for s in sessions),
            "agent": _groups((s.agent, s, s.whole) for s in sessions),
            "model": _groups((name, s, Share(used)) for s in sessions for name, used in s.models),
        },
        files=files[:_MOST_LISTED],
        failures=[each for each in failures if len(each.sessions) > 1][:_MOST_LISTED],
    )


def _less_its_work(subagent: DigestSession) -> DigestSession:
    """It was named beside its parent, whose facts already hold these."""
    days = tuple((day, replace(share, commits=0)) for day, share in subagent.days)
    return replace(subagent, days=days, files=(), failures=(), compaction_tokens=Usage())


def _groups(parts: Iterable[tuple[str, DigestSession, Share]]) -> list[Subtotal]:
    """The most tokens first."""
    groups: dict[str, Subtotal] = {}
    for name, session, share in parts:
        _, count, attention, total = groups.get(name, (name, 0, 0, Share()))
        groups[name] = Subtotal(name, count + 1, attention + bool(session.attention), total + share)
    return sorted(groups.values(), key=lambda group: -tokens_in(group.share.tokens))


def _repeats(found: Iterable[tuple[str, str, int, int]]) -> list[Repeat]:
    """Those in the most sessions first."""
    times: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for text, project, number, count in found:
        times[text, project][number] += count
    repeats = (Repeat(*key, tuple(each), each.total()) for key, each in times.items())
    return sorted(repeats, key=lambda repeat: (-len(repeat.sessions), -repeat.times, repeat.text))
