"""Reading and writing one project's memory. All the SQL of today's format is here."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cache
from itertools import islice
from typing import Any

from companions.memory._model import (
    Author,
    Cursor,
    Forgotten,
    HandoffPoint,
    Record,
    Sighting,
    StoredItem,
)
from companions.memory._terms import indexed
from dsh_bridge.kit import transaction
from dsh_bridge.session.stretches import Bookmark

_MOST_HIDDEN = 2000  # so many records that match only by a hidden term are passed over
_TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"  # as the index has it
_TERM = "[REDACTED:TERM]"
_KEYS_PER_MS = 2**18  # a record's key is its time and a counter, whenever it is stored
# Until its segments are merged, the index only notes that a word is deleted.
_PURGE_INDEX = "INSERT INTO search (search) VALUES ('optimize')"
# `secure_delete` wipes a row, but not the copies left behind when its page was split.
_PURGE_FILE = "VACUUM"
_RECORDS = "SELECT id, session, seq, time, role, text FROM records"
_HANDOFFS = "SELECT id, session, seq, time, applied FROM handoffs"
_BESIDES = "WHERE session NOT IN (SELECT value FROM json_each(?))"


@dataclass
class SaveCounts:
    added: int = 0
    skipped: int = 0  # records that were there already, or have been forgotten
    removed: int = 0


class MemoryStore:
    """Every record is read, and searched, as `shown` leaves its text."""

    def __init__(self, db: sqlite3.Connection, shown: Callable[[str], str] = str) -> None:
        self._db, self._shown = db, shown
        self._is_changed = cache(self._index_as_shown)
        if shown is not str:
            db.execute("ATTACH ':memory:' AS scratch")
            db.execute(f"CREATE VIRTUAL TABLE scratch.shown USING fts5 (terms, {_TOKENIZER})")

    # Writing

    def save(self, entries: Iterable[StoredItem], *, borrowed: bool = False) -> SaveCounts:
        """Store all of `entries` or none. Saving one again changes nothing.

        Entries are `borrowed` if they do not come from their own session's log. They then
        overrule nothing that is known about where a record or a cursor stands.
        """
        changes, forgets = SaveCounts(), False
        with transaction(self._db):
            for entry in entries:
                match entry:
                    case Record():
                        added = self._save_record(entry, borrowed)
                        changes.added += added
                        changes.skipped += not added
                    case HandoffPoint():
                        self._save_handoff(entry, borrowed)
                    case Cursor():
                        self._save_cursor(entry, borrowed)
                    case Forgotten():
                        changes.removed += self._forget(entry.id)
                        forgets = True
            if forgets:
                self._db.execute(_PURGE_INDEX)
        if forgets:
            self._db.execute(_PURGE_FILE)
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
                    self._set_text(key, text)
                self._db.execute(_PURGE_INDEX)
            self._db.execute(_PURGE_FILE)

    def mark_visited(self, session: str, revision: str) -> None:
        self._db.execute("REPLACE INTO visited VALUES (?, ?)", [session, revision])

    def mark_studied(self, session: str, last: Bookmark) -> None:
        self._db.execute("REPLACE INTO studied VALUES (?, ?, ?)", [session, *last])

    def add_sighting(self, sighting: Sighting) -> None:
        self._db.execute("REPLACE INTO sightings VALUES (?, ?, 0)", _row(sighting))

    def mark_scrubbed(self, sightings: Iterable[Sighting]) -> None:
        with transaction(self._db):
            sql = "UPDATE sightings SET scrubbed = 1 WHERE session = ? AND events = ?"
            self._db.executemany(sql, map(_row, sightings))

    def study_again(self, lost_session: str) -> None:
        with transaction(self._db):
            self._db.execute("DELETE FROM sightings WHERE session = ?", [lost_session])
            self._db.execute("DELETE FROM studied")
            self._db.execute("DELETE FROM visited")

    def _set_text(self, key: int, text: str) -> None:
        self._db.execute("UPDATE records SET text = ? WHERE key = ?", [text, key])
        self._db.execute("UPDATE search SET terms = ? WHERE rowid = ?", [indexed(text), key])

    def _save_record(self, record: Record, borrowed: bool) -> bool:
        if self.is_forgotten(record.id):
            return False
        for key, text in self._rows("SELECT key, text FROM records WHERE id = ?", record.id):
            if record.text.count(_TERM) < text.count(_TERM):  # it came from an export
                self._set_text(key, record.text)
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

    def _save_handoff(self, handoff: HandoffPoint, borrowed: bool) -> None:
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

    def _move(self, table: str, entry: Record | HandoffPoint) -> None:
        sql = f"UPDATE {table} SET session = ?, seq = ? WHERE id = ?"
        self._db.execute(sql, [entry.session, entry.seq, entry.id])

    def _forget(self, record_id: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", [record_id])
        sql = "DELETE FROM search WHERE rowid = (SELECT key FROM records WHERE id = ?)"
        self._db.execute(sql, [record_id])
        return self._db.execute("DELETE FROM records WHERE id = ?", [record_id]).rowcount

    # Reading

    def record(self, record_id: str) -> Record | None:
        return next(self._records("WHERE id = ?", record_id), None)

    def is_forgotten(self, record_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM forgotten WHERE id = ?", record_id))

    def matches(self, phrases: Iterable[Sequence[str]], limit: int) -> list[int]:
        """The keys of the newest records that hold every phrase."""
        query = " ".join(f'"{" ".join(terms)}"' for terms in phrases)
        sql = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
        if self._shown is str:
            return [key for (key,) in self._rows(sql, query, limit)]
        # Or a search would confirm a guess at a hidden term.
        again = "SELECT 1 FROM shown WHERE shown MATCH ? AND rowid = ?"
        keys = (key for (key,) in self._rows(sql, query, limit + _MOST_HIDDEN))
        seen = (key for key in keys if not self._is_changed(key) or self._rows(again, query, key))
        return list(islice(seen, limit))

    def holding(self, text: str, keys: Iterable[int]) -> list[int]:
        sql = "SELECT key, text FROM records WHERE key = ? AND instr(lower(text), ?)"
        rows = (row for key in keys for row in self._rows(sql, key, text))
        return [key for key, stored in rows if text in self._shown(stored).lower()]

    def by_keys(self, keys: Iterable[int]) -> list[Record]:
        return [record for key in keys for record in self._records("WHERE key = ?", key)]

    def latest_session(self, besides: Iterable[str]) -> str | None:
        found = self._records(f"{_BESIDES} ORDER BY key DESC LIMIT 1", json.dumps([*besides]))
        return next((record.session for record in found), None)

    def latest_messages(self, session: str, limit: int) -> list[Record]:
        """Oldest first."""
        clause = "WHERE session = ? AND role != ? ORDER BY seq DESC LIMIT ?"
        return list(self._records(clause, session, Author.SUMMARY, limit))[::-1]

    def request_before(self, handoff: HandoffPoint) -> Record | None:
        clause = "WHERE session = ? AND role = ? AND seq < ? ORDER BY seq DESC LIMIT 1"
        return next(self._records(clause, handoff.session, Author.USER, handoff.seq), None)

    def latest_handoff(self, session: str) -> HandoffPoint | None:
        return next(self._handoffs("WHERE session = ? ORDER BY seq DESC LIMIT 1", session), None)

    def best_handoff(self, session: str, besides: Iterable[str]) -> HandoffPoint | None:
        """The latest that has a summary, else the latest; of equals, that session's own."""
        order = "id IN (SELECT id FROM records) DESC, session = ? DESC, time DESC"
        clause = f"{_BESIDES} ORDER BY {order} LIMIT 1"
        return next(self._handoffs(clause, json.dumps([*besides]), session), None)

    def cursor(self, session: str) -> Cursor | None:
        rows = self._rows("SELECT * FROM cursors WHERE session = ?", session)
        return Cursor(*rows[0]) if rows else None

    def studied(self, session: str) -> Bookmark | None:
        rows = self._rows("SELECT seq, time FROM studied WHERE session = ?", session)
        return Bookmark(*rows[0]) if rows else None

    def visited(self) -> dict[str, str]:
        return dict(self._rows("SELECT session, revision FROM visited"))

    def sightings(self) -> dict[Sighting, bool]:
        """Oldest first, each with whether its values have been taken out of the records."""
        found = {}
        for session, events, scrubbed in self._rows("SELECT * FROM sightings ORDER BY rowid"):
            after, last = json.loads(events)
            found[Sighting(session, after and Bookmark(*after), Bookmark(*last))] = bool(scrubbed)
        return found

    def totals(self) -> dict[str, int]:
        sql = """SELECT total(role != 'summary'), total(role = 'summary'), count(DISTINCT session),
            (SELECT count(*) FROM forgotten) FROM records"""
        names = ("messages", "summaries", "sessions", "forgotten")
        return dict(zip(names, map(int, self._rows(sql)[0]), strict=True))

    def entries(self) -> Iterator[StoredItem]:
        """Everything as of one moment, so that no cursor is ahead of the records."""
        self._db.execute("BEGIN")
        yield from (Forgotten(*row) for row in self._db.execute("SELECT id FROM forgotten"))
        yield from self._records("ORDER BY key")
        yield from self._handoffs("ORDER BY time")
        yield from (Cursor(*row) for row in self._db.execute("SELECT * FROM cursors"))
        self._db.execute("COMMIT")

    def _rows(self, sql: str, *values: object) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def _index_as_shown(self, key: int) -> bool:
        """False, and no index, for a record that is shown as it is stored."""
        for (text,) in self._rows("SELECT text FROM records WHERE key = ?", key):
            if (shown := self._shown(text)) != text:
                self._rows("INSERT INTO shown (rowid, terms) VALUES (?, ?)", key, indexed(shown))
                return True
        return False

    def _records(self, clause: str, *values: object) -> Iterator[Record]:
        for id_, session, seq, time, role, text in self._db.execute(f"{_RECORDS} {clause}", values):
            yield Record(id_, session, seq, time, Author(role), self._shown(text))

    def _handoffs(self, clause: str, *values: object) -> Iterator[HandoffPoint]:
        for id_, session, seq, time, applied in self._db.execute(f"{_HANDOFFS} {clause}", values):
            yield HandoffPoint(id_, session, seq, time, bool(applied))


def _row(sighting: Sighting) -> tuple[str, str]:
    return sighting.session, json.dumps([sighting.after, sighting.last])
