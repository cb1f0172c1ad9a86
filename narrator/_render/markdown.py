"""The Markdown report, with its variants for a pull request and for a handoff."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from narrator._redaction.cutting import GAP, in_true_order, shorten
from narrator._refs import Ref
from narrator._render import caveats, findings, screen, templates
from narrator._render.diffs import changed_files, remarks, unlisted
from narrator._render.effects import tally
from narrator._render.entries import Entry
from narrator._render.escaping import cell, code, fence, inline, join
from narrator._render.index import ReportIndex
from narrator._render.overview import overview
from narrator._render.summary import (
    Block,
    Group,
    Listing,
    Prose,
    Table,
    lay_out_summary,
    paragraphs,
)
from narrator._render.timeline import build_timeline
from narrator._report import Span

_RAW_OUTPUT_LIMIT = 20_000
_ANSWER_LIMIT = 2_000
_MOST_CLAIMS = 20
_MOST_EPISODES = 12
_LEAST_EXCERPT = 80

Blocks = Iterator[str]


class _Fill(NamedTuple):
    """How much a pull request's text holds."""

    transcript: bool = False
    excerpt: int | None = 400  # characters of each cited event; None for not even its line
    items: int | None = 50  # of a list of files or todos
    story: int | None = None  # characters of the summary


_GITHUB_LIMIT = 65_536
_PR_FILLS = (
    _Fill(transcript=True),
    _Fill(),
    _Fill(excerpt=0),
    _Fill(excerpt=None, items=10),
    *(_Fill(excerpt=None, items=0, story=story) for story in (50_000, 25_000, 0)),
)


def render_markdown(source: ReportIndex) -> str:
    purpose = source.schema.name if source.schema.built_in else ""
    layout = purpose if purpose in ("pr", "handoff") else "report"
    environment = templates.template_environment(finalize=_paragraphs)
    environment.filters["inline"] = inline
    template = environment.get_template(f"{layout}.md.j2")
    for fill in _PR_FILLS:
        writer = _MarkdownWriter(source, linked=layout != "pr", transcript=fill.transcript)
        text = template.render(md=writer, say=source.say, headline=source.report.title, fill=fill)
        text = f"{in_true_order(text).rstrip()}\n"
        if layout != "pr" or _length_in_a_form(text) <= _GITHUB_LIMIT:
            break
    return text


def _length_in_a_form(text: str) -> int:
    """A browser counts in UTF-16, and sends each line break as two characters."""
    return len(text.encode("utf-16-le", "replace")) // 2 + text.count("\n")


def _paragraphs(blocks: str | Blocks) -> str:
    return "".join(
        f"{block}\n\n" for block in ([blocks] if isinstance(blocks, str) else blocks) if block
    )


