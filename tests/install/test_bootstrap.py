"""Building the private environment, with real uv and pip."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath

import psutil
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dsh_bridge._runtime.bootstrap import (
    COMPILED,
    Environments,
    find_uv,
    interpreter,
    missing_wheel,
    uv_variables,
)
from testbed.processes import assert_all_end, wait_until
from tests.install.tiny import UV


@pytest.fixture
def home(tmp_path):
    return tmp_path / "dsh 主目录"


@pytest.fixture
def folder(tiny, home):
    tiny.offer("uv", f'exec "{UV}"')
    return Environments(tiny.bundle, home).folder


@contextmanager
def started(tiny, home, *flags, wheelless=()):
    script = tiny.bundle / "lib" / "runtime" / "bootstrap.py"
    command = [sys.executable, "-I", *flags, script, tiny.bundle, home, *wheelless]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=tiny.variables, **pipes) as process:
        yield process


def news_of(process):
    lines = process.stdout.read().split(b"\n")
    return {k: v for line in lines if line for k, v in json.loads(line)["bootstrap"].items()}


def provide(tiny, home):
    with started(tiny, home) as process:
        return news_of(process)


def works(news):
    return subprocess.run([news["python"], "-I", "-c", "import tiny, mirrored"]).returncode == 0


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_it_is_built_once_from_the_mirror_that_pip_is_set_to(tiny, home, folder, installer):
    if installer == "pip":
        (tiny.bin / "uv").unlink()
    before = sorted(tiny.bundle.rglob("*"))

    first, second = provide(tiny, home), provide(tiny, home)

    assert first == {"building": True, **second}
    assert works(second)
    (environment,) = folder.iterdir()  # and no log or copy of the sources
    assert next(environment.glob("**/tiny-1.dist-info/INSTALLER")).read_text().strip() == installer
    assert sorted(tiny.bundle.rglob("*")) == before


def test_a_python_without_ensurepip_builds_with_its_own_pip(tiny, home):
    if not find_spec("pip"):
        pytest.skip("this Python has no pip")
    hide = "import runpy, sys; sys.modules['ensurepip'] = None; del sys.argv[0]"
    with started(tiny, home, "-c", f"{hide}; runpy.run_path(sys.argv[0], {{}}, '__main__')") as run:
        news = news_of(run)
    assert works(news)
    assert not Path(news["python"]).with_name("pip").exists()


def test_an_upgrade_rebuilds_and_a_file_that_is_not_packed_does_not(tiny, home, folder):
    first = provide(tiny, home)
    (tiny.bundle / "notes.txt").touch()
    (tiny.bundle / "lib" / "__pycache__").mkdir()
    (tiny.bundle / "lib" / "__pycache__" / "x.pyc").touch()
    assert "building" not in provide(tiny, home)

    with (tiny.bundle / "tiny.py").open("a") as source:
        source.write("NEW = 1\n")
    second = provide(tiny, home)
    assert subprocess.run([second["python"], "-I", "-c", "from tiny import NEW"]).returncode == 0
    assert works(first)  # a dsh that is still running may need it


def test_an_environment_whose_python_has_gone_is_replaced(tiny, home, folder):
    Path(provide(tiny, home)["python"]).unlink()
    assert works(provide(tiny, home))


def test_two_builds_at_once_both_work_and_later_starts_agree_on_one(tiny, home, folder):
    tiny.hold()
    with started(tiny, home) as one, started(tiny, home) as other:
        wait_until(lambda: len(tiny.builds()) == 2)
        tiny.release()
        results = [news_of(one), news_of(other)]
    assert all(map(works, results))
    assert provide(tiny, home)["python"] == min(news["python"] for news in results)


def test_a_build_ends_with_its_input_and_is_never_taken_for_finished(tiny, home, folder):
    tiny.hold()
    with started(tiny, home) as process:
        wait_until(tiny.builds)
        installers = psutil.Process(process.pid).children(recursive=True)
    assert_all_end(installers)
    tiny.release()
    news = provide(tiny, home)
    assert news["building"]
    assert works(news)


def test_a_failed_build_leaves_only_a_private_log(tiny, home, folder):
    tiny.mirror.up = False
    news = provide(tiny, home)
    (log,) = folder.iterdir()
    assert news == {"building": True, "failure": "build-failed", "path": str(log)}
    assert "mirrored" in log.read_text()
    assert log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_a_compiled_package_is_never_built_from_source(tiny, home, folder, installer):
    if installer == "pip":
        (tiny.bin / "uv").unlink()
    tiny.require_compiled()
    news = provide(tiny, home)
    assert (news["failure"], news["package"]) == ("no-wheel", "rpds-py")
    assert sysconfig.get_python_version() in news["kind"]
    assert not [path for path in tiny.mirror.asked if path.endswith(".tar.gz")]

    with started(tiny, home, wheelless=[news["kind"]]) as process:
        assert news_of(process) == {}  # the same Python under another name


@pytest.mark.parametrize(
    ("said", "package"),
    [
        ("ERROR: No matching distribution found for MarkupSafe>=2.0", "markupsafe"),
        ("The conflict is caused by:\n    jsonschema 4.26.0 depends on rpds-py>=0.25", "rpds-py"),
        (
            "Because tree-sitter-bash==0.25.1 has no wheels with a\n  matching tag",
            "tree-sitter-bash",
        ),
        ("Collecting orjson\nERROR: No matching distribution found for setuptools>=77", None),
        ("WARNING: Retrying (Retry(total=0))\nNo matching distribution found for orjson", None),
    ],
)
def test_a_missing_wheel_is_told_from_a_failing_network(tmp_path, said, package):
    (tmp_path / "log").write_text(said)
    assert missing_wheel(tmp_path / "log") == package


def test_every_compiled_dependency_is_listed_as_one():
    names, compiled = ["dsh-trace-narrator"], set()
    for name in names:  # which grows
        package = distribution(name)
        if "-none-any" not in (package.read_text("WHEEL") or "-none-any"):
            compiled.add(name)
        for needed in map(Requirement, package.requires or []):
            if not needed.marker or needed.marker.evaluate({"extra": "socks"}):
                names += {canonicalize_name(needed.name)} - {*names}
    assert compiled == set(COMPILED)


def test_a_shim_with_no_uv_behind_it_is_passed_over(tiny, tmp_path, monkeypatch):
    tiny.offer("uv", "echo 'pyenv: uv: command not found' >&2; exit 127;")
    monkeypatch.setenv("PATH", str(tiny.bin))
    assert find_uv() is None
    monkeypatch.setenv("PATH", os.pathsep.join([str(tiny.bin), str(Path(UV).parent)]))
    assert find_uv() == UV


def test_a_home_that_cannot_be_written_is_named(tiny, home, folder):
    home.touch()
    news = provide(tiny, home)
    assert (news["failure"], news["reason"]) == ("build-disk", "Not a directory")
    assert news["path"].startswith(str(home))


def test_a_fault_is_not_mistaken_for_a_missing_python(tiny, home):
    (tiny.bundle / "package.json").write_text("{}")
    assert provide(tiny, home) == {"failure": "fault", "fault": "KeyError in bootstrap.py"}


def test_only_what_is_long_unused_or_abandoned_is_cleaned_up(tiny, home, folder):
    def leave(name, hours, marker=False):
        (folder / name).mkdir()
        dated = folder / name / "ready" if marker else folder / name
        dated.touch()
        os.utime(dated, (0, time.time() - hours * 3600))

    current = Path(provide(tiny, home)["marker"])
    os.utime(current, (0, 0))
    leave("unused", 15 * 24, marker=True)
    leave("recent", 13 * 24, marker=True)
    leave("abandoned", 3)
    leave("building", 1)
    os.utime(shutil.copy(current, folder / "failed.log"), (0, 0))

    provide(tiny, home)
    assert {path.name for path in folder.iterdir()} == {current.parent.name, "recent", "building"}


def test_the_rest_of_pips_settings_reach_uv_too(tmp_path):
    pip = {
        "extra-index-url": "\nhttps://a.example/simple\nhttps://b.example/simple",
        "trusted-host": "a.example",
        "find-links": f"{tmp_path} {tmp_path / 'gone'} https://c.example/",
        "cert": "/my certificates/ca.pem",
        "timeout": "5",
    }
    assert uv_variables(pip) == {
        "UV_EXTRA_INDEX_URL": "https://a.example/simple https://b.example/simple",
        "UV_INDEX_STRATEGY": "unsafe-best-match",
        "UV_INSECURE_HOST": "a.example",
        "UV_FIND_LINKS": f"{tmp_path},https://c.example/",
        "SSL_CERT_FILE": "/my certificates/ca.pem",
    }


def test_on_windows_the_interpreter_is_under_scripts():
    assert str(interpreter(PureWindowsPath(r"C:\env"), "win32")) == r"C:\env\Scripts\python.exe"
