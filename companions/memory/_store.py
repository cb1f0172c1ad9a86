"""Reading and writing one project's memory."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import astuple, dataclass
from typing import Any

from companions.memory._database import release_unused_pages
from companions.memory._index import SearchIndex, clear_index, current_index
from companions.memory._model import (
    Author,
    Cursor,
    Forgotten,
    HandoffPoint,
    Record,
    Sighting,
    StoredItem,
)
from dsh_bridge.kit import transaction
from dsh_bridge.session.stretches import Bookmark
from narrator import Policy

_TERM = "[REDACTED:TERM]"
_ROLES = {Author.USER: 0, Author.ASSISTANT: 1, Author.SUMMARY: 2}  # as `packed` has them
# `secure_delete` wipes a row, but not the copies left behind when its page was split.
_PURGE_FILE = "VACUUM"
_RECORDS = "SELECT id, session, seq, time, role, text FROM records"
_HANDOFFS = "SELECT id, session, seq, time, applied FROM handoffs"
# Without the plus, SQLite folds the first test into the second and reads the whole table.
_WITH_ID = "key = (SELECT key FROM packed WHERE id >> 48 = ?1 >> 48 AND +id = ?1)"
_BESIDES = "WHERE session NOT IN (SELECT value FROM json_each(?))"


@dataclass
class SaveCounts:
    added: int = 0
    skipped: int = 0  # records that were there already, or have been forgotten
    removed: int = 0


class MemoryStore:
    """Every record is read, and searched, with the terms of `policy` hidden."""

    def __init__(self, db: sqlite3.Connection, policy: Policy = Policy()) -> None:
        self._db, self._policy, self._shown = db, policy, policy.terms_hider()
        release_unused_pages(db)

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
        self._db.execute("UPDATE packed SET text = ? WHERE key = ?", [text, key])
        clear_index(self._db)

    def _save_record(self, record: Record, borrowed: bool) -> bool:
        if self.is_forgotten(record.id):
            return False
        id_ = _packed(record.id)
        for key, text in self._rows(f"SELECT key, text FROM packed WHERE {_WITH_ID}", id_):
            if record.text.count(_TERM) < text.count(_TERM):  # it came from an export
                self._set_text(key, record.text)
            if not borrowed:
                sql = "UPDATE packed SET session = ?, seq = ? WHERE key = ?"
                self._db.execute(sql, [self._number_of(record.session), record.seq, key])
            return False
        session, role = self._number_of(record.session), _ROLES[record.role]
        last = self._rows("SELECT time + lateness FROM packed ORDER BY key DESC LIMIT 1")
        lateness = max(0, last[0][0] - record.time) if last else 0
        row = [id_, session, record.seq, record.time, lateness, role, record.text]
        self._db.execute("INSERT INTO packed VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
        return True

    def _number_of(self, session: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO sessions (name) VALUES (?)", [session])
        return int(self._rows("SELECT number FROM sessions WHERE name = ?", session)[0][0])

    def _save_handoff(self, handoff: HandoffPoint, borrowed: bool) -> None:
        self._db.execute(
            "INSERT INTO handoffs VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET applied = max(applied, excluded.applied)",
            astuple(handoff),
        )
        if not borrowed:
            sql = "UPDATE handoffs SET session = ?, seq = ? WHERE id = ?"
            self._db.execute(sql, [handoff.session, handoff.seq, handoff.id])

    def _save_cursor(self, cursor: Cursor, borrowed: bool) -> None:
        known = self.cursor(cursor.session)
        if not (borrowed and known and (known.time, known.seq) >= (cursor.time, cursor.seq)):
            self._db.execute("REPLACE INTO cursors VALUES (?, ?, ?)", astuple(cursor))

    def _forget(self, record_id: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", [record_id])
        sql = f"DELETE FROM packed WHERE {_WITH_ID}"
        if removed := self._db.execute(sql, [_packed(record_id)]).rowcount:
            clear_index(self._db)
        return removed

    # Reading

    def record(self, record_id: str) -> Record | None:
        return next(self._records(f"WHERE {_WITH_ID}", _packed(record_id)), None)

    def is_forgotten(self, record_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM forgotten WHERE id = ?", record_id))

    def index(self) -> AbstractContextManager[SearchIndex]:
        return current_index(self._db, self._policy.hide, self._shown)

    def by_keys(self, keys: Iterable[int]) -> Iterator[Record]:
        for key in keys:
            yield from self._records("WHERE key = ?", key)

    def latest_session(self, besides: Iterable[str]) -> str | None:
        sql = f"SELECT session FROM records {_BESIDES} ORDER BY time DESC, key DESC LIMIT 1"
        return next((session for (session,) in self._rows(sql, json.dumps([*besides]))), None)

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
        summaries = "SELECT id FROM records WHERE role = 'summary'"
        order = f"id IN ({summaries}) DESC, session = ? DESC, time DESC"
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
        # Only the keys are sorted: sorted texts would spill into a temporary file.
        yield from self.by_keys(
            key for (key,) in self._rows("SELECT key FROM packed ORDER BY time, key")
        )
        yield from self._handoffs("ORDER BY time")
        yield from (Cursor(*row) for row in self._db.execute("SELECT * FROM cursors"))
        self._db.execute("COMMIT")

    def _rows(self, sql: str, *values: object) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def _records(self, clause: str, *values: object) -> Iterator[Record]:
        for id_, session, seq, time, role, text in self._db.execute(f"{_RECORDS} {clause}", values):
            yield Record(id_, session, seq, time, Author(role), self._shown(text))

    def _handoffs(self, clause: str, *values: object) -> Iterator[HandoffPoint]:
        for id_, session, seq, time, applied in self._db.execute(f"{_HANDOFFS} {clause}", values):
            yield HandoffPoint(id_, session, seq, time, bool(applied))


def _packed(record_id: str) -> int:
    return int.from_bytes(bytes.fromhex(record_id), signed=True)


def _row(sighting: Sighting) -> tuple[str, str]:
    return sighting.session, json.dumps([sighting.after, sighting.last])
