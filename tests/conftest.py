import os
import sys

import pytest
from hypothesis import settings

from testbed.dsh import MODEL_KEY, UPLOAD_TOKEN, Dsh, dsh_executable
from testbed.model_server import MockLlm
from tests.support.cli import Cli
from tests.support.https_server import HttpsServer
from tests.support.shared import REPOSITORY, SHARED, needs_shared

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_real_homes(tmp_path_factory):
    """No test, and no process that one starts, looks at the sessions of whoever runs them."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("no-sessions")))
        yield


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def model_server():
    with MockLlm() as server:
        yield server


@pytest.fixture
def llm(model_server):
    """The scripted model, with nothing queued and nothing seen."""
    model_server.reset()
    return model_server


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys, llm):
    """`dsh-narrator`, whose default model is the scripted one."""
    runner = Cli(tmp_path, capsys)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DSH_HOME", str(runner.home))
    monkeypatch.setenv("DEEPSEEK_BASE_URL", llm.url)
    monkeypatch.setenv("DEEPSEEK_API_KEY", MODEL_KEY)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return runner


@pytest.fixture(scope="session")
def https_server(tmp_path_factory):
    with HttpsServer(tmp_path_factory.mktemp("authority") / "ca.pem") as server:
        yield server


@pytest.fixture
def https(https_server, monkeypatch):
    """An HTTPS server on loopback, which this process and the shared dsh trust."""
    https_server.reset()
    monkeypatch.setenv("SSL_CERT_FILE", str(https_server.authority))
    return https_server


@pytest.fixture(scope="session")
def shared_dsh(model_server, https_server, tmp_path_factory):
    """One real dsh with the plugin in it, speaking English."""
    environment = {
        "DSH_BRIDGE_PYTHON": sys.executable,
        "SSL_CERT_FILE": str(https_server.authority),
        "DEEPSEEK_API_KEY": MODEL_KEY,
        "UPLOAD_TOKEN": UPLOAD_TOKEN,
    }
    host = Dsh(dsh_executable(), tmp_path_factory.mktemp("dsh"), model_server.url, env=environment)
    host.copy_in(REPOSITORY)
    with host:
        host.change_settings("trace-narrator", {"lang": "en"})
        yield host


@pytest.fixture
def dsh(shared_dsh, llm):
    return shared_dsh


def pytest_collection_modifyitems(items):
    for item in items:
        if "shared_dsh" in item.fixturenames:
            item.add_marker(pytest.mark.dsh)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # The reference data is not ours to ship, so `.ci/run` cannot install it as it does the rest.
    lacks_reference_data = needs_shared.mark in item.iter_markers() and not SHARED.is_dir()
    if report.skipped and os.environ.get("NO_SKIPS") and not lacks_reference_data:
        report.outcome, report.longrepr = "failed", f"A skip is a failure here: {report.longrepr}"
    return report
