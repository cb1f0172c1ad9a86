"""A project's SQLite file: where it is, and its formats."""

import hashlib
import re
import sqlite3
from contextlib import suppress
from pathlib import Path

from dsh_bridge.kit import Database

_MOST_UNUSED = 0.05  # of the file's pages
# SQLite has `unhex` only since 3.41.
_ID_AS_NUMBER = " | ".join(
    f"(instr('123456789abcdef', substr(id, {n + 1}, 1)) << {60 - 4 * n})" for n in range(16)
)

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
    (
        # Spelled out, a record's id, session and role would be longer than most messages.
        "CREATE TABLE sessions (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
        # No record with a lower key is newer than `time + lateness`.
        """CREATE TABLE packed (
            key INTEGER PRIMARY KEY, id INTEGER NOT NULL, session INTEGER NOT NULL,
            seq INTEGER NOT NULL, time INTEGER NOT NULL, lateness INTEGER NOT NULL,
            role INTEGER NOT NULL, text TEXT NOT NULL)""",
        "DROP TABLE search",
        "INSERT INTO sessions (name) SELECT DISTINCT session FROM records",
        f"""INSERT INTO packed (id, session, seq, time, lateness, role, text)
            SELECT {_ID_AS_NUMBER}, (SELECT number FROM sessions WHERE name = session), seq, time,
                0, CASE role WHEN 'user' THEN 0 WHEN 'assistant' THEN 1 ELSE 2 END, text
            FROM records ORDER BY key""",
        "DROP TABLE records",
        "CREATE INDEX packed_by_id ON packed (id >> 48)",  # two bytes tell nearly all ids apart
        """CREATE VIEW records AS SELECT key, printf('%016x', id) AS id,
            (SELECT name FROM sessions WHERE number = session) AS session, seq, time,
            CASE role WHEN 0 THEN 'user' WHEN 1 THEN 'assistant' ELSE 'summary' END AS role, text
            FROM packed""",
        """CREATE VIRTUAL TABLE search USING fts5 (
            terms, tokenize = 'porter unicode61 remove_diacritics 2',
            content = '', columnsize = 0)""",
        "INSERT INTO search (search, rank) VALUES ('automerge', 2)",  # each segment repeats words
        # The index has the records up to `last_key`, with the terms of that digest hidden.
        "CREATE TABLE indexed (hiding TEXT NOT NULL, last_key INTEGER NOT NULL)",
    ),
]


def database_of(home: Path, workspace: Path) -> Database:
    name = re.sub(r"[^\w-]+", "-", workspace.name).strip("-")[:40] or "project"
    digest = hashlib.sha256(bytes(workspace)).hexdigest()[:12]
    return Database(home, f"trace-memory/{name}-{digest}.sqlite3", MIGRATIONS)


def release_unused_pages(db: sqlite3.Connection) -> None:
    """Such as a migration leaves. If a kill, a lock or a full disk stops this, the next does it."""
    (unused,), (pages,) = (db.execute(f"PRAGMA {n}_count").fetchone() for n in ("freelist", "page"))
    if unused > _MOST_UNUSED * pages:
        with suppress(sqlite3.OperationalError):
            db.execute("VACUUM")
