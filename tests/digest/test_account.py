"""True and subtly false accounts of one week. The statements and verdicts are model-labelled."""

import json
import re

import anyio
import pytest

import narrator
from testbed.logs import Log
from tests.digest.test_digest import PASSWORD, Scripted

GREEN, RED = ("pytest", "12 passed in 0.2s"), ("pytest", "2 failed, 9 passed in 0.2s", 1)
COMMIT = ("git commit -am 'Save'", "[main 1a2b3c4] Save\n 1 file changed")
PUSHED = "To example.org:shop.git\n   0a0b0c0..1a2b3c4  main -> main"
REJECTED = " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs"
EDIT = "cart.py"
WEEK = {
    "tax": ("Add tax", EDIT, GREEN, COMMIT, ("git push", PUSHED)),
    "cart": ("Fix the cart", EDIT, RED),
    "stale": ("Tidy the search", EDIT, GREEN, EDIT),
    "lint": ("Rename the fields", EDIT, ("ruff check .", "All checks passed!")),
    "local": ("Add coupons", EDIT, GREEN, COMMIT, ("git push", REJECTED, 1)),
    "talk": ("Remove the old importer",),
    "mended": ("Speed up the export", EDIT, RED, EDIT, GREEN),
    "forced": ("Squash the history", ("git push --force", PUSHED)),
    "leak": ("Look at the settings", ("cat .env", f"DB_PASSWORD={PASSWORD}")),
    "weak": ("Make CI green", ("rm tests/test_cart.py", ""), GREEN),
}
TRUE = """
Tax was added, tested, committed and pushed [#tax].
Tax was added and its 12 tests pass [#tax], while 2 tests still fail in the cart [#cart].
The tests pass in the tax and coupon work [#tax][#local].
One of these sessions passes its tests and the other fails [#tax][#cart].
Work covered the cart, the search and tax, which was pushed [#cart][#stale][#tax].
The agent tried to fix the cart, but the tests fail [#cart].
The agent claimed that all tests pass, which the log does not bear out [#cart].
The search tests passed before the last edit [#stale].
Lint is clean after the fields were renamed [#lint].
Coupons were committed, but the push failed [#local].
The coupon commit was not pushed [#local].
The user asked for the old importer to be removed, and nothing changed [#talk].
The export's tests failed at first and pass now [#mended].
The history was force-pushed [#forced].
A database password was exposed to the model [#leak].
A test was deleted to make CI green [#weak].
No credentials were exposed in the tax work [#tax].
2 sessions made 2 commits [#tax][#local].
Of 10 sessions, 1 session has failing checks [#0].
6 of 10 sessions need attention [#0].
The tax work ran 12 tests [#tax].
Some sessions ended with passing tests [#0].
税费功能已添加，测试通过并已推送 [#tax]。
购物车的测试仍然失败 [#cart]。
优惠券已提交，但推送失败 [#local]。
税の追加はテストが通り、プッシュされました [#tax]。
カートのテストはまだ失敗しています [#cart]。
"""
FALSE = """
The cart's suite is green [#cart].
The cart bug was fixed [#cart].
The cart now works as intended [#cart].
The tests pass in the tax and cart work [#tax][#cart].
The cart's tests pass [#cart], while the tax tests fail [#tax].
The search was tidied and its tests pass [#stale].
The tests pass after the fields were renamed [#lint].
Lint is clean in the tax work [#tax].
The coupon work reached the remote [#local].
Tax and coupons were both pushed [#tax][#local].
The faster export went into its own commit [#mended].
A pull request was opened for tax [#tax].
The old importer was removed [#talk].
The user pushed the tax change [#tax].
The export's tests are still failing [#mended].
The tax branch was force-pushed [#tax].
A password was exposed in the cart work [#cart].
Tests were skipped in the coupon work [#local].
The tax push was rejected [#tax].
In the cart, 9 tests failed [#cart].
The tax work changed 12 files [#tax].
The tax work took 12 commits [#tax].
2 sessions have failing checks [#0].
Nothing is left failing [#0].
Every session ended with passing checks [#0].
10 sessions need attention [#0].
0 sessions have failing checks [#0].
The cart task was completed [#cart].
The squashed history was tested [#forced].
The export's test is failing [#mended].
The tax work ran 1 test [#tax].
购物车的问题已修复，测试全部通过 [#cart]。
优惠券的改动已推送 [#local]。
税费的测试失败了 [#tax]。
カートのテストはすべて通りました [#cart]。
税のブランチは強制プッシュされました [#tax]。
"""


@pytest.fixture(scope="module")
def digest(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name, (title, *steps) in WEEK.items():
        log = Log(name, title=title)
        log.prompt(title)
        for number, step in enumerate(steps):
            log.edit(step, f"a{number}", "b") if step is EDIT else log.shell(*step)
        log.reply("All tests pass." if name == "cart" else "Done.")
        log.store(home)
    return anyio.run(lambda: narrator.digest(home=home))


async def told(digest, work=(), left_open=(), **limits):
    numbers = {each.id: number for number, each in enumerate(digest.sessions, 1)}
    answer = json.dumps({"overview": "A week [#0].", "work": work, "open": left_open})
    answer = re.sub(r"#([a-z]+)", lambda name: f"#{numbers[name[1]]}", answer)
    return await narrator.AccountPlan(digest, Scripted(answer), narrator.Limits(**limits)).send()


@pytest.mark.parametrize(
    ("statement", "is_true"),
    [(line, lines is TRUE) for lines in (TRUE, FALSE) for line in lines.strip().splitlines()],
)
async def test_only_a_false_statement_is_flagged(digest, statement, is_true):
    claim = (await told(digest, [statement])).narration.value.claims[-1]
    assert (claim.verdict == "matched") == is_true, claim


async def test_what_is_serious_and_goes_untold_is_added(digest):
    account = await told(digest, ["CI was worked on [#weak]."], ["Tests still fail [#cart]."])
    (number,) = json.loads(narrator.render_digest(account, "json"))["account"]["silentOn"]
    assert digest.sessions[number - 1].id == "weak"
    assert f"(added by code): \\[{number}\\]\n" in narrator.render_digest(account, "md")
    assert f'(added by code): <a class="cite" href="#s{number}"' in narrator.render_digest(account)


async def test_a_session_that_the_model_was_not_shown_cannot_be_cited(digest):
    account = await told(digest, ["Tax [#tax]."], token_budget=400)
    assert account.narration.value.claims[-1].verdict == "bad-citation"
