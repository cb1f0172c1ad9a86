"""`dsh-narrator install` and `doctor`."""

import json
import shutil
import sys
import sysconfig
import tomllib

import pytest

from dsh_bridge._install import profile as _profile
from dsh_bridge._runtime.bootstrap import Environments
from narrator._app.cli.install import PACKAGE, PLUGINS
from tests.support.shared import REPOSITORY

BEFORE = {
    "name": "dsh-profile-web",
    "dependencies": {"another": "^1.0.0"},
    "dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "another"], "patchReload": "live"}},
}


@pytest.fixture
def profile(cli, monkeypatch):
    monkeypatch.delenv("DSH_BRIDGE_PYTHON", raising=False)
    monkeypatch.setattr("narrator._app.cli.doctor.run_dsh", lambda *_: "0.2.1-rc.2\n")
    folder = cli.home / "profiles" / "web"
    folder.mkdir(parents=True)
    (folder / "package.json").write_text(json.dumps(BEFORE))
    return folder


@pytest.fixture
def bundle(cli, profile):
    assert cli("install").code == 0
    return profile / "node_modules" / PACKAGE


def read(path):
    return json.loads(path.read_bytes())


def edit(path, change):
    content = read(path)
    change(content)
    path.write_text(json.dumps(content))


def problem(cli):
    """The one problem that doctor finds, with its fix."""
    run = cli("doctor")
    assert (run.code, run.out.count("[problem]")) == (2, 1), run
    return run.out.partition("[problem] ")[2]


def test_it_registers_every_plugin_that_the_repository_does():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))
    assert list(PLUGINS) == project["tool"]["dsh-bridge"]["plugins"]


def test_it_records_a_local_folder_once_and_keeps_the_rest(cli, profile, bundle):
    (bundle / "lib" / "left-over.js").touch()
    assert cli("install").code == 0

    after = read(profile / "package.json")
    source = after["dependencies"].pop(PACKAGE)
    after["dsh"]["profile"]["bundles"].remove(PACKAGE)
    assert after == BEFORE
    assert source.startswith("file:")
    for folder in (bundle, profile / source.removeprefix("file:")):
        assert read(folder / "lib" / "manifest.json")["python"] == sys.executable
    assert not (bundle / "lib" / "left-over.js").exists()
    assert cli("doctor").out.endswith("No problems found.\n")


def test_removing_restores_the_profile(cli, profile, bundle):
    assert cli("install", "--remove").code == 0
    assert read(profile / "package.json") == BEFORE
    assert not list(profile.glob(f"*/{PACKAGE}"))
    assert "is not installed" in cli("install", "--remove").out


def test_a_linked_checkout_is_unlinked_and_not_written_in(cli, profile, tmp_path):
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    (checkout / "package.json").write_text("mine")
    (profile / "node_modules").mkdir()
    (profile / "node_modules" / PACKAGE).symlink_to(checkout, target_is_directory=True)
    assert cli("install").code == 0
    assert [file.read_text() for file in checkout.iterdir()] == ["mine"]


def test_a_profile_saved_with_a_byte_order_mark_and_no_dependencies_is_taken(cli, profile):
    (profile / "package.json").write_text(json.dumps({"dsh": BEFORE["dsh"]}), encoding="utf-8-sig")
    assert cli("install").code == 0
    assert list(read(profile / "package.json")["dependencies"]) == [PACKAGE]


@pytest.mark.parametrize("text", ["{", "[]", '{"dsh": {}}'])
def test_a_damaged_profile_is_named_and_left_alone(cli, profile, text):
    (profile / "package.json").write_text(text)
    run = cli("install")
    assert (run.code, str(profile / "package.json") in run.err) == (2, True)
    assert [file.read_text() for file in profile.iterdir()] == [text]
    assert "Repair it" in problem(cli)


def test_a_profile_that_cannot_be_written_stays_as_it_was(cli, profile):
    (profile / "node_modules").touch()
    assert cli("install").code == 7
    assert read(profile / "package.json") == BEFORE


def test_a_profile_is_a_name_and_must_be_one_that_dsh_can_make(cli, monkeypatch):
    monkeypatch.setattr(_profile.shutil, "which", lambda *_, **__: None)
    assert "not a path" in cli("install", "--profile", "../web").err
    run = cli("install", "--profile", "work")
    assert (run.code, "Start dsh once" in run.err) == (2, True)
    assert "run: dsh-narrator install --profile work" in cli("doctor", "--profile", "work").out
    assert not cli.home.exists()


@pytest.mark.parametrize(
    ("file", "change", "says"),
    [
        ("../../package.json", lambda p: p["dependencies"].pop(PACKAGE), "is not installed"),
        ("../../package.json", lambda p: p["dsh"]["profile"]["bundles"].pop(), "not among"),
        ("lib/manifest.json", lambda m: m.clear(), "missing or damaged"),
        ("lib/manifest.json", lambda m: m.update(python="/gone/python"), "no longer load it"),
        ("lib/manifest.json", lambda m: m["rows"][0].update(digest="old"), "different versions"),
    ],
)
def test_doctor_names_a_problem_and_its_fix_works(cli, bundle, file, change, says):
    edit(bundle / file, change)
    found = problem(cli)
    assert says in found
    assert "dsh-narrator install" in found
    cli("install")
    assert "[problem]" not in cli("doctor").out


