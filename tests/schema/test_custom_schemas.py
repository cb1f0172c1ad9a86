import json

import pytest
from jsonschema import Draft202012Validator

from narrator._schema import find
from narrator._schema.conform import faults, without_extras
from narrator._schema.vet import vetted
from testbed.model_server import Reply
from tests.support.https_server import Response
from tests.support.sessions import EXAMPLE
from tests.support.shared import REPOSITORY

STRING = {"type": "string"}
MOOD = {"type": "object", "properties": {"mood": {**STRING, "title": "心情"}}, "required": ["mood"]}
TEXT = json.dumps(MOOD, ensure_ascii=False, indent=2)


def with_field(field, **more):
    return {"type": "object", "properties": {"a": field}, **more}


def nested(levels):
    return STRING if levels == 0 else with_field(nested(levels - 1))


def doubling(times):
    steps = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(times)}
    return with_field({"$ref": "#/$defs/d0"}, **{"$defs": {**steps, f"d{times}": STRING}})


def prompt_for(cli, schema):
    run = cli.report(EXAMPLE, "--dry-run", "--output", "-", "--schema", schema)
    assert run.code == 0, run.err
    return run.out


@pytest.mark.parametrize("name", find.BUILT_IN)
def test_a_built_in_schema_is_valid_and_requires_every_field(name):
    document = find.built_in(name).document
    Draft202012Validator.check_schema(document)
    assert document["required"] == list(document["properties"])


def test_the_example_schema_gives_a_report(cli, llm):
    finding = {"file": "billing/charge.py", "severity": "low", "note": "Keyed by order [#53]."}
    answer = {"title": "Review", "verdict": "ready", "overview": "One key for an order [#53]."}
    answer |= {"findings": [finding], "testing": {"done": ["43 passed [#58]"], "missing": []}}
    llm.plugin.append(Reply(json.dumps({**answer, "findings": [{**finding, "extra": 1}]})))
    report = cli.report(
        EXAMPLE, "--yes", "--schema", REPOSITORY / "examples/custom-schema.json"
    ).json
    assert (report["summary"], report["meta"]["schemaName"]) == (answer, "custom-schema")
    assert {claim["check"] for claim in report["claims"]} == {"matched"}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("mood.json", TEXT.encode("utf-8-sig")),
        ("mood.json", TEXT.encode("utf-16")),
        ("mood.json", f"\n\n{TEXT}\n\n".replace("\n", "\r\n").encode()),
        ("我的 结构.JSON", TEXT.encode()),
        ("mood.txt", TEXT.encode()),
        ("mood", TEXT.encode()),
    ],
    ids=["BOM", "UTF-16", "CRLF", "Chinese name", "another ending", "no ending"],
)
def test_a_schema_as_people_save_it_is_the_same_schema(cli, name, data):
    (cli.folder / "clean.json").write_text(TEXT, encoding="utf-8")
    (cli.folder / name).write_bytes(data)
    assert prompt_for(cli, name) == prompt_for(cli, "clean.json")


def test_a_saved_schema_is_found_by_name_in_any_letter_case(cli):
    (cli.home / "schemas").mkdir(parents=True)
    (cli.home / "schemas" / "Mood.JSON").write_text(TEXT, encoding="utf-8")
    assert "心情" in prompt_for(cli, "mood")
    assert "Did you mean Mood?" in cli.report(EXAMPLE, "--schema", "moood").err


def test_a_schema_is_fetched_over_https(cli, https):
    https.response = Response(TEXT.encode())
    assert "心情" in prompt_for(cli, f"{https.url}/mood.json")


@pytest.mark.parametrize(
    ("response", "says"),
    [
        (Response(status=404), "HTTP 404"),
        (Response(status=302, headers={"location": "/other"}), "HTTP 302"),
        (Response(b" " * 4096, flood=True), "64 KiB"),
        (Response(drip="body"), "limit of 2 s"),
        (Response(headers={"content-encoding": "gzip"}), "compressed"),
    ],
)
def test_a_server_that_misbehaves_is_exit_6(cli, https, monkeypatch, response, says):
    monkeypatch.setattr(find, "_FETCH_SECONDS", 2)
    https.response = response
    run = cli.report(EXAMPLE, "--schema", f"{https.url}/s.json?key=private")
    assert run.code == 6
    assert says in run.err
    assert "private" not in run.err


