"""Arguments, prices, the other checks and the wording."""

import json
import os
import string
import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from importlib.resources import files

import pytest

from companions.compass._checklist import checklist
from companions.compass._documents import DocumentState, document_state
from companions.compass._git import GitState
from companions.compass._model import SessionLoad, Skipped, WorkState
from companions.compass._plugin import plugin
from companions.compass._prices import estimate_cost
from companions.compass._report import Assessment
from companions.compass._request import from_command, from_settings
from companions.compass._servers import DevServer, find_servers
from companions.compass._settings import PHRASES, SETTINGS
from companions.compass._survey import Survey
from dsh_bridge import CommandError
from dsh_bridge.kit import LANGUAGES, Refusal, with_defaults
from dsh_bridge.testing import FakeHost
from narrator._facts.model import Status
from narrator._redaction import Redactor
from testbed.dsh import MODEL_KEY

DEFAULTS = with_defaults(SETTINGS, {"lang": "en"})


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("", {}),
        (" minimal processes", {"minimal": True, "processes": True}),
        ("--no-git No-Handoff", {"git": False, "handoff": False}),
        ("no－git　remaining＝２０", {"git": False, "remaining": 20}),
        ("remaining=0 lang=zh", {"remaining": 0}),
        (r'doc="my notes.md" doc=C:\a=b.md', {"documents": ("my notes.md", r"C:\a=b.md")}),
        ("doc＝“交接 文档.md”", {"documents": ("交接 文档.md",)}),
    ],
)
def test_arguments(line, changes):
    assert from_command(line, DEFAULTS) == replace(from_settings(DEFAULTS), **changes)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("nogit", "Did you mean --no-git?"),
        ("minimal=1", "--minimal takes no value"),
        ("doc", "--doc needs a value"),
        ("doc=", "doc needs a file"),
        ('doc="a b', "not closed"),
        ("remaining=-1", "from 0 to 100000"),
        ("remaining=100001", "from 0 to 100000"),
        ("lang=fr", "zh-CN, en, ja"),
        (MODEL_KEY, r"no flag \[REDACTED"),
    ],
)
async def test_bad_arguments_are_named(line, complaint):
    with pytest.raises(CommandError, match=complaint):
        await FakeHost(plugin, settings={"lang": "en"}).run(f"/compass {line}")


LOAD = SessionLoad(
    tokens=200_000,
    window=1_000_000,
    compacts_at=678_464,
    cache_hit_rate=0.9,
    turns=12,
    messages=60,
    growth=10_000,
    requests_per_turn=4,
    output_per_turn=2000,
)
PRICES = DEFAULTS["prices"] | {"currency": "¥", "input": 2, "cachedInput": 0.2, "output": 8}


def cost_at(time, **prices):
    return estimate_cost(LOAD, PRICES | prices, 0.5, datetime.fromisoformat(f"2026-01-05T{time}Z"))


def test_no_price_is_built_in():
    assert cost_at("12:00", **DEFAULTS["prices"]) is None


@pytest.mark.parametrize(
    ("span", "offset", "time", "off_peak"),
    [
        ("00:30-08:30", "+08:00", "16:29", False),
        ("00:30-08:30", "+08:00", "16:30", True),
        ("00:30-08:30", "+08:00", "00:29", True),
        ("00:30-08:30", "+08:00", "00:30", False),
        ("22:00 - 6:00", "-03:30", "01:29", False),
        ("22:00 - 6:00", "-03:30", "01:30", True),
        ("22:00 - 6:00", "-03:30", "09:29", True),
        ("22:00 - 6:00", "-03:30", "09:30", False),
        ("18:00-24:00", "+00:00", "23:59", True),
    ],
)
def test_off_peak_hours(span, offset, time, off_peak):
    cost = cost_at(time, offPeakHours=[span], utcOffset=offset, offPeakRate=0.5)
    rate = 0.5 if off_peak else 1
    assert cost.off_peak is off_peak
    assert (cost.request, cost.turn) == pytest.approx((0.076 * rate, 0.32 * rate))


@pytest.mark.parametrize(
    ("span", "offset", "key"), [("night", "", "error.hours"), ("1:00-2:00", "CST", "error.offset")]
)
def test_bad_hours_are_refused(span, offset, key):
    with pytest.raises(Refusal, match=key):
        cost_at("12:00", offPeakHours=[span], utcOffset=offset)


def test_documents(tmp_path):
    workspace = tmp_path / "workspace"
    (workspace / "notes").mkdir(parents=True)
    for name, time in {"new": 100, "old": 99, "notes/a": 1, "notes/b": 200, "../up": 100}.items():
        (workspace / name).write_text("State of the work")
        os.utime(workspace / name, (time, time))
    (workspace / "blank").touch()
    (workspace / "link").symlink_to("../up")
    expected = {"new": "current", "old": "stale", "notes": "current", "blank": "empty"}
    expected |= {"none": "missing", "new/x": "missing", "a\0": "unreadable"}
    expected |= dict.fromkeys(["../up", "../none", "link", str(tmp_path / "up")], "outside")
    assert {n: document_state(n, workspace, 100, confined=True) for n in expected} == expected
    assert document_state("../up", workspace, 100, confined=False) == "current"


