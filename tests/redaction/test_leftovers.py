import pytest

from narrator import leftovers

KEY = "q7Xv" + "2LmZ9pKd" + "4TbW8nRc"
UUID = "7f3b2c1a-9d4e-4b6f-8a2c-5e1d0f9b7c3a"


@pytest.mark.parametrize(
    ("text", "kind", "term"),
    [
        (f"the box wants {KEY} first", "key", KEY),
        ("curl https://billing.globex.dev/v1", "host", "billing.globex.dev"),
        ("ping db7.internal", "host", "db7.internal"),
        ('{"output": "one\\nglobex.com\\n"}', "host", "globex.com"),
        ("部署到globex.cn上", "host", "globex.cn"),
        ("git@github.com:globex/shop.git", "account", "globex"),
        ("aws s3 ls s3://globex-invoices/", "account", "globex-invoices"),
        ("A fix for Globex. Tell them at Globex.", "name", "Globex"),
        ("这是给Globex做的，请通知Globex。", "name", "Globex"),
        ("合同方：星澜科技有限公司", "name", "星澜科技有限公司"),
        (f'tenant_id = "{UUID}"', "id", UUID),
        ("arn:aws:iam::482910375621:role/x", "id", "482910375621"),
    ],
)
def test_each_kind_is_found(text, kind, term):
    assert [(each.kind, each.text) for each in leftovers(text)] == [(kind, term)]


@pytest.mark.parametrize(
    "text",
    [
        "See https://docs.python.org/3/ and https://example.com, then main.py, self.app, os.path",
        'import "github.com/spf13/cobra"',
        f"commit {'3fa9c1d2' * 5}, run {UUID}, 20260626T221618Z-grader, test_utf8_base64_trip",
        "It runs on Linux with Python, and on Linux with Python alone. It is for Globex.",
        "press the Save button, then Save again, to save it or save them",
        "in the Documentation and the Settings, see Documentation or Settings",
        "user=[REDACTED:USER:1] at [REDACTED:IP:2]",
    ],
)
def test_what_every_session_has_is_not_listed(text):
    assert leftovers(text) == []


def test_the_list_is_short_and_ranked_and_shows_where():
    hosts = " ".join(f"https://shop{n}.globex.net/{page}" for n in range(40) for page in range(n))
    found = leftovers(f"{hosts}\nuse {KEY} here\nnext")
    assert [each.text for each in found] == [
        KEY,
        *(f"shop{n}.globex.net" for n in range(39, 34, -1)),
    ]
    assert (found[0].before, found[0].after) == ("use ", " here")
