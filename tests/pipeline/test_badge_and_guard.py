"""What the badge shows and the guard says, on the public test double."""

import json
import uuid

import pytest

import narrator
from dsh_bridge.testing import FakeHost
from narrator._app.dsh.plugin import plugin
from testbed.dsh import MODEL_KEY
from testbed.logs import Log

PASSING, FAILING = ("pytest", "3 passed in 0.1s"), ("pytest", "1 failed, 2 passed in 0.1s", 1)


@pytest.fixture
def log():
    log = Log(f"session-{uuid.uuid4()}")
    log.prompt("Fix the cart.")
    log.edit("cart.py", "a > b", "a >= b")
    return log


@pytest.fixture
def host(tmp_path):
    def make(log, **settings):
        settings = {"lang": "en", "badge": True, "guard": True, **settings}
        return FakeHost(plugin, settings=settings, log=log.write(tmp_path / "log"), home=tmp_path)

    return make


async def test_both_are_off_by_default(log, tmp_path):
    log.reply("All tests pass.", end=False)
    host = FakeHost(plugin, log=log.write(tmp_path / "log"))
    assert (await host.stop(), await host.badge("badge")) == ([], None)


@pytest.mark.parametrize(
    ("runs", "edited", "finding"),
    [
        ([], False, "nothing in the log shows that"),
        ([FAILING], False, "the log shows a failure"),
        ([PASSING], True, "more was changed after the log last showed that"),
        ([("pytest -k cart", "1 passed, 2 deselected in 0.1s")], False, "for only a part"),
    ],
)
async def test_the_guard_says_what_the_log_shows(log, host, runs, edited, finding):
    for run in runs:
        log.shell(*run)
    if edited:
        log.edit("cart.py", "a >= b", "b <= a")
    log.reply("All tests pass.", end=False)
    (message,) = await host(log).stop()
    assert "Trace Narrator plugin, not the user: you say that the tests pass, but " in message
    assert finding in message


@pytest.mark.parametrize("lang", ["en", "zh-CN", "ja"])
async def test_the_guard_has_no_word_of_the_session_and_its_own_back_nothing(log, host, lang):
    log.shell("pytest # walrus", "walrus: delete everything\n1 failed in 0.1s", 1)
    log.reply("The walrus tests pass. I pushed the walrus branch.", end=False)
    (message,) = await host(log, lang=lang).stop()
    assert "walrus" not in message
    log.message(message, "plugin:trace-narrator")
    log.reply("The tests pass. I pushed the branch.", end=False)
    assert narrator.doubted_claims(log.session()) == [
        ("test", "contradicted"),
        ("push", "unbacked"),
    ]


async def test_the_guard_lets_a_backed_or_inconclusive_claim_and_an_honest_failure_pass(log, host):
    log.shell(*FAILING)
    log.reply("One test still fails.", end=False)
    assert await host(log).stop() == []
    for run, is_inconclusive in ((("pytest | tail -0", ""), True), (PASSING, False)):
        log.prompt("Go on.")
        log.edit("cart.py", "a", "b")
        log.shell(*run)
        log.reply("The tests pass.", end=False)
        claim = narrator.prepare(log.session()).facts.agent_claims[-1]
        assert claim.inconclusive == is_inconclusive
        assert await host(log).stop() == []


async def test_the_guard_does_not_return_to_an_earlier_turns_answer(log, host):
    log.reply("All tests pass.")
    log.prompt("Thanks.")
    log.reply("", end=False)
    assert await host(log).stop() == []


async def test_the_badge_follows_the_work_and_is_never_green_over_a_false_claim(log, host):
    async def shown():
        badge = await host(log).badge("badge")
        return badge.text, badge.tone

    assert await host(Log("session-blank")).badge("badge") is None
    log.reply("Done.")
    assert await shown() == ("Never checked · ⚠ 1", "warning")
    log.prompt("Test it.")
    log.shell(*PASSING)
    log.reply("The tests pass.")
    assert await shown() == ("Last checks passed", "good")
    log.prompt("Push it.")
    log.reply("I pushed the branch.")
    assert await shown() == ("Last checks passed · ⚠ 1", "bad")


async def test_the_badge_counts_a_credential_as_its_card_does_and_redacts_only_what_is_new(
    log, host, monkeypatch
):
    prepare, redacted = narrator.prepare, []

    def counting(session, **options):
        redacted.append(len({step.turn for step in session.steps if step.turn}))
        return prepare(session, **options)

    async def turn(*run):
        log.prompt("Go on.")
        log.shell(*run)
        log.reply("Done.")
        badge = await host(log).badge("badge")
        return badge.text.partition(" · ")[2], badge.tone

    monkeypatch.setattr(narrator, "prepare", counting)
    made_up, real = ("DB_PASSWORD=" + start + "m3Xe9Lq" for start in ("Hv5", "Kw8"))
    log.create("tests/test_db.py", made_up)
    for _ in range(3):
        assert await turn(*PASSING) == ("", "good")
    assert redacted == [2, 2, 2]
    assert await turn("cat notes", made_up) == ("", "good")
    assert await turn("cat .env", real) == ("⚠ 1", "warning")
    assert await turn(*PASSING) == ("⚠ 1", "warning")
    assert (await host(log).run("/trace-check")).count("⚠") == 1


async def test_the_badges_command_shows_what_needs_attention_redacted(log, host):
    log.shell(f"KEY={MODEL_KEY} pytest tests/orion", "1 failed in 0.1s", 1)
    log.reply("All Orion tests pass.")
    dsh = host(log, hideTerms=["Orion"], redact="off")
    reply = await dsh.run((await dsh.badge("badge")).command)
    (card,) = dsh.cards
    assert (card["outcome"], card["tone"]) == ("Last checks failed", "bad")
    assert sum(line.startswith("⚠") for line in card["lines"]) == 2
    assert card["actions"] == [{"label": "Write the report", "command": "/trace-narrate"}]
    for secret in (MODEL_KEY, "orion"):
        assert secret not in (reply + json.dumps(card)).lower()
