"""The search index, which a search brings up to date with the records.

It is made from the text as it is shown, so no result and no count depends on a hidden term.
It keeps no copy of that text, without which SQLite cannot take a record out. So it only grows,
and starts anew when a record is forgotten or changed, or the terms to hide are others.
"""

import hashlib
import heapq
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import orjson

from companions.memory._database import release_unused_pages
from companions.memory._terms import Phrase, indexed

_Row = tuple[int, int, int]  # a record's key, time and lateness


class SearchIndex:
    def __init__(self, db: sqlite3.Connection, shown: Callable[[str], str]) -> None:
        self._db, self._shown = db, shown

    @cached_property
    def size(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM packed").fetchone()[0])

    def matches(self, phrase: Phrase) -> list[int]:
        """The keys of all records that hold it, in order."""
        sql = "SELECT json_group_array(rowid) FROM search WHERE search MATCH ?"  # rows are slower
        return list(orjson.loads(self._db.execute(sql, [_query([phrase])]).fetchone()[0]))

    def newest_with(self, phrases: Iterable[Phrase]) -> Iterator[int]:
        return _newest_first(self._matching(phrases, "key, time, lateness"))

    def newest_passing(self, phrase: Phrase, passes: Callable[[str], bool]) -> Iterator[int]:
        """Hiding is slow, so only a text that passes as it is stored gets that far."""
        rows = self._matching([phrase], "key, time, lateness, text")
        for key in _newest_first(row[:3] for row in rows if passes(row[3])):
            (text,) = self._db.execute("SELECT text FROM packed WHERE key = ?", [key]).fetchone()
            if passes(self._shown(text)):
                yield key

    def newest_of(self, keys: Iterable[int]) -> Iterator[int]:
        sql = "SELECT key, time, lateness FROM packed WHERE key = ?"
        return _newest_first(self._db.execute(sql, [key]).fetchone() for key in sorted(keys)[::-1])

    def _matching(self, phrases: Iterable[Phrase], columns: str) -> sqlite3.Cursor:
        sql = f"""SELECT {columns} FROM search CROSS JOIN packed ON key = search.rowid
            WHERE search MATCH ? ORDER BY search.rowid DESC"""
        return self._db.execute(sql, [_query(phrases)])


@contextmanager
def current_index(
    db: sqlite3.Connection, terms: Iterable[str], shown: Callable[[str], str]
) -> Iterator[SearchIndex]:
    """In one transaction with its use, or a process with other terms could come between."""
    hiding = hashlib.sha256(ascii(sorted(terms)).encode()).hexdigest()
    with db:
        db.execute("BEGIN")
        if _indexed_up_to(db, hiding) != _last_key(db):
            db.rollback()  # a reader cannot wait for the right to write
            db.execute("BEGIN IMMEDIATE")
            _update(db, hiding, shown)
        yield SearchIndex(db, shown)
    release_unused_pages(db)


def clear_index(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO search (search) VALUES ('delete-all')")
    db.execute("DELETE FROM indexed")


def _update(db: sqlite3.Connection, hiding: str, shown: Callable[[str], str]) -> None:
    if not (done := _indexed_up_to(db, hiding)):
        clear_index(db)
    new = db.execute("SELECT key, text FROM packed WHERE key > ? ORDER BY key", [done])
    sql = "INSERT INTO search (rowid, terms) VALUES (?, ?)"
    db.executemany(sql, ((key, indexed(shown(text))) for key, text in new))
    db.execute("DELETE FROM indexed")
    db.execute("INSERT INTO indexed VALUES (?, ?)", [hiding, _last_key(db)])


def _indexed_up_to(db: sqlite3.Connection, hiding: str) -> int:
    sql = "SELECT max(last_key) FROM indexed WHERE hiding = ?"
    return db.execute(sql, [hiding]).fetchone()[0] or 0


def _last_key(db: sqlite3.Connection) -> int:
    return db.execute("SELECT max(key) FROM packed").fetchone()[0] or 0


def _query(phrases: Iterable[Phrase]) -> str:
    return " ".join(f'"{" ".join(terms)}"' for terms in phrases)


def _newest_first(last_stored_first: Iterable[_Row]) -> Iterator[int]:
    """Each key as soon as nothing newer can follow, so a common word's rows are not all read."""
    waiting: list[tuple[int, int]] = []
    for key, time, lateness in last_stored_first:
        heapq.heappush(waiting, (-time, -key))
        while waiting and -waiting[0][0] >= time + lateness:
            yield -heapq.heappop(waiting)[1]
    yield from (-key for _, key in sorted(waiting))
