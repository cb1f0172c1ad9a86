"""A project's SQLite file: where it is, its format, and what its failures mean."""

import errno
import hashlib
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dsh_bridge.kit import Refusal

FOLDER = "trace-memory"

# Step N turns format N into format N + 1. Add steps, and never edit one that has been released.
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
]

_LOCK_WAIT_SECONDS = 10
_CAUSES = {
    "locked": ("SQLITE_BUSY", "SQLITE_LOCKED"),
    "damaged": ("SQLITE_CORRUPT", "SQLITE_NOTADB"),
    "full": ("SQLITE_FULL", "ENOSPC", "EDQUOT"),
}


def database_path(home: Path, workspace: Path) -> Path:
    name = re.sub(r"[^\w-]+", "-", workspace.name).strip("-")[:40] or "project"
    return home / FOLDER / f"{name}-{hashlib.sha256(bytes(workspace)).hexdigest()[:12]}.sqlite3"


def shown(path: Path) -> str:
    """dsh logs what we say, and the whole path would hold the user's name."""
    return f"$DSH_HOME/{FOLDER}/{path.name}"


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """The database in today's format, made if need be. Any failure becomes a `Refusal`."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal the same mode
        with closing(sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None)) as db:
            # There is no write-ahead log, in which any reader could keep forgotten text alive.
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("PRAGMA secure_delete = ON")
            _migrate(db, path)
            yield db
    except (sqlite3.Error, OSError) as error:
        code = error_code(error)
        cause = next((key for key, codes in _CAUSES.items() if code.startswith(codes)), "failed")
        raise Refusal(f"database.{cause}", file=shown(path), code=code) from error


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def error_code(error: sqlite3.Error | OSError) -> str:
    """Such as `ENOSPC`. The error's own text could quote a path or a message."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0, type(error).__name__)
    return getattr(error, "sqlite_errorname", type(error).__name__)


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    if _format(db, path) == len(MIGRATIONS):
        return
    with transaction(db):
        for step in MIGRATIONS[_format(db, path) :]:  # another process may have been quicker
            for statement in step:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _format(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise Refusal("database.newer", file=shown(path), found=version, known=len(MIGRATIONS))
    return version
