import json
import unicodedata

import pytest

from narrator import Redactor

MARK = "[REDACTED:TERM:1]"


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("Project Orion", "Project\nOrion"),
        ("Project Orion", "project  \r\n   ORION"),
        ("Project Orion", "Project\n> Orion"),
        ("Project Orion", "Project\n12: # Orion"),
        ("Project Orion", "Project\u2003\tOrion"),
        ("Project  Orion ", "Project Orion"),
        ("Globex Corp", "**Globex** Corp"),
        ("Globex Corp", "Globex _Corp_"),
        ("Globex Corp", "`Globex` Corp"),
        ("Globex Corp", "Globex</b>&nbsp;Corp"),
        ("Globex", "**Glo**bex"),
        ("Globex", "Glo\xadbex"),
        ("O'Brien", "O’Brien"),
        ("O’Brien", "o'brien"),
        ("Rolls-Royce", "Rolls‑Royce"),
        ("Zoë Müller", unicodedata.normalize("NFD", "Zoë Müller")),
        (unicodedata.normalize("NFD", "ガンダム"), "ｶﾞﾝﾀﾞﾑ"),
        ("Bluefin", "Blueﬁn"),
        ("Straße", "STRASSE"),
        ("猎户座计划", "猎户\n座**计划**"),
        ("Orion 计划", "Orion计划"),
    ],
)
def test_a_term_is_found_however_it_is_written(term, written):
    redactor = Redactor(hide=[term])
    assert redactor.redact(f"é: {written}, and {term.strip()}.") == f"é: {MARK}, and {MARK}."


def test_a_term_is_found_across_an_escaped_line_break_and_the_json_stays_valid():
    text = json.dumps({"note": "see Project\nOrion first"})
    redacted = Redactor(hide=["Project Orion"]).redact(text)
    assert json.loads(redacted) == {"note": f"see {MARK} first"}


@pytest.mark.parametrize("text", ["for ion", "Project and Orion", "vector_ion", "or\nion"])
def test_other_words_with_a_terms_letters_stay(text):
    assert Redactor(hide=["Orion X", "Project Orion", "orion_"]).redact(text) == text
