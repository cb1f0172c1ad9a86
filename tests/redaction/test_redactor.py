import base64
import json
import random
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrator import Redactor
from narrator._redaction import PLACEHOLDER
from narrator._refs import CITATION
from testbed.redaction_cases import cases, fill


def fake(template):
    return fill(template, random.Random(template))


KEY = fake("sk-‹h32›")
TOKEN = fake("‹h48›")
PASSWORD = fake("‹a4›/‹a4›@‹a6›7")


def test_the_public_members_are_the_documented_ones():
    members = [name for name in dir(Redactor()) if not name.startswith("_")]
    assert members == ["hidden", "learn", "protect", "redact", "unmatched"]


@pytest.mark.parametrize(
    ("level", "count"), [("off", 0), ("minimal", 1), ("standard", 3), ("strict", 5)]
)
def test_each_level_hides_more_than_the_one_before(level, count):
    values = [KEY, "kim@acme.io", "52.14.77.90", "192.168.7.21", "kimura"]
    output = Redactor(level).redact("{} {} {} {} /home/{}/app".format(*values))
    assert [value for value in values if value not in output] == values[:count]


def test_an_unknown_level_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="off, minimal, standard, strict, not 'high'"):
        Redactor("high")


def test_bytes_are_refused():
    with pytest.raises(TypeError, match="must be a str, not bytes"):
        Redactor().redact(b"text")


def test_one_value_keeps_one_number_across_calls():
    redactor = Redactor()
    assert redactor.redact(f"{KEY} kim@acme.io") == "[REDACTED:API_KEY:1] [REDACTED:EMAIL:2]"
    assert redactor.redact(f"lee@acme.io {KEY}") == "[REDACTED:EMAIL:3] [REDACTED:API_KEY:1]"


def test_a_number_that_the_text_already_uses_is_not_given_again():
    output = Redactor().redact("[REDACTED:EMAIL:1] lee@acme.io")
    assert output == "[REDACTED:EMAIL:1] [REDACTED:EMAIL:2]"


def b64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    "spelling",
    [PASSWORD, quote(PASSWORD, safe=""), *(b64("x" * n + PASSWORD + "\n") for n in range(3))],
    ids=["bare", "percent", "base64", "base64 after one byte", "base64 after two"],
)
def test_a_value_is_hidden_before_it_is_named_in_any_spelling(spelling):
    output = Redactor().redact(f"got {spelling} here\npassword = '{PASSWORD}'")
    assert output == "got [REDACTED:PASSWORD:1] here\npassword = '[REDACTED:PASSWORD:1]'"


@pytest.mark.parametrize("part", [TOKEN[:15], TOKEN[-15:], TOKEN[10:37]])
def test_a_known_value_is_hidden_where_it_was_cut(part):
    redactor = Redactor()
    redactor.redact(f"token={TOKEN}")
    assert redactor.redact(f"…{part}…") == "…[REDACTED:SECRET:1]…"


def test_every_one_of_many_values_is_remembered():
    redactor, tokens = Redactor(), [fake(f"{n}‹h32›") for n in range(150)]
    for token in tokens:
        redactor.redact(f"token={token}")
    expected = [f"[REDACTED:SECRET:{n}]" for n in range(1, 151)]
    assert redactor.redact(" ".join(tokens)).split() == expected


def test_a_weak_password_does_not_take_the_ordinary_word_with_it():
    output = Redactor().redact("DB_PASSWORD=admin\nthe admin page")
    assert output == "DB_PASSWORD=[REDACTED:PASSWORD:1]\nthe admin page"


def test_a_user_named_like_a_function_is_hidden_only_as_a_name():
    output = Redactor().redact("/home/max/a USER=max max(1, 2)")
    assert output == "/home/[REDACTED:USER:1]/a USER=[REDACTED:USER:1] max(1, 2)"


def test_a_colour_code_inside_a_secret_does_not_split_it():
    output = Redactor().redact(f"\x1b[31m{KEY[:9]}\x1b[0m{KEY[9:]}\x1b[K ok")
    assert output == "\x1b[31m[REDACTED:API_KEY:1]\x1b[K ok"


def test_a_number_in_json_becomes_a_string():
    output = Redactor().redact('{"phone": 13912345678, "n": [1e3, true]}')
    assert json.loads(output) == {"phone": "[REDACTED:PHONE:1]", "n": [1000, True]}


@pytest.mark.parametrize("term", ["a.b (c)*", "星河计划", "Émile", "two\n\nlines", "C:\\new"])
def test_a_term_to_hide_is_literal_text(term):
    assert Redactor(hide=[term]).redact(f"<{term}> aXb") == "<[REDACTED:TERM:1]> aXb"


