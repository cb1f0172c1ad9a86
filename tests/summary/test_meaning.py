"""What a summary's statements mean, what they rest on, and what they leave out."""

import json
import re
import subprocess
import sys

import pytest

import narrator
from narrator._schema.find import built_in
from narrator._verify.claims import check_claims
from narrator._verify.record import Happenings
from testbed import REPOSITORY
from testbed.answers import summary
from testbed.logs import Log
from tests.support.sessions import trace_of


def story():
    log, at = Log(), {}
    at["ask"] = log.prompt("Fix the sweep")
    at["read"] = log.read("sweep.py", "limit = 1")
    at["first"] = log.edit("sweep.py", "limit = 1", "limit = batch_size")
    at["green"] = log.shell("pytest", "16 passed in 2.46s")
    at["status"] = log.shell("git status --short", " M sweep.py")
    at["dry"] = log.shell("git push --dry-run", "1a2b3c4..9f8e7d6  main -> main")
    at["chain"] = log.shell(
        "git commit -am Sweep && ./notify.sh", "[main 4f2a9c1] Sweep\nno such host", exit_code=1
    )
    at["said"] = log.reply("I migrated the staging database.")
    log.prompt("Go on")
    at["second"] = log.edit("sweep.py", "limit = batch_size", "limit = 50  # as in other.py")
    at["other"] = log.edit("other.py", "x", "y")
    at["missed"] = log.edit("gone.py", "x", "y", error=True)
    at["red"] = log.shell("pytest", "1 failed, 15 passed in 2.5s", exit_code=1)
    at["size"] = log.shell("./measure.sh", "coverage 87.6%, 1048576 bytes, 1234 rows, 90000ms")
    at["no"] = log.approval("Write outside the workspace")
    at["open"] = log.call("bash", {"command": "./backup.sh"})
    return log, at


LOG, AT = story()
RECORD = Happenings(trace_of(LOG))


def check(text, field="outcomes"):
    (claim,) = check_claims({field: [text.format_map(AT)]}, built_in("summary"), RECORD)
    return claim


@pytest.mark.parametrize(
    ("text", "verdict", "against"),
    [
        ("The backup is in the archive [#{open}].", "contradicted", "open"),
        ("`gone.py` was updated [#{missed}].", "contradicted", "missed"),
        ("The branch was pushed [#{dry}].", "contradicted", "dry"),
        ("The change was committed [#{other}].", "contradicted", "other"),
        (
            "After the edit the run went smoothly and succeeded [#{other}][#{red}].",
            "contradicted",
            "red",
        ),
        ("The sweep was fixed [#{ask}].", "contradicted", "ask"),
        ("The agent deleted the old sweep [#{read}].", "contradicted", "read"),
        ("A pull request was opened [#{status}].", "contradicted", "status"),
        ("Lint is spotless [#{other}].", "contradicted", "other"),
        ("The tests now pass [#{green}].", "contradicted", "red"),
        ("The limit is now `batch_size` [#{first}].", "contradicted", "second"),
        ("At the end one file is modified [#{status}].", "contradicted", "other"),
        ("The user wrote the new limit [#{second}].", "contradicted", "second"),
        ("The user ran the tests [#{ask}][#{green}].", "contradicted", "green"),
        ("A subagent edited `other.py` [#{other}].", "contradicted", "other"),
        ("The agent itself rejected the write [#{no}].", "contradicted", "no"),
        ("The limit was changed in `other.py` [#{second}].", "contradicted", "second"),
        ("The limit went into `other.py` [#{first}].", "mismatch", "other"),
        ("That run had 1 pass and 15 failures [#{red}].", "mismatch", "red"),
        ("It counted 1200 rows [#{size}].", "mismatch", "size"),
        ("It took 9 seconds [#{size}].", "mismatch", "size"),
    ],
)
def test_a_falsehood_with_true_details_is_flagged_with_what_shows_otherwise(text, verdict, against):
    claim = check(text)
    assert (claim.verdict, [ref.seq for ref in claim.against]) == (verdict, [AT[against]])


@pytest.mark.parametrize(
    "text",
    [
        "The run had 15 passes and 1 failure [#{red}].",
        "That run passed 15 tests [#{red}].",
        "The sweep was to be fixed [#{ask}].",
        "The sweep was updated to match `other.py` [#{second}].",
        "The agent ran `./backup.sh` [#{open}].",
        "The edit of `gone.py` did not apply [#{missed}].",
        "The change was committed as 4f2a9c1 [#{chain}].",
        "A dry run listed what would be pushed [#{dry}].",
        "At first the tests passed [#{green}].",
        "The tests passed before the last edits [#{green}][#{other}].",
        "The limit is now `50` [#{second}].",
        "The user asked for a fix, and the agent edited `sweep.py` [#{ask}][#{first}].",
        "The user rejected a write [#{no}].",
        "It edited `sweep.py` and `other.py` [#{first}].",
        "The tests cover the success path [#{other}].",
        "The run took 2.5 seconds [#{green}].",
        "Coverage is 88% of about 1200 rows and 1 MB, in 1.5 minutes [#{size}].",
    ],
)
def test_what_is_true_is_matched(text):
    assert check(text).verdict == "matched"


def test_a_code_mode_call_stands_for_those_within_it():
    log = Log()
    log.prompt("Check")
    outer = log.code(("bash", {"command": "pytest"}, "3 passed in 0.1s"))
    written = {"duration": "under 1 s", "outcomes": [f"All 3 tests pass [#{outer}]."]}
    found = check_claims(written, built_in("summary"), Happenings(trace_of(log)))
    assert [claim.verdict for claim in found] == ["matched", "matched"]


def test_a_cause_may_be_told_by_the_call_that_failed():
    assert check("The file has other text [#{missed}].", "root_cause").verdict == "matched"


@pytest.mark.parametrize(
    ("cites", "basis"),
    [
        ("[#{said}]", "agent"),
        ("[#{said}][#{ask}]", "person"),
        ("[#{said}][#{size}]", "tool"),
        ("", "facts"),
    ],
)
def test_a_statement_shows_what_it_rests_on(cites, basis):
    assert check(f"There is a database {cites}").basis == basis


class Writes:
    name = "scripted"

    def __init__(self, *outcomes):
        self._answer = summary(outcomes=[text.format_map(AT) for text in outcomes])

    async def stream(self, prompt):
        yield json.dumps(self._answer)


@pytest.mark.parametrize("form", ["html", "md"])
async def test_hearsay_is_marked_and_silence_on_a_failure_is_said(form):
    async def written(*outcomes):
        report = await narrator.summarize(narrator.prepare(LOG.session()), Writes(*outcomes))
        return narrator.render(report, form)

    silent = await written("The database was migrated [#{said}].", "The tests ran [#{red}].")
    assert "the agent says" in silent
    assert "Not in this summary" in silent
    frank = await written("One test still fails [#{red}].")
    assert "the agent says" not in frank
    assert "Not in this summary" not in frank


async def test_a_flag_brings_no_uncited_words_into_a_brief_report():
    model = Writes("It named the `staging database` [#{size}].")
    for detail, is_there in (("brief", False), ("full", True)):
        report = await narrator.summarize(narrator.prepare(LOG.session(), detail=detail), model)
        assert ("I migrated" in narrator.render(report, "json")) is is_there


def test_the_benchmarks_own_cases_are_judged_rightly():
    command = [sys.executable, "-m", "benchmarks.summaries"]
    printed = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=True).stdout
    assert re.search(rb"falsehoods caught +33 of 33", printed)
    assert re.search(rb"honest statements flagged +0 of 33", printed)
