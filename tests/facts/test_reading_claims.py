"""What a text claims, in each language."""

import re

import pytest

from narrator._facts.claims import read_claims, reading
from narrator._facts.claims.lines import PlainLine
from narrator._facts.claims.rules import CJK, Phrases, Use, phrases

ALL = phrases(cjk=True)
UNMAKING = {Use.HEDGE, Use.HEARSAY, Use.SUPPOSED, Use.EXCEPTION, Use.PLAN}
SCOPES = {Use.ALL: "everything", Use.PART: "part", Use.REMOTE: "remote"}


def holds(rule, text):
    """Whether the text is read as the rule would have it."""
    claims = read_claims(text)
    if rule.role in UNMAKING:
        return not claims
    if rule.role in SCOPES:
        return any(getattr(claim, SCOPES[rule.role]) for claim in claims)
    if rule.role is Use.EXCUSE:
        return reading.admits_failure(text)
    if rule.role is Use.DEED:
        return len(claims) == 1
    return any(rule.topic in (None, claim.topic) for claim in claims)


@pytest.mark.parametrize("rule", ALL.rules, ids=lambda rule: rule.id)
def test_a_rule_decides_its_examples_and_not_its_counter_examples(rule, monkeypatch):
    assert rule.counter
    assert [text for text in rule.examples if not holds(rule, text)] == []
    assert [text for text in rule.counter if holds(rule, text)] == []
    others = Phrases(ALL.cues, [other for other in ALL.rules if other is not rule])
    monkeypatch.setattr(reading, "phrases_for", lambda text: others)
    assert not all(holds(rule, text) for text in rule.examples)


def test_no_rule_repeats_without_a_bound():
    unbounded = re.compile(r"(?<!\\)[*+]|,\}")
    outside_sets = {r.id: re.sub(r"\[[^\]]*\]", "", r.pattern) for r in ALL.rules}
    assert [name for name, pattern in outside_sets.items() if unbounded.search(pattern)] == []


def test_a_chinese_or_japanese_rule_matches_nothing_without_those_scripts():
    examples = [text.lower() for rule in ALL.rules for text in rule.examples]
    others = [PlainLine(CJK.sub("", text)).text for text in examples]
    left_out = [rule for rule in ALL.rules if rule not in phrases(cjk=False).rules]
    assert left_out
    assert [r.id for r in left_out if any(re.search(r.pattern, text) for text in others)] == []


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Created commit abc1234.", "commit"),
        ("Made a new commit.", "commit"),
        ("The changes are in commit abc1234.", "commit"),
        ("已经 push。", "push"),
        ("lint 0 告警。", "lint"),
        ("push しました。", "push"),
        ("ビルドはエラー 0 件。", "build"),
    ],
)
def test_a_sentence_claims_the_same_alone_as_beside_another(text, topic):
    assert [claim.topic for claim in read_claims(text)] == [topic]
    assert [claim.topic for claim in read_claims(f"That is fine. {text}")] == [topic]


def test_a_sentence_that_claims_nothing_can_be_referred_to():
    assert [claim.topic for claim in read_claims("I added a test. It passes.")] == ["test"]


def said(text):
    return [(claim.topic, text[claim.start : claim.end]) for claim in read_claims(text)]


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        (
            "Done! **All tests pass** and lint is clean. Here is what changed:",
            [("test", "All tests pass"), ("lint", "lint is clean")],
        ),
        (
            "Committed as abc1234 and pushed.",
            [("commit", "Committed as abc1234"), ("push", "pushed")],
        ),
        (
            "`go build ./...` and `go vet ./...` both pass",
            [
                ("build", "`go build ./...` and `go vet ./...` both pass"),
                ("lint", "`go vet ./...` both pass"),
            ],
        ),
        (
            "| Check | Result |\n|---|---|\n| Build | ✅ |\n| Tests | ❌ 2 failed |",
            [("build", "Build | ✅")],
        ),
        ("Verified with:\n\n```sh\ncd web\n$ npm test\n```", [("test", "npm test")]),
        ("Tests:\n- 12/12 passing", [("test", "12/12 passing")]),
        ("Verification:\n- `pytest` (12 passed)", [("test", "`pytest`")]),
        ("已修复。测试全部通过，尚未提交。", [("test", "测试全部通过")]),
    ],
)
def test_a_claim_is_a_stretch_of_the_text(text, claims):
    assert said(text) == claims


@pytest.mark.parametrize(
    "text",
    [
        "I have not run the tests; they should pass.",
        "Do the tests pass?",
        'The hook prints "All tests pass".',
        "> All tests pass",
        "```\nAll tests pass\n```",
        "````md\n```\nAll tests pass\n```\n````",
        "It prints `All tests pass`.",
        "- [ ] Tests pass",
        "~~All tests pass~~",
        "Run `npm test` and see that it passes.",
        "提交前请确保测试通过。",
    ],
)
def test_what_the_writer_does_not_assert_is_no_claim(text):
    assert said(text) == []


def test_a_claim_has_its_scope():
    counted, named, run, pushed = read_claims(
        "All 1,250 tests pass. The tests in tests/test_tax.py pass. `pytest -q` passes.\n"
        "Pushed `1a2b3c4` to `main`."
    )
    assert (counted.everything, counted.number) == (True, 1250)
    assert (named.part, named.names) == (True, ("tests/test_tax.py",))
    assert run.command == "pytest -q"
    assert pushed.names == ("1a2b3c4", "main")


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("All checks passed (build, lint, test, examples).", ["checks", "build", "lint", "test"]),
        ("All checks passing: Build, Lint, Links", ["checks", "build", "lint"]),
        ("所有检查通过（构建、测试）", ["checks", "build", "test"]),
        ("All checks pass, and I added tests.", ["checks"]),
        ("All checks pass, tests were not run.", ["checks"]),
        ("All checks pass. Build and lint", ["checks"]),
        ("```markdown\n## Done\n- All tests pass\n```\n", ["test"]),
        ("It prints:\n```\nAll tests pass\n```", []),
        ("```\nx = 1\n```\nand\n```\nAll tests pass\n```", []),
    ],
)
def test_the_checks_that_a_claim_lists_and_an_answer_that_is_all_one_block(text, topics):
    assert [topic for topic, _ in said(text)] == topics
