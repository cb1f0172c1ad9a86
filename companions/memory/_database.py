"""A project's SQLite file: where it is, and its formats."""

import hashlib
import re
from pathlib import Path

from dsh_bridge.kit import Database

MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE records (
            key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL,
            seq INTEGER NOT NULL, time INTEGER NOT NULL, role TEXT NOT NULL, text TEXT NOT NULL)""",
        "CREATE INDEX records_by_session ON records (session, role, seq)",
        """CREATE VIRTUAL TABLE search USING fts5 (
            terms, tokenize = 'porter unicode61 remove_diacritics 2', columnsize = 0)""",
        """CREATE TABLE handoffs (
            id TEXT PRIMARY KEY, session TEXT NOT NULL, seq INTEGER NOT NULL,
            time INTEGER NOT NULL, applied INTEGER NOT NULL)""",
        """CREATE TABLE cursors (
            session TEXT PRIMARY KEY, seq INTEGER NOT NULL, time INTEGER NOT NULL)""",
        "CREATE TABLE forgotten (id TEXT PRIMARY KEY)",
        # These two describe this machine's logs, and so are not exported.
        "CREATE TABLE visited (session TEXT PRIMARY KEY, revision TEXT NOT NULL)",
        "CREATE TABLE sessions_with_secrets (session TEXT PRIMARY KEY)",
    ),
    (
        # How far each log has been searched for secrets, and the parts that named a new one.
        "CREATE TABLE studied (session TEXT PRIMARY KEY, seq INTEGER, time INTEGER)",
        """CREATE TABLE sightings (
            session TEXT NOT NULL, events TEXT NOT NULL, scrubbed INTEGER NOT NULL DEFAULT 0,
            UNIQUE (session, events))""",
        "DROP TABLE sessions_with_secrets",
        "DELETE FROM visited",  # so that every log is searched, subagents' too
    ),
]


def database_of(home: Path, workspace: Path) -> Database:
    name = re.sub(r"[^\w-]+", "-", workspace.name).strip("-")[:40] or "project"
    digest = hashlib.sha256(bytes(workspace)).hexdigest()[:12]
    return Database(home, f"trace-memory/{name}-{digest}.sqlite3", MIGRATIONS)
