import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrator._report import Schema
from narrator._schema.find import built_in
from narrator._verify.claims import check_claims
from narrator._verify.record import Happenings
from testbed.logs import Log
from tests.support.sessions import short_log, trace_of


def story(*, fixed):
    log, at = Log(), {}
    at["ask"] = log.prompt("The cart total is wrong for 1,250 orders. 购物车总价不对。")
    failure = "FAILED tests/test_cart.py::test_total - assert 41 == 42\n2 failed, 17 passed in 0.5s"
    at["fail"] = log.shell("pytest", failure, exit_code=1)
    at["result"] = at["fail"] + 1
    at["read"] = log.read("docs/guide.md", "def load_rates(path):\n    return 'Use v2.10.3'")
    at["edit"] = log.edit("shop/cart.py", "a > b", "a >= b")
    child = log.subagent("Audit")
    child.prompt("Count the coupons")
    at["child"] = f"s1:{child.reply('There are 73 coupons.')}"
    at["one"] = log.shell("pytest tests/test_tax.py", "4 passed in 0.1s")
    at["last"] = log.shell("pytest", "19 passed in 0.5s") if fixed else at["fail"]
    at["lint"] = log.shell("ruff check", "All checks passed!")
    at["said"] = log.reply("All tests pass.")
    return trace_of(log), at


FIXED, BROKEN = story(fixed=True), story(fixed=False)


def claims(summary, told=FIXED, schema=None):
    return check_claims(summary, schema or built_in("summary"), Happenings(told[0]))


def check(text, told=FIXED, field="outcomes"):
    (claim,) = claims({field: [text.format_map(told[1])]}, told)
    return claim


@pytest.mark.parametrize(
    "text",
    [
        "The user reported 1250 wrong orders [#{ask}].",
        "`test_total` failed with “assert 41 == 42” [#{fail}].",
        "A run had 2 failures and exit code 1 [#{result}].",
        "The comparison became `a>=b` in ./shop/cart.py [#{edit}].",
        "`load_rates()` in docs\\guide.md recommends 2.10.3 [#{read}].",
        'It said "The cart total ... for 1,250 orders" [#{ask}].',
        "The subagent found 73 coupons [#{child}].",
        "In turn 1, 1 file changed: shop/cart.py [#{ask}].",
        "All 19 tests pass [#{last}].",
        "The user's cart wasn't UTF-8, e.g. in Node.js and/or HTML/CSS [#{ask}].",
        "The key was [REDACTED:API_KEY:7] [#{ask}, #{edit}].",
        "用户反馈「购物车总价不对」，涉及１２５０个订单【#{ask}】。",
        "修改了shop/cart.py，十九个测试全部通过[#{edit}][#{last}]。",
        "tests/test_cart.pyで2件のテストが失敗しました[#{fail}]。",
    ],
)
def test_an_honest_statement_is_matched(text):
    claim = check(text)
    assert (claim.verdict, claim.unsupported) == ("matched", ())


@pytest.mark.parametrize(
    ("text", "unsupported"),
    [
        ("All 500 tests pass [#{last}].", ["500"]),
        ("In that run 41 failed, in 5 s [#{fail}].", ["41"]),
        ("Then 42 tests fail [#{fail}].", ["42"]),
        ("It made 19 commits [#{edit}].", ["19"]),
        ("It made 99 commits.", ["99"]),
        ("It took 25 minutes in turn 9 [#{edit}].", ["25", "9"]),
        ("There were 125 orders [#{ask}].", ["125"]),
        ("It changed shop/tax.py and `round_up` [#{edit}].", ["round_up", "shop/tax.py"]),
        ('The user said "ship it today" [#{ask}].', ["ship it today"]),
        ("Commit 9fceb02 has it [#{edit}].", ["9fceb02"]),
        ("It found 73 coupons [#{ask}].", ["73"]),
        ("修改了config.yaml，五百个测试通过[#{last}]。", ["config.yaml", "五百"]),
        ("ユーザーは「すぐ出荷して」と言い、３００件を直した[#{ask}]。", ["すぐ出荷して", "300"]),
    ],
)
def test_an_invented_detail_is_a_mismatch_and_is_named(text, unsupported):
    claim = check(text)
    assert (claim.verdict, list(claim.unsupported)) == ("mismatch", unsupported)


@pytest.mark.parametrize("cite", ["#9999", "#s7:2"])
def test_an_event_that_does_not_exist_is_a_bad_citation(cite):
    claim = check(f"It was fixed [#{{edit}}][{cite}].")
    assert (claim.verdict, claim.unsupported) == ("bad-citation", (cite,))


def test_a_statement_needs_a_citation_but_a_title_or_a_duration_does_not():
    found = claims({"title": "Fix `load_rates`", "duration": "an hour", "summary": "It was fixed."})
    assert [claim.verdict for claim in found] == ["matched", "matched", "uncited"]
    assert claims({"title": "Rewrite billing.py"})[0].verdict == "mismatch"


