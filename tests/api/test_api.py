"""`import narrator`, as a program uses it."""

import json
import re
import subprocess
import sys

import pytest

import narrator
from testbed.answers import summary, summary_reply
from tests.support.sessions import EXAMPLE, short_log
from tests.support.shared import REPOSITORY

PAGE = (REPOSITORY / "docs" / "python.md").read_text(encoding="utf-8")
PASSWORD = "Xk9" + "mQ2vLp7"


class Scripted:
    name = "scripted"

    def __init__(self, answer):
        self.answer, self.prompts = answer, []

    async def stream(self, prompt):
        self.prompts.append(prompt)
        if isinstance(self.answer, Exception):
            raise self.answer
        yield json.dumps(self.answer)


def test_the_examples_run_and_leave_nothing_behind(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    home = {"DSH_HOME": str(tmp_path)}
    printed = [
        subprocess.run(
            [sys.executable, "-c", code], cwd=REPOSITORY, env=home, capture_output=True, check=True
        )
        for code in examples
    ]
    assert printed[0].stdout.startswith(b"passed Stop double charges")
    assert b"matched" in printed[1].stdout
    assert not [done.stderr for done in printed if done.stderr]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", narrator.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(narrator, name)
    assert re.search(rf"[`( ]{name}\b[`(.]", PAGE)


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_it_gives_the_report_that_the_command_writes(cli, form):
    def undated(text):
        return re.sub(r'"generatedAt": \d+|\d\d:\d\d UTC\S* · dsh', "", text)

    ours = narrator.render(narrator.prepare(narrator.load(EXAMPLE), hide=["billing"]), form)
    theirs = cli.report(EXAMPLE, "--no-llm", "--hide", "billing", "--format", form).text
    assert undated(ours) == undated(theirs)


async def test_a_model_gets_only_redacted_text_and_the_first_report_is_unchanged():
    session = short_log(f"Orion has DB_PASSWORD={PASSWORD}").session()
    facts = narrator.prepare(session, hide="Orion")
    model = Scripted({"title": "Greeted [#2]", "why": "Asked to [#99].", "changes": ["None"]})
    report = await narrator.summarize(facts, model, schema={"properties": {"why": {}, "title": {}}})
    assert not re.search(f"Orion|{PASSWORD}", model.prompts[0].user + repr(report))
    assert (report.title, facts.summary) == ("Greeted", None)
    assert [claim.verdict for claim in report.claims] == ["matched", "bad-citation"]


async def test_a_value_that_only_the_answer_names_is_hidden_in_the_session_too():
    report = narrator.prepare(short_log(f"Try {PASSWORD}").session())
    report = await narrator.summarize(report, Scripted(summary(summary=f"DB_PASSWORD={PASSWORD}")))
    assert PASSWORD not in narrator.render(report, "json")
    assert [(found.kind, found.count) for found in report.hidden] == [("PASSWORD", 1)]


async def test_whatever_a_model_raises_the_facts_remain():
    report = narrator.prepare(narrator.load(EXAMPLE))
    failed = await narrator.summarize(report, Scripted(KeyError(PASSWORD)))
    assert (failed.facts, failed.summary) == (report.facts, None)
    assert "KeyError" in failed.errors[0]
    assert PASSWORD not in failed.errors[0]


async def test_the_chat_model_gets_exactly_what_the_plan_shows(llm):
    llm.plugin.append(summary_reply())
    plan = narrator.plan(narrator.prepare(narrator.load(EXAMPLE)), narrator.ChatModel(llm.url, "m"))
    assert (plan.requests, llm.requests) == (1, [])
    assert (await narrator.send(plan)).summary
    assert llm.requests[0].body["messages"][1]["content"] in plan.text()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"lang": "fr"}, narrator.UsageError, "lang must be one of"),
        ({"redact": "strikt"}, narrator.UsageError, "Did you mean strict"),
        ({"schema": "sumary"}, narrator.UsageError, "Did you mean summary"),
        ({"turns": [(7, 9)]}, narrator.SessionError, "turns 1 to 1"),
    ],
    ids=["lang", "redact", "schema", "turns"],
)
def test_a_bad_argument_is_named(options, error, words):
    with pytest.raises(error, match=words):
        narrator.prepare(short_log().session(), **options)


async def test_all_errors_have_one_base_and_any_language(tmp_path):
    with pytest.raises(narrator.NarratorError, match="No session was found") as missing:
        narrator.load(tmp_path / "absent.jsonl")
    assert "absent.jsonl" in missing.value.text(narrator.PHRASES("ja"))
    report = narrator.prepare(short_log().session())
    with pytest.raises(narrator.NarratorError, match="root must be"):
        await narrator.summarize(report, Scripted({}), schema={"type": "string"})
    with pytest.raises(narrator.NarratorError, match="html, md, json"):
        narrator.render(report, "pdf")


@pytest.mark.parametrize(
    ("system", "flags", "lang"),
    [
        ("C.UTF-8", [], "zh-CN"),
        ("en_GB.UTF-8", [], "en"),
        ("de_DE.UTF-8", [], "en"),
        ("ja_JP.UTF-8", ["--lang", "auto"], "ja"),
        ("en_US.UTF-8", ["--lang", "cn"], "zh-CN"),
        ("C", ["--lang=jp"], "ja"),
        ("C", ["--lang", "en-US"], "en"),
    ],
)
def test_a_terminals_language_is_the_flags_or_else_the_systems(
    cli, monkeypatch, system, flags, lang
):
    monkeypatch.setenv("LC_ALL", system)
    assert (
        cli("report", EXAMPLE, "--no-llm", "--format", "json", *flags).json["meta"]["lang"] == lang
    )
