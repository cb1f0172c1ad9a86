"""A dsh with memory switched on, and ways to see what it and dsh have really stored."""

import json
import re
import sqlite3
import sys
import uuid
from contextlib import closing

import psutil
import zstandard

from testbed import REPOSITORY
from testbed.dsh import Dsh, dsh_executable

ROW = "trace-memory"
# Small enough for a test to fill. Both versions then compact by themselves below 90,000 tokens.
_MODELS = [{"id": name} for name in ("deepseek-flash", "deepseek-v4-flash", "another-model")]
_SMALL = {"models": _MODELS, "defaultContextWindow": 100_000, "maxTokens": 1000}


class MemoryDsh(Dsh):
    def __init__(self, root, llm_url):
        patch = [{"id": "llm-deepseek", "config": _SMALL}]
        super().__init__(dsh_executable(), root, llm_url, patch=patch)
        self.python = self.root / "python"  # move it away, and the sidecar cannot start
        self.python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        self.python.chmod(0o700)
        self.env["DSH_BRIDGE_PYTHON"] = str(self.python)
        self.copy_in(REPOSITORY)

    def new_project(self):
        self.workspace = self.root / f"project-{uuid.uuid4().hex[:8]}"
        self.workspace.mkdir()

    @property
    def database(self):
        (path,) = (self.home / ROW).glob(f"{self.workspace.name}-*.sqlite3")
        return path

    def sql(self, statement, path=None):
        with closing(sqlite3.connect(path or self.database, 30, isolation_level=None)) as db:
            return db.execute(statement).fetchall()

    def memory(self, session, line, kind="success"):
        result = self.command(session, f"/memory {line}")
        assert result["kind"] == kind, result["text"]
        return result["text"]

    def exported(self, session):
        """Every record, as `/memory export` gives it."""
        name = f"{uuid.uuid4().hex}.jsonl"
        self.memory(session, f"export {name}")
        rows = map(json.loads, (self.workspace / name).read_bytes().splitlines())
        return [row for row in rows if row["type"] == "record"]

    def logged(self, session):
        """The events in a session's file, read without any code of ours."""
        for path in self.home.glob(f"sessions/*/{session}/session.*.zstd"):
            with path.open("rb") as file:
                reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                return [json.loads(line) for line in reader.read().split(b"\n")[1:-1]]
        return []

    def notices(self, session):
        """What the page would show."""
        changes = json.loads(self.http("GET", "/api/dsh-trace-narrator/changes")[2])
        return [notice["text"] for notice in changes["notices"] if notice["session"] == session]

    def sidecars(self):
        """Only children of the dsh that this object started."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            try:
                found += [child] if "dsh_bridge" in child.cmdline() else []
            except psutil.NoSuchProcess:
                continue
        return found


def ids_in(reply):
    return re.findall(r"^([0-9a-f]{16}) · ", reply, re.MULTILINE)


def is_compaction(request):
    return "compaction engine" in json.dumps(request.body["messages"][-1])
