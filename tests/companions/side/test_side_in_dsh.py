"""`/side` in a real dsh."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from testbed.model_server import Reply
from testbed.processes import wait_until
from tests.companions.side.support import (
    ASKED_TO_SUMMARISE,
    Main,
    command,
    context,
    events,
    prompt,
    snapshot,
)

SECRET = "ghp_" + "a1B2c3D4e" * 4


@pytest.fixture(scope="module", autouse=True)
def _in_english(shared_dsh):
    shared_dsh.change_settings("trace-side", {"lang": "en"})
    yield
    shared_dsh.change_settings("trace-side", {"lang": None})


@pytest.fixture
def main(dsh, model):
    return Main(dsh)


def archived(dsh):
    with dsh.stream("workspace/follow") as receive:
        return json.dumps(receive(60)["value"]["archivedSessionIds"])


def test_sides_start_clean_and_stay_apart_from_each_other_and_from_main(dsh, main, model):
    apples, plums = main.open("hello apples"), main.open("hello plums")
    assert main.run("/side list").splitlines() == [
        "2 side chats are open",
        "#1 hello apples · Done",
        "#2 hello plums · Done",
    ]
    for session, text in ((apples, "More one."), (plums, "More two."), (main.id, "More main.")):
        dsh.turn(session, text)

    def heard(text):
        return [w for w in ("apples", "plums", "Main talk") if w in context(model.asked(text))]

    assert heard("More one.") == ["apples"]
    assert heard("More two.") == ["plums"]
    assert heard("More main.") == ["Main talk"]


def test_a_fork_has_the_context_but_not_the_prompts_that_are_queued(dsh, main, model):
    prompt(dsh, main.id, "HOLD the line.")
    model.asked("HOLD the line.")
    prompt(dsh, main.id, "Queued for main.")
    main.open("--fork ANSWER me.")
    model.release.set()

    seen = context(model.asked("ANSWER me."))
    assert "Main talk." in seen
    assert ("HOLD the line." in seen) != dsh.version.startswith("0.1.")
    assert "Queued for main." not in seen
    wait_until(lambda: len(events(dsh, main.id, "turn/end")) == 3)
    assert sum("Queued for main." in context(r) for r in model.llm.seen("turn")) == 1


def test_a_fork_of_nothing_starts_clean_and_says_so(dsh, model):
    assert "starts clean" in Main(dsh, first_turn="").run("/side --fork Anyway.")
    model.asked("Anyway.")


@pytest.mark.parametrize("flag", ["", "--fork"])
def test_a_read_only_session_gets_a_side_that_cannot_write(dsh, main, flag):
    written = dsh.workspace / "written.txt"
    main.open(f"{flag} WRITE it.")
    written.unlink()  # so the tool does write where it may

    prompt(dsh, main.id, "ENDLESS")  # a fork may end before this turn, and so before the change
    wait_until(lambda: len(events(dsh, main.id, "turn/start")) == 2)
    main.run("/permission read-only")
    side = main.open(f"{flag} WRITE it again.")
    dsh.rpc("session/cancel", request={"sessionId": main.id})
    assert "read-only" in json.dumps(events(dsh, side, "tool/result"))
    assert not written.exists()


def test_a_side_has_mains_preset_and_model_and_leaves_the_default_alone(dsh, model):
    def choose(session, name):
        choice = {"provider": default["provider"], "model": name}
        dsh.rpc("session/selectModel", request={"sessionId": session, **choice})

    def default_now():
        return dsh.rpc("session/modelCatalog")["default"]

    default = default_now()
    models = dsh.rpc("session/modelCatalog")["groups"][0]["models"]
    other = next(m["id"] for m in models if m["id"] != default["model"])
    main = Main(dsh, first_turn="")
    request = {"cwd": str(dsh.workspace), "agentPreset": "minimal"}
    main.id = dsh.rpc("session/create", request=request)["sessionId"]
    choose(main.id, other)
    wait_until(lambda: default_now()["model"] == other)
    choose(dsh.new_session(), default["model"])
    wait_until(lambda: default_now()["model"] == default["model"])

    side = main.open("Which model?")
    assert model.asked("Which model?").body["model"] == other
    assert default_now()["model"] == default["model"]
    header = snapshot(dsh, side)["header"]
    assert (header["agentPreset"], header["cwd"]) == ("minimal", str(dsh.workspace))


def test_an_empty_side_calls_no_model_and_is_not_taken_for_a_new_session(dsh, main, model):
    before = len(model.llm.seen("turn"))
    side = main.open(until="Empty")
    listed = {item["sessionId"]: item for item in dsh.rpc("session/list", _request={})["items"]}
    assert not listed[side]["blank"]
    assert len(model.llm.seen("turn")) == before
    assert "no answer to bring back" in main.refused("/side back")
    dsh.turn(side, "A late start.")
    assert "Opened." not in context(model.asked("A late start."))
    assert main.row(1) == "#1 A late start. · Done"


def test_bringing_back_adds_the_summary_once_and_starts_no_turn(dsh, main, model):
    side = main.open("Long detour.")
    assert main.run("/side back 1").startswith("Brought back side chat #1\nIts summary is in")
    assert [note.splitlines()[-1] for note in main.notes()] == ["> The answer is 42."]
    assert len(events(dsh, main.id, "turn/start")) == 1
    assert "brought back already" in main.refused("/side back 1")

    dsh.turn(main.id, "And so?")
    seen = context(model.asked("And so?"))
    assert (seen.count("The answer is 42."), seen.count("Long detour.")) == (1, 0)

    dsh.turn(side, "One more thing.")
    model.summary = Reply("Make that 4", truncated=True)
    assert "may be incomplete" in command(dsh, side, "/side back")["text"]
    assert len(main.notes()) == 2
    assert "Brought back" in events(dsh, main.id, "command/done")[-1]["data"]["text"]
    assert "cannot have sides" in command(dsh, side, "/side deeper")["text"]


@pytest.mark.parametrize("queued", [False, True])
def test_a_summary_waits_for_a_busy_session(dsh, main, model, queued):
    main.open("Detour.")
    prompt(dsh, main.id, "HOLD on.")
    model.asked("HOLD on.")
    assert "was busy" in main.run("/side back")
    assert main.row(1).endswith("Summary waiting")
    assert main.notes() == []
    if queued:  # then the session is never idle between the two turns
        prompt(dsh, main.id, "Next.")
    model.release.set()
    wait_until(lambda: main.row(1).endswith("Brought back"))
    if not queued:
        dsh.turn(main.id, "Next.")

    assert context(model.asked("Next.")).count("The answer is 42.") == 1
    assert len(main.notes()) == 1
    assert len(events(dsh, main.id, "step/start")) == 3


def test_a_busy_side_finishes_first_and_two_clicks_bring_back_one_summary(dsh, main, model):
    main.open("HOLD on.", until="Running")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(main.run, "/side back")
        wait_until(lambda: main.row(1).endswith("Summarising"))
        assert "already summarising" in main.refused("/side back")
        model.release.set()
        first.result()
    assert "Noted." in context(model.asked(ASKED_TO_SUMMARISE))
    assert len(main.notes()) == 1


def test_cancelling_or_closing_stops_the_summary(dsh, main, model):
    main.open("Detour.")
    model.summary = Reply("Half", endless=True)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(main.refused, "/side back")
        request = model.asked(ASKED_TO_SUMMARISE)
        running = events(dsh, main.id, "command/run")[-1]["data"]["commandId"]
        dsh.http("POST", f"/api/dsh-trace-narrator/cancel?id={running}")
        assert call.result() == "Cancelled."
        assert request.hung_up.wait(30)

        model.llm.requests.clear()
        call = pool.submit(main.refused, "/side back")
        model.asked(ASKED_TO_SUMMARISE)
        main.run("/side close")
        assert "was stopped" in call.result()
    assert main.notes() == []


def test_closing_stops_and_archives_and_the_number_is_not_used_again(dsh, main, model):
    side = main.open("ENDLESS work.", until="Running")
    request = model.asked("ENDLESS work.")
    assert main.run("/side close 1").startswith("Closed side chat #1")
    assert request.hung_up.wait(30)
    assert side in archived(dsh)
    assert main.run("/side list").startswith("No side chat is open")

    side = main.open("Again.")
    assert "no open side chat #1" in main.refused("/side close 1")
    dsh.rpc("workspace/archiveSession", request={"sessionId": side})
    assert main.run("/side list").startswith("No side chat is open")


def test_the_ninth_side_is_refused_although_all_are_asked_for_at_once(dsh, main):
    with ThreadPoolExecutor(9) as pool:
        results = list(pool.map(lambda _: command(dsh, main.id, "/side"), range(9)))
    refusals = [result["text"] for result in results if result["kind"] == "error"]
    assert len(refusals) == 1
    assert "at most 8" in refusals[0]
    assert main.refused("/side One too many.").endswith("\n/side One too many.")
    main.run("/side close 3")
    assert "#9" in main.run("/side")


def test_failures_are_named_and_add_nothing(dsh, main, model):
    assert "no open side chat" in main.refused("/side back")
    assert "message is empty" in main.refused('/side ""')
    main.open("FAIL now.", until="Failed (AUTH)")
    assert "#1 failed (AUTH)" in main.refused("/side back 1")
    assert main.refused("/side back 7") == "There is no open side chat #7.\nOpen now: #1"

    main.open("Fine.")
    model.summary = Reply(f"Bad key for {SECRET}", status=401)
    refusal = main.refused("/side back")
    assert "#2 failed to summarise itself (AUTH)" in refusal
    assert SECRET not in refusal
    assert main.notes() == []
    model.summary = Reply("Now it works.")
    main.run("/side back")


def test_no_credential_reaches_the_main_sessions_log(dsh, main, model):
    main.open(f"{'word ' * 9}{SECRET}")  # the list's label would be cut in the middle of it
    model.summary = Reply(f"Use {SECRET} in /home/ada/app.")
    main.run("/side back")
    assert SECRET in context(model.asked("word word"))
    assert "/home/ada/app" in main.notes()[0]
    assert SECRET[:8] not in json.dumps(snapshot(dsh, main.id))


def test_a_value_that_only_the_sides_talk_marks_is_not_brought_back(main, model):
    password = "kV9" + "mq2Lw7xRt4"
    main.open(f"DB_PASSWORD={password}")
    model.summary = Reply(f"It accepts `{password}` now.")
    main.run("/side back")
    assert "It accepts `[REDACTED:PASSWORD:1]` now." in main.notes()[0]


def test_a_session_in_plan_mode_gets_a_side_in_plan_mode(main, model):
    main.open("Before.")
    main.run("/plan")
    main.open("After.")
    planning = [
        "You are in plan mode" in model.asked(words).text for words in ("Before.", "After.")
    ]
    assert planning == [False, True]


def test_a_refused_message_is_shown_back_without_its_secrets(dsh, main):
    password = "kV9" + "mq2Lw7xRt4"
    dsh.turn(main.id, f"DB_PASSWORD={password}")
    side = main.open("Detour.")
    for session, line in (
        (main.id, "/side --frok why,\n  and how"),
        (main.id, "/side why --fork"),
        (main.id, "/side close it"),
        (side, "/side one level deeper"),
    ):
        assert command(dsh, session, line)["text"].endswith(f"\n{line}")

    refusal = main.refused(f"/side -v does {SECRET} or {password} work for ada@acme.io?")
    assert re.sub(r":\d+", "", refusal).endswith(
        "does [REDACTED:API_KEY] or [REDACTED:PASSWORD] work for [REDACTED:EMAIL]?"
    )
    cards = "".join(file.read_text() for file in dsh.home.glob("dsh-bridge/cards/*/*.json"))
    assert "work for ada@acme.io?" in cards
    assert SECRET not in cards + json.dumps(snapshot(dsh, main.id))


def test_a_value_that_was_marked_before_a_fork_is_not_brought_back(dsh, main, model):
    password = "kV9" + "mq2Lw7xRt4"
    dsh.turn(main.id, f"DB_PASSWORD={password}")
    main.open("--fork Does it work?")
    model.summary = Reply(f"It accepts `{password}` now.")
    main.run("/side back")
    assert "It accepts `[REDACTED:PASSWORD:1]` now." in main.notes()[0]


def test_a_value_that_only_the_main_session_marks_is_not_brought_back_or_listed(dsh, main, model):
    password = "kV9" + "mq2Lw7xRt4"
    dsh.turn(main.id, f"DB_PASSWORD={password}")
    main.open(f"Try {password} there.")
    assert main.row(1) == "#1 Try [REDACTED:PASSWORD:1] there. · Done"
    model.summary = Reply(f"It accepts `{password}` now.")
    main.run("/side back")
    assert "It accepts `[REDACTED:PASSWORD:1]` now." in main.notes()[0]


def test_the_narrators_terms_hold_in_all_but_the_message_itself(dsh, main, model):
    dsh.change_settings("trace-narrator", {"hideTerms": ["orion"]})
    try:
        side = main.open("Is Orion late?")
        model.summary = Reply("Orion is on time.")
        main.run("/side back")
        assert main.refused("/side -v Orion").endswith("-v [REDACTED:TERM:1]")
        assert main.row(1).startswith("#1 Is [REDACTED:TERM:1] late?")
    finally:
        dsh.change_settings("trace-narrator", {"hideTerms": None})
    model.asked("Is Orion late?")
    assert "[REDACTED:TERM:1] is on time." in main.notes()[0]
    assert "Is [REDACTED:TERM:1] late?" in json.dumps(events(dsh, side, "session/title"))
    cards = "".join(file.read_text() for file in dsh.home.glob("dsh-bridge/cards/*/*.json"))
    assert "Orion" not in cards + json.dumps(snapshot(dsh, main.id))


def test_lang_sets_the_replys_language_in_a_side_too(dsh, main):
    side = main.open("--lang en Why --lang ja")
    assert main.row(1) == "#1 Why --lang ja · Done"
    for session in (main.id, side):
        assert "サイドチャット" in command(dsh, session, "/side --lang ja list")["text"]
    assert "must be one of" in main.refused("/side list --lang fr")
