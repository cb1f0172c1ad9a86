"""Whatever `/side` has done, dsh can reopen both sessions. One restart serves every case."""

import shutil
import sys

import pytest

from testbed.dsh import Dsh, dsh_executable
from testbed.processes import descendants, wait_until
from tests.companions.side.support import Main, command, context, prompt
from tests.support.shared import REPOSITORY

pytestmark = pytest.mark.dsh


@pytest.fixture
def host(tmp_path, model):
    host = Dsh(dsh_executable(), tmp_path, model.llm.url, env={"DSH_BRIDGE_PYTHON": sys.executable})
    host.copy_in(REPOSITORY)
    return host


def completes(host, session, text):
    return host.turn(session, text)[-1]["data"]["reason"]["kind"] == "completed"


def test_after_each_operation_dsh_is_killed_and_reopens_both_sessions(host, model, tmp_path):
    waiting_notes = host.home / "dsh-bridge" / "notes"
    with host:
        host.change_settings("trace-side", {"lang": "en"})
        names = ["clean", "empty", "fork", "back", "closed", "busy", "untidy"]
        mains = {name: Main(host) for name in names} | {"unbegun": Main(host, first_turn="")}
        assert descendants(host, "dsh_bridge") == [], "Python started although /side was not used"

        mains["empty"].run("/permission read-only")
        sides = {"empty": mains["empty"].open(until="Empty")}
        sides["fork"] = mains["fork"].open("--fork Detour.")
        sides |= {name: main.open("Detour.") for name, main in mains.items() if name not in sides}
        mains["back"].run("/side back")
        mains["unbegun"].run("/side back")
        mains["closed"].run("/side close")

        # As if dsh had died after saving the note in the log, and before removing its file.
        prompt(host, mains["untidy"].id, "HOLD on.")
        model.asked("HOLD on.")
        mains["untidy"].run("/side back")
        shutil.copytree(waiting_notes, tmp_path / "notes")
        model.release.set()
        wait_until(lambda: mains["untidy"].row(1).endswith("Brought back"))

        prompt(host, mains["busy"].id, "ENDLESS work.")
        model.asked("ENDLESS work.")
        mains["busy"].run("/side back")
        sides["fork of a turn"] = mains["busy"].open("--fork ANSWER me.")
        host.process.kill()
    shutil.copytree(tmp_path / "notes", waiting_notes, dirs_exist_ok=True)

    with host:
        assert mains["clean"].row(1) == "#1 Detour. · Done"
        assert mains["fork"].row(1) == "#1 Detour. · Done · fork"
        assert mains["back"].row(1).endswith("Brought back")
        assert mains["unbegun"].row(1).endswith("Summary waiting")
        assert mains["closed"].run("/side list").startswith("No side chat")
        wait_until(lambda: mains["busy"].row(1).endswith("Brought back"))

        for name, main in mains.items():
            assert completes(host, main.id, f"ANSWER {name}."), name
            summaries = int(name in ("back", "busy", "untidy", "unbegun"))
            assert context(model.asked(f"ANSWER {name}.")).count("is 42.") == summaries, name
            assert len(main.notes()) == summaries, name
        wait_until(lambda: not list(waiting_notes.rglob("*.json")))

        assert command(host, sides.pop("closed"), "/permission")["kind"] == "success"
        for name, side in sides.items():
            assert completes(host, side, "WRITE" if name == "empty" else "ANSWER"), name
        assert not (host.workspace / "written.txt").exists()
        mains["clean"].run("/side back")

    # The note that came with a session's first turn is in a log that has not been reopened yet.
    with host:
        assert completes(host, mains["unbegun"].id, "Once more.")
        assert len(mains["unbegun"].notes()) == 1
