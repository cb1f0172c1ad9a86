"""Which sessions are sides of which, in `$DSH_HOME/trace-side`. It holds none of their text."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_bridge.kit import Database, Refusal

_FORMAT_1 = """CREATE TABLE sides (
    main TEXT NOT NULL, number INTEGER NOT NULL, session TEXT NOT NULL UNIQUE,
    forked INTEGER NOT NULL, summary_turn INTEGER NOT NULL DEFAULT 0, note TEXT NOT NULL DEFAULT '',
    closed INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (main, number))"""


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
    with suppress(Refusal):
        return SideRegistry(home).sessions()
    return set()


class SideRegistry:
    def __init__(self, home: Path) -> None:
        self._database = Database(home, "trace-side/sides.db", [[_FORMAT_1]])

    def sides_of(self, main: str) -> list[Side]:
        return self._open_sides("main", main)

    def side(self, session: str) -> Side | None:
        return next(iter(self._open_sides("session", session)), None)

    def sessions(self) -> set[str]:
        rows = self._run("SELECT session FROM sides") if self._database.path.exists() else []
        return {session for (session,) in rows}

    def next_number(self, main: str) -> int:
        """Never one that has been used, or an old card's button would reach another side."""
        return int(self._run("SELECT max(number) FROM sides WHERE main = ?", main)[0][0] or 0) + 1

    def add(self, side: Side) -> None:
        sql = "INSERT INTO sides (main, number, session, forked) VALUES (?, ?, ?, ?)"
        self._run(sql, side.main, side.number, side.session, side.forked)

    def mark_brought_back(self, side: Side, turn: int, note: str) -> None:
        sql = "UPDATE sides SET summary_turn = ?, note = ? WHERE session = ?"
        self._run(sql, turn, note, side.session)

    def mark_closed(self, side: Side) -> None:
        self._run("UPDATE sides SET closed = 1 WHERE session = ?", side.session)

    def _open_sides(self, column: str, value: str) -> list[Side]:
        sql = f"""SELECT main, number, session, forked, summary_turn, note FROM sides
            WHERE {column} = ? AND NOT closed ORDER BY number"""
        rows = self._run(sql, value)
        return [Side(main, n, id_, bool(forked), *rest) for main, n, id_, forked, *rest in rows]

    def _run(self, sql: str, *values: object) -> list[Any]:
        with self._database.connect() as db:
            return db.execute(sql, values).fetchall()
