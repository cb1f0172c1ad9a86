import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from narrator import prepare
from narrator._app.audit import AuditLine, AuditLog
from testbed.logs import Log
from tests.support.sessions import short_log

REPORT = prepare(short_log().session())


def line(number):
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=number)
    return AuditLine(replace(REPORT, generated_at=moment), confirmed=False)


def times(folder):
    files = sorted(folder.glob("audit.jsonl*"), reverse=True)
    return [json.loads(text)["ts"] for file in files for text in file.read_text().splitlines()]


def test_a_run_leaves_one_line_of_kinds_and_counts(cli):
    log = Log()
    seqs = [log.prompt(f"Mail person{n}@corp.io") for n in range(25)]
    cli.report(log, "--no-llm")
    (written,) = cli.audit()
    assert written.pop("ts") > 0
    assert written == {
        "sessionId": "session-test",
        "level": "strict",
        "total": 25,
        "detectors": [{"id": "EMAIL", "count": 25, "eventSeqs": seqs[:20]}],
        "confirmed": False,
        "sent": False,
    }
    if os.name == "posix":
        assert stat.S_IMODE((cli.home / "trace-narrator/audit.jsonl").stat().st_mode) == 0o600


@pytest.mark.parametrize(("keep", "left"), [(2, [4, 5, 6, 7, 8]), (0, [8])])
def test_rotation_keeps_the_newest_files(tmp_path, keep, left):
    for number in range(9):
        AuditLog(tmp_path, max_bytes=260, keep=keep).append(line(number))
    assert times(tmp_path) == left


def test_runs_at_once_lose_no_line_while_rotating(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: AuditLog(tmp_path, 600, 100).append(line(n)), range(80)))
    assert sorted(times(tmp_path)) == list(range(80))


def test_a_line_cut_off_by_a_crash_does_not_swallow_the_next(tmp_path):
    (tmp_path / "audit.jsonl").write_text('{"ts": 1, "sess')
    AuditLog(tmp_path, 10_000, 3).append(line(2))
    assert json.loads((tmp_path / "audit.jsonl").read_text().splitlines()[1])["ts"] == 2


def test_a_log_that_windows_will_not_rename_grows_and_the_old_files_stay(tmp_path, monkeypatch):
    log, rename = AuditLog(tmp_path, max_bytes=1, keep=3), Path.replace
    for number in range(3):
        log.append(line(number))

    def unless_open(path, target):
        if path.name == "audit.jsonl":
            raise PermissionError
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", unless_open)
    for number in range(3, 7):
        log.append(line(number))
    assert times(tmp_path) == list(range(7))
    monkeypatch.undo()
    log.append(line(7))
    assert times(tmp_path) == list(range(8))
    assert (tmp_path / "audit.jsonl").read_text().count("\n") == 1
