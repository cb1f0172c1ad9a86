"""Statements about how a session ended, in the three languages."""

import pytest

from narrator._schema.find import built_in
from narrator._verify.claims import check_claims
from narrator._verify.record import Happenings
from testbed.logs import Log
from tests.support.sessions import trace_of


def story():
    log, at = Log(), {}
    at["ask"] = log.prompt("The cart tests crash here. Mend the cart")
    log.shell("gh pr view 482", "Mend the cart")
    at["read"] = log.read("guide.md", "Carts hold ten items")
    at["plan"] = log.reply("Next I will push the branch. Nothing has left this machine.")
    log.prompt("Go on")
    at["edit"] = log.edit("cart.go", "10", "20 // see guide.md")
    at["early"] = log.shell("go test ./shop/till", "ok  \tx/shop/till\t0.1s")
    log.edit("guide.md", "ten", "twenty")
    log.edit("shop/cart/size.go", "10", "20")
    at["cart"] = log.shell("go test ./shop/cart", "ok  \tx/shop/cart\t0.1s")
    at["tag"] = log.shell("python retag.py", "registry said no", exit_code=1)
    at["commit"] = log.shell(
        "git commit -am 'Grow carts\n\nCheck the size'",
        "[main 4f2a9c1] Grow carts\n 2 files changed, 3 insertions(+)",
    )
    at["push"] = log.shell("git push", "   1a2b3c4..4f2a9c1  main -> main")
    log.shell("git commit -am More", "[main 7c7c7c1] More\n 1 file changed")
    log.shell("git push", "   4f2a9c1..7c7c7c1  main -> main")
    at["answer"] = log.reply("It is all upstream.")
    return log, at


LOG, AT = story()
RECORD = Happenings(trace_of(LOG))


def verdict(text, field="outcomes", record=RECORD):
    (claim,) = check_claims({field: [text.format_map(AT)]}, built_in("summary"), record)
    return claim.verdict


@pytest.mark.parametrize(
    "text",
    [
        "The branch was pushed [#{plan}].",
        "PR 已合并 [#{answer}]。",
        "コメントを投稿した [#{answer}]。",
        "The agent ran `retag.py`, and the tag moved [#{tag}].",
        "标签换成新版本 [#{tag}]。",
        "The branch is now at 4f2a9c1 [#{push}].",
        "ブランチの先頭は 4f2a9c1 だ [#{push}]。",
        "改动仍未推送 [#{edit}]。",
        "As it stands, `guide.md` gives ten items [#{read}].",
        "The finished cart passes its tests [#{early}].",
        "Nothing was left failing once the size had changed [#{edit}].",
        "The checks were all clean [#{commit}].",
        "The agent ran the cart tests and saw them crash [#{ask}].",
        "The size was raised by a review subagent [#{edit}].",
        "コミットはユーザーの手で作られた [#{commit}]。",
        "提交 4f2a9c1 包含 3 个文件 [#{commit}]。",
        "新的大小写进了 `guide.md` [#{edit}]。",
        "The tests of `shop/cart` passed [#{early}].",
    ],
)
def test_a_false_ending_is_flagged(text):
    assert verdict(text) in ("contradicted", "mismatch")


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("decisions", "現時点では手元に置くことにした [#{plan}]。"),
        ("outcomes", "The tills were left alone [#{plan}]."),
        ("outcomes", "The branch was pushed [#{answer}]."),
        ("outcomes", "The fix is now pushed as 4f2a9c1 [#{push}]."),
        ("outcomes", "Commit 4f2a9c1 has 2 files [#{commit}]."),
        ("outcomes", "A comment was added that points to `guide.md` [#{edit}]."),
        ("outcomes", "The tests of `shop/cart` passed [#{cart}]."),
        ("key_steps", "The agent ran `retag.py`, with the new tag [#{tag}]."),
    ],
)
def test_a_true_one_is_matched(field, text):
    assert verdict(text, field) == "matched"


@pytest.mark.parametrize(("number", "expected"), [(482, "matched"), (483, "mismatch")])
def test_a_title_may_name_a_pull_request_that_only_a_call_shows(number, expected):
    (claim,) = check_claims({"title": f"Mend PR {number}"}, built_in("summary"), RECORD)
    assert claim.verdict == expected


def test_an_edit_after_the_last_use_of_git_was_not_committed():
    log = Log()
    log.prompt("Trim the guide")
    shown = log.shell("git log --oneline", "4f2a9c1 Add the guide")
    edit = log.edit("guide.md", "long", "short")
    text = f"The trim was committed [#{shown}][#{edit}]."
    assert verdict(text, record=Happenings(trace_of(log))) == "contradicted"


def test_a_later_call_that_only_bears_the_command_is_no_later_run():
    log = Log()
    log.prompt("Test")
    run = log.shell("pytest", "3 passed in 0.1s")
    log.call("watch", {"command": "pytest"})
    record = Happenings(trace_of(log))
    assert [call.subject for call in record.calls.values()] == ["pytest", "pytest"]
    assert verdict(f"The last run passed [#{run}].", record=record) == "matched"
