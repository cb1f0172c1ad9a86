import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from dsh_bridge.kit import Refusal, parse_line, typed_language, with_defaults
from dsh_bridge.kit._settings import _flaw as flaw
from narrator import PHRASES
from narrator._app.exits import Exit, exit_code
from narrator._app.flags import REPORT_FLAGS, SETTINGS
from narrator._app.options import resolve_options
from tests.support.shared import REPOSITORY

HOME = REPOSITORY / "dsh-home"


def options(line, **settings):
    arguments = parse_line(line, REPORT_FLAGS)
    lang = typed_language(line.split()) or settings.get("lang", "zh-CN")
    return resolve_options(arguments, with_defaults(SETTINGS, settings), HOME, lang)


def refusal(line, **settings):
    with pytest.raises(Refusal) as stop:
        options(line, **settings)
    assert exit_code(stop.value) is Exit.USAGE
    return stop.value.text(PHRASES("en"))


def test_the_defaults_are_the_documented_ones():
    chosen = options("")
    assert (chosen.lang, chosen.schema, chosen.level) == ("zh-CN", "summary", "strict")
    assert (chosen.format, chosen.output, chosen.detail) == ("html", "trace-narrate", "full")
    assert (chosen.limits.token_budget, chosen.limits.max_tokens, chosen.limits.max_calls) == (
        12000,
        2048,
        8,
    )
    assert (chosen.ask_first, chosen.upload, chosen.model) == (True, None, "")
    assert chosen.schema_dir == HOME / "schemas"
    assert (chosen.audit.folder, chosen.audit.max_bytes) == (HOME / "trace-narrator", 2**20)


@pytest.mark.parametrize(
    "line",
    [
        "--token-budget 4000 --output 'my notes'",
        '--token-budget=4000 --output="my notes"',
        "—token-budget 4000 –output “my notes”",
        "——token—budget＝4000　－－output ‘my notes’",
        "\n--token-budget\t４０００\n--output=「my notes」 ",
        "--token-budget 9000 --token-budget 4000 --output ”my notes”",
    ],
)
def test_every_spelling_of_a_command_line_means_the_same(line):
    assert (options(line).limits.token_budget, options(line).output) == (4000, "my notes")


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (r"C:\Users\me\reports", r"C:\Users\me\reports"),
        ('"C:\\My Reports\\"', "C:\\My Reports\\"),
        (r"\\server\share", r"\\server\share"),
        ("O'Brien", "O'Brien"),
        ('"O’Brien — Ltd"', "O’Brien — Ltd"),
        ("—dash", "—dash"),
        ("a#b=c", "a#b=c"),
    ],
)
def test_a_value_arrives_as_it_was_typed(typed, value):
    assert options(f"--hide {typed} --yes").hide == (value,)
    assert options(f"--hide={typed} --yes").hide == (value,)


def test_flags_beat_settings_but_terms_add_up():
    chosen = options("--lang JA --hide b", lang="en", format="md", hideTerms=["a"])
    assert (chosen.lang, chosen.format, chosen.hide) == ("ja", "md", ("a", "b"))


@pytest.mark.parametrize(
    ("line", "full"),
    [("--format md", False), ("--format md --detail full", True), ("--detail brief", False)],
)
def test_detail_is_brief_by_itself_only_for_markdown(line, full):
    assert (options(line).detail == "full") is full


@pytest.mark.parametrize("line", ["--yes", "--no-confirm"])
def test_the_question_can_be_waived(line):
    assert not options(line).ask_first
    assert not options("", confirmBeforeSend=False).ask_first


def test_turns_are_numbers_and_ranges():
    assert options("--turns 1-3,5").turns == options("--turns １–３，５").turns == ((1, 3), (5, 5))


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("--fromat md", "Did you mean --format?"),
        ("--format", "--format needs a value: html|md|json"),
        ("--format --yes", "--format needs a value"),
        ("--yes=no", "--yes takes no value"),
        ("--redact strct", "Did you mean strict?"),
        ("--token-budget 2999", "--token-budget must be a whole number from 3000 to 100000"),
        ("--max-tokens lots", "from 256 to 8192"),
        ("--max-calls 65", "from 1 to 64"),
        ("--turns 3-1", "rising ranges"),
        ("--turns 0", "rising ranges"),
        ("--output ''", "--output is not valid"),
        ("--output a\0b", "null character"),
        ("one two", "Too many arguments"),
        ('--hide "open', "not closed"),
        ("--upload", "needs an endpoint"),
        ("--upload http://reports.test/", "HTTPS"),
        ("--upload https://me:hunter2@reports.test/", "no password"),
        ("--upload https://reports.test:port/", "HTTPS"),
    ],
)
def test_a_mistake_is_named(line, says):
    assert says in refusal(line)


def test_a_bad_setting_is_named_unless_a_flag_overrides_it():
    assert "tokenBudget must be" in refusal("", tokenBudget=5)
    assert "audit.keep must be" in refusal("", audit={"keep": -1})
    assert "https://" in refusal("", upload={"endpoint": "http://reports.test/"})
    assert options("--token-budget 3000", tokenBudget=5).limits.token_budget == 3000


def test_settings_are_judged_as_jsonschema_would_judge_them():
    groups = [SETTINGS, SETTINGS["properties"]["audit"], SETTINGS["properties"]["upload"]]
    fields = [f for group in groups for f in group["properties"].values() if f["type"] != "object"]
    values = [
        None,
        True,
        -1,
        0,
        1,
        65,
        3000,
        10**6,
        1.5,
        "",
        "en",
        "a b",
        "https://x",
        [],
        ["a"],
        [1],
    ]
    for field in fields:
        for value in values:
            fits = flaw(value, field) is None
            assert fits == Draft202012Validator(field).is_valid(value), (value, field)


def test_a_refusal_does_not_repeat_a_value():
    assert "hunter2" not in refusal("--token=hunter2") + refusal("--lang hunter2")


def test_nothing_is_uploaded_without_the_flag():
    upload = {"endpoint": "https://reports.test/in", "authEnv": "TOKEN"}
    assert options("", upload=upload).upload is None
    assert options("--upload --yes", upload=upload).upload.url == "https://reports.test/in"


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://REPORTS.test:443/other", "TOKEN"),
        ("https://reports.test:8443/in", ""),
        ("https://reports.test.elsewhere.test/in", ""),
    ],
)
def test_the_token_goes_only_to_the_configured_origin(url, variable):
    upload = {"endpoint": "https://reports.test/in", "authEnv": "TOKEN"}
    assert options(f"--upload {url}", upload=upload).upload.token_variable == variable


def test_the_language_is_found_on_a_line_that_does_not_parse():
    assert (typed_language(["--oops", "—lang", "ja"]) or "zh-CN") == "ja"
    assert (typed_language(["--lang", "klingon"]) or "zh-CN") == "zh-CN"


PIECES = [flag.name for flag in REPORT_FLAGS] + [" ", " ", "=", '"', "“", "—", "-", "--", "5", "en"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_line_gives_options_or_a_usage_error(line):
    try:
        assert options(line).lang in ("zh-CN", "en", "ja")
    except Refusal as stop:
        assert exit_code(stop) is Exit.USAGE  # noqa: PT017
