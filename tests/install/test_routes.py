"""Each documented way to install, from outside the checkout, with the real dependencies."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from dsh_bridge._runtime.bootstrap import interpreter
from testbed.dsh import Dsh, dsh_executable
from tests.install.tiny import UV
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.dsh

PACKAGE = "dsh-trace-narrator"
PNPM = shutil.which("pnpm") or shutil.which("pnpm", path=REPOSITORY / "node_modules" / ".bin")
MANUAL = (REPOSITORY / "docs" / "install.md").read_text(encoding="utf-8")
DOCUMENTED = "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)).splitlines()
needs_pnpm = pytest.mark.skipif(not PNPM, reason="needs pnpm, which `npm install pnpm` provides")


def users_variables(*programs):
    """This machine's way to its package index, and of uv and pnpm only those that are named."""
    folders = [
        folder
        for folder in os.get_exec_path()
        if not (shutil.which("uv", path=folder) or shutil.which("pnpm", path=folder))
        or shutil.which("git", path=folder)
    ]
    folders = [str(Path(sys._base_executable).parent), *folders]
    folders += [str(Path(program).parent) for program in programs]
    wanted = re.compile(r"PIP_.*|UV_.*|.*_PROXY|SSL_CERT_.*|XDG_.*|SYSTEMROOT", re.IGNORECASE)
    return {
        "PIP_COMPILE": "0",  # most of the modules never run
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),
        "XDG_CONFIG_HOME": str(Path.home() / ".config"),
        **{name: value for name, value in os.environ.items() if wanted.fullmatch(name)},
        "PATH": os.pathsep.join(folders),
    }


@pytest.fixture
def make_dsh(tmp_path, model_server, llm):
    def make(*programs):
        variables = users_variables(*programs)
        return Dsh(dsh_executable(), tmp_path / "我的 dsh", model_server.url, env=variables)

    return make


def run(host, *command, cwd=None):
    """In the user's shell, which has dsh on its PATH."""
    path = os.pathsep.join([host.env["PATH"], str(Path(host.executable).parent)])
    command = [shutil.which(command[0], path=path), *command[1:]]
    variables = {**host.env, "PATH": path}
    done = subprocess.run(
        command, cwd=cwd or host.cwd, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def follow(host, line, cwd=None, **blanks):
    """Run a line of the manual, with its capital words filled in."""
    assert line in DOCUMENTED
    program, *words = re.sub("[A-Z]{3,}", r"{\g<0>}", line).split()
    program = host.executable if program == "dsh" else program
    return run(host, program, *(word.format(**blanks) for word in words), cwd=cwd)


def activate(host, programs):
    host.env["PATH"] = os.pathsep.join([str(programs), host.env["PATH"]])


def narrate(host):
    session = host.new_session()
    host.turn(session, "Say hello.")
    result = host.command(session, "/trace-narrate --no-llm --lang en", timeout=600)
    assert result["text"].startswith("Report written"), result
    (report,) = (host.workspace / "trace-narrate").iterdir()
    assert "Say hello." in report.read_text(encoding="utf-8")
    return session


def doctor(host):
    return run(
        host, sys.executable, "-c", "import narrator._app.cli as c; exit(c.main(['doctor']))"
    )


def installers(host):
    records = host.home.glob(f"dsh-bridge/environments/{PACKAGE}/**/dsh_trace*/INSTALLER")
    return [record.read_text().strip() for record in records]


def test_every_command_in_the_manual_is_followed_here():
    followed = re.findall(r'follow\(host, "(.+?)"', Path(__file__).read_text(encoding="utf-8"))
    assert set(DOCUMENTED) <= set(followed)


@needs_pnpm
def test_dsh_plugin_add_of_a_git_url(make_dsh, checkout):
    host = make_dsh(PNPM, UV)
    follow(host, "dsh plugin --profile web add git+URL", URL=checkout.as_uri())
    assert "will build a private environment" in doctor(host)
    with host:
        narrate(host)
    assert installers(host) == ["uv"]
    assert re.search(r"The plugin loads in .*environments", doctor(host))


@needs_pnpm
def test_dsh_plugin_add_of_a_tarball_on_a_machine_without_uv(make_dsh, checkout, tmp_path):
    host = make_dsh(PNPM)
    follow(host, "pnpm pack --pack-destination OUT", cwd=checkout, OUT=tmp_path)
    (tarball,) = tmp_path.glob("*.tgz")
    with tarfile.open(tarball) as archive:
        assert not [name for name in archive.getnames() if re.search("/tests/|pycache", name)]
    said = follow(host, "dsh plugin --profile web add TARBALL", TARBALL=tarball)
    assert "peer dependenc" not in said
    with host:
        narrate(host)
    assert installers(host) == ["uv" if shutil.which("uv", path=host.env["PATH"]) else "pip"]


@needs_pnpm
def test_dsh_plugin_add_of_a_folder_which_is_left_as_it_was(make_dsh, checkout):
    host = make_dsh(PNPM, UV)
    follow(host, "dsh plugin --profile web add FOLDER", FOLDER=checkout)
    with host:
        narrate(host)
    status = ["git", "status", "--porcelain", "--ignored"]
    assert subprocess.check_output(status, cwd=checkout) == b""


def test_a_wheel_installed_with_pip_and_registered_without_pnpm(make_dsh, wheel, tmp_path):
    host, python = make_dsh(), interpreter(tmp_path / "venv")
    run(host, sys.executable, "-m", "venv", tmp_path / "venv")
    activate(host, python.parent)
    follow(host, "pip install WHEEL", WHEEL=wheel)
    follow(host, "dsh-narrator install")
    assert f"The plugin loads in {python}" in follow(host, "dsh-narrator doctor")
    with host:
        narrate(host)
    assert installers(host) == []
    assert "Removed" in follow(host, "dsh-narrator install --remove")


@needs_pnpm
def test_a_git_url_installed_with_uv_and_a_scaffold_beside_it(make_dsh, checkout, tmp_path):
    host, url, tools = make_dsh(PNPM, UV), f"git+{checkout.as_uri()}", tmp_path / "tools"
    host.env |= {"UV_TOOL_DIR": str(tmp_path / "uv"), "UV_TOOL_BIN_DIR": str(tools)}
    activate(host, tools)
    follow(host, "uv tool install git+URL", URL=checkout.as_uri())
    follow(host, "dsh-narrator install")
    run(host, "dsh-bridge", "new", "hello")
    assert f'"{PACKAGE} @ {url}@' in (host.cwd / "hello" / "pyproject.toml").read_text()
    host.install(host.cwd / "hello")  # pnpm now takes over the profile, and must keep ours

    with host:
        session = narrate(host)
        host.change_settings("hello", {"greeting": "Good day"})
        result = host.command(session, "/hello Ada", lambda _: "Yes", timeout=600)
    assert result == {"kind": "success", "text": "Good day, Ada!"}

    follow(host, "dsh plugin --profile web remove dsh-trace-narrator")
    profile = json.loads((host.home / "profiles" / "web" / "package.json").read_text())
    assert [*profile["dependencies"]] == profile["dsh"]["profile"]["bundles"][-1:] == ["hello"]
