"""Rebuilding, comparing and attributing, on logs written for each case."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.payload._model import TokenSource
from companions.payload._wording import PHRASES, verdict
from dsh_bridge.session import LogError
from dsh_bridge.session.requests import RequestBuilder
from testbed.request_logs import RequestLog, tool


@pytest.fixture
def log():
    """One finished turn, and a second that has begun."""
    log = RequestLog()
    log.first = log.prompt("Build it.")
    log.output = log.run("line\n" * 500)
    log.last = log.reply("Built.")
    log.prompt("Again.")
    return log


def next_call(log, **reply):
    log.reply("Done.", end=False, **reply)
    return log.inspected().calls[-1]


@given(st.lists(st.tuples(st.sampled_from("pppccrrrfse"), st.integers(0, 99), st.integers(0, 99))))
def test_any_history_gives_the_requests_that_a_plain_list_would(moves):
    log = RequestLog()
    context, sent = [log.system_seq, log.prompt("Go.")], {}
    empty = set()
    for move, one, other in [*moves, ("r", 0, 0)]:
        start, end = sorted((one % len(context), other % len(context)))
        if move in "rf":
            sent.setdefault(log.turn, []).append([seq for seq in context if seq not in empty])
        if move == "p":
            context.append(log.prompt("More.") if one % 2 else log.message("Clock.", "time"))
        elif move == "r":
            context.append(log.reply("Yes.", end=False))
        elif move == "f":
            log.failed_request()
        elif move == "c":
            context[start : end + 1] = [log.compact(context[start], context[end])]
        else:
            context[start] = log.system("Be kind." * (move == "s"), replacing=context[start])
            empty |= {context[start]} if move == "e" else set()

    for number, requests in sent.items():
        turn = log.inspected(number)
        assert [[m.seq for m in turn.messages_of(c.number)] for c in turn.calls] == requests


USUAL = [tool("bash"), tool("read")]
APPENDED, SYSTEM = "2 messages added at the end", "The system prompt changed, at message 1"
CHANGES = {
    "nothing": (lambda log: None, APPENDED),
    "retry": (lambda log: log.failed_request(), "The same request again"),
    "compaction": (
        lambda log: log.compact(log.first, log.last),
        "History was compacted, from message 2",
    ),
    "pruning": (
        lambda log: log.prune(log.output, "line"),
        "A tool result was pruned, at message 4",
    ),
    "removal": (lambda log: log.system("", replacing=log.first), "Message 2 was removed"),
    "new system": (lambda log: log.system("Be brief.", replacing=log.system_seq), SYSTEM),
    "no system": (lambda log: log.system("", replacing=log.system_seq), SYSTEM),
    "same system": (lambda log: log.system("You are a coding agent.", log.system_seq), APPENDED),
    "new tools": (
        lambda log: log.configure([tool("bash", "Runs."), tool("grep")]),
        "The tools changed: added grep; removed read; altered bash",
    ),
    "tool order": (lambda log: log.configure(USUAL[::-1]), "The tools changed: their order"),
    "same tools": (lambda log: log.configure(USUAL), APPENDED),
    "model": (lambda log: log.configure([], model="other"), "The model changed"),
    "limit": (lambda log: log.configure(USUAL, maxTokens=9), "Parameters changed"),
}


@pytest.mark.parametrize(("change", "said"), CHANGES.values(), ids=list(CHANGES))
def test_the_first_difference_is_named(log, change, said):
    change(log)
    assert verdict(next_call(log), PHRASES("en")) == said


def test_differences_are_listed_in_the_order_in_which_the_model_meets_them(log):
    log.prune(log.output, "line")
    log.compact(log.first, log.first)
    log.system("Be brief.", replacing=log.system_seq)
    log.configure([], model="other", temperature=1)
    changes = [each.change for each in next_call(log).comparison.differences]
    assert changes == ["model", "system", "tools", "compacted", "pruned", "parameters"]


def test_a_system_prompt_that_is_added_at_the_end_leaves_the_start_alone(log):
    log.system("Be brief.")
    comparison = next_call(log).comparison
    assert (comparison.differences, comparison.updates_system) == ((), True)
    assert not next_call(log).comparison.updates_system


def test_an_offloaded_image_is_marked_only_in_later_requests(log):
    images = [{"type": "image", "attachment": {"name": name}} for name in "ab"]
    log.events[log.first]["data"]["content"] += images
    log.failed_request()
    log.event("image/offload", {"targets": [{"seq": log.first, "imageIndexes": [1]}]})
    assert next_call(log).comparison.differences[0].change == "offloaded"
    before, after = (log.inspected().messages_of(n)[1].message["content"][1:] for n in (1, 2))
    assert (before, after) == (images, [images[0], images[1] | {"offloaded": True}])


def test_tokens_are_put_down_to_their_source_and_add_up_to_the_providers_total():
    log = RequestLog(system="s" * 1000, tools=())
    log.prompt("h" * 1000)
    log.reply("h" * 1000)
    log.prompt("t" * 4000)
    log.message("i" * 3000, "runtime-context")
    log.failed_request()
    assert list(log.inspected().calls[0].tokens.values()) == [300, 0, 600, 900, 1200]
    log.reply("Done.", usage=(101, 5, 900))
    failed, retried = log.inspected().calls
    assert list(retried.tokens.values()) == [100, 0, 200, 301, 400]
    assert failed.tokens == retried.tokens


def test_what_was_compacted_no_longer_counts(log):
    log.failed_request()
    log.compact(log.first, log.last, "s" * 100)
    log.failed_request()
    before, after = (call.tokens[TokenSource.HISTORY] for call in log.inspected().calls)
    assert (before > 900, after) == (True, 30)


def test_a_call_that_was_stopped_before_any_output_has_not_failed(log):
    log.failed_request()
    log.event("assistant/attempt", {"turn": 2, "step": 1, "stream": []})
    log.end("aborted")
    assert [call.result for call in log.inspected().calls] == ["failed", "stopped"]


def test_a_replacement_of_nothing_is_damage_and_the_error_quotes_no_text(log):
    seq = log.compact(999, 999, "private")
    with pytest.raises(LogError, match=f"^damaged: event {seq} is malformed$"):
        log.calls()


@pytest.mark.parametrize(("version", "problem"), [(2, "unreadable"), (5, "too-new")])
def test_a_format_whose_requests_cannot_be_known_is_refused(version, problem):
    with pytest.raises(LogError, match=problem):
        RequestBuilder({"version": version})
