"""Models misbehave. Each kind, over HTTP."""

import json
import os
import re
import stat

import anyio
import pytest

from narrator import PHRASES
from narrator._redaction import Redactor, protect
from narrator._report import Reading, Schema
from narrator._schema.find import built_in
from narrator._summary.briefing import Briefing, Limits
from narrator._summary.cache import NoteCache
from narrator._summary.caller import TimeLimits
from narrator._summary.chat_model import ChatModel
from narrator._summary.model import Prompt
from narrator._summary.narrate import Narrator
from narrator._summary.tokens import estimate
from testbed.answers import summary, summary_reply
from testbed.model_server import Reply
from tests.support.sessions import long_log, short_log, trace_of

VALID = json.dumps(summary())
HASTY = TimeLimits(first_backoff=0.01)


async def narrate(llm, log=None, *, schema=None, time_limits=HASTY, progress=None):
    async def quietly(*_):
        pass

    redactor = Redactor()
    briefing = protect(redactor, trace_of(log or short_log())).derive(
        lambda trace: Briefing(trace, schema or built_in("summary"), Limits(12000, 2048, 8), "en")
    )
    model, t = ChatModel(llm.url, "m", ""), PHRASES("en")
    narrator = Narrator(
        briefing, model, redactor, t, progress=progress or quietly, time_limits=time_limits
    )
    return (await narrator.narrate()).value


def wants_notes(request):
    return "Write the notes now" in request.text


def diligent(request):
    return Reply("Worked on it [#2].") if wants_notes(request) else summary_reply()


@pytest.mark.parametrize(
    "text",
    [
        f"Here you are:\n```json\n{VALID}\n```\nAnything else?",
        f'The shape is {{"title": ...}}, like {{"title": "x"}}. So: {VALID} {{}}',
        f"<think>Perhaps {json.dumps(summary(title='Draft'))}</think>{VALID}",
        f'{{"report": {VALID}}}',
        json.dumps({**summary(), "confidence": 0.9}),
        VALID.replace("Something was fixed.", "Something was\nfixed."),
    ],
    ids=["fence", "prose with braces", "thinking", "wrapped", "extra field", "raw newline"],
)
async def test_the_answer_is_found_at_the_first_try(llm, text):
    llm.plugin.append(Reply(text))
    narration = await narrate(llm)
    assert (narration.status, narration.requests, narration.errors) == ("ok", 1, ())
    assert narration.summary.keys() == summary().keys()
    assert narration.summary["title"] == "A small fix"


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (Reply(""), "no complete JSON object"),
        (Reply(VALID[:50], truncated=True), "much shorter"),
        (summary_reply(key_steps=["x"] * 13), "$.key_steps: needs maxItems 12, has 13"),
        (Reply(VALID.replace('"a while"', "NaN")), "no complete JSON object"),
        (Reply('{"title":' * 5000), "no complete JSON object"),
    ],
    ids=["empty", "cut off", "too many items", "NaN", "deep"],
)
async def test_a_bad_answer_is_retried_with_the_fault_named(llm, first, told):
    llm.plugin.extend([first, summary_reply()])
    narration = await narrate(llm)
    assert (narration.status, narration.requests, narration.errors) == ("ok", 2, ())
    assert told in llm.requests[1].text
    assert (narration.usage.input, narration.usage.output) == (200, 40)


async def test_an_answer_that_is_always_cut_off_says_what_to_raise(llm):
    llm.respond = lambda _: Reply(VALID[:50], truncated=True)
    narration = await narrate(llm)
    assert (narration.status, narration.raw_output) == ("validation-failed", VALID[:50])
    assert "--max-tokens" in narration.errors[0]


async def test_reasoning_that_eats_the_limit_is_given_more_room(llm):
    llm.respond = lambda _: Reply(reasoning="Hmm.", truncated=True)
    narration = await narrate(llm)
    assert [request.body["max_tokens"] for request in llm.requests] == [2048, 8192, 32768]
    assert "on reasoning" in narration.errors[0]


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_a_busy_server_is_tried_three_times_and_no_more(llm, status):
    llm.plugin.extend([Reply("busy", status=status)] * 2 + [summary_reply()])
    assert (await narrate(llm)).status == "ok"
    llm.respond = lambda _: Reply("busy", status=status)
    narration = await narrate(llm)
    assert (narration.status, narration.requests) == ("no-llm", 3)
    assert f"HTTP {status}: busy" in narration.errors[0]
    assert narration.reading == ((1, Reading.NONE),)


