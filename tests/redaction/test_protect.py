import random
from pathlib import Path

import pytest

from dsh_bridge.session import (
    Message,
    Outcome,
    Reply,
    Session,
    Speaker,
    Subagent,
    ToolCall,
    ToolKind,
)
from narrator._redaction import (
    Hidden,
    Kind,
    Known,
    Redactor,
    also_keep,
    for_another_document,
    hidden,
    learn,
    protect,
)
from narrator._refs import Ref, walk
from testbed.redaction_cases import fill

TOKEN = fill("‹h32›", random.Random(0))


def message(seq, text):
    return Message(seq=seq, time=0, turn=1, speaker=Speaker.USER, text=text)


def session(*steps, cwd="/srv"):
    return Session(id="s", title="", cwd=cwd, created_at=0, steps=steps)


def subagent(seq, child):
    return Subagent(seq=seq, time=0, turn=1, session_id="c", label="", session=child)


def test_a_value_found_in_a_later_step_is_hidden_in_an_earlier_one():
    steps = message(1, f"try {TOKEN}"), message(2, f"token={TOKEN}")
    first, _ = protect(Redactor(), session(*steps)).value.steps
    assert first == message(1, "try [REDACTED:SECRET:1]")
    assert first.speaker is Speaker.USER


def test_the_name_in_the_working_directory_is_hidden_in_the_steps():
    result = protect(Redactor(), session(message(1, "by Kimura"), cwd="/home/kimura/a")).value
    assert result.steps[0].text == "by [REDACTED:USER:1]"


def test_what_a_command_prints_is_judged_by_the_command():
    def output_of(command):
        call = ToolCall(
            seq=1,
            time=0,
            turn=1,
            name="bash",
            kind=ToolKind.SHELL,
            subject=command,
            arguments="{}",
            output=f"{TOKEN}\n",
            outcome=Outcome.OK,
        )
        return protect(Redactor(), call).value.output

    assert output_of("echo $DEPLOY_TOKEN") == "[REDACTED:SECRET:1]\n"
    assert output_of("git rev-parse HEAD") == f"{TOKEN}\n"


def test_containers_keep_their_types_and_keys_are_redacted():
    value = {"kim@acme.io": [Ref(0, 1), ("lee@acme.io", None, 1.5)]}
    result = protect(Redactor(), value).value
    assert result == {"[REDACTED:EMAIL:1]": [Ref(0, 1), ("[REDACTED:EMAIL:2]", None, 1.5)]}


def test_two_keys_with_one_placeholder_both_keep_their_values():
    result = protect(Redactor(hide=["orion"]), {"orion": 1, "ORION": 2}).value
    assert list(result.values()) == [1, 2]


def test_what_did_not_change_is_not_copied():
    clean = message(1, "hello")
    assert protect(Redactor(), session(clean, message(2, "kim@acme.io"))).value.steps[0] is clean


def test_subagents_may_nest_deeper_than_python_recurses():
    nested = session(message(1, "kim@acme.io"))
    for _ in range(3000):
        nested = session(subagent(1, nested))
    *_, (_, innermost) = walk(protect(Redactor(), nested).value)
    assert innermost.text == "[REDACTED:EMAIL:1]"


@pytest.mark.parametrize("value", [Path("kim@acme.io"), b"text", {"text"}, ValueError("text")])
def test_a_type_whose_text_cannot_be_reached_is_refused(value):
    with pytest.raises(TypeError, match="cannot redact a"):
        protect(Redactor(), [value])


def test_hidden_counts_values_and_lists_the_first_twenty_steps():
    redactor = Redactor()
    steps = [message(seq, f"u{seq % 3}@acme.io") for seq in range(30)]
    protect(redactor, session(*steps, subagent(40, session(message(2, f"token={TOKEN}")))))
    protect(redactor, f"again {TOKEN}")
    assert hidden(redactor) == (
        Hidden(Kind.SECRET, 1, (40,)),
        Hidden(Kind.EMAIL, 3, tuple(range(20))),
    )


def test_off_hides_nothing_not_even_terms():
    redactor = Redactor("off", hide=["orion"])
    assert protect(redactor, ["orion kim@acme.io"]).value == ["orion kim@acme.io"]
    assert hidden(redactor) == ()


def test_a_learnt_value_counts_only_once_it_is_replaced():
    redactor = Redactor()
    learn(redactor, session(message(1, f"kim@acme.io token={TOKEN}")))
    assert hidden(redactor) == ()
    assert protect(redactor, message(2, TOKEN)).value.text == "[REDACTED:SECRET:1]"
    assert hidden(redactor) == (Hidden(Kind.SECRET, 1, (2,)),)


def test_a_reply_that_was_stopped_inside_a_secret_shows_none_of_it():
    password = "kV9" + "mq2Lw7xRt4"
    stopped = Reply(seq=1, time=0, turn=1, text=f"I will try {password[:9]}", interrupted=True)
    _, reply = protect(Redactor(), (f"DB_PASSWORD={password}", stopped)).value
    assert reply.text == "I will try [REDACTED:PASSWORD:2]"


def test_what_was_found_can_be_reviewed_before_any_of_it_is_replaced():
    redactor, text = Redactor(), f"help@acme.io token={TOKEN}"
    assert learn(redactor, text) == [Known(Kind.EMAIL, "help@acme.io"), Known(Kind.SECRET, TOKEN)]
    also_keep(redactor, ["help@acme.io"])
    assert protect(redactor, text).value == "help@acme.io token=[REDACTED:SECRET:1]"


def test_documents_share_what_is_learnt_and_count_for_themselves():
    first = Redactor()
    second = for_another_document(first)
    first.redact(f"kim@acme.io token={TOKEN}")
    assert second.redact(TOKEN) == "[REDACTED:SECRET:1]"
    assert hidden(second) == (Hidden(Kind.SECRET, 1, ()),)