def test_doctor_knows_the_package_of_the_same_name(cli, profile, bundle):
    shutil.rmtree(bundle / "lib")
    edit(profile / "package.json", lambda p: p["dependencies"].update({PACKAGE: "^1.0.0"}))
    assert "another project's" in problem(cli)


def test_doctor_checks_the_version_of_dsh(cli, bundle, monkeypatch):
    monkeypatch.setattr("narrator._app.cli.doctor.run_dsh", lambda *_: "0.1.0-rc.6\n")
    assert "Upgrade dsh" in problem(cli)


def test_doctor_tries_the_interpreter_that_overrides_the_bundles(cli, bundle, monkeypatch):
    monkeypatch.setenv("DSH_BRIDGE_PYTHON", sys.executable)
    edit(bundle / "lib/manifest.json", lambda m: m["rows"][0].update(module="gone"))
    assert "ModuleNotFoundError (gone)" in problem(cli)
    monkeypatch.setenv("DSH_BRIDGE_PYTHON", "no-such-python")
    assert "Unset DSH_BRIDGE_PYTHON" in problem(cli)


def test_doctor_says_what_stands_in_the_way_of_a_first_build(cli, bundle, monkeypatch):
    edit(bundle / "lib/manifest.json", lambda m: m.update(python=""))
    monkeypatch.setenv("PATH", str(bundle))
    monkeypatch.setenv("HOME", str(bundle))
    assert "no Python 3.11 or newer" in problem(cli)

    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    assert "will build a private environment" in cli("doctor").out
    environments = Environments(bundle, cli.home)
    environments.folder.mkdir(parents=True)
    log = environments.folder / f"{environments._key}-000000.log"
    log.touch()
    assert str(log) in problem(cli)
    log.write_text("ERROR: No matching distribution found for orjson<4,>=3.10")
    assert "no ready-made package of orjson" in problem(cli)


def make_profile(cli, name, app="web-app"):
    folder = cli.home / "profiles" / name
    folder.mkdir(parents=True)
    bundles = ["@deepseek-ai/dsh-base", f"@deepseek-ai/dsh-{app}"]
    (folder / "package.json").write_text(json.dumps({"dsh": {"profile": {"bundles": bundles}}}))
    return folder


def test_the_desktop_profile_is_left_alone_and_both_commands_say_what_to_do(cli, profile):
    desktop = make_profile(cli, "desktop")
    for run in (cli("install"), cli("doctor")):
        assert run.code == 0
        assert "Plugins > Add plugin" in run.out
        assert "dsh-narrator install --profile desktop\n" in run.out
        assert "Quit the desktop app" in run.out
    assert run.out.endswith("It will not run in: desktop\n")
    assert [file.name for file in desktop.iterdir()] == ["package.json"]
    assert cli("doctor", "--profile", "desktop").code == 2
    assert "desktop" not in cli("doctor", "--profile", "web").out.replace(str(cli.home), "")

    assert cli("install", "--profile", "Desktop").code == 0
    assert cli("doctor").out.endswith("No problems found.\n")
    assert "install --profile desktop --remove" in cli("install", "--remove").out
    assert cli("doctor").code == 0


def test_someone_with_only_the_desktop_app_is_led_to_its_profile(cli, monkeypatch):
    monkeypatch.setattr(_profile, "run_dsh", lambda *_: None)
    assert "Open the desktop app once" in cli("install", "--profile", "desktop").err
    make_profile(cli, "desktop")
    run = cli("install")
    assert (run.code, "npx @deepseek-ai/dsh web" in run.err) == (2, True)
    assert "install --profile desktop" in run.err
    assert "Plugins > Add plugin" in problem(cli)


def test_a_profile_that_an_upgrade_left_behind_is_named(cli, bundle):
    other = make_profile(cli, "my work")
    assert "run: dsh-narrator install --profile 'my work'" in cli("install").out
    cli("install", "--profile", "my work")
    assert "my work" not in cli("install").out
    edit(other / "node_modules" / PACKAGE / "package.json", lambda p: p.update(version="0.0.1"))
    assert "my work has another version" in cli("install").out
    assert "--profile 'my work'" in problem(cli)


@pytest.mark.parametrize("app", ["headless", "acp-app", "sdk-app", "sdk-minimal", "web-app"])
def test_only_dshs_page_runs_slash_commands(cli, app):
    make_profile(cli, "any", app)
    assert _profile.Profile(cli.home, "any").runs_commands() == (app == "web-app")


def test_a_profile_without_slash_commands_points_to_the_terminal(cli, profile):
    make_profile(cli, "other", "headless")
    run = cli("install", "--profile", "other")
    assert ("dsh-narrator report" in run.out, "/trace-narrate" in run.out) == (True, False)
    assert "is not installed" in problem(cli)  # in web, the only one that could run the command
    cli("install")
    cli("install", "--profile", "other", "--remove")
    run = cli("doctor")
    assert "other runs no slash commands" in run.out
    assert run.out.endswith("No problems found.\n")


def test_another_profile_that_is_damaged_is_named_and_stops_nothing(cli, profile):
    (make_profile(cli, "old") / "package.json").write_text("{")
    run = cli("install")
    assert (run.code, "old could not be checked" in run.out) == (0, True)
    run = cli("doctor")
    assert (run.code, "Repair it" in run.out) == (0, True)


@pytest.mark.parametrize(
    ("lang", "says"), [("zh-CN", "未发现问题"), ("ja", "見つかりませんでした")]
)
def test_doctor_speaks_the_other_languages(cli, bundle, lang, says):
    assert says in cli("doctor", "--lang", lang).out
