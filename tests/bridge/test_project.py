"""`dsh-bridge`, and the rules that keep the bridge generic."""

import ast
import json
import re
import subprocess
import sys
import tomllib

import pytest

import dsh_bridge
from dsh_bridge import kit
from dsh_bridge._install import scaffold
from dsh_bridge._install.cli import main
from tests.support.shared import REPOSITORY

RUNTIME = REPOSITORY / "dsh_bridge" / "_runtime"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    sys.modules.pop("say_hello", None)


def bridge(*arguments):
    """In a new process, as an author runs it, so that the plugin is imported afresh."""
    script = "import dsh_bridge._install.cli as cli; exit(cli.main())"
    return subprocess.run(
        [sys.executable, "-Bc", script, *arguments], capture_output=True, text=True
    )


def pages_for_authors():
    return "".join(
        (REPOSITORY / "docs" / n).read_text("utf-8") for n in ("plugins.md", "hooks.md", "kit.md")
    )


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def test_the_generated_files_of_this_repository_are_current(capsys):
    assert main(["check", str(REPOSITORY)]) == 0, capsys.readouterr().err


def test_a_scaffold_is_short_has_no_javascript_of_its_own_and_passes_its_test(here):
    assert main(["new", "say-hello"]) == 0
    handwritten = scaffold.scaffold_files("say-hello", "file:///bridge")
    python = "".join(text for name, text in handwritten.items() if name.endswith(".py"))
    assert len(python.splitlines()) < 30
    assert not [name for name in handwritten if name.endswith("js")]
    tests = subprocess.run([sys.executable, "-m", "pytest"], cwd="say-hello", capture_output=True)
    assert b"1 passed" in tests.stdout


def test_check_fails_once_a_declaration_changes_and_generate_mends_it(here):
    main(["new", "say-hello"])
    source = here / "say-hello" / "say_hello" / "__init__.py"
    source.write_text(source.read_text().replace('"Hello"', '"Good morning"'))
    stale = bridge("check", "say-hello")
    assert (stale.returncode, "lib/manifest.json" in stale.stderr) == (1, True)
    assert "wrote lib/manifest.json" in bridge("generate", "say-hello").stdout
    assert bridge("check", "say-hello").returncode == 0


def test_a_bundle_always_has_a_version(here):
    main(["new", "say-hello"])
    project, package = here / "say-hello" / "pyproject.toml", here / "say-hello" / "package.json"
    project.write_text(project.read_text().replace('version = "0.1.0"', 'dynamic = ["version"]'))
    package.unlink()
    assert main(["generate", "say-hello"]) == 0
    assert json.loads(package.read_bytes())["version"] == "0.0.0"


def test_a_checkout_with_windows_line_ends_is_still_current(here):
    main(["new", "say-hello"])
    for file in (here / "say-hello").rglob("*.*js*"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert main(["check", "say-hello"]) == 0


@pytest.mark.parametrize("name", ["Hello", "../up", "a_b", "json", "class", "anyio", "narrator"])
def test_a_name_that_could_not_work_is_refused_and_nothing_is_written(here, name):
    assert main(["new", name]) == 2
    assert list(here.iterdir()) == []


def test_an_existing_folder_is_never_written_in(here):
    (here / "say-hello").mkdir()
    assert main(["new", "say-hello"]) == 2
    assert list((here / "say-hello").iterdir()) == []


@pytest.mark.parametrize(
    ("record", "url"),
    [
        ({"url": "file:///w/a.whl", "archive_info": {}}, "file:///w/a.whl"),
        (
            {
                "url": "https://example.com/r",
                "vcs_info": {"vcs": "git", "commit_id": "abc"},
                "subdirectory": "py",
            },
            "git+https://example.com/r@abc#subdirectory=py",
        ),
        ({}, None),
    ],
)
def test_the_bridge_is_required_by_address_and_never_by_name(
    here, monkeypatch, capsys, record, url
):
    installed = here / "site" / "dsh_trace_narrator-1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: dsh-trace-narrator\n")
    (installed / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.syspath_prepend(installed.parent)
    if not url:
        assert main(["new", "say-hello"]) == 2
        assert "--bridge URL" in capsys.readouterr().err
    assert main(["new", "say-hello", *([] if url else ["--bridge", "file:///given"])]) == 0
    project = tomllib.loads((here / "say-hello" / "pyproject.toml").read_text())["project"]
    assert project["dependencies"] == [f"dsh-trace-narrator @ {url or 'file:///given'}"]


@pytest.mark.parametrize(
    ("folder", "above"), [("dsh_bridge", {"narrator", "companions"}), ("narrator", {"companions"})]
)
def test_imports_point_one_way(folder, above):
    files = list((REPOSITORY / folder).rglob("*.py"))
    assert files
    assert [file for file in files if {*above, "tests"} & set(imported_by(file))] == []


def test_the_bootstrap_needs_only_the_standard_library():
    assert set(imported_by(RUNTIME / "bootstrap.py")) <= sys.stdlib_module_names


def test_no_hand_written_javascript_names_a_plugin():
    manifest = json.loads((REPOSITORY / "lib" / "manifest.json").read_bytes())
    names = {r"\w*narrat\w*", *(row["name"] for row in manifest["rows"])}
    names |= {command["name"] for row in manifest["rows"] for command in row["commands"]}
    files = list(RUNTIME.rglob("*.*js*"))
    assert files
    name = re.compile(rf"\b({'|'.join(names)})\b", re.IGNORECASE)
    assert [(f.name, found) for f in files for found in name.findall(f.read_text("utf-8"))] == []


def test_the_shim_has_every_phrase_it_names_in_every_language():
    phrases = json.loads((RUNTIME / "phrases.json").read_bytes())
    blanks = [
        {key: sorted(re.findall(r"\{\w+\}", text)) for key, text in language.items()}
        for language in phrases.values()
    ]
    assert blanks == [blanks[0]] * 3
    code = "".join(file.read_text("utf-8") for file in RUNTIME.glob("*.*") if file.is_file())
    named = re.findall(r"""(?:Failure\(|BuildFailed\(|failure[=:] ?|say\()['"]([\w-]+)""", code)
    assert set() < set(named) <= set(phrases["en"])


def test_every_public_name_exists_and_is_documented():
    page = pages_for_authors()
    for name in dsh_bridge.__all__:
        assert getattr(dsh_bridge, name).__name__ in (name, "Literal")
    for name in (*dsh_bridge.__all__, *kit.__all__):
        assert re.search(rf"[` ]{name}\b[`(]", page), name


def test_the_examples_for_authors_run(here):
    page = pages_for_authors()
    examples = re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```python")
    for name, code in examples + re.findall(r"```jsonc\n// (\S+)\n(.*?)```", page, re.DOTALL):
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).write_text(code, encoding="utf-8")
    assert examples[0] in scaffold.scaffold_files("hello", "file:///bridge").items()
    tests = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert tests.returncode == 0, tests.stdout


def test_the_protocol_page_lists_exactly_the_methods_that_python_calls():
    page = (REPOSITORY / "docs" / "protocol.md").read_text(encoding="utf-8")
    code = "".join(file.read_text("utf-8") for file in (REPOSITORY / "dsh_bridge").rglob("*.py"))
    called = set(re.findall(r'\.(?:call|notify)\(\s*"(\w+/\w+)"', code))
    listed = set(re.findall(r"^\| `(\w+/\w+)`", page, re.MULTILINE))
    assert listed == called | {"command/run", "hook/run"}
