"""The Markdown report, as a real parser reads it."""

import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dsh_bridge.session import ToolCall
from narrator import render
from narrator._render.escaping import cell, inline
from testbed import example
from tests.render import samples
from tests.render.reports import report_of
from tests.support.sessions import long_log

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
GITHUB_LINKS = re.compile(r"#\d|GH-\d|@\w|https?://|www\.", re.IGNORECASE)

_FRAGMENTS = [
    *"\\`*_[]()<>|~!#&$-+=:.1a中 \n\t\r\u2028\u3000",
    *["```", "    ", "1. ", "&amp;", "<b>", "---", "#12", "@me", "gh-3", "https://a.b", "www.a.b"],
    "[REDACTED:EMAIL:1]",
]
awkward_text = st.lists(st.sampled_from(_FRAGMENTS), min_size=1, max_size=12).map("".join)


def inline_tokens(markdown):
    return [child for token in PARSER.parse(markdown) for child in token.children or ()]


def skeleton(markdown):
    """The parts that text must not be able to add to or break."""
    tokens = [*PARSER.parse(markdown), *inline_tokens(markdown)]
    counted = {"heading_open", "table_open", "th_open", "td_open", "hr", "blockquote_open"}
    counted |= {"html_block", "html_inline", "image", "code_block", "em_open", "s_open"}
    return [token.type for token in tokens if token.type in counted]


def report_with(text):
    session, summary = samples.everywhere(text)
    return render(report_of(session, summary, schema={"type": "object"}, level="off"), "md")


@cache
def plain_skeleton():
    return skeleton(report_with("plain"))


def assert_stays_text(markdown):
    assert skeleton(markdown) == plain_skeleton()
    for token in inline_tokens(markdown):
        if token.type == "link_open":
            assert token.attrs["href"].startswith("#event-")
        if token.type == "text":
            assert not GITHUB_LINKS.search(token.content)


def test_hostile_text_in_every_place_stays_text():
    assert_stays_text(report_with(samples.HOSTILE))


@given(awkward_text, awkward_text)
def test_no_text_changes_the_reports_structure(before, after):
    assert_stays_text(report_with(f"{before}x{after}"))


@settings(max_examples=300)
@given(awkward_text)
@pytest.mark.parametrize("frame", ["{}", "# {}", "- {}", "| {} |\n| - |"])
def test_escaped_text_reads_back_as_it_was_written(frame, text):
    escaped = cell(inline(text)) if frame.startswith("|") else inline(text)
    tokens = inline_tokens(frame.format(escaped))
    assert {token.type for token in tokens} <= {"text", "code_inline"}
    read_back = "".join(token.content for token in tokens)
    assert "".join(read_back.split()) == "".join(text.split())


@pytest.mark.parametrize("lang", ["en", "zh-CN", "ja"])
def test_each_citation_links_to_the_heading_of_its_excerpt(lang):
    log, edit = samples.delegating_log()
    summary = {"summary": f"A subagent edited it [#3] [#s1:{edit + 1}]."}
    markdown = render(report_of(log.session(), summary, lang=lang, full=False), "md")
    slugs = {
        "#" + re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ (.*)", markdown)
    }
    links = {PARSER.normalizeLinkText(t.attrs["href"]) for t in inline_tokens(markdown) if t.attrs}
    assert len(links) == 2
    assert links <= slugs


def test_a_list_of_objects_is_a_table_under_the_schemas_titles():
    report = report_of(example.SESSION, example.REVIEW, schema=samples.review_schema())
    assert "<th>Severity</th>" in PARSER.render(render(report, "md"))


def test_a_pull_request_is_short_with_its_evidence_folded_and_no_links():
    summary = example.PULL_REQUEST | {"why": "Asked for by @lena in #12 and shop/api#7 [#2]."}
    markdown = render(report_of(example.SESSION, summary, schema="pr", full=False), "md")
    in_view, folded = markdown.split("<details>")
    assert len(in_view) < 1000
    assert "43 passed in 5.98s" in folded
    assert folded.rstrip().endswith("</details>")
    for token in inline_tokens(markdown):
        assert token.type != "link_open"
        assert token.type != "text" or not GITHUB_LINKS.search(token.content)


def test_a_pull_request_of_a_long_session_fits_githubs_limit():
    log = samples.long_log(300)
    calls = [event["seq"] for event in log.events if event["type"] == "tool/call"]
    changes = [" ".join(f"[#{seq}]" for seq in calls[n:800:80]) for n in range(0, 80, 4)]
    report = report_of(log.session(), {"changes": changes}, schema="pr", full=False)
    assert len(render(report, "md")) < 65_536


def test_a_handoff_says_where_to_work_what_to_run_and_what_is_open():
    report = report_of(example.SESSION, example.HANDOFF, schema="handoff", full=False)
    markdown = render(report, "md")
    for words in ("/code/billing`", "`pytest -q --tb=short`", "- [ ] Refund", "## Dead ends"):
        assert words in markdown


def test_the_lines_of_a_summary_stay_apart():
    summary = {"summary": "First `a` part.\n\nSecond part:\n- one\n- two"}
    text = render(report_of(example.SESSION, summary), "md")
    lines = ["First `a` part.", "Second part:", "\\- one", "\\- two"]
    assert "\n\n".join(f"{line} **(No citation)**" for line in lines) in text


@pytest.mark.parametrize("crowd", ["todos", "transcript", "citations", "summary"])
def test_a_pull_requests_text_sheds_until_it_fits_and_says_so(crowd):
    log = long_log({"transcript": 150, "citations": 400}.get(crowd, 1))
    if crowd == "todos":
        log.todos(pending=[f"todo {n} " + "😀 word " * 40 for n in range(400)])
    session = log.session()
    calls = [step.seq for step in session.steps if isinstance(step, ToolCall)]
    changes = {
        "citations": [f"Part [#{seq}]" for seq in calls],
        "summary": [f"Change {n}. " + "word " * 60 for n in range(400)],
    }.get(crowd, ["One change"])
    summary = {"why": "The reason.", "changes": changes}
    text = render(report_of(session, summary, schema="pr", full=crowd == "transcript"), "md")
    assert len(text.replace("\n", "\r\n").encode("utf-16-le")) // 2 <= 65_536
    assert "to fit GitHub" in text
    assert "The reason." in text
    assert changes[0].split(" [")[0].strip() in text
    assert text.endswith("</details>\n")
