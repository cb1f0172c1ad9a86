import json

import pytest

from narrator import Redactor
from testbed.redaction_cases import FRAMES, cases
from tests.support.shared import needs_shared, shared_module

SEED = 0
each_frame = pytest.mark.parametrize("frame", FRAMES)


@each_frame
@pytest.mark.parametrize(("group", "level"), [("credentials", "minimal"), ("personal", "strict")])
def test_secrets_are_hidden_and_the_text_around_them_stays(group, level, frame):
    results = [(case, Redactor(level).redact(case.text)) for case in cases(group, frame, SEED)]
    assert [output for case, output in results if case.leaks(output)] == []
    assert [output for case, output in results if case.is_damaged(output)] == []


@each_frame
def test_harmless_text_is_unchanged(frame):
    texts = [case.text for case in cases("harmless", frame, SEED)]
    assert [Redactor().redact(text) for text in texts] == texts


@pytest.mark.parametrize("frame", ["plain", "colour", "json in json"])
@pytest.mark.parametrize("group", ["credentials", "personal"])
def test_a_second_redaction_changes_nothing(group, frame):
    outputs = [Redactor().redact(case.text) for case in cases(group, frame, SEED)]
    assert [Redactor().redact(output) for output in outputs] == outputs


@pytest.mark.parametrize("group", ["credentials", "personal"])
def test_json_inside_json_still_parses(group):
    for case in cases(group, "json in json", SEED):
        inner = json.loads(Redactor().redact(case.text))["output"]
        assert list(json.loads(inner)) == ["output"]


@needs_shared
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_reference_cases_reach_their_figures(seed):
    reference = list(shared_module("redaction/cases.py").generate(seed))
    outputs = [Redactor().redact(case["text"]) for case in reference]
    score = shared_module("redaction/score.py").score(reference, outputs)
    assert score.credential_recall.value >= 0.99
    assert score.personal_recall.value >= 0.99
    assert score.keep_damaged.value <= 0.005
