"""Checking each statement of a summary against the events that it cites."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from narrator._refs import CITATION, Ref, cited
from narrator._report import Claim, Schema, Verdict
from narrator._verify.details import Detail, Literal, details
from narrator._verify.evidence import Evidence, KnownFacts
from narrator._verify.meaning import contradiction
from narrator._verify.record import Happenings
from narrator._verify.sentences import Statement, statements
from narrator._verify.told import Told

# Code, quotations, paths and numbers.
_CLUE = re.compile(r"`([^`]+)`|[\"“「]([^\"”」]+)[\"”」]|([\w./-]*[\d/._]\w+|\d+)", re.ASCII)
_NAMES_A_NUMBER = re.compile(r"(?i)(?:\bpr|issue|request|#) ?$", re.ASCII)
_FOLDER = re.compile(r"[\w./-]+/[\w-]+/?")
_NEEDS_NO_CITATION = {"title", "duration", "when", "who"}


def check_claims(
    summary: Mapping[str, Any], schema: Schema, record: Happenings
) -> tuple[Claim, ...]:
    checker = _Checker(record)
    found = list(statements(summary, schema.document))
    # The cells of a table's row are one list item, and share its citations.
    rows: dict[tuple[str | int, ...], list[Ref]] = {}
    for statement in found:
        if row := _row(statement):
            rows.setdefault(row, []).extend(cited(statement.text))
    return tuple(checker.check(statement, rows.get(_row(statement), ())) for statement in found)


def _row(statement: Statement) -> tuple[str | int, ...]:
    indexes = [n for n, key in enumerate(statement.path[:-1]) if isinstance(key, int)]
    return statement.path[: indexes[-1] + 1] if indexes else ()


class _Checker:
    def __init__(self, record: Happenings) -> None:
        self._record = record
        self._known = KnownFacts(record.facts)
        self._events = {
            ref: Evidence(step, record.checks.get(ref, ())) for ref, step in record.steps.items()
        }

    def check(self, statement: Statement, shared: Sequence[Ref]) -> Claim:
        record, own = self._record, cited(statement.text)
        refs = record.resolve(own or shared)
        clues = tuple(map("".join, _CLUE.findall(CITATION.sub(" ", statement.text)[:2000])))

        def claim(
            verdict: Verdict, unsupported: Iterable[str] = (), against: Iterable[Ref] = ()
        ) -> Claim:
            named, linked = tuple(dict.fromkeys(unsupported)), tuple(dict.fromkeys(against))
            return Claim(*statement, own, verdict, named, linked, clues, record.basis(refs))

        if missing := [ref for ref in own if not record.resolve([ref])]:
            return claim(Verdict.BAD_CITATION, (f"#{ref}" for ref in missing))
        if (against := contradiction(Told(statement, refs, record))) is not None:
            return claim(Verdict.CONTRADICTED, against=against)

        exempt = not refs and str(statement.path[-1]).lower() in _NEEDS_NO_CITATION
        refs = record.resolve([*refs, *(each for ref in refs for each in record.behind(ref))])
        found = list(details(statement.text))
        if unsupported := [d for d in found if not self._shown(d, statement.text, refs, exempt)]:
            homes = self._home_of(unsupported[0]) or refs[-1:]
            return claim(Verdict.MISMATCH, (d.text for d in unsupported), homes)
        if misplaced := self._misplaced(found, refs) or self._checked_elsewhere(found, refs):
            return claim(Verdict.MISMATCH, misplaced, misplaced.values())
        return claim(Verdict.MATCHED if refs or exempt else Verdict.UNCITED)

    def _shown(self, detail: Detail, text: str, refs: Sequence[Ref], exempt: bool) -> bool:
        """A title may name anything in the session, but a long one holds every small number."""
        is_name = isinstance(detail, Literal) or _NAMES_A_NUMBER.search(detail.before)
        anywhere = (ref for ref in self._events if is_name or ref not in self._record.calls)
        events = [self._events[ref] for ref in (anywhere if exempt else refs)]
        if any(event.shows(detail) for event in events):
            return True
        # Passes and failures that were swapped are both among the facts.
        is_counted = not exempt and any(event.counts(detail) for event in events)
        return not is_counted and self._known.shows(detail, text, refs)

    def _home_of(self, detail: Detail) -> list[Ref]:
        """The first event that has a name. A number is in too many to tell."""
        events = self._events.items() if isinstance(detail, Literal) else ()
        return list(islice((ref for ref, event in events if event.shows(detail)), 1))

    def _checked_elsewhere(self, found: Sequence[Detail], refs: Sequence[Ref]) -> dict[str, Ref]:
        """Folders that another run was about, and none of the cited runs."""
        checks = self._record.checks
        if not refs or not all(ref in checks for ref in refs):
            return {}
        folders = [d for d in found if isinstance(d, Literal) and _FOLDER.fullmatch(d.text)]
        homes = {d.text: [r for r in checks if self._events[r].shows(d)] for d in folders}
        is_narrow = any(
            _FOLDER.fullmatch(word) for r in refs for word in self._record.calls[r].subject.split()
        )
        others = {name: at[-1] for name, at in homes.items() if at and set(refs).isdisjoint(at)}
        return others if is_narrow else {}

    def _misplaced(self, found: Sequence[Detail], refs: Sequence[Ref]) -> dict[str, Ref]:
        """Files and commits of the session, where the cited calls are about none of them."""
        if not any(ref in self._record.calls for ref in refs):
            return {}
        for homes_of in (self._known.changes_of, self._known.commits_named):
            homes = {d: at for d in found if isinstance(d, Literal) and (at := homes_of(d))}
            if homes and not any(
                ref in at or self._events[ref].shows(detail)
                for detail, at in homes.items()
                for ref in refs
            ):
                return {detail.text: at[-1] for detail, at in homes.items()}
        return {}
