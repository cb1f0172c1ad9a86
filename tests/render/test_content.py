"""What a report says, whichever format it is in."""

import json
import os
import re
import string
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrator import PHRASES, render
from narrator._redaction import PLACEHOLDER, Kind
from narrator._redaction.cutting import one_line, shorten
from narrator._report import Reading, SummaryStatus
from narrator._report.labels import kind_label
from testbed import example
from testbed.logs import Log
from tests.render import samples
from tests.render.reports import report_of
from tests.support.shared import REPOSITORY

GOLDEN = Path(__file__).parent / "golden"

every_format = pytest.mark.parametrize("kind", ["html", "md", "json"])
readable_formats = pytest.mark.parametrize("kind", ["html", "md"])


@pytest.mark.parametrize(
    ("name", "summary", "options"),
    [
        ("summary.html", example.SUMMARY, {}),
        ("summary.md", example.SUMMARY, {"full": False}),
        ("summary.json", example.SUMMARY, {"full": False}),
        ("summary.zh-CN.md", example.SUMMARY_ZH, {"full": False, "lang": "zh-CN"}),
        ("pr.md", example.PULL_REQUEST, {"full": False, "schema": "pr"}),
        ("handoff.md", example.HANDOFF, {"full": False, "schema": "handoff"}),
    ],
)
def test_the_example_matches_its_golden_report(name, summary, options):
    """Run with UPDATE_GOLDEN=1 to accept a change."""
    text = render(report_of(example.SESSION, summary, **options), name.rpartition(".")[2])
    text = re.sub(r"(?s)(?<=<style>).*(?=</style>)|(?<=sha256-)[^']+", "", text)
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / name).write_text(text, encoding="utf-8")
    assert text == (GOLDEN / name).read_text(encoding="utf-8")


@every_format
def test_a_brief_report_leaves_the_transcript_out_of_the_file(kind):
    log = Log(title="Title")
    log.prompt("uncitedprompt")
    log.message("uncitedcontext", "runtime-context")
    cited = log.shell("ls", "citedoutput", say="uncitedremark", reasoning="uncitedreasoning")
    log.shell("cat uncitedcommand", "uncitedfailure", exit_code=1)
    log.shell("pytest", "FAILED uncitedtest\n1 failed in 0.1s", exit_code=1)
    log.compaction("uncitedcompaction")
    log.reply("uncitedanswer")
    summary = {"summary": f"It listed files [#{cited}]."}

    brief = render(report_of(log.session(), summary, full=False), kind)
    full = render(report_of(log.session(), summary), kind)

    assert "citedoutput" in brief
    assert re.findall(r"uncited[a-z]+", brief) == []
    assert len(set(re.findall(r"uncited[a-z]+", full))) >= 8


@every_format
def test_a_cited_detail_survives_in_the_middle_of_a_long_output(kind):
    log = samples.long_log(400)
    log.prompt("Search.")
    cited = log.shell("cat log", "noise\n" * 9000 + "deadlock in worker_7\n" + "noise\n" * 9000)
    summary = {"summary": f"The log names `worker_7` [#{cited}]."}
    assert "deadlock in worker_7" in render(report_of(log.session(), summary), kind)


@readable_formats
def test_a_long_session_sheds_routine_output_and_says_so(kind):
    short = render(report_of(samples.long_log(3).session()), kind)
    long = render(report_of(samples.long_log(400).session()), kind)

    assert "routine output\n" in short
    assert long.count("routine output\n") < 400 * 300 / 5
    assert "only very long text is cut" not in long
    for turn in range(1, 401):
        for words in (f"Request number {turn}.", f"Answer number {turn}.", f"test_part{turn}"):
            assert words in long


@readable_formats
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"level": "off"}, "Redaction was off"),
        ({"turns": (1, 2, 3, 5)}, "only turns 1–3, 5"),
        ({"errors": ("No credit.",)}, "the model was unavailable"),
        ({"errors": ("No credit.",)}, "No credit."),
        ({"status": SummaryStatus.VALIDATION_FAILED}, "no valid answer"),
        ({"status": SummaryStatus.VALIDATION_FAILED, "raw_output": "Sure thing"}, "Sure thing"),
        ({"reading": ((1, Reading.NONE), (2, Reading.BRIEF))}, "Turn 1 not at all"),
    ],
)
def test_a_report_owns_up_to_how_it_was_made(kind, options, words):
    assert words in render(report_of(example.SESSION, **options), kind)
    assert words not in render(report_of(example.SESSION), kind)


