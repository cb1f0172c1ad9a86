"""dsh 0.2 knows which files a turn changed, until it restarts."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import Reply
from testbed.processes import descendants, wait_until
from tests.in_dsh.support import report, written
from tests.support.shared import REPOSITORY

pytestmark = [pytest.mark.dsh, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]


def changes(document):
    return [(f["path"], f["by"], f["added"]) for f in document["facts"]["filesChanged"]]


def test_a_file_that_no_command_names_is_known_in_dsh_after_a_restart_and_in_a_terminal(
    tmp_path, llm
):
    host = Dsh(dsh_executable(), tmp_path, llm.url, env={"DSH_BRIDGE_PYTHON": sys.executable})
    host.copy_in(REPOSITORY)
    (host.workspace / "generate").write_text("printf 'walrus = 1\\nseal = 2\\n' > zoo.py\n")
    subprocess.run(["git", "init", "-q"], cwd=host.workspace, check=True)
    kept = host.home / "dsh-bridge" / "changes"
    expected = [] if host.version.startswith("0.1.") else [("zoo.py", "host", 2)]

    with host:
        session = host.new_shell_session()
        llm.turns.append(Reply(tool=("bash", {"command": "sh generate", "description": "Make"})))
        host.turn(session, "Generate the zoo.")
        if expected:
            wait_until(lambda: any(file.stat().st_size for file in kept.glob("*")))
        assert descendants(host, "dsh_bridge") == [], "keeping the list started Python"
        assert all("walrus" not in file.read_text() for file in kept.glob("*"))
        assert changes(report(host, session)) == expected
        page = written(host, host.command(session, "/trace-narrate --no-llm")).read_text()
        assert ("walrus = 1" in page) == bool(expected)

    with host:
        assert changes(report(host, session)) == expected

    command = [Path(sys.executable).with_name("dsh-narrator"), "report", session, "--no-llm"]
    done = subprocess.run(
        [*command, "--format", "json", "--output", "-"],
        env=os.environ | {"DSH_HOME": str(host.home)},
        capture_output=True,
        check=True,
    )
    assert changes(json.loads(done.stdout)) == expected
