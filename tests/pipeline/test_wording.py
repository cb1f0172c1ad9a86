import ast
import json
import re
import string
from types import SimpleNamespace
from typing import get_args

import pytest

import narrator
from dsh_bridge.kit import _files as _disk
from dsh_bridge.session import Ending, Problem, Speaker
from narrator._app import cli as _cli
from narrator._app.consent import question
from narrator._app.flags import REPORT_FLAGS, SETTINGS, TERMINAL_FLAGS
from narrator._facts.model import Backing, CheckKind, Result, Status, Topic
from narrator._http import Trouble
from narrator._redaction import Kind
from narrator._report import Reading, SummaryStatus, Verdict
from tests.support.sessions import short_log
from tests.support.shared import REPOSITORY


def phrases(lang):
    folders = (REPOSITORY / folder / "locales" / lang for folder in ("templates", "dsh_bridge/kit"))
    files = (file for folder in folders for file in folder.glob("*.json"))
    pairs = [pair for file in files for pair in json.loads(file.read_bytes()).items()]
    assert len(pairs) - 1 == len(dict(pairs)), "a key besides flag.lang is in two files"
    return {key: text for key, text in pairs if not key.endswith(".one")}


def fields(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}


@pytest.mark.parametrize("lang", ["zh-CN", "ja"])
def test_every_language_has_the_same_keys_and_the_same_blanks(lang):
    blanks = {key: fields(text) for key, text in phrases(lang).items()}
    assert blanks == {key: fields(text) for key, text in phrases("en").items()}


def test_every_key_that_the_code_names_exists():
    paths = (
        path for name in ("narrator", "dsh_bridge") for path in (REPOSITORY / name).rglob("*.py")
    )
    source = "".join(path.read_text("utf-8") for path in paths)
    sayers = r"_?t|Phrase|Refusal|Declined|UploadFailed|(?:Usage|Session|Schema)Error"
    named = re.findall(rf'\b(?:(?:{sayers})\(|CannotWrite\(error,)\s*"([\w.-]+)"', source)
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
        "guard": set(Backing) - {Backing.BACKED},
        "guard.claim": set(Topic) - {Topic.CHECKS},
        "help": _cli._COMMANDS,
        "report.check": Result,
        "report.episode": set(CheckKind) - {CheckKind.RUN},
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
    assert lacking == {"POST", "UNKNOWN"}  # the last is `model.other`


def test_every_setting_is_explained_in_both_of_dshs_languages():
    groups = [SETTINGS, *(f for f in SETTINGS["properties"].values() if f["type"] == "object")]
    for field in (field for group in groups for field in group["properties"].values()):
        for wording in (field, field["x-i18n"]["zh-CN"]):
            assert wording["title"]
            assert wording["description"]


def test_the_question_says_how_much_goes_where_and_what_was_hidden():
    log = short_log("Mail ada@shop.io and bob@shop.io from 81.2.69.142")
    model = SimpleNamespace(name="acme/m1")

    def asked(level):
        report = narrator.prepare(log.session(), redact=level)
        return question(report, narrator.plan(report, model), "https://reports.test", log.id)

    assert re.fullmatch(
        r"Send about [\d,]+ tokens of this session, redacted, to acme/m1 in 1 request\?",
        asked("strict").text,
    )
    assert asked("strict").details == (
        "Redaction (strict) hid 3 values: email address 2, IP address 1.",
        "The report will also be uploaded to https://reports.test.",
    )
    assert "NOT REDACTED" in asked("off").text
