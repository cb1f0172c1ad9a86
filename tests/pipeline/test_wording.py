import ast
import json
import re
import string
from typing import get_args

import pytest

from dsh_bridge.session import Ending, Problem, Speaker
from narrator import _cli, _disk
from narrator._consent import Cost, question
from narrator._facts.model import CheckKind, Result, Status
from narrator._flags import REPORT_FLAGS, TERMINAL_FLAGS
from narrator._http import Trouble
from narrator._i18n import Translator
from narrator._redaction import Hidden, Kind, Level
from narrator._report import Reading, SummaryStatus, Verdict
from narrator._settings import SETTINGS
from tests.support.shared import REPOSITORY


def phrases(lang):
    files = (REPOSITORY / "templates" / "locales" / lang).glob("*.json")
    pairs = [pair for file in files for pair in json.loads(file.read_bytes()).items()]
    assert len(pairs) == len(dict(pairs)), "a key is in two files"
    return {key: text for key, text in pairs if not key.endswith(".one")}


def fields(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}


@pytest.mark.parametrize("lang", ["zh-CN", "ja"])
def test_every_language_has_the_same_keys_and_the_same_blanks(lang):
    blanks = {key: fields(text) for key, text in phrases(lang).items()}
    assert blanks == {key: fields(text) for key, text in phrases("en").items()}


def test_every_key_that_the_code_names_exists():
    source = "".join(path.read_text("utf-8") for path in (REPOSITORY / "narrator").rglob("*.py"))
    named = re.findall(r'(?:\bt\(|\b_t\(|Stop\(\s*Exit\.\w+,)\s*"([\w.-]+)"', source)
    named += [f"schema.{key}" for key in re.findall(r'_refuse\("([\w-]+)"', source)]
    assert len(named) > 100
    assert set(named) - phrases("en").keys() == {"key"}  # the example in a docstring


@pytest.mark.parametrize(
    ("prefix", "values"),
    {
        "disk": [*_disk._NAMED, *_disk._ALIKE.values()],
        "flag": [flag.name[2:] for flag in (*REPORT_FLAGS, *TERMINAL_FLAGS)],
        "network": get_args(Trouble),
        "session": Problem,
        "help": _cli._COMMANDS,
        "report.check": Result,
        "report.episode": CheckKind,
        "report.flag": set(Verdict) - {Verdict.MATCHED},
        "report.kind": Kind,
        "report.notice": SummaryStatus,
        "report.read": Reading,
        "report.status": Status,
        "report.step": Speaker,
        "report.step.ending": Ending,
    }.items(),
)
def test_every_key_that_the_code_computes_exists(prefix, values):
    assert {f"{prefix}.{value}" for value in values} - phrases("en").keys() == set()


def test_every_code_that_we_give_a_models_failure_has_a_phrase():
    paths = [*(REPOSITORY / "narrator").rglob("*.py"), REPOSITORY / "dsh_bridge/_services/llm.py"]
    sources = [path.read_text("utf-8") for path in paths]
    nodes = (
        node for text in sources if "ModelError(" in text for node in ast.walk(ast.parse(text))
    )
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    codes = {text for text in texts if re.fullmatch(r"(?!FS_|WEB_|DEEPSEEK_)[A-Z_]{4,}", str(text))}
    assert len(codes) > 20
    lacking = {code for code in codes if f"model.{code}" not in phrases("en")}
    assert lacking == {"POST", "FRAME_TOO_LARGE", "UNKNOWN"}  # the last is `model.other`


def test_every_cause_that_the_reader_gives_has_a_translation():
    folder = REPOSITORY / "dsh_bridge" / "session"
    source = "".join(path.read_text("utf-8") for path in folder.glob("*.py"))
    causes = re.findall(r'(?:LogError\([\w.]+, |detail = )f?"([^"]+)"', source)
    keys = {"cause." + re.sub(r"\{[^}]*\}|\d+", "N", cause) for cause in causes}
    assert keys == {key for key in phrases("en") if key.startswith("cause.")}


def test_every_setting_is_explained_in_both_of_dshs_languages():
    groups = [SETTINGS, *(f for f in SETTINGS["properties"].values() if f["type"] == "object")]
    for field in (field for group in groups for field in group["properties"].values()):
        for wording in (field, field["x-i18n"]["zh-CN"]):
            assert wording["title"]
            assert wording["description"]


def test_the_question_says_how_much_goes_where_and_what_was_hidden():
    hidden = [Hidden(Kind.API_KEY, 2, ()), Hidden(Kind.IP, 1, ())]
    sending = {"model": "acme/m1", "cost": Cost(3, 24500), "upload_to": "https://reports.test"}
    asked = question(Translator("en"), level=Level.STRICT, hidden=hidden, **sending)
    assert asked.text == (
        "Send about 24,500 tokens of this session, redacted, to acme/m1 in 3 requests?"
    )
    assert asked.details == (
        "Redaction (strict) hid 3 values: API key 2, IP address 1.",
        "The report will also be uploaded to https://reports.test.",
    )
    assert "NOT REDACTED" in question(Translator("en"), level=Level.OFF, hidden=[], **sending).text
