"""A plugin's SQLite file under dsh's home: private, versioned, and with failures put into words."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_bridge.kit._wording import Refusal

if TYPE_CHECKING:
    from sqlite3 import Connection

_LOCK_WAIT_SECONDS = 10
_CAUSES = {
    "locked": ("SQLITE_BUSY", "SQLITE_LOCKED"),
    "damaged": ("SQLITE_CORRUPT", "SQLITE_NOTADB"),
    "full": ("SQLITE_FULL", "ENOSPC", "EDQUOT"),
}


class Database:
    """Item N of `migrations` has the statements that turn format N into format N + 1.

    Add items, and never edit one that has been released.
    """

    def __init__(self, home: Path, name: str, migrations: Sequence[Sequence[str]]) -> None:
        self.path = home / name
        self.shown = f"$DSH_HOME/{name}"  # dsh logs replies, and the whole path names the user
        self._migrations = migrations

    @contextmanager
    def connect(self) -> Iterator["Connection"]:
        """In today's format, and made if need be. Any failure becomes a `Refusal`."""
        import sqlite3

        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its journal the same mode
            with closing(
                sqlite3.connect(self.path, _LOCK_WAIT_SECONDS, isolation_level=None)
            ) as db:
                # There is no write-ahead log, in which any reader could keep deleted text alive.
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("PRAGMA secure_delete = ON")
                self._migrate(db)
                yield db
        except (sqlite3.Error, OSError) as error:
            code = error_code(error)
            cause = next((key for key, of in _CAUSES.items() if code.startswith(of)), "failed")
            raise Refusal(f"database.{cause}", file=self.shown, code=code) from error

    def _migrate(self, db: "Connection") -> None:
        if self._format(db) == len(self._migrations):
            return
        with transaction(db):
            for step in self._migrations[self._format(db) :]:  # another process may be quicker
                for statement in step:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _format(self, db: "Connection") -> int:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
        if found > (known := len(self._migrations)):
            raise Refusal("database.newer", file=self.shown, found=found, known=known)
        return found


@contextmanager
def transaction(db: "Connection") -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def error_code(error: Exception) -> str:
    """Such as `ENOSPC` or `SQLITE_BUSY`. The error's own text could quote a path or a message."""
    if isinstance(error, OSError):
        return errno.errorcode.get(error.errno or 0, type(error).__name__)
    return getattr(error, "sqlite_errorname", type(error).__name__)
