import json
import os
import socket
import sysconfig
import uuid
import venv
from pathlib import Path

import pytest

from dsh_bridge import Plugin
from dsh_bridge._install.generate import bundle_files
from dsh_bridge._install.project import write_files
from dsh_bridge._manifest import describe
from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import Reply
from tests.in_browser.plugins import greeter, oven, pantry
from tests.support.browser import open_browser, open_ui
from tests.support.shared import REPOSITORY

UNBUILT_PROJECT = """\
[build-system]
requires = ["setuptools"]
[project]
name = "unbuilt"
version = "1.0.0"
dependencies = ["anyio"]
"""


def python_with_test_plugins(folder):
    """An interpreter that has all that this one has, and the plugins beside this file."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    ours = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    Path(paths["purelib"], "tests.pth").write_text(f"{ours}\n{Path(greeter.__file__).parent}\n")
    return str(Path(paths["scripts"], "python"))


def bundle(name, plugins, python=""):
    rows = [describe(plugin, plugin.name) for plugin in plugins]
    return bundle_files({"name": name, "version": "1.0.0"}, rows, copy_runtime=True, python=python)


def unready_bundle(name, python=""):
    """Unless it names a Python, its first command starts to build an environment."""

    async def nothing(*arguments):
        pass

    plugin = Plugin(name, settings={"properties": {"word": {"type": "string", "default": ""}}})
    plugin.command(name)(nothing)
    plugin.check_setting("word")(nothing)
    return {**bundle(name, [plugin], python), "pyproject.toml": UNBUILT_PROJECT}


def faulty_bundle(name, code, fault):
    """Its browser half throws where `code` is. Every test here has such bundles in its page."""
    files = bundle(name, [Plugin(name)])
    assert code in files["lib/client.js"]
    return {**files, "lib/client.js": files["lib/client.js"].replace(code, f"{code}\n{fault}\n")}


@pytest.fixture(scope="package")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_dsh(browser, model_server, tmp_path_factory):
    """The one dsh of these tests: the narrator, and other bundles made with the bridge."""
    root = tmp_path_factory.mktemp("browser")
    python = python_with_test_plugins(root / "python")
    others = [
        bundle("kitchen", [greeter.plugin, oven.plugin, pantry.plugin], python),
        unready_bundle("unbuilt"),
        unready_bundle("pythonless", str(root / "no-such-python")),
        faulty_bundle("fails-to-load", "const modules = {}", "throw new Error('on purpose')"),
        faulty_bundle("fails-to-mount", "function mountCards(ctx) {", "ctx.noSuchService.call()"),
    ]
    with socket.create_server(("127.0.0.1", 0)) as silent_mirror:
        mirror = f"http://127.0.0.1:{silent_mirror.getsockname()[1]}/simple"
        environment = {"PIP_INDEX_URL": mirror, "UV_DEFAULT_INDEX": mirror}
        host = Dsh(dsh_executable(), root, model_server.url, env=environment)
        for number, files in enumerate(others):
            write_files(root / f"bundle-{number}", files)
            host.copy_in(root / f"bundle-{number}")
        host.copy_in(REPOSITORY)
        # $DSH_BRIDGE_PYTHON would speak for the unbuilt bundle too.
        manifest = host.home / "profiles/web/node_modules/dsh-trace-narrator/lib/manifest.json"
        manifest.write_text(json.dumps({**json.loads(manifest.read_bytes()), "python": python}))
        with host:
            host.port = int(host.address.rpartition(":")[2])  # for the page to find after a restart
            host.change_settings("trace-narrator", {"lang": "en"})
            host.new_session()
            yield host


@pytest.fixture(scope="package")
def shared_ui(shared_dsh, browser):
    with open_ui(shared_dsh, browser) as ui:
        yield ui


@pytest.fixture
def ui(shared_ui):
    """The page, in which nothing may go uncaught."""
    errors = []

    def note(error):
        errors.append(error)

    shared_ui.page.on("pageerror", note)
    yield shared_ui
    shared_ui.page.remove_listener("pageerror", note)
    assert errors == []


@pytest.fixture
def session(dsh, llm, ui):
    """A session with one finished turn, open in the page."""
    session_id, title = dsh.new_session(), f"Chat {uuid.uuid4().hex[:6]}"
    llm.turns.append(Reply("Hello to you."))
    dsh.turn(session_id, "Say hello.")
    dsh.rpc("session/rename", request={"sessionId": session_id, "title": title})
    ui.open_session(title)
    return session_id


@pytest.fixture
def restart(dsh, ui):
    """Start dsh again and reload the page. With `kill`, dsh gets no time to tidy up."""

    def restart(kill=False):
        if kill:
            dsh.process.kill()
        dsh.__exit__()
        ui.page.goto("about:blank")
        dsh.__enter__()
        ui.page.goto(dsh.login_url)
        ui.composer.wait_for()

    return restart
