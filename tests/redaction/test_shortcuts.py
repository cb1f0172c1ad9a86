"""What makes a long session quick to redact must hide the same as the slow way."""

import base64
import random

import pytest

from narrator import Redactor
from narrator._redaction import batches, remembering
from narrator._redaction.rules.phrases import may_hold_phrase, phrases_in
from testbed.redaction_cases import cases, fill

PASSWORD = fill("‹a4›/‹a4›@‹a6›7", random.Random(1))
WORDS = "ripple lunar oyster fabric tunnel helmet crater nephew spoon violin marble cactus"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("before", range(3))
@pytest.mark.parametrize("margin", ["", "a ", "ab ", "界: ", "abcd "])
def test_among_very_many_values_one_is_still_found_in_base64(monkeypatch, encode, before, margin):
    monkeypatch.setattr(remembering, "_MOST_ENCODED", 0)
    encoded = encode(b"x" * before + PASSWORD.encode()).decode()
    texts = ("a", "ab c", margin + encoded, f"password = '{PASSWORD}'")
    hidden = Redactor().protect(texts).value
    assert hidden[:3] == ("a", "ab c", f"{margin}[REDACTED:PASSWORD:1]")


def test_texts_give_the_same_result_however_they_are_batched(monkeypatch):
    texts = tuple(
        case.text for case in random.Random(1).sample(list(cases("credentials", "plain", 1)), 300)
    )
    together = Redactor().protect(texts).value
    monkeypatch.setattr(batches, "_BATCH", 0)
    assert Redactor().protect(texts).value == together != texts


def test_nothing_is_found_across_two_texts():
    texts = ("password = ", "total_count", PASSWORD[:7], PASSWORD[7:])
    assert Redactor().protect((*texts, f"password = '{PASSWORD}'")).value[:4] == texts


@pytest.mark.parametrize(
    "layout", ["{word} ", "{word}, ", "{n}. {word}\n", "{n}: {word}\n", '"{word}",', "{word}\n"]
)
def test_the_quick_look_for_a_recovery_phrase_misses_none(layout):
    text = "".join(layout.format(n=n, word=word) for n, word in enumerate(WORDS.split(), 1))
    assert list(phrases_in(text))
    assert may_hold_phrase(text)
    assert not may_hold_phrase("Fixed the totals: they now return early on an empty cart.")
