"""Every rule, alone, against its own examples."""

import random
import re
import tomllib
from pathlib import Path

import pytest

from narrator import Redactor
from narrator._redaction import rules
from narrator._redaction.scan import Rule, Scanner, hides
from testbed.redaction_cases import Case, fill

RULES = rules.all_rules()


def read(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))


ENTRIES = list(read(Path(__file__).with_name("examples.toml")).items())
for path in Path(rules.__file__).parent.glob("*.toml"):
    ENTRIES += [entry for form in read(path).values() for entry in form.items()]
RECORDS = dict(ENTRIES)


def drawn(templates):
    assert templates
    for template in templates:
        for seed in range(3):
            yield Case(fill(template.replace("⏎", "\n"), random.Random(f"{seed} {template}")))


def found(rule, text):
    return [text[start:end] for start, end, _ in sorted(set(Scanner([rule]).scan(text)))]


def test_ids_are_unique_and_each_has_one_set_of_examples():
    assert sorted(rule.id for rule in RULES) == sorted(RECORDS) == sorted(id_ for id_, _ in ENTRIES)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_a_rule_finds_its_examples_and_passes_over_its_counter_examples(rule):
    for case in drawn(RECORDS[rule.id]["examples"]):
        assert found(rule, case.text) == re.findall("⟦(.*?)⟧", case.marked, re.DOTALL) != []
        assert not case.leaks(Redactor(rule.level).redact(case.text))

    anywhere = Rule("anywhere", rule.anchors, ".", hides(None))
    for case in drawn(RECORDS[rule.id]["counter_examples"]):
        assert found(anywhere, case.text), "the rule is not even tried on this"
        assert found(rule, case.text) == []


def test_every_vendors_prefix_marks_a_key():
    [rule] = (rule for rule in RULES if rule.id == "vendor-prefix")
    keys = [case.text for case in drawn([f"{prefix}‹a40›" for prefix in rule.anchors])]
    assert [key for key in keys if found(rule, key) != [key]] == []
