"""What a user of real dsh is told while the private environment cannot be built, and after."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from testbed.dsh import MODEL_KEY, Dsh, dsh_executable
from testbed.processes import assert_all_end, descendants, wait_until
from tests.install.tiny import MIRROR_PASSWORD, UV

pytestmark = pytest.mark.dsh


@pytest.fixture
def host(tiny, tmp_path, model_server):
    variables = {**tiny.variables, "DEEPSEEK_API_KEY": MODEL_KEY, "UV_INDEX_X_PASSWORD": "for-uv"}
    host = Dsh(dsh_executable(), tmp_path, model_server.url, env=variables)
    host.copy_in(tiny.bundle)
    with host:
        yield host


def test_each_obstacle_is_explained_and_the_same_dsh_then_works(tiny, host):
    session = host.new_session()

    def reply():
        return host.command(session, "/tiny")["text"]

    def stage():
        latest = json.loads(host.http("GET", f"/api/tiny/latest?session={session}")[2])
        card = json.loads(host.http("GET", f"/api/tiny/card?id={latest['commandId']}")[2])
        return card["progress"]["stage"]

    assert reply().startswith("Python 3.11 or newer was not found.")
    tiny.offer("python3", "echo 'SyntaxError: an old Python' >&2; exit 1;")
    assert reply().startswith("Python 3.11 or newer was not found.")

    # Like Debian's, which has neither pip nor ensurepip.
    bare = "import runpy, sys; sys.modules.update(pip=None, ensurepip=None); del sys.argv[:2]"
    run = "runpy.run_path(sys.argv[0], run_name='__main__')"
    tiny.offer("python3.12", f'exec "{sys.executable}" -c "{bare}; {run}"')
    assert "Install uv, or your system's python3-venv" in reply()

    tiny.offer("python", f'exec "{sys.executable}"')
    tiny.offer("uv", f'exec "{UV}"')
    tiny.mirror.up = False
    failed = reply()
    assert "Check the network, or name a mirror" in failed
    assert "mirrored" in Path(failed.rpartition(": ")[2].replace("~", str(host.root))).read_text()
    assert "mirrored" not in failed
    assert MIRROR_PASSWORD not in failed + host.log.read_text()
    tiny.mirror.up = True

    tiny.hold()
    with ThreadPoolExecutor(1) as pool:
        interrupted = pool.submit(reply)
        wait_until(tiny.builds)
        assert wait_until(stage).startswith("Setting up Python")
        processes = descendants(host)
        descendants(host, "bootstrap.py")[0].kill()
    assert interrupted.result().startswith("Setting up Python was interrupted.")
    assert_all_end(processes)
    seen_by_build = tiny.builds()[0].read_text()
    assert "for-uv" in seen_by_build
    assert MODEL_KEY not in seen_by_build
    tiny.release()

    environment = Path(reply())
    assert environment.parent == host.home / "dsh-bridge" / "environments" / "tiny"

    # Damage that shows only when the sidecar starts.
    (next(environment.glob("**/site-packages")) / "anyio.py").write_text("raise ImportError")
    processes = descendants(host, "-m dsh_bridge")
    processes[0].kill()
    wait_until(lambda: not processes[0].is_running())
    assert "Run the command again to build a new one" in reply()
    assert Path(reply()) in set(environment.parent.iterdir()) - {environment}


def test_a_python_that_only_uv_knows_is_used_and_the_build_dies_with_dsh(tiny, host):
    tiny.offer("uv", f'[ "$1" = python ] && echo "{sys.executable}" && exit; exec "{UV}"')
    tiny.hold()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(host.command, host.new_session(), "/tiny")
        wait_until(tiny.builds)
        processes = descendants(host)
        host.process.kill()
    assert len(processes) >= 3  # bootstrap.py, uv and the backend
    assert_all_end(processes)
