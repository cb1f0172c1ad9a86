"""The words by which a sentence tells who acted, how it went, and when."""

import re

import pytest

from narrator._facts.claims.telling import Cue, cues_in, languages, words

TABLES = [(name, cue) for name in languages() for cue in Cue]


def has(cue, text):
    if cue.endswith("-after"):
        return bool(words(cue).match(text))
    return bool(words(cue).search(text)) if cue.endswith("-before") else cue in cues_in(text)


@pytest.mark.parametrize(("language", "cue"), TABLES)
def test_a_cue_is_in_its_examples_and_not_in_its_counter_examples(language, cue):
    table = languages()[language][cue]
    assert table["examples"]
    assert [text for text in table["examples"] if not has(cue, text)] == []
    assert [text for text in table["counter"] if has(cue, text)] == []
    assert not re.search(r"(?<!\\)[*+]|,\}", re.sub(r"\[[^\]]*\]", "", table["pattern"]))
