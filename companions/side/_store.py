"""Which sessions are sides of which, in `$DSH_HOME/trace-side`. It holds none of their text."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from dsh_bridge.kit import Refusal

_FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sides (
    main TEXT NOT NULL,
    number INTEGER NOT NULL,
    session TEXT NOT NULL UNIQUE,
    forked INTEGER NOT NULL,
    summary_turn INTEGER NOT NULL DEFAULT 0,
    note TEXT NOT NULL DEFAULT '',
    closed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (main, number)
);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Side:
    """`summary_turn` is the turn that wrote its latest summary, and `note` that summary's id."""

    main: str
    number: int
    session: str
    forked: bool
    summary_turn: int = 0
    note: str = ""


def side_sessions(home: Path) -> set[str]:
    """The id of every side, open or closed. Without a readable list they are ordinary sessions."""
    try:
        return Store(home).sessions()
    except Refusal:
        return set()


class Store:
    def __init__(self, home: Path) -> None:
        self._path = home / "trace-side" / "sides.db"

    def sides_of(self, main: str) -> list[Side]:
        return self._open_sides("main", main)

    def side(self, session: str) -> Side | None:
        return next(iter(self._open_sides("session", session)), None)

    def sessions(self) -> set[str]:
        if not self._path.exists():
            return set()
        with self._database() as database:
            return {session for (session,) in database.execute("SELECT session FROM sides")}

    def next_number(self, main: str) -> int:
        """Never one that has been used, or an old card's button would reach another side."""
        with self._database() as database:
            query = "SELECT ifnull(max(number), 0) + 1 FROM sides WHERE main = ?"
            return int(database.execute(query, [main]).fetchone()[0])

    def add(self, side: Side) -> None:
        self._change(
            "INSERT INTO sides (main, number, session, forked) VALUES (?, ?, ?, ?)",
            (side.main, side.number, side.session, side.forked),
        )

    def mark_brought_back(self, side: Side, turn: int, note: str) -> None:
        change = "UPDATE sides SET summary_turn = ?, note = ? WHERE session = ?"
        self._change(change, (turn, note, side.session))

    def mark_closed(self, side: Side) -> None:
        self._change("UPDATE sides SET closed = 1 WHERE session = ?", (side.session,))

    def _open_sides(self, column: str, value: str) -> list[Side]:
        query = f"""SELECT main, number, session, forked, summary_turn, note FROM sides
            WHERE {column} = ? AND NOT closed ORDER BY number"""
        with self._database() as database:
            rows = database.execute(query, [value]).fetchall()
        return [Side(main, n, id_, bool(forked), *rest) for main, n, id_, forked, *rest in rows]

    def _change(self, statement: str, values: tuple[object, ...]) -> None:
        with self._database() as database:
            database.execute(statement, values)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path)) as database, database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > _FORMAT:
                    raise Refusal("newer-store")
                if not version:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise Refusal("store", why=error.sqlite_errorname) from error
        except OSError as error:
            raise Refusal("store", why=error.strerror) from error