def test_a_term_is_hidden_in_any_case_and_when_escaped():
    output = Redactor(hide=["Orion", "星河"]).redact(json.dumps("ORION_URL 星河"))
    assert json.loads(output) == "[REDACTED:TERM:1]_URL [REDACTED:TERM:2]"


def test_a_lone_string_is_one_term_and_an_empty_one_is_none():
    assert Redactor(hide="orion").redact("no orion") == "no [REDACTED:TERM:1]"
    assert Redactor(hide=["", " "], keep=[""]).redact(f"a {KEY}") == "a [REDACTED:API_KEY:1]"


def test_placeholders_and_citations_survive_even_terms_that_they_hold():
    text = "password: [REDACTED:SECRET:12] token is [#12], see [#s2:12]"
    assert Redactor(hide=["12", "redacted"]).redact(text) == text


def test_a_string_to_keep_stays_but_does_not_shield_a_secret_that_holds_it():
    redactor = Redactor(keep=["help@acme.io", KEY[5:12]])
    assert redactor.redact(f"help@acme.io {KEY}") == "help@acme.io [REDACTED:API_KEY:1]"


def test_a_value_longer_than_any_pattern_is_hidden_to_its_end():
    assert Redactor().redact(fake("token=‹a9000› ok")) == "token=[REDACTED:SECRET:1] ok"


def test_a_long_text_gives_the_same_result_as_its_parts():
    filler = "Nothing here.\n\n" * 3000
    output = Redactor().redact(f"{TOKEN}\n{filler}token={TOKEN}\n{filler}")
    assert output == f"[REDACTED:SECRET:1]\n{filler}token=[REDACTED:SECRET:1]\n{filler}"


FRAGMENTS = [case.text for g in ("credentials", "personal") for case in cases(g, "plain", 0)]
texts = st.lists(
    st.tuples(st.sampled_from(FRAGMENTS), st.integers(0, 30), st.integers(10, 200)).map(
        lambda cut: cut[0][cut[1] : cut[2]]
    )
    | st.sampled_from([*"\\\"' \n=:@\ud83d😀", "\x1b[0m", "[#3]"]),
    max_size=8,
).map("".join)


@given(texts)
def test_whatever_the_text_a_second_redaction_changes_nothing(text):
    redactor = Redactor()
    output = redactor.redact(text)
    assert redactor.redact(output) == output
    assert Redactor().redact(output) == output


@given(texts)
def test_whatever_the_text_json_stays_json(text):
    assert list(json.loads(Redactor().redact(json.dumps({"a": text, "b": 1})))) == ["a", "b"]


def test_a_name_in_escapes_after_a_separator_is_hidden_whole():
    output = Redactor().redact(json.dumps(["C:\\Users\\山田太郎\\app"]))
    assert json.loads(output) == ["C:\\Users[REDACTED:USER:1]\\app"]


@pytest.mark.parametrize(
    "term",
    ["1", "redacted", "a", "e", "#", "[", "]", ":", "see ", " and", "[#12]", "see [#12] and"],
)
def test_no_term_breaks_a_placeholder_or_a_citation(term):
    marks = ["[#12]", "[#s1:3, #14]", "［#1］", "[REDACTED:EMAIL:1]"]
    redactor = Redactor(hide=[term])
    output = redactor.redact("see {} and {}{} see {} lee@acme.io".format(*marks))
    assert [mark for mark in marks if mark in output] == marks
    assert term not in CITATION.sub("", PLACEHOLDER.sub("", output))
    assert output.count("REDACTED") == len(PLACEHOLDER.findall(output))
    assert redactor.redact(output) == output


@pytest.mark.parametrize("width", [60, 64, 76, 100_000])
def test_a_picture_in_base64_stays_whole_however_it_is_wrapped(width):
    data = base64.b64encode(random.Random(width).randbytes(300_000)).decode()
    text = "\n".join(data[at : at + width] for at in range(0, len(data), width))
    assert PLACEHOLDER.findall(Redactor().redact(text)) == []


def test_a_word_of_any_sentence_is_no_part_of_a_name():
    output = Redactor().redact("Author: The Quillfeather <q@acme.io>\nThe fix is Quillfeather's.")
    assert output.splitlines()[1] == "The fix is [REDACTED:PERSON:1]'s."


@pytest.mark.parametrize("code", ["password = rows[0][2]", "token = groups(1)[0];"])
def test_a_chain_of_subscripts_is_code(code):
    assert Redactor().redact(code) == code