def test_a_folder_stands_for_the_files_of_its_subfolders_too(tmp_path):
    (tmp_path / "notes/2026").mkdir(parents=True)
    (tmp_path / "notes/2026/plan.md").write_text("Next.")
    assert document_state("notes", tmp_path, 0, confined=True) == "current"


def test_cached_tokens_are_not_free_because_their_price_is_unset():
    assert cost_at("12:00", cachedInput=0) == cost_at("12:00", cachedInput=1)


def test_a_server_is_found_only_in_its_own_workspace(tmp_path):
    inside = tmp_path / "shop/web"
    inside.mkdir(parents=True)
    code = "import socket; s = socket.create_server(('127.0.0.1', 0))\n"
    code += "input(f'{s.getsockname()[1]}\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=inside, **pipes) as process:
        port = int(process.stdout.readline())
        found, beside = find_servers(tmp_path / "shop"), find_servers(tmp_path / "sho")
        process.communicate(b"\n")
    assert [(server.pid, server.ports) for server in found] == [(process.pid, (port,))]
    assert beside == find_servers(tmp_path / "shop") == ()


def report(load, lang="en", line="", prices=DEFAULTS["prices"]):
    request, settings = from_command(line, DEFAULTS), DEFAULTS | {"prices": prices}
    return Assessment(load, WorkState(committed=False), request, settings, PHRASES(lang))


def test_the_evidence():
    assert list(report(LOAD, line="remaining=5", prices=PRICES).lines()) == [
        "This session is still light.",
        "Context: 200k tokens, 29% of the 678k at which dsh compacts (window 1M)",
        "Until compaction: about 47 turns, at the recent 10k tokens a turn",
        "Each request: billed like 38k uncached tokens, at 90% cache hits",
        "Cost: about ¥0.076 a request, ¥0.32 a turn, ¥1.60 for 5 more turns at this size",
        "History: 12 turns, 60 messages, never compacted",
    ]


FOUND = Survey(
    git=GitState(changes=1, branch="main", last_commit="abc1234 Start", unpushed=2, behind=3),
    documents={"notes.md": DocumentState.STALE},
    status=Status.FAILED,
    todos=tuple(f"Step\n{number}" for number in range(7)),
    servers=(DevServer((3000, 3001), "node", 41),),
    saved=Skipped("no-log"),
)


def test_the_checklist():
    assert list(checklist(Redactor().protect(FOUND), PHRASES("en"))) == [
        "Before you switch:",
        "[ ] Git: 1 uncommitted change; last commit abc1234 Start",
        "[ ] Git: 2 commits on main are not pushed; 3 behind its upstream",
        "[ ] Hand-off document: notes.md has not changed since this session began",
        "[ ] Closing status: Last checks failed",
        "[ ] Todos: 7 open: Step 0; Step 1; Step 2; Step 3; Step 4; and 2 more",
        "[ ] Dev servers: still running: node on port 3000/3001 (pid 41)",
        "[-] This session: skipped (no log of it was found in dsh's home)",
    ]


def test_a_long_quote_is_cut_but_not_inside_a_placeholder():
    found = Survey(todos=("x" * 200, "y" * 75 + " ada@acme.io and more"))
    text = "\n".join(checklist(Redactor().protect(found), PHRASES("en")))
    assert f"{'x' * 80}…; {'y' * 75}…\n" in text


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_kind_of_session_gets_words_of_its_own(lang):
    changes = [
        *({"tokens": tokens} for tokens in (1000, 250_000, 400_000, 700_000)),
        *({"growth": growth} for growth in (0, 1)),
        {"tokens": 400_000, "cache_hit_rate": 0},
        {"tokens": 400_000, "compacts_at": None},
        {"compacts_at": None, "window": None},
        {"summarised": 0.6, "compactions": 2},
        {"messages": 900},
    ]
    reports = [report(replace(LOAD, **change), lang) for change in changes]
    texts = {(r.headline, r.badge, *r.lines()) for r in reports}
    assert len(texts) == len(changes)


def test_the_languages_have_the_same_phrases_with_the_same_blanks():
    def blanks(lang):
        file = files("companions.compass") / "locales" / lang / "compass.json"
        return {
            key: {name for _, name, _, _ in string.Formatter().parse(text) if name}
            for key, text in json.loads(file.read_bytes()).items()
            if not key.endswith(".one")
        }

    assert blanks("en") == blanks("zh-CN") == blanks("ja")
