"""The HTML report: one file, with no script, that loads nothing."""

from functools import cache
from itertools import groupby

from jinja2 import Environment
from markupsafe import Markup, escape

from narrator._redaction.cutting import GAP, shorten
from narrator._refs import Ref
from narrator._render import caveats, findings, screen, templates
from narrator._render.chart import draw_chart
from narrator._render.diffs import change_totals, changed_files, remarks, unlisted
from narrator._render.effects import tally
from narrator._render.entries import Entry
from narrator._render.index import ReportIndex
from narrator._render.replies import marked_reply, reply_html, shown_of
from narrator._render.summary import lay_out_summary
from narrator._render.timeline import Timeline, build_timeline

_EXCERPT_LIMIT = 2_000
_RAW_OUTPUT_LIMIT = 20_000
_DIFF_BUDGET = 250_000
_FILES_ON_FIRST_SCREEN = 6
_MOST_EPISODES = 50
_UNFOLDED_EPISODES = 5
_UNFOLDED_DIFF_LINES = 80
_DIFF_TAGS = {"+": "ins", "-": "del"}


def render_page(source: ReportIndex) -> str:
    summary = lay_out_summary(source)
    timeline = build_timeline(source) if source.report.full else None
    evidence = findings.evidence(source, _EXCERPT_LIMIT)
    changed = changed_files(source, _DIFF_BUDGET)
    episodes, more_episodes = findings.episodes(source, _MOST_EPISODES)
    last_runs, record = findings.last_runs(source), findings.record(source)
    effects = findings.effects(source)
    largest = sorted(changed, key=lambda file: -file.added - file.removed)[:_FILES_ON_FIRST_SCREEN]
    listed = [
        entry for lines in (last_runs, *episodes, effects, *record) for entry in lines.entries
    ]
    diffed = [ref for file in changed for ref, _ in file.diffs]
    diff_lines = sum(text.count("\n") + 1 for file in changed for _, text in file.diffs)
    style, style_hash = _style()
    page = _environment().get_template("page.html.j2")
    return page.render(
        say=source.say,
        lang=source.report.lang,
        style=style,
        style_hash=style_hash,
        headline=source.report.title,
        dateline=caveats.dateline(source),
        notices=caveats.notices(source),
        closing=screen.closing(source),
        alerts=screen.alerts(source),
        answer=screen.last_answer(source),
        change_totals=change_totals(source),
        largest=[file for file in changed if file in largest],
        incomplete=bool(source.facts.files_unlisted),
        tally=tally(source),
        effects=effects,
        summary=summary,
        outline=[] if summary else findings.outline(source),
        byline=caveats.byline(source),
        raw_output=shorten(source.narration.raw_output, _RAW_OUTPUT_LIMIT),
        figures=findings.figures(source),
        chart=draw_chart(source),
        changed=changed,
        change_remarks=remarks(source),
        unlisted=unlisted(source),
        unfold_diffs=diff_lines <= _UNFOLDED_DIFF_LINES,
        last_runs=last_runs,
        episodes=episodes[:_UNFOLDED_EPISODES],
        folded_episodes=episodes[_UNFOLDED_EPISODES:],
        more_episodes=more_episodes,
        todos=findings.todos(source),
        record=record,
        evidence=evidence,
        timeline=timeline,
        colophon=caveats.colophon(source, timeline),
        links=_Links(source, timeline, listed, diffed),
    )


class _Links:
    """Where a step can be seen in this file, so that no link leads nowhere."""

    def __init__(
        self, source: ReportIndex, timeline: Timeline | None, listed: list[Entry], diffed: list[Ref]
    ) -> None:
        self._source = source
        turns = timeline.turns if timeline else []
        self._turns = {turn.number for turn in turns}
        self._in_timeline = {
            entry.ref for turn in turns for entry in turn.entries if entry.kind != "reasoning"
        }
        self._in_facts = {*diffed, *(entry.ref for entry in listed)}
        self._named: set[Ref] = set()

    def to(self, ref: Ref) -> str:
        """The fullest view of a step."""
        if ref in self._source.cited:
            return f"#e{ref}"
        if ref in self._in_facts and ref not in self._in_timeline:
            return f"#f{ref}"
        return self.in_timeline(ref)

    def in_timeline(self, ref: Ref) -> str:
        return f"#t{ref}" if ref in self._in_timeline else self.turn(self._source.turn_of(ref))

    def turn(self, number: int) -> str:
        return f"#turn-{number}" if number in self._turns else ""

    def from_facts(self, ref: Ref) -> str:
        return f"#e{ref}" if ref in self._source.cited else self.in_timeline(ref)

    def name(self, ref: Ref) -> Markup:
        """An id for a step's first appearance among the facts."""
        if ref in self._named:
            return Markup()
        self._named.add(ref)
        return Markup(f' id="f{ref}"')


def _diff_html(diff: str) -> Markup:
    def tag(line: str) -> str:
        return "i" if line in ("", GAP) else _DIFF_TAGS.get(line[0], "span")

    runs = ((name, escape("\n".join(lines))) for name, lines in groupby(diff.split("\n"), tag))
    return Markup("".join(f"<{name}>{text}</{name}>" for name, text in runs))


@cache
def _style() -> tuple[Markup, str]:
    return templates.style_sheet(templates.read_template("page.css"))


@cache
def _environment() -> Environment:
    environment = templates.template_environment(autoescape=True)
    environment.filters |= {"diff": _diff_html, "reply": reply_html}
    environment.globals |= {"marked_reply": marked_reply, "shown_of": shown_of}
    return environment
