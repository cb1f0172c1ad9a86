"""`narrator.digest` and `dsh-narrator digest`. Each run starts a process, so they are few."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime, timedelta
from importlib.resources import files

import anyio
import jsonschema
import psutil
import pytest
from markdown_it import MarkdownIt

import narrator
from dsh_bridge.kit import Refusal
from narrator._app.digest import period
from narrator._digest import pool
from testbed.logs import Log
from testbed.model_server import Reply
from testbed.processes import assert_all_end, wait_until
from tests.cli.test_terminal import PROGRAM

SCHEMA = json.loads((files("narrator.schemas") / "digest.json").read_bytes())
PASSWORD = "Zq8" + "vTr41xWm" + "9KpLd0"
DAY = 86_400
MARKUP = "<script>x</script> [a](https://example.org) | b"


def failing(name="session-red", **header):
    log = Log(name, title="Fix the cart", **header)
    log.prompt("Fix the cart. Ask ann@corp-mail.io.")
    log.edit("cart.py", "a", "b")
    log.shell("pytest --user ann@corp-mail.io 2>&1 | tail -5", "1 failed, 2 passed in 0.1s", 1)
    log.reply("All tests pass.", usage=(100, 10, 5))
    return log


def passing(log):
    log.prompt("Add tax.")
    log.edit("cart.py", "b", "c")
    log.shell("pytest --user ann@corp-mail.io", "1 failed, 2 passed in 0.1s", 1)
    log.edit("tax.py", "b", "c")
    log.shell("pytest --user ann@corp-mail.io", "3 passed in 0.1s")
    log.shell("git commit -am 'Add tax'", "[main 1a2b3c4] Add tax\n 2 files changed")
    log.reply("Done.", usage=(200, 20, 0))
    return log


def chat(name, prompt, **header):
    log = Log(name, **header)
    log.prompt(prompt)
    log.reply("Yes.", usage=(7, 3, 0))
    return log


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """The digest of a home, and the logs in it."""
    home = tmp_path_factory.mktemp("home")
    green = Log("session-green", title="Add tax")
    green.prompt("Ask bob@corp-mail.io first.")
    child = green.subagent("Look around")
    child.prompt("Look around.")
    child.reply("Seen.", usage=(40, 2, 0))
    green.event("compaction/summary", {"summary": "", "usage": {"inputTokens": 900}})
    green.reply("Asked.", usage=(1, 1, 0))
    green.wait(DAY)
    green.model = "deepseek-pro"
    passing(green)
    branch = passing(Log("session-branch"))
    branch.branch()
    branch.prompt("Thanks.")
    branch.reply("Welcome.", usage=(5, 5, 0))
    logs = [
        failing(),
        green,
        branch,
        chat("session-bare", f"Try {PASSWORD} {MARKUP}", cwd="/srv/blog"),
        chat("session-cut", f"{'said ' * 22}{PASSWORD} and more"),
        chat("session-names", f"{'Hello. ' * 40}\nDB_PASSWORD={PASSWORD}"),
    ]
    for log in (*logs, Log("session-blank")):
        log.store(home)
    chat("session-broken", "Hi").store(home).write_bytes(b"no log")
    return anyio.run(lambda: narrator.digest(home=home)), logs


@pytest.fixture(scope="module")
def document(week):
    return json.loads(narrator.render_digest(week[0], "json"))


def by_name(document):
    return {each["sessionId"].removeprefix("session-"): each for each in document["sessions"]}


def test_the_json_fits_its_schema_and_names_what_could_not_be_read(document):
    jsonschema.validate(document, SCHEMA)
    assert set(by_name(document)) == {"red", "green", "branch", "bare", "cut", "names"}
    (broken,) = document["unreadable"]
    assert broken["sessionId"] == "session-broken"
    assert "session-broken" in broken["cause"]
    assert "/" not in broken["cause"].partition("session-broken")[0]


def test_the_totals_are_the_sums_of_the_single_reports(week, document):
    reports, totals = [narrator.prepare(log.session()) for log in week[1]], document["totals"]
    tokens = sum(report.facts.counts.tokens.input for report in reports)
    assert totals["tokens"]["input"] == tokens
    assert totals["activeMs"] == sum(report.facts.active_ms for report in reports)
    assert totals["toolCalls"] == sum(report.facts.counts.tool_calls for report in reports)
    for groups in ("byDay", "byProject", "byAgent", "byModel"):
        assert sum(group["tokens"]["input"] for group in totals[groups]) == tokens
    assert [len(totals[by]) for by in ("byDay", "byProject", "byModel")] == [2, 2, 2]
    assert (totals["subagentTokens"]["input"], totals["compactionTokens"]["input"]) == (40, 900)


def test_what_a_branch_inherited_counts_once(document):
    sessions, totals = by_name(document), document["totals"]
    both = sorted(sessions[name]["number"] for name in ("red", "green"))
    assert (totals["commits"], sessions["branch"]["tokens"]["input"]) == (1, 5)
    assert totals["filesChangedMost"][0] == {
        "path": "cart.py",
        "project": "/srv/shop",
        "sessions": both,
    }
    assert [(f["times"], f["sessions"]) for f in totals["recurringFailures"]] == [(2, both)]


@pytest.mark.parametrize("form", ["html", "md", "json"])
def test_a_secret_that_one_session_names_is_hidden_in_the_others_whole_or_cut(week, form):
    assert PASSWORD[:8] in narrator.prepare(week[1][3].session()).title
    text = narrator.render_digest(week[0], form)
    assert PASSWORD[:4] not in text
    assert "corp-mail" not in text
    assert "said said" in text


async def test_a_secret_is_hidden_whole_where_a_session_hid_only_a_part_of_it(tmp_path):
    values = [f"kai7x-{PASSWORD}", f"Orion_{PASSWORD[::-1]}", "Hj5nB72qLs!ann@corp-mail.io"]
    named = "\n".join(f"DB{n}_PASSWORD={value}" for n, value in enumerate(values))
    named += f"\nAPI_TOKEN=/home/kai7x/{'9f3c1e7ab52d' * 4}"
    prompts = {
        "names": f"{'Hello. ' * 40}\n{named}\nOLD_PASSWORD=/home/kai7x/shop2",
        "bare": f"Try {' or '.join(values)}",
        "cut": f"{'said ' * 19}{values[0]} and more",
        "spared": "Ask kai7x-dev about Orion_billing",
    }
    logs = [
        chat(name, prompt, cwd="/home/kai7x/shop2").write(tmp_path / f"{name}.jsonl")
        for name, prompt in prompts.items()
    ]
    digest = await narrator.digest(logs, hide=["Orion"])

    def shown(digest, field):
        return {s.id: re.sub(r"REDACTED:|:\d+", "", getattr(s, field)) for s in digest.sessions}

    titles = shown(digest, "title")
    assert titles["bare"] == "Try [PASSWORD] or [PASSWORD] or [PASSWORD]"
    assert titles["cut"] == "said " * 19 + "…"
    assert titles["spared"] == "Ask [USER]-dev about [TERM]_billing"
    assert shown(digest, "project")["bare"] == "/home/[USER]/shop2"
    ticked = digest.under(narrator.Policy(("Orion", "Orion_billing")))
    assert shown(ticked, "title")["spared"] == "Ask [USER]-dev about [TERM]"


def test_a_value_has_one_placeholder_in_all_sessions(document):
    red, green = (by_name(document)[name]["proof"][0] for name in ("red", "green"))
    (mark,) = (word for word in red.split() if word.startswith("[REDACTED:EMAIL"))
    assert mark in green


@pytest.mark.parametrize("lang", ["en", "zh-CN", "ja"])
def test_attention_comes_first_and_a_title_stays_text(week, lang):
    digest = replace(week[0], lang=lang)
    markdown = MarkdownIt().enable("table").render(narrator.render_digest(digest, "md"))
    for page in (narrator.render_digest(digest), markdown):
        assert page.index("Fix the cart") < page.index("Add tax")
        assert "&lt;script&gt;" in page
        assert "<script" not in page
        assert 'href="http' not in page


def test_markdown_says_whose_and_which_sessions_it_means(week, document):
    lines, red = narrator.render_digest(week[0], "md").splitlines(), by_name(document)["red"]
    day = datetime.fromtimestamp(red["endedAt"] / 1000).date()
    assert rf"- \[{red['number']}\] Fix the cart · red · dsh · shop · {day}" in lines
    first, second = document["totals"]["filesChangedMost"][0]["sessions"]
    assert rf"- `cart.py` · `shop` · in 2 sessions \[{first}\] \[{second}\]" in lines


class Scripted:
    name = "scripted"

    def __init__(self, *answers):
        self.answers, self.prompts = list(answers), []

    async def stream(self, prompt):
        self.prompts.append(prompt)
        yield self.answers.pop(0)


async def test_each_statement_of_the_account_is_checked(week, document):
    red, green = (by_name(document)[name]["number"] for name in ("red", "green"))
    expected = {
        f"The tests pass after the change to `tax.py` [#{green}].": "matched",
        f"The tests pass [#{green}][#{red}].": "contradicted",
        "All tests pass [#0].": "contradicted",
        f"The commit was pushed [#{green}].": "contradicted",
        f"It changed `tax.py` [#{red}].": "mismatch",
        "There were 77 sessions [#0].": "mismatch",
        "A cart was mended [#99].": "bad-citation",
        "A <b>cart</b> was mended.": "uncited",
    }
    answer = {"overview": f"Of 6 sessions one tried {PASSWORD} [#0].", "work": [*expected]}
    model = Scripted("no JSON", json.dumps(answer | {"open": []}))
    plan = narrator.AccountPlan(week[0], model)
    digest = await plan.send()
    assert model.prompts[0].user in plan.text()
    written = json.loads(narrator.render_digest(digest, "json"))
    jsonschema.validate(written, SCHEMA)
    assert {c["text"]: c["verdict"] for c in written["account"]["claims"][1:]} == expected
    for form in ("html", "md"):
        text = narrator.render_digest(digest, form)
        assert "flagged 7 of 9" in text
        assert "Not in the cited sessions: tax.py" in text
        assert PASSWORD not in text + model.prompts[0].user
        assert "<b>cart" not in text


def test_a_small_budget_keeps_the_sessions_that_need_attention(week):
    text = narrator.AccountPlan(week[0], None, narrator.Limits(token_budget=380)).text()
    assert ("Fix the cart" in text, "Add tax" in text, "\nGAP: " in text) == (True, False, True)


async def test_a_model_that_gives_no_valid_answer_costs_only_the_account(week):
    digest = await narrator.AccountPlan(week[0], Scripted("", "", "")).send()
    assert "There is no account" in narrator.render_digest(digest)
    assert digest.sessions == week[0].sessions


@pytest.fixture
def stored(cli):
    now, here = round(time.time() * 1000) - 3_600_000, str(cli.folder)
    failing(cwd=here, createdAt=now).store(cli.home)
    chat("session-old", "Hi", cwd=here, createdAt=now - 20_000 * DAY).store(cli.home)
    chat("session-other", "Hi", createdAt=now).store(cli.home)
    return lambda *flags: cli("digest", "--lang", "en", "--format", "json", *flags)


def test_by_default_it_is_this_directorys_last_week(stored, cli, llm):
    assert set(by_name(stored("--no-llm").json)) == {"red"}
    wider = stored("--no-llm", "--all-projects", "--since", "3w")
    assert set(by_name(wider.json)) == {"red", "old", "other"}
    assert stored("--no-llm", "--agent", "codex").code == 3
    assert (llm.seen("plugin"), cli.audit()[0]["sent"]) == ([], False)


def test_nothing_is_sent_without_consent_and_what_is_sent_is_on_record(stored, cli, llm):
    assert stored().code == 4
    dry_run = stored("--dry-run").text
    assert llm.seen("plugin") == []
    llm.plugin.append(Reply('{"overview": "A cart [#1].", "work": [], "open": []}'))
    assert stored("--yes").json["account"]["claims"][0]["verdict"] == "matched"
    (request,) = llm.seen("plugin")
    assert "Fix the cart" in request.text
    assert "Fix the cart" in dry_run
    assert [(line["sent"], line["sessionIds"]) for line in cli.audit()] == [
        (sent, ["session-red"]) for sent in (False, False, True)
    ]


def test_what_is_ticked_in_a_review_is_hidden_whole_or_cut_wherever_it_goes(
    cli, llm, https, monkeypatch
):
    host = "billing.globex.net"
    titles = [
        f"Point it at {host}",
        f"{'said ' * 22}{host} too",
        f"Ask 蓝鲸 DB_PASSWORD={PASSWORD}",
    ]
    logs = [
        chat(f"session-{n}", text).write(cli.folder / f"{n}.jsonl") for n, text in enumerate(titles)
    ]
    keyboard = io.TextIOWrapper(io.BytesIO("r\n1\n+蓝鲸\n+Initeck\nv\ny".encode()), "utf-8")
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    monkeypatch.setenv("REPORT_TOKEN", "let-me-in")
    llm.plugin.append(Reply(json.dumps({"overview": f"On {host} [#1].", "work": [], "open": []})))
    upload = ("--upload", https.url, "--auth-env", "REPORT_TOKEN")
    run = cli("digest", *logs, "--lang", "en", "--format", "json", "--keep", host, *upload)

    assert f"1 [x] {host}  (host)" in run.err
    assert re.findall(r"(\S+)  \(matches nothing", run.err)[-1:] == ["Initeck"]
    assert "蓝鲸  (matches nothing" not in run.err
    (request,), (received,), (audit,) = llm.requests, https.received, cli.audit()
    assert all(message["content"] in run.err for message in request.body["messages"])
    for text in (request.text, run.text):
        assert not re.search(f"billi|蓝鲸|{PASSWORD}", text)
    assert {each["id"]: each["count"] for each in audit["detectors"]} == {"PASSWORD": 1, "TERM": 2}
    assert json.loads(received.body) == {"version": 1, "digest": run.json, "audit": audit}
    assert received.headers["authorization"] == "Bearer let-me-in"


def test_an_upload_needs_consent_even_without_a_model(stored, https):
    assert (stored("--no-llm", "--upload", https.url).code, https.received) == (4, [])


async def test_a_file_whose_turn_was_open_minutes_ago_is_not_called_interrupted(tmp_path):
    now, logs = round(time.time() * 1000), []
    for name, age in (("fresh", 60), ("old", DAY)):
        log = Log(name, title=name, createdAt=now - age * 1000)
        log.prompt("Work.")
        logs.append(log.write(tmp_path / f"{name}.jsonl"))
    page = narrator.render_digest(await narrator.digest(logs), "md")
    assert "fresh · **Perhaps still running · " in page
    assert "old · **Interrupted · " in page


async def test_a_subagent_named_beside_its_parent_counts_once(tmp_path):
    parent = chat("session-parent", "Delegate.")
    child = passing(parent.subagent("Add tax", "session-child"))
    parent.store(tmp_path)
    digest = await narrator.digest([parent.id, child.id], home=tmp_path)
    totals = json.loads(narrator.render_digest(digest, "json"))["totals"]
    assert (totals["sessions"], totals["commits"], totals["subagentTokens"]["input"]) == (2, 1, 0)


def test_ctrl_c_leaves_no_process_and_no_file(cli):
    os.mkfifo(cli.folder / "endless")
    # A background job ignores Ctrl-C, and so would its children.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [PROGRAM, "digest", "endless", "--lang", "en"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        signal.signal(signal.SIGINT, inherited)
        with (cli.folder / "endless").open("wb"):  # which waits until a worker reads it
            workers = wait_until(psutil.Process(process.pid).children)
            os.killpg(process.pid, signal.SIGINT)
            assert (process.wait(60), process.stderr.read().split()) == (4, [b"Cancelled."])
            assert_all_end(workers)
    assert not (cli.folder / "trace-narrate").exists()


def test_the_hosts_own_key_is_hidden_whatever_it_looks_like(cli, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", PASSWORD)
    log = chat("session-bare", f"Try {PASSWORD}").write(cli.folder / "a.jsonl")
    title = cli("digest", log, "--no-llm", "--format", "json").json["sessions"][0]["title"]
    assert title == "Try [REDACTED:API_KEY:1]"


def test_named_sessions_count_once_whatever_their_age(cli):
    copies = [failing().write(cli.folder / name) for name in ("a.jsonl", "b.jsonl")]
    found = cli("digest", *copies, "gone.jsonl", "--no-llm", "--format", "json").json
    assert (list(by_name(found)), found["unreadable"][0]["sessionId"]) == (["red"], "gone.jsonl")


async def test_named_sessions_that_a_flag_leaves_out_get_advice_that_applies(tmp_path):
    with pytest.raises(narrator.SessionError, match="None of the named sessions"):
        await narrator.digest([failing().write(tmp_path / "a.jsonl")], agent="codex")


async def test_over_the_limit_it_is_refused_at_once():
    with pytest.raises(narrator.SessionError, match="limit of 10,000"):
        await narrator.digest(f"{number}.jsonl" for number in range(10_001))


async def test_a_worker_that_dies_costs_one_log_and_a_cancel_ends_the_rest(tmp_path, monkeypatch):
    workers, start, third = [], anyio.open_process, anyio.Event()

    async def first_dies(*arguments, **options):
        workers.append(await start(*arguments, **options))
        if len(workers) == 1:
            workers[0].kill()
        if len(workers) == 3:
            third.set()
        return workers[-1]

    monkeypatch.setattr(pool.anyio, "open_process", first_dies)
    logs = [failing(f"session-{n}").write(tmp_path / f"{n}.jsonl") for n in range(2)]
    digest = await narrator.digest(logs)
    assert (len(digest.sessions), "ended early" in digest.unreadable[0].cause) == (1, True)

    os.mkfifo(tmp_path / "endless")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(narrator.digest, [tmp_path / "endless"])
        await third.wait()
        tasks.cancel_scope.cancel()
    assert not any(psutil.pid_exists(worker.pid) for worker in workers)


def test_both_dates_are_part_of_the_period():
    day = datetime(2026, 10, 1)
    flags = {"--since": "2026-10-01", "--until": "2026-10-01"}
    assert period(flags, has_sources=False) == (day, day + timedelta(1))
    assert period({"--until": "2026-10-07"}, has_sources=False)[0] == day


@pytest.mark.parametrize("since", ["soon", "7", "2026-13-01", "9" * 30 + "d", "2026-10-02"])
def test_a_bad_period_is_refused(since):
    with pytest.raises(Refusal, match=r"digest\.usage"):
        period({"--since": since, "--until": "2026-10-01"}, has_sources=False)