class _MarkdownWriter:
    """The sections that the templates arrange. All text in them is escaped."""

    def __init__(self, source: ReportIndex, *, linked: bool, transcript: bool) -> None:
        self._source = source
        self._say = source.say
        self._linked = linked  # headings in a pull request get no anchors
        self._timeline = build_timeline(source) if source.report.full and transcript else None

    def dateline(self) -> str:
        return inline(" · ".join(filter(None, [self._say("name"), caveats.dateline(self._source)])))

    def workspace(self) -> str:
        cwd = self._source.session.cwd
        return cwd and self._labelled(self._say("handoff.workspace"), code(cwd))

    def byline(self) -> str:
        return inline(caveats.byline(self._source))

    def within(self, characters: int | None, blocks: Blocks) -> Blocks:
        """As many as fit, and of a list as many of its items."""
        for block in blocks:
            if characters is not None and (characters := characters - len(block)) < 0:
                is_list = block.startswith(("- ", "1. "))
                yield block[:characters].rpartition("\n")[0] if is_list else ""
                yield GAP
                return
            yield block

    # The summary

    def notices(self) -> Blocks:
        for notice in caveats.notices(self._source):
            text = inline(notice.text)
            lead = f"> {text}" if notice.tone == "plain" else f"> **{text}**"
            yield "\n".join([lead, *(f"> - {inline(detail)}" for detail in notice.details)])

    def closing(self) -> Blocks:
        closing = screen.closing(self._source)
        yield f"**{closing.label}**"
        yield _bullets(map(self._item, closing.proof))

    def attention(self, level: int) -> Blocks:
        if alerts := screen.alerts(self._source):
            yield self._heading(level, "attention")
            yield _bullets(map(self._alert, alerts))

    def _alert(self, alert: screen.Alert) -> str:
        text = inline(alert.text)
        if alert.command:
            text = self._say("labelled", label=text, text=code(alert.command))
        if alert.ref in self._source.cited or not self._linked:
            return f"{text} {self._citation(alert.ref)}"
        # As GitHub names a heading.
        heading = re.sub(r"[^\w -]", "", self._say(alert.section).lower()).replace(" ", "-")
        return f"{text} [[{alert.ref}]](#{heading})"

    def answer(self, level: int, *, text: bool = True) -> Blocks:
        answer = screen.last_answer(self._source)
        if answer and (answer.claims or text):
            yield self._heading(level, "answer")
            yield fence(shorten(answer.text, _ANSWER_LIMIT)) if text and answer.text else ""
            yield _bullets(
                inline(self._say("claim.line", quote=claim.quote, verdict=claim.verdict))
                + (f" \\[{claim.ref}\\]" if claim.ref else "")
                for claim in answer.claims[:_MOST_CLAIMS]
            )

    def in_brief(self) -> str:
        """The claims that hold, the net changes and what else was done, a line each."""
        lines = overview(self._source.report)
        return "\n\n".join(map(inline, (*lines.claims, *lines.changes)))

    def story(self, level: int, *, byline: bool = True) -> Blocks:
        source = self._source
        if summary := lay_out_summary(source):
            if summary.title_notes:
                yield self._labelled(self._say("field.title"), self._prose(summary.title_notes))
            yield from self._block(summary.body, level)
            if summary.duration:
                yield self._labelled(summary.duration.heading, *self._block(summary.duration.body))
        elif outline := findings.outline(source):
            yield self._heading(level, "outline")
            yield _bullets(self._outline(outline))
        if byline:
            yield f"*{self.byline()}*"
        if source.narration.raw_output:
            yield self._heading(level, "raw_output")
            yield fence(shorten(source.narration.raw_output, _RAW_OUTPUT_LIMIT))

    def _outline(self, items: list[findings.OutlineItem]) -> Iterator[str]:
        for item in items:
            if item.skipped:
                yield self._say("outline.skipped", count=item.skipped)
            text = " — ".join(filter(None, [item.prompt, item.result]))
            yield self._labelled(item.name, inline(text))

    def _block(self, block: Block, level: int = 0) -> Blocks:
        """Within a list, `level` is 0 and fields get bold labels instead of headings."""
        match block:
            case Prose():
                yield from map(self._prose, paragraphs(block))
            case Table():
                rows = [[self._prose(value) for value in row] for row in block.rows]
                yield _table([inline(heading) for heading in block.headings], rows)
            case Listing():
                items = ("\n\n".join(self._block(entry)) for entry in block.entries)
                yield _bullets(items, numbered=block.numbered)
            case Group():
                for field in block.fields:
                    if level:
                        yield f"{'#' * min(level, 6)} {inline(field.heading)}"
                        yield from self._block(field.body, level + 1)
                    elif isinstance(field.body, Prose):
                        yield self._labelled(field.heading, self._prose(field.body))
                    else:
                        yield from (f"**{inline(field.heading)}**", *self._block(field.body))

    def _prose(self, prose: Prose) -> str:
        pieces: list[tuple[str, str]] = []
        for sentence in prose.sentences:
            pieces += map(self._span, sentence.spans)
            if sentence.flag:
                reason = join(map(self._span, sentence.flag.reason))
                pieces.append(("markdown", f" **({reason})** "))
        return join(pieces)

    def _span(self, span: Span) -> tuple[str, str]:
        if span.kind != "citation":
            return span.kind, span.text
        return "markdown", f" {self._citation(span.ref)}" if span.ref else f" \\[{span.text}\\]"

    def _citation(self, ref: Ref) -> str:
        """Never `#12`, which GitHub would take for an issue."""
        if not self._linked:
            return f"\\[{ref}\\]"
        return f"[[{ref}]](#{self._event_name(ref).lower().replace(' ', '-')})"

    def _event_name(self, ref: Ref) -> str:
        return self._say("event", ref=str(ref).replace(":", "-"))

    # The facts

    def figures(self) -> str:
        figures = findings.figures(self._source)
        values = [f"{f.value} ({f.detail})" if f.detail else f.value for f in figures]
        return _table([figure.label for figure in figures], [values])

    def changes(self, level: int, most: int | None = None) -> Blocks:
        changed = changed_files(self._source, 0)
        yield self._heading(level, "changes")
        lines = [f"{code(f.path)} {f.note or f'+{f.added} −{f.removed}'}" for f in changed]
        yield self._first(most, lines)
        yield from map(inline, remarks(self._source))
        yield self._first(None, [code(text) for _, text in unlisted(self._source)])

    def diffs(self, level: int, characters: int) -> Blocks:
        if diffed := [file for file in changed_files(self._source, characters) if file.diffs]:
            yield self._heading(level, "diffs")
        for file in diffed:
            yield f"{'#' * (level + 1)} {code(file.path)}"
            yield self._say("changes.left_out", count=file.left_out) if file.left_out else ""
            yield fence("\n\n".join(text for _, text in file.diffs), "diff")

    def effects(self, level: int) -> Blocks:
        if (lines := findings.effects(self._source)).entries:
            yield self._heading(level, "effects")
            yield inline(tally(self._source))
            yield _bullets(map(self._item, lines.entries))
            yield self._say("earlier", count=lines.left_out) if lines.left_out else ""

    def checks(self, level: int) -> Blocks:
        if not self._source.facts.checks:
            return
        episodes, more = findings.episodes(self._source, _MOST_EPISODES)
        yield self._heading(level, "checks")
        for lines in (findings.last_runs(self._source), *episodes):
            yield from self._lines(level + 1, lines)
        if more:
            yield self._say("episode.more", count=more)

    def last_runs(self, level: int) -> Blocks:
        return self._lines(level, findings.last_runs(self._source))

    def loose_ends(self, level: int) -> Blocks:
        yield from self.todos(level)
        yield from self.effects(level)
        for lines in findings.record(self._source):
            yield from self._lines(level, lines)

    def todos(self, level: int, most: int | None = None) -> Blocks:
        if todos := findings.todos(self._source):
            yield self._heading(level, "todos")
            yield self._first(most, [f"[{'x' if t.done else ' '}] {inline(t.text)}" for t in todos])

    def _first(self, most: int | None, items: list[str]) -> str:
        shown = items[:most]
        if more := len(items) - len(shown):
            shown.append(self._say("more", count=more))
        return _bullets(shown)

    def _lines(self, level: int, lines: findings.Lines) -> Blocks:
        if lines.entries:
            yield f"{'#' * level} {' — '.join(filter(None, [lines.heading, lines.verdict]))}"
            yield _bullets(map(self._item, lines.entries))
            yield self._say("earlier", count=lines.left_out) if lines.left_out else ""

    # Steps

    def evidence(
        self, level: int, characters: int, *, in_all: int = 0, heading: bool = True
    ) -> Blocks:
        if in_all and characters:
            share = in_all // max(len(self._source.cited), 1)
            characters = max(_LEAST_EXCERPT, min(characters, share))
        excerpts = findings.evidence(self._source, characters)
        if excerpts and heading:
            yield self._heading(level, "evidence")
        for entry in excerpts:
            if self._linked:
                yield f"{'#' * (level + 1)} {self._event_name(entry.ref)}"
                yield self._line(entry, cite=False)
            else:
                yield f"{self._citation(entry.ref)} {self._line(entry, cite=False)}"
            yield _content(entry)

    def transcript(self, level: int) -> Blocks:
        if not self._timeline:
            return
        yield self._heading(level, "timeline")
        for turn in self._timeline.turns:
            yield f"{'#' * (level + 1)} {turn.name}"
            yield inline(turn.details)
            yield _bullets(map(self._item, turn.entries))

    def _item(self, entry: Entry) -> str:
        nesting = "› " * min(entry.depth, 6)
        return f"{nesting}{self._line(entry)}\n\n{_content(entry)}".strip()

    def _line(self, entry: Entry, *, cite: bool = True) -> str:
        as_subject = code if entry.kind == "call" else inline
        parts = [
            code(entry.label)
            if entry.kind == "call" and not entry.subject
            else inline(entry.label),
            as_subject(entry.subject),
        ]
        line = self._say("labelled", label=parts[0], text=parts[1]) if parts[1] else parts[0]
        if entry.note:
            line += f" — {inline(entry.note)}"
        if cite and entry.ref in self._source.cited:
            line += f" {self._citation(entry.ref)}"
        return line

    def colophon(self) -> str:
        lines = caveats.colophon(self._source, self._timeline)
        return _bullets(self._labelled(label, inline(text)) for label, text in lines)

    def _heading(self, level: int, key: str) -> str:
        return f"{'#' * level} {self._say(key)}"

    def _labelled(self, label: str, markdown: str) -> str:
        return self._say("labelled", label=f"**{inline(label)}**", text=markdown)


def _content(entry: Entry) -> str:
    text = entry.body or entry.gist
    return fence(entry.diff, "diff") if entry.diff else text and fence(text)


def _bullets(items: Iterable[str], *, numbered: bool = False) -> str:
    lines = []
    for number, item in enumerate(items, 1):
        marker = f"{number}. " if numbered else "- "
        # Not textwrap.indent, whose idea of a line and of a blank one is wider than Markdown's.
        lines.append(marker + re.sub(r"\n(?!\n)", "\n" + " " * len(marker), item))
    return "\n".join(lines)


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
