"""The digest in words, for the page, Markdown, dsh's card and the model alike."""

import re
from collections import Counter
from datetime import date, timedelta
from functools import cached_property
from pathlib import PureWindowsPath
from typing import NamedTuple

from narrator._digest.model import Digest, DigestSession, Share
from narrator._digest.outline import day_of
from narrator._digest.totals import Subtotal, add_up, tokens_in
from narrator._errors import PHRASES
from narrator._redaction import Level, one_line
from narrator._render.findings import Figure
from narrator._render.overview import Overview
from narrator._report import Concern, Stretch, Verdict, status_label, what_was_hidden

EVENT = re.compile(r" #(?:s\d+:)?\d+$")  # with which a line of a first screen ends
_ON_A_CARD = 3
_LATELY_MS = 15 * 60_000
_FEWEST_DAYS = 7  # on the chart, so that a single bar does not fill it


class Bar(NamedTuple):
    """In percent of the chart."""

    group: Subtotal
    x: float
    width: float
    height: float
    attention: float


class Wording:
    def __init__(self, digest: Digest) -> None:
        self.digest, self.t = digest, PHRASES(digest.lang)
        self.totals = add_up(digest.sessions)
        self.days = sorted(group.name for group in self.totals.by["day"] if group.name)

    def say(self, key: str, /, **values: object) -> str:
        return self.t(f"digest.{key}", **values)

    @property
    def dateline(self) -> str:
        digest, second = self.digest, timedelta(seconds=1)
        first = str(digest.since.date()) if digest.since else "".join(self.days[:1])
        end = digest.until - second if digest.until else digest.since and digest.generated_at
        last = str(end.date()) if end else "".join(self.days[-1:])
        period = " – ".join(dict.fromkeys(filter(None, [first, last])))
        projects = self.totals.by["project"]
        where = (
            projects[0].name if len(projects) == 1 else self.say("projects", count=len(projects))
        )
        return " · ".join(filter(None, [period, where]))

    @property
    def headline(self) -> str:
        count, total = len(self.digest.needing_attention), len(self.digest.sessions)
        return self.say("headline" if count else "headline.none", count=count, total=total)

    @property
    def tone(self) -> str:
        worst = next(iter(self.digest.needing_attention.values()), None)
        return worst.attention[0].tone if worst else "plain"

    @cached_property
    def concerns(self) -> dict[Concern, int]:
        """How many sessions have each."""
        kinds = Counter(k for s in self.digest.sessions for k in {i.kind for i in s.attention})
        return {kind: kinds[kind] for kind in Concern if kinds[kind]}

    @property
    def concern_lines(self) -> list[str]:
        labelled = ((self.say(f"concern.{kind}"), n) for kind, n in self.concerns.items())
        return [self.t("report.labelled", label=label, text=f"{n:,}") for label, n in labelled]

    @property
    def statuses(self) -> Counter[str]:
        return Counter(status_label(each.work_status, self.t) for each in self.digest.sessions)

    @property
    def figures(self) -> list[Figure]:
        totals, t = self.totals, self.t
        time, commits, tokens = self.share(totals.whole)
        used = totals.whole.tokens
        cached = used.cache_read * 100 // used.prompt if used.cache_read else 0
        apart = {"subagents": totals.subagent_tokens, "compaction": totals.compaction_tokens}
        return [
            Figure(self.say("sessions"), f"{len(self.digest.sessions):,}"),
            Figure(t("report.figure.files"), f"{totals.file_count:,}"),
            Figure(t("report.commits"), commits),
            Figure(t("report.figure.active"), time),
            Figure(
                t("report.figure.tokens"),
                tokens,
                t("report.figure.cached", share=f"{cached}%") if cached else "",
            ),
            *(
                Figure(self.say(f"tokens.{name}"), t.rounded(tokens_in(usage)))
                for name, usage in apart.items()
                if tokens_in(usage)
            ),
        ]

    def share(self, share: Share) -> tuple[str, str, str]:
        """A log that has no times or no counts is not said to have taken none."""
        time = self.t.duration(share.active_ms) if share.active_ms else "–"
        tokens = tokens_in(share.tokens)
        return time, f"{share.commits:,}", self.t.rounded(tokens) if tokens else "–"

    def table(self, by: str) -> list[list[str]]:
        """Its head, and then its rows."""
        t = self.t
        work = t("report.figure.active"), t("report.commits"), t("report.figure.tokens")
        rows = [[self.say(by), self.say("sessions"), *work]] + [
            [group.name or self.say("unknown"), f"{group.sessions:,}", *self.share(group.share)]
            for group in self.totals.by[by]
        ]
        return [[*row[:2], row[-1]] for row in rows] if by == "model" else rows

    def status(self, session: DigestSession) -> str:
        """A file cannot tell a turn that was cut off from one that is going on."""
        if not (session.running or self._is_lately_at_work(session)):
            return session.screen.status
        state = self.say("running" if session.running else "maybe-running")
        return f"{state} · {status_label(session.work_status, self.t)}"

    def _is_lately_at_work(self, session: DigestSession) -> bool:
        quiet_for = self.digest.generated_at.timestamp() * 1000 - session.ended_at
        return session.open_ended and quiet_for < _LATELY_MS

    def origin(self, session: DigestSession) -> str:
        day, place = str(day_of(session.ended_at) or ""), self.place(session.project)
        return " · ".join(filter(None, [session.short_id, session.agent, place, day]))

    def place(self, project: str) -> str:
        """As much of its end as tells it from the others. Empty if there are none."""
        return self._places.get(project, "")

    @cached_property
    def _places(self) -> dict[str, str]:
        paths = {g.name: PureWindowsPath(g.name).parts for g in self.totals.by["project"]}
        ends = Counter(parts[-n:] for parts in paths.values() for n in range(1, len(parts) + 1))

        def telling_end(parts: tuple[str, ...]) -> tuple[str, ...]:
            tails = (parts[-n:] for n in range(1, len(parts)))
            return next((t for t in tails if ends[t] == 1 and not t[0].isdigit()), ())

        places = {name: "/".join(telling_end(parts)) or name for name, parts in paths.items()}
        return places if len(places) > 1 else {}

    def cost(self, session: DigestSession) -> str:
        time, _, tokens = self.share(session.whole)
        files, commits = len(session.files), len(session.commits)
        parts = [
            self.say("files", count=files) if files else "",
            self.say("commits", count=commits) if commits else "",
            time if time != "–" else "",
            self.say("tokens", tokens=tokens) if tokens != "–" else "",
        ]
        return " · ".join(filter(None, parts))

    @cached_property
    def bars(self) -> list[Bar]:
        """Sessions by day. Days without any keep their place."""
        groups = {date.fromisoformat(g.name): g for g in self.totals.by["day"] if g.name}
        if len(groups) < 2:
            return []
        first, peak = min(groups), max(group.sessions for group in groups.values())
        step = 100 / ((max(groups) - first).days + 1)
        width = min(step, 100 / _FEWEST_DAYS) * 0.8
        return [
            Bar(
                group,
                round(((day - first).days + 0.5) * step - width / 2, 3),
                round(width, 3),
                round(100 * group.sessions / peak, 2),
                round(100 * group.attention / peak, 2),
            )
            for day, group in groups.items()
        ]

    @property
    def notices(self) -> list[str]:
        digest, found = self.digest, []
        if digest.level is Level.OFF:
            found.append(self.t("report.notice.unredacted"))
        if digest.unreadable:
            found.append(self.say("notice.unreadable", count=len(digest.unreadable)))
        if errors := digest.narration.value.errors:
            found.append(
                " ".join([self.say("notice.no-account"), *(one_line(e, 600) for e in errors)])
            )
        return found

    @property
    def account(self) -> dict[str, list[tuple[Stretch, ...]]]:
        """Under each heading, its paragraph or its items."""
        sections: dict[str, list[tuple[Stretch, ...]]] = {}
        for place, stretches in self.digest.narration.value.passages.items():
            sections.setdefault(self.say(f"account.{place[0]}"), []).append(stretches)
        return sections

    def flag(self, stretch: Stretch) -> str:
        if not (claim := stretch.flagged):
            return ""
        label, details = self.say(f"flag.{claim.verdict}"), ", ".join(claim.unsupported)
        return self.t("report.labelled", label=label, text=details) if details else label

    @property
    def untold(self) -> list[int]:
        """The sessions with something serious that the account leaves out, the worst first."""
        silent_on = set(self.digest.narration.value.silent_on)
        return [number for number in self.digest.needing_attention if number in silent_on]

    @property
    def byline(self) -> str:
        narration, digest = self.digest.narration.value, self.digest
        return self.say(
            "byline",
            model=one_line(narration.model),
            read=digest.sessions_read,
            sessions=len(digest.sessions),
            flagged=sum(claim.verdict is not Verdict.MATCHED for claim in narration.claims),
            total=len(narration.claims),
        )

    @property
    def colophon(self) -> list[str]:
        return [
            what_was_hidden(self.digest.level, self.digest.hidden, self.t),
            self.say("counting"),
            f"{self.digest.generated_at:%Y-%m-%d %H:%M %z} · dsh-trace-narrator",
        ]


def digest_overview(digest: Digest) -> Overview:
    """The top of the page as plain lines."""
    words, needing = Wording(digest), list(digest.needing_attention.values())
    lines = [
        f"{one_line(each.title, 50)} — {EVENT.sub('', each.attention[0].text)}"
        for each in needing[:_ON_A_CARD]
    ]
    if more := len(needing) - len(lines):
        lines.append(words.t("report.more", count=more))
    figures = (words.t("report.labelled", label=f.label, text=f.value) for f in words.figures)
    return Overview(
        status=words.headline,
        tone=words.tone,
        proof=tuple(filter(None, [words.dateline, " · ".join(words.concern_lines)])),
        attention=tuple(lines),
        claims=(),
        changes=(" · ".join(figures),),
        notices=tuple(words.notices),
    )
