"""Killing a process while memory is at work.

Each round talks and compacts in a new session, and kills dsh or its sidecar at a random point:
after some time, or as the database is written, or around a compaction's request to the model.
That session is never opened again. Memory is then compared with the logs that dsh left on disk.
"""

import random
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from testbed.memory import is_compaction
from testbed.model_server import Reply
from testbed.processes import is_gone, wait_until

Row = tuple[str, int, str, str]  # session, seq, role, text

VICTIMS = ("sidecar", "dsh")
MOMENTS = ("while writing", "around a summary", "at any time")


class Trial:
    def __init__(self, host: Any, model: Any, seed: int) -> None:
        self.host = host
        self.random = random.Random(seed)
        self.sessions: list[str] = []
        self.seen: Counter[str] = Counter()
        self._numbers = count()
        self._summarising = threading.Event()
        model.respond = self._respond
        host.memory(host.new_session(), "status")

    def round(self, victim: str, moment: str) -> None:
        """Raises `AssertionError` if anything is lost, repeated or made up."""
        host = self.host
        self.sessions.append(session := host.new_session())
        (sidecar,) = host.sidecars()
        target = sidecar if victim == "sidecar" else psutil.Process(host.process.pid)
        killed = threading.Event()
        self._summarising.clear()
        with ThreadPoolExecutor(1) as pool:
            talk = pool.submit(self._talk, session, killed)
            try:
                self._wait_for(moment)
                target.kill()
            finally:
                killed.set()
            wait_until(lambda: is_gone(sidecar))
            self.seen["kills inside a transaction"] += self._journal.exists()
            if victim == "sidecar":
                talk.result()  # no turn may fail; with dsh dead, the connection does

        if victim == "dsh":
            host.process.wait()
            self._check_barrier(session)
            host.__enter__()
        else:  # retries alone must make it good, with no command to prompt them
            wait_until(lambda: set(self._logged(session)) <= set(self._stored(host.database)))
        self._check_all()

    def _respond(self, request: Any) -> Any:
        if is_compaction(request):
            self._summarising.set()
            return Reply(f"Summary {next(self._numbers)}.", delay=0.02)
        return Reply(f"Reply {next(self._numbers)}. 好的。")

    def _talk(self, session: str, killed: threading.Event) -> None:
        for turn in count(1):
            # Every prompt is the same, so only ids can tell a repeat from a second message.
            events = self.host.turn(session, "Please go on. 请继续。" * 300)
            assert events[-1]["data"]["reason"]["kind"] == "completed"
            if turn % 2 == 0:
                self.host.command(session, "/compact")
            if killed.is_set():
                return

    def _wait_for(self, moment: str) -> None:
        if moment == "at any time":
            time.sleep(self.random.uniform(0.1, 2))
        elif moment == "around a summary":
            assert self._summarising.wait(60)
            time.sleep(self.random.uniform(0, 0.1))
        else:
            for _ in range(self.random.randint(1, 4)):
                _spin_until(lambda: not self._journal.exists())
                _spin_until(self._journal.exists)

    @property
    def _journal(self) -> Path:
        return Path(f"{self.host.database}-journal")

    def _check_barrier(self, session: str) -> None:
        """Before any catching up: what dsh replaced is stored already, and so is its summary."""
        logged = list(self._logged(session))
        summaries = [row for row in logged if row[2] == "summary"]
        with tempfile.TemporaryDirectory() as folder:  # leave the recovery itself to the plugin
            for file in self.host.database.parent.glob(f"{self.host.database.name}*"):
                shutil.copy(file, folder)
            stored = self._stored(Path(folder) / self.host.database.name)
        for _, seq, _, text in summaries:
            assert text in {row[3] for row in stored}, "a summary was used before it was stored"
            assert {r for r in logged if r[1] < seq and r[2] != "summary"} <= set(stored)
        said = {row for row in logged if row[2] != "summary"}
        self.seen["messages logged but not yet stored when dsh died"] += len(said - set(stored))

    def _check_all(self) -> None:
        records = self.host.exported(self.host.new_session())
        stored = Counter((r["session"], r["seq"], r["role"], r["text"]) for r in records)
        logged = Counter(row for session in self.sessions for row in self._logged(session))
        assert not logged - stored, f"{len(logged - stored)} lost"
        # A summary is stored before dsh logs it, so dsh may die without having done so.
        extra = stored - logged
        assert all(role == "summary" for _, _, role, _ in extra), "repeated or made up"
        summaries = [record["text"] for record in records if record["role"] == "summary"]
        assert len(summaries) == len(set(summaries)), "a summary is repeated"
        assert self.host.sql("PRAGMA integrity_check") == [("ok",)]
        assert self.host.sql("SELECT count(*) FROM records") == [(len(records),)]
        self.seen["records logged by dsh, each stored once"] = logged.total()
        self.seen["summaries stored that dsh never logged"] = extra.total()

    def _stored(self, path: Path) -> list[Row]:
        return list(self.host.sql("SELECT session, seq, role, text FROM records", path))

    def _logged(self, session: str) -> Iterator[Row]:
        for event in self.host.logged(session):
            kind, data = event["type"], event["data"]
            if kind == "user/message" and data["source"]["kind"] == "user":
                yield session, event["seq"], "user", data["content"][0]["text"]
            elif kind == "assistant/message":
                yield session, event["seq"], "assistant", data["message"]["content"][0]["text"]
            elif kind == "compaction/summary":
                yield session, event["seq"], "summary", data["summary"][0]["text"]


def _spin_until(condition: Callable[[], bool]) -> None:
    """A transaction lasts for a few milliseconds."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.0002)