REFUSED = {
    "HTTPS": "http://127.0.0.1:1/s.json",
    "64 KiB": b" " * 65_537,
    "line 1, column 9": b'{"a": 1,}',
    "not UTF-8": TEXT.encode("gbk"),
    "twice": b'{"type": "object", "type": "array"}',
    "number that JSON": b'{"maximum": NaN}',
    "root must be": {"type": "array"},
    "with properties": [MOOD],
    "see properties/a/type": with_field({"type": "text"}),
    "30 top-level": {"properties": {f"f{n}": STRING for n in range(31)}},
    "5 levels": nested(6),
    "nested past": b"[" * 30_000 + b"]" * 30_000,
    "leads back": with_field({"$ref": "#"}),
    "back to itself": {**MOOD, "$ref": "#"},
    "only inside": with_field({"$ref": "file:///etc/hostname"}),
    "points at no": with_field({"$ref": "#/$defs/gone"}),
    "not a valid JSON Schema": with_field({"$ref": "#/x"}, x={"minItems": "many"}),
    "128 KiB": doubling(40),
    "patternProperties": with_field({"patternProperties": {"(a+)+$": STRING}}),
    "draft-03": {"$schema": "http://json-schema.org/draft-03/schema#", "extends": {"$ref": "#"}},
    "pattern is not valid": with_field({"pattern": "("}),
    "repeats too much": with_field({"pattern": "((a{999}){999}){999}"}),
}


@pytest.mark.parametrize("says", REFUSED)
def test_a_bad_schema_is_exit_6_with_its_cause_before_anything_is_sent(cli, llm, says):
    schema = REFUSED[says]
    if not isinstance(schema, str):
        data = schema if isinstance(schema, bytes) else json.dumps(schema).encode()
        (cli.folder / (schema := "bad.json")).write_bytes(data)
    run = cli.report(EXAMPLE, "--yes", "--schema", schema)
    assert (run.code, llm.requests) == (6, [])
    assert says in run.err


@pytest.mark.parametrize("schema", [nested(5), {"properties": {f"f{n}": {} for n in range(30)}}])
def test_a_schema_at_the_limits_is_accepted(schema):
    assert vetted(json.dumps(schema).encode())["properties"] == schema["properties"]


def test_an_older_dialect_and_unicode_classes_work():
    draft7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
    draft7 |= {"definitions": {"word": {**STRING, "pattern": r"^\p{L}+$"}}}
    schema = vetted(
        json.dumps(with_field({"items": [{"$ref": "#/definitions/word"}]}, **draft7)).encode()
    )
    assert faults({"a": ["汉字"]}, schema) == []
    assert faults({"a": ["12"]}, schema) == [r'$.a[0]: needs pattern "^\\p{L}+$"']


def test_only_fields_that_the_schema_does_not_ask_for_are_dropped():
    schema = {"properties": {"map": {"additionalProperties": MOOD}}, "allOf": [with_field({})]}
    answer = {"a": {"free": 1}, "b": 2, "map": {"ann": {"mood": "fine", "age": 3}}}
    assert without_extras(answer, schema) == {"a": {"free": 1}, "map": {"ann": {"mood": "fine"}}}


def test_a_schemas_wording_is_redacted_and_its_structure_is_not(cli, llm):
    schema = with_field({**STRING, "description": "Ask ann@corp.io about the string"})
    (cli.folder / "s.json").write_text(json.dumps(schema))
    llm.plugin.append(Reply('{"a": "A string"}'))
    run = cli.report(EXAMPLE, "--yes", "--schema", "s.json", "--hide", "string")
    assert "ann@corp.io" not in llm.requests[0].text
    assert run.json["summary"]["a"].startswith("A [REDACTED:TERM:")