async def test_the_wait_grows_and_follows_retry_after_within_a_bound(llm, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(anyio, "sleep", sleep)
    busy = [Reply(status=429, headers={"retry-after": after}) for after in ("7", "", "3600")]
    llm.plugin.extend([*busy[:2], summary_reply(), busy[2]])
    assert (await narrate(llm, time_limits=TimeLimits())).status == "ok"
    assert (await narrate(llm, time_limits=TimeLimits())).requests == 1
    assert waits == [7, 2]


@pytest.mark.parametrize(("status", "why"), [(401, "refused the API key"), (402, "no balance")])
async def test_a_refused_key_or_an_empty_account_stops_everything(llm, status, why):
    llm.respond = lambda _: Reply("no", status=status)
    narration = await narrate(llm, long_log(250))
    assert narration.status == "no-llm"
    assert narration.requests <= 3  # those that were already under way
    assert [why in error for error in narration.errors] == [True]


async def test_an_overflow_is_retried_smaller(llm):
    llm.plugin.extend([Reply("maximum context length exceeded", status=400), summary_reply()])
    narration = await narrate(llm, long_log(8))
    before, after = (estimate(request.body["messages"][1]["content"]) for request in llm.requests)
    assert before > 6000 > after
    assert narration.status == "ok"
    assert {reading for _, reading in narration.reading} == {Reading.BRIEF}


@pytest.mark.parametrize(
    ("reply", "time_limits", "requests", "why"),
    [
        (Reply("{", endless=True), TimeLimits(answer=0.3), 1, "did not end"),
        (Reply("x" * (2**20 + 1)), HASTY, 1, "1 MiB"),
        (Reply("{", cut=True), HASTY, 3, "broke off"),
    ],
    ids=["never ends", "too big", "breaks off"],
)
async def test_a_stream_that_goes_wrong_is_given_up(llm, reply, time_limits, requests, why):
    llm.respond = lambda _: reply
    narration = await narrate(llm, time_limits=time_limits)
    assert (narration.status, narration.requests) == ("no-llm", requests)
    assert why in narration.errors[0]


async def test_cancelling_hangs_up_on_the_model(llm):
    llm.plugin.append(Reply("{", endless=True))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(narrate, llm)
        while not llm.requests:  # noqa: ASYNC110
            await anyio.sleep(0.01)
        tasks.cancel_scope.cancel()
    assert llm.requests[0].hung_up.wait(30)


async def test_a_runaway_pattern_is_stopped_and_named(llm):
    field = {"type": "string", "pattern": "^(a|aa)+$"}
    llm.plugin.append(Reply(json.dumps({"word": "a" * 200 + "!"})))
    narration = await narrate(llm, schema=Schema("x", {"properties": {"word": field}}, False))
    assert (narration.status, narration.requests) == ("validation-failed", 1)
    assert "pattern" in narration.errors[0]


async def test_a_part_that_fails_is_a_marked_gap_and_the_rest_goes_on(llm):
    def respond(request):
        failing = wants_notes(request) and "PROMPT-60." in request.text
        return Reply("no", status=400) if failing else diligent(request)

    llm.respond, seen = respond, []

    async def progress(stage, done, total):
        seen.append((done, total))

    narration = await narrate(llm, long_log(100), progress=progress)
    first, last = map(int, re.match(r"Turns (\d+)–(\d+) are missing", narration.errors[0]).groups())
    assert (narration.status, narration.requests) == ("ok", 4)
    assert f"GAP: turns {first}-{last} could not be read" in llm.requests[-1].text
    reading = dict(narration.reading)
    assert [reading[turn] for turn in (1, 60, 100)] == [Reading.BRIEF, Reading.NONE, Reading.BRIEF]
    assert seen == [(0, 4), (1, 4), (2, 4), (3, 4), (3, 4)]


def test_another_schema_or_more_turns_pay_only_for_what_is_new(cli, llm):
    llm.respond = diligent

    def cost(turns, *flags):
        made = cli.report(long_log(turns), "--yes", *flags).json["meta"]["narration"]
        return made["requests"], made["cachedParts"]

    assert cost(100) == (4, 0)
    assert cost(100, "--lang", "ja") == (1, 3)
    assert cost(105) == (2, 2)
    assert cost(100, "--model", "another") == (4, 0)
    if os.name == "posix":
        notes = (cli.home / "trace-narrator" / "cache").iterdir()
        assert {stat.S_IMODE(note.stat().st_mode) for note in notes} == {0o600}


def test_a_cached_number_cannot_come_to_mean_another_value(tmp_path):
    cache, request = NoteCache(tmp_path, "m"), Prompt("", "Used [REDACTED:API_KEY:1].", 9)
    cache.put(request, protect(Redactor(), "[REDACTED:API_KEY:1] and [REDACTED:EMAIL:2]"))
    assert cache.get(request) == "[REDACTED:API_KEY:1] and [REDACTED]"
    assert cache.get(Prompt("", "Used [REDACTED:API_KEY:2].", 9)) is None


def test_the_cache_drops_what_was_used_longest_ago(tmp_path):
    cache = NoteCache(tmp_path, "m", max_bytes=25)
    requests = [Prompt("", str(number), 9) for number in range(3)]
    for request in requests[:2]:
        cache.put(request, protect(Redactor(), "ten letter"))
    for note in tmp_path.iterdir():
        os.utime(note, (0, 0))
    cache.get(requests[0])
    cache.put(requests[2], protect(Redactor(), "ten letter"))
    assert [bool(cache.get(request)) for request in requests] == [True, False, True]