@readable_formats
def test_a_report_owns_up_to_what_the_log_lacks(kind):
    session = replace(samples.delegating_log()[0].session(), torn=True, unknown_events=4)
    text = render(report_of(session, full=False), kind)
    assert "in the middle of a write" in text
    assert "One subagent’s log is missing" in text
    assert "4 of an unknown type" in text
    assert "The list may be incomplete" in text


@readable_formats
def test_each_flagged_claim_gives_its_reason(kind):
    log = Log()
    log.prompt("Test it.")
    run = log.shell("pytest", "2 failed in 0.1s", exit_code=1)
    log.reply("They fail.")
    steps = [f"It took 500 tries [#{run}].", "It ran [#9999].", "It was hard."]
    summary = {"title": "All tests pass", "key_steps": steps}
    text = render(report_of(log.session(), summary), kind)
    for reason in ("Not in the cited events: 500", "No such event", "No citation", "Contradicted"):
        assert reason in text
    assert "do not prove a statement true" in text


@readable_formats
def test_an_interrupted_session_still_mentions_its_failing_check(kind):
    log = Log()
    log.prompt("Test it.")
    log.shell("pytest", "2 failed in 0.1s", exit_code=1)
    text = render(report_of(log.session()), kind)
    assert "never ended" in text
    assert "A check failed, and no later run cleared it" in text


@readable_formats
def test_times_are_in_the_users_zone_which_is_shown(kind):
    assert "2026-10-13 17:14 UTC+08:00" in render(report_of(example.SESSION), kind)


@every_format
@pytest.mark.parametrize("lang", ["en", "zh-CN", "ja"])
def test_any_text_in_any_place_can_be_saved_as_utf8(kind, lang):
    session, summary = samples.everywhere(samples.HOSTILE)
    text = render(report_of(session, summary, schema={"type": "object"}, lang=lang), kind)
    assert b"octocat" in text.encode()


@readable_formats
def test_any_shape_of_summary_is_shown_whole(kind):
    summary = {
        "items": [{"values": ["alpha", ["beta"]], "keys": {"deep": {"deeper": "gamma"}}}],
        "mixed": ["delta", {"flag": True}, 4.25, None, [], {}],
        "wide": [{f"column{n}": f"cell{n}" for n in range(9)}],
        "zero": 0,
    }
    text = render(report_of(example.SESSION, summary, schema={"properties": {"zero": True}}), kind)
    for word in ("alpha", "beta", "gamma", "delta", "Yes", "4.25", "cell8", "deeper"):
        assert word in text


def test_the_headline_is_one_plain_line_from_the_best_source():
    log = Log()
    log.prompt("Fix\nthe cart")
    untitled = log.session()
    assert report_of(untitled, {"title": "Fixed\n`cart` [#2]"}).title == "Fixed cart"
    assert report_of(replace(untitled, title="Cart")).title == "Cart"
    assert report_of(untitled).title == "Fix the cart"
    assert report_of(untitled, {"goal": "None"}, full=False).title == "Session report"


@pytest.mark.parametrize(
    ("ms", "words"),
    [(0, "under 1 s"), (59_600, "1 min"), (252_000, "4 min 12 s"), (93_600_000, "26 h")],
)
def test_a_duration_has_its_two_largest_units(ms, words):
    assert PHRASES("en").duration(ms) == words


@pytest.mark.parametrize("lang", ["zh-CN", "ja"])
def test_every_phrase_is_translated_with_the_same_blanks(lang):
    def blanks(lang):
        path = REPOSITORY / "templates" / "locales" / lang / "report.json"
        return {
            key: {name for _, name, _, _ in string.Formatter().parse(phrase) if name}
            for key, phrase in json.loads(path.read_bytes()).items()
            if not key.endswith(".one")
        }

    assert blanks(lang) == blanks("en")
    assert all(kind_label(kind, PHRASES(lang)) for kind in Kind)


def test_every_built_in_field_has_a_heading():
    for path in (REPOSITORY / "schemas" / "summaries").glob("*.json"):
        for field in json.loads(path.read_bytes())["properties"]:
            assert f"report.field.{field}" in PHRASES("en")


@given(
    st.lists(
        st.sampled_from(["[REDACTED:PRIVATE_KEY:123]", "a", "clue", " " * 9, "\n"]), min_size=30
    ),
    st.integers(1, 200),
)
def test_a_cut_never_splits_a_placeholder(pieces, limit):
    text = "".join(pieces)
    for cut in (one_line(text, limit), shorten(text, limit, ["clue"])):
        assert not re.search(r"[A-Z0-9\[\]]", PLACEHOLDER.sub("", cut).replace("[…]", ""))


def test_json_loads_neither_template_nor_markdown_library():
    check = (
        "import sys, narrator._render.document;"
        "sys.exit(bool({'jinja2', 'markdown_it'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
