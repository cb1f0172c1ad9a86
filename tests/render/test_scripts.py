"""Text that is not written left to right with spaces between its words."""

import json

import pytest

from narrator import render
from narrator._render.replies import reply_html
from tests.render import samples
from tests.render.reports import report_of


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("**原因：**重试", "<strong>原因：</strong>重试"),
        ("これは**「重要」**です", "これは<strong>「重要」</strong>です"),
        (
            "**Step 1:**安装，**然后。**run",
            "<strong>Step 1:</strong>安装，<strong>然后。</strong>run",
        ),
        ("长 * 宽 * 高", "长 * 宽 * 高"),
        ("`**原因：**重试`", "<code>**原因：**重试</code>"),
    ],
)
def test_emphasis_works_beside_chinese_and_japanese_punctuation(written, shown):
    assert reply_html(written) == f"<p>{shown}</p>\n"


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_an_override_of_direction_is_named_and_not_obeyed(form):
    text = "open \u202egpj.exe \u2067 &#x202e;"
    report = report_of(*samples.everywhere(text), schema={"type": "object"}, level="off")
    written = render(report, form)
    assert not {"\u202e", "\u2067"} & set(written)
    assert (
        text in json.loads(written)["meta"]["title"] if form == "json" else "⟨U+202E⟩gpj" in written
    )