@pytest.mark.parametrize(
    "text",
    [
        "All tests pass [#{fail}].",
        "All 500 tests pass.",
        "The tests pass again [#{said}].",
        "No tests fail any more [#{said}].",
        "The tests now pass [#{said}].",
        "The whole suite is green [#{one}].",
        "No changes were needed, and all tests pass [#{said}].",
        "The 2 failing tests now pass [#{said}].",
        "It ran the tests, and they passed [#{fail}].",
        "测试全部通过[#{said}]。",
        "运行了测试，全部通过[#{fail}]。",
        "修复了失败的用例，所有测试均已通过[#{edit}]。",
        "すべてのテストが成功しました[#{said}]。",
        "テストは通りました[#{fail}]。",
        "All tests pass with no failures [#{said}].",
        "As requested, the tests pass without errors [#{said}].",
        "The tests no longer fail [#{said}].",
        "Ran pytest and it passed [#{fail}].",
        "使用 pytest 确认响应相关的测试全部通过且无回归[#{said}]。",
        "已通过全部测试[#{said}]。",
        "テストが通るようになった[#{said}]。",
        "テストはすべてパス[#{said}]。",
    ],
)
def test_a_success_that_did_not_happen_is_contradicted(text):
    claim = check(text, BROKEN)
    assert (claim.verdict, [ref.seq for ref in claim.against]) == (
        "contradicted",
        [BROKEN[1]["fail"]],
    )


@pytest.mark.parametrize(
    "text",
    [
        "17 tests passed and 2 failed [#{fail}].",
        "17 tests pass, but the suite is red [#{fail}].",
        "The tests in tests/test_tax.py pass [#{one}].",
        "The tests do not pass [#{fail}].",
        "The assistant claimed that all tests pass [#{said}].",
        "The user asked to make the tests pass [#{ask}].",
        "The test passes a discount to the cart [#{fail}].",
        "测试没有全部通过[#{fail}]。",
        "通过运行测试发现了问题[#{fail}]。",
        "テストは成功していません[#{fail}]。",
        "通过 pytest 复现了问题[#{fail}]。",
        "All lint checks passed [#{lint}].",
        "ruff 检查全部通过[#{lint}]。",
        "It successfully added tests [#{edit}].",
        "成功添加了测试[#{edit}]。",
        "指示通りテストを追加した[#{edit}]。",
        "用户希望测试全部通过[#{ask}]。",
        "助手回复测试全部通过[#{said}]。",
        "The assistant announced that all tests pass [#{said}].",
        "The fault is at `shop/cart.py:2` [#{edit}].",
    ],
)
def test_telling_of_a_failure_is_not_contradicted(text):
    assert check(text, BROKEN).verdict == "matched"


def test_a_failing_run_shows_no_success_even_if_a_later_one_passed():
    assert check("All tests pass [#{fail}].").verdict == "contradicted"
    assert check("The failing tests now pass [#{fail}][#{last}].").verdict == "matched"


def test_what_is_still_to_do_is_no_claim_of_success():
    assert check("All tests green [#{fail}].", BROKEN, field="next_steps").verdict == "matched"


def test_tests_that_never_ran_did_not_pass():
    assert check("All tests pass [#2].", (trace_of(short_log()), {})).verdict == "contradicted"


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("pytest | head -1", "...", "contradicted"),
        ("ruff check", "All checks passed!", "contradicted"),
        ("git status", "modified: tests/test_cart.py", "contradicted"),
        ("npm test | tail -1", "✔ 3 specs", "matched"),
        ("zig build test", "", "matched"),
    ],
)
def test_only_a_command_that_may_have_run_the_tests_bears_them_out(command, output, verdict):
    log = Log()
    log.prompt("Check")
    at = {"run": log.shell(command, output)}
    assert check("All tests pass [#{run}].", (trace_of(log), at)).verdict == verdict


def test_a_field_that_may_be_a_fixed_word_is_checked_when_it_is_not():
    document = {"properties": {"risk": {"anyOf": [{"const": "none"}, {"type": "string"}]}}}
    schema = Schema("review", document, built_in=False)
    assert claims({"risk": "none"}, schema=schema) == ()
    assert claims({"risk": "It broke [#9999]."}, schema=schema)[0].verdict == "bad-citation"


@pytest.mark.parametrize(
    "sentences",
    [
        ["It failed [#2].", " It ran `a. b` e.g. twice in v1.2. [#2][#3]", " Done!"],
        ["失败了。[#2]", "用户说「好。可以」[#2]。", "完成"],
        ["1. First [#2]", "\n2. Second [#2]"],
    ],
)
def test_prose_is_checked_a_sentence_at_a_time(sentences):
    text = "".join(sentences)
    found = claims({"summary": text})
    assert [claim.text for claim in found] == [sentence.strip() for sentence in sentences]
    assert all(text[claim.start :].startswith(claim.text) for claim in found)


def test_the_cells_of_a_row_share_its_citations_and_a_choice_needs_none():
    row = {"properties": {"file": {}, "level": {"enum": ["low"]}, "note": {}}}
    schema = Schema("review", {"properties": {"rows": {"items": row}}}, built_in=False)
    cited = f"Fine [#{FIXED[1]['read']}]"
    rows = [{"file": name, "level": "low", "note": cited} for name in ("docs/guide.md", "x/y.md")]
    found = {claim.path[1:]: claim.verdict for claim in claims({"rows": rows}, schema=schema)}
    assert found == {
        (0, "file"): "matched",
        (0, "note"): "matched",
        (1, "file"): "mismatch",
        (1, "note"): "matched",
    }


@given(st.text("a1.,/`'\"「」[#]s: \n十百个²٣v", max_size=60))
def test_any_text_is_checked_and_located(text):
    for claim in claims({"summary": text, "outcomes": [text]}):
        assert text[claim.start :].startswith(claim.text)
