"""Reading and writing one project's memory. All the SQL of today's format is here."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from companions.memory._database import connect, transaction
from companions.memory._model import Cursor, Entry, Forgotten, Handoff, Record, Role
from companions.memory._terms import indexed

_KEYS_PER_MS = 2**18  # a record's key is its time and a counter, whenever it is stored
_RECORDS = "SELECT id, session, seq, time, role, text FROM records"
_HANDOFFS = "SELECT id, session, seq, time, applied FROM handoffs"
_BESIDES = "WHERE session NOT IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Totals:
    messages: int
    summaries: int
    sessions: int
    forgotten: int


@dataclass
class Changes:
    added: int = 0
    skipped: int = 0  # records that were there already, or have been forgotten
    removed: int = 0


@contextmanager
def open_store(path: Path) -> Iterator["Store"]:
    with connect(path) as db:
        yield Store(db)


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    # Writing

    def save(self, entries: Iterable[Entry], *, borrowed: bool = False) -> Changes:
        """Store all of `entries` or none. Saving one again changes nothing.

        Entries are `borrowed` if they do not come from their own session's log. They then
        overrule nothing that is known about where a record or a cursor stands.
        """
        changes, forgets = Changes(), False
        with transaction(self._db):
            for entry in entries:
                match entry:
                    case Record():
                        added = self._save_record(entry, borrowed)
                        changes.added += added
                        changes.skipped += not added
                    case Handoff():
                        self._save_handoff(entry, borrowed)
                    case Cursor():
                        self._save_cursor(entry, borrowed)
                    case Forgotten():
                        changes.removed += self._forget(entry.id)
                        forgets = True
            if forgets:
                self._purge_index()
        if forgets:
            self._purge_file()
        return changes

    def rewrite(
        self, chosen: Callable[[str], bool], revise: Callable[[list[str]], list[str]]
    ) -> None:
        """Put the chosen texts through `revise`, and leave no trace of what it takes out."""
        rows = self._db.execute("SELECT key, text FROM records")
        old = {key: text for key, text in rows if chosen(text)}
        revised = zip(old, revise(list(old.values())), strict=True)
        if changed := {key: text for key, text in revised if text != old[key]}:
            with transaction(self._db):
                for key, text in changed.items():
                    self._db.execute("UPDATE records SET text = ? WHERE key = ?", [text, key])
                    sql = "UPDATE search SET terms = ? WHERE rowid = ?"
                    self._db.execute(sql, [indexed(text), key])
                self._purge_index()
            self._purge_file()

    def mark_visited(self, session: str, revision: str) -> None:
        self._db.execute("REPLACE INTO visited VALUES (?, ?)", [session, revision])

    def mark_secrets(self, session: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO sessions_with_secrets VALUES (?)", [session])

    def _save_record(self, record: Record, borrowed: bool) -> bool:
        if self.is_forgotten(record.id):
            return False
        if self._db.execute("SELECT 1 FROM records WHERE id = ?", [record.id]).fetchone():
            if not borrowed:
                self._move("records", record)
            return False
        first = record.time * _KEYS_PER_MS
        sql = "SELECT max(key) FROM records WHERE key >= ? AND key < ?"
        (last,) = self._db.execute(sql, [first, first + _KEYS_PER_MS]).fetchone()
        key = first if last is None else last + 1
        row = [key, record.id, record.session, record.seq, record.time, record.role, record.text]
        self._db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        sql = "INSERT INTO search (rowid, terms) VALUES (?, ?)"
        self._db.execute(sql, [key, indexed(record.text)])
        return True

    def _save_handoff(self, handoff: Handoff, borrowed: bool) -> None:
        self._db.execute(
            "INSERT INTO handoffs VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET applied = max(applied, excluded.applied)",
            astuple(handoff),
        )
        if not borrowed:
            self._move("handoffs", handoff)

    def _save_cursor(self, cursor: Cursor, borrowed: bool) -> None:
        known = self.cursor(cursor.session)
        if not (borrowed and known and (known.time, known.seq) >= (cursor.time, cursor.seq)):
            self._db.execute("REPLACE INTO cursors VALUES (?, ?, ?)", astuple(cursor))

    def _move(self, table: str, entry: Record | Handoff) -> None:
        sql = f"UPDATE {table} SET session = ?, seq = ? WHERE id = ?"
        self._db.execute(sql, [entry.session, entry.seq, entry.id])

    def _forget(self, record_id: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", [record_id])
        sql = "DELETE FROM search WHERE rowid = (SELECT key FROM records WHERE id = ?)"
        self._db.execute(sql, [record_id])
        return self._db.execute("DELETE FROM records WHERE id = ?", [record_id]).rowcount

    def _purge_index(self) -> None:
        """Until its segments are merged, the index only notes that a word is deleted."""
        self._db.execute("INSERT INTO search (search) VALUES ('optimize')")

    def _purge_file(self) -> None:
        """`secure_delete` wipes a row, but not the copies left behind when its page was split."""
        self._db.execute("VACUUM")

    # Reading

    def record(self, record_id: str) -> Record | None:
        return next(self._records("WHERE id = ?", record_id), None)

    def is_forgotten(self, record_id: str) -> bool:
        sql = "SELECT 1 FROM forgotten WHERE id = ?"
        return self._db.execute(sql, [record_id]).fetchone() is not None

    def matches(self, phrases: Iterable[Sequence[str]], limit: int) -> list[int]:
        """The keys of the newest records that hold every phrase."""
        query = " ".join(f'"{" ".join(terms)}"' for terms in phrases)
        sql = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
        return [key for (key,) in self._db.execute(sql, [query, limit])]

    def holding(self, text: str, keys: Iterable[int]) -> list[int]:
        sql = "SELECT 1 FROM records WHERE key = ? AND instr(lower(text), ?)"
        return [key for key in keys if self._db.execute(sql, [key, text]).fetchone()]

    def by_keys(self, keys: Iterable[int]) -> list[Record]:
        return [record for key in keys for record in self._records("WHERE key = ?", key)]

    def latest_session(self, besides: Iterable[str]) -> str | None:
        found = self._records(f"{_BESIDES} ORDER BY key DESC LIMIT 1", json.dumps([*besides]))
        return next((record.session for record in found), None)

    def latest_messages(self, session: str, limit: int) -> list[Record]:
        """Oldest first."""
        clause = "WHERE session = ? AND role != ? ORDER BY seq DESC LIMIT ?"
        return list(self._records(clause, session, Role.SUMMARY, limit))[::-1]

    def request_before(self, handoff: Handoff) -> Record | None:
        clause = "WHERE session = ? AND role = ? AND seq < ? ORDER BY seq DESC LIMIT 1"
        return next(self._records(clause, handoff.session, Role.USER, handoff.seq), None)

    def latest_handoff(self, session: str) -> Handoff | None:
        return next(self._handoffs("WHERE session = ? ORDER BY seq DESC LIMIT 1", session), None)

    def best_handoff(self, session: str, besides: Iterable[str]) -> Handoff | None:
        """The latest that has a summary, else the latest; of equals, that session's own."""
        order = "id IN (SELECT id FROM records) DESC, session = ? DESC, time DESC"
        clause = f"{_BESIDES} ORDER BY {order} LIMIT 1"
        return next(self._handoffs(clause, json.dumps([*besides]), session), None)

    def cursor(self, session: str) -> Cursor | None:
        row = self._db.execute("SELECT * FROM cursors WHERE session = ?", [session]).fetchone()
        return Cursor(*row) if row else None

    def visited(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT session, revision FROM visited"))

    def sessions_with_secrets(self, limit: int) -> list[str]:
        """The most recently active first."""
        sql = "SELECT session FROM sessions_with_secrets JOIN cursors USING (session)"
        return [row[0] for row in self._db.execute(f"{sql} ORDER BY time DESC LIMIT ?", [limit])]

    def totals(self) -> Totals:
        row = self._db.execute(
            "SELECT total(role != :summary), total(role = :summary), count(DISTINCT session),"
            " (SELECT count(*) FROM forgotten) FROM records",
            {"summary": Role.SUMMARY},
        ).fetchone()
        return Totals(*map(int, row))

    def entries(self) -> Iterator[Entry]:
        """Everything as of one moment, so that no cursor is ahead of the records."""
        self._db.execute("BEGIN")
        yield from (Forgotten(*row) for row in self._db.execute("SELECT id FROM forgotten"))
        yield from self._records("ORDER BY key")
        yield from self._handoffs("ORDER BY time")
        yield from (Cursor(*row) for row in self._db.execute("SELECT * FROM cursors"))
        self._db.execute("COMMIT")

    def _records(self, clause: str, *values: object) -> Iterator[Record]:
        for id_, session, seq, time, role, text in self._db.execute(f"{_RECORDS} {clause}", values):
            yield Record(id_, session, seq, time, Role(role), text)

    def _handoffs(self, clause: str, *values: object) -> Iterator[Handoff]:
        for id_, session, seq, time, applied in self._db.execute(f"{_HANDOFFS} {clause}", values):
            yield Handoff(id_, session, seq, time, bool(applied))
